//! Clocks that jump forward, drift, stand still or disagree with the store's.

use snowmint::__private::LayoutExt;

use crate::support::*;

const FIFTY_DAYS_MS: i64 = 50 * 86_400_000;

fn assert_no_slot_is_poisoned(world: &World) {
    let latest_ms = world.now_ms() + 600_001;
    for slot in world.database.slots(DEFAULT) {
        assert!(Layout::standard().unix_ms_of(slot.until) <= latest_ms);
    }
}

#[tokio::test(start_paused = true)]
async fn one_reading_fifty_days_ahead_leaves_no_trace() {
    for world in [World::new(0), World::on_one_machine(0)] {
        let node = world.start(settings("worker=1")).await;
        let generator = node.generator(DEFAULT).await.unwrap();
        node.machine.misread_once(FIFTY_DAYS_MS);
        assert_eq!(time_ms(generator.try_next_id().unwrap()), world.now_ms());
        for _ in 0..10 {
            assert_eq!(time_ms(node.try_draw(DEFAULT).await.unwrap()), world.now_ms());
            sleep(secs(1)).await;
        }
        assert_eq!(node.events(), [(ClockJumpHeld, Some(FIFTY_DAYS_MS))]);
        assert_no_slot_is_poisoned(&world);

        node.stop().await;
        let node = world.start(settings("worker=1")).await;
        assert_eq!(time_ms(node.draw(DEFAULT).await.unwrap()), world.now_ms());
    }
}

#[tokio::test(start_paused = true)]
async fn wrong_first_reading_does_not_make_a_later_jump_trusted() {
    let world = World::new(0);
    let machine = world.machine("host");
    machine.misread_once(FIFTY_DAYS_MS);
    let node = world.start_on(&machine, Settings::new()).await;
    assert_eq!(time_ms(node.draw(DEFAULT).await.unwrap()), world.now_ms());
    machine.step_forward(HOUR);
    assert_eq!(time_ms(trickle(&node, DEFAULT, 3, secs(1)).await[2]), world.now_ms());
}

#[tokio::test(start_paused = true)]
async fn wrong_hour_that_the_store_denies_never_reaches_an_id() {
    let (world, node, _) = issuing("").await;
    node.machine.step_forward(24 * HOUR);
    for _ in 0..60 {
        assert_eq!(time_ms(trickle(&node, DEFAULT, 1, MINUTE).await[0]), world.now_ms());
    }
    node.machine.correct_clock();
    assert_eq!(time_ms(trickle(&node, DEFAULT, 1, secs(5)).await[0]), world.now_ms());
    // The store's clock is known only to within a round trip.
    assert_eq!(node.events(), [(ClockJumpHeld, Some(86_400_000)), (ClockSkew, Some(86_400_001))]);
    assert_no_slot_is_poisoned(&world);
}

#[tokio::test(start_paused = true)]
async fn wrong_hour_with_no_second_opinion_does_not_stop_the_node() {
    let world = World::on_one_machine(0);
    let node = world.start(Settings::new()).await;
    node.draw(DEFAULT).await.unwrap();
    node.machine.step_forward(24 * HOUR);
    trickle(&node, DEFAULT, 60, MINUTE).await;
    node.machine.correct_clock();
    assert_eq!(time_ms(trickle(&node, DEFAULT, 2, secs(1)).await[1]), world.now_ms());
    assert_eq!(node.count_of(Rebound), 1);
}

#[tokio::test(start_paused = true)]
async fn corrected_clock_is_followed_in_about_a_second() {
    let world = World::new(0);
    let machine = world.machine("host");
    machine.step_back(secs(30));
    let node = world.start_on(&machine, Settings::new()).await;
    node.draw(DEFAULT).await.unwrap();
    machine.correct_clock();
    assert_eq!(time_ms(trickle(&node, DEFAULT, 12, ms(100)).await[11]), world.now_ms());
    assert_eq!(node.events(), [(ClockJumpHeld, Some(30_000)), (ClockJumpFollowed, Some(30_000))]);
}

#[tokio::test(start_paused = true)]
async fn first_id_after_a_suspend_or_an_idle_hour_shows_the_right_time() {
    for (mode, slack_ms) in [("", 0), ("cache=on", 1000)] {
        let (world, node, _) = issuing(mode).await;
        let generator = node.generator(DEFAULT).await.unwrap();
        let mut local = generator.local();
        for is_suspend in [false, true] {
            local.try_next_id().unwrap();
            local.try_next_id().unwrap();
            if is_suspend {
                world.suspend_for(HOUR)
            } else {
                sleep(HOUR).await
            }
            let shared = node.draw(DEFAULT).await.unwrap();
            for id in [shared, local.try_next_id().unwrap()] {
                assert!((world.now_ms() - time_ms(id)).abs() <= slack_ms, "{mode}");
            }
        }
        assert_eq!(node.events(), []);
    }
}

#[tokio::test(start_paused = true)]
async fn clock_that_stands_still_stops_no_caller() {
    let (_world, node) = running("small", snowflake("time:41,worker:4,sequence:4"), "").await;
    node.machine.run_at(0);
    assert_eq!(steps_back(&trickle(&node, "small", 2_000, ms(5)).await), 0);
    assert_eq!([ClockSteppedBack, Masked].map(|kind| node.count_of(kind)), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn ids_keep_to_a_clock_that_drifts_and_nothing_is_logged() {
    for per_mille in [999, 1001] {
        let (_world, node, _) = issuing("").await;
        node.machine.run_at(per_mille);
        let ids = trickle(&node, DEFAULT, 3_000, ms(1)).await;
        assert_eq!(steps_back(&ids), 0);
        assert!((node.machine.now_ms() - time_ms(ids[2_999])).abs() <= 1);
        assert_eq!(node.events(), []);
    }
}

#[tokio::test(start_paused = true)]
async fn start_beyond_max_skew_is_refused_with_both_times() {
    let world = World::new(0);
    let machine = world.machine("host");
    machine.step_forward(2 * MINUTE);
    let node = world.start_on(&machine, Settings::new()).await;
    let words = ["2027-01-15T08:02:00", "2027-01-15T08:00:00", "max-skew is 1m"];
    assert_refused(node.draw(DEFAULT).await, ErrorKind::ClockSkew, &words);
    assert!(world.database.slots(DEFAULT).is_empty());

    machine.correct_clock();
    sleep(secs(3)).await;
    assert_eq!(time_ms(node.draw(DEFAULT).await.unwrap()), world.now_ms());
}

#[tokio::test(start_paused = true)]
async fn start_need_not_wait_for_a_heartbeat_once_the_stores_clock_is_corrected() {
    let world = World::new(0);
    world.database.machine.step_back(HOUR);
    let node = world.start(Settings::new()).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::ClockSkew, &[]);
    world.database.machine.correct_clock();
    node.draw(DEFAULT).await.unwrap();
    assert!(world.elapsed() < ms(100));
}

#[tokio::test(start_paused = true)]
async fn clock_that_drifts_past_all_that_can_be_granted_is_named_as_the_cause() {
    let (_world, node, _) = issuing("max-skew=1s max-lead=1s reserve=1s").await;
    node.machine.run_at(1500);
    let refusal = loop {
        sleep(ms(100)).await;
        if let Err(refusal) = node.draw(DEFAULT).await {
            break refusal;
        }
    };
    assert_refused::<()>(Err(refusal), ErrorKind::ClockSkew, &["max-skew is 1s"]);
    assert!(node.health(DEFAULT).problem.unwrap().contains("max-skew is 1s"));
}

#[tokio::test(start_paused = true)]
async fn skew_does_not_stop_a_segment() {
    let world = World::new(0);
    world.create("orders", Definition::segment()).await;
    let machine = world.machine("host");
    machine.step_back(HOUR);
    let node = world.start_on(&machine, Settings::new()).await;
    assert_eq!(node.draw("orders").await.unwrap().as_u64(), 1);
}

#[tokio::test(start_paused = true)]
async fn running_node_alarms_once_when_the_stores_clock_goes_wrong_and_carries_on() {
    for is_ahead in [false, true] {
        let (world, node, _) = issuing("").await;
        let clock = &world.database.machine;
        if is_ahead {
            clock.step_forward(HOUR)
        } else {
            clock.step_back(HOUR)
        }
        assert_eq!(time_ms(trickle(&node, DEFAULT, 40, MINUTE).await[39]), world.now_ms());
        let skew_ms = if is_ahead { -3_600_000 } else { 3_600_000 };
        assert_eq!(node.count_of(ClockSkew), 1);
        assert!((node.mint.snapshot().store.skew_ms - skew_ms).abs() <= 2);
    }
}

#[tokio::test(start_paused = true)]
async fn other_nodes_see_a_clock_event_in_the_stores_status() {
    let (world, node, _) = issuing("").await;
    node.machine.step_back(secs(5));
    trickle(&node, DEFAULT, 3, secs(1)).await;
    let status = world.start(Settings::new()).await.mint.store_status_async().await.unwrap();
    let kinds: Vec<_> = status.nodes[0].events.iter().map(|event| event.kind).collect();
    assert_eq!(kinds, [ClockSteppedBack, Masked]);
}
