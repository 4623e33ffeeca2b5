//! Every ID that was seen, kept as runs of neighbours so that a hundred million fit in memory.

use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Ids {
    runs: Vec<RangeInclusive<u64>>,
}

impl Ids {
    pub fn add(&mut self, id: u64) {
        match self.runs.last_mut() {
            Some(run) if run.end() + 1 == id => *run = *run.start()..=id,
            _ => self.runs.push(id..=id),
        }
    }

    pub fn last(&self) -> Option<u64> {
        self.runs.last().map(|run| *run.end())
    }

    pub fn absorb(&mut self, other: Self) {
        self.runs.extend(other.runs);
    }

    /// Returns how many there are.
    pub fn assert_unique(&mut self, namespace: &str) -> u64 {
        self.runs.sort_unstable_by_key(|run| *run.start());
        for pair in self.runs.windows(2) {
            assert!(pair[0].end() < pair[1].start(), "`{namespace}` repeated IDs: {pair:?}");
        }
        self.runs.iter().map(|run| run.end() - run.start() + 1).sum()
    }
}
