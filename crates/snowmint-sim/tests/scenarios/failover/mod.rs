//! A store that comes back without its last writes.

mod changes;
mod horizon;
mod operator;

use futures_util::future::join_all;
use snowmint::{__private::store::Store, FailoverPolicy, Severity};
use snowmint_sim::Promotion::{self, Counted, Uncounted};

use crate::support::*;

const NAME: &str = "ids";

fn every_kind() -> [Definition; 5] {
    [
        Definition::snowflake(),
        Definition::snowflake().with_once(true),
        snowflake("time:41,sequence:12"),
        Definition::segment().with_step(10).with_max_step(100),
        Definition::counter(),
    ]
}

/// A world with the namespace in it, and a copy of its store from then.
async fn copied(definition: Definition) -> (World, usize) {
    let world = World::new(0);
    world.database.keep_log();
    world.create(NAME, definition).await;
    let copy = world.database.back_up();
    (world, copy)
}

/// A node that has drawn 200 IDs, and the last of them.
async fn drawing(world: &World, text: &str) -> (Node, Id) {
    let node = world.start(settings(text)).await;
    let last = trickle(&node, NAME, 200, ms(1)).await[199];
    (node, last)
}

fn generation(world: &World) -> u64 {
    world.database.record("generation")["number"].as_u64().unwrap()
}

fn lead(world: &World, id: Id) -> Duration {
    ms((time_ms(id) - world.now_ms()).max(0) as u64)
}

#[tokio::test(start_paused = true)]
async fn new_node_issues_above_all_that_dead_nodes_drew_within_two_seconds() {
    for definition in every_kind() {
        let (world, copy) = copied(definition).await;
        let (old, last) = drawing(&world, "").await;
        old.crash();
        world.database.fail_over(copy, Uncounted);
        let answered_at = world.elapsed();
        let first = world.start(Settings::new()).await.draw(NAME).await.unwrap();
        assert!(first > last && world.elapsed() - answered_at < secs(2), "{first} after {last}");
    }
}

#[tokio::test(start_paused = true)]
async fn node_that_is_cut_off_finishes_its_grant_beside_a_newcomer_on_the_same_worker() {
    let (world, copy) = copied(snowflake("time:41,sequence:2")).await;
    let (old, _) = drawing(&world, "reserve=10m").await;
    sleep(3 * MINUTE).await;
    old.link.set_weather(Weather::Silent);
    world.database.fail_over(copy, Uncounted);
    let new = world.start(Settings::new()).await;
    let first_new = new.draw(NAME).await.unwrap();
    while let Ok(id) = old.draw(NAME).await {
        assert!(id < first_new);
        sleep(ms(500)).await;
    }
    assert!(world.elapsed() > 11 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn running_nodes_fail_no_call_and_cause_one_recovery() {
    for definition in [Definition::snowflake(), Definition::segment(), Definition::counter()] {
        let (world, copy) = copied(definition).await;
        let nodes = join_all((0..20).map(|_| drawing(&world, ""))).await;
        world.database.fail_over(copy, Counted);
        for ids in join_all(nodes.iter().map(|(node, _)| trickle(node, NAME, 300, ms(100)))).await {
            assert_eq!(steps_back(&ids), 0);
        }
        assert_eq!(generation(&world), 1);
        for (node, _) in &nodes {
            assert_eq!((node.count_of(NewGeneration), node.count_of(GapTooSmall)), (1, 0));
            assert_eq!(node.mint.snapshot().store.generation, Some(1));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn slot_from_before_a_recovery_is_free_though_its_holder_lives() {
    let (world, _) = copied(snowflake("time:41,worker:1,sequence:12")).await;
    let [first, second] = [drawing(&world, "").await.0, drawing(&world, "").await.0];
    first.stop().await;
    _ = second.mint.recover_async().await.unwrap();
    sleep(secs(4)).await;
    assert_eq!(second.health(NAME).workers, [0]);
    assert_eq!(drawing(&world, "").await.0.health(NAME).workers, [1]);
}

#[tokio::test(start_paused = true)]
async fn restart_of_a_node_or_an_outage_skips_nothing_and_causes_no_lead() {
    let (world, _) = copied(Definition::counter()).await;
    let (node, last) = drawing(&world, "").await;
    node.draw(DEFAULT).await.unwrap();
    node.link.set_weather(Weather::Refusing);
    sleep(HOUR).await;
    node.link.set_weather(Weather::Clear);
    sleep(secs(3)).await;
    node.stop().await;
    let node = world.start(Settings::new()).await;
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), last.as_u64() + 1);
    assert_eq!(lead(&world, node.draw(DEFAULT).await.unwrap()), Duration::ZERO);
    assert_eq!(generation(&world), 0);
}

/// The first recovery, and all that was drawn after it, is lost with the second server.
async fn recovery_lost(definition: Definition, promotion: Promotion) -> (World, Node, Id) {
    let (world, copy) = copied(definition).await;
    drawing(&world, "").await.0.crash();
    world.database.fail_over(copy, promotion);
    let (node, last) = drawing(&world, "").await;
    world.database.fail_over(copy, promotion);
    (world, node, last)
}

#[tokio::test(start_paused = true)]
async fn lost_recovery_is_made_up_for_by_the_timeline() {
    for definition in every_kind() {
        let (world, node, last) = recovery_lost(definition, Counted).await;
        node.crash();
        assert!(drawing(&world, "").await.1 > last);
    }
}

#[tokio::test(start_paused = true)]
async fn lost_recovery_is_made_up_for_by_a_node_that_remembers_it() {
    for definition in every_kind() {
        let (world, node, last) = recovery_lost(definition, Uncounted).await;
        sleep(secs(4)).await;
        assert_eq!((generation(&world), node.count_of(GapTooSmall)), (2, 0));
        node.stop().await;
        assert!(drawing(&world, "").await.1 > last);
    }
}

#[tokio::test(start_paused = true)]
async fn namespace_that_was_idle_through_recoveries_skips_a_gap_for_each() {
    let (world, _) = copied(Definition::counter().with_failover_gap(1000)).await;
    let node = world.start(Settings::new()).await;
    for _ in 0..3 {
        assert_eq!(node.mint.recover_async().await.unwrap().lagging_nodes, [""; 0]);
    }
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), 3001);
    let skipped = node.mint.status_async(NAME).await.unwrap().skipped.unwrap();
    assert_eq!((skipped.first_id, skipped.last_id), (Id::new(1), Id::new(3000)));
}

#[tokio::test(start_paused = true)]
async fn skip_that_is_recorded_and_not_carried_out_is_finished_by_the_next_node() {
    let (world, copy) = copied(Definition::counter()).await;
    drawing(&world, "").await.0.crash();
    world.database.fail_over(copy, Counted);

    drawing(&world, "").await.0.crash();
    world.database.restore(world.database.after_last_write(|key, _| key == "failover/ids"));
    let node = world.start(Settings::new()).await;
    let first = node.generator(NAME).await.unwrap().next_id_async().await.unwrap();
    assert_eq!(first.as_u64(), 1_000_001);
}

#[tokio::test(start_paused = true)]
async fn late_write_from_before_a_recovery_does_not_land_after_it() {
    let (world, copy) = copied(snowflake("time:41,sequence:2")).await;
    let (old, _) = drawing(&world, "").await;
    old.link.doom_next_reservation(Fate::RequestLate(secs(9)));
    futures_util::FutureExt::now_or_never(old.mint.close_async());
    sleep(ms(100)).await;
    old.crash();
    // The same lineage, so that the late release reaches this server.
    world.database.restore(copy);
    let new = world.start(settings("reserve=1s")).await;
    _ = new.mint.recover_async().await.unwrap();
    new.draw(NAME).await.unwrap();
    new.link.set_weather(Weather::Frozen);
    let until = world.database.slots(NAME)[0].until;
    sleep(secs(10)).await;
    assert_eq!(world.database.slots(NAME)[0].until, until);
}

#[tokio::test(start_paused = true)]
async fn skip_whose_raise_reached_the_old_primary_is_made_again() {
    let (world, copy) = copied(Definition::counter()).await;
    let (old, last) = drawing(&world, "").await;
    old.crash();
    world.database.fail_over(copy, Counted);
    let node = world.start(Settings::new()).await;
    // A node of 0.1.0 gets in before the skip, which then falls back on a raise.
    node.link.doom_next_reservation(Fate::RequestLate(ms(200)));
    node.link.misroute_next_raise();
    let intrude = async {
        sleep(ms(100)).await;
        world.link().add("ids/ids", 1, i64::MAX).await.unwrap()
    };
    assert!(futures_util::future::join(node.draw(NAME), intrude).await.0.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn node_that_reaches_the_old_primary_again_starts_no_rival_generation_there() {
    let (world, copy) = copied(Definition::counter()).await;
    let (node, _) = drawing(&world, "max-wait=1s").await;
    let reach_old_primary = world.database.way_back();
    world.database.fail_over(copy, Counted);
    let last = node.draw(NAME).await.unwrap();
    reach_old_primary();
    sleep(secs(25)).await;
    assert_refused(node.draw(NAME).await, ErrorKind::StoreUnavailable, &[]);
    assert_eq!(generation(&world), 0);
    // By now it is the primary for good.
    sleep(secs(10)).await;
    assert!(node.draw(NAME).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn node_that_lost_nothing_of_its_own_reserves_nothing_before_the_recovery() {
    let (world, _) = copied(Definition::counter()).await;
    let [idle, busy] = [drawing(&world, "").await.0, drawing(&world, "").await.0];
    let copy = world.database.back_up();
    let last = busy.draw(NAME).await.unwrap();
    world.database.fail_over(copy, Counted);
    assert!(idle.draw(NAME).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn loss_that_keeps_the_lineage_is_recovered_from_by_a_node_that_sees_it() {
    let (world, copy) = copied(Definition::counter()).await;
    let (node, last) = drawing(&world, "").await;
    world.database.restore(copy);
    assert!(node.draw(NAME).await.unwrap() > last);
    assert_eq!((generation(&world), node.count_of(StoreWentBack)), (1, 1));
}

/// These texts are the stored format, and are never to be updated.
#[tokio::test(start_paused = true)]
async fn records_of_recovery_keep_their_meaning() {
    let (world, _) = copied(Definition::counter()).await;

    let generation = r#"{"token":"00000000000000b2","number":2,"lineage":"server","timeline":0,"started_ms":1800000000000,"gaps":3,"recent_gaps":3,"policy":"refuse","cause":"a test","ancestors":["00000000000000b0","00000000000000b1"]}"#;
    let counter = r#"{"gap":100,"generation":"00000000000000b1","gaps":1,"ids":{"from":401,"to":501},"workers":null,"floor_ms":0,"horizons":{}}"#;
    let snowflake = r#"{"gap":null,"generation":"00000000000000b1","gaps":1,"ids":null,"workers":null,"floor_ms":1799999999000,"horizons":{"780000":1700000000000}}"#;
    let link = world.link();

    link.write("generation", Some(0), generation).await.unwrap().unwrap();
    link.write("failover/ids", None, counter).await.unwrap().unwrap();
    link.write("failover/default", None, snowflake).await.unwrap().unwrap();

    let node = world.start(Settings::new()).await;
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), 701);
    assert_eq!(time_ms(node.draw(DEFAULT).await.unwrap()), START_MS + 780_002);
    let status = node.mint.store_status_async().await.unwrap().generation.unwrap();
    assert_eq!((status.number, status.policy), (2, FailoverPolicy::Refuse));

    let id = world.database.record("store")["id"].to_string();
    let moved = format!(
        r#"{{"format":1000,"id":{id},"revision":9,"moving":{{"to":{{"address":"zk://z/ids","token":"1"}}}}}}"#
    );
    link.write("store", Some(0), &moved).await.unwrap().unwrap();
    let newcomer = world.start(Settings::new()).await;
    assert_refused(newcomer.draw(NAME).await, ErrorKind::StoreRefused, &["moved to zk://z/ids"]);
}
