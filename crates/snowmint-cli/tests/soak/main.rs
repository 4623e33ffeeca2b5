//! The real binary on PostgreSQL, with every sort of ill-behaved client at once, and the store frozen
//! now and then. No well-behaved call may fail, and the server's memory must stay small.
//!
//! It lasts a few seconds, or as long as `SOAK` says: `SOAK=30m cargo test --workspace --test soak`.

mod clients;

use std::{
    env, fs,
    path::Path,
    process::{Child, Command, ExitCode, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use clients::{Client, Connection, Ports, secret};
use rustix::process::{Pid, Signal, kill_process};
use snowmint::{__private::time::parse_duration, Definition, Mint, Settings};
use snowmint_rig::{Backend, Proxy, Server, Suite, free_port};

const MAX_RESIDENT_KB: u64 = 256 * 1000;
const PATIENCE: Duration = Duration::from_secs(60);
/// Longer than `max-wait`, several times over.
const LONGEST_FREEZE: Duration = Duration::from_secs(20);
const TOKENS: [&str; 8] =
    ["good", "hoarder", "grpc-hoarder", "redis-hoarder", "leaver", "lost", "greedy", "chunked"];

fn main() -> ExitCode {
    let mut suite = Suite::default();
    suite.on_private(Backend::Postgres, "well_behaved_callers_notice_no_neighbour", run);
    suite.run()
}

fn run(database: &Server) {
    let length = parse_duration(&env::var("SOAK").unwrap_or_else(|_| "3s".into())).unwrap();
    let idle_count = (length.as_secs() * 5).min(2000);
    let store = prepare(database, idle_count);
    let proxy = Proxy::to(database.port());
    let ports = Ports { http: free_port(), resp: free_port() };
    let get = |path: &str, status| Connection::to(ports.http)?.expect("good", path, status);
    let is_ready = || get("/readyz", 200).is_ok_and(|it| it.contains(r#""status":"ready""#));

    proxy.black_hole();
    let mut node = Node::start(&proxy.reroute(&store), ports, database.folder());
    eventually(|| get("/healthz", 200).is_ok() && proxy.connections_made() > 0);
    get("/readyz", 503).unwrap();
    proxy.heal();
    eventually(is_ready);
    for name in ["orders", "invoices", "bulk"] {
        eventually(|| get(&format!("/v1/ids/{name}"), 200).is_ok());
    }

    let clients = clients::well_behaved(ports).into_iter().chain(clients::ill_behaved(ports));
    let loads: Vec<_> = clients.map(Load::start).collect();
    let (began, mut idle, mut freezes) = (Instant::now(), 0..idle_count, 0);
    while began.elapsed() < length && loads.iter().all(|load| !load.thread.is_finished()) {
        // A node reserves ten times its uptime ahead, so a young one rides out only a short freeze.
        let freeze = (Duration::from_secs(1) + began.elapsed() / 2).min(LONGEST_FREEZE);
        let calm_until = Instant::now() + 2 * freeze;
        // First draws, beside the flood of unknown names.
        for index in idle.by_ref().take(10 * freeze.as_secs() as usize) {
            get(&format!("/v1/ids/idle-{index}"), 200).unwrap();
        }
        thread::sleep(calm_until.saturating_duration_since(Instant::now()));
        proxy.black_hole();
        thread::sleep(freeze);
        proxy.heal();
        freezes += 1;
        // The silenced connections would never close by themselves.
        proxy.cut();
        eventually(|| is_ready() && get("/v1/ids/invoices", 200).is_ok());
    }

    let rounds: Vec<_> = loads.into_iter().map(Load::finish).collect();
    let peak_kb = node.peak_resident_kb();
    println!("{:.0?}, {freezes} freezes, a peak of {peak_kb} kB", began.elapsed());
    println!("rounds: {rounds:?}");
    assert!(peak_kb < MAX_RESIDENT_KB);
    kill_process(Pid::from_child(&node.0), Signal::TERM).unwrap();
    assert!(node.0.wait().unwrap().success());
}

/// A store with the soak's namespaces, a damaged slot and a damaged heartbeat.
fn prepare(database: &Server, idle_count: u64) -> String {
    let name = database.fresh_name();
    let store = database.url(&name);
    let mint = Mint::open_with(&store, Settings::new().store_timeout(PATIENCE)).unwrap();
    mint.create("orders", Definition::segment().with_step(10_000)).unwrap();
    mint.create("bulk", Definition::segment().with_step(1_000_000)).unwrap();
    mint.create("invoices", Definition::counter()).unwrap();
    for index in 0..idle_count {
        let definition = [Definition::snowflake, Definition::segment][index as usize % 2]();
        mint.create(&format!("idle-{index}"), definition).unwrap();
    }
    mint.close().unwrap();
    database.sql(
        &name,
        "INSERT INTO snowmint_records (name, version, written_ms, body) \
         VALUES ('slots/default/0', 0, 0, '{'), ('nodes/00000000000000000000000000000000', 0, 0, '{')",
    );
    store
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came to pass");
        thread::sleep(Duration::from_millis(50));
    }
}

/// `snowmint serve`, which is killed if a failure leaves it behind.
struct Node(Child);

impl Node {
    fn start(store: &str, ports: Ports, folder: &Path) -> Self {
        let entry = |name| {
            let rate = if name == "greedy" { "rate = 1000" } else { "" };
            let rights = "namespaces = ['*']\nscopes = ['draw']";
            format!("[[token]]\nname = '{name}'\nsecret = '{}'\n{rights}\n{rate}\n", secret(name))
        };
        let tokens = folder.join("tokens.toml");
        fs::write(&tokens, TOKENS.map(entry).concat()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.env_clear().stdout(Stdio::null()).args(["serve", "--store", store]);
        command.arg(format!("--listen=127.0.0.1:{}", ports.http));
        command.arg(format!("--resp-listen=127.0.0.1:{}", ports.resp));
        // Few enough that clients who leave would fill them in one freeze, if they were kept.
        command.args(["--max-connections=128", "--start-timeout=forever", "--threads=2"]);
        Self(command.args(["--log-level=error", "--tokens"]).arg(tokens).spawn().unwrap())
    }

    fn peak_resident_kb(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse().unwrap()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// One client, which does its rounds until this is finished or dropped.
struct Load {
    name: &'static str,
    keep_going: mpsc::Sender<()>,
    thread: JoinHandle<u64>,
}

impl Load {
    fn start(Client { name, pause, mut round }: Client) -> Self {
        let (keep_going, told) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut rounds = 0;
            while rounds == 0 || told.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                round().unwrap_or_else(|failure| panic!("{name}: {failure}"));
                rounds += 1;
            }
            rounds
        });
        Self { name, keep_going, thread }
    }

    fn finish(self) -> (&'static str, u64) {
        drop(self.keep_going);
        (self.name, self.thread.join().unwrap())
    }
}
