//! Four servers draw every kind of ID while faults are dealt to them and their store at random.

use std::{
    collections::BTreeMap,
    env,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread::{self, Scope, sleep},
    time::Duration,
};

use fastrand::Rng;
use rustix::process::Signal;
use snowmint_rig::{Backend, Server};

use crate::{
    ids::Ids,
    node::{Node, draw_in},
    outage::eventually,
    output,
};

/// Each with how it is created. Few workers, so that slots change hands.
const NAMESPACES: [(&str, &str); 6] = [
    ("events", "--layout time:44,worker:4,sequence:12"),
    ("hybrid", "--layout time:44,worker:4,sequence:12 --fallback"),
    ("orders", "--kind segment --step 100"),
    ("tickets", "--kind counter"),
    ("bills", "--kind serial --pattern B{scope}-{yy}{MM}{dd}{HH}-{n:9}"),
    ("parcels", "--kind serial --pattern P{scope}-{yy}{MM}{dd}{HH}-{n:9} --step 100"),
];
/// Grants are short, so that a freeze outlasts them, and so are waits, so that callers move on.
const NODES: [&str; 4] = [
    "--reserve 2s --max-wait 300ms --max-skew 2h",
    "--reserve 2s --max-wait 300ms --max-skew 2h --max-lead 0 --cache on",
    "--reserve 2s --max-wait 300ms --max-lead 10s --worker-count 2",
    "--reserve 2s --max-wait 300ms --max-lead 0 --on-rollback wait",
];
const BETWEEN_FAULTS: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    ClockBack,
    ClockForward,
    Kill,
    Stop,
    Freeze,
    LostReply,
    StoreRestart,
}

/// What the callers and the dealer of faults share.
#[derive(Default)]
struct Progress {
    drawn: AtomicU64,
    is_healed: AtomicBool,
    /// How many callers have got IDs of every kind since the healing.
    recovered: AtomicU64,
    is_over: AtomicBool,
}

/// Lets the callers go, even after a failed assertion.
struct Finish<'a>(&'a Progress, &'a [Node]);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
        self.1.iter().for_each(Node::kill);
    }
}

pub fn run(server: &Server) {
    let size = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (wanted_ids, faults) = (size("FAULT_RUN_IDS", 100_000), size("FAULT_RUN_FAULTS", 20));
    let store = &server.fresh_url();
    for (name, options) in NAMESPACES {
        output(store, &format!("create {name} {options}"));
    }
    let nodes = NODES.map(|settings| Node::new(server, store, settings));
    let progress = &Progress::default();
    let batch = (wanted_ids / faults / 50).clamp(1, 10_000);
    let mut all: [Ids; NAMESPACES.len()] = Default::default();
    let dealt = thread::scope(|scope| {
        let finish = Finish(progress, &nodes);
        let callers = nodes.each_ref().map(|node| scope.spawn(move || call(node, batch, progress)));
        eventually(|| progress.drawn.load(SeqCst) >= 50 * batch);
        let dealt = deal(server, &nodes, faults, Rng::with_seed(size("FAULT_RUN_SEED", 1)));
        progress.is_healed.store(true, SeqCst);
        eventually(|| progress.recovered.load(SeqCst) == nodes.len() as u64);
        // A loaded machine may take any time over the rest, as long as IDs keep coming.
        while let Some(drawn) = Some(progress.drawn.load(SeqCst)).filter(|&it| it < wanted_ids) {
            eventually(|| progress.drawn.load(SeqCst) > drawn);
        }
        drop(finish);
        for drawn in callers.map(|caller| caller.join().unwrap()) {
            all.iter_mut().zip(drawn).for_each(|(all, ids)| all.absorb(ids));
        }
        dealt
    });

    let total: u64 = all.iter_mut().zip(NAMESPACES).map(|(ids, n)| ids.assert_unique(n.0)).sum();
    let events = tally(nodes.iter().flat_map(Node::events));
    println!(
        "{}: {total} IDs, no repeat\n  faults {dealt:?}\n  events {events:?}",
        server.backend()
    );
    assert!(events.contains_key("clock-stepped-back"), "the nodes never saw their clocks move");
}

fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Draws from each namespace in turn, and starts the node whenever it is gone.
fn call(node: &Node, batch: u64, progress: &Progress) -> [Ids; NAMESPACES.len()] {
    let mut drawn: [Ids; NAMESPACES.len()] = Default::default();
    let mut has_recovered = false;
    while !progress.is_over.load(SeqCst) {
        let Some(address) = node.start() else { continue };
        'life: while !progress.is_over.load(SeqCst) {
            let mut is_whole = progress.is_healed.load(SeqCst);
            for ((name, options), ids) in NAMESPACES.iter().zip(&mut drawn) {
                // Scopes are digits, so that a text's digits are the text.
                let scope = options.contains("serial").then(|| fastrand::u8(1..4));
                let Some(reply) = draw_in(address, name, scope, batch) else { break 'life };
                is_whole &= reply.is_ok();
                let batch = reply.unwrap_or_default();
                progress.drawn.fetch_add(batch.len() as u64, SeqCst);
                // A Snowflake ID may step back, at a rebind or a fallback.
                let must_rise = options.starts_with("--kind") && scope.is_none();
                for id in batch {
                    assert!(!must_rise || ids.last() < Some(id), "`{name}` fell to {id}");
                    ids.add(id);
                }
            }
            if is_whole && !std::mem::replace(&mut has_recovered, true) {
                progress.recovered.fetch_add(1, SeqCst);
            }
            sleep(Duration::from_millis(50));
        }
        // A node that was told to stop is still releasing its slots.
        sleep(Duration::from_millis(300));
    }
    drawn
}

/// Deals `count` faults, and returns when all have healed.
fn deal(server: &Server, nodes: &[Node], count: u64, mut rng: Rng) -> BTreeMap<Fault, usize> {
    use Fault::{ClockBack, ClockForward, Freeze, Kill, LostReply, Stop, StoreRestart};
    let mut deck = vec![ClockBack, ClockBack, ClockBack, ClockForward, Kill, Kill, Stop, Freeze];
    if server.backend() != Backend::Sqlite {
        deck.extend([LostReply, LostReply, LostReply, StoreRestart]);
    }
    let mut dealt = Vec::new();
    thread::scope(|scope| {
        for turn in 0..count as usize {
            if turn % deck.len() == 0 {
                rng.shuffle(&mut deck);
            }
            let (fault, node) = (deck[turn % deck.len()], &nodes[rng.usize(..nodes.len())]);
            inflict(fault, server, node, &mut rng, scope);
            dealt.push(fault);
            sleep(BETWEEN_FAULTS);
        }
    });
    tally(dealt)
}

fn inflict<'a>(
    fault: Fault,
    server: &Server,
    node: &'a Node,
    rng: &mut Rng,
    scope: &'a Scope<'a, '_>,
) {
    let heal_after = |seconds: u64, heal: fn(&Node)| {
        scope.spawn(move || {
            sleep(Duration::from_secs(seconds));
            heal(node);
        });
    };
    let is_sql = server.backend() != Backend::Zookeeper;
    match fault {
        Fault::ClockBack => {
            node.set_clock(-rng.choice([0.005, 5.0, 300.0, 3600.0]).unwrap());
            heal_after(rng.u64(2..6), |node| node.set_clock(0.0));
        }
        Fault::ClockForward => {
            // On SQLite nothing contradicts a jump, and a node that waits would rightly sit it out.
            let large = if server.backend() == Backend::Sqlite { 20.0 } else { 50.0 * 86_400.0 };
            node.set_clock(rng.choice([0.5, large]).unwrap());
            heal_after(rng.u64(1..8), |node| node.set_clock(0.0));
        }
        Fault::Kill => node.kill(),
        Fault::Stop => node.signal(Signal::TERM),
        Fault::Freeze => {
            node.signal(Signal::STOP);
            // Past the end of its grants, and sometimes until others take it for dead.
            heal_after(rng.choice([3, 3, 13]).unwrap(), |node| node.signal(Signal::CONT));
        }
        Fault::LostReply => {
            // Only a slot's body holds this word, which SQL stores send in hexadecimal.
            let slot_write = if is_sql { "70696e6e6564" } else { "pinned" };
            let counters = ["ids/orders", "ids/tickets", "scope/bills", "scope/parcels"];
            let request = if rng.bool() { slot_write } else { rng.choice(counters).unwrap() };
            node.proxy.iter().for_each(|proxy| proxy.lose_reply_to(request));
        }
        Fault::StoreRestart => server.restart(),
    }
}
