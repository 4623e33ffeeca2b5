use std::collections::BTreeSet;

use super::{
    super::{grant::Grants, pacer::Pacer},
    *,
};

/// A pacer with ample grants on workers 2, 4 and 6.
struct Paced {
    pacer: Pacer,
    policy: Policy,
    grants: Grants,
    now: Reading,
}

impl Paced {
    fn new(policy: Policy) -> Self {
        let mut grants = Grants::default();
        [2, 4, 6].into_iter().for_each(|worker| grants.add(grant(worker, 0, layout().ticks())));
        Self { pacer: Pacer::new(start(), 1), policy, grants, now: start() }
    }

    /// One that has used up tick `T` on worker 2.
    fn started(policy: Policy) -> Self {
        let mut paced = Self::new(policy);
        assert!(matches!(paced.cut(), Ids(T, 2, _)));
        paced
    }

    /// Lets time pass, steps the clock, and returns how far it is then behind.
    fn observe(&mut self, passed_us: i64, step_us: i64) -> i64 {
        self.now.elapsed_us += passed_us;
        self.now.wall_us += passed_us + step_us;
        self.pacer.observe(&layout(), &self.policy, self.now)
    }

    fn cut(&mut self) -> Outcome {
        Outcome::of(&layout(), self.pacer.cut(&layout(), &self.policy, &mut self.grants, self.now))
    }

    fn has_room(&self) -> bool {
        self.pacer.has_room(&layout(), &self.policy, self.now)
    }
}

fn borrowing() -> Policy {
    Policy { on_exhaustion: OnExhaustion::Borrow, ..policy() }
}

fn starting_at(sequence_start: SequenceStart) -> Policy {
    Policy { sequence_start, ..policy() }
}

#[test]
fn full_tick_waits_exactly_until_the_next() {
    let mut paced = Paced::started(policy());
    paced.observe(999, 0);
    assert_eq!((paced.has_room(), paced.cut()), (false, Full(1)));
    paced.observe(1, 0);
    assert_eq!((paced.has_room(), paced.cut()), (true, Ids(T + 1, 2, 0..16)));
}

#[test]
fn ticks_that_the_clock_has_passed_are_skipped() {
    let mut paced = Paced::started(Policy { worker_count: 3, ..policy() });
    paced.observe(50 * MS, 0);
    assert_eq!(paced.cut(), Ids(T + 50, 2, 0..16));
}

#[test]
fn tick_is_used_on_worker_count_workers_in_rising_order() {
    let mut paced = Paced::started(Policy { worker_count: 2, ..policy() });
    assert_eq!([paced.cut(), paced.cut()], [Ids(T, 4, 0..16), Full(MS)]);
    paced.observe(MS, 0);
    assert_eq!([paced.cut(), paced.cut()], [Ids(T + 1, 2, 0..16), Ids(T + 1, 4, 0..16)]);
}

#[test]
fn lower_worker_granted_during_a_tick_waits_for_the_next() {
    let mut paced = Paced::started(Policy { worker_count: 2, ..policy() });
    paced.grants.add(grant(1, 0, T + 9));
    assert_eq!(paced.cut(), Ids(T, 4, 0..16));
    paced.observe(MS, 0);
    assert_eq!(paced.cut(), Ids(T + 1, 1, 0..16));
}

/// A store that has lost writes can grant a node the same ticks of a worker again.
#[test]
fn worker_granted_twice_is_used_once_in_a_tick() {
    let mut paced = Paced::started(Policy { worker_count: 2, ..policy() });
    paced.grants.add(grant(2, 0, T + 9));
    assert_eq!(paced.cut(), Ids(T, 4, 0..16));
}

#[test]
fn load_borrows_up_to_max_borrow_and_that_is_no_rollback() {
    let mut paced = Paced::started(borrowing());
    (1..=3).for_each(|ahead| assert_eq!(paced.cut(), Ids(T + ahead, 2, 0..16)));
    assert_eq!((paced.observe(400, 0), paced.cut()), (0, Full(600)));
}

#[test]
fn rollback_is_measured_without_what_was_borrowed() {
    let mut paced = Paced::started(borrowing());
    (1..=3).for_each(|_| _ = paced.cut());
    assert_eq!(paced.observe(0, -40 * MS), 40 * MS);
}

#[test]
fn ticks_follow_elapsed_time_while_the_clock_is_behind() {
    let mut paced = Paced::started(policy());
    assert_eq!((paced.observe(0, -40 * MS), paced.cut()), (40 * MS, Full(MS)));
    for ahead in 1..=5 {
        paced.observe(MS, 0);
        assert_eq!([paced.cut(), paced.cut()], [Ids(T + ahead, 2, 0..16), Full(MS)]);
    }
}

#[test]
fn idle_time_drains_the_lead_and_allows_no_burst() {
    let mut paced = Paced::started(policy());
    paced.observe(0, -40 * MS);
    assert_eq!(paced.observe(30 * MS, 0), 10 * MS);
    assert_eq!([paced.cut(), paced.cut()], [Ids(T + 1, 2, 0..16), Full(1)]);
    assert_eq!(paced.observe(11 * MS, 0), 0);
}

#[test]
fn next_tick_waits_rather_than_pass_max_lead() {
    let mut paced = Paced::started(policy());
    paced.observe(0, -150 * MS);
    assert_eq!((paced.observe(50 * MS, 0), paced.cut()), (100 * MS, Full(MS)));
    paced.observe(MS, 0);
    assert_eq!((paced.cut(), paced.observe(0, 0)), (Ids(T + 1, 2, 0..16), 100 * MS));
}

#[test]
fn rollback_past_max_lead_is_not_forgotten_at_the_next_reading() {
    let mut paced = Paced::started(policy());
    assert_eq!([paced.observe(0, -150 * MS), paced.observe(0, 0)], [150 * MS; 2]);
}

#[test]
fn clock_cannot_be_behind_before_the_first_id() {
    let mut paced = Paced::new(policy());
    assert_eq!((paced.observe(0, -500 * MS), paced.cut()), (0, Ids(T - 500, 2, 0..16)));
}

#[test]
fn skip_starts_at_its_tick_at_once_and_never_goes_back() {
    let mut paced = Paced::started(Policy { worker_count: 3, ..policy() });
    [T + 20, T + 5, 0].into_iter().for_each(|tick| paced.pacer.skip_to(&layout(), tick));
    assert_eq!(paced.pacer.id_time_us(&layout()), Some(layout().unix_us_of(T + 19)));
    assert_eq!(paced.cut(), Ids(T + 20, 2, 0..16));
}

#[test]
fn skip_to_the_next_tick_closes_this_one_to_other_workers() {
    let mut paced = Paced::started(Policy { worker_count: 3, ..policy() });
    paced.pacer.skip_to(&layout(), T + 1);
    assert_eq!(paced.cut(), Ids(T + 1, 2, 0..16));
}

#[test]
fn restart_goes_back_to_the_clock() {
    let mut paced = Paced::started(policy());
    paced.observe(0, -500 * MS);
    paced.pacer.restart(paced.now);
    assert_eq!((paced.observe(0, 0), paced.cut()), (0, Ids(T - 500, 4, 0..16)));
}

#[test]
fn tick_without_a_grant_waits_for_the_store() {
    let mut paced = Paced::new(policy());
    paced.grants.leave_all();
    assert_eq!(paced.cut(), Store);
}

#[test]
fn last_tick_is_issued_and_the_next_refused() {
    let (mut paced, last) = (Paced::new(policy()), layout().ticks() - 1);
    paced.pacer.skip_to(&layout(), last);
    assert_eq!([paced.cut(), paced.cut()], [Ids(last, 2, 0..16), Refused(ErrorKind::Exhausted)]);
}

#[test]
fn sequence_after_an_idle_tick_takes_every_allowed_start_and_no_other() {
    let starts = |sequence_start| {
        let mut paced = Paced::new(starting_at(sequence_start));
        let next_start = |_| {
            paced.observe(2 * MS, 0);
            let Ids(_, _, sequences) = paced.cut() else { panic!("no IDs") };
            assert_eq!(sequences.end, 16);
            sequences.start
        };
        (0..400).map(next_start).collect::<BTreeSet<_>>()
    };
    assert_eq!(starts(SequenceStart::Zero), (0..1).collect());
    assert_eq!(starts(SequenceStart::Random), (0..4).collect());
    assert_eq!(starts(SequenceStart::RandomBelow(7)), (0..7).collect());
    assert_eq!(starts(SequenceStart::RandomBelow(1000)), (0..16).collect());
}

#[test]
fn sequence_after_a_full_tick_starts_at_zero() {
    let mut paced = Paced::started(starting_at(SequenceStart::RandomBelow(16)));
    for ahead in 1..20 {
        paced.observe(MS, 0);
        assert_eq!(paced.cut(), Ids(T + ahead, 2, 0..16));
    }
}

#[test]
fn carried_sequence_goes_on_from_the_first_id_dropped() {
    let mut paced = Paced::started(starting_at(SequenceStart::Carry));
    paced.pacer.note_dropped(5);
    paced.pacer.note_dropped(9);
    paced.observe(MS, 0);
    assert_eq!(paced.cut(), Ids(T + 1, 2, 5..16));
    paced.observe(9 * MS, 0);
    assert_eq!(paced.cut(), Ids(T + 10, 2, 0..16));
}
