use super::*;
use crate::rules::{
    EventKind::{FallbackEnded, FallbackStarted},
    Fetch,
};

/// The counter's value for the first ID after tick `T`.
const NEXT: u64 = (T + 1) * 16;

fn falling_back() -> Policy {
    Policy { on_rollback: OnRollback::Segment, ..policy() }
}

#[track_caller]
fn wanted_fetch(node: &mut Node) -> Fetch {
    match node.request() {
        Some(StoreRequest::Fetch(fetch)) => fetch,
        other => panic!("expected a fetch, and got {other:?}"),
    }
}

/// A node whose clock is a minute behind, with `len` of the counter's values from `first`.
fn holding(policy: Policy, first: u64, len: u64) -> Node {
    let mut node = Node::rolled_back(policy, 60_000 * MS);
    let fetch = wanted_fetch(&mut node);
    node.ticks.receive(fetch, Run { first, len }, node.now);
    node
}

#[test]
fn fallback_first_raises_the_counter_above_the_ids_issued() {
    let mut node = Node::rolled_back(falling_back(), 500 * MS);
    assert_eq!((node.take(1), node.stall()), (Store, Some(Store)));
    assert_eq!(wanted_fetch(&mut node), Fetch { count: 16, raise_to: Some(NEXT), seen_until: 0 });
    assert_eq!(node.events(), [(FallbackStarted, Some(500 * MS))]);
}

#[test]
fn values_become_the_highest_workers_ids_and_no_run_leaves_its_tick() {
    let mut node = holding(falling_back(), NEXT + 10, 20);
    assert_eq!(node.stall(), None);
    let taken = [2, 99, 99, 99].map(|most| node.take(most));
    assert_eq!(taken, [Ids(T + 1, 7, 10..12), Ids(T + 1, 7, 12..16), Ids(T + 2, 7, 0..14), Store]);
}

#[test]
fn unused_ids_go_back_to_the_fallback() {
    let mut node = holding(falling_back(), NEXT, 16);
    let run = node.ticks.take(node.now, 10).unwrap();
    node.ticks.give_back(run.skip(3, 1));
    assert_eq!(node.take(99), Ids(T + 1, 7, 3..16));
}

#[test]
fn fallback_ids_do_not_go_stale_as_the_clock_passes_their_tick() {
    let mut node = holding(falling_back(), NEXT, 16);
    node.step_to(T + 500);
    let run = node.ticks.take(node.now, 1).unwrap();
    assert_eq!(node.ticks.expiry_us(run, node.now), node.now.elapsed_us + 1000 * MS);
}

#[test]
fn next_range_is_ten_seconds_of_demand_and_needs_no_raise() {
    let mut node = holding(falling_back(), NEXT, 100);
    assert!(node.request().is_none());
    node.take(16);
    node.pass(2000 * MS);
    assert_eq!(
        wanted_fetch(&mut node),
        Fetch { count: 80, raise_to: None, seen_until: NEXT + 100 }
    );
}

#[test]
fn floor_raised_during_a_fetch_cuts_its_range_and_raises_the_counter_again() {
    let mut node = Node::rolled_back(falling_back(), 500 * MS);
    let fetch = wanted_fetch(&mut node);
    node.ticks.raise_floor(T + 2);
    node.ticks.receive(fetch, Run { first: NEXT, len: 20 }, node.now);
    assert_eq!(node.take(99), Ids(T + 2, 7, 0..4));
    assert_eq!(wanted_fetch(&mut node).raise_to, Some(NEXT + 16));
}

#[test]
fn fallback_ends_after_three_unbroken_seconds_of_a_right_clock() {
    let mut node = holding(falling_back(), NEXT, 16);
    let mut is_on_fallback_after = |passed_us, step_ms: i64| {
        node.pass(passed_us);
        node.step(step_ms * MS);
        node.stall();
        node.ticks.is_on_fallback()
    };
    assert!(is_on_fallback_after(0, 60_000));
    assert!(is_on_fallback_after(2000 * MS, -60_000));
    assert!(is_on_fallback_after(0, 60_000));
    assert!(is_on_fallback_after(3000 * MS - 1, 0));
    assert!(!is_on_fallback_after(1, 0));
    assert_eq!(node.take(1), Ids(T + 5000, 2, 0..1));
    assert_eq!(node.events(), [(FallbackStarted, Some(60_000 * MS)), (FallbackEnded, Some(0))]);
}

#[test]
fn empty_fallback_ends_as_soon_as_the_clock_is_right() {
    let mut node = Node::rolled_back(falling_back(), 500 * MS);
    let fetch = wanted_fetch(&mut node);
    node.step(501 * MS);
    assert_eq!(node.take(1), Ids(T + 1, 2, 0..1));
    node.ticks.receive(fetch, Run { first: NEXT, len: 16 }, node.now);
    assert_eq!(node.take(1), Ids(T + 1, 2, 1..2));
}

#[test]
fn fallback_needs_no_slot_cache_or_agreement_with_the_stores_clock() {
    let policy = Policy { worker_count: 2, cache: 32, cache_refill_at: 16, ..falling_back() };
    let mut node = holding(policy, NEXT, 16);
    node.ticks.fill_cache(node.now);
    assert_eq!(node.ticks.lead_us(node.now), 60_000 * MS);
    assert!(node.ticks.has_all_workers() && !node.ticks.is_cache_low(node.now));
    assert!(!node.ticks.has_outrun_store(node.now, 0));
}
