//! The segment rules: when to reserve the next range of a counter, and how large.

use std::ops::Range;

use super::{Reading, Run, Stall, ring::Ring};

/// One burst must not make a node reserve, and at its exit waste, a vast range.
const MAX_GROWTH: u64 = 4;

/// A request for the counter's next `count` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetch {
    pub count: u64,
    /// The counter must first be raised to give nothing below this.
    pub raise_to: Option<u64>,
    /// A range that starts below this shows that the store has lost writes.
    pub seen_until: u64,
}

/// The confirmed ranges of one counter that a node has in hand.
#[derive(Debug)]
pub struct Ranges {
    ring: Ring,
    step: u64,
    max_step: u64,
    reserve_us: i64,
    floor: u64,
    seen_until: u64,
    last_size: u64,
    /// The next range is fetched once no more than this is in hand.
    refill_at: u64,
    /// The largest batch that is waiting for the store.
    awaited: u64,
    /// When the last range arrived, and how much was then in hand.
    last_arrival: Option<(i64, u64)>,
}

impl Ranges {
    pub fn new(step: u64, max_step: u64, reserve_us: i64) -> Self {
        Self {
            ring: Ring::new(1),
            step,
            max_step,
            reserve_us,
            floor: 0,
            seen_until: 0,
            last_size: 0,
            refill_at: 0,
            awaited: 0,
            last_arrival: None,
        }
    }

    pub fn in_hand(&self) -> u64 {
        self.ring.len()
    }

    /// For people: what is in hand, and how large the last range was.
    pub fn outline(&self) -> (Vec<Range<u64>>, u64) {
        (self.ring.runs().map(|run| run.first..run.first + run.len).collect(), self.last_size)
    }

    /// How many IDs may go before the next range is due.
    pub fn until_refill(&self) -> Option<u64> {
        self.ring.len().checked_sub(self.refill_at).filter(|&count| count > 0)
    }

    /// Stalls until a whole batch is in hand, so that a refused batch uses nothing up.
    pub fn expect(&mut self, count: u64) -> Result<(), Stall> {
        if self.ring.len() < count {
            self.awaited = self.awaited.max(count);
            return Err(Stall::Store);
        }
        Ok(())
    }

    pub fn take(&mut self, most: u64) -> Result<Run, Stall> {
        self.ring.take(most).ok_or(Stall::Store)
    }

    pub fn give_back(&mut self, unused: Run) {
        self.ring.push_front(unused);
    }

    /// The next range to ask for, if one is due.
    pub fn wanted(&self, now: Reading) -> Option<Fetch> {
        let is_due = self.until_refill().is_none() || self.awaited > 0;
        is_due.then(|| Fetch {
            count: self.size_for_demand(now).max(self.awaited),
            raise_to: None,
            seen_until: self.seen_until,
        })
    }

    /// Aims at `reserve` worth of IDs, at the rate since the last range came.
    fn size_for_demand(&self, now: Reading) -> u64 {
        let wanted = self.last_arrival.map_or(0, |(arrived_us, in_hand_then)| {
            let used = in_hand_then.saturating_sub(self.ring.len());
            let span_us = (now.elapsed_us - arrived_us).max(1);
            (used as f64 * self.reserve_us as f64 / span_us as f64) as u64
        });
        wanted.min(self.last_size.saturating_mul(MAX_GROWTH)).min(self.max_step).max(self.step)
    }

    /// Takes in a range that the store has confirmed.
    pub fn receive(&mut self, range: Run, now: Reading) {
        self.seen_until = range.first + range.len;
        self.last_size = range.len;
        self.refill_at = range.len - range.len.div_ceil(10);
        self.awaited = 0;
        self.ring.push_back(range);
        // The range may have been on its way while the floor was raised.
        self.raise_floor(self.floor);
        self.last_arrival = Some((now.elapsed_us, self.ring.len()));
    }

    /// Forgets the batches that were waiting. Those that still are will say so again.
    pub fn forget_awaited(&mut self) {
        self.awaited = 0;
    }

    /// Drops what is in hand below `floor`.
    pub fn raise_floor(&mut self, floor: u64) {
        self.floor = self.floor.max(floor);
        while let Some(front) = self.ring.front().filter(|front| front.first < self.floor) {
            self.ring.take(self.floor - front.first);
            self.last_arrival = None;
        }
    }

    /// Drops all that is in hand.
    pub fn discard(&mut self) {
        self.raise_floor(self.seen_until);
    }

    pub fn resize(&mut self, step: u64, max_step: u64) {
        (self.step, self.max_step) = (step, max_step);
    }

    /// Makes the next range due now, since its place will show whether the store lost writes.
    pub fn doubt(&mut self) {
        self.refill_at = u64::MAX;
    }
}

#[cfg(test)]
mod tests {
    use super::{super::SECOND_US, *};

    fn at(second: i64) -> Reading {
        Reading { wall_us: 0, elapsed_us: second * SECOND_US }
    }

    fn holding(len: u64) -> Ranges {
        let mut ranges = Ranges::new(100, 1_000_000, 600 * SECOND_US);
        ranges.receive(Run { first: 1, len }, at(0));
        ranges
    }

    fn next_size(len: u64, used: u64, second: i64) -> Option<u64> {
        let mut ranges = holding(len);
        ranges.take(used).unwrap();
        ranges.wanted(at(second)).map(|fetch| fetch.count)
    }

    #[test]
    fn next_range_is_due_when_a_tenth_is_used() {
        assert_eq!(next_size(1000, 99, 60), None);
        assert_eq!(next_size(1000, 100, 60), Some(1000));
    }

    #[test]
    fn size_follows_demand_between_step_and_max_step() {
        assert_eq!(next_size(1000, 100, 1), Some(4000));
        assert_eq!(next_size(1000, 100, 120), Some(500));
        assert_eq!(next_size(1000, 100, 86_400), Some(100));
        assert_eq!(next_size(900_000, 90_000, 1), Some(1_000_000));
    }

    #[test]
    fn range_that_crossed_an_advance_is_cut_at_the_floor() {
        let mut ranges = holding(100);
        ranges.raise_floor(150);
        ranges.receive(Run { first: 101, len: 100 }, at(1));
        assert_eq!(ranges.take(u64::MAX).unwrap(), Run { first: 150, len: 51 });
    }
}
