//! A store that is away, restored or replaced.

use futures_util::future::join_all;

use snowmint::__private::MintExt;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn settled_node_rides_out_an_outage_of_nearly_its_reserve() {
    let (_world, node, _) = issuing("").await;
    sleep(2 * MINUTE).await;
    node.link.set_weather(Weather::Refusing);
    trickle(&node, DEFAULT, 53, secs(10)).await;
    sleep(2 * MINUTE).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::StoreUnavailable, &[]);
    assert!(node.health(DEFAULT).problem.is_some());

    node.link.set_weather(Weather::Clear);
    trickle(&node, DEFAULT, 2, secs(1)).await;
    assert_eq!(node.events(), [(StoreFailing, None), (StoreRecovered, None)]);
}

#[tokio::test(start_paused = true)]
async fn first_id_comes_within_two_seconds_whenever_an_outage_ends() {
    for weather in [Weather::Silent, Weather::Refusing] {
        for outage_ms in (20_000..23_000).step_by(100) {
            let (world, node, _) = issuing("").await;
            node.link.set_weather(weather);
            sleep(ms(outage_ms)).await;
            node.link.set_weather(Weather::Clear);
            let healed_at = world.elapsed();
            node.draw(DEFAULT).await.unwrap();
            assert!(world.elapsed() - healed_at < secs(2), "{weather:?} {outage_ms}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_call_waits_longer_than_max_wait() {
    let (world, node) = running("tickets", Definition::counter(), "max-wait=700ms").await;
    node.link.set_weather(Weather::Silent);
    let began = world.elapsed();
    assert!(node.draw("tickets").await.is_err());
    assert_eq!(world.elapsed() - began, ms(700));
}

#[tokio::test(start_paused = true)]
async fn node_repeats_nothing_when_its_counter_is_restored() {
    for definition in [Definition::segment().with_step(10).with_max_step(10), Definition::counter()]
    {
        let world = World::new(0);
        world.database.keep_log();
        world.create("orders", definition).await;
        let node = world.start(Settings::new()).await;
        let mut ids = trickle(&node, "orders", 5, ms(1)).await;
        let backup = world.database.back_up();
        ids.extend(trickle(&node, "orders", 50, ms(1)).await);
        world.database.restore(backup);
        ids.extend(trickle(&node, "orders", 50, ms(1)).await);

        assert_eq!(steps_back(&ids), 0);
        assert_eq!(node.events(), [(StoreWentBack, None), (NewGeneration, None)]);
        let newcomer = world.start(Settings::new()).await;
        assert!(newcomer.draw("orders").await.unwrap() > ids[104]);
    }
}

#[tokio::test(start_paused = true)]
async fn idle_node_notices_a_restore_and_writes_its_slot_again() {
    let world = World::new(0);
    world.database.keep_log();
    let node = world.start(Settings::new()).await;
    node.draw(DEFAULT).await.unwrap();
    let backup = world.database.back_up();
    sleep(2 * MINUTE).await;
    let granted_until = world.database.slots(DEFAULT)[0].until;
    world.database.restore(backup);
    sleep(secs(3)).await;
    assert_eq!(node.count_of(StoreWentBack), 1);
    assert!(world.database.slots(DEFAULT)[0].until >= granted_until);
}

#[tokio::test(start_paused = true)]
async fn node_stops_when_its_store_is_replaced() {
    for is_created_anew in [false, true] {
        let (world, node, _) = issuing("").await;
        world.database.wipe();
        if is_created_anew {
            world.start(Settings::new()).await;
        }
        sleep(secs(3)).await;
        assert_refused(node.draw(DEFAULT).await, ErrorKind::StoreRefused, &["emptied or replaced"]);
    }
}

#[tokio::test(start_paused = true)]
async fn unknown_names_do_not_flood_the_store() {
    let (world, node, _) = issuing("").await;
    let (calls_before, began) = (node.link.traffic().calls, world.elapsed());
    let ask = async |caller| {
        for attempt in 0..20 {
            let refusal = node.draw(&format!("no-{caller}-{attempt}")).await.unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::UnknownNamespace);
        }
    };
    join_all((0..200).map(ask)).await;
    let calls = node.link.traffic().calls - calls_before;
    assert!(calls <= 25 && world.elapsed() - began >= ms(380), "{calls} calls for 4,000 names");
    assert_eq!(node.mint.snapshot().namespaces.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn node_releases_nothing_into_a_store_that_replaced_its_own() {
    let (world, old, _) = issuing("").await;
    world.database.wipe();
    let new = world.start(Settings::new()).await;
    sleep(secs(3)).await;
    let calls_before = old.link.traffic().calls;
    new.draw(DEFAULT).await.unwrap();
    let link = old.link.clone();
    old.stop().await;
    // All that it sends is the removal of its heartbeat.
    assert_eq!(link.traffic().calls - calls_before, 1);
    assert_eq!(new.mint.status_async(DEFAULT).await.unwrap().workers_used, Some(1));
}

#[tokio::test(start_paused = true)]
async fn generator_refuses_while_its_namespace_is_unreadable_and_then_goes_on() {
    let (world, node) = running("orders", Definition::segment(), "").await;
    let orders = node.generator("orders").await.unwrap();
    let first = orders.next_id_async().await.unwrap();
    let (store, key) = (node.mint.store(), "namespaces/orders");
    let good = store.read(&[key.to_owned()]).await.unwrap().remove(0).unwrap();
    let spoilt = store.write(key, Some(good.version), "{}").await.unwrap();
    _ = world.start(Settings::new()).await.mint.retire_async(DEFAULT).await.unwrap();
    assert_refused(orders.next_id_async().await, ErrorKind::StoreRefused, &["cannot be read"]);

    store.write(key, spoilt, &good.body).await.unwrap();
    sleep(secs(1)).await;
    assert!(orders.next_id_async().await.unwrap() > first);
}

#[tokio::test(start_paused = true)]
async fn namespace_that_is_not_even_json_keeps_no_other_from_following_a_change() {
    let (world, node) = running("orders", Definition::segment(), "").await;
    node.draw(DEFAULT).await.unwrap();
    let (store, key) = (node.mint.store(), "namespaces/orders");
    let good = store.read(&[key.to_owned()]).await.unwrap().remove(0).unwrap();
    store.write(key, Some(good.version), "orders").await.unwrap();
    let operator = world.start(Settings::new()).await;
    assert_eq!(operator.mint.retire_async(DEFAULT).await.unwrap().lagging_nodes, [""; 0]);
    assert_refused(node.draw(DEFAULT).await, ErrorKind::Retired, &[]);
    assert_refused(node.draw("orders").await, ErrorKind::StoreRefused, &["cannot be read"]);
}

#[tokio::test(start_paused = true)]
async fn first_generator_waits_out_an_outage_shorter_than_start_timeout() {
    let node = World::new(0).start(Settings::new()).await;
    node.link.set_weather(Weather::Refusing);
    let heal = async {
        sleep(secs(20)).await;
        node.link.set_weather(Weather::Clear);
    };
    futures_util::future::join(node.draw(DEFAULT), heal).await.0.unwrap();
}
