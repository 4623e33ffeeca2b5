//! Pauses between tries, which grow, and which differ from node to node.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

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
    /// Counts from the start of the try that failed, so one that timed out is repeated at once.
    pub async fn pause(&mut self, node: &Node) {
        self.last_ms = (self.last_ms * 2).clamp(FIRST_MS, LONGEST_MS);
        let pause = Duration::from_millis(node.rng.lock().u64(self.last_ms / 2..=self.last_ms));
        sleep_until(self.tried_at.unwrap_or_else(Instant::now) + pause).await;
        self.tried_at = Some(Instant::now());
    }
}
