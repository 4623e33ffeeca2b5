//! Decides what time it is, given a wall clock that may be wrong.
//!
//! The trusted time is elapsed time plus an offset. A step back is followed at once, since it can
//! spoil nothing in the store. A jump forward would put a slot's history in the future, so it is
//! followed only once it has lasted and the store's clock agrees.

use super::{EventKind, Notice, SECOND_US};
use crate::{
    Error, ErrorKind,
    time::{show_micros, show_time},
};

/// Two clocks are never read at quite the same moment.
const JITTER_US: i64 = 500;
/// Where only the wall clock is slewed, it gains or loses up to one part in this many.
const SLEW: i64 = 1000;
/// A step forward this small harms nothing.
const SMALL_STEP_US: i64 = 100_000;
/// How long a jump must last when the store has a clock of its own to confirm it.
const LASTING_US: i64 = SECOND_US;
/// How long it must last when there is no second opinion.
const LASTING_ALONE_US: i64 = 5 * SECOND_US;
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
    offset_us: i64,
    highest_offset_us: i64,
    last_reading: Reading,
    last_step_back: Option<Reading>,
    /// The first reading of a jump that is not followed yet.
    held_jump: Option<Reading>,
    has_second_opinion: bool,
    store_offset_us: i64,
    highest_store_offset_us: i64,
    max_skew_us: i64,
    is_skewed: bool,
    has_ever_agreed: bool,
}

impl ClockWatch {
    /// Trusts the first reading. `has_second_opinion` is whether the store has its own clock.
    pub fn new(first: Reading, has_second_opinion: bool, max_skew_us: i64) -> Self {
        Self {
            offset_us: first.offset_us(),
            highest_offset_us: first.offset_us(),
            last_reading: first,
            last_step_back: None,
            held_jump: None,
            has_second_opinion,
            store_offset_us: first.offset_us(),
            highest_store_offset_us: i64::MIN,
            max_skew_us,
            is_skewed: false,
            has_ever_agreed: !has_second_opinion,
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
            // Time that was trusted before can do no new harm.
            self.follow(raw, step_us)
        } else {
            self.weigh_jump(raw, step_us, held_jump)
        };
        (Reading { wall_us: raw.elapsed_us + self.offset_us, ..raw }, notice)
    }

    fn step_back(&mut self, raw: Reading, size_us: i64) -> Option<Notice> {
        self.offset_us = raw.offset_us();
        // A clock that stands still falls back at every reading, and is one event.
        let is_standing = self.last_step_back.replace(raw).is_some_and(|last| {
            (0..=(raw.elapsed_us - last.elapsed_us) / 2).contains(&(raw.wall_us - last.wall_us))
        });
        let message = || format!("the clock stepped back by {}", show_micros(size_us));
        (!is_standing).then(|| Notice::sized(EventKind::ClockSteppedBack, size_us, message()))
    }

    fn follow(&mut self, raw: Reading, size_us: i64) -> Option<Notice> {
        self.offset_us = raw.offset_us();
        self.highest_offset_us = self.highest_offset_us.max(self.offset_us);
        self.last_step_back = None;
        let message = || format!("IDs follow the clock forward by {}", show_micros(size_us));
        (size_us > SMALL_STEP_US)
            .then(|| Notice::sized(EventKind::ClockJumpFollowed, size_us, message()))
    }

    fn weigh_jump(&mut self, raw: Reading, size_us: i64, held: Option<Reading>) -> Option<Notice> {
        let is_same = |first: &Reading| (first.offset_us() - raw.offset_us()).abs() <= SECOND_US;
        let first = held.filter(is_same).unwrap_or(raw);
        let lasted_us = raw.elapsed_us - first.elapsed_us;
        let is_real = if self.has_second_opinion {
            let ahead_of_store_us = raw.offset_us() - self.store_offset_us;
            lasted_us >= LASTING_US && ahead_of_store_us <= STORE_ERROR_US.max(size_us / 2)
        } else {
            lasted_us >= LASTING_ALONE_US
        };
        if is_real {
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

    /// Takes in the store's clock, as it stood at `elapsed_us`.
    pub fn hear_store(&mut self, store_us: i64, elapsed_us: i64) -> Option<Notice> {
        self.store_offset_us = store_us - elapsed_us;
        self.highest_store_offset_us = self.highest_store_offset_us.max(self.store_offset_us);
        if self.has_second_opinion {
            // A time that the store denies was trusted by mistake, as by a node started with it.
            let believable_us = self.highest_store_offset_us + self.max_skew_us;
            self.highest_offset_us = self.highest_offset_us.min(believable_us).max(self.offset_us);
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
        if self.has_second_opinion { offset_us - self.store_offset_us } else { 0 }
    }

    /// Whether the clock was ever within `max-skew` of the store's. No slot is claimed before.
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

    /// The latest that it can be, by the store. A store's clock that steps back stops nobody.
    pub fn latest_us(&self, now: Reading) -> i64 {
        if self.has_second_opinion {
            (now.elapsed_us + self.max_skew_us).saturating_add(self.highest_store_offset_us)
        } else {
            now.wall_us
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START_US: i64 = 1_800_000_000 * SECOND_US;
    const HOUR_US: i64 = 3600 * SECOND_US;

    fn watch(has_second_opinion: bool) -> ClockWatch {
        let first = Reading { wall_us: START_US, elapsed_us: 0 };
        let mut watch = ClockWatch::new(first, has_second_opinion, 60 * SECOND_US);
        watch.hear_store(START_US, 0);
        watch
    }

    /// The trusted time's error and the event, when the clock is off by `error_us` at `second`.
    fn read(watch: &mut ClockWatch, second: i64, error_us: i64) -> (i64, Option<EventKind>) {
        let elapsed_us = second * SECOND_US;
        let raw = Reading { wall_us: START_US + elapsed_us + error_us, elapsed_us };
        let (trusted, notice) = watch.trust(raw);
        (trusted.wall_us - START_US - elapsed_us, notice.map(|notice| notice.kind))
    }

    #[test]
    fn jump_that_the_store_denies_is_never_followed() {
        let mut watch = watch(true);
        assert_eq!(read(&mut watch, 1, HOUR_US), (0, Some(EventKind::ClockJumpHeld)));
        assert_eq!(read(&mut watch, 3600, HOUR_US), (0, None));
        assert_eq!(read(&mut watch, 3601, 0), (0, None));
    }

    #[test]
    fn jump_is_followed_once_it_has_lasted_and_the_store_agrees() {
        let mut watch = watch(true);
        watch.hear_store(START_US + HOUR_US, 0);
        assert_eq!(read(&mut watch, 1, HOUR_US).0, 0);
        assert_eq!(read(&mut watch, 2, HOUR_US), (HOUR_US, Some(EventKind::ClockJumpFollowed)));
    }

    #[test]
    fn jump_without_a_second_opinion_must_last_five_seconds() {
        let mut watch = watch(false);
        assert_eq!(read(&mut watch, 1, HOUR_US).0, 0);
        assert_eq!(read(&mut watch, 5, HOUR_US).0, 0);
        assert_eq!(read(&mut watch, 6, HOUR_US).0, HOUR_US);
    }

    #[test]
    fn return_from_a_rollback_is_followed_at_once() {
        let mut watch = watch(false);
        assert_eq!(read(&mut watch, 1, -HOUR_US), (-HOUR_US, Some(EventKind::ClockSteppedBack)));
        assert_eq!(read(&mut watch, 1, 0), (0, Some(EventKind::ClockJumpFollowed)));
    }

    #[test]
    fn wrong_time_at_the_start_is_not_trusted_a_second_time() {
        let first = Reading { wall_us: START_US + HOUR_US, elapsed_us: 0 };
        let mut watch = ClockWatch::new(first, true, 60 * SECOND_US);
        assert_eq!(read(&mut watch, 1, 0).0, 0);
        watch.hear_store(START_US, 0);
        assert_eq!(read(&mut watch, 2, HOUR_US), (0, Some(EventKind::ClockJumpHeld)));
    }

    #[test]
    fn clock_that_stands_still_is_one_event() {
        let mut watch = watch(false);
        let events = (1..10).filter_map(|second| read(&mut watch, second, -second * SECOND_US).1);
        assert_eq!(events.count(), 1);
    }
}
