//! What many idle namespaces cost the real server and the command, on SQLite.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use snowmint_rig::{Backend, Server};

use crate::measure::{header, median, proc_number};

const SPAN: Duration = Duration::from_secs(30);
/// After this long without a draw, a namespace counts as idle in the metrics.
const SETTLING: Duration = Duration::from_secs(120);

/// Half are Snowflake and half segments, and each has issued an ID.
pub fn run() {
    let beside = || env::current_exe().unwrap().with_file_name("snowmint");
    let binary = env::var_os("SNOWMINT").map_or_else(beside, PathBuf::from);
    if !binary.is_file() {
        return eprintln!("left out, since {} is not built", binary.display());
    }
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
        node.call(&format!("PUT /v1/namespaces/tenant-{index}"), &body);
        node.call(&format!("GET /v1/ids/tenant-{index}"), "");
    }
    thread::sleep(SETTLING - SPAN);

    header(&format!("With {count} idle namespaces | Measured | Target"));
    let before = node.processor_time();
    thread::sleep(SPAN);
    let percent = 100.0 * (node.processor_time() - before).as_secs_f64() / SPAN.as_secs_f64();
    println!("| Of a core | {percent:.2}% | 0.5% |");
    let megabytes = proc_number(&format!("{}/status", node.process.id()), "VmRSS:") / 1024;
    println!("| Resident | {megabytes} MB | |");
    for (path, rounds, target) in [
        ("/readyz", 101, "1 ms"),
        ("/metrics", 11, ""),
        ("/v1/node?limit=100", 11, ""),
        ("/v1/namespaces?limit=100", 11, ""),
    ] {
        let mut bytes = 0;
        let once = |_| seconds(|| bytes = node.call(&format!("GET {path}"), ""));
        let ms = 1000.0 * median(&mut (0..rounds).map(once).collect::<Vec<_>>());
        println!("| `{path}` | {ms:.2} ms, {bytes} bytes | {target} |");
    }
    let mut status = command(&["status"]);
    let took = seconds(|| assert!(status.stdout(Stdio::null()).status().unwrap().success()));
    println!("| `snowmint status` | {took:.2} s | 3 s |");
    println!("| SIGTERM | {:.2} s | 8 s |", seconds(|| node.stop()));
}

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// `snowmint serve`, and one connection to it.
struct Node {
    process: Child,
    connection: BufReader<TcpStream>,
}

impl Node {
    fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let stream =
            TcpStream::connect(line.strip_prefix("listening on http://").unwrap()).unwrap();
        Self { process, connection: BufReader::new(stream) }
    }

    /// Returns the length of the reply's body.
    fn call(&mut self, line: &str, body: &str) -> u64 {
        let headers = format!("Host: localhost\r\nContent-Length: {}", body.len());
        let request = format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        self.connection.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = (&mut self.connection).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let length = length.parse().unwrap();
        let reply = std::io::read_to_string((&mut self.connection).take(length)).unwrap();
        assert!(head[0].starts_with("HTTP/1.1 2"), "{line}: {reply}");
        length
    }

    /// Of all its threads, from the scheduler, whose count is finer than that in `stat`.
    fn processor_time(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().flatten();
        let counts = threads.flat_map(|it| fs::read_to_string(it.path().join("schedstat")));
        let nanoseconds =
            counts.map(|text| text.split(' ').next().unwrap().parse::<u64>().unwrap());
        Duration::from_nanos(nanoseconds.sum())
    }

    fn stop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
