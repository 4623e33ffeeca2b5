//! The OpenAPI document against the server that it describes.

use serde_json::Value;

use crate::support::Node;

#[test]
fn each_path_takes_exactly_the_methods_that_are_described() {
    let node = Node::start();
    let document = node.get("/openapi.json").json(200);
    for (path, item) in document["paths"].as_object().unwrap() {
        let path = path.replace("{name}", "absent").replace("{id}", "1");
        let refusal = node.call(&format!("TRACE {path}"), &[], "");
        refusal.refused(405, "wrong-method", "");
        let allowed = refusal.headers["allow"].to_lowercase();
        let mut allowed: Vec<_> = allowed.split(',').filter(|&method| method != "head").collect();
        let mut described: Vec<_> = item.as_object().unwrap().keys().collect();
        allowed.sort();
        described.sort();
        assert_eq!(allowed, described, "{path}");
    }
}

#[test]
fn the_described_orders_are_those_that_the_library_accepts() {
    let document = Node::start().get("/openapi.json").json(200);
    let parameters = document["paths"]["/v1/plan"]["get"]["parameters"].as_array().unwrap();
    let order = parameters.iter().find(|parameter| parameter["name"] == "order").unwrap();
    let refusal = "?".parse::<snowmint::Order>().unwrap_err().to_string();
    let choices = refusal.split_once("choose ").unwrap().1.replace(" or ", ", ");
    assert_eq!(order["schema"]["enum"], Value::from_iter(choices.split(", ")));
}
