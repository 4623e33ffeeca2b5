//! The segment rules: when to reserve the next range of a counter, and how large.
//!
//! Invariant: the values that a node holds were confirmed by the store, each range lies above the
//! one before, and none of them is below the floor. So one node's IDs only rise.

use std::ops::Range;

use super::{Reading, Run, Stall, ring::Ring};

/// A range is at most this many times the last. What a node holds when it exits is wasted, so one
/// short burst must not make it reserve a vast range.
const MAX_GROWTH: u64 = 4;

/// A request for the counter's next `count` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetch {
    pub count: u64,
    /// The store must first raise the counter, so that the range starts at or above this.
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
    /// The lowest value that may be issued, which `advance` raises.
    floor: u64,
    /// Just past the last range received.
    seen_until: u64,
    last_size: u64,
    /// The ranges as they came, from the one in use on. The ring joins and cuts them.
    received: Vec<Run>,
    /// The next range is fetched once no more than this is in hand.
    refill_at: u64,
    /// The size of the largest batch that is waiting for the store, or 0.
    waiting_batch: u64,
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
            received: Vec::new(),
            refill_at: 0,
            waiting_batch: 0,
            last_arrival: None,
        }
    }

    pub fn in_hand(&self) -> u64 {
        self.ring.len()
    }

    /// Just past the last range that was received.
    pub fn seen_until(&self) -> u64 {
        self.seen_until
    }

    /// For status reports: what is left of each range, and how large it was. The last one is
    /// shown even if nothing is left of it.
    pub fn outline(&self) -> Vec<(Range<u64>, u64)> {
        let next = self.ring.front().map_or(self.seen_until, |front| front.first);
        let rests = self.received.iter().map(|it| (it.first.max(next)..it.first + it.len, it.len));
        rests.filter(|(rest, _)| !rest.is_empty() || rest.end == self.seen_until).collect()
    }

    /// How many IDs may be taken before the next range is due, or `None` if it is due now.
    pub fn until_refill(&self) -> Option<u64> {
        self.ring.len().checked_sub(self.refill_at).filter(|&count| count > 0)
    }

    /// Stalls until a whole batch is in hand, so that a refused batch uses nothing up.
    pub fn expect(&mut self, count: u64) -> Result<(), Stall> {
        if self.ring.len() < count {
            self.waiting_batch = self.waiting_batch.max(count);
            return Err(Stall::Store);
        }
        Ok(())
    }

    pub fn take(&mut self, most: u64) -> Result<Run, Stall> {
        self.ring.take(most).ok_or(Stall::Store)
    }

    /// Returns the unused end of the last run taken.
    pub fn give_back(&mut self, unused: Run) {
        debug_assert!(unused.len == 0 || unused.first >= self.floor, "{unused:?} for {self:?}");
        self.ring.push_front(unused);
    }

    /// The next range to ask for, if one is due.
    pub fn wanted(&self, now: Reading) -> Option<Fetch> {
        let is_due = self.until_refill().is_none() || self.waiting_batch > 0;
        is_due.then(|| Fetch {
            count: self.size_for_demand(now).max(self.waiting_batch),
            raise_to: None,
            seen_until: self.seen_until,
        })
    }

    /// Enough to last for `reserve` at the rate since the last range came, so that the node can
    /// outlast a store outage of that length.
    fn size_for_demand(&self, now: Reading) -> u64 {
        let wanted = self.last_arrival.map_or(0, |(arrived_us, in_hand_then)| {
            let used = in_hand_then.saturating_sub(self.ring.len());
            let span_us = (now.elapsed_us - arrived_us).max(1);
            (used as f64 * self.reserve_us as f64 / span_us as f64) as u64
        });
        wanted.min(self.last_size.saturating_mul(MAX_GROWTH)).min(self.max_step).max(self.step)
    }

    /// Takes in a confirmed range, which must not start below [`Fetch::seen_until`].
    pub fn receive(&mut self, range: Run, now: Reading) {
        debug_assert!(range.first >= self.seen_until, "{range:?} for {self:?}");
        self.seen_until = range.first + range.len;
        self.last_size = range.len;
        self.refill_at = range.len - range.len.div_ceil(10);
        self.waiting_batch = 0;
        let next = self.ring.front().map_or(range.first, |front| front.first);
        self.received.retain(|earlier| earlier.first + earlier.len > next);
        self.received.push(range);
        self.ring.push_back(range);
        // The store may have reserved this range before the floor was raised.
        self.raise_floor(self.floor);
        self.last_arrival = Some((now.elapsed_us, self.ring.len()));
    }

    /// Forgets the waiting batches after a failed fetch, since their callers may have given up.
    /// Those that have not will call [`Self::expect`] again.
    pub fn forget_awaited(&mut self) {
        self.waiting_batch = 0;
    }

    /// Drops what is in hand below `floor`.
    pub fn raise_floor(&mut self, floor: u64) {
        self.floor = self.floor.max(floor);
        while let Some(front) = self.ring.front().filter(|front| front.first < self.floor) {
            self.ring.take(self.floor - front.first);
            // Dropped values would otherwise count as demand, and inflate the next range.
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

    /// Makes the next range due now. If the store has lost writes, that range will start too low,
    /// which is how the node finds out.
    pub fn doubt(&mut self) {
        self.refill_at = u64::MAX;
    }
}
