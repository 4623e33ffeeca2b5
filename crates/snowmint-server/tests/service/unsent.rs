//! Replies that nobody reads. The IDs that were issued show how many the server holds.

use std::time::Duration;

use hyper::Request;
use snowmint::Definition;

use crate::{
    http2::{Http2, read},
    support::{Node, OTHER, SHOP, block_on, encode},
};

const LARGEST: &str = "/v1/ids/bulk?count=100000";

/// With so much in hand that no draw waits.
fn node() -> Node {
    let node = Node::with_neighbours(&[]);
    node.mint.create("bulk", Definition::segment().with_step(100_000_000)).unwrap();
    node.call_as(SHOP, "GET /v1/ids/bulk", "").ids();
    node
}

fn batches_issued(node: &Node) -> u64 {
    node.mint.snapshot().namespaces.iter().find(|it| it.name == "bulk").unwrap().issued / 100_000
}

#[test]
fn a_connection_that_never_reads_holds_three_of_the_largest_batches() {
    for is_grpc in [false, true] {
        let node = node();
        block_on(async {
            let (mut client, mut unread) = (Http2::connect(&node, SHOP, 0).await, Vec::new());
            for _ in 0..250 {
                unread.push(match is_grpc {
                    true => client.next_ids("bulk", 100_000).await,
                    false => client.get(LARGEST).await,
                });
            }
            client.settle().await;
            for reply in &mut unread[..3] {
                unread_head(reply).await;
            }
            client.settle().await;
            assert_eq!(batches_issued(&node), 3);
        });
    }
}

/// Waits for a reply's headers. Its body is never read, or dropped.
async fn unread_head(reply: &mut h2::client::ResponseFuture) {
    std::mem::forget(reply.await.unwrap());
}

#[test]
fn a_client_that_reads_gets_more_batches_than_fit_at_once() {
    let node = node();
    block_on(async {
        let (mut client, mut replies) = (Http2::connect(&node, SHOP, 1 << 20).await, Vec::new());
        for _ in 0..3 {
            replies.extend([client.get(LARGEST).await, client.next_ids("bulk", 100_000).await]);
        }
        for reply in replies.into_iter().map(|reply| tokio::spawn(read(reply))).collect::<Vec<_>>()
        {
            let (status, body) = reply.await.unwrap();
            assert!(status == 200 && body.len() > 100_000);
        }
    });
    assert_eq!(batches_issued(&node), 6);
}

#[test]
fn a_token_that_never_reads_fills_only_its_own_share() {
    let node = node();
    block_on(async {
        let mut hoard = Vec::new();
        for _ in 0..6 {
            let mut client = Http2::connect(&node, SHOP, 0).await;
            let replies =
                [client.get(LARGEST).await, client.get(LARGEST).await, client.get(LARGEST).await];
            client.settle().await;
            hoard.push((client, replies));
        }
        assert_eq!(batches_issued(&node), 15);

        // Its other large replies and its transactions count too.
        node.call_as(SHOP, "GET /openapi.json", "").refused(503, "would-block", "still unread");
        let transaction = encode(&format!("AUTH {SHOP}")) + "MULTI\r\n" + &"PING\r\n".repeat(2000);
        let replies = node.resp().send(transaction + "EXEC\r\nQUIT\r\n").rest();
        assert!(replies.contains("still unread") && replies.contains("-EXECABORT"));

        assert_eq!(node.call_as(SHOP, "GET /v1/ids/orders?count=1000", "").ids().len(), 1000);
        assert_eq!(node.call_as(SHOP, "GET /readyz", "").status, 200);
        assert_eq!(node.call_as(OTHER, &format!("GET {LARGEST}"), "").status, 200);

        hoard.iter().for_each(|(client, _)| client.connection.abort());
        let mut client = Http2::connect(&node, SHOP, 1 << 20).await;
        assert_eq!(read(client.get(LARGEST).await).await.0, 200);
    });
}

#[test]
fn one_unread_reply_ends_a_connection_that_is_otherwise_busy() {
    let node = Node::with(|options| options.client_timeout = Duration::from_secs(1));
    block_on(async {
        let mut client = Http2::connect(&node, "", 1000).await;
        let _unread = client.get("/v1/ids/orders?count=10000").await;
        for _ in 0..3000 {
            let probe = Request::get("http://localhost/healthz");
            let Ok(reply) = client.send(probe, Vec::new()).await else { return };
            _ = reply.await;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("the connection stayed open");
    });
}

#[test]
fn the_errors_of_a_long_transaction_are_no_longer_than_its_ids() {
    let node = Node::with_tokens();
    let commands = "INCR x\r\n".repeat(5000);
    let replies =
        node.resp().send(format!("AUTH {SHOP}\r\nMULTI\r\n{commands}EXEC\r\nQUIT\r\n")).rest();
    assert_eq!(replies.matches("[forbidden]").count(), 5000);
    assert!(replies.len() < 5000 * 40, "{}", replies.len());
}
