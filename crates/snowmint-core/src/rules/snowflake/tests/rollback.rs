use super::*;
use crate::rules::EventKind::{Masked, Paused, Rebound, Resumed};

fn rebinding() -> Policy {
    Policy { on_rollback: OnRollback::Rebind, ..policy() }
}

/// Steps the clock back past `max-lead`, and takes the node to an unused `worker`.
#[track_caller]
fn rebind(node: &mut Node, worker: u64) {
    node.step(-500 * MS);
    node.acquire(worker, 0);
    node.release();
    assert!(matches!(node.take(1), Ids(_, used, _) if used == worker));
}

#[test]
fn rollback_within_max_lead_is_reported_once_and_ids_go_on_rising() {
    let mut node = Node::rolled_back(policy(), 40 * MS);
    for ahead in 1..=3 {
        node.pass(MS);
        assert_eq!(node.take(16), Ids(T + ahead, 2, 0..16));
    }
    assert_eq!(node.events(), [(Masked, Some(39 * MS))]);
}

#[test]
fn rollback_after_the_clock_caught_up_is_reported_again() {
    let mut node = Node::rolled_back(policy(), 40 * MS);
    for step_ms in [0, 40, -20] {
        node.step(step_ms * MS);
        assert_eq!(node.stall(), None);
    }
    assert_eq!(node.events(), [(Masked, Some(40 * MS)), (Masked, Some(20 * MS))]);
}

#[test]
fn rollback_under_a_millisecond_is_not_reported() {
    let mut node = Node::rolled_back(policy(), MS - 1);
    assert_eq!((node.stall(), node.events()), (None, vec![]));
    node.step(-1);
    assert_eq!((node.stall(), node.events()), (None, vec![(Masked, Some(MS))]));
}

#[test]
fn rollback_past_max_lead_pauses_until_the_clock_is_within_it() {
    for on_rollback in [OnRollback::Wait, OnRollback::Reject] {
        let mut node = Node::rolled_back(Policy { on_rollback, ..policy() }, 500 * MS);
        assert_eq!(node.take(1), Behind(500 * MS, 400 * MS));
        assert!(node.request().is_none());
        node.pass(400 * MS - 1);
        assert_eq!(node.take(1), Behind(100 * MS + 1, 1));
        node.pass(1);
        assert_eq!(node.stall(), None);
        node.pass(MS);
        assert_eq!(node.take(1), Ids(T + 1, 2, 0..1));
        assert_eq!(node.events(), [(Paused, Some(500 * MS)), (Resumed, Some(100 * MS))]);
    }
}

#[test]
fn events_say_how_far_the_clock_is_behind_and_what_happens() {
    let mut node = Node::rolled_back(policy(), 500 * MS);
    node.stall();
    node.step(500 * MS);
    node.stall();
    let paused = "the clock is 500ms behind the IDs issued; none are issued for 400ms";
    assert_eq!(node.messages(), [paused, "the clock has caught up; IDs are issued again"]);
}

#[test]
fn rebind_issues_nothing_until_the_spare_is_confirmed_and_then_follows_the_clock() {
    let mut node = Node::running(rebinding());
    node.take(1);
    node.step(-500 * MS);
    let request = node.wanted_claim();
    assert_eq!((request.tick, request.is_for_rebind, request.held), (T - 500, true, vec![2]));
    node.offer(3, 0).unwrap();
    assert_eq!(node.take(1), Store);
    assert_eq!(node.extend(), T + 9500);
    assert_eq!((node.take(1), node.release()), (Ids(T - 500, 3, 0..1), (2, T + 1)));
    assert_eq!((node.ticks.workers(), node.events()), (vec![3], vec![(Rebound, Some(500 * MS))]));
}

#[test]
fn late_extension_of_the_old_slot_is_no_rebind() {
    let mut node = Node::rolled_back(rebinding(), 500 * MS);
    node.ticks.confirm(2, 3, T + 20_000, node.now);
    assert_eq!((node.take(1), node.events()), (Store, vec![]));
}

#[test]
fn spare_is_released_if_the_clock_returns_before_it_is_confirmed() {
    let mut node = Node::rolled_back(rebinding(), 500 * MS);
    node.offer(3, 0).unwrap();
    node.step(501 * MS);
    node.ticks.confirm(3, 2, T + 9500, node.now);
    assert_eq!((node.release(), node.take(1)), ((3, 0), Ids(T + 1, 2, 0..1)));
}

#[test]
fn spare_is_released_if_the_clock_falls_out_of_its_reach() {
    let mut node = Node::rolled_back(rebinding(), 500 * MS);
    node.offer(3, T - 399).unwrap();
    assert!(matches!(node.request(), Some(StoreRequest::Extend { .. })));
    node.step(-1);
    assert_eq!(node.release(), (3, T - 399));
}

#[test]
fn slot_used_during_a_rollback_is_released_when_the_clock_returns() {
    let mut node = Node::rolled_back(rebinding(), 0);
    rebind(&mut node, 3);
    node.step(100 * MS);
    assert_eq!(node.take(1), Ids(T - 400, 3, 0..1));
    node.step(1);
    assert_eq!(node.release(), (3, T - 399));
    node.acquire(2, T - 350);
    assert!(node.request().is_none());
}

#[test]
fn single_use_worker_is_kept_when_the_clock_returns() {
    let mut node = Node::with(layout(), rebinding(), pool(), false);
    node.acquire(2, 0);
    node.take(1);
    rebind(&mut node, 3);
    node.step(600 * MS);
    assert_eq!(node.take(1), Ids(T + 100, 3, 0..1));
}

#[test]
fn clock_that_keeps_falling_abandons_half_the_pool_and_no_more() {
    let mut node = Node::with(layout(), rebinding(), pool(), false);
    node.acquire(0, 0);
    node.take(1);
    (1..=4).for_each(|worker| rebind(&mut node, worker));
    node.step(-500 * MS);
    assert_eq!(node.take(1), Behind(500 * MS, 400 * MS));
}

#[test]
fn abandoned_slot_stops_counting_once_it_is_within_max_lead() {
    let can_rebind_at = |tick| {
        let two =
            Pool::of(&Definition::snowflake(), &"time:41,w:1,sequence:4".parse().unwrap(), None);
        let mut node = Node::with(layout(), rebinding(), two.unwrap(), false);
        node.acquire(0, 0);
        node.take(1);
        rebind(&mut node, 1);
        node.step_to(T + 500);
        node.take(1);
        node.step_to(tick);
        node.take(1) == Store && node.acquire(0, 0) > tick
    };
    assert_eq!([T - 101, T - 100].map(can_rebind_at), [false, true]);
}

#[test]
fn pinned_node_pauses_rather_than_rebind() {
    let mut node = Node::with(layout(), rebinding(), pool().pinned(&layout(), 2, 2).unwrap(), true);
    node.acquire(2, 0);
    node.take(1);
    node.step(-500 * MS);
    assert_eq!(node.take(1), Behind(500 * MS, 400 * MS));
}

#[test]
fn rebind_never_goes_below_the_floor() {
    let mut node = Node::rolled_back(rebinding(), 500 * MS);
    node.ticks.raise_floor(T - 398);
    assert_eq!(node.take(1), Behind(500 * MS, 400 * MS));
    node.pass(MS);
    node.acquire(3, 0);
    node.pass(MS);
    assert_eq!(node.take(1), Ids(T - 398, 3, 0..1));
}

#[test]
fn clock_before_the_epoch_is_refused_and_never_rebound_to() {
    let mut node = Node::running(rebinding());
    node.step_to(0);
    node.step(-MS);
    let Err(Stall::Refused(refusal)) = node.ticks.take(node.now, 1) else { panic!("not refused") };
    assert!(refusal.to_string().starts_with("the clock reads 2025-12-31T23:59:59.999Z, before"));
    node.step_to(0);
    assert_eq!(node.take(1), Ids(0, 2, 0..1));
    node.step(-50 * MS);
    assert_eq!(node.take(1), Ids(0, 2, 1..2));
    node.step(-450 * MS);
    assert_eq!(node.take(1), Behind(500 * MS, 400 * MS));
}

#[test]
fn start_just_behind_the_stores_last_activity_goes_on_above_it() {
    let mut node = Node::new(rebinding());
    node.ticks.start_after(Some(node.now.wall_us + 100 * MS), node.now);
    node.acquire(2, 0);
    node.pass(MS);
    assert_eq!(node.take(1), Ids(T + 101, 2, 0..1));
}

#[test]
fn start_far_behind_the_stores_last_activity_obeys_the_rollback_policy() {
    let start = |policy| {
        let mut node = Node::running(policy);
        node.ticks.start_after(Some(node.now.wall_us + 500 * MS), node.now);
        (node.take(1), node.events())
    };
    assert_eq!(start(rebinding()), (Ids(T, 2, 0..1), vec![(Rebound, Some(500 * MS))]));
    assert_eq!(start(policy()), (Behind(500 * MS, 400 * MS), vec![(Paused, Some(500 * MS))]));
}

#[test]
fn activity_seen_after_the_start_is_ignored() {
    let mut node = Node::running(policy());
    node.ticks.start_after(None, node.now);
    node.ticks.start_after(Some(node.now.wall_us + 500 * MS), node.now);
    assert_eq!(node.take(1), Ids(T, 2, 0..1));
}
