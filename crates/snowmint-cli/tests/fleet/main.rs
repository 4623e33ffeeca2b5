//! Three servers on one PostgreSQL, behind the nginx settings in `deploy/`, with callers of every
//! protocol and kind. None may see a duplicate, or fail twice in a row.

mod callers;
mod node;

use std::{
    collections::HashSet,
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use callers::{Caller, Ports};
use node::Node;
use snowmint::{Definition, Mint, Settings};
use snowmint_rig::{Backend, Nginx, Server, Suite, free_port};

const SECRET: &str = "a-secret-of-enough-length";
const NAMESPACES: [&str; 3] = ["default", "orders", "invoices"];
/// A namespace that no node has drawn from when the database goes away.
const LATECOMER: &str = "parcels";
/// How long a call may wait for the database, which a loaded machine is slow to restart.
const PATIENCE: Duration = Duration::from_secs(50);

fn main() -> ExitCode {
    let mut suite = Suite::default();
    suite.on_private(Backend::Postgres, "callers_that_retry_once_ride_out_every_restart", run);
    suite.last_also_needs(Nginx::PACKAGE, Nginx::is_installed());
    suite.run()
}

fn run(database: &Server) {
    let store = database.fresh_url();
    let mint = Mint::open_with(&store, Settings::new().store_timeout(PATIENCE)).unwrap();
    // Ranges so small that they are refilled all the time.
    mint.create("orders", Definition::segment().with_step(500).with_max_step(500)).unwrap();
    mint.create("invoices", Definition::counter()).unwrap();
    mint.create(LATECOMER, Definition::segment()).unwrap();
    mint.close().unwrap();
    let tokens = database.folder().join("tokens.toml");
    let token =
        format!("name='app'\nsecret='{SECRET}'\nnamespaces=['*']\nscopes=['draw','reserve']");
    std::fs::write(&tokens, format!("[[token]]\n{token}\nmax-slots=8")).unwrap();

    let mut nodes = [(); 3].map(|()| Node::start(&store, &tokens));
    let ports = Ports { http: free_port(), grpc: free_port(), resp: free_port() };
    let _nginx = Nginx::start(&nginx_config(&nodes, ports), ports.resp);
    let mut loads: Vec<_> = NAMESPACES
        .into_iter()
        .flat_map(|name| callers::all(ports, name).map(|caller| Load::start(name, caller)))
        .collect();

    settle(&loads);
    for node in &mut nodes {
        node.stop();
        settle(&loads);
        node.restart();
        settle(&loads);
    }
    nodes[0].kill();
    settle(&loads);
    nodes[0].restart();
    settle(&loads);
    let late_callers = callers::all(ports, LATECOMER);
    database.kill();
    loads.extend(late_callers.map(|caller| Load::start(LATECOMER, caller)));
    thread::sleep(Duration::from_secs(1));
    database.restart();
    settle(&loads);

    let mut seen = HashSet::new();
    for load in loads {
        let (title, namespace) = (load.title.clone(), load.namespace);
        let Tally { ids, retries, longest } = load.finish();
        println!("{title}: {} IDs, {retries} retries, {longest:.1?} at the longest", ids.len());
        for id in ids {
            assert!(seen.insert((namespace, id)), "{title}: {id} came twice");
        }
    }
}

/// Waits until every caller has had a few more answers.
fn settle(loads: &[Load]) {
    let marks: Vec<_> = loads.iter().map(|load| load.progress.calls.load(SeqCst)).collect();
    loads.iter().zip(marks).for_each(|(load, calls)| load.wait_for_calls(calls + 3));
}

fn nginx_config(nodes: &[Node], ports: Ports) -> String {
    let mut config = include_str!("../../../../deploy/nginx.conf").to_owned();
    for (host, node) in ["ids-a", "ids-b", "ids-c"].into_iter().zip(nodes) {
        for (usual, port) in [(7669, node.port), (7670, node.resp_port)] {
            config = config.replace(&format!("{host}:{usual}"), &format!("127.0.0.1:{port}"));
        }
    }
    for (usual, port) in [(8080, ports.http), (8081, ports.grpc), (6379, ports.resp)] {
        config = config.replace(&format!("listen {usual}"), &format!("listen 127.0.0.1:{port}"));
    }
    config
}

/// One caller that keeps drawing from one namespace.
struct Load {
    title: String,
    namespace: &'static str,
    progress: Arc<Progress>,
    thread: JoinHandle<Tally>,
}

#[derive(Default)]
struct Progress {
    calls: AtomicU64,
    is_over: AtomicBool,
}

#[derive(Default)]
struct Tally {
    ids: Vec<u64>,
    retries: u64,
    longest: Duration,
}

impl Load {
    fn start(namespace: &'static str, (protocol, mut caller): (&str, Caller)) -> Self {
        let progress = Arc::new(Progress::default());
        let shared = progress.clone();
        let thread = thread::spawn(move || {
            let mut tally = Tally::default();
            while !shared.is_over.load(SeqCst) {
                let began = Instant::now();
                let ids = caller().unwrap_or_else(|first| {
                    tally.retries += 1;
                    // For a moment after its connections drop, a killed process still accepts more.
                    thread::sleep(Duration::from_millis(100));
                    caller().unwrap_or_else(|second| panic!("{first}; and then: {second}"))
                });
                assert!(!ids.is_empty());
                tally.ids.extend(ids);
                tally.longest = tally.longest.max(began.elapsed());
                shared.calls.fetch_add(1, SeqCst);
                thread::sleep(Duration::from_millis(5));
            }
            tally
        });
        Self { title: format!("{namespace} over {protocol}"), namespace, progress, thread }
    }

    fn wait_for_calls(&self, wanted: u64) {
        while self.progress.calls.load(SeqCst) < wanted {
            assert!(!self.thread.is_finished(), "{} failed twice in a row", self.title);
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn finish(self) -> Tally {
        self.progress.is_over.store(true, SeqCst);
        self.thread.join().unwrap()
    }
}
