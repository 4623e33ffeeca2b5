//! No reply holds a number that JavaScript would round, unless its exact twin is beside it.

use std::{collections::BTreeSet, time::UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::Node;

const LARGE: &str = "9007199254740993";

/// The value as its twin would have it, if any number in it needs one.
fn twin_of(value: &Value) -> Option<Value> {
    let is_rounded = |it: &Value| {
        it.as_number().and_then(|it| it.as_i128()).is_some_and(|it| it.abs() >= 1 << 53)
    };
    let text = |number: &Value| Value::from(number.to_string());
    match value {
        Value::Array(list) if list.iter().any(is_rounded) => Some(list.iter().map(text).collect()),
        Value::Object(map)
            if map.values().all(Value::is_number) && map.values().any(is_rounded) =>
        {
            Some(map.iter().map(|(key, it)| (key.clone(), text(it))).collect())
        }
        single => is_rounded(single).then(|| text(single)),
    }
}

fn walk(value: &Value, twins: &mut BTreeSet<String>) {
    value.as_array().into_iter().flatten().for_each(|item| walk(item, twins));
    for (key, member) in value.as_object().into_iter().flatten() {
        let Some(twin) = twin_of(member) else {
            walk(member, twins);
            continue;
        };
        let name = format!("{key}_exact");
        assert_eq!(value[&name], twin, "{key} in {value}");
        twins.insert(name);
    }
}

#[test]
fn each_number_that_javascript_would_round_has_a_twin_that_is_described() {
    let (node, mut twins) = (Node::for_serials(|_, _| {}), BTreeSet::new());
    let document = node.get("/openapi.json").json(200);
    let epoch = (UNIX_EPOCH.elapsed().unwrap().as_secs() - 60).to_string();
    let mut answered = BTreeSet::new();
    let mut call = |method: &str, route: &str, name: &str, query: &str, body: Value| {
        let path = route.replace("{name}", name).replace("{id}", LARGE);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let reply =
            node.call(&format!("{method} {path}{query}"), &["Accept: application/json"], &body);
        walk(&serde_json::from_str(&reply.body).unwrap_or_default(), &mut twins);
        if reply.status < 300 {
            answered.insert(route.to_owned());
        }
        reply.body
    };
    for (name, definition) in [
        ("ranges", json!({"kind": "segment", "step": LARGE, "public": "r"})),
        ("wide", json!({"layout": "time:4,sequence:59", "tick": "24h", "epoch": epoch})),
        (
            "crowd",
            json!({"layout": "time:4,worker:58,sequence:1", "tick": "24h", "epoch": epoch, "worker_range": LARGE}),
        ),
        ("texts", json!({"kind": "serial", "pattern": "{n:18}"})),
    ] {
        call("PUT", "/v1/namespaces/{name}", name, "", definition);
        let id = call("GET", "/v1/ids/{name}", name, "?count=1", Value::Null);
        let public = serde_json::from_str::<Value>(&call(
            "GET",
            "/v1/public/{name}/encode/{id}",
            name,
            "",
            Value::Null,
        ));
        assert!(!id.is_empty() && public.is_ok());
        for (route, item) in document["paths"].as_object().unwrap() {
            let query = match &**route {
                "/v1/decode" => format!("?id={LARGE}&namespace={name}"),
                "/v1/bounds/{name}" => format!("?from={epoch}&to=now"),
                "/v1/serials/{name}/decode" => format!("?text=00{LARGE}"),
                _ => String::new(),
            };
            if item["get"].is_object() {
                call("GET", route, name, &query, Value::Null);
            }
        }
        call("PATCH", "/v1/namespaces/{name}", name, "", json!({"max_step": "9007199254740995"}));
    }

    let paths = document["paths"].as_object().unwrap();
    let unanswered: Vec<_> =
        paths.keys().filter(|&it| paths[it]["get"].is_object() && !answered.contains(it)).collect();
    // Its reply is two strings, and it takes no ID that can be known beforehand.
    assert_eq!(unanswered, ["/v1/public/{name}/decode/{id}"]);
    assert!(twins.contains("ids_left_exact") && twins.contains("step_exact"), "{twins:?}");
    let described = document["components"].to_string();
    twins.retain(|twin| !described.contains(&format!("\"{twin}\"")));
    assert_eq!(twins, BTreeSet::new());
}
