use proptest::prelude::*;
use snowmint_core::{Definition, Kind, Needs, Plan, Result};

use crate::{assert_refused, ms, seeded};

fn plan(demands: &str) -> Result<Plan> {
    let mut needs = Needs::default();
    for demand in demands.split_whitespace() {
        let (key, value) = demand.split_once('=').unwrap_or((demand, ""));
        match key {
            "nodes" => needs.nodes = value.parse().unwrap(),
            "rate" => needs.rate = value.parse().unwrap(),
            "years" => needs.years = value.parse().unwrap(),
            "shards" => needs.shards = value.parse().unwrap(),
            "order" => needs.order = value.parse()?,
            "js" => needs.js_safe = value != "false",
            "no-clock-risk" => needs.no_clock_risk = true,
            "churn" => needs.churn = true,
            _ => unreachable!("{demand}"),
        }
    }
    needs.plan(ms("2026-06-01"))
}

#[test]
fn each_demand_leads_to_its_kind_and_layout() {
    for (demands, options) in [
        ("", "snowflake --layout standard"),
        ("nodes=1024 rate=4096000 years=60 shards=1024", "snowflake --layout standard"),
        ("nodes=8 rate=50000000", "snowflake --layout high-throughput"),
        ("nodes=5000", "snowflake --layout many-workers"),
        ("nodes=300 churn", "snowflake --layout containers"),
        ("js", "snowflake --layout js"),
        ("no-clock-risk churn", "segment"),
        ("no-clock-risk js", "segment --js-safe"),
        ("order=strict", "counter"),
        ("order=time no-clock-risk", "counter"),
        (
            "nodes=5000 years=100",
            "snowflake --layout time:44,worker:15,sequence:4 --tick 1ms --epoch 2026-05-31T00:00:00Z",
        ),
    ] {
        assert_eq!(
            plan(demands).unwrap().command,
            format!("snowmint create NAME --kind {options}")
        );
    }
}

#[test]
fn a_high_rate_on_many_nodes_takes_several_workers_each() {
    let plan = plan("nodes=100 rate=10000000").unwrap();
    assert_eq!((plan.layout.as_deref(), plan.worker_count), (Some("standard"), 3));
    assert!(plan.reasons.concat().contains("worker-count = 3"));
}

#[test]
fn simpler_tools_are_named_only_where_they_would_do() {
    let simple = plan("").unwrap().alternatives.concat();
    assert!(simple.contains("database sequence") && simple.contains("UUIDv7"));
    let demanding = plan("shards=16 order=strict").unwrap().alternatives.concat();
    assert!(!demanding.contains("database sequence") && !demanding.contains("UUIDv7"));
}

#[test]
fn an_impossible_plan_names_a_demand_to_relax_that_is_then_met() {
    let demands = "nodes=100000 rate=1000000 years=100 order=time";
    assert_refused(plan(demands), "no 63 bits");
    assert_refused(plan(demands), "lower nodes to 2048");
    assert!(plan(&format!("{demands} nodes=2048")).is_ok());
    assert!(plan(&format!("{demands} nodes=2049")).is_err());
    assert_refused(plan("js nodes=1000 rate=1000000"), "as strings");
    assert_refused(plan(&format!("nodes={0} rate={0} shards={0}", u64::MAX)), "together");
}

#[test]
fn senseless_demands_are_refused() {
    assert_refused(plan("nodes=0"), "at least 1");
    assert_refused(plan("years=5000"), "1 to 1000");
    assert_refused(plan("order=loose"), "any, time or strict");
}

#[test]
fn a_contract_states_the_limits() {
    let now = ms("2026-06-01");
    let contract = Definition::snowflake().with_fallback(true).contract(now);
    let limits = (contract.max_nodes, contract.max_rate, contract.years_left);
    assert_eq!(limits, (Some(1023), Some(4_096_000), Some(69)));
    assert!(contract.rollback.contains("counter"));
    let contract = Definition::segment().with_js_safe(true).contract(now);
    assert!(contract.limits.contains("9007199254740991: 285 years"), "{}", contract.limits);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_recommended_layout_meets_every_demand(
        nodes in (0..22_u32).prop_flat_map(|bits| 1_u64..=1_u64 << bits),
        rate in (0..30_u32).prop_flat_map(|bits| 1_u64..=1_u64 << bits),
        years in 1..200_u64,
        js: bool,
    ) {
        let Ok(plan) = plan(&format!("nodes={nodes} rate={rate} years={years} js={js} order=time"))
        else {
            // Rounding each of three fields up to whole bits wastes less than a factor of 16.
            let ids = u128::from(nodes) * u128::from(u64::max(rate, 2)) * u128::from(years) * 31_556_952;
            let bits = if js { 53 } else { 63 };
            prop_assert!(ids * 16 > 1 << bits);
            return Ok(());
        };
        prop_assert_eq!(plan.kind, Kind::Snowflake);
        let workers = plan.definition.layout().unwrap().workers();
        prop_assert_eq!(plan.contract.max_nodes, Some(workers / plan.worker_count));
        prop_assert!(workers >= nodes * plan.worker_count);
        prop_assert!(plan.contract.max_rate.unwrap() * plan.worker_count >= rate);
        prop_assert!(plan.contract.years_left.unwrap() >= years);
        prop_assert!(!js || plan.definition.is_js_safe());
    }
}
