//! Clients that wait for a store that does not answer, and clients that leave meanwhile.

use std::{net::Shutdown, sync::atomic::Ordering::SeqCst};

use snowmint_server::LeafModes;

use crate::{
    http2::{Http2, read},
    support::{Node, block_on, eventually},
};

#[test]
fn clients_that_hang_up_in_an_outage_free_their_connections() {
    let node = Node::build(&[("max-wait", "1h")], |options, _| {
        options.leaf = Some(LeafModes { segment: true, snowflake: false });
    });
    node.get("/v1/ids/invoices").ids();
    node.store.is_stalling.store(true, SeqCst);
    let mut clients = [node.resp(), node.http(), node.http()];
    // More than one read takes, so that the end of the input lies behind commands.
    clients[0].send("INCRBY invoices 2\r\n".repeat(500));
    clients[1].request("GET /v1/ids/invoices", &[], "");
    clients[2].request("GET /api/segment/get/invoices", &[], "");
    eventually(|| node.store.has_stalled.load(SeqCst) && node.metric("connections") == Some(4.0));
    drop(clients);
    eventually(|| node.metric("connections") == Some(1.0));
}

#[test]
fn a_client_that_closes_only_its_sending_side_gets_its_answer() {
    let node = Node::build(&[("max-wait", "1h"), ("store-timeout", "1h")], |_, _| {});
    node.get("/v1/ids/invoices").ids();
    node.store.is_stalling.store(true, SeqCst);
    let (mut resp, mut http) = (node.resp(), node.http());
    resp.send("INCR invoices\r\n").0.get_ref().shutdown(Shutdown::Write).unwrap();
    http.request("GET /v1/ids/invoices", &[], "").0.get_ref().shutdown(Shutdown::Write).unwrap();
    // Long enough for the server to notice.
    std::thread::sleep(std::time::Duration::from_millis(500));
    node.store.is_stalling.store(false, SeqCst);
    assert!(resp.rest().starts_with(':'));
    assert_eq!(http.reply().ids().len(), 1);
}

#[test]
fn a_pipeline_waits_once_and_the_next_one_waits_again() {
    let node = Node::build(&[("max-wait", "300ms")], |options, _| {
        options.client_timeout = std::time::Duration::from_secs(60);
    });
    for name in ["invoices", "orders"] {
        eventually(|| node.get(&format!("/v1/ids/{name}")).status == 200);
    }
    node.store.is_stalling.store(true, SeqCst);
    let mut client = node.resp();
    for _ in 0..2 {
        client.send("INCRBY invoices 2\r\nINCR invoices\r\nINCR orders\r\n".repeat(100));
        let replies: Vec<_> = (0..300).map(|_| client.line()).collect();
        let count = |start| replies.iter().filter(|reply| reply.starts_with(start)).count();
        let refused_at_once = count("-TRYAGAIN an earlier command waited");
        assert_eq!((count("-TRYAGAIN"), refused_at_once, count(":")), (200, 199, 100));
    }
}

#[test]
fn probes_are_answered_on_a_full_node_whatever_else_connects() {
    let node = Node::with(|options| options.max_connections = 1);
    let mut seated = node.resp();
    assert_eq!(seated.ask("PING"), "+PONG");
    let _silent: Vec<_> = (0..100).map(|_| node.http()).collect();
    for probe in ["/healthz", "/readyz"] {
        let reply = node.get(probe);
        assert_eq!((reply.status, &*reply.headers["connection"]), (200, "close"));
    }
    block_on(async {
        let mut client = Http2::connect(&node, "", 1000).await;
        let health = client.grpc("grpc.health.v1.Health/Check", &[]).await;
        let ids = client.next_ids("orders", 1).await;
        assert!(read(health).await.1.ends_with(&[8, 1]), "it is not `SERVING`");
        assert_eq!(ids.await.unwrap().headers()["snowmint-code"], "too-many-connections");
    });
}
