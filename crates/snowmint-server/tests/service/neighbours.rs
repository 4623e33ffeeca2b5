//! One token's trouble stays its own.

use std::sync::atomic::Ordering::SeqCst;

use crate::{
    http2::{Http2, read},
    limits::create_elsewhere,
    support::{Node, OTHER, SHOP, SLOW, block_on},
};

#[test]
fn a_flood_of_unknown_names_does_not_queue_ahead_of_another_token() {
    for (flood, wanted) in [
        ("/v1/ids/absent", "/v1/ids/parcels"),
        ("/v1/decode/absent/1", "/v1/ids/parcels"),
        ("/v1/namespaces/absent", "/v1/namespaces/parcels"),
    ] {
        let node = Node::with_neighbours(&[("max-wait", "1m"), ("store-timeout", "1m")]);
        create_elsewhere(&node, &["parcels"]);
        node.store.lookups.lock().clear();
        node.store.is_holding_lookups.store(true, SeqCst);
        block_on(async {
            let (mut flooder, mut unread) = (Http2::connect(&node, SHOP, 1000).await, Vec::new());
            for _ in 0..250 {
                unread.push(flooder.get(flood).await);
            }
            flooder.settle().await;
            let mut neighbour = Http2::connect(&node, OTHER, 1000).await;
            let reply = neighbour.get(wanted).await;
            neighbour.settle().await;
            node.store.is_holding_lookups.store(false, SeqCst);
            assert_eq!(read(reply).await.0, 200);
        });
        let is_wanted = |keys: &Vec<String>| keys.iter().any(|key| key.ends_with("/parcels"));
        let reads_before = node.store.lookups.lock().iter().position(is_wanted).unwrap();
        assert!(reads_before <= 4, "{flood}: {reads_before}");
    }
}

#[test]
fn skipped_numbers_count_against_the_rate_and_have_a_limit() {
    let node = Node::with_tokens();
    let route = |secret, query| node.call_as(secret, &format!("GET /v1/ids/orders?{query}"), "");
    route(SHOP, "count=1000&shards=100000000&into=0").refused(400, "invalid-input", "134217728");
    route(SLOW, "count=10&shards=1000&into=0").refused(400, "invalid-input", "skips 9990 numbers");
    // It may start at any shard, so choosing them all does not make it free.
    route(SLOW, "shards=1000000&into=0-999999").refused(400, "invalid-input", "skips 999999");
    assert_eq!(route(SHOP, "count=1").ids(), [1]);

    assert_eq!(route(SLOW, "shards=600&into=7").ids(), [7]);
    let refusal = route(SLOW, "count=1");
    let wait = &refusal.refused(429, "rate-limited", "used up").headers["retry-after"];
    assert!(wait.parse::<u64>().unwrap() > 1, "{wait}");
}
