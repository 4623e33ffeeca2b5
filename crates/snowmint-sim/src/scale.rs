//! What a large fleet costs the store: all nodes start at once, and then some are replaced.
//!
//! Every call takes 1 ms, and the store has no limit on calls at once. So the counts carry over to
//! a real store, and the times are those of the protocol alone.

use std::{fmt, time::Duration};

use fastrand::Rng;
use snowmint::{Definition, Settings};
use tokio::time::{Instant, sleep};

use crate::{Node, Traffic, World};

const NAME: &str = "fleet";
const CHURN_ROUNDS: usize = 5;
/// Each second, one node in this many is replaced.
const CHURN_SHARE: usize = 50;

/// What one start cost, up to its first ID.
struct Start {
    took: Duration,
    traffic: Traffic,
}

/// The mean, the 99th percentile and the highest of some measure.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub mean: f64,
    pub p99: u64,
    pub max: u64,
}

impl Spread {
    fn of(starts: &[Start], measure: fn(&Start) -> u64) -> Self {
        let mut values: Vec<_> = starts.iter().map(measure).collect();
        values.sort_unstable();
        let mean = values.iter().sum::<u64>() as f64 / values.len() as f64;
        Self { mean, p99: values[values.len() * 99 / 100], max: values[values.len() - 1] }
    }
}

/// What each of many starts cost, up to its first ID.
#[derive(Debug)]
pub struct Cost {
    pub starts: usize,
    pub calls: Spread,
    pub slots_read: Spread,
    pub slot_writes: Spread,
    pub first_id_ms: Spread,
}

impl Cost {
    fn of(starts: &[Start]) -> Self {
        Self {
            starts: starts.len(),
            calls: Spread::of(starts, |start| start.traffic.calls),
            slots_read: Spread::of(starts, |start| start.traffic.slots_read),
            slot_writes: Spread::of(starts, |start| start.traffic.slot_writes),
            first_id_ms: Spread::of(starts, |start| start.took.as_millis() as u64),
        }
    }
}

#[derive(Debug)]
pub struct Report {
    pub all_at_once: Cost,
    pub after_clean_stops: Cost,
    pub after_crashes: Cost,
    /// By a node that is running, between the first wave and the churn.
    pub calls_per_second: f64,
}

pub async fn run(definition: Definition, nodes: usize) -> Report {
    let (world, mut rng) = (World::new(0), Rng::with_seed(0));
    world.create(NAME, definition).await;
    let mut fleet = Vec::new();
    let all_at_once = Cost::of(&start(&world, &mut fleet, nodes).await);

    let calls = |fleet: &[Node]| fleet.iter().map(|node| node.link.traffic().calls).sum::<u64>();
    let (calls_before, span) = (calls(&fleet), Duration::from_secs(4));
    sleep(span).await;
    let calls_per_second =
        (calls(&fleet) - calls_before) as f64 / span.as_secs_f64() / nodes as f64;

    let mut churn = async |is_clean| {
        let mut starts = Vec::new();
        for _ in 0..CHURN_ROUNDS {
            let next_round = sleep(Duration::from_secs(1));
            let count = nodes.div_ceil(CHURN_SHARE);
            let leaving: Vec<_> =
                (0..count).map(|_| fleet.swap_remove(rng.usize(..fleet.len()))).collect();
            let stops =
                leaving.into_iter().filter(|_| is_clean).map(|node| tokio::spawn(node.stop()));
            for stop in stops.collect::<Vec<_>>() {
                stop.await.expect("the node stops");
            }
            starts.extend(start(&world, &mut fleet, count).await);
            next_round.await;
        }
        Cost::of(&starts)
    };
    let (after_clean_stops, after_crashes) = (churn(true).await, churn(false).await);
    Report { all_at_once, after_clean_stops, after_crashes, calls_per_second }
}

async fn start(world: &World, fleet: &mut Vec<Node>, count: usize) -> Vec<Start> {
    let start_one = |world: World| async move {
        let began = Instant::now();
        let node = world.start(Settings::new()).await;
        node.draw(NAME).await.expect("every node gets an ID");
        (Start { took: began.elapsed(), traffic: node.link.traffic() }, node)
    };
    let tasks: Vec<_> = (0..count).map(|_| tokio::spawn(start_one(world.clone()))).collect();
    let mut starts = Vec::new();
    for task in tasks {
        let (start, node) = task.await.expect("the node starts");
        starts.push(start);
        fleet.push(node);
    }
    starts
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |Spread { mean, p99, max }| format!("{mean:.1} / {p99} / {max}");
        writeln!(f, "For each start, up to its first ID: mean / 99th percentile / highest\n")?;
        writeln!(f, "| | starts | store calls | slots read | slot writes | ms |")?;
        writeln!(f, "|---|---|---|---|---|---|")?;
        for (phase, cost) in [
            ("all at once", &self.all_at_once),
            ("after a clean stop", &self.after_clean_stops),
            ("after a crash", &self.after_crashes),
        ] {
            let cells = [cost.calls, cost.slots_read, cost.slot_writes, cost.first_id_ms].map(show);
            writeln!(f, "| {phase} | {} | {} |", cost.starts, cells.join(" | "))?;
        }
        writeln!(f, "\nA running node makes {:.2} calls a second.", self.calls_per_second)
    }
}
