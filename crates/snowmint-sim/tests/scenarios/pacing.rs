//! Full ticks, the start of a sequence, several workers, and a layout's end.

use snowmint::Shards;

use crate::support::*;

/// 16 IDs a tick.
const SMALL: &str = "time:41,worker:4,sequence:4";

async fn drain(node: &Node) -> Vec<Id> {
    let mut ids = Vec::new();
    while let Ok(id) = node.try_draw("small").await {
        ids.push(id);
    }
    ids
}

async fn small(text: &str) -> (World, Node) {
    running("small", snowflake(SMALL), &format!("sequence-start=zero {text}")).await
}

#[tokio::test(start_paused = true)]
async fn borrow_runs_ahead_by_max_borrow_and_then_waits() {
    let (world, node) = small("max-borrow=50ms").await;
    assert_eq!(drain(&node).await.len(), 51 * 16);
    let began = world.elapsed();
    node.draw("small").await.unwrap();
    assert_eq!((world.elapsed() - began, node.health("small").lead_ms), (ms(1), Some(50)));
    assert_eq!(node.events(), []);
}

#[tokio::test(start_paused = true)]
async fn wait_and_async_spin_never_run_ahead() {
    for policy in ["wait", "spin"] {
        let (world, node) = small(&format!("on-exhaustion={policy}")).await;
        let began = world.elapsed();
        node.fill("small", 10 * 16).await.unwrap();
        assert_eq!((world.elapsed() - began, node.health("small").lead_ms), (ms(9), Some(0)));
    }
}

#[tokio::test(start_paused = true)]
async fn error_refuses_a_full_tick_and_says_when_the_next_is() {
    let (_world, node) = small("on-exhaustion=error").await;
    assert_eq!(drain(&node).await.len(), 16);
    let refusal = assert_refused(node.draw("small").await, ErrorKind::WouldBlock, &["next tick"]);
    sleep(refusal.retry_after().unwrap()).await;
    assert_eq!(drain(&node).await.len(), 16);
}

#[tokio::test(start_paused = true)]
async fn node_that_inherits_a_lead_does_not_find_its_first_tick_full() {
    let (world, node) = running("seconds", snowflake("js"), "worker=0").await;
    sleep(MINUTE).await;
    node.crash();
    let heir = world.start(settings("worker=0 on-exhaustion=error")).await;
    heir.draw("seconds").await.unwrap();
    assert!(heir.health("seconds").lead_ms > Some(30_000));
}

#[tokio::test(start_paused = true)]
async fn batch_that_could_never_be_served_is_refused_at_once() {
    let (world, node) = small("").await;
    let began = world.elapsed();
    assert_refused(node.fill("small", 100_000).await, ErrorKind::InvalidInput, &["96016"]);
    assert_eq!((world.elapsed(), node.health("small").issued), (began, 0));
}

#[tokio::test(start_paused = true)]
async fn sequence_starts_where_the_setting_says() {
    let sequences = async |start| {
        let (_world, node) = running(DEFAULT, Definition::snowflake(), start).await;
        let ids = trickle(&node, DEFAULT, 2000, ms(3)).await;
        ids.into_iter().map(|id| id.as_u64() % 4096).collect::<Vec<_>>()
    };
    assert_eq!(sequences("sequence-start=zero").await, [0; 2000]);
    assert_eq!(sequences("sequence-start=carry").await, Vec::from_iter(0..2000));
    assert_eq!(sequences("sequence-start=random:10").await.iter().max(), Some(&9));
    assert!((1016..1024).contains(sequences("").await.iter().max().unwrap()));
}

#[tokio::test(start_paused = true)]
async fn random_start_costs_nothing_after_a_full_tick() {
    let (_world, node) = running("small", snowflake(SMALL), "max-borrow=50ms").await;
    let ids = drain(&node).await;
    assert_eq!(ids.len() as u64, 51 * 16 - ids[0].as_u64() % 16);
}

#[tokio::test(start_paused = true)]
async fn several_workers_multiply_the_rate_and_ids_still_rise() {
    let (_world, node) = small("worker-count=3 on-exhaustion=wait").await;
    let mut ids = Vec::new();
    for _ in 0..10 {
        ids.extend(drain(&node).await);
        sleep(ms(1)).await;
    }
    assert_eq!((ids.len(), steps_back(&ids)), (10 * 3 * 16, 0));
    assert_eq!(node.health("small").workers, [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn several_workers_are_refused_where_ids_would_not_rise() {
    let world = World::new(0);
    world.create("sony", snowflake("sonyflake")).await;
    let node = world.start(settings("worker-count=2")).await;
    assert_refused(node.draw("sony").await, ErrorKind::InvalidInput, &["time, worker, sequence"]);
}

#[tokio::test(start_paused = true)]
async fn last_tick_is_served_and_the_next_refused_on_every_path() {
    for mode in ["", "cache=on"] {
        let end_ms = START_MS + 2_000;
        let layout = "time:40,worker:10,sequence:13".parse::<Layout>().unwrap();
        let layout = layout.with_epoch_ms(end_ms - (1 << 40)).unwrap();
        let definition = Definition::snowflake().with_layout(layout.clone());
        let (world, node) = running("ending", definition, mode).await;
        assert_eq!(node.count_of(NearEnd), 1);
        sleep(ms((end_ms - 1 - world.now_ms()) as u64)).await;
        let last = node.draw("ending").await.unwrap();
        assert_eq!(layout.decode(last).tick(), layout.ticks() - 1);

        sleep(secs(1)).await;
        let generator = node.generator("ending").await.unwrap();
        let routed = generator.routed(Shards::new(2, "1").unwrap()).unwrap();
        for result in [
            generator.try_next_id(),
            generator.next_id_async().await,
            generator.local().try_next_id(),
            routed.next_id_async().await,
            node.fill("ending", 2).await.map(|ids| ids[0]),
            world.start(Settings::new()).await.draw("ending").await,
        ] {
            assert_refused(result, ErrorKind::Exhausted, &["ran out at 2027-01-15T08:00:02Z"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn layouts_end_is_warned_of_a_year_ahead() {
    let layout = "time:40,worker:10,sequence:13".parse::<Layout>().unwrap();
    let layout = layout.with_epoch_ms(START_MS + 367 * 86_400_000 - (1 << 40)).unwrap();
    let (world, node) = running("ending", Definition::snowflake().with_layout(layout), "").await;
    assert_eq!(node.count_of(NearEnd), 0);
    world.suspend_for(25 * HOUR);
    trickle(&node, "ending", 5, secs(1)).await;
    assert_eq!(node.count_of(NearEnd), 1);
}

#[tokio::test(start_paused = true)]
async fn layout_that_has_run_out_is_refused_with_the_date() {
    let layout = "time:31,worker:10,sequence:12".parse::<Layout>().unwrap();
    let definition =
        Definition::snowflake().with_layout(layout.with_epoch_ms(1_514_764_800_000).unwrap());
    let node = World::new(0).start(Settings::new()).await;
    assert_refused(
        node.mint.create_async("old", definition).await,
        ErrorKind::Exhausted,
        &["2018-01-25"],
    );
}
