use std::{net::TcpStream, sync::atomic::Ordering::SeqCst, thread};

use snowmint::Definition;

use crate::support::{Node, encode, eventually};

fn readiness(node: &Node) -> (u16, String) {
    let reply = node.get("/readyz");
    (reply.status, reply.json(reply.status)["status"].as_str().unwrap().to_owned())
}

#[test]
fn a_store_outage_that_is_ridden_out_stays_ready() {
    let node = Node::build(&[("max-wait", "200ms")], |_, _| {});
    for name in ["default", "invoices"] {
        eventually(|| node.get(&format!("/v1/ids/{name}")).status == 200);
    }
    let failures = || node.metric(r#"draw_failures_total{protocol="http"}"#).unwrap();
    let failures_before = failures();
    assert_eq!(readiness(&node), (200, "ready".into()));
    node.store.is_down.store(true, SeqCst);

    assert_eq!(node.get("/v1/ids/invoices").headers["retry-after"], "1");
    node.get("/v1/namespaces").refused(503, "store-unavailable", "down");
    assert!(node.resp().ask("INCR invoices").starts_with("-TRYAGAIN"));
    eventually(|| readiness(&node) == (200, "degraded".into()));
    assert_eq!(node.get("/v1/ids/default").ids().len(), 1);
    assert_eq!(node.get("/v1/decode/default/1").status, 200);
    assert_eq!(failures(), failures_before + 1.0);

    node.store.is_down.store(false, SeqCst);
    eventually(|| readiness(&node) == (200, "ready".into()));
}

#[test]
fn a_node_that_can_issue_nothing_is_not_ready_but_alive() {
    let node = Node::build(&[("max-lead", "1s"), ("on-rollback", "reject")], |_, _| {});
    node.get("/v1/ids/default").ids();
    node.clock.offset_s.store(-3600, SeqCst);
    eventually(|| node.get("/v1/ids/default").status == 503);
    let refusal = node.get("/v1/ids/default");
    let wait: u64 =
        refusal.refused(503, "clock-behind", "").headers["retry-after"].parse().unwrap();
    assert!(wait > 3000, "{wait}");

    let report = node.get("/readyz").json(503);
    assert_eq!(report["status"], "unavailable");
    assert!(report["problems"][0].as_str().unwrap().starts_with("default: "));
    let events = report["events"].as_array().unwrap();
    assert!(events.iter().any(|event| event["kind"] == "clock-stepped-back"), "{events:?}");
    assert_eq!(node.metric(r#"events_total{kind="clock-stepped-back"}"#), Some(1.0));
    assert_eq!(node.get("/healthz").status, 200);
}

#[test]
fn retired_and_exhausted_namespaces_do_not_pull_the_node() {
    let node = Node::start();
    node.mint.create("ending", Definition::segment().with_start(i64::MAX as u64)).unwrap();
    node.get("/v1/ids/ending").ids();
    node.get("/v1/ids/ending").refused(409, "exhausted", "");
    _ = node.mint.retire("default").unwrap();
    assert_eq!(readiness(&node), (200, "degraded".into()));
}

#[test]
fn a_draining_node_serves_but_sends_its_callers_away() {
    let node = Node::start();
    node.server.drain();
    assert_eq!(readiness(&node), (503, "draining".into()));
    let reply = node.get("/v1/ids/orders");
    assert_eq!((reply.ids(), &*reply.headers["connection"]), (vec![1], "close"));
}

#[test]
fn stopping_finishes_the_requests_in_progress() {
    let one_thread = 1.try_into().unwrap();
    let node = Node::build(&[("max-wait", "1m")], |options, _| options.threads = one_thread);
    let address = node.server.address();
    let (mut http, mut resp, mut idle) = (node.http(), node.resp(), node.resp());
    assert_eq!((resp.ask("INCR invoices"), idle.ask("PING")), (":1".into(), "+PONG".into()));
    http.call("GET /healthz", &[], "");
    node.store.is_stalling.store(true, SeqCst);
    resp.send(encode("INCR invoices"));
    http.request("GET /v1/ids/invoices", &[], "");
    // Once the one thread has answered a later request, it has read both.
    node.get("/healthz");

    let stopping = thread::spawn(|| node.server.stop());
    assert_eq!(idle.rest(), "");
    eventually(|| TcpStream::connect(address).is_err());
    node.store.is_stalling.store(false, SeqCst);
    assert_eq!(http.reply().ids().len(), 1);
    assert!(resp.rest().starts_with(':'));
    stopping.join().unwrap();
}

#[test]
fn metrics_count_what_was_served_and_refused() {
    let node = Node::start();
    node.get("/v1/ids/orders?count=5").ids();
    node.get("/v1/ids/absent");
    assert_eq!(node.resp().ask("INCR orders"), ":6");
    for (series, expected) in [
        (r#"ids_issued_total{name="orders"}"#, 6.0),
        (r#"draw_duration_seconds_count{protocol="http"}"#, 2.0),
        (r#"draw_duration_seconds_bucket{protocol="resp",le="+Inf"}"#, 1.0),
        (r#"refusals_total{protocol="http",code="unknown-namespace"}"#, 1.0),
        (r#"draw_failures_total{protocol="http"}"#, 0.0),
        (r#"slots{name="default"}"#, 1024.0),
        (r#"slots_used{name="default"}"#, 1.0),
    ] {
        eventually(|| node.metric(series) == Some(expected));
    }
}

#[test]
fn a_nodes_label_cannot_break_out_of_its_quotes_in_the_metrics() {
    let page = Node::start().get("/metrics").body;
    assert!(page.contains(r#"holder="a\"} 1\nup{"#), "{page}");
}

#[test]
fn the_manual_lists_every_metric_and_alerts_use_no_other() {
    let page = Node::start().get("/metrics").body;
    let names: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let manual = include_str!("../../../../docs/monitoring.md");
    names.iter().for_each(|name| assert!(manual.contains(&format!("`{name}`")), "{name}"));

    let alerts = include_str!("../../../../deploy/alerts.yml");
    let words = alerts.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for word in words.filter(|word| word.starts_with("snowmint_")) {
        assert!(names.contains(&word.trim_end_matches("_bucket")), "{word}");
    }
}
