use serde_json::json;

use crate::support::Node;

#[test]
fn creating_twice_is_harmless_unless_the_definitions_differ() {
    let node = Node::start();
    let put = |body| node.call("PUT /v1/namespaces/events", &[], body);
    let body = r#"{"layout":"twitter","tick":"10ms","epoch":"2025-01-01","fallback":true}"#;
    let definition = put(body).json(201)["namespace"]["definition"].take();
    assert_eq!([&definition["tick_ms"], &definition["epoch_ms"]], [10_i64, 1_735_689_600_000]);
    assert_eq!(definition["fallback"], true);
    put(body).json(200);
    put("").refused(409, "conflict", "standard");

    let of_highest_worker = node.get(&format!("/v1/decode/events/{}", 1023 << 12));
    assert_eq!(of_highest_worker.json(200)["fallback"], true);
}

#[test]
fn a_worker_range_is_shown_and_binds_the_server() {
    let node = Node::start();
    let status =
        node.call("PUT /v1/namespaces/high", &[], r#"{"worker_range":"512 - 1023"}"#).json(201);
    assert_eq!(status["namespace"]["definition"]["worker_range"], "512-1023");
    assert_eq!(node.get("/v1/ids/high").ids()[0] >> 12 & 1023, 512);
}

#[test]
fn js_safe_alone_chooses_the_js_layout() {
    let status = Node::start().call("PUT /v1/namespaces/web", &[], r#"{"js_safe":true}"#).json(201);
    assert_eq!(status["namespace"]["definition"]["preset"], "js");
}

#[test]
fn a_bad_definition_is_refused_with_its_cause() {
    let node = Node::start();
    for (body, detail) in [
        ("kind=segment", "cannot read the JSON body"),
        ("[]", "expected a map"),
        (r#"{"knd":"segment"}"#, "unknown field `knd`"),
        (r#"{"kind":"segment","step":-1}"#, "step: -1"),
        (r#"{"kind":"segment","start":1e18}"#, "start: invalid type"),
        (r#"{"kind":"counter","tick":"1s"}"#, "does not apply to a counter"),
        (r#"{"layout":"time:60,sequence:12"}"#, "72"),
    ] {
        node.call("PUT /v1/namespaces/new", &[], body).refused(400, "invalid-input", detail);
    }
    let counter = r#"{"kind":"counter"}"#;
    node.call("PUT /v1/namespaces/new?start=5", &[], counter).refused(
        400,
        "invalid-input",
        "query",
    );
    node.get("/v1/namespaces/new").refused(404, "unknown-namespace", "new");
}

#[test]
fn a_namespace_is_altered_advanced_and_retired() {
    let node = Node::start();
    let status = node.call("PATCH /v1/namespaces/orders", &[], r#"{"step":50}"#).json(200);
    assert_eq!(status["namespace"]["definition"]["step"], 50);
    assert_eq!(node.get("/v1/ids/orders").ids(), [1]);

    let advanced = node.call("POST /v1/namespaces/orders/advance", &[], r#"{"past":"5000000"}"#);
    assert_eq!(advanced.json(200), json!({"lagging_nodes": []}));
    assert!(node.get("/v1/ids/orders").ids()[0] > 5_000_000);

    node.call("POST /v1/namespaces/orders/retire", &[], "").json(200);
    node.get("/v1/ids/orders").refused(409, "retired", "orders");
    let listed = node.get("/v1/namespaces").json(200)["namespaces"].take();
    let listed = listed.as_array().unwrap().iter().map(|it| [&it["name"], &it["is_retired"]]);
    let expected = json!([["default", false], ["invoices", false], ["orders", true]]);
    assert_eq!(json!(listed.collect::<Vec<_>>()), expected);
}

#[test]
fn the_node_is_shown_as_the_holder_of_its_slot() {
    let node = Node::start();
    node.get("/v1/ids/default?count=7").ids();
    let snapshot = node.get("/v1/node").json(200);
    assert_eq!(snapshot["namespaces"][0]["issued"], 7);
    let status = node.get("/v1/namespaces/default").json(200);
    assert_eq!(status["slots"][0]["holder"], snapshot["node"].as_str().unwrap());
    let store = node.get("/v1/store").json(200);
    assert_eq!(store["id"], snapshot["store"]["id"].as_str().unwrap());
    assert_eq!(store["nodes"][0]["label"], snapshot["node"]);
}
