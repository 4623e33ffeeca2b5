//! Serial numbers: beside a segment's and a counter's IDs, and in very many scopes.

use std::{
    env,
    hint::black_box,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use snowmint::{Definition, Mint};
use snowmint_rig::{Backend, Server};

use crate::{
    counter::task_rate,
    measure::{Contender, header, median, print_races, seconds, together},
    node::{self, Node},
    setup,
};

const PATTERN: &str = "SO-{scope}-{yyyy}{MM}{dd}-{n:12}";
const CALLERS: usize = 64;
const ROUNDS: usize = 9;
const FEW_SCOPES: usize = 100;

pub fn run() {
    with_a_step();
    println!();
    strict();
    println!();
    many_scopes();
}

fn with_a_step() {
    let mint = Mint::open("memory:").unwrap();
    mint.create("ids", Definition::segment().with_start(100_000_000_000)).unwrap();
    mint.create("texts", Definition::serial(PATTERN).with_step(1_000_000)).unwrap();
    let (ids, texts) = (&mint.generator("ids").unwrap(), &mint.serials("texts").unwrap());
    let contenders = [
        Contender::new("a segment ID, formatted twice", move || {
            move || {
                let id = ids.next_id().unwrap();
                (black_box(id).to_string(), black_box(id).to_string())
            }
        }),
        Contender::new("a serial number with a step", move || {
            move || texts.next("shop42").unwrap()
        }),
    ];
    print_races(&contenders, &[1]);
}

fn strict() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    header("A second | callers | counter | strict serial | target");
    for (backend, server) in setup::servers().filter(|it| it.0 != Backend::Zookeeper) {
        let mint = Mint::open(&server.fresh_url()).unwrap();
        mint.create("ids", Definition::counter()).unwrap();
        mint.create("texts", Definition::serial(PATTERN)).unwrap();
        let (ids, texts) = (mint.generator("ids").unwrap(), mint.serials("texts").unwrap());
        let id = async |_| ids.next_id_async().await.map(drop).unwrap();
        let text = async |_| texts.next_async("shop42").await.map(drop).unwrap();
        for callers in [1, CALLERS] {
            let mut rates: [Vec<f64>; 2] = Default::default();
            for _ in 0..ROUNDS {
                rates[0].push(runtime.block_on(task_rate(callers, id)));
                rates[1].push(runtime.block_on(task_rate(callers, text)));
            }
            let [counter, serial] = rates.map(|mut rates| median(&mut rates));
            let share = serial / counter;
            println!(
                "| {backend} | {callers} | {counter:.0} | {serial:.0} ({share:.2} ×) | 0.90 × |"
            );
        }
    }
}

/// One server draws from every scope. Its memory is read after that, and others are started.
fn many_scopes() {
    if let Some(package) = Backend::Postgres.missing_package() {
        return eprintln!("left out many scopes, which need Debian's `{package}` package");
    }
    let Some(binary) = node::binary() else { return };
    let many = env::var("SERIAL_SCOPES").map_or(1_000_000, |count| count.parse().unwrap());
    let postgres = Server::start(Backend::Postgres);
    header("Scopes on PostgreSQL | Resident | A call | Start to first number | `/metrics`");
    for count in [FEW_SCOPES, many] {
        let store = postgres.fresh_url();
        let start = || {
            let mut command = Command::new(&binary);
            command.env_clear().args(["serve", "--listen=127.0.0.1:0", "--log-level=error"]);
            command.args(["--store", &store, "--max-wait=1m"]);
            Node::start(command)
        };
        let draw = |scope: usize| format!("GET /v1/ids/texts?scope=shop{}", scope % count);
        let mut node = start();
        let creation = format!(r#"{{"kind":"serial","pattern":"{PATTERN}"}}"#);
        node.connection.call("PUT /v1/namespaces/texts", &creation);
        let next = AtomicUsize::new(0);
        together(CALLERS, || {
            let mut connection = node.connect();
            let scopes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for scope in scopes.take_while(|&scope| scope < count) {
                connection.call(&draw(scope), "");
            }
        });
        let call = median_ms(1001, |round| _ = node.connection.call(&draw(round * 7919), ""));
        let metrics = median_ms(101, |_| _ = node.connection.call("GET /metrics", ""));
        let started = median_ms(ROUNDS, |round| _ = start().connection.call(&draw(round), ""));
        let resident = node.resident_megabytes();
        println!("| {count} | {resident} MB | {call:.2} ms | {started:.0} ms | {metrics:.2} ms |");
        node.stop();
    }
}

fn median_ms(rounds: usize, mut work: impl FnMut(usize)) -> f64 {
    1000.0 * median(&mut Vec::from_iter((0..rounds).map(|round| seconds(|| work(round)))))
}
