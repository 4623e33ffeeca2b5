use std::net::SocketAddr;

use rustix::process::{Signal, getpid, kill_process};
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

async fn request(address: SocketAddr, line: &str, body: &str) -> Value {
    let length = body.len();
    let head = format!("content-type: application/json\r\ncontent-length: {length}");
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(format!("{line} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).expect(&reply)
}

#[tokio::test]
async fn rows_are_keyed_by_id_and_sigterm_releases_the_worker() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite://{}/ids.db", folder.path().display());
    let database = format!("sqlite://{}/orders.db?mode=rwc", folder.path().display());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let observer = Mint::open_async(&store).await.unwrap();
    let is_held = async || observer.status_async("orders").await.unwrap().slots[0].holder.is_some();

    let customer = async {
        let tea = request(address, "POST /orders", r#"{"item":"tea"}"#).await;
        let jam = request(address, "POST /orders", r#"{"item":"jam"}"#).await;
        assert_ne!(tea["id"], jam["id"]);
        let line = format!("GET /orders/{}", tea["id"].as_str().unwrap());
        assert_eq!(request(address, &line, "").await, tea);
        assert!(is_held().await);
        kill_process(getpid(), Signal::TERM).unwrap();
    };
    tokio::join!(async { serve(listener, &store, &database).await.unwrap() }, customer);
    assert!(!is_held().await);
}
