use crate::rules::{Fetch, Ranges, Reading, Run, SECOND_US, Stall};

fn at(second: i64) -> Reading {
    Reading { wall_us: 0, elapsed_us: (1000 + second) * SECOND_US }
}

fn holding(len: u64) -> Ranges {
    let mut ranges = Ranges::new(100, 1_000_000, 600 * SECOND_US);
    ranges.receive(Run { first: 1, len }, at(0));
    ranges
}

fn next_size(len: u64, used: u64, second: i64) -> Option<u64> {
    let mut ranges = holding(len);
    ranges.take(used).unwrap();
    ranges.wanted(at(second)).map(|fetch| fetch.count)
}

#[test]
fn next_range_is_due_when_a_tenth_is_used() {
    assert_eq!(next_size(1000, 99, 60), None);
    assert_eq!(next_size(1000, 100, 60), Some(1000));
}

#[test]
fn size_follows_demand_between_step_and_max_step() {
    assert_eq!(next_size(1000, 100, 1), Some(4000));
    assert_eq!(next_size(1000, 100, 120), Some(500));
    assert_eq!(next_size(1000, 100, 86_400), Some(100));
    assert_eq!(next_size(900_000, 90_000, 1), Some(1_000_000));
}

#[test]
fn range_that_crossed_an_advance_is_cut_at_the_floor() {
    let mut ranges = holding(100);
    ranges.raise_floor(150);
    ranges.receive(Run { first: 101, len: 100 }, at(1));
    assert_eq!(ranges.take(u64::MAX).unwrap(), Run { first: 150, len: 51 });
}

#[test]
fn first_range_is_one_step_and_nothing_is_issued_before_it() {
    let mut ranges = Ranges::new(100, 1_000_000, 600 * SECOND_US);
    assert_eq!(ranges.wanted(at(0)), Some(Fetch { count: 100, raise_to: None, seen_until: 0 }));
    assert!(matches!(ranges.take(1), Err(Stall::Store)));
}

#[test]
fn fetch_says_where_the_last_range_ended() {
    let mut ranges = holding(100);
    ranges.receive(Run { first: 501, len: 200 }, at(0));
    ranges.take(100).unwrap();
    ranges.take(20).unwrap();
    assert_eq!(ranges.wanted(at(1)).unwrap().seen_until, 701);
}

#[test]
fn outline_shows_each_range_with_its_own_size() {
    let mut ranges = holding(100);
    ranges.receive(Run { first: 501, len: 200 }, at(0));
    ranges.take(10).unwrap();
    assert_eq!((ranges.outline(), ranges.in_hand()), (vec![(11..101, 100), (501..701, 200)], 290));
    ranges.receive(Run { first: 701, len: 400 }, at(0));
    ranges.take(90).unwrap();
    assert_eq!(ranges.outline(), [(501..701, 200), (701..1101, 400)]);
}

#[test]
fn ids_given_back_are_issued_next_and_put_off_the_refill() {
    let mut ranges = holding(1000);
    let run = ranges.take(100).unwrap();
    assert_eq!(ranges.until_refill(), None);
    ranges.give_back(run.skip(30, 1));
    assert_eq!(ranges.until_refill(), Some(70));
    assert_eq!(ranges.take(5).unwrap(), Run { first: 31, len: 5 });
}

#[test]
fn largest_waiting_batch_is_fetched_whole_even_past_max_step() {
    let mut ranges = holding(100);
    assert!(ranges.expect(100).is_ok());
    assert_eq!(ranges.wanted(at(1)), None);
    assert!(matches!(ranges.expect(5_000_000), Err(Stall::Store)));
    assert!(matches!(ranges.expect(101), Err(Stall::Store)));
    assert_eq!((ranges.wanted(at(1)).unwrap().count, ranges.in_hand()), (5_000_000, 100));
    ranges.receive(Run { first: 101, len: 5_000_000 }, at(1));
    assert_eq!(ranges.wanted(at(1)), None);
}

#[test]
fn forgotten_batch_is_not_fetched() {
    let mut ranges = holding(100);
    ranges.expect(5000).unwrap_err();
    ranges.forget_awaited();
    assert_eq!(ranges.wanted(at(1)), None);
}

#[test]
fn floor_never_falls_and_drops_only_what_is_below_it() {
    let mut ranges = holding(100);
    ranges.receive(Run { first: 201, len: 100 }, at(0));
    ranges.raise_floor(50);
    assert_eq!(ranges.take(1).unwrap().first, 50);
    ranges.raise_floor(250);
    ranges.raise_floor(10);
    assert_eq!(ranges.take(u64::MAX).unwrap(), Run { first: 250, len: 51 });
}

#[test]
fn ids_dropped_below_the_floor_do_not_count_as_demand() {
    let mut ranges = holding(1000);
    ranges.raise_floor(900);
    assert_eq!(ranges.wanted(at(1)).unwrap().count, 100);
}

#[test]
fn discard_drops_all_in_hand_and_nothing_of_the_next_range() {
    let mut ranges = holding(100);
    ranges.discard();
    assert_eq!(ranges.in_hand(), 0);
    ranges.receive(Run { first: 101, len: 100 }, at(1));
    assert_eq!(ranges.in_hand(), 100);
}

#[test]
fn new_step_and_max_step_apply_to_the_next_range() {
    let mut ranges = holding(1000);
    ranges.take(100).unwrap();
    ranges.resize(700, 2000);
    assert_eq!([1, 86_400].map(|second| ranges.wanted(at(second)).unwrap().count), [2000, 700]);
}

#[test]
fn doubt_makes_a_range_due_and_keeps_what_is_in_hand() {
    let mut ranges = holding(1000);
    ranges.doubt();
    assert_eq!((ranges.wanted(at(1)).unwrap().count, ranges.in_hand()), (100, 1000));
}
