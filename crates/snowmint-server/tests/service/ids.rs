use std::{collections::HashSet, thread};

use serde_json::json;
use snowmint::Definition;

use crate::support::Node;

#[test]
fn ids_are_strings_that_no_cache_may_keep() {
    let node = Node::start();
    node.mint.create("big", Definition::segment().with_start(9_007_199_254_740_993)).unwrap();
    let reply = node.get("/v1/ids/big");
    assert_eq!(reply.body, r#"{"ids":["9007199254740993"]}"#);
    assert_eq!(reply.headers["cache-control"], "no-store");
    assert_eq!(reply.headers["content-type"], "application/json");
    assert_eq!(node.call("POST /v1/ids/orders?count=3&_=17", &[], "{}").ids(), [1, 2, 3]);
}

#[test]
fn lines_are_sent_only_to_a_caller_who_prefers_them() {
    let node = Node::start();
    let body = |accept| node.call("GET /v1/ids/orders?count=2", &[accept], "").body;
    assert_eq!(body("Accept: text/plain"), "1\n2\n");
    assert_eq!(body("Accept: application/json;q=0.5, Text/Plain; charset=utf-8"), "3\n4\n");
    assert_eq!(body("Accept: application/json, text/plain, */*"), r#"{"ids":["5","6"]}"#);
    assert_eq!(body("Accept: text/plain, application/json"), r#"{"ids":["7","8"]}"#);
}

#[test]
fn the_largest_batch_is_served_rising_for_every_kind() {
    let node = Node::start();
    for name in ["default", "orders", "invoices"] {
        let ids = node.get(&format!("/v1/ids/{name}?count=100000")).ids();
        assert!(ids.len() == 100_000 && ids.is_sorted_by(|a, b| a < b), "{name}");
    }
}

#[test]
fn concurrent_callers_never_get_the_same_id() {
    let node = Node::start();
    let draw = |count| {
        let (mut client, line) = (node.http(), format!("GET /v1/ids/default?count={count}"));
        (0..200).flat_map(|_| client.call(&line, &[], "").ids()).collect::<Vec<_>>()
    };
    let all: HashSet<u64> = thread::scope(|scope| {
        let callers = [1, 1, 7, 91].map(|count| scope.spawn(move || draw(count)));
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });
    assert_eq!(all.len(), 200 * 100);
}

#[test]
fn bad_requests_are_refused_and_use_up_no_id() {
    let node = Node::start();
    for count in ["0", "-1", "abc", "1000000000000", "100001", "", "1.5"] {
        node.get(&format!("/v1/ids/orders?count={count}")).refused(
            400,
            "invalid-input",
            "1 to 100000",
        );
    }
    for (query, detail) in [
        ("cuont=5", "unknown field `cuont`"),
        ("count=1&count=2", "duplicate"),
        ("format=roman", "not a format"),
        ("shards=8", "shards=8&into=3-6"),
        ("shards=8&into=8", "0 to 7"),
    ] {
        node.get(&format!("/v1/ids/orders?{query}")).refused(400, "invalid-input", detail);
    }
    node.call("POST /v1/ids/orders", &[], r#"{"count":5}"#).refused(
        400,
        "invalid-input",
        "no body",
    );
    node.get("/v1/ids/orders/x").refused(400, "invalid-input", "not a namespace name");
    node.get("/v1/ids/Orders").refused(404, "unknown-namespace", "Orders");
    node.get("/v1/id/orders").refused(404, "unknown-route", "/v1/ids/NAME");
    for (path, allowed) in [("/v1/ids/orders", "GET,POST"), ("/v1/plan", "GET,HEAD")] {
        let reply = node.call(&format!("DELETE {path}"), &[], "");
        assert_eq!(reply.refused(405, "wrong-method", "Allow").headers["allow"], allowed);
    }
    assert_eq!(node.get("/v1/ids/orders").ids(), [1]);
}

#[test]
fn a_name_may_be_percent_encoded() {
    let node = Node::start();
    node.mint.create("shop:carts", Definition::counter()).unwrap();
    assert_eq!(node.get("/v1/ids/shop%3Acarts").ids(), [1]);
}

#[test]
fn ids_come_in_the_chosen_format_and_shards() {
    let node = Node::start();
    assert_eq!(node.get("/v1/ids/orders?format=hex").body, r#"{"ids":["0000000000000001"]}"#);
    let ids = node.get("/v1/ids/default?count=90&shards=8&into=1,4-5").ids();
    assert_eq!(ids.iter().map(|id| id % 8).collect::<HashSet<_>>(), [1, 4, 5].into());
}

#[test]
fn an_id_decodes_as_the_command_prints_it() {
    let node = Node::start();
    let expected = json!({
        "id": "176181250",
        "time": "2026-01-01T00:00:00.042Z",
        "unix_ms": 1_767_225_600_042_i64,
        "fields": {"worker": 5, "sequence": 2},
    });
    assert_eq!(node.get("/v1/decode/default/176181250").json(200), expected);
    assert_eq!(node.get("/v1/decode/default/a805002?format=hex").json(200), expected);
    node.get("/v1/decode/default/1.2E+18").refused(400, "invalid-input", "rounded");
    node.get("/v1/decode/orders/1").refused(400, "invalid-input", "segment");
    node.get("/v1/decode/%FF/1").refused(400, "invalid-input", "UTF-8");
}

#[test]
fn bounds_plans_and_presets_are_served() {
    let node = Node::start();
    let bounds = node.get("/v1/bounds/default?from=1767225600042&to=1767225600043").json(200);
    assert_eq!([&bounds["lowest"], &bounds["highest"]], ["176160768", "180355071"]);
    node.get("/v1/bounds/default?from=2026-03-01").refused(400, "invalid-input", "`to`");

    let plan = node.get("/v1/plan?nodes=5000&years=5").json(200);
    assert_eq!(plan["layout"], "many-workers");
    let plan = node.get("/v1/plan?js_safe=true&no_clock_risk=true").json(200);
    assert_eq!(plan["command"], "snowmint create NAME --kind segment --js-safe");
    node.get("/v1/plan?years=many").refused(400, "invalid-input", "years: invalid digit");
    node.get("/v1/plan?nodse=5").refused(400, "invalid-input", "nodse");

    let presets = node.get("/v1/layouts").json(200)["layouts"].take();
    assert_eq!(presets[0]["layout"], "time:41,worker:10,sequence:12");
}

#[test]
fn every_operation_in_the_openapi_document_is_served() {
    let node = Node::start();
    let reply = node.get("/openapi.json");
    let document = reply.json(200);
    let mut names = HashSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            assert!(names.insert(operation["operationId"].as_str().unwrap()), "{operation}");
            let path = path.replace("{name}", "orders").replace("{id}", "1");
            let reply = node.call(&format!("{} {path}", method.to_uppercase()), &[], "");
            assert!(operation["responses"].get(reply.status.to_string()).is_some(), "{reply:?}");
            assert!(!reply.body.contains("unknown-route"), "{path}");
        }
    }
    for reference in reply.body.split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"].get(name).is_some(), "{name}");
    }
}
