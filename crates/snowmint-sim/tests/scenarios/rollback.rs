//! A clock that steps back: masking, waiting, rebinding, the stored mark and the fallback.

use snowmint::{__private::DefinitionExt, Kind};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn default_settings_fail_no_call_under_any_rollback() {
    for world in [World::new, World::on_one_machine] {
        for (size, action) in
            [(ms(5), Masked), (secs(5), Masked), (5 * MINUTE, Masked), (HOUR, Rebound)]
        {
            let node = world(0).start(Settings::new()).await;
            let mut ids = trickle(&node, DEFAULT, 20, ms(1)).await;
            node.machine.step_back(size);
            ids.extend(trickle(&node, DEFAULT, 20, ms(1)).await);
            ids.extend(trickle(&node, DEFAULT, 100, ms(300)).await);

            assert_eq!(steps_back(&ids), usize::from(action == Rebound), "{size:?}");
            let size_ms = size.as_millis() as i64;
            let mut events = node.events();
            events.retain(|event| event.0 != ClockSkew);
            // The clock has moved on by a pause, and for a rebind by two round trips.
            let behind_ms = size_ms - if action == Rebound { 3 } else { 1 };
            assert_eq!(events, [(ClockSteppedBack, Some(size_ms)), (action, Some(behind_ms))]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn one_reading_a_millisecond_back_repeats_nothing() {
    let (_world, node, first) = issuing("max-lead=0 on-rollback=reject sequence-start=zero").await;
    let second = node.try_draw(DEFAULT).await.unwrap();
    node.machine.step_back(ms(1));
    let issued = node.health(DEFAULT).issued;
    assert_refused(node.try_draw(DEFAULT).await, ErrorKind::ClockBehind, &["1ms behind"]);
    assert_eq!(node.health(DEFAULT).issued, issued);
    node.machine.step_forward(ms(1));
    let third = node.try_draw(DEFAULT).await.unwrap();
    assert_eq!([second, third].map(Id::as_u64), [first.as_u64() + 1, first.as_u64() + 2]);
}

/// How many IDs a caller that never waits gets in 50 ms, once it has borrowed all that it may.
async fn saturated_count(node: &Node, name: &str) -> usize {
    let mut ids = Vec::new();
    for round in 0..60 {
        if round == 10 {
            ids.clear();
        }
        while let Ok(id) = node.try_draw(name).await {
            ids.push(id);
        }
        sleep(ms(1)).await;
    }
    assert_eq!(steps_back(&ids), 0);
    ids.len()
}

#[tokio::test(start_paused = true)]
async fn masking_keeps_the_full_rate_in_plain_and_cached_mode() {
    for mode in ["max-borrow=20ms", "on-exhaustion=wait", "max-borrow=20ms cache=200"] {
        for size in [ms(16), 5 * MINUTE] {
            let (_world, node) =
                running("small", snowflake("time:41,worker:4,sequence:4"), mode).await;
            assert_eq!(saturated_count(&node, "small").await, 50 * 16, "{mode}");
            node.machine.step_back(size);
            assert_eq!(saturated_count(&node, "small").await, 50 * 16, "{mode} {size:?}");
            assert_eq!(node.count_of(Masked), 1);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn step_back_under_load_makes_no_caller_wait() {
    let (_world, node, first) = issuing("").await;
    let mut ids = vec![first];
    for round in 0..40 {
        if round == 10 {
            node.machine.step_back(ms(16));
        }
        for _ in 0..500 {
            ids.push(node.try_draw(DEFAULT).await.unwrap());
        }
        sleep(ms(1)).await;
    }
    assert_eq!(steps_back(&ids), 0);
}

#[tokio::test(start_paused = true)]
async fn lead_drains_as_the_clock_catches_up() {
    for mode in ["", "cache=on"] {
        let (_world, node, _) = issuing(mode).await;
        node.machine.step_back(5 * MINUTE);
        trickle(&node, DEFAULT, 60, secs(1)).await;
        let lead_ms = node.health(DEFAULT).lead_ms.unwrap();
        assert!((240_000..240_100).contains(&lead_ms), "{mode}: {lead_ms}");
        let last = *trickle(&node, DEFAULT, 243, secs(1)).await.last().unwrap();
        assert!((node.machine.now_ms() - time_ms(last)).abs() <= 1000, "{mode}");
        assert_eq!(node.count_of(Masked), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn wait_sits_out_a_small_rollback() {
    let (world, node, before) = issuing("max-lead=0 on-rollback=wait").await;
    sleep(ms(1)).await;
    node.machine.step_back(ms(5));
    let began = world.elapsed();
    assert!(node.draw(DEFAULT).await.unwrap() > before);
    assert_eq!(world.elapsed() - began, ms(4));
    assert_eq!(node.events(), [(ClockSteppedBack, Some(5)), (Paused, Some(4)), (Resumed, Some(0))]);
}

#[tokio::test(start_paused = true)]
async fn refusal_comes_at_once_and_says_when_service_resumes() {
    for (policy, size, shown) in
        [("wait", MINUTE, "1m"), ("reject", MINUTE, "1m"), ("reject", ms(5), "5ms")]
    {
        let (world, node, before) = issuing(&format!("max-lead=0 on-rollback={policy}")).await;
        sleep(ms(1)).await;
        node.machine.step_back(size + ms(1));
        let began = world.elapsed();
        let words = [&*format!("{shown} behind"), &*format!("resumes in {shown}")];
        let refusal = assert_refused(node.draw(DEFAULT).await, ErrorKind::ClockBehind, &words);
        assert_eq!((world.elapsed(), refusal.retry_after()), (began, Some(size)));
        assert!(node.health(DEFAULT).problem.is_some());

        sleep(size).await;
        assert!(node.draw(DEFAULT).await.unwrap() > before);
        assert_eq!([Paused, Resumed].map(|kind| node.count_of(kind)), [1, 1]);
        assert_eq!(node.health(DEFAULT).problem, None);
    }
}

#[tokio::test(start_paused = true)]
async fn rebind_moves_to_another_worker_at_the_new_time() {
    let (_world, node, before) = issuing("").await;
    node.machine.step_back(HOUR);
    let after = trickle(&node, DEFAULT, 1, ms(1)).await[0];
    assert_eq!((worker(before), worker(after)), (0, 1));
    assert_eq!(time_ms(after), node.machine.now_ms());
}

#[tokio::test(start_paused = true)]
async fn pinned_worker_pauses_where_another_would_rebind() {
    let (_world, node, before) = issuing("worker=7").await;
    node.machine.step_back(HOUR);
    sleep(ms(1)).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::ClockBehind, &["max-lead is 15m"]);
    node.machine.correct_clock();
    assert!(node.draw(DEFAULT).await.unwrap() > before);
}

#[tokio::test(start_paused = true)]
async fn clock_that_swings_needs_only_two_workers() {
    let (world, node, _) = issuing("").await;
    for _ in 0..50 {
        node.machine.step_back(HOUR);
        trickle(&node, DEFAULT, 3, secs(1)).await;
        node.machine.correct_clock();
        trickle(&node, DEFAULT, 3, secs(1)).await;
    }
    assert_eq!((node.count_of(Rebound), world.database.slots(DEFAULT).len()), (50, 2));
}

#[tokio::test(start_paused = true)]
async fn clock_that_keeps_falling_leaves_half_the_pool_alone() {
    let (world, node) = running("few", snowflake("time:41,worker:3,sequence:12"), "").await;
    node.draw("few").await.unwrap();
    for fall in 1..=20 {
        node.machine.step_back(HOUR);
        sleep(secs(1)).await;
        assert_eq!(node.draw("few").await.is_ok(), fall <= 4, "fall {fall}");
    }
    assert_eq!(world.database.slots("few").len(), 5);
    let mut others = Vec::new();
    for _ in 0..7 {
        others.push(world.start(Settings::new()).await);
        others.last().unwrap().draw("few").await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn restart_with_the_clock_behind_repeats_nothing() {
    for world in [World::new, World::on_one_machine] {
        for (is_clean, text) in [(true, "worker=3"), (false, "worker=3"), (true, ""), (false, "")] {
            let world = world(0);
            let (machine, text) = (world.machine("host"), format!("sequence-start=zero {text}"));
            let node = world.start_on(&machine, settings(&text)).await;
            let mut ids = trickle(&node, DEFAULT, 300, ms(10)).await;
            if is_clean {
                node.stop().await
            } else {
                node.crash()
            }

            machine.step_back(secs(2));
            let node = world.start_on(&machine, settings(&text)).await;
            ids.extend(trickle(&node, DEFAULT, 300, ms(10)).await);
            assert!(!is_clean || steps_back(&ids) == 0, "{text}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn strict_start_behind_the_stores_last_activity_is_refused() {
    let world = World::on_one_machine(0);
    let strict = || settings("max-lead=0 on-rollback=reject");
    let node = world.start(strict()).await;
    let before = node.draw(DEFAULT).await.unwrap();
    node.stop().await;
    world.database.machine.step_back(MINUTE);

    let node = world.start(strict()).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::ClockBehind, &["resumes in 59s"]);
    sleep(MINUTE).await;
    assert!(node.draw(DEFAULT).await.unwrap() > before);
}

#[tokio::test(start_paused = true)]
async fn fallback_serves_while_the_clock_is_wrong_and_is_told_apart() {
    let definition = Definition::new(Kind::Snowflake).with_fallback(true);
    let (_world, node) = running("hybrid", definition.clone(), "").await;
    let before = node.draw("hybrid").await.unwrap();
    node.machine.step_back(HOUR);
    let during = trickle(&node, "hybrid", 50, ms(100)).await;
    assert!(node.health("hybrid").is_on_fallback);
    assert!(during.iter().all(|&id| definition.decode(id).unwrap().is_fallback()));
    assert_eq!((steps_back(&during), time_ms(during[0])), (0, time_ms(before) + 1));

    node.machine.correct_clock();
    let after = *trickle(&node, "hybrid", 50, ms(100)).await.last().unwrap();
    assert!(!definition.is_fallback_id(before) && !definition.is_fallback_id(after));
    assert_eq!(time_ms(after), node.machine.now_ms());
    assert_eq!([FallbackStarted, FallbackEnded].map(|kind| node.count_of(kind)), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn fallback_does_not_flap_with_the_clock() {
    let (_world, node) = running("hybrid", Definition::snowflake().with_fallback(true), "").await;
    node.draw("hybrid").await.unwrap();
    for _ in 0..20 {
        node.machine.step_back(HOUR);
        trickle(&node, "hybrid", 5, ms(300)).await;
        node.machine.correct_clock();
        trickle(&node, "hybrid", 5, ms(300)).await;
    }
    assert_eq!([FallbackStarted, FallbackEnded].map(|kind| node.count_of(kind)), [1, 0]);
}

#[tokio::test(start_paused = true)]
async fn no_node_can_take_the_fallbacks_worker() {
    let definition = snowflake("time:41,worker:1,sequence:12").with_fallback(true);
    let (world, _first) = running("hybrid", definition, "").await;
    let second = world.start(Settings::new()).await;
    assert_refused(second.draw("hybrid").await, ErrorKind::WorkerUnavailable, &["of the 1"]);
    let pinned = world.start(settings("worker=1")).await;
    assert_refused(pinned.draw("hybrid").await, ErrorKind::InvalidInput, &["0 to 0"]);
}

#[tokio::test(start_paused = true)]
async fn segment_on_rollback_needs_a_fallback() {
    let node = World::new(0).start(Settings::new().on_rollback(OnRollback::Segment)).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::InvalidInput, &["without a fallback"]);
}

#[tokio::test(start_paused = true)]
async fn claim_that_a_rollback_overtakes_is_given_up_for_another_slot() {
    for fate in [Fate::RequestLost, Fate::ReplyLost] {
        let world = World::on_one_machine(0);
        let machine = world.machine("host");
        machine.step_forward(HOUR);
        let first = world.start(Settings::new()).await;
        first.draw(DEFAULT).await.unwrap();
        first.stop().await;

        let node = world.start(Settings::new()).await;
        node.link.doom_next_reservation(fate);
        let correct = async {
            sleep(ms(500)).await;
            machine.correct_clock();
        };
        let id = futures_util::future::join(node.draw(DEFAULT), correct).await.0.unwrap();
        assert_eq!((worker(id), time_ms(id)), (1, world.now_ms()));
        assert!(world.elapsed() < secs(2));
        assert!(world.database.slots(DEFAULT)[0].holder.is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn ids_go_on_rising_across_restarts_while_the_stores_own_clock_is_behind() {
    for draws_after_the_step in [0, 20] {
        let world = World::on_one_machine(0);
        let mut node = world.start(Settings::new()).await;
        let mut ids = trickle(&node, DEFAULT, 5, secs(1)).await;
        node.machine.step_back(secs(120));
        for _ in 0..3 {
            ids.extend(trickle(&node, DEFAULT, draws_after_the_step, ms(100)).await);
            node.stop().await;
            node = world.start(Settings::new()).await;
            ids.push(node.draw(DEFAULT).await.unwrap());
        }
        assert_eq!(steps_back(&ids), 0);
        sleep(secs(121)).await;
        node.stop().await;
        assert!(world.database.record("slots/default/0")["masked_ms"].is_i64());
    }
}
