//! The route that the clients draw from.

use serde_json::{Value, json};
use snowmint::{Definition, Id};

use crate::support::{Node, SLOW};

fn run(first: u64, count: u32) -> Value {
    json!([{"first": first.to_string(), "count": count, "step": 1}])
}

#[test]
fn only_kinds_without_a_strict_order_give_ids_ahead() {
    let node = Node::for_serials(|_, _| ());
    node.mint.create("strict", Definition::counter()).unwrap();
    node.mint.create("bills", Definition::serial("B{n:2}")).unwrap();
    let batch = |path: &str| node.get(&format!("/v1/batches/{path}&ahead=40")).json(200);
    assert_eq!(
        batch("orders?count=2"),
        json!({"kind": "segment", "runs": run(1, 42), "texts": []})
    );
    assert_eq!(batch("strict?count=2&least=1")["runs"], run(1, 2));
    assert_eq!(batch("bills?count=2&scope=")["texts"], json!(["B01", "B02"]));

    node.get("/v1/batches/bills").refused(400, "invalid-input", "serial");
    node.get("/v1/batches/orders?scope=").refused(400, "invalid-input", "serial");
    node.get("/v1/batches/bills?scope=&count=1001").refused(400, "invalid-input", "1000");
    assert_eq!(batch("bills?scope=")["texts"], json!(["B03"]));
}

#[test]
fn batch_shrinks_to_the_layout_and_to_what_is_left() {
    let node = Node::start();
    let narrow = Definition::snowflake().with_layout("sonyflake".parse().unwrap());
    node.mint.create("narrow", narrow).unwrap();
    let runs = node.get("/v1/batches/narrow?ahead=1000000").json(200)["runs"].take();
    let runs = runs.as_array().unwrap();
    let count: u64 = runs.iter().map(|run| run["count"].as_u64().unwrap()).sum();
    assert!((256..100_000).contains(&count), "{count}");
    assert!(runs.iter().any(|run| run["step"] == 65_536), "{runs:?}");

    let start = Id::MAX.as_u64() - 2;
    node.mint.create("last", Definition::counter().with_start(start)).unwrap();
    assert_eq!(node.get("/v1/batches/last?count=9&least=2").json(200)["runs"], run(start, 2));
}

#[test]
fn batch_takes_a_tenth_of_a_tokens_rate() {
    let node = Node::with_tokens();
    let token = format!("Authorization: Bearer {SLOW}");
    let batch = node.call("GET /v1/batches/orders?ahead=500", &[&token], "").json(200);
    assert_eq!(batch["runs"], run(1, 1));
}
