//! Pauses between tries, which grow, and which differ from node to node.

use std::time::Duration;

use crate::node::Node;

const FIRST_MS: u64 = 20;
/// Short, since the first ID after an outage waits this long.
const LONGEST_MS: u64 = 500;

#[derive(Default)]
pub(crate) struct Backoff {
    last_ms: u64,
}

impl Backoff {
    pub async fn pause(&mut self, node: &Node) {
        self.last_ms = (self.last_ms * 2).clamp(FIRST_MS, LONGEST_MS);
        let pause_ms = node.rng.lock().u64(self.last_ms / 2..=self.last_ms);
        tokio::time::sleep(Duration::from_millis(pause_ms)).await;
    }
}
