//! Workers from Leaf's tree, through the library.

use std::time::Duration;

use snowmint::{Definition, ErrorKind::*, Layout, Mint, Result};
use snowmint_rig::{Proxy, Server};

use crate::{
    Tests, named,
    peers::{Tree, eventually, next, patient, refused},
};

pub const TESTS: Tests = named![
    node_keeps_its_own_child_and_beats_as_leaf_does,
    worker_0_is_left_to_a_leaf_node_that_found_no_tree,
    child_whose_reply_was_lost_is_found_and_not_made_again,
    node_whose_child_is_removed_claims_another,
    exhausted_tree_is_named_and_left_alone,
];

pub fn worker_of(id: u64) -> u64 {
    "leaf".parse::<Layout>().unwrap().decode(id).worker()
}

fn start(store: &str, tree_url: &str) -> Mint {
    let settings = patient().worker_source(tree_url).store_timeout(Duration::from_secs(5));
    let node = Mint::open_with(store, settings).unwrap();
    node.create("ids", Definition::snowflake().with_layout("leaf".parse().unwrap())).unwrap();
    node
}

fn worker(node: &Mint) -> Result<u64> {
    next(node, "ids").map(worker_of)
}

fn node_keeps_its_own_child_and_beats_as_leaf_does(server: &Server) {
    let (tree, store) = (Tree::new(server), server.fresh_url());
    assert_eq!(tree.leaf_starts("10.0.0.5:8080"), 0);
    assert_eq!(worker(&start(&store, &tree.url())).unwrap(), 1);
    assert_eq!(tree.leaf_starts("10.0.0.6:8080"), 2);
    let again = start(&store, &tree.url());
    assert_eq!(worker(&again).unwrap(), 1);
    // A live namesake, and a node of another store, must each get a child of their own.
    assert_eq!(worker(&start(&store, &tree.url())).unwrap(), 3);
    assert_eq!(worker(&start(&server.fresh_url(), &tree.url())).unwrap(), 4);

    let earlier = tree.data(1);
    eventually(|| tree.data(1) != earlier);
    let (address, data) = (&tree.children()[1].0, tree.data(1));
    let (ip, port) = address.rsplit_once(':').unwrap();
    let start = format!(r#"{{"ip":"{ip}","port":"{port}","timestamp":"#);
    let timestamp = data.strip_prefix(&start).and_then(|rest| rest.strip_suffix('}'));
    assert!(ip.starts_with("snowmint.") && timestamp.is_some_and(|ms| ms.len() == 13), "{data}");
}

fn worker_0_is_left_to_a_leaf_node_that_found_no_tree(server: &Server) {
    let tree = Tree::new(server);
    tree.create();
    assert_eq!(worker(&start("memory:", &tree.url())).unwrap(), 1);
}

fn child_whose_reply_was_lost_is_found_and_not_made_again(server: &Server) {
    let (tree, proxy) = (Tree::new(server), Proxy::to(server.port()));
    tree.leaf_starts("10.0.0.5:8080");
    proxy.lose_reply_to("\"timestamp\"");
    assert_eq!(worker(&start("memory:", &proxy.reroute(&tree.url()))).unwrap(), 1);
    assert!(proxy.connections_made() > 1);
    assert_eq!(tree.children().len(), 2);
}

fn node_whose_child_is_removed_claims_another(server: &Server) {
    let tree = Tree::new(server);
    tree.create();
    let node = start("memory:", &tree.url());
    tree.remove(worker(&node).unwrap());
    eventually(|| worker(&node).unwrap() == 2);
}

fn exhausted_tree_is_named_and_left_alone(server: &Server) {
    let tree = Tree::new(server);
    tree.remove(tree.register("10.0.0.5:8080", 1024));
    refused(worker(&start("memory:", &tree.url())), Exhausted, "handed out all 1024 workers");
    assert_eq!(tree.children().len(), 1023);
}
