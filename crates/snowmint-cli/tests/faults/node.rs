//! One `snowmint serve` process, with a clock and a network path of its own.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::Mutex,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use snowmint_rig::{Backend, Proxy, Server};
use tempfile::TempDir;

use crate::snowmint;

/// Longer than any freeze, so that no reply that a thawed node sends goes unchecked.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn faketime_library() -> Option<PathBuf> {
    let folders = fs::read_dir("/usr/lib").ok()?.flatten();
    folders
        .map(|entry| entry.path().join("faketime/libfaketimeMT.so.1"))
        .find(|path| path.is_file())
}

pub struct Node {
    store: String,
    settings: String,
    /// SQLite has no network.
    pub proxy: Option<Proxy>,
    folder: TempDir,
    process: Mutex<Option<Child>>,
}

impl Node {
    pub fn new(server: &Server, store: &str, settings: &str) -> Self {
        let proxy = (server.backend() != Backend::Sqlite).then(|| Proxy::to(server.port()));
        let node = Self {
            store: proxy.as_ref().map_or(store.to_owned(), |proxy| proxy.reroute(store)),
            settings: settings.to_owned(),
            proxy,
            folder: tempfile::tempdir().unwrap(),
            process: Mutex::default(),
        };
        node.set_clock(0.0);
        node
    }

    /// Starts the process anew, and returns where it listens unless it ended first.
    pub fn start(&self) -> Option<SocketAddr> {
        self.kill();
        let log = fs::File::options().create(true).append(true).open(self.file("log")).unwrap();
        let mut command = snowmint(&self.store);
        command.args(["serve", "--listen", "127.0.0.1:0", "--log-format", "json"]);
        command.args(self.settings.split_whitespace()).stdout(Stdio::piped()).stderr(log);
        command.envs(faketime_library().map(|library| ("LD_PRELOAD", library)));
        command.env("FAKETIME_TIMESTAMP_FILE", self.file("clock"));
        command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
        let stdout = self.process.lock().unwrap().insert(command.spawn().unwrap()).stdout.take();
        let first_line = BufReader::new(stdout?).lines().next()?.ok()?;
        first_line.strip_prefix("listening on http://")?.parse().ok()
    }

    pub fn kill(&self) {
        if let Some(mut process) = self.process.lock().unwrap().take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn signal(&self, signal: Signal) {
        // It has not been waited for, so its id cannot be another process's yet.
        if let Some(process) = &*self.process.lock().unwrap() {
            kill_process(Pid::from_child(process), signal).unwrap();
        }
    }

    /// Puts the wall clock so many seconds off, for this process and the next.
    pub fn set_clock(&self, seconds: f64) {
        fs::write(self.file("next-clock"), format!("{seconds:+}\n")).unwrap();
        fs::rename(self.file("next-clock"), self.file("clock")).unwrap();
    }

    /// The kind of each event that the node's processes logged.
    pub fn events(&self) -> Vec<String> {
        let log = fs::read_to_string(self.file("log")).unwrap();
        assert!(!log.contains("panicked"), "{log}");
        let lines = log.lines().flat_map(serde_json::from_str::<serde_json::Value>);
        lines.filter_map(|line| Some(line["event"].as_str()?.to_owned())).collect()
    }

    fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
    }
}

/// IDs, or the server's refusal. `None` if the server is gone.
pub fn draw(address: SocketAddr, namespace: &str, count: u64) -> Option<Result<Vec<u64>, String>> {
    draw_in(address, namespace, None, count)
}

/// The same in a scope, with each text's digits as a number.
pub fn draw_in(
    address: SocketAddr,
    namespace: &str,
    scope: Option<u8>,
    count: u64,
) -> Option<Result<Vec<u64>, String>> {
    let scope = scope.map(|scope| format!("&scope={scope}")).unwrap_or_default();
    let mut stream = TcpStream::connect(address).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = format!(
        "GET /v1/ids/{namespace}?count={count}{scope} HTTP/1.1\r\nhost: {address}\r\n\
         accept: text/plain\r\nconnection: close\r\n\r\n"
    );
    stream.write_all(request.as_bytes()).ok()?;
    let mut reply = String::new();
    // What arrived before a server was killed has been issued all the same.
    stream.read_to_string(&mut reply).ok();
    let (head, body) = reply.split_once("\r\n\r\n")?;
    let whole_lines = body.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    Some(match head.starts_with("HTTP/1.1 200") {
        true => {
            Ok(whole_lines.map(|line| line.replace(['B', 'P', '-'], "").parse().unwrap()).collect())
        }
        false => Err(body.to_owned()),
    })
}
