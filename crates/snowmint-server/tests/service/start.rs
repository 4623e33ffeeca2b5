//! A server whose store has yet to answer.

use snowmint::Mint;
use snowmint_server::{Options, Server};

use crate::support::{Client, block_on};

#[test]
fn it_is_alive_and_not_ready_until_it_has_a_store() {
    let any_port = "127.0.0.1:0".parse().unwrap();
    let options = Options { listen: any_port, resp_listen: Some(any_port), ..Options::default() };
    let server = Server::listen(&options).unwrap();
    let mut http = Client::to(server.address());
    assert_eq!(http.call("GET /healthz", &[], "").status, 200);
    let report = http.call("GET /readyz", &[], "").json(503);
    assert_eq!(report["status"], "unavailable");
    assert!(report["problems"][0].as_str().unwrap().contains("is starting"));
    let page = http.call("GET /metrics", &[], "").body;
    assert!(page.contains("snowmint_ready 0") && page.contains("snowmint_store_up 0"), "{page}");
    assert!(!page.contains("snowmint_info"), "it has no store's identity to differ in");

    let mut resp = Client::to(server.resp_address().unwrap());
    assert_eq!(resp.ask("PING"), "+PONG");
    let mint = Mint::open("memory:").unwrap();
    http.request("GET /v1/ids/default", &[], "");
    block_on(server.serve(mint)).unwrap();
    assert_eq!(http.reply().ids().len(), 1);
    assert!(resp.ask("INCR default").starts_with(':'));
    assert_eq!(http.call("GET /readyz", &[], "").status, 200);
}
