//! The routes that the console is built on.

use serde_json::{Value, json};
use snowmint::Definition;

use crate::support::{ADMIN, Node, SHOP, eventually};

#[test]
fn a_caller_is_told_its_name_and_rights() {
    let node = Node::with_tokens();
    assert_eq!(
        node.call_as(SHOP, "GET /v1/caller", "").json(200),
        json!({"has_tokens": true, "name": "shop", "scopes": ["draw"], "namespaces": ["orders"]})
    );
    assert_eq!(node.get("/v1/caller").status, 401);
    assert_eq!(Node::start().get("/v1/caller").json(200)["has_tokens"], false);
}

#[test]
fn the_fleet_shows_what_was_issued_to_those_who_may_see_it() {
    let node = Node::with_tokens();
    for name in ["orders", "invoices"] {
        node.mint.generator(name).unwrap().fill(&mut [Default::default(); 7]).unwrap();
    }
    let figures = |secret| {
        node.call_as(secret, "GET /v1/fleet", "").json(200)["nodes"][0]["namespaces"].take()
    };
    let issued = |all: Value, name: &str| {
        all.as_array().unwrap().iter().find(|it| it["name"] == name).map(|it| it["issued"].clone())
    };
    eventually(|| issued(figures(ADMIN), "invoices") == Some("7".into()));
    assert_eq!(issued(figures(SHOP), "orders"), Some("7".into()));
    assert_eq!(issued(figures(SHOP), "invoices"), None);
}

#[test]
fn a_search_counts_its_matches_on_all_pages() {
    let node = Node::start();
    node.mint.create("shop.Orders", Definition::counter()).unwrap();
    let page = node.get("/v1/namespaces?contains=ORDER&limit=1").json(200);
    assert_eq!((&page["total"], &page["next"]), (&json!(2), &json!("orders")));
    let page = node.get("/v1/namespaces?contains=ORDER&after=orders").json(200);
    assert_eq!(page["namespaces"][0]["name"], "shop.Orders");
}

#[test]
fn an_id_of_unknown_origin_gets_the_presets_that_fit_and_a_segments_gets_no_time() {
    let node = Node::start();
    let tweet = node.get("/v1/decode?id=%22958316712847273984%22,").json(200);
    let readings = tweet["readings"].as_array().unwrap();
    assert!(readings.iter().any(|it| it["definition"]["preset"] == "twitter"), "{tweet}");
    assert!(readings.is_sorted_by(|a, b| a["unix_ms"].as_i64() >= b["unix_ms"].as_i64()));
    assert_eq!(
        node.get("/v1/decode?id=0x7b&namespace=orders").json(200),
        json!({"id": "123", "readings": [], "warnings": []})
    );
    let future = node.get("/v1/decode?id=9000000000000000000&namespace=default").json(200);
    assert!(future["warnings"][0].as_str().unwrap().contains("future"), "{future}");
    node.get("/v1/decode?id=%20").refused(400, "invalid-input", "no ID");
}

#[test]
fn a_server_serves_the_namespace_that_follows_a_deleted_one() {
    let node = Node::for_serials(|_, _| {});
    node.call("PUT /v1/namespaces/typo", &[], "").json(201);
    node.get("/v1/decode/typo/1").json(200);
    assert_eq!(node.call("DELETE /v1/namespaces/typo", &[], "").status, 204);
    node.get("/v1/ids/typo").refused(404, "unknown-namespace", "typo");
    node.call("PUT /v1/namespaces/typo", &[], r#"{"kind":"counter","start":5}"#).json(201);
    assert_eq!(node.get("/v1/ids/typo").ids(), [5]);
    node.call("DELETE /v1/namespaces/typo", &[], "").refused(409, "conflict", "reserved");
}
