use super::*;
use crate::rules::Sparse;

/// A node that has issued the first ID of tick [`T`], and then hands its ticks over.
fn begun(policy: Policy) -> (Node, Sparse) {
    let mut node = Node::running(policy);
    assert_eq!(node.take(1), Ids(T, 2, 0..1));
    let sparse = node.ticks.begin_sparse(node.now, i64::MAX).unwrap();
    (node, sparse)
}

fn next(node: &Node, sparse: &mut Sparse) -> Option<Outcome> {
    sparse
        .take(node.now.wall_us, || node.now)
        .map(|first| Outcome::of(&layout(), Ok(Run { first, len: 1 })))
}

#[test]
fn gives_what_the_supply_would_and_leaves_it_as_if_it_had() {
    for (seed, sequence_start) in
        (0..200).zip([SequenceStart::Zero, SequenceStart::Carry].repeat(100))
    {
        let mut rng = fastrand::Rng::with_seed(seed);
        let policy = Policy { sequence_start, ..policy() };
        let [mut node, mut twin] = [(); 2].map(|()| Node::running(policy.clone()));
        let mut sparse: Option<Sparse> = None;
        for _ in 0..300 {
            let passed_us = [0, 0, 0, 0, 20, 20, 50, 400, 1000, 3000][rng.usize(..10)];
            node.pass(passed_us);
            twin.pass(passed_us);
            let quick = sparse.as_mut().filter(|_| rng.u8(..20) > 0).and_then(|it| next(&node, it));
            let outcome = quick.unwrap_or_else(|| {
                sparse.take().into_iter().for_each(|sparse| node.ticks.end_sparse(sparse));
                assert_eq!(node.ticks.drawn_until_us(), twin.ticks.drawn_until_us());
                let outcome = node.take(1);
                sparse = node.ticks.begin_sparse(node.now, i64::MAX);
                outcome
            });
            assert_eq!(outcome, twin.take(1), "seed {seed}");
        }
    }
}

#[test]
fn release_keeps_the_ticks_that_it_used() {
    let (mut node, mut sparse) = begun(policy());
    node.pass(7 * MS);
    assert_eq!(next(&node, &mut sparse), Some(Ids(T + 7, 2, 0..1)));
    node.ticks.end_sparse(sparse);
    node.ticks.leave();
    assert_eq!(node.release(), (2, T + 8));
}

#[test]
fn step_of_the_clock_is_left_to_the_supply_which_masks_it() {
    let (mut node, mut sparse) = begun(policy());
    node.pass(50 * MS);
    assert_eq!(next(&node, &mut sparse), Some(Ids(T + 50, 2, 0..1)));
    for step_us in [100 * MS, -120 * MS] {
        node.step(step_us);
        assert_eq!(next(&node, &mut sparse), None);
    }
    node.ticks.end_sparse(sparse);
    assert_eq!(node.take(1), Ids(T + 50, 2, 1..2));
    assert_eq!(node.ticks.masked_time_us(), Some(layout().unix_us_of(T + 50)));
    assert!(node.ticks.begin_sparse(node.now, i64::MAX).is_none());
}

#[test]
fn elapsed_time_is_read_only_ten_times_a_second() {
    let (mut node, mut sparse) = begun(policy());
    let mut reads = 0;
    for _ in 0..500 {
        node.pass(MS);
        let read_both = || {
            reads += 1;
            node.now
        };
        assert!(sparse.take(node.now.wall_us, read_both).is_some());
    }
    assert_eq!(reads, 5);
}

#[test]
fn ends_after_a_tenth_of_the_grant() {
    let (mut node, mut sparse) = begun(policy());
    node.pass(999 * MS);
    assert_eq!(next(&node, &mut sparse), Some(Ids(T + 999, 2, 0..1)));
    node.pass(MS);
    assert_eq!(next(&node, &mut sparse), None);
}

#[test]
fn elapsed_time_that_goes_back_reaches_no_tick_outside_the_grant() {
    let mut node = Node::running(policy());
    node.take(1);
    node.pass(20 * MS);
    let mut sparse = node.ticks.begin_sparse(node.now, i64::MAX).unwrap();
    node.pass(-10 * MS);
    assert_eq!(next(&node, &mut sparse), None);
}

#[test]
fn random_first_sequences_cover_the_lowest_quarter() {
    let mut node = Node::running(Policy { sequence_start: SequenceStart::Random, ..policy() });
    node.take(1);
    let mut sparse = node.ticks.begin_sparse(node.now, i64::MAX).unwrap();
    let firsts = (0..100).map(|_| {
        node.pass(MS);
        layout().decode(sparse.take(node.now.wall_us, || node.now).unwrap()).sequence()
    });
    assert_eq!(firsts.collect::<std::collections::BTreeSet<_>>(), (0..4).collect());
}
