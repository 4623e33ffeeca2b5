//! A node with many idle namespaces.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::Value;
use snowmint::Definition;

use crate::support::{ADMIN, Node, SHOP, eventually};

fn open_idle(node: &Node, count: usize, definition: &Definition) {
    for name in (0..count).map(|index| format!("idle-{index:04}")) {
        node.mint.create(&name, definition.clone()).unwrap();
        node.mint.generator(&name).unwrap();
    }
}

#[test]
fn probes_and_scrapes_pass_over_idle_namespaces() {
    let node = Node::start();
    open_idle(&node, 1200, &Definition::counter());
    node.get("/v1/ids/orders").ids();

    let readings = node.clock.readings.load(SeqCst);
    assert_eq!(node.get("/readyz").json(200)["status"], "ready");
    let readings = node.clock.readings.load(SeqCst) - readings;
    assert!(readings < 1000, "{readings}");

    let calls = node.store.calls.load(SeqCst);
    eventually(|| node.metric(r#"ids_left{name="idle-0000"}"#).is_some());
    let page = node.get("/metrics").body;
    let calls = node.store.calls.load(SeqCst) - calls;
    assert!(calls < 100, "{calls}");

    let series = |page: &str| page.matches("snowmint_ids_issued_total{").count();
    assert!(page.contains(r#"ids_issued_total{name="orders"} 1"#));
    assert!((1001..=1050).contains(&series(&page)), "{}", series(&page));
    assert_eq!(series(&node.get("/metrics?idle=true").body), 1202);
}

#[test]
fn one_namespace_with_ids_in_hand_keeps_a_node_with_many_ready() {
    let node = Node::start();
    _ = node.mint.retire("default").unwrap();
    open_idle(&node, 100, &Definition::counter());
    node.get("/v1/ids/orders").ids();
    node.store.is_down.store(true, SeqCst);
    eventually(|| {
        let reply = node.get("/readyz");
        reply.json(reply.status)["status"] == "degraded"
    });
    let problems = node.get("/readyz").json(200)["problems"].as_array().unwrap().len();
    assert!((2..=65).contains(&problems), "{problems}");
}

#[test]
fn lists_take_a_filter_and_pages() {
    let node = Node::with_tokens();
    open_idle(&node, 5, &Definition::segment());
    node.call_as(SHOP, "GET /v1/ids/orders", "").ids();
    for path in ["/v1/namespaces", "/v1/node"] {
        let list = |secret, query: &str| {
            let page = node.call_as(secret, &format!("GET {path}?{query}"), "").json(200);
            let names = page["namespaces"].as_array().unwrap().iter();
            let names: Vec<_> = names.map(|it| it["name"].as_str().unwrap()).collect();
            (names.join(" "), page.get("next").and_then(Value::as_str).map(str::to_owned))
        };
        let next = |name: &str| Some(name.to_owned());
        assert_eq!(list(ADMIN, "limit=2"), ("default idle-0000".into(), next("idle-0000")));
        assert_eq!(
            list(ADMIN, "prefix=idle&after=idle-0000&limit=2"),
            ("idle-0001 idle-0002".into(), next("idle-0002"))
        );
        assert_eq!(
            list(ADMIN, "prefix=idle&after=idle-0002&limit=2"),
            ("idle-0003 idle-0004".into(), None)
        );
        assert_eq!(list(ADMIN, "prefix=idle&after=zebra"), (String::new(), None));
        assert_eq!(list(SHOP, "limit=1"), ("orders".into(), None));
        assert_eq!(list(ADMIN, "unknown=1"), list(ADMIN, ""));
        node.call_as(ADMIN, &format!("GET {path}?limit=0"), "").refused(
            400,
            "invalid-input",
            "limit",
        );
    }
}
