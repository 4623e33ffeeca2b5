use crate::{
    ErrorKind,
    rules::{
        ClockWatch,
        EventKind::{self, ClockJumpFollowed, ClockJumpHeld, ClockSkew, ClockSteppedBack},
        Reading, SECOND_US,
    },
};

const START_US: i64 = 1_800_000_000 * SECOND_US;
const MAX_SKEW_US: i64 = 60 * SECOND_US;
const HOUR_US: i64 = 3600 * SECOND_US;

fn watch(store_has_own_clock: bool) -> ClockWatch {
    let first = Reading { wall_us: START_US, elapsed_us: 0 };
    let mut watch = ClockWatch::new(first, store_has_own_clock, MAX_SKEW_US);
    watch.hear_store(START_US, 0);
    watch
}

fn reading(second: i64, error_us: i64) -> Reading {
    let elapsed_us = second * SECOND_US;
    Reading { wall_us: START_US + elapsed_us + error_us, elapsed_us }
}

/// The event and its size, when the store's clock is off by `error_us` at `second`.
fn hear(watch: &mut ClockWatch, second: i64, error_us: i64) -> Option<(EventKind, i64)> {
    let store = reading(second, error_us);
    let notice = watch.hear_store(store.wall_us, store.elapsed_us)?;
    Some((notice.kind, notice.size_us.unwrap()))
}

/// The trusted time's error and the event, when the clock is off by `error_us` at `second`.
fn read(watch: &mut ClockWatch, second: i64, error_us: i64) -> (i64, Option<EventKind>) {
    let raw = reading(second, error_us);
    let (trusted, notice) = watch.trust(raw);
    (trusted.wall_us - START_US - raw.elapsed_us, notice.map(|notice| notice.kind))
}

#[test]
fn jump_that_the_store_denies_is_never_followed() {
    let mut watch = watch(true);
    assert_eq!(read(&mut watch, 1, HOUR_US), (0, Some(ClockJumpHeld)));
    assert_eq!(read(&mut watch, 3600, HOUR_US), (0, None));
    assert_eq!(read(&mut watch, 3601, 0), (0, None));
}

#[test]
fn jump_is_followed_once_it_has_lasted_and_the_store_agrees() {
    let mut watch = watch(true);
    watch.hear_store(START_US + HOUR_US, 0);
    assert_eq!(read(&mut watch, 1, HOUR_US).0, 0);
    assert_eq!(read(&mut watch, 2, HOUR_US), (HOUR_US, Some(ClockJumpFollowed)));
}

#[test]
fn jump_that_no_store_can_confirm_must_last_five_seconds() {
    let mut watch = watch(false);
    assert_eq!(read(&mut watch, 1, HOUR_US).0, 0);
    assert_eq!(read(&mut watch, 5, HOUR_US).0, 0);
    assert_eq!(read(&mut watch, 6, HOUR_US).0, HOUR_US);
}

#[test]
fn return_from_a_rollback_is_followed_at_once() {
    let mut watch = watch(false);
    assert_eq!(read(&mut watch, 1, -HOUR_US), (-HOUR_US, Some(ClockSteppedBack)));
    assert_eq!(read(&mut watch, 1, 0), (0, Some(ClockJumpFollowed)));
}

#[test]
fn wrong_time_at_the_start_is_not_trusted_a_second_time() {
    let first = Reading { wall_us: START_US + HOUR_US, elapsed_us: 0 };
    let mut watch = ClockWatch::new(first, true, MAX_SKEW_US);
    assert_eq!(read(&mut watch, 1, 0).0, 0);
    watch.hear_store(START_US, 0);
    assert_eq!(read(&mut watch, 2, HOUR_US), (0, Some(ClockJumpHeld)));
}

#[test]
fn clock_that_stands_still_is_one_event() {
    let mut watch = watch(false);
    let events = (1..10).filter_map(|second| read(&mut watch, second, -second * SECOND_US).1);
    assert_eq!(events.count(), 1);
}

#[test]
fn jitter_is_ignored() {
    assert_eq!(read(&mut watch(true), 1, 500), (0, None));
    assert_eq!(read(&mut watch(true), 1, -500), (0, None));
    assert_eq!(read(&mut watch(true), 1, 501), (501, None));
}

#[test]
fn slew_since_the_last_reading_is_followed_without_an_event() {
    let after = |seconds: i64, error_us| {
        let mut watch = watch(true);
        read(&mut watch, 10, 0);
        read(&mut watch, 10 + seconds, error_us)
    };
    assert_eq!(after(2, -2500), (-2500, None));
    assert_eq!(after(2, -2501), (-2501, Some(ClockSteppedBack)));
    assert_eq!(after(3600, -100_000), (-100_000, None));
    assert_eq!(after(3600, -100_001), (-100_001, Some(ClockSteppedBack)));
}

#[test]
fn small_steps_forward_are_followed_at_once() {
    let mut watch = watch(true);
    assert_eq!(read(&mut watch, 1, 100_000), (100_000, None));
    assert_eq!(read(&mut watch, 1, 200_000), (200_000, None));
    assert_eq!(read(&mut watch, 1, 300_001), (200_000, Some(ClockJumpHeld)));
}

#[test]
fn events_give_the_size_of_the_step() {
    let mut watch = watch(false);
    let mut tell = |error_s: i64| {
        let notice = watch.trust(reading(1, error_s * SECOND_US)).1.unwrap();
        (notice.size_us.unwrap() / SECOND_US, notice.message)
    };
    assert_eq!(tell(-5), (5, "the clock stepped back by 5s".into()));
    assert_eq!(tell(-2), (3, "IDs follow the clock forward by 3s".into()));
    let held = "the clock jumped forward by 9s; IDs go by elapsed time until the jump is confirmed";
    assert_eq!(tell(7), (9, held.into()));
}

#[test]
fn second_step_back_is_an_event_unless_the_clock_ran_at_half_speed_or_less() {
    let after_running = |ran_us: i64| {
        let mut watch = watch(false);
        read(&mut watch, 10, -SECOND_US);
        read(&mut watch, 16, -7 * SECOND_US + ran_us).1
    };
    assert_eq!([0, 3 * SECOND_US].map(after_running), [None; 2]);
    assert_eq!([-1, 3 * SECOND_US + 1].map(after_running), [Some(ClockSteppedBack); 2]);
}

#[test]
fn step_back_after_a_return_is_a_new_event() {
    let mut watch = watch(false);
    read(&mut watch, 1, -SECOND_US);
    read(&mut watch, 2, 0);
    assert_eq!(read(&mut watch, 3, -3 * SECOND_US).1, Some(ClockSteppedBack));
}

#[test]
fn jump_that_changes_by_over_a_second_must_last_anew() {
    let is_followed = |change_us: i64| {
        let mut watch = watch(false);
        read(&mut watch, 1, HOUR_US);
        read(&mut watch, 6, HOUR_US + change_us).0 > 0
    };
    assert_eq!([SECOND_US, SECOND_US + 1].map(is_followed), [true, false]);
}

#[test]
fn store_confirms_a_jump_if_it_is_within_a_second_or_nearer_the_new_time() {
    let is_followed = |jump_us, store_us| {
        let mut watch = watch(true);
        hear(&mut watch, 1, store_us);
        read(&mut watch, 3, jump_us);
        read(&mut watch, 4, jump_us).0 == jump_us
    };
    assert!(is_followed(SECOND_US, 0) && !is_followed(SECOND_US + 1, 0));
    assert!(is_followed(HOUR_US, HOUR_US / 2) && !is_followed(HOUR_US, HOUR_US / 2 - 1));
}

#[test]
fn time_from_the_start_stays_trusted_up_to_max_skew_past_the_store() {
    let is_followed = |store_has_own_clock, error_us| {
        let mut watch = ClockWatch::new(reading(0, HOUR_US), store_has_own_clock, MAX_SKEW_US);
        read(&mut watch, 1, 0);
        hear(&mut watch, 1, 0);
        read(&mut watch, 2, error_us).0 == error_us
    };
    assert!(is_followed(true, MAX_SKEW_US) && !is_followed(true, MAX_SKEW_US + SECOND_US));
    assert!(is_followed(false, HOUR_US));
}

#[test]
fn skew_is_one_event_each_time_that_it_passes_max_skew() {
    let mut watch = watch(true);
    assert_eq!(hear(&mut watch, 1, -MAX_SKEW_US), None);
    assert_eq!(hear(&mut watch, 2, -MAX_SKEW_US - 1), Some((ClockSkew, MAX_SKEW_US + 1)));
    assert_eq!(hear(&mut watch, 3, -HOUR_US), None);
    assert_eq!(hear(&mut watch, 4, 0), None);
    assert_eq!(hear(&mut watch, 5, HOUR_US), Some((ClockSkew, -HOUR_US)));
}

#[test]
fn skew_counts_a_jump_that_is_not_followed() {
    let mut watch = watch(true);
    read(&mut watch, 1, HOUR_US);
    assert_eq!(watch.skew_us(), HOUR_US);
}

#[test]
fn store_on_the_same_clock_always_agrees() {
    let mut watch = ClockWatch::new(reading(0, 0), false, MAX_SKEW_US);
    assert!(watch.has_ever_agreed());
    assert_eq!((hear(&mut watch, 1, HOUR_US), watch.skew_us()), (None, 0));
    assert_eq!(watch.latest_us(reading(2, 7)), reading(2, 7).wall_us);
}

#[test]
fn agreement_with_the_store_needs_one_reading_within_max_skew_and_then_lasts() {
    let mut watch = ClockWatch::new(reading(0, 0), true, MAX_SKEW_US);
    assert!(!watch.has_ever_agreed());
    let agrees_after = |error_us| {
        hear(&mut watch, 1, error_us);
        watch.has_ever_agreed()
    };
    assert_eq!([HOUR_US, 0, 0, HOUR_US].map(agrees_after), [false, true, true, true]);
}

#[test]
fn skew_refusal_gives_both_times_and_the_limit() {
    let mut watch = watch(true);
    hear(&mut watch, 5, -HOUR_US);
    let refusal = watch.skew_refusal(9 * SECOND_US);
    assert_eq!(refusal.kind(), ErrorKind::ClockSkew);
    assert_eq!(
        refusal.to_string(),
        "this host's clock reads 2027-01-15T08:00:09Z and the store's 2027-01-15T07:00:09Z: 1h \
         apart, and max-skew is 1m; correct the one that is wrong"
    );
}

#[test]
fn latest_time_goes_by_the_store_and_ignores_its_steps_back() {
    let mut watch = watch(true);
    hear(&mut watch, 1, 7);
    hear(&mut watch, 2, -HOUR_US);
    assert_eq!(watch.latest_us(reading(3, HOUR_US)), reading(3, 7).wall_us + MAX_SKEW_US);
}
