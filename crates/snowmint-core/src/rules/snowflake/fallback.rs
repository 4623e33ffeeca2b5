//! IDs for while the clock is wrong: a counter's values, written as the highest worker's IDs.
//!
//! Invariant: each value of the counter stands for one tick and sequence of that worker, which no
//! node claims. So these IDs repeat neither each other nor any that come from the clock.

use crate::{
    Layout,
    rules::{Fetch, Ranges, Reading, Run, SECOND_US, Stall},
};

/// Short, because the larger each node's range, the further apart their IDs of one moment sort.
const RESERVE_US: i64 = 10 * SECOND_US;
const MAX_STEP: u64 = 100_000_000;
/// How long the clock must stay right before the node returns to it. IDs may step back at each
/// switch, so a clock that keeps swinging should not cause one each time.
const STABLE_US: i64 = 3 * SECOND_US;

#[derive(Debug)]
pub(super) struct Fallback {
    pub ranges: Ranges,
    /// What the store's counter must be raised to, so that the fallback's IDs are above those that
    /// the node has issued. `None` once the store has done so.
    raise_to: Option<u64>,
    stable_since_us: Option<i64>,
}

impl Fallback {
    pub fn from_tick(layout: &Layout, tick: u64) -> Self {
        let ranges = Ranges::new(layout.ids_per_tick().min(MAX_STEP), MAX_STEP, RESERVE_US);
        let mut fallback = Self { ranges, raise_to: None, stable_since_us: None };
        fallback.raise_floor(layout, tick);
        fallback
    }

    pub fn raise_floor(&mut self, layout: &Layout, tick: u64) {
        let value = tick.min(layout.ticks()) * layout.ids_per_tick();
        self.ranges.raise_floor(value);
        self.raise_to = self.raise_to.max(Some(value));
    }

    /// Whether to return to the clock: once it has stayed right, or at once if nothing is in hand.
    pub fn is_over(&mut self, is_clock_right: bool, now: Reading) -> bool {
        self.stable_since_us =
            is_clock_right.then(|| self.stable_since_us.unwrap_or(now.elapsed_us));
        self.stable_since_us.is_some_and(|since_us| {
            now.elapsed_us - since_us >= STABLE_US || self.ranges.in_hand() == 0
        })
    }

    pub fn take(&mut self, layout: &Layout, most: u64) -> Result<Run, Stall> {
        let values = self.ranges.take(most)?;
        let per_tick = layout.ids_per_tick();
        let (tick, sequence) = (values.first / per_tick, values.first % per_tick);
        // The run ends with its tick. Counting on would carry out of the sequence's bits, into IDs
        // that belong to another worker.
        let len = values.len.min(per_tick - sequence);
        debug_assert!(sequence + len <= per_tick, "{values:?} in {layout}");
        self.ranges.give_back(values.skip(len, 1));
        let first = layout.compose(tick, layout.workers() - 1, sequence);
        Ok(Run { first: first.map_err(Stall::Refused)?.as_u64(), len })
    }

    pub fn give_back(&mut self, layout: &Layout, unused: Run) {
        let parts = layout.decode(unused.first);
        let first = parts.tick() * layout.ids_per_tick() + parts.sequence();
        self.ranges.give_back(Run { first, ..unused });
    }

    pub fn wanted(&self, now: Reading) -> Option<Fetch> {
        self.ranges.wanted(now).map(|fetch| Fetch { raise_to: self.raise_to, ..fetch })
    }

    pub fn receive(&mut self, fetch: Fetch, values: Run, now: Reading) {
        // If the floor rose while this fetch was under way, the next must raise the counter again.
        self.raise_to.take_if(|raise_to| Some(*raise_to) <= fetch.raise_to);
        self.ranges.receive(values, now);
    }
}
