//! Public IDs over HTTP and the Redis protocol.

use serde_json::json;
use snowmint::Id;

use crate::support::{ADMIN, Node, SHOP};

/// Gives `orders` public IDs, and returns those of 1, 2 and 3.
pub fn make_public(node: &Node) -> [String; 3] {
    node.mint.set_public_prefix("orders", "ord").unwrap();
    let codec = node.mint.public_codec("orders").unwrap();
    [1, 2, 3].map(|id| codec.encode(Id::new(id).unwrap()).to_string())
}

#[test]
fn http_draws_and_converts_both_ways() {
    let node = Node::start();
    node.get("/v1/ids/orders?format=public").refused(400, "invalid-input", "alter orders --public");
    let [one, two, three] = make_public(&node);
    assert_eq!(
        node.get("/v1/ids/orders?format=public&count=2").json(200),
        json!({"ids": [one, two]})
    );
    let lines = node.call("GET /v1/ids/orders?format=public", &["Accept: text/plain"], "");
    assert_eq!(lines.body, format!("{three}\n"));

    let both = json!({"id": "2", "public_id": two});
    assert_eq!(node.get("/v1/public/orders/encode/2").json(200), both);
    assert_eq!(
        node.get(&format!("/v1/public/orders/decode/{}", two.to_uppercase())).json(200),
        both
    );
    node.get("/v1/public/orders/decode/2").refused(400, "invalid-input", "start with `ord_`");

    let post = |action, body: serde_json::Value| {
        node.call(&format!("POST /v1/public/orders/{action}"), &[], &body.to_string())
    };
    let both = json!({"ids": ["3", "1"], "public_ids": [three, one]});
    assert_eq!(post("encode", json!({"ids": [3, "1"]})).json(200), both);
    assert_eq!(post("decode", json!({"public_ids": [three, one]})).json(200), both);
    post("decode", json!({"public_ids": [one, "ord_x"]})).refused(400, "invalid-input", "ord_x");
    post("encode", json!({"ids": vec![1; 257]})).refused(400, "invalid-input", "up to 256");
}

#[test]
fn a_prefix_is_set_by_put_or_patch_and_never_changed() {
    let node = Node::start();
    let created = node.call("PUT /v1/namespaces/events", &[], r#"{"public": "evt"}"#).json(201);
    assert_eq!(created["namespace"]["definition"]["public"], "evt");
    let text = node.get("/v1/ids/events?format=public").json(200)["ids"][0].take();
    let path = format!("/v1/decode/events/{}?format=public", text.as_str().unwrap());
    assert!(node.get(&path).json(200)["time"].is_string());

    let patch = |body| node.call("PATCH /v1/namespaces/orders", &[], body);
    patch(r#"{"public": "odr", "step": 0}"#).refused(400, "invalid-input", "step");
    patch(r#"{"public": "ord"}"#).json(200);
    patch(r#"{"public": "new", "step": 7}"#).refused(409, "conflict", "keep `ord`");
    let definition = node.mint.status("orders").unwrap().namespace.definition;
    assert_eq!((definition.public_prefix(), definition.step()), (Some("ord"), 10_000));
}

#[test]
fn converting_takes_a_token_that_may_draw_from_the_namespace() {
    let node = Node::with_tokens();
    let [one, ..] = make_public(&node);
    node.mint.set_public_prefix("invoices", "inv").unwrap();
    assert_eq!(
        node.call_as(SHOP, "GET /v1/public/orders/encode/1", "").json(200)["public_id"],
        one
    );
    node.call_as(SHOP, "GET /v1/public/invoices/encode/1", "").refused(403, "forbidden", "cover");
    for path in [
        "public/orders/encode/1".to_owned(),
        format!("public/orders/decode/{one}"),
        format!("decode/orders/{one}?format=public"),
    ] {
        node.call_as(ADMIN, &format!("GET /v1/{path}"), "").refused(403, "forbidden", "`draw`");
    }
    assert!(node.resp().ask("PUBLIC.ENCODE orders 1").starts_with("-NOAUTH"));
}

#[test]
fn redis_clients_draw_and_convert_both_ways() {
    let node = Node::start();
    let ([one, two, _], mut client) = (make_public(&node), node.resp());
    assert_eq!([client.ask("public.next orders"), client.line()], ["$30", &one]);
    assert_eq!([client.ask("PUBLIC.ENCODE orders 2"), client.line()], ["$30", &two]);
    assert_eq!(client.ask(&format!("PUBLIC.DECODE orders {two}")), ":2");
    assert!(client.ask("PUBLIC.DECODE orders 2").ends_with("[invalid-input]"));
    assert!(client.ask("PUBLIC.DECODE orders").contains("PUBLIC.DECODE name text"));
}
