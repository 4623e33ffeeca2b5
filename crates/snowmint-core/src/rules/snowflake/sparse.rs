//! Single IDs for calls that are far apart, each for little more than a reading of the clock.
//!
//! Invariant: a [`Sparse`] gives what [`Ticks::take`] would, from one confirmed grant, for as long as
//! the clock runs true. Its IDs are recorded by [`Ticks::end_sparse`], and nothing else may be called
//! on the supply until then.

use std::ops::Range;

use fastrand::Rng;

use super::{Mode, Ticks};
use crate::rules::{
    Reading, Run, SECOND_US,
    clock::{JITTER_US, SMALL_STEP_US},
};

/// The most that it serves in a tick. So many readings of the clock cost about as much as waking a
/// thread to call a window back.
pub const BUSY_CALLS: u64 = 64;
/// A caller comes back this often, and sees whether the grant is due to be extended.
const LONGEST_US: i64 = 10 * SECOND_US;

/// One worker's coming ticks, with all that an ID needs worked out ahead.
#[derive(Debug)]
pub struct Sparse {
    /// The trusted time minus elapsed time.
    offset_us: i64,
    /// The elapsed time at which it ends.
    until_us: i64,
    is_over: bool,
    /// The trusted time minus the wall clock.
    jitter_us: i64,
    /// The trusted time of the last ID, and the one from which the clock is checked again.
    wall_us: i64,
    checked_until_us: i64,
    /// What is left of `tick`.
    rest: Run,
    tick: u64,
    tick_ends_us: i64,
    /// How many IDs it has given in `tick`.
    in_tick: u64,
    /// Where the sequence stopped, which is `ids_per_tick` if `tick` is full.
    sequence: u64,
    /// The ID with the worker's bits alone.
    worker_bits: u64,
    tick_us: i64,
    tick_shift: u32,
    stride: u64,
    ids_per_tick: u64,
    /// A new tick's sequence starts below this, or else carries on.
    start_below: Option<u64>,
    rng: Rng,
    /// The grant, and the ticks of it that were unused.
    token: u128,
    granted: Range<u64>,
}

impl Sparse {
    /// The next ID, going by what the wall clock shows. `None` leaves the call to [`Ticks::take`].
    ///
    /// Both clocks are read only if it has fallen, or has moved by more than a step that would be
    /// followed at once anyway.
    #[inline]
    pub fn take(&mut self, shown_us: i64, read_both: impl FnOnce() -> Reading) -> Option<u64> {
        let wall_us = shown_us + self.jitter_us;
        let is_plausible = (self.wall_us..self.checked_until_us).contains(&wall_us);
        self.wall_us = if is_plausible { wall_us } else { self.check(read_both())? };
        if self.wall_us >= self.tick_ends_us {
            self.start_tick()?;
        }
        let id = (self.rest.len > 0 && self.in_tick < BUSY_CALLS).then_some(self.rest.first)?;
        self.rest = self.rest.skip(1, self.stride);
        (self.sequence, self.in_tick) = (self.sequence + 1, self.in_tick + 1);
        Some(id)
    }

    /// The trusted time, unless the clock has stepped.
    fn check(&mut self, raw: Reading) -> Option<i64> {
        let (left_us, jitter_us) =
            (self.until_us - raw.elapsed_us, self.offset_us - raw.offset_us());
        self.is_over = left_us <= 0;
        if self.is_over || jitter_us.abs() > JITTER_US {
            return None;
        }
        let wall_us = raw.wall_us + jitter_us;
        (self.jitter_us, self.checked_until_us) = (jitter_us, wall_us + left_us.min(SMALL_STEP_US));
        Some(wall_us)
    }

    #[inline]
    fn start_tick(&mut self) -> Option<()> {
        let passed = (self.wall_us - self.tick_ends_us) / self.tick_us + 1;
        // Uniqueness rests on this, and not on the clock.
        self.tick = Some(self.tick + passed as u64).filter(|tick| self.granted.contains(tick))?;
        self.sequence = match self.start_below {
            _ if self.sequence == self.ids_per_tick && passed == 1 => 0,
            Some(bound) => self.rng.u64(..bound),
            None => self.sequence % self.ids_per_tick,
        };
        self.tick_ends_us += passed * self.tick_us;
        let first = self.tick << self.tick_shift | self.worker_bits | (self.sequence * self.stride);
        (self.rest, self.in_tick) = (Run { first, len: self.ids_per_tick - self.sequence }, 0);
        Some(())
    }

    /// The elapsed time at which it ends.
    pub fn until_us(&self) -> i64 {
        self.until_us
    }

    /// Whether a call has found that time passed.
    pub fn is_over(&self) -> bool {
        self.is_over
    }
}

impl Ticks {
    /// Hands over the coming ticks, up to elapsed time `until_us` at the latest. There are none
    /// while IDs lead the clock, since those are paced, nor in cached mode.
    pub fn begin_sparse(&mut self, now: Reading, until_us: i64) -> Option<Sparse> {
        self.check_clock(now).ok()?;
        self.drop_stale(now);
        let (layout, tick) = (&self.layout, self.pacer.last_tick()?);
        if self.policy.cache > 0
            || !matches!(self.mode, Mode::Normal)
            || tick > layout.tick_at(now.wall_us)
        {
            return None;
        }
        let first_tick = self.pacer.next_tick(layout, now);
        let grant = self.grants.covering(first_tick, 0)?;
        let in_hand_us = layout.unix_us_of(grant.until) - now.wall_us;
        let (rest, ids_per_tick) =
            (self.ring.take(u64::MAX).unwrap_or_default(), layout.ids_per_tick());
        debug_assert_eq!(self.ring.len(), 0, "IDs of two ticks are in hand, with no lead");
        Some(Sparse {
            offset_us: now.offset_us(),
            until_us: until_us.min(now.elapsed_us + (in_hand_us / 10).min(LONGEST_US)),
            is_over: false,
            jitter_us: 0,
            wall_us: now.wall_us,
            checked_until_us: now.wall_us,
            rest,
            tick,
            tick_ends_us: layout.unix_us_of(tick + 1),
            in_tick: 0,
            sequence: self.pacer.dropped_from().unwrap_or(ids_per_tick - rest.len),
            worker_bits: layout.worker_bits(grant.worker),
            tick_us: layout.tick_us(),
            tick_shift: layout.tick_shift(),
            stride: layout.stride(),
            ids_per_tick,
            start_below: self.policy.first_sequence_bound(layout),
            rng: self.pacer.fork_rng(),
            token: grant.token,
            granted: first_tick..grant.until,
        })
    }

    /// Records what `sparse` has issued, and takes back the rest.
    pub fn end_sparse(&mut self, sparse: Sparse) {
        let Sparse { tick, rest, wall_us, .. } = sparse;
        if sparse.granted.contains(&tick)
            && let Some(grant) = self.grants.by_token(sparse.token)
        {
            grant.draw(tick);
            self.pacer.note_cut(tick, grant.worker);
            self.cut_until = self.cut_until.max(tick + 1);
        }
        self.ring.push_front(rest);
        self.latest_wall_us = wall_us;
    }
}
