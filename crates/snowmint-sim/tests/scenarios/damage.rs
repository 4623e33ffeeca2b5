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
