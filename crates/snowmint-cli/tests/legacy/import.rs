//! `snowmint import`, and what `check` says afterwards.

use snowmint::{__private::DefinitionExt, Layout, Mint};
use snowmint_rig::Server;

use crate::{
    Tests, named,
    peers::{Database, Tree, assert_distinct, eventually, next, patient},
    support::User,
    tree::worker_of,
    worker_table::LAYOUT,
};

pub const OF_TABLES: Tests = named![
    counter_starts_a_gap_above_the_table_and_can_go_back,
    running_node_moves_from_the_row_to_the_store,
    workers_are_set_aside_where_no_old_generator_gets_them,
    layout_that_ran_out_gets_a_successor_above_its_ids,
];
pub const OF_TREE: Tests =
    named![block_of_the_tree_is_set_aside_once, old_workers_are_taken_only_if_declared_and_silent];

const STORE: &str = "--store sqlite://ids.db";

fn counter_starts_a_gap_above_the_table_and_can_go_back(server: &Server) {
    let leaf = Database::of_leaf(server, "('orders', 501, 10), ('zero', 1, 0)");
    let user = User::without_time_outs();
    let run =
        |line: &str| user.run(&format!("{line} {STORE} --segment-table {}", leaf.table_url()));
    let next = || user.run(&format!("next orders {STORE}"));

    run("import orders --gap 1000").ok().prints("to do  orders  create segment `orders` at 1501");
    next().refused(1, "no namespace `orders`");
    let imported = run("import --gap 1000 --yes");
    imported.says("to do").prints("done     orders").prints("REFUSED  zero").says("1 step refused");
    assert_eq!((next().ids(), leaf.max_id("orders")), (vec![1501], 501));
    run("import orders --gap 5 --yes").ok().prints("still 1000 above");
    run("import orders --gap 2000 --yes").ok().prints("its gap of 1000 cannot be widened");
    assert_eq!(next().ids(), [1502]);

    run("check").ok().prints("the old table is at 501, 1000 below");
    leaf.leaf_reserves("orders", 600);
    run("check").ok().prints("repair: stop the nodes that use the table");
    leaf.leaf_reserves("orders", 350);
    run("check").says("1 check failed");

    run("import orders --back --gap 1000 --yes").ok().prints("from 1451 to 2503");
    run("import orders --back --gap 9 --yes").ok().prints("as it is");
    run("import orders --back --yes").ok().prints("its gap of 1000 cannot be widened");
    assert_eq!(leaf.leaf_reserves("orders", 10), 2503..2513);
    run("check").ok().prints("the store's counter is at 1503, 1000 below");
    run("import orders --gap 1000 --yes").ok();
    assert_eq!(next().ids(), [3513]);

    leaf.leaf_reserves("orders", 1001);
    run("check").prints("IDs in between may repeat");
    run("import orders --gap 1000 --yes")
        .ok()
        .prints("from 3513 to 3513 may have been issued twice");
}

fn running_node_moves_from_the_row_to_the_store(server: &Server) {
    let (leaf, store) = (Database::of_leaf(server, "('orders', 1, 10)"), server.fresh_url());
    let node = Mint::open_with(&store, patient().segment_table(&leaf.table_url())).unwrap();
    let mut ids = vec![next(&node, "orders").unwrap()];
    let line = format!("import --yes --store {store} --segment-table {}", leaf.table_url());
    User::without_time_outs().run(&line).ok();
    eventually(|| node.definition("orders").unwrap().origin().is_imported());
    leaf.sql("DROP TABLE leaf_alloc");
    ids.extend((0..1000).map(|_| next(&node, "orders").unwrap()));
    assert!(ids.is_sorted() && ids[1000] > 100_000_000);
    assert_distinct(&ids);
}

fn workers_are_set_aside_where_no_old_generator_gets_them(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    let run = |line: &str| user.run(&format!("{line} {STORE} --worker-source {}", old.table_url()));
    let worker = || {
        let id = user.run(&format!("next uid {STORE}")).ids()[0];
        (id, id >> 13 & ((1 << 19) - 1))
    };
    old.uidgenerator_starts();
    run(&format!("create uid {LAYOUT}")).ok();
    let shared = run("next uid").ids()[0];

    run("import uid --new-workers 8").ok().prints("workers 3 to 10");
    assert_eq!(old.sql("SELECT count(*) FROM WORKER_NODE"), "2");
    // A cached generator that is an hour ahead, and then one that is a minute ahead.
    let [hour_ahead, minute_ahead] = [3600, 60].map(|seconds| shared + (seconds << 32));
    run(&format!("import uid --new-workers 8 --yes --past {hour_ahead}"))
        .ok()
        .prints("sort below some");
    run("import uid --yes").ok().prints("as it is  uid  imported with workers 3 to 10");
    assert_eq!((worker().1, old.uidgenerator_starts()), (3, 11));
    run(&format!("create uid {LAYOUT}")).ok().says("exists already");
    run("check").ok().prints("workers 3 to 10 imported");

    run("import uid --yes --gone 1-2").prints("give the highest ID in use as --past");
    run(&format!("import uid --yes --gone 1-2 --past {hour_ahead}")).prints("has run ahead");
    run(&format!("import uid --yes --gone 1-12 --past {shared}")).prints("may yet give 12");
    run(&format!("import other {LAYOUT} --gone 1-4 --past {shared}")).prints("worker 3 belongs to");
    run(&format!("import uid --yes --gone 1-2 --past {minute_ahead}")).ok();
    let (id, worker) = worker();
    assert!(id > minute_ahead && worker == 1, "{id}");
    run(&format!("import other {LAYOUT} --gone 2 --past {shared}")).prints("worker 2 belongs to");
}

fn layout_that_ran_out_gets_a_successor_above_its_ids(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    let layout: Layout = "uidgenerator".parse().unwrap();
    let source = format!("--layout uidgenerator --worker-source {}", old.table_url());
    for (name, tick) in [("early", layout.ticks() / 2), ("late", layout.ticks() - 1)] {
        let past = layout.compose(tick, 40, 7).unwrap().as_u64();
        let advice = user.run(&format!("import {name} --yes --past {past} {source} {STORE}"));
        let (_, create) = advice.prints("ran out").out.trim().split_once(": snowmint ").unwrap();
        user.run(create).ok();
        assert!(user.run(&format!("next {name}")).ids()[0] > past);
    }
}

fn block_of_the_tree_is_set_aside_once(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    user.save("leaf.properties", tree.properties());
    tree.leaf_starts("10.0.0.5:8080");
    let run = |line: &str| user.run(&format!("{line} --leaf leaf.properties {STORE}")).ok();
    run("import").prints("workers 1 to 64");
    assert_eq!(tree.children().len(), 1);
    run("import --yes").prints("done");
    run("import --yes").prints("as it is");
    run("import --back --yes").prints("may start at any time");
    let check =
        |source: &Tree| user.run(&format!("check {STORE} --worker-source {}", source.url()));
    check(&tree).ok().prints("whose next worker is 65");
    check(&Tree::new(server)).says("1 check failed").prints("hands out the same numbers");
    let other = user.run("import --leaf leaf.properties --store sqlite://other.db --gone 9 --yes");
    other.prints("worker 9 belongs to another Snowmint store");
    assert_eq!(tree.leaf_starts("10.0.0.6:8080"), 65);
    let worker =
        |flags| worker_of(user.run(&format!("next leaf-snowflake {STORE} {flags}")).ids()[0]);
    assert_eq!([worker(""), worker("--worker 63")], [1, 64]);
    user.run(&format!("next leaf-snowflake {STORE} --worker 64")).refused(2, "does not fit");
}

fn old_workers_are_taken_only_if_declared_and_silent(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    user.save("leaf.properties", tree.properties());
    tree.register("10.0.0.5:8080", 1024);
    let run = |line: &str| user.run(&format!("{line} --leaf leaf.properties {STORE}"));
    run("import --yes --gone 7-8").prints("10.0.0.5:8080-0000000007 is not gone");
    run("import --yes").prints("handed out all 1024 workers");
    for worker in [7, 8] {
        tree.remove(worker);
    }
    run("import --yes --gone 7-8").ok();
    assert_eq!(worker_of(run("next leaf-snowflake").ids()[0]), 7);
    let other = user.run("import --leaf leaf.properties --store sqlite://other.db --gone 8 --yes");
    other.prints("worker 8 belongs to another Snowmint store");

    run("import --back --yes").ok().prints("may start at any time");
    tree.plant("10.0.0.9:8080", 8);
    run("import --back --yes").prints("take one of them again through 10.0.0.9:8080");
}
