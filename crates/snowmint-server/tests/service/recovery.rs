//! Recovery over HTTP, on a store that keeps generations.

use std::{fs, time::Duration};

use serde_json::{Value, json};
use snowmint::{__private::MintExt, Mint, Settings};
use snowmint_server::{Options, Server};
use tempfile::TempDir;

use crate::support::{Client, Reply, block_on, eventually};

/// Each token's secret is its name and then this.
const SECRET: &str = "-secret-0123456789";
const TOKENS: [(&str, &str); 3] = [
    ("all", "namespaces = ['*']\nscopes = ['draw', 'admin']"),
    ("drawer", "namespaces = ['*']\nscopes = ['draw', 'reserve']"),
    ("team", "namespaces = ['default', 't*']\nscopes = ['admin']"),
];

/// A server with the counter `tickets`, whose gap is 100.
struct Site {
    server: Server,
    mint: Mint,
    _folder: TempDir,
}

impl Site {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tokens = folder.path().join("tokens.toml");
        let entry = |(name, rest)| {
            format!("[[token]]\nname = '{name}'\nsecret = '{name}{SECRET}'\n{rest}\n")
        };
        fs::write(&tokens, TOKENS.map(entry).concat()).unwrap();
        let listen = "127.0.0.1:0".parse().unwrap();
        let options = Options { listen, tokens: Some(tokens), ..Options::default() };
        let settings = Settings::new().store_timeout(Duration::from_secs(60));
        let mint = Mint::open_with("memory:", settings).unwrap();
        let server = Server::start(mint.clone(), &options).unwrap();
        let site = Self { server, mint, _folder: folder };
        site.call("PUT /v1/namespaces/tickets", r#"{"kind":"counter","failover_gap":100}"#)
            .json(201);
        site
    }

    fn call_as(&self, token: &str, line: &str, body: &str) -> Reply {
        let header = format!("Authorization: Bearer {token}{SECRET}");
        Client::to(self.server.address()).call(line, &[&header], body)
    }

    fn call(&self, line: &str, body: &str) -> Reply {
        self.call_as("all", line, body)
    }

    fn get(&self, path: &str) -> Reply {
        self.call(&format!("GET {path}"), "")
    }

    fn has_metric(&self, line: &str) -> bool {
        self.get("/metrics").body.contains(&format!("\nsnowmint_{line}\n"))
    }

    /// Makes the store look as if it had come from another database.
    fn fail_over(&self) {
        let (store, key) = (self.mint.store(), "generation");
        let record = block_on(store.read(&[key.to_owned()])).unwrap().remove(0).unwrap();
        let lineage = block_on(store.lineage()).unwrap().unwrap().text;
        let body = record.body.replace(&lineage, "another");
        block_on(store.write(key, Some(record.version), &body)).unwrap().unwrap();
    }
}

#[test]
fn a_recovery_skips_the_gap_and_shows_in_the_status_and_the_metrics() {
    let site = Site::start();
    assert_eq!(site.get("/v1/ids/tickets").ids(), [1]);
    assert!(site.has_metric("store_generation 0"));
    assert_eq!(site.call("POST /v1/store/recover", "").json(200), json!({"lagging_nodes": []}));
    assert_eq!(site.get("/v1/ids/tickets").ids(), [102]);

    let skipped = &site.get("/v1/namespaces/tickets").json(200)["skipped"];
    assert_eq!((&skipped["first_id"], &skipped["last_id"]), (&json!("2"), &json!("101")));
    assert_eq!(site.get("/v1/store").json(200)["generation"]["number"], 1);
    assert!(site.has_metric("store_generation 1"));
    assert!(site.has_metric(r#"events_total{kind="new-generation"} 1"#));
    assert_eq!(site.get("/readyz").json(200)["status"], "ready");
}

#[test]
fn only_an_administrator_of_every_namespace_recovers_or_sets_the_policy() {
    let site = Site::start();
    let before = site.get("/v1/store").json(200)["generation"].take();
    let trust = r#"{"failover_policy":"trust"}"#;
    for (line, body) in [("POST /v1/store/recover", ""), ("PATCH /v1/store", trust)] {
        site.call_as("drawer", line, body).refused(403, "forbidden", "`admin` scope");
        site.call_as("team", line, body).refused(403, "forbidden", "every namespace");
        site.call_as("nobody", line, body).refused(401, "unauthenticated", "token");
    }
    for (body, words) in [("", "nothing to alter"), (r#"{"failover_policy":"no"}"#, "`refuse`")] {
        site.call("PATCH /v1/store", body).refused(400, "invalid-input", words);
    }
    assert_eq!(site.get("/v1/store").json(200)["generation"], before);
    assert_eq!(site.call("PATCH /v1/store", trust).json(200)["generation"]["policy"], "trust");
}

#[test]
fn another_sites_page_neither_recovers_nor_sets_the_policy() {
    let node = crate::support::Node::start();
    for line in ["POST /v1/store/recover", "PATCH /v1/store"] {
        node.call(line, &["Origin: http://site.test"], "").refused(403, "forbidden", "site.test");
    }
}

#[test]
fn a_gap_is_a_string_or_a_number_and_one_bad_option_changes_nothing() {
    let site = Site::start();
    let definition = |mut status: Value| status["namespace"]["definition"].take();
    let body = r#"{"kind":"segment","failover_gap":"9007199254740993"}"#;
    let before = definition(site.call("PUT /v1/namespaces/orders", body).json(201));
    assert_eq!(before["failover_gap"], "9007199254740993");
    for (body, words) in [
        (r#"{"step":7,"failover_gap":0}"#, "failover-gap is 0"),
        (r#"{"step":0,"failover_gap":7}"#, "step"),
        (r#"{"step":7,"failover_gap":-1}"#, "failover_gap"),
        ("{}", "nothing to alter"),
    ] {
        site.call("PATCH /v1/namespaces/orders", body).refused(400, "invalid-input", words);
    }
    assert_eq!(definition(site.get("/v1/namespaces/orders").json(200)), before);

    let both = r#"{"step":7,"failover_gap":9}"#;
    let after = definition(site.call("PATCH /v1/namespaces/orders", both).json(200));
    assert_eq!((&after["step"], &after["failover_gap"]), (&json!(7), &json!("9")));
    let gap = r#"{"failover_gap":"9"}"#;
    site.call_as("team", "PATCH /v1/namespaces/tickets", gap).json(200);
    site.call_as("team", "PATCH /v1/namespaces/orders", gap).refused(403, "forbidden", "cover");
    site.call("PATCH /v1/namespaces/default", gap).refused(400, "invalid-input", "not apply");
}

#[test]
fn under_refuse_a_node_stays_ready_on_what_it_holds_and_says_what_to_do() {
    let site = Site::start();
    site.call("PATCH /v1/store", r#"{"failover_policy":"refuse"}"#).json(200);
    assert_eq!(site.get("/v1/ids/tickets").ids(), [1]);
    site.fail_over();
    // Any change makes the node look at the store, and may be made while grants are refused.
    site.call("PATCH /v1/namespaces/tickets", r#"{"failover_gap":200}"#).json(200);
    eventually(|| site.mint.snapshot().store.problem.is_some());

    let readiness = site.get("/readyz").json(200);
    assert_eq!(readiness["status"], "degraded");
    assert!(readiness["problems"][0].as_str().unwrap().contains("run `snowmint recover`"));
    eventually(|| site.has_metric("store_awaits_recovery 1"));
    assert_eq!(site.get("/v1/ids/default").ids().len(), 1);
    site.get("/v1/ids/tickets").refused(503, "store-refused", "run `snowmint recover`");

    site.call("POST /v1/store/recover", "").json(200);
    eventually(|| site.get("/readyz").json(200)["status"] == "ready");
    assert!(site.has_metric("store_awaits_recovery 0"));
    assert_eq!(site.get("/v1/ids/tickets").ids(), [202]);
}
