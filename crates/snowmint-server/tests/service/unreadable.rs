//! A namespace whose record cannot be read is shown as such, and does not affect the others.

use std::fs;

use serde_json::Value;
use snowmint::{__private::MintExt, Definition, Mint};
use snowmint_server::{LeafModes, Options, Server};

use crate::support::{ADMIN, Client, Node, SHOP, eventually, rewrite};

const LEAF: Option<LeafModes> = Some(LeafModes { segment: true, snowflake: false });

/// Damages `invoices`, and gives `orders` a field from a later release. `tickets` stays readable.
fn spoil(node: &Node) {
    node.mint.create("tickets", Definition::counter()).unwrap();
    rewrite(&*node.store, "namespaces/invoices", |body| body[..body.len() / 2].to_owned());
    rewrite(&*node.store, "namespaces/orders", |body| body.replacen('{', r#"{"later":1,"#, 1));
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn the_list_names_them_and_goes_on() {
    let node = Node::start();
    assert!(names(&node.get("/v1/namespaces").json(200)["unreadable"]).is_empty());
    spoil(&node);
    let listing = node.get("/v1/namespaces").json(200);
    assert_eq!(names(&listing["namespaces"]), ["default", "tickets"]);
    assert_eq!(names(&listing["unreadable"]), ["invoices", "orders"]);
    assert!(listing["unreadable"][1]["problem"].as_str().unwrap().contains("`later`"));
    node.get("/v1/namespaces/orders").refused(503, "store-refused", "cannot be read");
    assert_eq!(node.get("/v1/ids/tickets").ids(), [1]);
}

#[test]
fn a_token_sees_only_those_that_it_covers() {
    let node = Node::with_tokens();
    spoil(&node);
    for (secret, seen) in [(SHOP, &["orders"][..]), (ADMIN, &["invoices", "orders"])] {
        let listing = node.call_as(secret, "GET /v1/namespaces", "").json(200);
        assert_eq!(names(&listing["unreadable"]), seen);
    }
}

#[test]
fn metrics_and_readiness_go_on_for_the_others() {
    let node = Node::start();
    node.get("/v1/ids/invoices").ids();
    node.get("/v1/ids/orders").ids();
    spoil(&node);
    node.get("/v1/ids/tickets").ids();
    eventually(|| node.metric(r#"ids_left{name="tickets"}"#).is_some());

    // A running node reads its namespaces again when the store's revision changes.
    rewrite(&*node.store, "store", |body| {
        let mut record: Value = serde_json::from_str(body).unwrap();
        record["revision"] = (record["revision"].as_u64().unwrap() + 1).into();
        record.to_string()
    });
    let is_ready = |name| node.metric(&format!(r#"namespace_ready{{name="{name}"}}"#)) == Some(1.0);
    eventually(|| !is_ready("invoices") && !is_ready("orders"));
    assert!(is_ready("tickets"));
    assert_eq!(node.get("/readyz").status, 200);
    node.get("/v1/ids/orders").refused(503, "store-refused", "cannot be read");
    assert_eq!(node.resp().ask("INCR tickets"), ":2");
}

#[test]
fn leafs_pages_name_them_below_the_table() {
    let node = Node::with(|options| options.leaf = LEAF);
    spoil(&node);
    for path in ["/db", "/cache"] {
        let page = node.get(path).body;
        let (table, below) = page.split_once("</table>").unwrap();
        assert!(table.contains("<td>tickets</td>") && !table.contains("orders"), "{page}");
        assert!(below.contains("invoices is unreadable") && below.contains("orders is unreadable"));
    }
}

#[test]
fn leafs_pages_keep_their_names_from_callers_without_a_token() {
    let node = Node::build(&[], |options, folder| {
        options.leaf = LEAF;
        let path = options.tokens.insert(folder.path().join("tokens.toml"));
        fs::write(path, "token = []").unwrap();
    });
    spoil(&node);
    let page = node.get("/db");
    assert!(page.status == 200 && !page.body.contains("unreadable"), "{page:?}");
}

#[test]
fn a_server_starts_although_default_is_unreadable() {
    let mint = Mint::open("memory:").unwrap();
    mint.create("tickets", Definition::counter()).unwrap();
    rewrite(&*mint.store(), "namespaces/default", |_| "{".to_owned());
    let options = Options { listen: "127.0.0.1:0".parse().unwrap(), ..Options::default() };
    let server = Server::start(mint, &options).unwrap();
    let mut client = Client::to(server.address());
    assert_eq!(client.call("GET /v1/ids/tickets", &[], "").ids(), [1]);
    client.call("GET /v1/ids/default", &[], "").refused(503, "store-refused", "cannot be read");
}
