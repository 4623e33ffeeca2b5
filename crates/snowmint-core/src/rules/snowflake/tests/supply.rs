//! Taking IDs from [`Ticks`] while the clock is right.

use super::*;

fn cached(cache: u64) -> Policy {
    Policy { cache, cache_refill_at: 16, ..policy() }
}

#[test]
fn nothing_is_issued_until_the_store_confirms_a_claim() {
    let mut node = Node::new(policy());
    assert_eq!((node.take(1), node.stall()), (Store, Some(Store)));
    node.offer(2, 0).unwrap();
    assert_eq!((node.take(1), node.stall(), node.ticks.workers()), (Store, Some(Store), vec![]));
    node.extend();
    assert_eq!(
        (node.stall(), node.take(1), node.ticks.workers()),
        (None, Ids(T, 2, 0..1), vec![2])
    );
}

#[test]
fn tick_is_given_out_in_order_and_unused_ids_come_first() {
    let mut node = Node::running(policy());
    let run = node.ticks.take(node.now, 10).unwrap();
    node.ticks.give_back(run.skip(4, 1));
    assert_eq!(
        [2, 99, 1].map(|most| node.take(most)),
        [Ids(T, 2, 4..6), Ids(T, 2, 6..16), Full(MS)]
    );
}

#[test]
fn rest_of_a_tick_is_dropped_when_the_tick_ends() {
    let mut node = Node::running(Policy { sequence_start: SequenceStart::Carry, ..policy() });
    node.take(3);
    node.pass(MS - 1);
    assert_eq!(node.take(2), Ids(T, 2, 3..5));
    node.pass(1);
    assert_eq!(node.take(99), Ids(T + 1, 2, 5..16));
}

#[test]
fn slot_reserved_past_the_clock_starts_there_with_a_lead() {
    let mut node = Node::new(policy());
    assert_eq!(node.acquire(2, T + 40), T + 10_040);
    assert_eq!(node.take(1), Ids(T + 40, 2, 0..1));
    assert_eq!(node.ticks.lead_us(node.now), 40 * MS);
    assert_eq!(node.ticks.time_in_hand_us(node.now), 10_000 * MS);
    node.pass(50 * MS);
    assert_eq!(node.ticks.lead_us(node.now), 0);
}

#[test]
fn ids_in_hand_are_used_before_a_later_grant_causes_a_lead() {
    let mut node = Node::running(policy());
    node.pass(9999 * MS);
    node.take(1);
    node.ticks.lose(2);
    node.acquire(3, T + 10_040);
    assert_eq!((node.take(99), node.ticks.lead_us(node.now)), (Ids(T + 9999, 2, 1..16), 0));
    assert_eq!(node.take(1), Ids(T + 10_040, 3, 0..1));
}

#[test]
fn grant_lasts_through_an_outage_until_its_last_tick() {
    let mut node = Node::running(policy());
    node.pass(9999 * MS);
    assert_eq!(node.ticks.time_in_hand_us(node.now), MS);
    assert_eq!(node.take(1), Ids(T + 9999, 2, 0..1));
    node.pass(2 * MS);
    assert_eq!((node.take(1), node.stall()), (Store, Some(Store)));
    assert_eq!(node.ticks.time_in_hand_us(node.now), 0);
}

#[test]
fn run_expires_with_its_tick() {
    let mut node = Node::running(policy());
    node.pass(300);
    let run = node.ticks.take(node.now, 1).unwrap();
    assert_eq!(node.ticks.expiry_us(run, node.now), node.now.elapsed_us + 700);
}

#[test]
fn run_far_ahead_of_the_clock_still_expires_within_a_second() {
    let mut node = Node::new(Policy { max_lead_us: 9000 * MS, ..policy() });
    node.acquire(2, T + 5000);
    let run = node.ticks.take(node.now, 1).unwrap();
    assert_eq!(node.ticks.expiry_us(run, node.now), node.now.elapsed_us + 1000 * MS);
}

#[test]
fn floor_drops_the_ids_below_it_and_never_falls() {
    let mut node = Node::running(policy());
    node.take(1);
    node.ticks.raise_floor(T);
    assert_eq!(node.take(1), Ids(T, 2, 1..2));
    node.ticks.raise_floor(T + 30);
    node.ticks.raise_floor(T + 10);
    assert_eq!(node.take(1), Ids(T + 30, 2, 0..1));
}

#[test]
fn claim_never_starts_below_the_highest_floor() {
    let mut node = Node::new(policy());
    node.ticks.raise_floor(T + 30);
    node.ticks.raise_floor(T + 10);
    node.acquire(2, 0);
    node.ticks.leave();
    assert_eq!(node.release(), (2, T + 30));
}

#[test]
fn cache_fills_to_its_size_or_as_far_as_it_may_borrow() {
    let lead_when_filled = |cache| {
        let mut node = Node::running(cached(cache));
        node.ticks.fill_cache(node.now);
        node.ticks.lead_us(node.now)
    };
    assert_eq!([32, 33, 1000].map(lead_when_filled), [MS, 2 * MS, 3 * MS]);
}

#[test]
fn cache_is_low_at_its_refill_mark() {
    let mut node = Node::running(cached(32));
    node.ticks.fill_cache(node.now);
    node.take(15);
    assert!(!node.ticks.is_cache_low(node.now));
    node.take(1);
    assert!(node.ticks.is_cache_low(node.now));
}

#[test]
fn cache_that_is_off_or_cannot_be_filled_is_not_low() {
    assert!(!Node::running(policy()).ticks.is_cache_low(start()));
    let mut node = Node::running(cached(32));
    (0..4).for_each(|ahead| assert_eq!(node.take(16), Ids(T + ahead, 2, 0..16)));
    assert!(!node.ticks.is_cache_low(node.now));
}

#[test]
fn cached_ids_are_dropped_a_tick_at_a_time_at_their_greatest_age() {
    let mut node = Node::running(cached(48));
    node.ticks.fill_cache(node.now);
    node.pass(5 * MS - 1);
    assert_eq!(node.take(3), Ids(T, 2, 0..3));
    node.pass(1);
    assert_eq!(node.take(3), Ids(T + 1, 2, 0..3));
}

#[test]
fn run_that_spans_ticks_loses_only_its_stale_part() {
    let layout: Layout = "time:41,sequence:4,worker:3".parse().unwrap();
    let mut node = Node::with(layout, cached(48), pool(), true);
    node.acquire(2, 0);
    node.ticks.fill_cache(node.now);
    node.take(3);
    node.pass(5 * MS);
    assert_eq!(node.take(99), Ids(T + 1, 2, 0..32));
}

#[test]
fn cache_is_not_filled_while_the_clock_is_past_max_lead() {
    let mut node = Node::rolled_back(cached(32), 500 * MS);
    node.ticks.fill_cache(node.now);
    assert_eq!(node.ticks.lead_us(node.now), 500 * MS);
}

#[test]
fn layout_that_has_run_out_is_refused_and_asks_for_nothing() {
    let mut node = Node::running(policy());
    node.step_to(layout().ticks());
    assert_eq!(node.take(1), Refused(ErrorKind::Exhausted));
    assert_eq!(node.stall(), Some(Refused(ErrorKind::Exhausted)));
    assert!(node.request().is_none());
}
