//! What is promised for good. After a compatible change, update the snapshots with
//! `UPDATE_EXPECT=1 cargo test --workspace snapshot`, and read the difference.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect_file;

use crate::support::{Node, eventually};

#[test]
fn the_openapi_document_matches_its_snapshot() {
    let mut document = Node::start().get("/openapi.json").json(200);
    assert_eq!(document["info"]["version"], env!("CARGO_PKG_VERSION"));
    document["info"]["version"] = "any".into();
    document.sort_all_objects();
    expect_file!["../snapshots/openapi.json"].assert_eq(&format!("{document:#}\n"));
}

#[test]
fn the_proto_file_matches_its_snapshot() {
    let lines = include_str!("../../proto/snowmint/v1/snowmint.proto").lines();
    let binding = lines.filter(|line| !line.trim_start().starts_with("//"));
    let text: String = binding.map(|line| format!("{line}\n")).collect();
    expect_file!["../snapshots/snowmint.proto"].assert_eq(&text);
}

#[test]
fn the_metrics_match_their_snapshot() {
    // Enough for every metric to have a series.
    let node = Node::start();
    node.get("/v1/ids/orders").ids();
    node.get("/v1/ids/absent");
    eventually(|| node.metric(r#"ids_left{name="orders"}"#).is_some());

    let page = node.get("/metrics").body;
    let mut metrics = BTreeSet::new();
    for metric in page.split("# TYPE ").skip(1) {
        let (name_and_type, series) = metric.split_once('\n').unwrap();
        let labels = labels_in(series).into_iter().map(|(label, values)| match label {
            "kind" | "le" | "protocol" => format!("\n    {label}: {}", values.join(" ")),
            _ => format!("\n    {label}"),
        });
        metrics.insert(format!("{name_and_type}{}\n", labels.collect::<String>()));
    }
    expect_file!["../snapshots/metrics.txt"].assert_eq(&String::from_iter(metrics));
}

/// Each label, with the values that it takes.
fn labels_in(series: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    let sets =
        series.lines().filter_map(|line| Some(line.split_once('{')?.1.rsplit_once("\"}")?.0));
    for (label, value) in
        sets.flat_map(|set| set.split("\",")).filter_map(|it| it.split_once("=\""))
    {
        let values = labels.entry(label).or_default();
        if !values.contains(&value) {
            values.push(value);
        }
    }
    labels
}
