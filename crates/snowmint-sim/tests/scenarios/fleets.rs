//! Many nodes, and many seeds.

use snowmint_sim::{scale, seeded};

use crate::support::*;

#[test]
fn fixed_seeds_keep_every_promise_and_reach_every_rare_branch() {
    let summary = seeded::run_all(0..1_000);
    assert!(summary.has_passed(), "{summary}");
}

/// The slowest ways back, each of which about one seed in 100,000 finds.
#[test]
fn seeds_with_the_hardest_recoveries_keep_every_promise() {
    let starting_during_a_jump = [37_028, 227_796, 312_947, 473_152, 639_285, 894_362, 943_070];
    let hold_ends_at_the_deadline = [541_054, 553_543, 689_625, 961_869];
    let dead_holder_looks_alive = [256_911, 511_938, 551_953, 726_014, 902_734];
    let claim_stranded_by_a_rollback = [258_333, 484_945, 494_092, 957_213];
    let skew_just_corrected = [271_106, 357_814, 914_768];
    let (suspended_during_a_heartbeat, skip_reaches_the_next_primary) = (602_977, 959_998);
    let seeds = (starting_during_a_jump.into_iter().chain(hold_ends_at_the_deadline))
        .chain(dead_holder_looks_alive)
        .chain([suspended_during_a_heartbeat, skip_reaches_the_next_primary]);
    let summary =
        seeded::run_all(seeds.chain(claim_stranded_by_a_rollback).chain(skew_just_corrected));
    assert!(summary.failures.is_empty() && summary.panics.is_empty(), "{summary}");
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
