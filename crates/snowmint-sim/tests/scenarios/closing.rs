//! Opening may wait for good, and closing never does.

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn closing_has_a_fixed_bound_on_a_slow_store_and_leaves_every_slot_free() {
    // One namespace's slots are released one after another.
    let (world, node, _) = issuing("worker-count=16").await;
    node.link.set_round_trip(ms(1400));
    let began = world.elapsed();
    node.mint.close_async().await.unwrap();
    assert!(world.elapsed() - began <= secs(8), "{:?}", world.elapsed() - began);

    let successor = world.start(Settings::new()).await;
    let status = successor.mint.status_async(DEFAULT).await.unwrap();
    assert!(status.slots.iter().any(|slot| slot.holder.is_some()), "there was time for all");
    assert_eq!(status.workers_used, Some(0));
    successor.draw(DEFAULT).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn closing_has_the_same_bound_behind_renewals_that_an_outage_has_queued() {
    let world = World::new(0);
    let node = world.start(Settings::new()).await;
    for name in (0..200).map(|index| format!("tenant-{index}")) {
        node.mint.create_async(&name, Definition::snowflake()).await.unwrap();
        node.draw(&name).await.unwrap();
    }
    node.link.set_weather(Weather::Silent);
    sleep(MINUTE).await;
    let began = world.elapsed();
    assert_refused(node.mint.close_async().await, ErrorKind::StoreUnavailable, &["not released"]);
    assert!(world.elapsed() - began <= secs(8), "{:?}", world.elapsed() - began);
}

#[tokio::test(start_paused = true)]
async fn start_can_wait_for_good() {
    let world = World::new(0);
    let (machine, link) = (world.machine("patient"), world.link());
    link.set_weather(Weather::Silent);
    let heal = async {
        sleep(25 * HOUR).await;
        link.set_weather(Weather::Clear);
    };
    let opening =
        world.open(&machine, link.clone(), settings("start-timeout=forever store-timeout=1h"));
    let (node, ()) = futures_util::future::join(opening, heal).await;
    node.unwrap().draw(DEFAULT).await.unwrap();
}
