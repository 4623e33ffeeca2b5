//! Gaps, and the operator's changes that a loss takes with it or that follow one.

use super::*;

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
