//! A node that is pointed at another table or tree than its namespace has its numbers from.

use snowmint_rig::{Backend, Server};

use crate::{
    Tests, named,
    peers::{Database, Tree},
    support::User,
    tree::worker_of,
    worker_table::LAYOUT,
};

pub const OF_TABLES: Tests = named![
    imported_tag_is_not_served_beside_another_table,
    imported_workers_are_not_used_beside_another_table,
    emptied_table_hands_out_no_worker,
    fail_over_of_the_store_admits_no_second_table,
    table_of_the_same_name_on_another_server_is_refused,
    source_for_a_name_spelt_otherwise_stops_the_creation,
    source_for_another_name_is_warned_of,
    remote_node_creates_nothing_past_its_servers_source,
    table_whose_rows_were_copied_gives_no_old_worker,
];
pub const OF_TREES: Tests = named![
    imported_workers_are_not_used_beside_another_tree,
    tree_of_the_same_name_elsewhere_is_refused,
    tree_that_was_copied_child_by_child_is_refused,
    mistyped_name_starts_no_tree,
    path_beside_leafs_starts_no_tree,
    first_tree_of_all_is_announced,
    remote_node_creates_nothing_beside_the_tree,
];

const STORE: &str = "--store sqlite://ids.db";

fn imported_tag_is_not_served_beside_another_table(server: &Server) {
    let [shop, pay] = [(); 2].map(|()| Database::of_leaf(server, "('orders', 1, 10)"));
    let user = User::without_time_outs();
    let run = |line, table: &Database| {
        user.run(&format!("{line} {STORE} --segment-table {}", table.table_url()))
    };
    run("import --yes", &shop).ok();
    run("next orders", &pay).refused(1, "has a counter of its own");
    run("check", &pay).says("1 check failed").prints("has a counter of its own");
    assert_eq!(run("next orders", &shop).ids(), [100_000_001]);
}

fn imported_workers_are_not_used_beside_another_table(server: &Server) {
    let [shop, pay] = [(); 2].map(|()| Database::of_uidgenerator(server));
    let user = User::without_time_outs();
    let run = |line: &str, table: &Database| {
        user.run(&format!("{line} {STORE} --worker-source {}", table.table_url()))
    };
    run(&format!("import uid {LAYOUT} --new-workers 2 --yes"), &shop).ok();
    run("next uid", &pay).refused(1, "hands out the same numbers");
    run(&format!("create uid {LAYOUT}"), &pay).refused(1, "hands out the same numbers");
    run("check", &pay).says("1 check failed");
    run("next uid", &shop).ok();
    // The old system may be gone, and its setting left behind.
    shop.sql("DROP TABLE WORKER_NODE");
    run("next uid", &shop).ok();
}

fn table_of_the_same_name_on_another_server_is_refused(server: &Server) {
    let (staging, user) = (Server::start(server.backend()), User::without_time_outs());
    let real = Database::of_uidgenerator(server);
    let copy = real.namesake_on(&staging);
    let run = |line: &str, table: &Database| {
        user.run(&format!("{line} {STORE} --worker-source {}", table.table_url()))
    };
    run(&format!("create uid {LAYOUT}"), &real).ok();
    run("next uid", &copy).refused(1, "is on another server");
    run("import uid --yes", &copy).prints("is on another server");
    run("check", &copy).says("1 check failed");
    // Another name for the real one is no other server.
    let by_name = real.table_url().replace("127.0.0.1", "localhost");
    assert_ne!(by_name, real.table_url());
    user.run(&format!("check {STORE} --worker-source {by_name}")).ok();

    user.run(&format!("recover {STORE}")).ok();
    run("next uid", &copy).refused(1, "is on another server");
    run("recover", &copy).ok().says("now has its workers from");
    run("next uid", &copy).ok();
    run("next uid", &real).refused(1, "IDs could repeat");
    run("recover", &real).ok();

    if server.backend() == Backend::Postgres {
        real.sql(&format!(
            "CREATE SCHEMA staging; CREATE TABLE staging.worker_node (LIKE worker_node INCLUDING ALL); \
             GRANT USAGE ON SCHEMA staging TO {0}; GRANT ALL ON staging.worker_node TO {0}",
            real.name
        ));
        run(&format!("create other {LAYOUT}"), &real).ok();
        let staging = format!("{}?options=-csearch_path%3Dstaging", real.table_url());
        user.run(&format!("next other {STORE} --worker-source {staging}"))
            .refused(1, "in schema staging");
    }
}

fn fail_over_of_the_store_admits_no_second_table(server: &Server) {
    let [shop, pay] = [(); 2].map(|()| Database::of_leaf(server, "('orders', 1, 10)"));
    let user = User::without_time_outs();
    let next = |table: &Database| {
        user.run(&format!("next orders {STORE} --segment-table {}", table.table_url()))
    };
    next(&shop).ok();
    // Without its mark, the file counts as restored.
    user.save("ids.db-mark", "");
    user.run(&format!("next {STORE}")).ok().says("generation 1");
    next(&pay).refused(1, "has a counter of its own");
}

fn source_for_a_name_spelt_otherwise_stops_the_creation(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    user.save("ids.toml", format!("[namespace.Order_ID]\nworker-source = \"{}\"", old.table_url()));
    let create = |name| user.run(&format!("create {name} {LAYOUT} {STORE} --config ids.toml"));
    create("order-id").refused(2, "worker-source is set for `Order_ID`");
    create("Order_ID").ok().says("workers from table");
    user.run(&format!("next leaf-snowflake {STORE}")).refused(1, "Do not create it");
    create("leaf-snowflake").ok().says("workers that Leaf's nodes may have");
}

fn source_for_another_name_is_warned_of(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    user.save("ids.toml", format!("[namespace.uid]\nworker-source = \"{}\"", old.table_url()));
    let run = |line: &str| user.run(&format!("{line} {STORE} --config ids.toml"));
    user.save("wrong", "[namespace.'shop.uid']\nlayout = 'twitter'");
    run("apply wrong").ok().says("`uid`, which does not exist").says("may take any worker");
    run("create shop.uid --layout twitter").ok().says("`uid`, which does not exist");
    run("check").prints("there is no such namespace, so its worker-source has no effect");
    user.save("right", "[namespace.uid]\nlayout = 'leaf'");
    run("apply right").ok().prints("workers from table");
    run(&format!("create bare --worker-source {}", old.table_url())).ok().says("own layout");
}

fn remote_node_creates_nothing_past_its_servers_source(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    let source = format!("--worker-source {}", old.table_url());
    let mut serve = user.start(&format!("serve --listen 127.0.0.1:0 {STORE} {source}"));
    let address = serve.line().trim().replace("listening on ", "");
    user.run(&format!("create uid {LAYOUT} --store {address}")).says("IDs could repeat");
    assert!(!user.run(&format!("list {STORE}")).ok().out.contains("uid"));
}

fn table_whose_rows_were_copied_gives_no_old_worker(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    old.sql("INSERT INTO WORKER_NODE VALUES (900, 'old', '80', 2, CURRENT_DATE, NOW(), NOW())");
    let run = |line: &str| user.run(&format!("{line} {STORE} --worker-source {}", old.table_url()));
    let import = format!("import uid {LAYOUT} --new-workers 2 --yes");
    if server.backend() == Backend::Postgres {
        run(&import).prints("raise it with setval");
        run(&format!("create other {LAYOUT}")).ok();
        run("next other").refused(1, "raise it with setval");
        assert_eq!(old.sql("SELECT COUNT(*) FROM WORKER_NODE"), "1");
        old.sql("SELECT setval('worker_node_id_seq', 900)");
    }
    run(&import).ok().prints("workers 901 to 902");
}

fn emptied_table_hands_out_no_worker(server: &Server) {
    let (old, user) = (Database::of_uidgenerator(server), User::without_time_outs());
    let run = |line: &str| user.run(&format!("{line} {STORE} --worker-source {}", old.table_url()));
    run(&format!("create uid {LAYOUT}")).ok();
    run("next uid").ok();
    run(&format!("import taken {LAYOUT} --new-workers 2 --yes")).ok();
    for change in ["UPDATE WORKER_NODE SET PORT = '8080'", "DELETE FROM WORKER_NODE"] {
        old.sql(change);
        run("next uid").refused(1, "has not set worker 1 aside");
        run("import uid --yes").prints("has not set worker 1 aside");
        run("next taken").refused(1, "has not set worker 3 aside");
        run("import taken --back --yes").prints("has not set worker 3 aside");
        run("check").says("2 checks failed");
    }
}

fn imported_workers_are_not_used_beside_another_tree(server: &Server) {
    let ([shop, pay], user) = ([(); 2].map(|()| Tree::new(server)), User::without_time_outs());
    for (file, tree) in [("shop", &shop), ("pay", &pay)] {
        tree.leaf_starts("10.0.0.5:8080");
        user.save(file, tree.properties());
    }
    user.run(&format!("import --yes --leaf shop {STORE}")).ok();
    for line in ["serve --listen 127.0.0.1:0", "next leaf-snowflake"] {
        user.run(&format!("{line} --leaf pay {STORE}")).refused(1, "hands out the same numbers");
    }
    assert_eq!(
        worker_of(user.run(&format!("next leaf-snowflake --leaf shop {STORE}")).ids()[0]),
        1
    );
    user.run("check --leaf shop").ok().prints("a store that this node does not use");
}

/// Under a root path, a ZooKeeper is as good as another ensemble.
fn elsewhere(server: &Server, tree: &Tree) -> String {
    let port = server.port();
    tree.properties().replace(&format!(":{port}"), &format!(":{port}/{}", server.fresh_name()))
}

fn tree_of_the_same_name_elsewhere_is_refused(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    tree.leaf_starts("10.0.0.5:8080");
    user.save("right", tree.properties());
    user.save("wrong", elsewhere(server, &tree));
    user.run(&format!("import --yes --leaf right {STORE}")).ok();
    user.run(&format!("next leaf-snowflake --leaf wrong {STORE}")).refused(1, "IDs could repeat");
    tree.remove(64);
    tree.plant("10.0.0.9:8080", 64);
    user.run(&format!("next leaf-snowflake --leaf right {STORE}")).refused(1, "is running on one");
}

fn tree_that_was_copied_child_by_child_is_refused(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    tree.create();
    for worker in [0, 1, 3] {
        tree.plant(&format!("10.0.0.{worker}:8080"), worker);
    }
    user.save("leaf", tree.properties());
    let words = "copied child by child";
    user.run("serve --listen 127.0.0.1:0 --leaf leaf").refused(1, words);
    user.run("check --leaf leaf").says("1 check failed").prints(words);
    user.run(&format!("import --yes --leaf leaf {STORE}")).prints(words);
    assert_eq!(tree.children().len(), 3);
    tree.register("10.0.0.9:8080", 1);
    user.run(&format!("import --yes --leaf leaf {STORE}")).ok().prints("workers 4 to 67");
}

fn mistyped_name_starts_no_tree(server: &Server) {
    let ([real, typo], user) = ([(); 2].map(|()| Tree::new(server)), User::without_time_outs());
    real.leaf_starts("10.0.0.5:8080");
    user.save("typo", typo.properties());
    user.run("serve --listen 127.0.0.1:0 --leaf typo").refused(1, "correct leaf.name");
    user.run("check --leaf typo").says("1 check failed").prints("correct leaf.name");
    user.run(&format!("import --yes --leaf typo {STORE}")).prints("correct leaf.name");
    assert_eq!(typo.children(), []);
    typo.create();
    user.run(&format!("import --yes --leaf typo {STORE}")).ok().prints("that starts the tree");
}

fn path_beside_leafs_starts_no_tree(server: &Server) {
    let user = User::without_time_outs();
    let (name, words) = (server.fresh_name(), "is not where Leaf keeps its workers");
    for path in [format!("snowflake/{name}"), format!("{name}/forever")] {
        let source = format!("--worker-source zk://127.0.0.1:{}/{path}", server.port());
        let run = |line| user.run(&format!("{line} --store sqlite://{}.db {source}", path.len()));
        run("create old --layout leaf").ok();
        run("next old").refused(1, words);
        run("check").says("1 check failed").prints(words);
        run("import new --layout leaf --yes").prints(words);
    }
}

fn first_tree_of_all_is_announced(server: &Server) {
    let user = User::without_time_outs();
    user.save("new", elsewhere(server, &Tree::new(server)));
    user.run("create leaf-snowflake --layout leaf --leaf new").ok();
    user.run("next leaf-snowflake --leaf new").ok().says("that is not its tree");
    user.run("check --leaf new").ok().prints("this is not its tree");
}

fn remote_node_creates_nothing_beside_the_tree(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    tree.leaf_starts("10.0.0.5:8080");
    user.save("leaf", tree.properties());
    let mut serve = user.start("serve --listen 127.0.0.1:0 --leaf leaf --allow-anonymous");
    let address = serve.line().trim().replace("listening on ", "");
    let remote = |line: &str| user.run(&format!("{line} --store {address}"));
    remote("create tickets --kind counter").refused(1, "no store of its own");
    assert!(!remote("list").ok().out.contains("tickets"));
}

pub fn cluster_is_imported_into_one_store_only(server: &Server) {
    let (database, user) = (Server::start(Backend::Mariadb), User::without_time_outs());
    let (leaf, tree) = (Database::of_leaf(&database, "('orders', 1, 10)"), Tree::new(server));
    tree.leaf_starts("10.0.0.5:8080");
    let both = "leaf.segment.enable=true\nleaf.snowflake.enable=true\n";
    user.save("shop", leaf.properties() + &tree.properties() + both);
    let run = |line, store| user.run(&format!("{line} --leaf shop --store sqlite://{store}.db"));
    run("import --yes --new-workers 2", "first").ok();
    for line in ["import --yes", "import orders --yes"] {
        run(line, "second").says("refused").prints("was imported into another store");
    }
    run("check", "second").prints("a store that this node does not use");
    // The refused import has left no mark that would stop the first store's.
    leaf.insert("('later', 1, 10)");
    run("import --yes", "first").ok().prints("create segment `later`");
}
