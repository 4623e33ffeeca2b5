//! Pauses between tries, which grow, and which differ from node to node.

use std::time::Duration;

use snowmint_core::{ErrorKind, Result};
use tokio::time::{Instant, sleep};

use crate::node::Node;

const FIRST_MS: u64 = 20;
/// Short, since the first ID after an outage waits this long.
const LONGEST_MS: u64 = 500;

#[derive(Default)]
pub(crate) struct Backoff {
    last_ms: u64,
    tried_at: Option<Instant>,
}

impl Backoff {
    /// A try that ran into the store's time-out has waited long enough, so its pause is short.
    pub async fn pause(&mut self, node: &Node) {
        let limit = node.settings.store_call_limit();
        let has_timed_out = self.tried_at.is_some_and(|at| at.elapsed() >= limit);
        let wanted_ms = if has_timed_out { FIRST_MS } else { self.last_ms * 2 };
        self.last_ms = wanted_ms.clamp(FIRST_MS, LONGEST_MS);
        let pause_ms = node.rng.lock().u64(self.last_ms / 2..=self.last_ms);
        sleep(Duration::from_millis(pause_ms)).await;
        self.tried_at = Some(Instant::now());
    }
}

/// Tries a step of a start until the store answers or `start-timeout` is up.
pub(crate) async fn while_starting<T, F: Future<Output = Result<T>>>(
    node: &Node,
    step: impl Fn() -> F,
) -> Result<T> {
    let deadline_us = node.now().elapsed_us + node.settings.start_timeout_us();
    let (mut backoff, mut has_warned) = (Backoff::default(), false);
    loop {
        match step().await {
            Err(cause)
                if cause.kind() == ErrorKind::StoreUnavailable
                    && node.now().elapsed_us < deadline_us =>
            {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("trying again until start-timeout: {cause}");
                }
                backoff.pause(node).await;
            }
            outcome => return outcome,
        }
    }
}
