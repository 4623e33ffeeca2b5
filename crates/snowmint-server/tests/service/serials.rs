//! Serial numbers over HTTP and the Redis protocol.

use std::fs;

use serde_json::json;
use snowmint::Definition;
use snowmint_server::{LeafModes, Options};
use tempfile::TempDir;

use crate::support::{ADMIN, Node, OTHER, SHOP, SLOW, encode};

fn with_serials(change: impl FnOnce(&mut Options, &TempDir)) -> Node {
    let node = Node::for_serials(change);
    node.mint.create("tickets", Definition::serial("T-{scope}-{n:3}")).unwrap();
    node.mint.create("plain", Definition::serial("P{n:3}").with_step(10)).unwrap();
    node
}

#[test]
fn http_gives_each_scope_its_texts_and_refuses_what_cannot_apply() {
    let node = with_serials(|_, _| {});
    assert_eq!(node.get("/v1/ids/plain").json(200), json!({"ids": ["P001"]}));
    for (path, detail) in [
        ("ids/tickets", "needs a scope"),
        ("ids/tickets?scope=a+b", "character 2"),
        ("ids/tickets?scope=a&format=hex", "no `format`"),
        ("ids/tickets?scope=a&count=1000", "up to 999"),
        ("ids/plain?format=public", "no `format`"),
        ("ids/plain?shards=2&into=1", "no `format`"),
        ("ids/plain?scope=a", "has no {scope}"),
        ("ids/orders?scope=a", "segment namespace"),
        ("decode/plain/P001", "/v1/serials/"),
        ("public/plain/encode/1", "no public form"),
        ("serials/orders/decode?text=1", "no serial numbers"),
    ] {
        node.get(&format!("/v1/{path}")).refused(400, "invalid-input", detail);
    }
    assert_eq!(
        node.get("/v1/ids/tickets?scope=a&count=2").json(200)["ids"],
        json!(["T-a-001", "T-a-002"])
    );
    let post = |line, body| node.call(line, &["Accept: text/plain"], body);
    assert_eq!(
        post("POST /v1/ids/tickets?count=2", r#"{"scope": "A"}"#).body,
        "T-A-001\nT-A-002\n"
    );
    post("POST /v1/ids/tickets?scope=a", r#"{"scope": "b"}"#).refused(
        400,
        "invalid-input",
        "give one",
    );
    post("PATCH /v1/namespaces/plain", r#"{"public": "p"}"#).refused(
        400,
        "invalid-input",
        "no public form",
    );
}

#[test]
fn a_scope_is_advanced_read_and_used_up_while_the_node_stays_ready() {
    let node = with_serials(|_, _| {});
    let advance = |body| node.call("POST /v1/serials/tickets/advance", &[], body);
    let status = || node.get("/v1/serials/tickets/status?scope=shop42").json(200);
    advance(r#"{"past": ["T-shop42-998", "T-b-7"]}"#).refused(400, "invalid-input", "T-b-7");
    assert_eq!(status()["numbers_left"], "999");
    advance(r#"{"past": ["T-shop42-998", "T-b-007"]}"#).json(200);
    assert_eq!(
        status(),
        json!({"scope": "shop42", "next_unreserved": "T-shop42-999", "numbers_left": "1"})
    );

    assert_eq!(node.get("/v1/ids/tickets?scope=shop42").json(200)["ids"][0], "T-shop42-999");
    node.get("/v1/ids/tickets?scope=shop42").refused(409, "exhausted", "scope `shop42`");
    assert_eq!(node.get("/v1/ids/tickets?scope=b").json(200)["ids"][0], "T-b-008");
    assert_eq!(node.get("/readyz").json(200)["status"], "ready");
    assert_eq!(node.metric(r#"ids_issued_total{name="tickets"}"#), Some(2.0));
    assert!(!node.get("/metrics").body.contains("shop42"));
}

#[test]
fn literal_text_stays_text_and_long_texts_come_in_smaller_batches() {
    let node = Node::for_serials(|_, _| {});
    let literal = format!(r#"<b>&",\{}"#, "x".repeat(100));
    let creation = json!({"kind": "serial", "pattern": format!("{literal}{{n:9}}")});
    node.call("PUT /v1/namespaces/odd", &[], &creation.to_string()).json(201);
    node.get("/v1/ids/odd?count=100000").refused(400, "invalid-input", "ask for up to 62137");

    let text = format!("{literal}000000001");
    assert_eq!(node.get("/v1/ids/odd").json(200)["ids"][0], text);
    let query: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    assert_eq!(
        node.get(&format!("/v1/serials/odd/decode?text={query}")).json(200),
        json!({"id": text, "scope": null, "period": null, "number": "1"})
    );
    assert!(!node.get("/metrics").body.contains("<b>"));
}

#[test]
fn redis_clients_get_integers_or_texts() {
    let node = with_serials(|_, _| {});
    let mut client = node.resp();
    assert_eq!([client.ask("INCR plain"), client.ask("INCR plain")], [":1", ":2"]);
    client.send(encode("INCR tickets/a").repeat(3));
    assert_eq!([client.line(), client.line(), client.line()], [":1", ":2", ":3"]);
    for (command, detail) in [
        ("INCR tickets", "needs a scope"),
        ("INCR orders/a", "segment namespace"),
        ("INCRBY tickets/a 2", "one at a time"),
        ("INCRBY plain 2", "serial namespace"),
        ("SERIAL.NEXT tickets a", "name/scope"),
    ] {
        let reply = client.ask(command);
        assert!(reply.starts_with("-ERR") && reply.contains(detail), "{reply}");
    }
    assert_eq!([client.ask("serial.next tickets/a"), client.line()], ["$7", "T-a-004"]);
}

#[test]
fn a_token_keeps_to_its_rate_and_its_scopes() {
    let entry = |name, secret, rest| {
        format!("[[token]]\nname='{name}'\nsecret='{secret}'\nnamespaces=['*']\n{rest}\n")
    };
    let tokens = [
        entry("shop", SHOP, "scopes=['draw']\nmax-scopes=2"),
        entry("other", OTHER, "scopes=['draw']"),
        entry("slow", SLOW, "scopes=['draw']\nrate=10"),
        entry("admin", ADMIN, "scopes=['admin']"),
    ];
    let node = with_serials(|options, folder| {
        fs::write(options.tokens.insert(folder.path().join("tokens.toml")), tokens.concat())
            .unwrap();
    });
    let draw = |secret, query: &str| node.call_as(secret, &format!("GET /v1/ids/{query}"), "");
    // The node's first draw is paid for once, though it finds a serial.
    draw(SLOW, "plain?count=10").json(200);
    draw(SLOW, "plain?count=11").refused(400, "invalid-input", "rate of 10");
    draw(ADMIN, "tickets?scope=a").refused(403, "forbidden", "`draw`");
    node.call_as(SHOP, "POST /v1/serials/plain/advance", r#"{"past": ["P500"]}"#).refused(
        403,
        "forbidden",
        "`admin`",
    );

    draw(SHOP, "tickets?scope=no+good").refused(400, "invalid-input", "character 3");
    for scope in ["a", "b", "a"] {
        draw(SHOP, &format!("tickets?scope={scope}")).json(200);
    }
    draw(SHOP, "tickets?scope=c").refused(403, "forbidden", "max-scopes");
    assert_eq!(draw(OTHER, "tickets?scope=c").json(200)["ids"][0], "T-c-001");
    assert_eq!(draw(SHOP, "tickets?scope=c").json(200)["ids"][0], "T-c-002");

    let before = node.mint.snapshot().store.calls;
    (0..50).for_each(|_| _ = draw(SHOP, "tickets?scope=a").json(200));
    let calls = node.mint.snapshot().store.calls - before;
    assert!((50..100).contains(&calls), "{calls}");
}

#[test]
fn leafs_route_says_that_a_serial_has_no_ids() {
    let leaf = LeafModes { segment: true, snowflake: false };
    let node = with_serials(|options, _| options.leaf = Some(leaf));
    let failure = node.get("/api/segment/get/plain").json(500);
    assert!(failure["message"].as_str().unwrap().contains("is a serial namespace"), "{failure}");
}
