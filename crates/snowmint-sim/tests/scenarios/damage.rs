//! A store whose numbers were edited by hand. Nodes may refuse, and must neither panic nor hang.

use serde_json::Value;
use snowmint::__private::{MintExt, store::Store};
use snowmint_sim::simulate;

use crate::support::*;

const NAME: &str = "ids";

fn definitions() -> [Definition; 5] {
    [
        Definition::snowflake().with_fallback(true),
        snowflake("js").with_once(true),
        Definition::segment(),
        Definition::segment().with_js_safe(true),
        Definition::counter(),
    ]
}

/// A world in which a node has issued from the namespace, and is still running.
async fn used(definition: &Definition) -> (World, Node) {
    let (world, node) = running(NAME, definition.clone(), "").await;
    node.draw(NAME).await.unwrap();
    (world, node)
}

/// Sets a field, if the record and the field exist.
async fn edit(store: &dyn Store, key: &str, field: &str, value: u64) {
    while let Some(record) = store.read(&[key.to_owned()]).await.unwrap().remove(0) {
        let mut body: Value = serde_json::from_str(&record.body).unwrap();
        let Some(place) = body.pointer_mut(field) else { return };
        *place = value.into();
        if store.write(key, Some(record.version), &body.to_string()).await.unwrap().is_some() {
            return;
        }
    }
}

/// Has the running node and a new one do all that they can. Each ID that comes is audited.
async fn exercise(world: &World, running: Node) {
    let machine = world.machine("newcomer");
    let newcomer = world.open(&machine, world.link(), settings("start-timeout=1s")).await;
    for node in newcomer.into_iter().chain([running]) {
        node.draw(NAME).await.ok();
        node.mint.status_async(NAME).await.ok();
        node.mint.reserve_async(NAME, 1).await.ok();
        node.mint.advance_async(NAME, Id::default()).await.ok();
        node.machine.step_back(HOUR);
        node.fill(NAME, 3).await.ok();
        node.mint.close_async().await.ok();
    }
}

#[test]
fn extreme_number_in_any_record_panics_nobody() {
    let fields = [
        ("store", "/revision"),
        ("slots/ids/0", "/until"),
        ("namespaces/ids", "/edits"),
        ("namespaces/ids", "/floor"),
        ("namespaces/ids", "/start"),
        ("namespaces/ids", "/step"),
        ("namespaces/ids", "/max_step"),
        ("namespaces/ids", "/layout/tick_ms"),
    ];
    for definition in definitions() {
        for (key, field) in fields {
            for value in [i64::MAX as u64, u64::MAX] {
                println!("{definition}: {key}{field} = {value}");
                simulate(async {
                    let (world, node) = used(&definition).await;
                    edit(&*node.link, key, field, value).await;
                    exercise(&world, node).await;
                });
            }
        }
    }
}

#[test]
fn extreme_counter_panics_nobody() {
    for definition in definitions() {
        for key in ["ids/ids", "workers/ids"] {
            for value in [i64::MAX - 1, i64::MAX] {
                println!("{definition}: {key} = {value}");
                simulate(async {
                    let (world, node) = used(&definition).await;
                    node.link.raise(key, value).await.unwrap();
                    exercise(&world, node).await;
                });
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn change_that_running_nodes_could_not_hear_of_is_refused() {
    for (key, field) in [("store", "/revision"), ("namespaces/ids", "/edits")] {
        let (_world, node) = used(&Definition::segment()).await;
        edit(&*node.link, key, field, u64::MAX).await;
        assert_refused(node.mint.retire_async(NAME).await, ErrorKind::StoreRefused, &[key]);
    }
}

#[tokio::test(start_paused = true)]
async fn range_of_every_id_there_is_gets_a_refusal() {
    let world = World::new(0);
    world.create(NAME, Definition::counter().with_start(0)).await;
    let node = world.start(Settings::new()).await;
    assert_refused(node.mint.reserve_async(NAME, 1 << 63).await, ErrorKind::Exhausted, &[]);
}

async fn spoil(store: &dyn Store, key: &str) {
    let version = store.read(&[key.to_owned()]).await.unwrap().remove(0).map(|it| it.version);
    store.write(key, version, "{").await.unwrap().unwrap();
}

async fn named_by_check(node: &Node) -> Vec<String> {
    let findings = node.mint.check_async().await.unwrap().into_iter();
    findings.map(|it| format!("{it:?}")).filter(|it| it.contains("cannot be read")).collect()
}

#[tokio::test(start_paused = true)]
async fn damaged_slot_is_passed_over_for_good_and_named() {
    let (world, holder, _) = issuing("").await;
    edit(&*holder.link, "slots/default/0", "/pinned", 7).await;
    let newcomer = world.start(Settings::new()).await;
    assert_eq!(worker(newcomer.draw(DEFAULT).await.unwrap()), 1);
    // Its holder finishes what it was granted, and moves on.
    let ids = trickle(&holder, DEFAULT, 30, secs(1)).await;
    assert_eq!(worker(ids[29]), 2);

    sleep(HOUR).await;
    let status = newcomer.mint.status_async(DEFAULT).await.unwrap();
    assert!(status.slots[0].is_damaged && status.workers_used == Some(3), "{status:?}");
    let named = named_by_check(&newcomer).await;
    assert!(named.len() == 1 && named[0].contains("slots/default/0"), "{named:?}");
    let pinned = world.start(settings("worker=0")).await;
    assert_refused(pinned.draw(DEFAULT).await, ErrorKind::WorkerUnavailable, &["damaged"]);
}

#[tokio::test(start_paused = true)]
async fn node_with_a_damaged_heartbeat_counts_as_alive_and_lagging_until_it_writes_anew() {
    let (world, holder, id) = issuing("").await;
    let newcomer = world.start(Settings::new()).await;
    let key = format!("nodes/{}", holder.link.list("nodes").await.unwrap()[0]);
    holder.link.set_weather(Weather::Refusing);
    spoil(&*newcomer.link, &key).await;

    assert_eq!(worker(newcomer.draw(DEFAULT).await.unwrap()), 1);
    assert!(newcomer.mint.status_async(DEFAULT).await.unwrap().slots[0].is_live);
    assert!(named_by_check(&newcomer).await[0].contains(&key));
    let lagging = newcomer.mint.advance_async(DEFAULT, id).await.unwrap().lagging_nodes;
    assert!(lagging.len() == 1 && lagging[0].contains(&key), "{lagging:?}");

    holder.link.set_weather(Weather::Clear);
    sleep(secs(5)).await;
    assert_eq!(named_by_check(&newcomer).await, [""; 0]);
    assert_eq!(holder.count_of(StoreWentBack), 0);
}
