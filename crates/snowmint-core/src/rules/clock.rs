//! Decides what time it is, given a wall clock that may be wrong.
//!
//! Invariant: the trusted time, which is elapsed time plus an offset, is never ahead of the wall
//! clock by more than jitter. It jumps forward to a time not trusted before only once the jump has
//! lasted and the store's clock, if it has its own, agrees.
//!
//! The two directions differ in the harm that they do. Grants made after a false jump forward would
//! leave a slot's `until` in the future, and the slot unusable until then. A step back writes
//! nothing wrong to the store, so it is followed at once.

use super::{EventKind, Notice, SECOND_US};
use crate::{
    Error, ErrorKind,
    time::{show_micros, show_time},
};

/// The wall clock and elapsed time are read one after the other, so their offset varies this much.
pub(super) const JITTER_US: i64 = 500;
/// On some systems NTP slews the wall clock and not elapsed time. They then drift apart by up to
/// one part in this many, which is not reported as a step.
const SLEW: i64 = 1000;
/// A step forward up to this size is followed at once: if false, it delays a slot by no more.
pub(super) const SMALL_STEP_US: i64 = 100_000;
/// How long a jump must last when the store has a clock of its own to confirm it.
const JUMP_HOLD_US: i64 = SECOND_US;
/// How long it must last when the store shares this host's clock, and so cannot confirm it.
const UNCHECKED_JUMP_HOLD_US: i64 = 5 * SECOND_US;
/// The store's clock is known only to within a round trip.
const STORE_ERROR_US: i64 = SECOND_US;

/// The wall clock and elapsed time, at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Unix microseconds.
    pub wall_us: i64,
    /// Microseconds from any fixed moment. It never goes back.
    pub elapsed_us: i64,
}

impl Reading {
    pub(super) fn offset_us(self) -> i64 {
        self.wall_us - self.elapsed_us
    }
}

/// One node's view of the time. Every offset here is a clock minus elapsed time.
#[derive(Debug)]
pub struct ClockWatch {
    /// The offset of the trusted time.
    offset_us: i64,
    /// The highest offset trusted so far. The clock may return to it without being held.
    highest_offset_us: i64,
    last_reading: Reading,
    last_step_back: Option<Reading>,
    /// The first reading of a jump that is not followed yet.
    held_jump: Option<Reading>,
    store_has_own_clock: bool,
    store_offset_us: i64,
    highest_store_offset_us: i64,
    max_skew_us: i64,
    is_skewed: bool,
    has_ever_agreed: bool,
}

impl ClockWatch {
    /// Trusts the first reading, as there is nothing yet to compare it with.
    pub fn new(first: Reading, store_has_own_clock: bool, max_skew_us: i64) -> Self {
        Self {
            offset_us: first.offset_us(),
            highest_offset_us: first.offset_us(),
            last_reading: first,
            last_step_back: None,
            held_jump: None,
            store_has_own_clock,
            store_offset_us: first.offset_us(),
            highest_store_offset_us: i64::MIN,
            max_skew_us,
            is_skewed: false,
            has_ever_agreed: !store_has_own_clock,
        }
    }

    /// Turns what the clock says into the time that IDs go by.
    pub fn trust(&mut self, raw: Reading) -> (Reading, Option<Notice>) {
        let step_us = raw.offset_us() - self.offset_us;
        let held_jump = self.held_jump.take();
        let last = std::mem::replace(&mut self.last_reading, raw);
        let slew_us = (raw.elapsed_us - last.elapsed_us) / SLEW;
        let notice = if step_us.abs() <= JITTER_US {
            None
        } else if step_us < 0 && -step_us <= (JITTER_US + slew_us).min(SMALL_STEP_US) {
            self.offset_us = raw.offset_us();
            None
        } else if step_us < 0 {
            self.step_back(raw, -step_us)
        } else if raw.offset_us() <= self.highest_offset_us + SMALL_STEP_US {
            // The clock is returning from a step back, or moving on by very little. Grants may
            // already reach this far, so following it puts nothing new in the future.
            self.follow(raw, step_us)
        } else {
            self.hold_or_follow_jump(raw, step_us, held_jump)
        };
        debug_assert!(self.offset_us <= raw.offset_us() + JITTER_US, "{raw:?} for {self:?}");
        debug_assert!(self.offset_us <= self.highest_offset_us, "{self:?}");
        (Reading { wall_us: raw.elapsed_us + self.offset_us, ..raw }, notice)
    }

    fn step_back(&mut self, raw: Reading, size_us: i64) -> Option<Notice> {
        self.offset_us = raw.offset_us();
        // A frozen clock looks like a new step back at every reading. To report it only once, a
        // clock that has run at half speed or less since the last step counts as frozen.
        let is_frozen = self.last_step_back.replace(raw).is_some_and(|last| {
            (0..=(raw.elapsed_us - last.elapsed_us) / 2).contains(&(raw.wall_us - last.wall_us))
        });
        let message = || format!("the clock stepped back by {}", show_micros(size_us));
        (!is_frozen).then(|| Notice::sized(EventKind::ClockSteppedBack, size_us, message()))
    }

    fn follow(&mut self, raw: Reading, size_us: i64) -> Option<Notice> {
        self.offset_us = raw.offset_us();
        self.highest_offset_us = self.highest_offset_us.max(self.offset_us);
        self.last_step_back = None;
        let message = || format!("IDs follow the clock forward by {}", show_micros(size_us));
        (size_us > SMALL_STEP_US)
            .then(|| Notice::sized(EventKind::ClockJumpFollowed, size_us, message()))
    }

    fn hold_or_follow_jump(
        &mut self,
        raw: Reading,
        size_us: i64,
        held: Option<Reading>,
    ) -> Option<Notice> {
        let is_same = |first: &Reading| (first.offset_us() - raw.offset_us()).abs() <= SECOND_US;
        let first = held.filter(is_same).unwrap_or(raw);
        let lasted_us = raw.elapsed_us - first.elapsed_us;
        let is_confirmed = if self.store_has_own_clock {
            // The store agrees with a large jump if its clock is nearer the new time than the old.
            let ahead_of_store_us = raw.offset_us() - self.store_offset_us;
            lasted_us >= JUMP_HOLD_US && ahead_of_store_us <= STORE_ERROR_US.max(size_us / 2)
        } else {
            lasted_us >= UNCHECKED_JUMP_HOLD_US
        };
        if is_confirmed {
            return self.follow(raw, size_us);
        }
        self.held_jump = Some(first);
        held.is_none().then(|| {
            let message = format!(
                "the clock jumped forward by {}; IDs go by elapsed time until the jump is confirmed",
                show_micros(size_us)
            );
            Notice::sized(EventKind::ClockJumpHeld, size_us, message)
        })
    }

    /// How much longer a jump that the store agrees with is held, if there is one.
    pub fn hold_left_us(&self, now: Reading) -> Option<i64> {
        let is_agreed = self.store_has_own_clock && self.skew_us().abs() <= self.max_skew_us;
        let first = self.held_jump.filter(|_| is_agreed)?;
        Some(first.elapsed_us + JUMP_HOLD_US - now.elapsed_us).filter(|&left_us| left_us > 0)
    }

    /// Takes in the store's clock, as it stood at `elapsed_us`.
    pub fn hear_store(&mut self, store_us: i64, elapsed_us: i64) -> Option<Notice> {
        self.store_offset_us = store_us - elapsed_us;
        self.highest_store_offset_us = self.highest_store_offset_us.max(self.store_offset_us);
        if self.store_has_own_clock {
            // A node that started with its clock far ahead trusted that time unchecked. Forget it,
            // or a second jump to the same wrong time would be followed at once.
            let plausible_us = self.highest_store_offset_us + self.max_skew_us;
            self.highest_offset_us = self.highest_offset_us.min(plausible_us).max(self.offset_us);
        }
        let was_skewed = self.is_skewed;
        self.is_skewed = self.skew_us().abs() > self.max_skew_us;
        self.has_ever_agreed |= !self.is_skewed;
        (self.is_skewed && !was_skewed).then(|| {
            Notice::sized(EventKind::ClockSkew, self.skew_us(), self.describe_skew(elapsed_us))
        })
    }

    /// How far this host's clock is ahead of the store's.
    pub fn skew_us(&self) -> i64 {
        let offset_us = self.held_jump.map_or(self.offset_us, Reading::offset_us);
        if self.store_has_own_clock { offset_us - self.store_offset_us } else { 0 }
    }

    /// Whether the store's clock is a second opinion on the time.
    pub fn store_has_own_clock(&self) -> bool {
        self.store_has_own_clock
    }

    /// Whether the clock was ever within `max-skew` of the store's. Until then, no slot is claimed.
    pub fn has_ever_agreed(&self) -> bool {
        self.has_ever_agreed
    }

    /// The refusal for a clock that is too far from the store's.
    pub fn skew_refusal(&self, elapsed_us: i64) -> Error {
        Error::new(ErrorKind::ClockSkew, self.describe_skew(elapsed_us))
    }

    fn describe_skew(&self, elapsed_us: i64) -> String {
        let store_us = elapsed_us + self.store_offset_us;
        format!(
            "this host's clock reads {} and the store's {}: {} apart, and max-skew is {}; \
             correct the one that is wrong",
            show_time((store_us + self.skew_us()) / 1000),
            show_time(store_us / 1000),
            show_micros(self.skew_us()),
            show_micros(self.max_skew_us)
        )
    }

    /// An upper bound on the true time: the store's clock plus `max-skew`. It uses the highest
    /// offset seen, so that a step back of the store's clock does not stop grants being extended.
    pub fn latest_us(&self, now: Reading) -> i64 {
        if self.store_has_own_clock {
            (now.elapsed_us + self.max_skew_us).saturating_add(self.highest_store_offset_us)
        } else {
            now.wall_us
        }
    }
}
