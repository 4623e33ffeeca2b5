use super::*;

fn with(on_exhaustion: OnExhaustion, cache: u64) -> Policy {
    Policy { on_exhaustion, cache, ..policy() }
}

#[test]
fn choices_are_read_in_any_case_and_spacing() {
    use {OnExhaustion as E, OnRollback as R, SequenceStart as S};
    let read = ["borrow", " Wait ", "SPIN", "error"].map(|text| text.parse::<E>().unwrap());
    assert_eq!(read, [E::Borrow, E::Wait, E::Spin, E::Error]);
    let read = ["rebind", "wait", "reject", "segment"].map(|text| text.parse::<R>().unwrap());
    assert_eq!(read, [R::Rebind, R::Wait, R::Reject, R::Segment]);
    let read = ["random", " Random:1", "carry", "zero"].map(|text| text.parse::<S>().unwrap());
    assert_eq!(read, [S::Random, S::RandomBelow(1), S::Carry, S::Zero]);
}

#[test]
fn unknown_choice_is_refused_with_the_known_ones() {
    assert_eq!(
        "random:0".parse::<SequenceStart>().unwrap_err().to_string(),
        "\"random:0\" is not one of random, carry, zero, or random:N with N from 1"
    );
}

#[test]
fn only_borrow_and_the_cache_run_ahead_of_the_clock() {
    let borrow_us = |on_exhaustion, cache| with(on_exhaustion, cache).borrow_us(&layout());
    assert_eq!(borrow_us(OnExhaustion::Borrow, 0), 3 * MS);
    assert_eq!(borrow_us(OnExhaustion::Wait, 0), 0);
    assert_eq!(borrow_us(OnExhaustion::Wait, 1), 3 * MS);
}

#[test]
fn borrowing_is_at_least_a_tick_and_for_a_cache_at_most_its_age() {
    let borrow_us = |max_borrow_us, cache| {
        Policy { max_borrow_us, ..with(OnExhaustion::Borrow, cache) }.borrow_us(&layout())
    };
    assert_eq!([borrow_us(0, 0), borrow_us(9 * MS, 0), borrow_us(9 * MS, 1)], [MS, 9 * MS, 5 * MS]);
}

#[test]
fn full_tick_is_refused_only_when_asked_and_without_a_cache() {
    assert!(!with(OnExhaustion::Error, 0).waits_when_full());
    assert!(with(OnExhaustion::Error, 1).waits_when_full());
    assert!(with(OnExhaustion::Spin, 0).waits_when_full());
}

#[test]
fn capacity_counts_whole_ticks_on_every_worker() {
    assert_eq!(Policy { worker_count: 3, ..policy() }.ids_within(&layout(), 5999), 5 * 16 * 3);
}

#[test]
fn grant_reaches_ten_times_the_uptime_from_ten_seconds_up_to_the_reserve() {
    let window_ms = [0, 3000, 9000].map(|uptime_ms| policy().window_us(uptime_ms * MS) / MS);
    assert_eq!(window_ms, [10_000, 30_000, 60_000]);
}
