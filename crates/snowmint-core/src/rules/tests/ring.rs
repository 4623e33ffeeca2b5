use crate::rules::{Run, ring::Ring};

fn run(first: u64, len: u64) -> Run {
    Run { first, len }
}

fn ring_of(runs: &[Run]) -> Ring {
    let mut ring = Ring::new(10);
    runs.iter().for_each(|&run| ring.push_back(run));
    ring
}

fn contents(ring: &Ring) -> (Vec<Run>, u64) {
    (ring.runs().copied().collect(), ring.len())
}

#[test]
fn skip_moves_by_the_stride_and_stops_at_the_end() {
    assert_eq!(run(100, 5).skip(3, 10), run(130, 2));
    assert_eq!(run(100, 5).skip(9, 10), run(150, 0));
}

#[test]
fn adjacent_runs_are_joined_and_others_are_not() {
    let ring = ring_of(&[run(100, 3), run(130, 4), run(180, 2)]);
    assert_eq!(contents(&ring), (vec![run(100, 7), run(180, 2)], 9));
}

#[test]
fn take_never_crosses_a_gap() {
    let mut ring = ring_of(&[run(100, 5), run(200, 2)]);
    assert_eq!(ring.take(2), Some(run(100, 2)));
    assert_eq!((ring.front(), ring.len()), (Some(run(120, 3)), 5));
    assert_eq!(ring.take(9), Some(run(120, 3)));
    assert_eq!(ring.take(9), Some(run(200, 2)));
    assert_eq!(ring.take(9), None);
}

#[test]
fn ids_put_back_come_first() {
    let mut ring = ring_of(&[run(200, 4)]);
    ring.push_front(run(170, 3));
    ring.push_front(run(100, 2));
    assert_eq!(contents(&ring), (vec![run(100, 2), run(170, 7)], 9));
}

#[test]
fn empty_runs_are_not_kept() {
    let mut ring = ring_of(&[run(100, 2), run(500, 0)]);
    ring.push_front(run(0, 0));
    assert_eq!(contents(&ring), (vec![run(100, 2)], 2));
}

#[test]
fn cleared_ring_holds_nothing() {
    let mut ring = ring_of(&[run(100, 2)]);
    ring.clear();
    assert_eq!(contents(&ring), (vec![], 0));
}
