//! Segments from Leaf's table, through the library.

use std::{thread, time::Duration};

use snowmint::{__private::MintExt, Definition, ErrorKind::*, Id, Mint, Severity};
use snowmint_rig::{Backend, Proxy, Server};

use crate::{
    Tests, named,
    peers::{Database, assert_distinct, eventually, next, patient, refused},
};

pub const TESTS: Tests = named![
    ranges_never_overlap_those_of_live_leaf_nodes,
    rows_are_followed_as_they_come_change_and_go,
    odd_rows_are_served_or_named_and_stop_no_others,
    table_of_another_name_and_shape_serves_too,
    range_whose_reply_was_lost_is_never_used,
    name_in_both_store_and_table_is_refused,
    restored_table_repeats_nothing_where_a_store_has_its_lineage,
    recover_makes_rows_skip_and_a_move_keeps_what_is_known_of_them,
    row_that_the_store_forgot_skips_however_late_it_is_used,
    another_table_is_refused_until_a_recovery,
    table_under_another_name_is_served_where_its_lineage_proves_it_the_same,
    record_of_a_rows_lineage_keeps_its_meaning,
];

fn ranges_never_overlap_those_of_live_leaf_nodes(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 1, 10)");
    assert_eq!(leaf.open().reserve("orders", 10).unwrap(), 1..=10);
    assert_eq!(leaf.leaf_reserves("orders", 10), 11..21);
    let ids = thread::scope(|scope| {
        let old = scope.spawn(|| (0..30).flat_map(|_| leaf.leaf_reserves("orders", 7)).collect());
        let mut ids: Vec<u64> = Vec::new();
        while !old.is_finished() || ids.is_empty() {
            let node = leaf.open();
            ids.extend((0..300).map(|_| next(&node, "orders").unwrap()));
        }
        [ids, old.join().unwrap()].concat()
    });
    assert_distinct(&ids);
    let reserved = 21..leaf.max_id("orders");
    assert!(ids.iter().all(|id| reserved.contains(id)));
    assert_eq!(leaf.sql("SELECT step FROM leaf_alloc WHERE update_time > '2002-01-01'"), "10");
}

fn rows_are_followed_as_they_come_change_and_go(server: &Server) {
    let leaf = Database::of_leaf(server, "('other', 1, 10)");
    let node = leaf.open();
    refused(next(&node, "new"), UnknownNamespace, "new");
    leaf.insert("('new', 500, 100000)");
    assert_eq!(next(&node, "new").unwrap(), 500);
    leaf.sql("UPDATE leaf_alloc SET step = 200000");
    eventually(|| node.definition("new").unwrap().step() == 200_000);
    leaf.sql("DELETE FROM leaf_alloc WHERE biz_tag = 'new'");
    eventually(|| next(&node, "new").is_err_and(|error| error.kind() == UnknownNamespace));
    leaf.insert("('new', 9000000, 10)");
    assert_eq!(next(&node, "new").unwrap(), 9_000_000);
}

fn odd_rows_are_served_or_named_and_stop_no_others(server: &Server) {
    let long = "订".repeat(21);
    let leaf = Database::of_leaf(
        server,
        &format!(
            "('pay', 1, 10), ('zero', 1, 0), ('minus', -5, 10), ('订单', 70, 10), ('{long}', 1, 1), \
             ('x'' OR ''1', 80, 10), ('default', 90, 10), ('end', 9223372036854775800, 10)"
        ),
    );
    let node = leaf.open();
    refused(next(&node, "zero"), Conflict, "has step 0");
    refused(next(&node, "minus"), Conflict, "has max_id -5");
    refused(next(&node, "end"), Exhausted, "no room for 10 more");
    // MySQL's collation takes these for `pay`.
    refused(next(&node, "PAY"), UnknownNamespace, "PAY");
    refused(next(&node, "hex:70617920"), UnknownNamespace, "hex:");
    let served = ["pay", "hex:e8aea2e58d95", "hex:7827204f52202731", "default"];
    assert_eq!(served.map(|name| next(&node, name).unwrap()), [1, 70, 80, 90]);
    assert_eq!(node.list().unwrap().len(), 5);
    let findings = node.check().unwrap();
    let warned = |words: &str| {
        findings.iter().any(|it| it.severity == Severity::Warning && it.seen.contains(words))
    };
    assert!(warned("\"zero\"") && warned("\"minus\"") && warned(&long), "{findings:?}");

    refused(node.create("more", Definition::segment()), Conflict, "insert a row");
    refused(node.alter("pay", Some(5), None), Conflict, "change it with SQL");
    refused(node.retire("pay"), Conflict, "change it with SQL");
    refused(node.advance("pay", Id::new(1000).unwrap()), Conflict, "raise it with SQL");
    assert!(leaf.max_id("pay") < 1000);
}

fn table_of_another_name_and_shape_serves_too(server: &Server) {
    let columns = "biz_tag varchar(32), max_id bigint, step int";
    let old = Database::new(server, "id_segment", columns, "SELECT, UPDATE");
    old.insert("('orders', 0, 10), ('twice', 1, 10), ('twice', 50, 10)");
    assert_eq!(next(&old.open(), "orders").unwrap(), 0);
    refused(next(&old.open(), "twice"), Conflict, "several rows");

    let open = |table| Mint::open_with(&old.url(), patient().segment_table(table));
    refused(open("id_segment; DROP TABLE id_segment"), InvalidInput, "the table's name");
    let missing = next(&open("leaf_alloc").unwrap(), "orders").unwrap_err().to_string();
    assert!(missing.contains("/leaf_alloc ") && !missing.contains("p%40"), "{missing}");
    assert!(!format!("{:?}", patient().segment_table(&old.table_url())).contains("p%40"));

    let reader = Database::new(server, "id_segment", columns, "SELECT");
    reader.insert("('orders', 1, 10)");
    refused(next(&reader.open(), "orders"), StoreRefused, "grant SELECT and UPDATE");
}

fn range_whose_reply_was_lost_is_never_used(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 1, 1000)");
    let proxy = Proxy::to(server.port());
    proxy.lose_reply_to("SET max_id");
    let settings = patient().store_timeout(Duration::from_secs(2)).segment_table("leaf_alloc");
    let node = Mint::open_with(&proxy.reroute(&leaf.url()), settings).unwrap();
    let mut first = 0;
    eventually(|| next(&node, "orders").map(|id| first = id).is_ok());
    assert!(first > 1000 && first % 1000 == 1, "{first}");
}

fn name_in_both_store_and_table_is_refused(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 5000, 10), ('pay', 70, 10)");
    let store = server.fresh_url();
    Mint::open_with(&store, patient()).unwrap().create("orders", Definition::segment()).unwrap();
    let node = Mint::open_with(&store, patient().segment_table(&leaf.table_url())).unwrap();
    refused(next(&node, "orders"), Conflict, "both a namespace of the store and a tag");
    refused(node.create("pay", Definition::segment()), Conflict, "is a row of");
    node.create("own", Definition::segment()).unwrap();
    assert_eq!([next(&node, "pay").unwrap(), next(&node, "own").unwrap()], [70, 1]);
}

fn restored_table_repeats_nothing_where_a_store_has_its_lineage(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 1, 10)");
    let (store, table) = (server.fresh_url(), format!("{}/leaf_alloc", server.url(&leaf.name)));
    let open = || Mint::open_with(&store, patient().segment_table(&table)).unwrap();
    let (dump, running) = (server.dump(&leaf.name), open());
    assert_eq!(running.reserve("orders", 100).unwrap(), 1..=100);
    // MariaDB tells the time of a table's creation in whole seconds.
    thread::sleep(Duration::from_millis(1050));
    server.restore(&leaf.name, &dump);
    refused(running.reserve("orders", 1), StoreUnavailable, "was failed over or restored");
    assert_eq!(open().reserve("orders", 1).unwrap(), 10_000_001..=10_000_001);
    assert_eq!(next(&running, "orders").unwrap(), 10_000_002);
}

fn recover_makes_rows_skip_and_a_move_keeps_what_is_known_of_them(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 1, 10)");
    let (old, new) = (server.fresh_url(), server.fresh_url());
    let settings = || patient().segment_table(&leaf.table_url());
    let running = Mint::open_with(&old, settings()).unwrap();
    assert_eq!(running.reserve("orders", 100).unwrap(), 1..=100);
    // A loss that no lineage shows.
    leaf.sql("UPDATE leaf_alloc SET max_id = 1");
    _ = running.recover().unwrap();
    assert_eq!(running.reserve("orders", 1).unwrap(), 10_000_001..=10_000_001);
    refused(leaf.open().recover(), InvalidInput, "has no store");

    let mover = Mint::open(&old).unwrap();
    while let Err(failure) = mover.move_to(&new, true) {
        assert_eq!(failure.kind(), StoreUnavailable, "{failure}");
    }
    let moved = Mint::open_with(&new, patient()).unwrap();
    refused(
        moved.create("orders", Definition::segment()),
        Conflict,
        "from a row of a segment-table",
    );
    let moved = Mint::open_with(&new, settings()).unwrap();
    assert_eq!(moved.reserve("orders", 1).unwrap(), 10_000_002..=10_000_002);
}

fn row_that_the_store_forgot_skips_however_late_it_is_used(server: &Server) {
    let (leaf, store) = (Database::of_leaf(server, "('orders', 1, 10)"), server.fresh_name());
    let open = || Mint::open_with(&server.url(&store), patient().segment_table(&leaf.table_url()));
    _ = open().unwrap().recover().unwrap();
    // Its start loses a digit, and so lies decades back.
    let backdate = r#"body = REPLACE(body, '"started_ms":1', '"started_ms":')"#;
    server
        .sql(&store, &format!("UPDATE snowmint_records SET {backdate} WHERE name = 'generation'"));
    assert_eq!(open().unwrap().reserve("orders", 1).unwrap(), 10_000_001..=10_000_001);
}

fn another_table_is_refused_until_a_recovery(server: &Server) {
    let [first, second] = [(); 2].map(|()| Database::of_leaf(server, "('orders', 1, 10)"));
    let store = server.fresh_url();
    let open =
        |leaf: &Database| Mint::open_with(&store, patient().segment_table(&leaf.table_url()));
    let [on_first, on_second] = [&first, &second].map(|leaf| open(leaf).unwrap());
    assert_eq!(on_first.reserve("orders", 100).unwrap(), 1..=100);
    refused(on_second.reserve("orders", 1), Conflict, "has a counter of its own for it");
    _ = on_second.recover().unwrap();
    assert_eq!(on_second.reserve("orders", 1).unwrap(), 10_000_001..=10_000_001);
    refused(open(&first).unwrap().reserve("orders", 1), Conflict, "correct `segment-table`");
}

/// The record is made to look as if the first node had come through a pooler's alias.
fn table_under_another_name_is_served_where_its_lineage_proves_it_the_same(server: &Server) {
    let (leaf, store) = (Database::of_leaf(server, "('orders', 1, 10)"), server.fresh_name());
    let reserve = || {
        let settings = patient().segment_table(&leaf.table_url());
        Mint::open_with(&server.url(&store), settings).unwrap().reserve("orders", 1)
    };
    assert_eq!(reserve().unwrap(), 1..=1);
    let rename = format!("body = REPLACE(body, 'table {}/', 'table alias/')", leaf.name);
    server.sql(&store, &format!("UPDATE snowmint_records SET {rename}"));
    match server.backend() {
        Backend::Postgres => assert_eq!(reserve().unwrap(), 2..=2),
        _ => refused(reserve(), Conflict, "from table alias/leaf_alloc"),
    }
}

/// This text is the stored format, and is never to be updated.
fn record_of_a_rows_lineage_keeps_its_meaning(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 1, 10)");
    let store = server.fresh_name();
    let mint =
        Mint::open_with(&server.url(&store), patient().segment_table(&leaf.table_url())).unwrap();
    let record = r#"{"ids":{"from":1,"to":501},"source":{"text":"another","timeline":0,"generation":0,"gaps":0}}"#;
    server.sql(
        &store,
        &format!("INSERT INTO snowmint_records VALUES ('failover/orders', 0, 0, '{record}')"),
    );
    assert_eq!(mint.reserve("orders", 1).unwrap(), 10_000_501..=10_000_501);
}
