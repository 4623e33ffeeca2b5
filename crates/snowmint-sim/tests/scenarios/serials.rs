//! Serial numbers. The world starts on 2027-01-15, at 08:00 UTC.

use futures_util::future::join_all;
use snowmint::__private::{MintExt, SerialsExt, store::Store};
use snowmint_sim::{Promotion::Counted, seeded};

use crate::support::*;

const NAME: &str = "no";
const DAILY: &str = "{scope}-{yy}{MM}{dd}-{n:3}";

fn both() -> [Definition; 2] {
    [Definition::serial(DAILY), Definition::serial(DAILY).with_step(10)]
}

async fn world_with(definition: Definition) -> World {
    let world = World::new(0);
    world.database.keep_log();
    world.create(NAME, definition).await;
    world
}

async fn try_next(node: &Node, scope: &str) -> snowmint::Result<String> {
    node.mint.tick();
    node.mint.serials_async(NAME).await?.next_async(scope).await
}

async fn next(node: &Node, scope: &str) -> String {
    try_next(node, scope).await.unwrap()
}

/// Moves on to this long before midnight in UTC.
fn near_midnight(world: &World, before: Duration) {
    world.suspend_for(16 * HOUR - before - world.elapsed());
}

#[test]
fn fixed_seeds_give_no_text_twice() {
    // In each of these, a lost recovery had carried a skip into the next hour.
    let summary = seeded::serials::run_all((0..100).chain([416, 552, 857, 3179, 8034]));
    assert!(summary.has_passed(), "{summary}");
}

#[tokio::test(start_paused = true)]
async fn each_scope_starts_again_at_midnight_in_the_zone_and_keeps_its_one_row() {
    for definition in both() {
        let world = world_with(definition.with_zone("Asia/Shanghai")).await;
        let node = world.start(Settings::new()).await;
        world.suspend_for(8 * HOUR - ms(500) - world.elapsed());
        for expected in ["a-270115-001", "a-270115-002", "b-270115-001"] {
            assert_eq!(next(&node, &expected[..1]).await, expected);
        }
        sleep(ms(510)).await;
        for expected in ["b-270116-001", "a-270116-001", "a-270116-002"] {
            assert_eq!(next(&node, &expected[..1]).await, expected);
        }
        assert_eq!(node.link.list_counters("scope/no", "").await.unwrap().len(), 2);
        assert_eq!(
            node.mint.serials_async(NAME).await.unwrap().next_integers("b", 2).await.unwrap(),
            [270_116_002, 270_116_003]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn nodes_whose_clocks_differ_cross_midnight_together_and_never_go_back() {
    let world = world_with(Definition::serial(DAILY)).await;
    near_midnight(&world, secs(3));
    let nodes = [world.start(Settings::new()).await, world.start(Settings::new()).await];
    nodes[0].machine.step_back(secs(20));
    nodes[1].link.set_round_trip(ms(300));
    let mut texts = Vec::new();
    for node in nodes.iter().cycle().take(30) {
        texts.push(next(node, "a").await);
        sleep(ms(30)).await;
    }
    assert!(
        texts.is_sorted_by(|a, b| a < b) && texts.contains(&"a-270116-001".into()),
        "{texts:?}"
    );
    world.database.machine.step_back(secs(40));
    assert!(next(&world.start(Settings::new()).await, "a").await > texts[29]);
}

#[tokio::test(start_paused = true)]
async fn one_wrong_clock_begins_no_period() {
    let world = world_with(Definition::serial(DAILY)).await;
    let node = world.start(Settings::new()).await;
    next(&node, "a").await;
    world.database.machine.step_forward(400 * HOUR);
    sleep(secs(5)).await;
    assert_eq!(next(&node, "a").await, "a-270115-002");
    let newcomer = world.start(Settings::new()).await;
    assert_refused(try_next(&newcomer, "a").await, ErrorKind::ClockSkew, &["correct the one"]);
}

#[tokio::test(start_paused = true)]
async fn full_period_is_refused_until_the_next_and_troubles_no_other_scope() {
    for definition in both() {
        let world = world_with(definition).await;
        let node = world.start(Settings::new()).await;
        let serials = node.mint.serials_async(NAME).await.unwrap();
        assert_eq!(serials.batch_async("a", 997).await.unwrap()[996], "a-270115-997");
        assert_refused(serials.batch_async("a", 3).await, ErrorKind::Exhausted, &[]);
        // Callers who wait together get what is left.
        let calls = join_all(["a", "a", "a", "b"].map(|scope| next_or_none(&node, scope))).await;
        assert_eq!(
            calls.into_iter().flatten().collect::<Vec<_>>(),
            ["a-270115-998", "a-270115-999", "b-270115-001"]
        );
        let words = ["scope `a`", "starts at 2027-01-16T00:00"];
        world.suspend_for(
            assert_refused(try_next(&node, "a").await, ErrorKind::Exhausted, &words)
                .retry_after()
                .unwrap(),
        );
        assert_eq!(next(&node, "a").await, "a-270116-001");
    }
}

async fn next_or_none(node: &Node, scope: &str) -> Option<String> {
    try_next(node, scope).await.ok()
}

#[tokio::test(start_paused = true)]
async fn step_rides_out_an_outage_but_not_past_its_period() {
    let world = world_with(Definition::serial(DAILY).with_step(100)).await;
    near_midnight(&world, secs(30));
    let node = world.start(Settings::new()).await;
    next(&node, "a").await;
    node.link.set_weather(Weather::Refusing);
    for number in 2..29 {
        sleep(secs(1)).await;
        assert_eq!(next(&node, "a").await, format!("a-270115-{number:03}"));
    }
    sleep(secs(4)).await;
    assert_refused(try_next(&node, "a").await, ErrorKind::StoreUnavailable, &[]);
}

#[tokio::test(start_paused = true)]
async fn recovery_skips_a_tenth_in_every_scope_whether_or_not_its_row_survived() {
    for definition in both() {
        let world = world_with(definition).await;
        near_midnight(&world, secs(30));
        let old = world.start(Settings::new()).await;
        next(&old, "kept").await;
        let copy = world.database.back_up();
        next(&old, "lost").await;
        old.crash();
        world.database.fail_over(copy, Counted);
        let node = world.start(Settings::new()).await;
        assert_eq!(next(&node, "lost").await, "lost-270115-101");
        assert!(next(&node, "kept").await.as_str() > "kept-270115-101");
        // The old server's clock may have passed midnight.
        sleep(MINUTE).await;
        assert_eq!(next(&node, "lost").await, "lost-270116-101");
        world.suspend_for(24 * HOUR);
        assert_eq!(next(&node, "lost").await, "lost-270117-001");
    }
}

#[tokio::test(start_paused = true)]
async fn node_that_knows_better_than_the_store_starts_a_recovery_and_says_if_the_gap_was_too_small()
{
    let world = world_with(Definition::serial(DAILY).with_failover_gap(5)).await;
    let node = world.start(Settings::new()).await;
    next(&node, "a").await;
    let copy = world.database.back_up();
    node.mint.serials_async(NAME).await.unwrap().batch_async("a", 20).await.unwrap();
    world.database.restore(copy);
    assert_eq!(next(&node, "a").await, "a-270115-028");
    assert_eq!([StoreWentBack, NewGeneration, GapTooSmall].map(|kind| node.count_of(kind)), [1; 3]);
}

#[tokio::test(start_paused = true)]
async fn scope_goes_on_where_an_old_system_stopped() {
    for definition in both() {
        let world = world_with(definition).await;
        let (node, operator) =
            (world.start(Settings::new()).await, world.start(Settings::new()).await);
        next(&node, "a").await;
        for past in ["a-270115-417", "a-270115-003", "b-270114-900"] {
            assert_eq!(
                operator.mint.advance_serial_async(NAME, past).await.unwrap().lagging_nodes,
                [""; 0]
            );
        }
        let status = operator.mint.scope_status(NAME, "a").await.unwrap();
        assert_eq!(status, (Some("a-270115-418".into()), 582));
        assert_eq!(
            [next(&node, "a").await, next(&node, "b").await],
            ["a-270115-418", "b-270115-001"]
        );
        let early = operator.mint.advance_serial_async(NAME, "a-270116-001").await;
        assert_refused(early, ErrorKind::InvalidInput, &["has not begun in UTC"]);
    }
}

#[tokio::test(start_paused = true)]
async fn lost_advance_that_is_repeated_skips_what_was_drawn_above_it() {
    for definition in both() {
        let world = world_with(definition).await;
        let old = world.start(Settings::new()).await;
        next(&old, "other").await;
        let copy = world.database.back_up();
        _ = old.mint.advance_serial_async(NAME, "a-270115-417").await.unwrap();
        assert_eq!(next(&old, "a").await, "a-270115-418");
        old.crash();
        world.database.fail_over(copy, Counted);
        let node = world.start(Settings::new()).await;
        _ = node.mint.advance_serial_async(NAME, "a-270115-417").await.unwrap();
        assert_eq!(next(&node, "a").await, "a-270115-518");
        // Once the recovery is old, an `advance` is exact again.
        world.suspend_for(2 * HOUR);
        _ = node.mint.advance_serial_async(NAME, "b-270115-417").await.unwrap();
        assert_eq!(next(&node, "b").await, "b-270115-418");
    }
}

#[tokio::test(start_paused = true)]
async fn scope_that_is_in_a_later_period_already_can_be_advanced_there() {
    let world = world_with(Definition::serial(DAILY)).await;
    let node = world.start(Settings::new()).await;
    node.link.raise("scope/no/:a", 9_877_041).await.unwrap();
    assert_eq!(next(&node, "a").await, "a-270116-042");
    _ = node.mint.advance_serial_async(NAME, "a-270116-300").await.unwrap();
    assert_eq!(next(&node, "a").await, "a-270116-301");
    let early = node.mint.advance_serial_async(NAME, "a-270117-001").await;
    assert_refused(early, ErrorKind::InvalidInput, &["has not begun"]);
}

#[tokio::test(start_paused = true)]
async fn serial_gives_no_ids_and_keeps_its_order_and_stops_when_retired() {
    let world = world_with(Definition::serial(DAILY)).await;
    let node = world.start(Settings::new()).await;
    let mint = &node.mint;
    assert_refused(mint.generator_async(NAME).await, ErrorKind::InvalidInput, &["`serials`"]);
    assert_refused(
        mint.advance_async(NAME, Id::default()).await,
        ErrorKind::InvalidInput,
        &["`advance_serial`"],
    );
    assert_refused(
        mint.serials_async(DEFAULT).await,
        ErrorKind::InvalidInput,
        &["no serial numbers"],
    );
    assert_refused(
        mint.alter_async(NAME, Some(5), None).await,
        ErrorKind::Conflict,
        &["strictly ordered"],
    );
    assert!(
        mint.check_async().await.unwrap().iter().all(|it| it.severity == snowmint::Severity::Ok)
    );
    _ = mint.retire_async(NAME).await.unwrap();
    assert_refused(try_next(&node, "a").await, ErrorKind::Retired, &[]);
}

#[tokio::test(start_paused = true)]
async fn token_is_charged_once_for_each_scope_that_it_makes() {
    let world = world_with(Definition::serial(DAILY)).await;
    let node = world.start(Settings::new()).await;
    next(&node, "old").await;
    let admit = |scope| node.mint.admit_scope(NAME, scope, "token", 2);
    assert!(
        join_all(["a", "a", "old", "b", "a"].map(admit)).await.into_iter().all(|it| it.unwrap())
    );
    assert!(!admit("c").await.unwrap() && admit("b").await.unwrap());
    assert_eq!(next(&node, "b").await, "b-270115-001");
}

/// These texts are the stored format, and are never to be updated.
#[tokio::test(start_paused = true)]
async fn records_of_a_serial_keep_their_meaning() {
    let world = World::new(0);
    let namespace = r#"{"kind":"serial","layout":null,"fallback":false,"once":false,"js_safe":false,"start":null,"step":null,"max_step":null,"pattern":"{scope}-{yy}{MM}{dd}-{n:3}","zone":"Pacific/Pago_Pago","pending":false,"retired":false,"floor":null,"edits":0}"#;
    let failover = r#"{"periods":{"first":9875,"last":9875,"count":100}}"#;
    let node = world.start(Settings::new()).await;
    node.link.write("namespaces/no", None, namespace).await.unwrap().unwrap();
    node.link.write("failover/no", None, failover).await.unwrap().unwrap();
    node.link.raise("ids/no", 0).await.unwrap();
    node.link.raise("scope/no/:a", 9_875_041).await.unwrap();
    node.link.raise("scopes-made/token", 2).await.unwrap();
    assert_eq!(next(&node, "a").await, "a-270114-142");
    assert!(!node.mint.admit_scope(NAME, "b", "token", 2).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn check_warns_in_the_last_year_of_a_century_that_the_pattern_leaves_out() {
    use snowmint::Severity;
    let world = world_with(Definition::serial(DAILY)).await;
    for (years, severity) in [(71, Severity::Ok), (1, Severity::Warning), (1, Severity::Failure)] {
        world.suspend_for(HOUR * 8766 * years);
        let findings = world.start(Settings::new()).await.mint.check_async().await.unwrap();
        let dates = findings.iter().find(|finding| finding.subject == "no: dates").unwrap();
        assert_eq!(dates.severity, severity, "{dates:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_that_no_longer_fits_does_not_fail_a_call_beside_it() {
    let world = world_with(Definition::serial(DAILY)).await;
    let node = world.start(Settings::new()).await;
    let serials = node.mint.serials_async(NAME).await.unwrap();
    serials.batch_async("a", 990).await.unwrap();
    let (batch, one) =
        futures_util::future::join(serials.batch_async("a", 50), serials.next_async("a")).await;
    assert_eq!(batch.unwrap_err().kind(), snowmint::ErrorKind::Exhausted);
    assert_eq!(one.unwrap(), "a-270115-991");
}
