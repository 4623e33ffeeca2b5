//! How far Snowflake grants may reach, and where they and the fallback go on after a loss.

use super::*;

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
