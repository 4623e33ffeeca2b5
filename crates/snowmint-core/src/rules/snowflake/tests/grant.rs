use super::{
    super::grant::{Grants, Role},
    *,
};

fn grants(list: impl IntoIterator<Item = (Role, Grant)>) -> Grants {
    let mut grants = Grants::default();
    for (role, mut grant) in list {
        grant.role = role;
        grants.add(grant);
    }
    grants
}

fn held<const N: usize>(list: [Grant; N]) -> Grants {
    grants(list.map(|grant| (Role::Held, grant)))
}

/// Workers 1 to 4, each with ticks from 10 to ten times one more than its number.
fn one_of_each_role() -> Grants {
    let roles = [Role::Held, Role::Lost, Role::Spare, Role::Leaving].into_iter();
    grants(roles.zip(1..).map(|(role, worker)| (role, grant(worker, 10, 10 * (worker + 1)))))
}

fn workers(grants: &Grants, role: Role) -> Vec<u64> {
    grants.with_role(role).map(|grant| grant.worker).collect()
}

#[test]
fn claim_starts_at_the_higher_of_the_slots_end_and_the_floor() {
    let start = |floor| Grant::unconfirmed(&slot_request(pool()), vacancy(3, 50), floor, 9).start;
    assert_eq!([40, 60].map(start), [50, 60]);
}

#[test]
fn claim_keeps_the_slots_version_and_what_was_asked_for() {
    let plain = Grant::unconfirmed(&slot_request(pool()), vacancy(3, 50), 0, 9);
    assert_eq!((plain.worker, plain.token, plain.version), (3, 9, Some(1)));
    assert_eq!((plain.role, plain.is_pinned), (Role::Held, false));

    let pinned = slot_request(pool().pinned(&layout(), 3, 1).unwrap());
    assert!(Grant::unconfirmed(&pinned, vacancy(3, 50), 0, 9).is_pinned);
    let rebind = SlotRequest { is_for_rebind: true, ..slot_request(pool()) };
    assert_eq!(Grant::unconfirmed(&rebind, vacancy(3, 50), 0, 9).role, Role::Spare);
}

#[test]
fn nothing_is_drawn_until_the_store_confirms() {
    let claim = Grant::unconfirmed(&slot_request(pool()), vacancy(3, 50), 0, 9);
    assert!(!claim.is_confirmed());
    let mut grants = held([claim]);
    assert_eq!((grants.first_from(0), grants.reach(), grants.draw(50, 0)), (None, 0, None));

    let claim = grants.by_token(9).unwrap();
    claim.confirm(2, 51);
    assert_eq!((claim.is_confirmed(), claim.version), (true, Some(2)));
    assert_eq!(grants.draw(50, 0), Some(3));
}

#[test]
fn grant_covers_its_start_and_not_its_until() {
    let draw = |tick| held([grant(3, 10, 20)]).draw(tick, 0);
    assert_eq!([9, 10, 19, 20].map(draw), [None, Some(3), Some(3), None]);
}

#[test]
fn drawn_tick_and_those_before_it_are_never_drawn_again() {
    let mut grants = held([grant(3, 10, 20)]);
    assert_eq!([15, 15, 14, 16].map(|tick| grants.draw(tick, 0)), [Some(3), None, None, Some(3)]);
}

#[test]
fn tick_is_drawn_on_the_lowest_allowed_worker_that_covers_it() {
    let mut grants = held([grant(6, 10, 20), grant(4, 10, 20), grant(2, 10, 20), grant(1, 15, 20)]);
    let drawn = [4, 0, 7, 0].map(|lowest| grants.draw(12, lowest));
    assert_eq!(drawn, [Some(4), Some(2), None, Some(6)]);
}

#[test]
fn release_point_is_just_past_the_last_tick_drawn_and_never_below_the_start() {
    let mut grants = held([grant(3, 10, 20)]);
    assert_eq!(grants.by_token(3).unwrap().release_point(), 10);
    grants.draw(15, 0);
    assert_eq!(grants.by_token(3).unwrap().release_point(), 16);
}

#[test]
fn only_held_and_lost_grants_are_drawn_from() {
    let mut grants = one_of_each_role();
    assert_eq!(grants.reach(), 30);
    assert_eq!([(); 3].map(|()| grants.draw(15, 0)), [Some(1), Some(2), None]);
}

#[test]
fn first_covered_tick_skips_the_gaps_between_grants() {
    let grants = held([grant(1, 30, 40), grant(2, 10, 20)]);
    let first = [5, 12, 20, 40].map(|tick| grants.first_from(tick));
    assert_eq!(first, [Some(10), Some(12), Some(30), None]);
}

#[test]
fn lost_slot_is_not_this_nodes_in_the_store() {
    assert_eq!(one_of_each_role().workers_in_store(), [1, 3, 4]);
}

#[test]
fn lost_grant_is_forgotten_once_it_is_over_and_no_other_is() {
    let mut grants = one_of_each_role();
    grants.forget_lost_before(29);
    assert_eq!(workers(&grants, Role::Lost), [2]);
    grants.forget_lost_before(30);
    assert!(workers(&grants, Role::Lost).is_empty());
    assert_eq!(workers(&grants, Role::Held), [1]);
}

#[test]
fn leaving_closes_every_grant_and_never_releases_a_lost_slot() {
    let mut grants = one_of_each_role();
    grants.leave_all();
    assert_eq!((workers(&grants, Role::Leaving), grants.first_from(0)), (vec![1, 3, 4], None));
}

#[test]
fn removal_takes_only_the_grant_with_that_token() {
    let mut grants = held([grant(1, 10, 20), grant(2, 10, 20)]);
    grants.remove(1);
    assert!(grants.by_token(1).is_none());
    assert_eq!(grants.workers_in_store(), [2]);
}
