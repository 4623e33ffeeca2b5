use serde_json::{Value, json};
use snowmint_server::schemas::{Decoded, Namespace, Snapshot, Status, StoreStatus};

use crate::support::Node;

#[test]
fn creating_twice_is_harmless_unless_the_definitions_differ() {
    let node = Node::start();
    let put = |body| node.call("PUT /v1/namespaces/events", &[], body);
    let body = r#"{"layout":"twitter","tick":"10ms","epoch":"2025-01-01","fallback":true}"#;
    let definition = put(body).read::<Status>(201).namespace.definition;
    assert_eq!((definition.tick_ms, definition.epoch_ms), (Some(10), Some(1_735_689_600_000)));
    assert_eq!(definition.fallback, Some(true));
    put(body).read::<Status>(200);
    put("").refused(409, "conflict", "standard");

    let of_highest_worker = node.get(&format!("/v1/decode/events/{}", 1023 << 12));
    assert_eq!(of_highest_worker.read::<Decoded>(200).fallback, Some(true));
}

#[test]
fn js_safe_alone_chooses_the_js_layout() {
    let status: Status =
        Node::start().call("PUT /v1/namespaces/web", &[], r#"{"js_safe":true}"#).read(201);
    assert_eq!(status.namespace.definition.preset.as_deref(), Some("js"));
}

#[test]
fn a_bad_definition_is_refused_with_its_cause() {
    let node = Node::start();
    for (body, detail) in [
        ("kind=segment", "cannot read the JSON body"),
        ("[]", "expected a map"),
        (r#"{"knd":"segment"}"#, "unknown field `knd`"),
        (r#"{"kind":"segment","step":-1}"#, "step: invalid value"),
        (r#"{"kind":"segment","start":1e18}"#, "start: invalid type"),
        (r#"{"kind":"counter","tick":"1s"}"#, "does not apply to a counter"),
        (r#"{"layout":"time:60,sequence:12"}"#, "72"),
    ] {
        node.call("PUT /v1/namespaces/new", &[], body).refused(400, "invalid-input", detail);
    }
    node.get("/v1/namespaces/new").refused(404, "unknown-namespace", "new");
}

#[test]
fn a_namespace_is_altered_advanced_and_retired() {
    let node = Node::start();
    let status: Status = node.call("PATCH /v1/namespaces/orders", &[], r#"{"step":50}"#).read(200);
    assert_eq!(status.namespace.definition.step, Some(50));
    assert_eq!(node.get("/v1/ids/orders").ids(), [1]);

    let advanced = node.call("POST /v1/namespaces/orders/advance", &[], r#"{"past":"5000000"}"#);
    assert_eq!(advanced.read::<Value>(200), json!({"lagging_nodes": []}));
    assert!(node.get("/v1/ids/orders").ids()[0] > 5_000_000);

    node.call("POST /v1/namespaces/orders/retire", &[], "").read::<Value>(200);
    node.get("/v1/ids/orders").refused(409, "retired", "orders");
    let listed = node.get("/v1/namespaces").read::<Value>(200)["namespaces"].take();
    let listed: Vec<Namespace> = serde_json::from_value(listed).unwrap();
    let listed: Vec<_> = listed.iter().map(|it| (&*it.name, it.is_retired)).collect();
    assert_eq!(listed, [("default", false), ("invoices", false), ("orders", true)]);
}

#[test]
fn the_node_is_shown_as_the_holder_of_its_slot() {
    let node = Node::start();
    node.get("/v1/ids/default?count=7").ids();
    let snapshot: Snapshot = node.get("/v1/node").read(200);
    assert_eq!(snapshot.namespaces[0].issued, 7);
    let status: Status = node.get("/v1/namespaces/default").read(200);
    assert_eq!(status.slots[0].holder.as_ref(), Some(&snapshot.node));
    let store: StoreStatus = node.get("/v1/store").read(200);
    assert_eq!((&store.id, &store.nodes[0].label), (&snapshot.store.id, &snapshot.node));
}
