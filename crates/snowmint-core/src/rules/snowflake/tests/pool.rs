use super::*;
use crate::{Origin, Result};

fn pool_of(layout: &str, has_fallback: bool, datacenter: Option<u64>) -> Result<Pool> {
    let layout: Layout = layout.parse()?;
    Pool::of(&Definition::snowflake().with_fallback(has_fallback), &layout, datacenter)
}

#[test]
fn datacenter_fixes_its_own_bits_wherever_they_are() {
    assert_eq!(pool_of("twitter", false, Some(3)).unwrap().worker(7), 3 << 5 | 7);
    let between = pool_of("time:41,a:2,datacenter:3,b:2,sequence:12", false, Some(5)).unwrap();
    assert_eq!((between.size(), between.worker(0b1001)), (16, 2 << 5 | 5 << 2 | 1));
    assert!(pool_of("twitter", false, Some(32)).is_err());
}

#[test]
fn fallback_takes_only_the_highest_worker_of_all() {
    assert_eq!(pool_of("twitter", true, None).unwrap().size(), 1023);
    assert_eq!(pool_of("twitter", true, Some(31)).unwrap().size(), 31);
    assert_eq!(pool_of("twitter", true, Some(30)).unwrap().size(), 32);
}

fn imported(first: u64, last: u64) -> Result<Pool> {
    let origin = Origin::Imported { place: "leaf".into(), workers: Some((first, last)) };
    Pool::of(&Definition::snowflake().with_origin(origin), &layout(), None)
}

fn workers(pool: Pool) -> Vec<u64> {
    (0..pool.size()).map(|index| pool.worker(index)).collect()
}

#[test]
fn datacenter_is_ignored_by_a_layout_without_one() {
    assert_eq!(pool_of("standard", false, Some(99)).unwrap().size(), 1024);
}

#[test]
fn datacenter_never_reaches_the_sign_bit() {
    let top = "datacenter:4,worker:2,time:46,sequence:12";
    assert_eq!(workers(pool_of(top, false, Some(7)).unwrap()), [28, 29, 30, 31]);
    assert!(pool_of(top, false, Some(8)).is_err());
}

#[test]
fn import_leaves_only_its_own_workers() {
    assert_eq!(workers(imported(3, 7).unwrap()), [3, 4, 5, 6, 7]);
    assert!(imported(3, 8).is_err());
}

#[test]
fn pinned_workers_are_counted_within_the_pool() {
    let pool = imported(3, 7).unwrap();
    let pinned = pool.pinned(&layout(), 2, 3).unwrap();
    assert_eq!(
        (workers(pinned), pinned.is_pinned(), pool.is_pinned()),
        (vec![5, 6, 7], true, false)
    );
    let refusal = pool.pinned(&layout(), 3, 3).unwrap_err().to_string();
    assert!(refusal.starts_with("worker 5 does not fit the 5 workers"), "{refusal}");
    assert!(pool.pinned(&layout(), u64::MAX, 2).is_err());
}

#[test]
fn worker_count_must_fit_the_pool() {
    assert_eq!([8, 9].map(|count| pool().check_count(&layout(), count).is_ok()), [true, false]);
}

#[test]
fn several_workers_need_the_order_time_worker_sequence() {
    let (pool, layout) = (pool_of("sonyflake", false, None).unwrap(), "sonyflake".parse().unwrap());
    assert_eq!([1, 2].map(|count| pool.check_count(&layout, count).is_ok()), [true, false]);
}

#[test]
fn search_stops_at_a_slot_that_needs_no_lead() {
    let request = slot_request(pool());
    let slots = [Vacancy::unused(1), vacancy(1, T), vacancy(1, T + 1)];
    assert_eq!(slots.map(|slot| request.is_met_by(&slot)), [true, true, false]);
}

#[test]
fn slot_that_was_pinned_satisfies_only_a_pinned_node() {
    let slot = Vacancy { was_pinned: true, ..vacancy(1, 0) };
    let pools = [pool(), pool().pinned(&layout(), 1, 1).unwrap()];
    assert_eq!(pools.map(|pool| slot_request(pool).is_met_by(&slot)), [false, true]);
}

#[test]
fn slots_rank_by_max_lead_then_by_pinning_then_by_lead() {
    let pinned = Vacancy { was_pinned: true, ..vacancy(3, 0) };
    let mut slots = [vacancy(4, T + 101), pinned, vacancy(2, T + 100), vacancy(1, T + 5)];
    slots.sort_by_key(|slot| slot_request(pool()).shortfall(slot));
    assert_eq!(slots.map(|slot| slot.worker), [1, 2, 3, 4]);
}

#[test]
fn worker_range_leaves_exactly_its_own_workers_in_each_datacenter() {
    let layout: Layout = "time:41,a:1,datacenter:2,b:1,sequence:12".parse().unwrap();
    for (first, last) in (0..16).flat_map(|first| (first..16).map(move |last| (first, last))) {
        let definition = Definition::snowflake().with_worker_range(first..=last);
        for datacenter in [None, Some(0), Some(1), Some(2), Some(3)] {
            let is_in = |worker: &u64| datacenter.is_none_or(|it| worker >> 1 & 3 == it);
            let expected: Vec<_> = (first..=last).filter(is_in).collect();
            let found = Pool::of(&definition, &layout, datacenter).map(workers).ok();
            assert_eq!(found, Some(expected).filter(|it| !it.is_empty()), "{definition}");
        }
    }
}

#[test]
fn worker_range_renumbers_no_pinned_worker() {
    let definition = Definition::snowflake().with_worker_range(3..=6);
    let pool = Pool::of(&definition, &layout(), None).unwrap();
    let indices = [2, 3, 5, 6].map(|number| pool.index_of(&definition, number, 2).ok());
    assert_eq!(indices, [None, Some(0), Some(2), None]);
}

#[test]
fn slot_is_outdated_if_it_ends_by_a_recoverys_floor() {
    let recovered = SlotRequest { floor: T, ..slot_request(pool()) };
    assert_eq!([T, T + 1].map(|until| recovered.is_outdated(&vacancy(1, until))), [true, false]);
    assert!(!slot_request(pool()).is_outdated(&vacancy(1, 0)));
}
