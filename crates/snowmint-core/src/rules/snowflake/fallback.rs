//! IDs for while the clock is wrong: a counter, spread over the highest worker's ticks.

use crate::{
    Layout,
    rules::{Fetch, Ranges, Reading, Run, SECOND_US, Stall},
};

/// Little is reserved ahead, so that the IDs sort near their neighbours.
const RESERVE_US: i64 = 10 * SECOND_US;
const MAX_STEP: u64 = 100_000_000;
/// How long the clock must stay right before the node trusts it again.
const CALM_US: i64 = 3 * SECOND_US;

#[derive(Debug)]
pub(super) struct Fallback {
    pub ranges: Ranges,
    /// The counter's value at the node's last ID time, until the store has been raised to it.
    raise_to: Option<u64>,
    calm_since_us: Option<i64>,
}

impl Fallback {
    pub fn from_tick(layout: &Layout, tick: u64) -> Self {
        let ranges = Ranges::new(layout.ids_per_tick().min(MAX_STEP), MAX_STEP, RESERVE_US);
        let mut fallback = Self { ranges, raise_to: None, calm_since_us: None };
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
        self.calm_since_us = is_clock_right.then(|| self.calm_since_us.unwrap_or(now.elapsed_us));
        self.calm_since_us.is_some_and(|since_us| {
            now.elapsed_us - since_us >= CALM_US || self.ranges.in_hand() == 0
        })
    }

    pub fn take(&mut self, layout: &Layout, most: u64) -> Result<Run, Stall> {
        let values = self.ranges.take(most)?;
        let per_tick = layout.ids_per_tick();
        let (tick, sequence) = (values.first / per_tick, values.first % per_tick);
        // A sequence must never carry into the worker's bits.
        let len = values.len.min(per_tick - sequence);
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
        self.raise_to.take_if(|raise_to| Some(*raise_to) <= fetch.raise_to);
        self.ranges.receive(values, now);
    }
}
