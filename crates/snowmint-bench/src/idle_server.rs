//! What many idle namespaces cost the real server and the command, on SQLite.

use std::{
    env,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use snowmint_rig::{Backend, Server};

use crate::{
    measure::{header, median, seconds},
    node::{self, Node},
};

const SPAN: Duration = Duration::from_secs(30);
/// After this long without a draw, a namespace counts as idle in the metrics.
const SETTLING: Duration = Duration::from_secs(120);

/// Half are Snowflake and half segments, and each has issued an ID.
pub fn run() {
    let Some(binary) = node::binary() else { return };
    let count = env::var("IDLE_NAMESPACES").map_or(10_000, |count| count.parse().unwrap());
    let sqlite = Server::start(Backend::Sqlite);
    let store = sqlite.fresh_url();
    let command = |words: &[&str]| {
        let mut command = Command::new(&binary);
        command.env_clear().args(words).args(["--store", &store, "--log-level=error"]);
        command
    };
    let mut node = Node::start(command(&["serve", "--listen=127.0.0.1:0"]));
    for index in 0..count {
        let body = format!(r#"{{"kind":"{}"}}"#, ["snowflake", "segment"][index % 2]);
        node.connection.call(&format!("PUT /v1/namespaces/tenant-{index}"), &body);
        node.connection.call(&format!("GET /v1/ids/tenant-{index}"), "");
    }
    thread::sleep(SETTLING - SPAN);

    header(&format!("With {count} idle namespaces | Measured | Target"));
    let before = node.processor_time();
    thread::sleep(SPAN);
    let percent = 100.0 * (node.processor_time() - before).as_secs_f64() / SPAN.as_secs_f64();
    println!("| Of a core | {percent:.2}% | 0.5% |");
    let megabytes = node.resident_megabytes();
    println!("| Resident | {megabytes} MB | |");
    for (path, rounds, target) in [
        ("/readyz", 101, "1 ms"),
        ("/metrics", 11, ""),
        ("/v1/node?limit=100", 11, ""),
        ("/v1/namespaces?limit=100", 11, ""),
    ] {
        let mut bytes = 0;
        let once = |_| seconds(|| bytes = node.connection.call(&format!("GET {path}"), ""));
        let ms = 1000.0 * median(&mut (0..rounds).map(once).collect::<Vec<_>>());
        println!("| `{path}` | {ms:.2} ms, {bytes} bytes | {target} |");
    }
    let mut status = command(&["status"]);
    let took = seconds(|| assert!(status.stdout(Stdio::null()).status().unwrap().success()));
    println!("| `snowmint status` | {took:.2} s | 3 s |");
    println!("| SIGTERM | {:.2} s | 8 s |", seconds(|| node.stop()));
}
