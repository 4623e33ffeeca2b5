use super::*;

fn pinned(policy: Policy) -> Node {
    Node::with(layout(), policy, pool().pinned(&layout(), 2, 1).unwrap(), true)
}

/// The `until` that is asked for while the store's clock puts the time at `latest` at most.
fn until_by_store(node: &mut Node, latest: u64) -> Option<u64> {
    match node.ticks.next_request(node.now, layout().unix_us_of(latest))? {
        StoreRequest::Extend { until, .. } => Some(until),
        other => panic!("expected an extension, and got {other:?}"),
    }
}

#[test]
fn claim_asks_for_a_slot_that_starts_within_max_lead() {
    let request = Node::new(policy()).wanted_claim();
    assert_eq!((request.tick, request.last_start), (T, T + 101));
    assert!(!request.is_crowded && !request.is_for_rebind);
}

#[test]
fn node_claims_until_it_has_worker_count_slots() {
    let mut node = Node::running(Policy { worker_count: 2, ..policy() });
    assert_eq!((node.ticks.has_all_workers(), node.wanted_claim().held), (false, vec![2]));
    node.acquire(5, 0);
    assert_eq!((node.ticks.has_all_workers(), node.ticks.workers()), (true, vec![2, 5]));
    assert!(node.request().is_none());
}

#[test]
fn grant_is_topped_up_when_a_tenth_is_used() {
    let mut node = Node::running(Policy { reserve_us: 5000 * MS, ..policy() });
    node.pass(499 * MS);
    assert!(node.request().is_none());
    node.pass(MS);
    assert_eq!(node.extend(), T + 5500);
}

#[test]
fn grant_reaches_further_as_the_node_stays_up() {
    let mut node = Node::running(policy());
    node.pass(3000 * MS);
    assert_eq!(node.extend(), T + 33_000);
}

#[test]
fn grant_covers_two_ticks_however_short_the_reserve() {
    let mut node = Node::new(Policy { reserve_us: 1, ..policy() });
    assert_eq!(node.acquire(2, 0), T + 2);
    assert!(node.request().is_none());
}

#[test]
fn grant_stops_at_the_stores_time_plus_max_lead_and_reserve() {
    let mut node = Node::new(policy());
    node.offer(2, 0).unwrap();
    assert_eq!(until_by_store(&mut node, T - 55_000), Some(T - 55_000 + 60_100 + 2));
}

#[test]
fn small_gain_is_written_only_for_a_grant_that_is_used_up() {
    let mut node = Node::running(policy());
    node.pass(9999 * MS);
    let latest_for = |until: u64| until - 60_102;
    assert_eq!(until_by_store(&mut node, latest_for(T + 10_001)), None);
    node.pass(MS);
    assert_eq!(until_by_store(&mut node, latest_for(T + 10_001)), Some(T + 10_001));
    assert_eq!(until_by_store(&mut node, latest_for(T + 10_000)), None);
}

#[test]
fn clock_has_outrun_the_store_once_its_tick_cannot_be_granted() {
    let node = Node::running(policy());
    let has_outrun = |latest| node.ticks.has_outrun_store(node.now, layout().unix_us_of(latest));
    assert_eq!([T, T - 60_101, T - 60_102].map(has_outrun), [false, false, true]);
}

#[test]
fn last_ticks_of_the_layout_are_granted_however_few() {
    let (mut node, end) = (Node::new(policy()), layout().ticks());
    node.step_to(end - 10_003);
    assert_eq!(node.acquire(2, 0), end - 3);
    node.pass(50 * MS);
    assert_eq!(node.extend(), end);
    assert!(node.request().is_none());
}

#[test]
fn slot_used_to_the_layouts_end_is_refused_as_exhausted() {
    let (mut node, end) = (Node::new(policy()), layout().ticks());
    node.step_to(end - 5);
    assert_eq!(node.offer(2, end).unwrap_err().kind(), ErrorKind::Exhausted);
    assert_eq!(node.offer(2, u64::MAX).unwrap_err().kind(), ErrorKind::Exhausted);
    assert_eq!(node.acquire(2, end - 1), end);
}

#[test]
fn end_of_the_layout_is_announced_once_a_year_ahead() {
    let (mut node, year_ms) = (Node::new(policy()), 366 * 86_400_000);
    let events_at = |left_ms| {
        node.step_to(layout().ticks() - left_ms);
        node.request();
        node.events()
    };
    let warning = (EventKind::NearEnd, Some(year_ms as i64 * MS));
    assert_eq!([year_ms + 1, year_ms, 5].map(events_at), [vec![], vec![warning], vec![]]);
}

#[test]
fn slot_past_max_lead_is_refused_with_the_time_to_wait() {
    let mut node = Node::new(policy());
    let refusal = node.offer(2, T + 301).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::ClockBehind);
    assert_eq!(refusal.retry_after().unwrap().as_millis(), 200);
    assert!(refusal.to_string().starts_with("the clock is 300ms behind"), "{refusal}");
    node.pass(199 * MS);
    assert!(node.offer(2, T + 301).is_err());
    node.pass(MS);
    assert_eq!(node.acquire(2, T + 301), T + 10_301);
}

#[test]
fn pinned_slot_past_max_lead_is_waited_for_like_a_rollback() {
    let mut node = pinned(policy());
    node.offer(2, T + 301).unwrap();
    assert_eq!(node.take(1), Behind(300 * MS, 200 * MS));
    assert!(node.request().is_none());
}

#[test]
fn slot_past_max_lead_starts_the_fallback_only_if_no_other_is_held() {
    let policy = Policy { worker_count: 2, on_rollback: OnRollback::Segment, ..policy() };
    let mut node = Node::new(policy.clone());
    node.offer(2, T + 301).unwrap();
    assert!(matches!(node.request(), Some(StoreRequest::Fetch(_))));

    let mut node = Node::running(policy);
    assert_eq!(node.offer(3, T + 301).unwrap_err().kind(), ErrorKind::ClockBehind);
    assert_eq!(node.take(1), Ids(T, 2, 0..1));
}

#[test]
fn claim_that_a_rollback_leaves_past_max_lead_is_given_up_unless_confirmed() {
    let mut node = Node::new(policy());
    node.offer(2, T + 101).unwrap();
    assert!(matches!(node.request(), Some(StoreRequest::Extend { .. })));
    node.step(-1);
    assert_eq!(node.release(), (2, T + 101));

    node.acquire(3, T + 100);
    node.step(-50 * MS);
    assert!(node.request().is_none());
}

#[test]
fn lost_race_makes_claims_crowded_until_one_succeeds() {
    let mut node = Node::new(Policy { worker_count: 2, ..policy() });
    node.offer(2, 0).unwrap();
    node.ticks.lose(2);
    let request = node.wanted_claim();
    assert_eq!((request.is_crowded, request.held, node.events()), (true, vec![], vec![]));
    node.acquire(3, 0);
    assert!(!node.wanted_claim().is_crowded);
}

#[test]
fn lost_slot_is_used_to_the_end_of_its_grant_and_never_written_again() {
    let mut node = Node::running(policy());
    node.ticks.lose(2);
    assert_eq!(node.events(), [(EventKind::SlotLost, None)]);
    node.pass(9999 * MS);
    assert_eq!((node.wanted_claim().held, node.take(1)), (vec![], Ids(T + 9999, 2, 0..1)));
    node.pass(MS);
    assert_eq!(node.take(1), Store);
}

#[test]
fn slot_lost_after_it_was_closed_is_not_opened_again() {
    let mut node = Node::running(policy());
    node.ticks.leave();
    node.ticks.lose(2);
    assert_eq!((node.take(1), node.ticks.leaving().count()), (Store, 0));
}

#[test]
fn doubted_slot_is_written_once_more_and_never_shortened() {
    let mut node = Node::running(policy());
    node.step(-50 * MS);
    node.ticks.doubt();
    assert_eq!(node.extend(), T + 10_000);
    assert!(node.request().is_none());
}

#[test]
fn leaving_stops_ids_and_releases_just_past_the_last_tick_used() {
    let mut node = Node::running(policy());
    node.pass(7 * MS);
    node.take(1);
    node.ticks.leave();
    assert_eq!(node.take(1), Full(MS));
    node.pass(MS);
    assert_eq!((node.take(1), node.release()), (Store, (2, T + 8)));
    assert_eq!(node.ticks.leaving().count(), 0);
}

#[test]
fn confirmation_that_comes_after_leaving_gives_no_ids() {
    let mut node = Node::new(policy());
    node.offer(2, 0).unwrap();
    node.ticks.leave();
    node.ticks.confirm(2, 2, T + 50, node.now);
    assert_eq!((node.take(1), node.release()), (Store, (2, 0)));
    node.ticks.confirm(2, 3, T + 50, node.now);
    assert_eq!(node.take(1), Store);
}
