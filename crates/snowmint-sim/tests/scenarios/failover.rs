//! A store that comes back without its last writes.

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

#[tokio::test(start_paused = true)]
async fn lead_stays_within_max_lead_however_many_fail_overs_follow_and_then_drains() {
    let (world, _) = copied(Definition::snowflake()).await;
    for _ in 0..50 {
        world.database.fail_over(world.database.back_up(), Counted);
        let (node, last) = drawing(&world, "").await;
        assert!((10 * MINUTE..=11 * MINUTE + secs(1)).contains(&lead(&world, last)));
        sleep(MINUTE).await;
        node.crash();
    }
    sleep(12 * MINUTE).await;
    assert_eq!(lead(&world, drawing(&world, "").await.1), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn node_at_its_layouts_cap_keeps_its_rate_after_a_recovery() {
    let (world, copy) = copied(snowflake("time:41,worker:10,sequence:1")).await;
    world.database.fail_over(copy, Counted);
    let node = world.start(Settings::new()).await;
    let began = world.elapsed();
    for _ in 0..90 {
        node.fill(NAME, 2000).await.unwrap();
    }
    assert!(world.elapsed() - began < secs(92), "{:?}", world.elapsed() - began);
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
async fn gap_that_was_too_small_is_told_with_the_range_at_risk_and_repaired() {
    for definition in [Definition::counter(), Definition::segment().with_step(50).with_max_step(50)]
    {
        let (world, copy) = copied(definition.with_failover_gap(20)).await;
        let (idle, last) = drawing(&world, "").await;
        world.database.fail_over(copy, Counted);
        sleep(secs(4)).await;
        let events = idle.mint.snapshot().events;
        let alarm = events.iter().find(|event| event.kind == GapTooSmall).unwrap();
        assert!(alarm.message.contains("resumed at 21, but numbers up to 2"), "{alarm:?}");
        assert!(world.start(Settings::new()).await.draw(NAME).await.unwrap() > last);
        assert!(idle.draw(NAME).await.unwrap().as_u64() > last.as_u64() + 20);
    }
}

#[tokio::test(start_paused = true)]
async fn running_node_puts_back_a_lost_create_alter_advance_and_retire() {
    let (world, copy) = copied(Definition::segment()).await;
    let node = world.start(Settings::new()).await;
    let (mint, past) = (&node.mint, Id::new(1 << 40).unwrap());
    mint.create_async("new", Definition::counter().with_failover_gap(500)).await.unwrap();
    let last = node.fill("new", 100).await.unwrap()[99];
    mint.alter_async(NAME, Some(7), Some(70)).await.unwrap();
    mint.set_failover_gap_async(NAME, 900).await.unwrap();
    _ = mint.advance_async(NAME, past).await.unwrap();
    _ = mint.retire_async(DEFAULT).await.unwrap();
    let before = mint.list_async().await.unwrap();
    world.database.fail_over(copy, Uncounted);
    sleep(secs(4)).await;
    node.crash();

    let node = world.start(Settings::new()).await;
    assert_eq!(node.mint.list_async().await.unwrap(), before);
    assert!(node.draw("new").await.unwrap() > last && node.draw(NAME).await.unwrap() > past);
}

#[tokio::test(start_paused = true)]
async fn lost_advance_is_put_back_with_a_gap_even_after_another_node_has_skipped() {
    let (world, copy) = copied(Definition::counter()).await;
    let operator = world.start(Settings::new()).await;
    operator.draw(DEFAULT).await.unwrap();
    _ = operator.mint.advance_async(NAME, Id::new(1 << 40).unwrap()).await.unwrap();
    let (dead, last) = drawing(&world, "").await;
    dead.crash();
    operator.link.set_weather(Weather::Frozen);
    world.database.fail_over(copy, Counted);
    let node = drawing(&world, "").await.0;
    operator.link.set_weather(Weather::Clear);
    sleep(secs(6)).await;
    assert!(node.draw(NAME).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn smaller_gap_shrinks_no_skip_that_is_still_due() {
    for is_put_back in [false, true] {
        let (world, copy) = copied(Definition::segment()).await;
        let node = world.start(Settings::new()).await;
        let last = node.fill(NAME, 20_000).await.unwrap()[19_999];
        node.crash();
        let operator = world.start(Settings::new()).await;
        operator.draw(DEFAULT).await.unwrap();
        let alter = || operator.mint.alter_async(NAME, Some(1), Some(5));
        if is_put_back {
            alter().await.unwrap();
        }
        world.database.fail_over(copy, Counted);
        sleep(secs(4)).await;
        alter().await.unwrap();
        assert!(operator.draw(NAME).await.unwrap() > last);
    }
}

#[tokio::test(start_paused = true)]
async fn gap_that_is_raised_just_after_a_recovery_counts_for_it() {
    let (world, _) = copied(Definition::counter().with_failover_gap(100)).await;
    let node = world.start(Settings::new()).await;
    _ = node.mint.recover_async().await.unwrap();
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), 101);
    for (gap, next) in [(5000, 5001), (90_000, 5002)] {
        node.mint.set_failover_gap_async(NAME, gap).await.unwrap();
        assert_eq!(node.draw(NAME).await.unwrap().as_u64(), next);
        world.suspend_for(HOUR);
    }
}

#[tokio::test(start_paused = true)]
async fn advance_adds_one_gap_to_its_floor_however_many_are_due() {
    for (past, next) in [(150, 301), (9000, 9101)] {
        let (world, _) = copied(Definition::counter().with_failover_gap(100)).await;
        let node = world.start(Settings::new()).await;
        for _ in 0..3 {
            _ = node.mint.recover_async().await.unwrap();
        }
        _ = node.mint.advance_async(NAME, Id::new(past).unwrap()).await.unwrap();
        assert_eq!(node.draw(NAME).await.unwrap().as_u64(), next);
    }
}

#[tokio::test(start_paused = true)]
async fn skip_whose_raise_reached_the_old_primary_is_made_again() {
    let (world, copy) = copied(Definition::counter()).await;
    let (old, last) = drawing(&world, "").await;
    old.crash();
    world.database.fail_over(copy, Counted);
    let node = world.start(Settings::new()).await;
    node.link.misroute_next_raise();
    assert!(node.draw(NAME).await.unwrap() > last);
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
async fn namespace_starts_as_if_it_had_existed_only_within_an_hour_of_a_recovery() {
    let (world, copy) = copied(Definition::snowflake()).await;
    world.database.fail_over(copy, Uncounted);
    let node = world.start(Settings::new()).await;
    for (name, first) in [("soon", 1_000_001), ("later", 1)] {
        node.mint.create_async(name, Definition::counter()).await.unwrap();
        assert_eq!(node.draw(name).await.unwrap().as_u64(), first);
        sleep(HOUR).await;
    }
}

#[tokio::test(start_paused = true)]
async fn create_compares_the_gap_only_if_it_is_stated() {
    let (world, _) = copied(Definition::counter().with_failover_gap(5)).await;
    let mint = &world.start(Settings::new()).await.mint;
    assert_eq!(mint.set_failover_gap_async(NAME, 9).await.unwrap().failover_gap(), Some(9));
    assert!(!mint.create_async(NAME, Definition::counter()).await.unwrap());
    let stated = mint.create_async(NAME, Definition::counter().with_failover_gap(5)).await;
    assert_refused(stated, ErrorKind::Conflict, &["failover-gap 9"]);
    assert_refused(
        mint.set_failover_gap_async(NAME, 0).await,
        ErrorKind::InvalidInput,
        &["from 1"],
    );
    let plain = mint.set_failover_gap_async(DEFAULT, 9).await;
    assert_refused(plain, ErrorKind::InvalidInput, &["does not apply"]);
}

#[tokio::test(start_paused = true)]
async fn policy_refuse_grants_nothing_until_recover_and_leaves_what_is_in_hand() {
    let (world, _) = copied(Definition::counter()).await;
    let operator = world.start(Settings::new()).await;
    operator.mint.set_failover_policy_async(FailoverPolicy::Refuse).await.unwrap();
    let copy = world.database.back_up();
    let (node, last) = drawing(&world, "").await;
    node.draw(DEFAULT).await.unwrap();
    world.database.fail_over(copy, Counted);

    let newcomer = world.start(Settings::new()).await;
    for node in [&node, &newcomer] {
        assert_refused(node.draw(NAME).await, ErrorKind::StoreRefused, &["snowmint recover"]);
        assert_eq!(node.count_of(LineageChanged), 1);
    }
    newcomer.stop().await;
    trickle(&node, DEFAULT, 5, secs(1)).await;
    let findings = operator.mint.check_async().await.unwrap();
    assert!(
        findings.iter().any(|it| it.subject == "fail-over" && it.severity == Severity::Failure)
    );
    assert_eq!(operator.mint.recover_async().await.unwrap().lagging_nodes, [""; 0]);
    assert!(node.draw(NAME).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn policy_trust_only_notes_a_fail_over() {
    let (world, _) = copied(Definition::counter()).await;
    let (node, last) = drawing(&world, "").await;
    node.mint.set_failover_policy_async(FailoverPolicy::Trust).await.unwrap();
    world.database.fail_over(world.database.back_up(), Counted);
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), last.as_u64() + 1);
    assert_eq!((generation(&world), node.count_of(LineageChanged)), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn longer_reserve_raises_the_horizon_first_and_the_raise_lapses() {
    let (world, _) = copied(Definition::snowflake()).await;
    let horizons = || world.database.record("failover/ids")["horizons"].as_object().unwrap().len();
    let (old, _) = drawing(&world, "reserve=1h").await;
    sleep(10 * MINUTE).await;
    let in_hand = ms(old.health(NAME).time_in_hand_ms.unwrap() as u64);
    assert!(in_hand > 50 * MINUTE && horizons() > 0, "{in_hand:?}");
    old.crash();
    let raised = world.database.after_last_write(|key, _| key == "failover/ids");
    world.database.fail_over(raised, Uncounted);

    let (_node, last) = drawing(&world, "max-lead=2h").await;
    assert!(lead(&world, last) > in_hand);
    sleep(3 * HOUR).await;
    assert_eq!(horizons(), 0);
}

#[tokio::test(start_paused = true)]
async fn node_drops_what_it_holds_above_a_floor_whose_raise_was_lost() {
    let (world, copy) = copied(Definition::snowflake()).await;
    let (node, _) = drawing(&world, "reserve=1h").await;
    sleep(10 * MINUTE).await;
    world.database.fail_over(copy, Uncounted);
    let (reading, floor_ms) = (world.start(Settings::new()).await, world.now_ms() + 11 * 60_000);
    assert!(time_ms(reading.draw(NAME).await.unwrap()) >= floor_ms);
    sleep(secs(4)).await;
    node.link.set_weather(Weather::Refusing);
    sleep(12 * MINUTE).await;
    let own_workers = node.health(NAME).workers;
    assert!(node.draw(NAME).await.ok().is_none_or(|id| own_workers.contains(&worker(id))));
}

#[tokio::test(start_paused = true)]
async fn fallback_resumes_above_all_that_it_could_have_issued() {
    let (world, copy) = copied(Definition::snowflake().with_fallback(true)).await;
    let fall_back = async || {
        let (node, _) = drawing(&world, "").await;
        node.machine.step_back(HOUR);
        sleep(secs(2)).await;
        let ids = node.fill(NAME, 100).await.unwrap();
        assert!(node.health(NAME).is_on_fallback);
        ids
    };
    let before = fall_back().await;
    world.database.fail_over(copy, Uncounted);
    assert!(fall_back().await[0] > before[99]);
}

#[tokio::test(start_paused = true)]
async fn running_node_that_falls_back_after_a_recovery_is_above_one_that_did_before() {
    let (world, _) = copied(Definition::snowflake().with_fallback(true)).await;
    let [survivor, dead] = [drawing(&world, "").await.0, drawing(&world, "").await.0];
    let copy = world.database.back_up();
    dead.machine.step_back(HOUR);
    sleep(secs(2)).await;
    let last = dead.fill(NAME, 100).await.unwrap()[99];
    dead.crash();
    world.database.fail_over(copy, Uncounted);
    survivor.machine.step_back(HOUR);
    let operator = world.start(Settings::new()).await;
    operator.draw(NAME).await.unwrap();
    assert!(
        world.database.counter("ids/ids").unwrap() as u64 / 4096
            > Layout::standard().decode(last).tick()
    );
    sleep(secs(4)).await;
    assert!(survivor.draw(NAME).await.unwrap() > last);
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

#[tokio::test(start_paused = true)]
async fn recovery_waits_for_a_server_whose_clock_is_wrong() {
    let (world, copy) = copied(Definition::snowflake()).await;
    drawing(&world, "").await.0.crash();
    world.database.fail_over(copy, Uncounted);
    world.database.machine.step_back(HOUR);
    let node = world.start(Settings::new()).await;
    assert_refused(node.draw(NAME).await, ErrorKind::ClockSkew, &["correct the one"]);
    assert_eq!(generation(&world), 0);
}

#[tokio::test(start_paused = true)]
async fn grants_leave_a_margin_for_a_server_whose_clock_is_a_little_behind() {
    let (world, copy) = copied(Definition::snowflake()).await;
    let machine = world.machine("fast");
    machine.step_forward(secs(55));
    let old = world.start_on(&machine, Settings::new()).await;
    old.draw(NAME).await.unwrap();
    let mut reach_ms = 0;
    while reach_ms < world.now_ms() + 629_000 {
        sleep(secs(1)).await;
        reach_ms = Layout::standard().epoch_ms() + world.database.slots(NAME)[0].until as i64;
    }
    old.crash();
    world.database.fail_over(copy, Uncounted);
    world.database.machine.step_back(secs(25));
    assert!(time_ms(world.start(Settings::new()).await.draw(NAME).await.unwrap()) >= reach_ms);
}

#[tokio::test(start_paused = true)]
async fn check_warns_of_a_gap_or_a_max_lead_that_would_not_do() {
    let (world, _) = copied(Definition::counter().with_failover_gap(1000)).await;
    world.create("end", Definition::counter().with_start(Id::MAX.as_u64() - 9)).await;
    let (node, _) = drawing(&world, "max-lead=1m").await;
    sleep(secs(3)).await;
    let busy = trickle(&node, NAME, 100, ms(10));
    let findings = futures_util::future::join(node.mint.check_async(), busy).await.0.unwrap();
    let said =
        |subject: &str| findings.iter().find(|it| it.subject == subject).unwrap().seen.clone();
    assert!(said("fail-over").starts_with("protected"));
    assert!(said("ids: fail-over").contains("IDs in ten minutes, and its gap is 1000"));
    assert!(said("end: fail-over").contains("would pass its last ID"));
    assert!(said("default: fail-over").contains("new nodes refuse for 10m"));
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
