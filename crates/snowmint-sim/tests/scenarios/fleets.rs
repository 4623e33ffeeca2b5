//! Many nodes, and many seeds.

use snowmint_sim::{scale, seeded};

use crate::support::*;

#[test]
fn fixed_seeds_keep_every_promise_and_reach_every_rare_branch() {
    let summary = seeded::run_all(0..1_000);
    assert!(summary.has_passed(), "{summary}");
}

#[test]
fn seed_replays_exactly() {
    for seed in 0..50 {
        let told = seeded::run(seed, true);
        assert_eq!(told, seeded::run(seed, true));
        assert_eq!(told.digest, seeded::run(seed, false).digest);
    }
}

#[tokio::test(start_paused = true)]
async fn claim_reads_a_small_part_of_the_slots() {
    let report = scale::run(Definition::snowflake(), 200).await;
    for cost in [report.all_at_once, report.after_clean_stops, report.after_crashes] {
        assert!(cost.slots_read.max <= 1024 / 4, "{cost:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_start_costs_no_more_in_a_fleet_eight_times_as_large() {
    for is_once in [false, true] {
        let cost = async |nodes| {
            scale::run(snowflake("containers").with_once(is_once), nodes).await.all_at_once
        };
        let (small, large) = (cost(40).await, cost(320).await);
        assert!(large.calls.mean <= small.calls.mean * 1.1, "{small:?} {large:?}");
        assert!(large.slot_writes.max <= 4, "{large:?}");
    }
}
