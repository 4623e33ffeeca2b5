use std::{
    io::{
        ErrorKind::{BrokenPipe, ConnectionReset},
        Write,
    },
    sync::atomic::Ordering::SeqCst,
    thread,
    time::Duration,
};

use snowmint::{__private::MintExt, Definition, Mint};
use snowmint_server::LeafModes;

use crate::{
    http2::{Http2, read},
    support::{Node, block_on, encode, eventually},
};

/// Soon over, yet far longer than a loaded machine keeps a test between connecting and sending.
const BRIEF: Duration = Duration::from_secs(2);

#[test]
fn oversized_and_malformed_requests_get_the_protocols_error() {
    let node = Node::start();
    let padding = format!("X-Padding: {}", "x".repeat(16 * 1024));
    assert_eq!(node.call("GET /v1/ids/orders", &[&padding], "").status, 431);
    assert_eq!(node.call("GET /v1/ids/orders", &[&padding[..16_000]], "").ids(), [1]);
    assert_eq!(node.http().send("GET\r\n\r\n").reply().status, 400);

    let put = "PUT /v1/namespaces/new HTTP/1.1\r\nHost: localhost\r\n";
    let announced = format!("{put}Content-Length: 1000000000\r\n\r\n");
    let chunked =
        format!("{put}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{padding}\r\n", padding.len());
    for request in [announced, chunked] {
        node.http().send(request).reply().refused(413, "too-large", "16384 bytes");
    }
    assert!(node.resp().send("*2\r\n$999999\r\n").rest().ends_with("4096 bytes [too-large]\r\n"));
}

#[test]
fn a_body_without_a_stated_length_gets_the_same_answer_as_one_with() {
    let node = Node::start();
    for (body, status) in [("{}", 200), (r#"{"count":10}"#, 400)] {
        let head = "POST /v1/ids/orders HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
        let chunks: String = body.chars().map(|byte| format!("1\r\n{byte}\r\n")).collect();
        let chunked = node.http().send(format!("{head}{chunks}0\r\n\r\n")).reply();
        let (http2_status, _) = block_on(async {
            let mut client = Http2::connect(&node, "", 1000).await;
            let request = hyper::Request::post("http://localhost/v1/ids/orders");
            read(client.send(request, body.into()).await.unwrap()).await
        });
        let plain = node.call("POST /v1/ids/orders", &[], body);
        assert_eq!([plain.status, chunked.status, http2_status], [status; 3]);
        assert!(status == 200 || plain.body == chunked.body, "{chunked:?}");
    }
}

#[test]
fn a_request_that_stops_halfway_times_out() {
    let node = Node::with(|options| options.client_timeout = BRIEF);
    let half_a_body = "PUT /v1/namespaces/new HTTP/1.1\r\nContent-Length: 9\r\n\r\n{";
    for start in ["GET /v1/ids/ord", half_a_body] {
        node.http().send(start).reply().refused(408, "too-slow", "2s");
    }
    assert!(node.resp().send("*2\r\n$4\r\nIN").rest().ends_with("[too-slow]\r\n"));
    assert_eq!(node.http().rest(), "");
}

#[test]
fn trickling_bytes_does_not_put_the_time_out_off() {
    let node = Node::with(|options| options.client_timeout = BRIEF);
    for mut client in [node.http(), node.resp()] {
        client.send("GET /");
        eventually(|| client.0.get_mut().write_all(b"x").is_err());
    }
}

#[test]
fn an_idle_connection_is_closed_without_a_word() {
    let node = Node::with(|options| options.idle_timeout = BRIEF);
    let (mut http, mut resp) = (node.http(), node.resp());
    http.call("GET /v1/ids/orders", &[], "").ids();
    assert_eq!([http.rest(), resp.rest()], ["", ""]);
}

#[test]
fn a_client_that_reads_no_replies_is_dropped() {
    let node = Node::with(|options| options.client_timeout = BRIEF);
    let batches = "GET /v1/ids/default?count=1000 HTTP/1.1\r\n\r\n".repeat(100);
    for (mut client, requests) in [(node.http(), batches), (node.resp(), "INFO\r\n".repeat(1000))] {
        let failure = client.flood(&requests);
        assert!(matches!(failure.kind(), ConnectionReset | BrokenPipe), "{failure}");
    }
    eventually(|| node.metric("connections") == Some(1.0));
}

#[test]
fn an_http2_client_that_withholds_its_window_is_dropped() {
    let node = Node::with(|options| options.client_timeout = BRIEF);
    for window in [0, 1000] {
        block_on(async {
            let stream = tokio::net::TcpStream::connect(node.server.address()).await.unwrap();
            let mut settings = h2::client::Builder::new();
            let handshake = settings.initial_window_size(window).handshake::<_, &[u8]>(stream);
            let (mut client, connection) = handshake.await.unwrap();
            let request = hyper::Request::get("http://localhost/v1/ids/orders?count=10000");
            let _unread = client.send_request(request.body(()).unwrap(), true).unwrap();
            assert!(tokio::time::timeout(Duration::from_secs(60), connection).await.is_ok());
        });
    }
}

#[test]
fn a_redis_client_without_a_token_gets_only_so_many_errors() {
    let replies = Node::with_tokens().resp().send("AUTH guess\r\nx\r\n".repeat(500)).rest();
    assert_eq!(replies.lines().count(), 100);
}

#[test]
fn waiting_for_the_store_is_not_held_against_the_client() {
    let node = Node::build(&[("max-wait", "1m")], |options, _| options.client_timeout = BRIEF);
    node.store.is_stalling.store(true, SeqCst);
    let (mut http, mut resp) = (node.http(), node.resp());
    http.request("GET /v1/ids/invoices", &[], "");
    resp.send(encode("INCR invoices"));
    eventually(|| node.store.has_stalled.load(SeqCst));
    thread::sleep(BRIEF * 2);
    node.store.is_stalling.store(false, SeqCst);
    assert_eq!(http.reply().ids().len(), 1);
    assert!(resp.line().starts_with(':'));
    assert_eq!(resp.ask("PING"), "+PONG");
}

#[test]
fn connections_past_the_limit_are_told_so_until_one_closes() {
    let node = Node::with(|options| options.max_connections = 1);
    let mut first = node.resp();
    assert_eq!(first.ask("PING"), "+PONG");
    node.get("/v1/ids/orders").refused(503, "too-many-connections", "limit of 1");
    assert!(node.resp().rest().starts_with("-TRYAGAIN"));
    assert_eq!(first.ask("PING"), "+PONG");
    drop(first);
    eventually(|| node.get("/v1/ids/orders").status == 200);
}

#[test]
fn a_stalled_namespace_does_not_hold_up_another() {
    let one_thread = 1.try_into().unwrap();
    let node = Node::build(&[("max-wait", "1m")], |options, _| options.threads = one_thread);
    assert_eq!(node.get("/v1/ids/invoices").ids(), [1]);
    node.store.is_stalling.store(true, SeqCst);
    let mut waiting: Vec<_> = (0..20).map(|_| node.http()).collect();
    waiting.iter_mut().for_each(|client| _ = client.request("GET /v1/ids/invoices", &[], ""));
    eventually(|| node.store.has_stalled.load(SeqCst));

    assert_eq!(node.get("/v1/ids/default?count=5").ids().len(), 5);
    node.store.is_stalling.store(false, SeqCst);
    assert!(waiting.iter_mut().all(|client| client.reply().ids()[0] > 1));
}

#[test]
fn a_first_request_waits_only_max_wait_and_a_retry_finds_the_work_done() {
    let node = Node::build(&[("max-wait", "0")], |_, _| {});
    node.store.is_stalling.store(true, SeqCst);
    node.get("/v1/ids/orders").refused(503, "would-block", "within max-wait, 0");
    node.store.is_stalling.store(false, SeqCst);
    node.mint.create("events", Definition::snowflake()).unwrap();
    for name in ["orders", "events"] {
        eventually(|| node.get(&format!("/v1/ids/{name}")).status == 200);
    }
}

#[test]
fn a_first_request_waits_out_an_outage_as_a_later_one_does() {
    let node = Node::build(&[("max-wait", "1m")], |options, _| {
        options.leaf = Some(LeafModes { segment: true, snowflake: false });
        options.allow_anonymous = true;
    });
    create_elsewhere(&node, &["http", "resp", "leaf"]);
    node.store.is_down.store(true, SeqCst);
    let (mut http, mut resp, mut leaf, mut unknown) =
        (node.http(), node.resp(), node.http(), node.http());
    http.request("GET /v1/ids/http", &[], "");
    resp.send(encode("INCR resp"));
    leaf.request("GET /api/segment/get/leaf", &[], "");
    unknown.request("GET /v1/ids/nothing", &[], "");
    for name in ["/http", "/resp", "/leaf", "/nothing"] {
        eventually(|| node.store.missed_reads.lock().iter().any(|key| key.ends_with(name)));
    }
    node.store.is_down.store(false, SeqCst);
    assert_eq!(http.reply().ids(), [1]);
    assert_eq!(resp.line(), ":1");
    assert_eq!(leaf.reply().body, "1");
    unknown.reply().refused(404, "unknown-namespace", "nothing");
}

#[test]
fn a_first_request_names_an_outage_that_outlasts_max_wait() {
    let node = Node::build(&[("max-wait", "2s")], |_, _| {});
    create_elsewhere(&node, &["parcels"]);
    node.store.is_down.store(true, SeqCst);
    node.get("/v1/ids/parcels").refused(503, "store-unavailable", "the store is down");
}

/// Segment namespaces that `node` has never heard of.
pub fn create_elsewhere(node: &Node, names: &[&str]) {
    let store = std::future::ready(Ok(node.mint.store()));
    let other = block_on(Mint::open_threaded(store, node.clock.clone(), Default::default()));
    let other = other.unwrap();
    names.iter().for_each(|name| _ = other.create(name, Definition::segment()).unwrap());
}
