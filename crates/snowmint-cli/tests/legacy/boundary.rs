//! After an import, no node of the store issues an ID that the old table may give too.

use std::{thread, time::Duration};

use snowmint::{__private::MintExt, Definition, ErrorKind::*, Mint};
use snowmint_rig::{Backend, Server};

use crate::{
    Tests, named,
    peers::{Database, next, patient, refused},
    support::{Ran, User},
};

pub const TESTS: Tests = named![
    import_after_a_crossing_reaches_running_nodes,
    gap_that_one_range_would_cross_is_refused,
    node_that_sees_the_gap_crossed_reserves_nothing,
    store_stops_at_the_boundary_after_the_way_back,
    way_back_lets_a_pending_recovery_skip_first,
    import_lets_a_restored_table_skip_first,
    table_that_lost_the_way_back_is_not_imported_again,
    store_that_is_restored_in_part_is_refused,
    namespace_without_its_counters_is_refused_until_it_is_advanced,
    running_node_puts_back_a_lost_way_back,
    max_id_that_could_be_rounded_is_refused,
    namespace_is_not_created_over_the_counter_of_a_lost_one,
    table_given_by_name_is_served_from_its_import,
    another_name_for_the_database_hides_no_import,
    lost_import_that_is_repeated_skips_a_gap_on_top,
    node_from_before_an_import_beside_its_table_stops_at_the_boundary,
    name_of_a_row_cannot_be_created,
    node_without_a_store_says_that_no_recovery_reaches_it,
    remote_node_creates_any_name_but_a_rows,
];

/// Leaf's table with the tag `orders` at 1, and a store.
struct Site<'a> {
    leaf: Database<'a>,
    store_name: String,
    store: String,
    user: User,
}

impl<'a> Site<'a> {
    fn new(server: &'a Server, step: u64) -> Self {
        let leaf = Database::of_leaf(server, &format!("('orders', 1, {step})"));
        let store_name = server.fresh_name();
        Self { leaf, store: server.url(&store_name), store_name, user: User::without_time_outs() }
    }

    fn with_table(&self, line: &str) -> Ran {
        self.without_table(&format!("{line} --segment-table {}", self.leaf.table_url()))
    }

    fn without_table(&self, line: &str) -> Ran {
        self.user.run(&format!("{line} --store {}", self.store))
    }

    fn node(&self) -> Mint {
        Mint::open_with(&self.store, patient()).unwrap()
    }
}

/// MariaDB tells the time of a table's creation in whole seconds.
fn restore(server: &Server, name: &str, dump: &str) {
    thread::sleep(Duration::from_millis(1050));
    server.restore(name, dump);
}

fn import_after_a_crossing_reaches_running_nodes(server: &Server) {
    let site = Site::new(server, 1000);
    site.with_table("import --gap 1000 --yes").ok();
    let node = site.node();
    assert_eq!(next(&node, "orders").unwrap(), 1001);
    assert_eq!(site.leaf.leaf_reserves("orders", 1500), 1..1501);
    site.with_table("import --back --yes").prints("import without --back first");
    site.with_table("import --gap 5000 --yes").ok().prints("to 6501");
    assert_eq!(next(&node, "orders").unwrap(), 6501);
}

fn table_that_lost_the_way_back_is_not_imported_again(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 1000 --yes").ok();
    site.with_table("import --back --gap 1000 --yes").ok();
    site.leaf.sql("UPDATE leaf_alloc SET max_id = 1");
    site.with_table("import --gap 1000 --yes").says("refused").prints("raise max_id to 2001");
    site.leaf.sql("UPDATE leaf_alloc SET max_id = 2500");
    site.with_table("import --gap 1000 --yes").ok().prints("to 3500");
}

fn store_that_is_restored_in_part_is_refused(server: &Server) {
    for (kind, lost) in [
        ("counter", "snowmint_records"),
        ("serial --pattern {scope}-{n:6}", "snowmint_records"),
        ("snowflake", "snowmint_records WHERE name > 's'"),
    ] {
        let site = Site::new(server, 10);
        site.without_table(&format!("create own --kind {kind}")).ok();
        let scope = if kind.contains("scope") { "--scope a" } else { "" };
        site.without_table(format!("next own {scope}").trim()).ok();
        server.sql(&site.store_name, &format!("DELETE FROM {lost}"));
        site.without_table("list").refused(1, "only part of a store");
    }
}

fn namespace_is_not_created_over_the_counter_of_a_lost_one(server: &Server) {
    let site = Site::new(server, 10);
    let creations = ["create a --kind counter", "create b --kind serial --pattern B{n:6}"];
    for line in creations.into_iter().chain(["next a", "next b"]) {
        site.without_table(line).ok();
    }
    server.sql(&site.store_name, "DELETE FROM snowmint_records WHERE name LIKE '%/_'");
    for line in creations {
        site.without_table(line).refused(1, "and not its definition");
    }
}

fn max_id_that_could_be_rounded_is_refused(server: &Server) {
    let site = Site::new(server, 10);
    site.leaf.sql(match server.backend() {
        Backend::Postgres => "ALTER TABLE leaf_alloc ALTER max_id TYPE real",
        _ => "ALTER TABLE leaf_alloc MODIFY max_id FLOAT",
    });
    site.with_table("next orders").refused(1, "make it BIGINT");
    site.with_table("check").says("1 check failed").prints("make it BIGINT");
}

fn running_node_puts_back_a_lost_way_back(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 1000 --yes").ok();
    site.without_table("alter orders --max-step 10 --failover-gap 1000").ok();
    site.without_table("next orders").ok();
    let dump = server.dump(&site.store_name);
    site.with_table("import --back --gap 1000 --yes").ok();
    let node = site.node();
    next(&node, "orders").unwrap();
    restore(server, &site.store_name, &dump);
    let table_starts_at = site.leaf.leaf_reserves("orders", 10).start;
    let refusal = loop {
        match next(&node, "orders") {
            Ok(id) => assert!(id < table_starts_at, "{id}"),
            Err(refusal) => break refusal,
        }
    };
    assert!(refusal.to_string().contains("was handed back"), "{refusal}");
    site.without_table("next orders").refused(1, "was handed back");
}

fn namespace_without_its_counters_is_refused_until_it_is_advanced(server: &Server) {
    for (kind, draw, past, next) in [
        ("counter", "next own", "5000", "5101"),
        ("segment", "next own", "5000", "5101"),
        ("serial --pattern {scope}-{n:6}", "next own --scope a", "a-005000", "a-005101"),
        ("serial --pattern {scope}-{n:6} --step 9", "next own --scope a", "a-005000", "a-005101"),
    ] {
        let site = Site::new(server, 10);
        site.without_table(&format!("create own --failover-gap 100 --kind {kind}")).ok();
        site.without_table(draw).ok();
        server.sql(&site.store_name, "DELETE FROM snowmint_counters");
        site.without_table("recover").ok();
        site.without_table(draw).refused(1, "lost counter");
        site.without_table("check").prints("lost counter");
        site.without_table(&format!("advance own --past {past}")).ok();
        site.without_table(draw).ok().prints(next);
    }
}

fn gap_that_one_range_would_cross_is_refused(server: &Server) {
    let site = Site::new(server, 2000);
    site.with_table("import --gap 1999 --yes").says("1 step refused").prints("row's step, 2000");
    site.with_table("import --past 5000000 --yes").refused(2, "`snowmint advance`");
    site.user.run("import --yes --store memory:").refused(2, "would forget");
    site.without_table("next orders").refused(1, "no namespace");
    site.with_table("import --gap 2000 --yes").ok().prints("takes up to 1000000 at once");
    site.with_table("import --gap 1999 --back --yes").prints("row's step, 2000");
    assert_eq!(site.leaf.max_id("orders"), 1);
}

fn node_that_sees_the_gap_crossed_reserves_nothing(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 100 --yes").ok();
    site.leaf.leaf_reserves("orders", 100);
    assert_eq!(site.with_table("next orders").ids(), [101]);
    site.leaf.leaf_reserves("orders", 1);
    site.with_table("next orders").refused(1, "is at 102, past 101");
    let node =
        Mint::open_with(&site.store, patient().segment_table(&site.leaf.table_url())).unwrap();
    refused(next(&node, "orders"), Conflict, "run `snowmint import` again");
    site.with_table("import --gap 100 --yes").ok();
    assert_eq!(site.with_table("next orders").ids(), [202]);
}

fn store_stops_at_the_boundary_after_the_way_back(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 100 --yes").ok();
    let node = site.node();
    assert_eq!(node.reserve("orders", 10).unwrap(), 101..=110);
    site.with_table("import --back --gap 100 --yes").ok();
    assert_eq!(site.leaf.leaf_reserves("orders", 10), 211..221);
    assert_eq!(node.reserve("orders", 99).unwrap(), 111..=209);
    refused(node.reserve("orders", 2), Exhausted, "issues from 211 on");

    let mut serve = site.user.start(&format!("serve --listen 127.0.0.1:0 --store {}", site.store));
    let address = serve.line().trim().replace("listening on ", "");
    let remote = || site.user.run(&format!("next orders --store {address}"));
    assert_eq!(remote().ids(), [210]);
    remote().refused(1, "was handed back");
    refused(next(&node, "orders"), Exhausted, "was handed back");

    site.leaf.sql("UPDATE leaf_alloc SET max_id = 1");
    site.with_table("check").says("failed").prints("handed back at 211, and the table is at 1");
    site.with_table("import --back --gap 100 --yes").ok();
    site.with_table("import --gap 100 --yes").ok();
    assert_eq!(remote().ids(), [411]);
}

fn way_back_lets_a_pending_recovery_skip_first(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 100 --yes").ok();
    let dump = server.dump(&site.store_name);
    assert_eq!(site.node().reserve("orders", 5000).unwrap(), 101..=5100);
    restore(server, &site.store_name, &dump);
    site.with_table("import --back --gap 100 --yes").ok();
    assert_eq!(site.leaf.max_id("orders"), 10_000_201);
}

fn import_lets_a_restored_table_skip_first(server: &Server) {
    let site = Site::new(server, 10);
    let table = format!("--segment-table {}/leaf_alloc", server.url(&site.leaf.name));
    let dump = server.dump(&site.leaf.name);
    assert_eq!(site.without_table(&format!("next orders -n 500 {table}")).ids()[499], 500);
    restore(server, &site.leaf.name, &dump);
    site.without_table(&format!("import --gap 100 --yes {table}")).ok();
    assert_eq!(site.without_table("next orders").ids(), [10_000_101]);
}

fn lost_import_that_is_repeated_skips_a_gap_on_top(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("import --gap 100 --yes").ok();
    site.with_table("import --back --gap 100 --yes").ok();
    let dump = server.dump(&site.store_name);
    site.with_table("import --yes").ok();
    assert_eq!(site.without_table("next orders").ids(), [100_000_201]);
    restore(server, &site.store_name, &dump);
    site.with_table("import --yes").ok();
    assert_eq!(site.without_table("next orders").ids(), [110_000_201]);
}

/// The record is made to look as if the import had come through a pooler's alias.
fn another_name_for_the_database_hides_no_import(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('orders', 1, 10)"), User::without_time_outs());
    let store = format!("--store {} --segment-table leaf_alloc", server.url(&leaf.name));
    user.run(&format!("import --gap 100 --yes {store}")).ok();
    leaf.sql(&format!(
        "UPDATE snowmint_records SET body = REPLACE(body, '{}/', 'alias/')",
        leaf.name
    ));
    user.run(&format!("next orders {store}")).refused(1, "imported from table alias/leaf_alloc");
}

fn table_given_by_name_is_served_from_its_import(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('orders', 1, 10)"), User::without_time_outs());
    leaf.sql("CREATE TABLE other AS SELECT * FROM leaf_alloc");
    let run = |line: &str| user.run(&format!("{line} --store {}", server.url(&leaf.name)));
    assert_eq!(run("next orders --segment-table leaf_alloc").ids(), [1]);
    assert!(!server.dump(&leaf.name).contains("snowmint_"));
    run("import --gap 100000 --yes --segment-table leaf_alloc").ok();
    assert_eq!(run("next orders").ids(), [100_002]);
    leaf.insert("('later', 70, 10)");
    let next = |tag| run(&format!("next {tag} --segment-table leaf_alloc")).ids()[0];
    assert_eq!(["orders", "later"].map(next), [100_003, 70]);
    assert_eq!(run("next orders --segment-table other").ids(), [1]);
}

fn node_from_before_an_import_beside_its_table_stops_at_the_boundary(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('orders', 1, 10)"), User::without_time_outs());
    let url = server.url(&leaf.name);
    let old = Mint::open_with(&url, patient().segment_table("leaf_alloc")).unwrap();
    let import = |flags| {
        user.run(&format!(
            "import {flags} --gap 100 --yes --store {url} --segment-table leaf_alloc"
        ))
        .ok()
    };
    import("");
    let second = format!("import --yes --store sqlite://ids.db --segment-table {url}/leaf_alloc");
    user.run(&second).says("1 step refused").prints("two stores would issue the same IDs");
    // An account that may not read the store goes on as Leaf's nodes do.
    assert_eq!(leaf.open().reserve("orders", 1).unwrap(), 1..=1);
    assert_eq!(old.reserve("orders", 99).unwrap(), 2..=100);
    refused(old.reserve("orders", 1), Exhausted, "restart this node with that store");
    import("--back");
    assert_eq!(old.reserve("orders", 1).unwrap(), 201..=201);
}

fn name_of_a_row_cannot_be_created(server: &Server) {
    let site = Site::new(server, 10);
    site.with_table("create orders").refused(1, "is a row of");
    assert_eq!(site.with_table("next orders").ids(), [1]);
    for kind in ["snowflake", "segment", "counter"] {
        site.without_table(&format!("create orders --kind {kind}")).refused(1, "from a row of");
    }
    assert_eq!(site.with_table("next orders").ids(), [2]);

    assert!(!site.without_table("create new --kind segment").ok().err.contains("warning"));
    site.with_table("import --yes").ok();
    site.without_table("create late --kind segment").ok().says("`advance` past its max_id");

    // An application goes on creating its own namespace, whatever rows come later.
    let node =
        Mint::open_with(&site.store, patient().segment_table(&site.leaf.table_url())).unwrap();
    assert!(node.create("events", Definition::snowflake()).unwrap());
    site.leaf.insert("('events', 1, 10)");
    assert!(!node.create("events", Definition::snowflake()).unwrap());
}

fn remote_node_creates_any_name_but_a_rows(server: &Server) {
    let site = Site::new(server, 10);
    assert_eq!(site.with_table("next orders").ids(), [1]);
    let mut serve = site.user.start(&format!("serve --listen 127.0.0.1:0 --store {}", site.store));
    let address = serve.line().trim().replace("listening on ", "");
    let remote = |line: &str| site.user.run(&format!("{line} --store {address}"));
    remote("create orders --kind segment --failover-gap 50000").refused(1, "from a row");
    site.without_table("recover").ok();
    remote("create orders --kind segment").refused(1, "from a row");
    remote("create tickets --kind counter").ok();
    assert_eq!(remote("next tickets").ids(), [1_000_001]);
}

fn node_without_a_store_says_that_no_recovery_reaches_it(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('orders', 1, 10)"), User::without_time_outs());
    let table = format!("--store {} --segment-table leaf_alloc", server.url(&leaf.name));
    user.run(&format!("check {table}")).ok().prints("`recover` does not reach it");
    let mut serve = user.start(&format!("serve --listen 127.0.0.1:0 {table}"));
    let address = serve.line().trim().replace("listening on ", "");
    user.run(&format!("recover --store {address}")).refused(2, "has no store");
}
