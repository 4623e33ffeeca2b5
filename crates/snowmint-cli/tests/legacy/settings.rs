//! Settings that have no effect are named, and `serve` says at its start what `check` would.

use std::io::{BufRead, BufReader};

use snowmint_rig::{Backend, Server};

use crate::{Tests, named, peers::Database, support::User};

pub const TESTS: Tests =
    named![datacenter_without_its_field_is_named, other_settings_without_effect_are_named,];
pub const OF_TABLES: Tests = named![server_logs_what_check_would_fail];

/// Starts a server, and waits until its log has had each of `lines`, in any order.
fn serve_logs(user: &User, flags: &str, lines: &[[&str; 2]]) {
    let mut server = user.start(&format!("serve --listen 127.0.0.1:0 {flags}"));
    let log = BufReader::new(server.child.stderr.take().unwrap());
    let (send, receive) = std::sync::mpsc::channel();
    std::thread::spawn(move || log.lines().try_for_each(|line| send.send(line.unwrap())));
    let mut missing = lines.to_vec();
    while !missing.is_empty() {
        let line = receive.recv_timeout(std::time::Duration::from_secs(120));
        let line = line.unwrap_or_else(|_| panic!("it never logged {missing:?}"));
        missing.retain(|words| !words.iter().all(|word| line.contains(word)));
    }
    assert!(server.line().starts_with("listening on"));
}

fn datacenter_without_its_field_is_named(server: &Server) {
    let (user, store) = (User::without_time_outs(), server.fresh_url());
    let run = |line: &str| user.run(&format!("{line} --store {store} --datacenter 31")).ok();
    run("create events --layout shardingsphere").says("--datacenter is not stored");
    run("create tweets --layout twitter").says("its nodes may take any worker");
    run("create orders --kind segment");
    let idle = "no effect, since layout `shardingsphere` has no such field";
    run("next events").says(idle).says("--worker-range");
    run("next orders").says("a segment's IDs hold no worker");
    assert_eq!(run("next tweets").err, "");
    assert!(!run("check").prints(idle).out.contains("tweets: datacenter"));
    serve_logs(&user, &format!("--store {store} --datacenter 31"), &[["WARN", idle]]);
}

fn other_settings_without_effect_are_named(server: &Server) {
    let (user, store) = (User::without_time_outs(), server.fresh_url());
    let run = |line: &str| user.run(&format!("{line} --store {store}")).ok();
    run("check --worker-source zk://127.0.0.1:1/a").prints("no effect on `default`");
    run("next --worker-source zk://127.0.0.1:1/a").says("no effect on `default`");
    run("create events --fallback");
    run("create orders --kind segment");
    let tables =
        ["Events", "events", "orders"].map(|it| format!("[namespace.{it}]\nworker = 600\n"));
    user.save("ids.toml", tables.concat());
    run("check --config ids.toml")
        .prints("there is no such namespace, so its worker has no effect")
        .prints("orders: worker")
        .prints("which carry worker 1023");
    let outranked = "ids.toml:4: worker has no effect, since SNOWMINT_WORKER outranks it";
    run("SNOWMINT_WORKER=auto next events --config ids.toml").says(outranked);
    run("SNOWMINT_WORKER=auto check --config ids.toml").prints(outranked);
    assert!(!run("check").out.contains("no effect"));
}

fn server_logs_what_check_would_fail(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('orders', 1, 10)"), User::without_time_outs());
    let store = server.fresh_name();
    let flags = format!("--store {} --segment-table {}", server.url(&store), leaf.table_url());
    user.run(&format!("import --gap 100 --yes {flags}")).ok();
    leaf.leaf_reserves("orders", 95);
    let (weaken, repair) = match server.backend() {
        Backend::Postgres => ("SET UNLOGGED", "SET LOGGED"),
        _ => ("ENGINE = MyISAM", "ENGINE = InnoDB"),
    };
    server.sql(&store, &format!("ALTER TABLE snowmint_counters {weaken}"));
    user.run(&format!("check {flags}")).says("2 checks failed");
    serve_logs(&user, &flags, &[["ERROR", repair], ["ERROR", "orders: gap"]]);
}
