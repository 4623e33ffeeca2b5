use serde_json::json;

use crate::support::User;

#[test]
fn bounds_ignore_the_hosts_zone_and_the_dates_spelling() {
    let user = User::new();
    let expected = json!({"lowest": "362387865600000", "highest": "5073430118399999",
                          "from_ms": 1_767_312_000_000_i64, "to_ms": 1_768_435_200_000_i64});
    for line in ["bounds 2026-01-02 2026-01-15", "TZ=Asia/Shanghai bounds 2-Jan-2026 15/01/2026"] {
        assert_eq!(user.run(&format!("{line} --json")).ok().json(), expected);
    }
}

#[test]
fn a_fresh_id_lies_within_the_bounds_of_now() {
    let user = User::new();
    user.run("create web --layout js").ok();
    let id = user.run("next web").ids()[0];
    let bounds = user.run("bounds now now --slack 10m --namespace web --json").json();
    let end = |name: &str| bounds[name].as_str().unwrap().parse::<u64>().unwrap();
    assert!((end("lowest")..=end("highest")).contains(&id));
}

#[test]
fn bad_periods_are_misuse() {
    let user = User::new();
    user.run("bounds 2027 2026").refused(2, "reversed");
    user.run("bounds 2020 2027").refused(2, "outside layout `standard`");
    user.run("bounds 03/04/2026 2027").refused(2, "ambiguous");
    user.run("bounds 2026 2027 --layout seata").refused(2, "does not start with its time");
}

#[test]
fn a_plans_command_creates_a_namespace_with_the_plans_contract() {
    for demands in [
        "",
        "--js-safe",
        "--churn",
        "--no-clock-risk",
        "--order strict --js-safe",
        "--nodes 5000 --years 100",
    ] {
        let user = User::new();
        let plan = user.run(&format!("plan {demands} --json")).ok().json();
        user.run(plan["command"].as_str().unwrap().strip_prefix("snowmint ").unwrap()).ok();
        assert_eq!(user.run("next NAME").ids().len(), 1);
        assert_eq!(user.run("plan NAME --json").ok().json(), plan["contract"]);
    }
}

#[test]
fn an_impossible_plan_says_what_to_relax() {
    let user = User::new();
    user.run("plan --nodes 100000 --rate 1000000 --years 100").refused(2, "lower nodes to");
    user.run("plan default --nodes 5").refused(2, "cannot be used with");
}
