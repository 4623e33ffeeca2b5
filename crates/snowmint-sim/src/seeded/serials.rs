//! Seeds for serial numbers: hours that end while clocks differ or step, replies are lost, and the
//! store fails over.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use fastrand::Rng;
use parking_lot::Mutex;
use snowmint::{
    __private::{Calendar, DefinitionExt, MintExt},
    Definition, EventKind, Result, Settings,
};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{NAME, Outcome, Summary, failover::Failovers, plan::pick};
use crate::{Machine, Node, Promise, Violation, Weather, World, simulate};

const STEPS: u32 = 80;
const HOUR_MS: i64 = 3_600_000;
/// Each of these must happen in some seed.
const BRANCHES: [&str; 6] =
    ["new-period", "clock-skew", "exhausted", "range-abandoned", "fail-over", "recovery-lost"];

pub fn run_all(seeds: impl IntoIterator<Item = u64>) -> Summary {
    Summary { rare: &BRANCHES, ..super::sum_up(seeds, |seed| simulate(tell(seed))) }
}

struct Stage {
    world: World,
    calendar: Calendar,
    is_strict: bool,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    texts: BTreeSet<String>,
    /// By scope, and unless the serial is strict by process too: the highest position returned.
    highest: BTreeMap<(u32, &'static str), u64>,
    /// The latest that the store's clock has read.
    latest_ms: i64,
    outcome: Outcome,
}

struct Member {
    machine: Arc<Machine>,
    node: Arc<Node>,
    life: u32,
    callers: JoinSet<()>,
}

impl Stage {
    async fn start(&self, machine: Arc<Machine>, life: u32) -> Member {
        let settings =
            Settings::new().max_skew(Duration::from_secs(20)).max_wait(Duration::from_secs(2));
        let node = Arc::new(self.world.start_on(&machine, settings).await);
        Member { machine, node, life, callers: JoinSet::new() }
    }

    fn fail(&self, promise: Promise, seen: String) {
        self.seen.lock().outcome.violations.push(Violation { promise, seen });
    }

    fn note_time(&self) {
        let mut seen = self.seen.lock();
        seen.latest_ms = seen.latest_ms.max(self.world.database.machine.now_ms());
    }

    async fn draw(&self, node: &Node, life: u32, scope: &'static str, count: usize) -> Result<()> {
        let key = (if self.is_strict { 0 } else { life }, scope);
        let mut last = self.seen.lock().highest.get(&key).copied();
        let serials = node.mint.serials_async(NAME).await?;
        let texts = match count {
            1 => vec![serials.next_async(scope).await?],
            _ => serials.batch_async(scope, count).await?,
        };
        self.note_time();
        let stride = self.calendar.pattern.stride();
        for text in texts {
            let position = self.calendar.pattern.read(&text)?.1;
            // A clock that stepped back may be heard of a heartbeat late.
            let latest_us = (self.seen.lock().latest_ms.max(self.world.now_ms()) + 30_000) * 1000;
            if position / stride > self.calendar.period_at(latest_us) {
                self.fail(Promise::Lead, format!("{text} came before its period"));
            }
            if last >= Some(position) {
                self.fail(Promise::Order, format!("{text} came after position {last:?}"));
            }
            if last.replace(position).is_some_and(|last| last / stride < position / stride) {
                self.world.database.reach("new-period", 1);
            }
            if !self.seen.lock().texts.insert(text.clone()) {
                self.fail(Promise::Unique, format!("{text} came twice"));
            }
        }
        let seen = &mut *self.seen.lock();
        seen.outcome.ids += count as u64;
        seen.highest.insert(key, seen.highest.get(&key).copied().max(last).unwrap_or(0));
        Ok(())
    }
}

async fn tell(seed: u64) -> Outcome {
    let rng = &mut Rng::with_seed(seed);
    let world = World::new(rng.u64(..));
    world.database.keep_log();
    let failovers = Failovers::plan(rng, &mut Definition::counter());
    // A seed can use up two digits. It cannot use up the gap, nor its recoveries seven digits.
    let digits = if failovers.is_some() { 7 } else { pick(rng, &[2, 5]) };
    let definition =
        Definition::serial(&format!("{{scope}}{{yy}}{{MM}}{{dd}}{{HH}}{{n:{digits}}}"));
    let step = pick(rng, &[None, None, Some(1), Some(20)]);
    let definition = step.into_iter().fold(definition, Definition::with_step);
    let definition = failovers.iter().fold(definition, |it, _| it.with_failover_gap(10_000));
    world.create(NAME, definition.clone()).await;
    let calendar = definition.calendar().expect("a valid pattern");
    let stage = Arc::new(Stage {
        world: world.clone(),
        calendar,
        is_strict: step.is_none(),
        seen: Mutex::default(),
    });
    let mut fleet = Vec::new();
    for life in 0..rng.u32(1..=3) {
        fleet.push(stage.start(world.machine("host"), life).await);
    }

    for life in (10..).take(STEPS as usize) {
        let member = rng.choice(&mut fleet).expect("there is a node");
        let longest_ms = pick(rng, &[100, 5_000, 60_000, 7_200_000]);
        let span = Duration::from_millis(rng.u64(1..longest_ms));
        // A recovery needs the store's clock to be right.
        let is_store = failovers.is_none() && rng.u8(..4) == 0;
        let machine = if is_store { &world.database.machine } else { &member.machine };
        let action = rng.u8(..24);
        stage.seen.lock().outcome.faults += u64::from(action < 8);
        stage.note_time();
        match action {
            0 => machine.step_back(span),
            1 => machine.step_forward(span),
            2 => machine.correct_clock(),
            3 | 4 => {
                use Weather::{Clear, Flaky, Refusing, Silent};
                member.node.link.set_weather(pick(
                    rng,
                    &[Clear, Clear, Flaky(20), Flaky(50), Refusing, Silent],
                ));
            }
            5 => *member = stage.start(member.machine.clone(), life).await,
            6 | 7 => failovers.iter().for_each(|it| it.inflict(&world.database, rng)),
            8 => {
                let to_the_hour_ms = HOUR_MS - world.now_ms() % HOUR_MS - rng.i64(0..3000);
                // No heartbeat tells a sleeping node that the store's clock was corrected.
                stage.seen.lock().latest_ms += to_the_hour_ms.max(0);
                world.suspend_for(Duration::from_millis(to_the_hour_ms.max(0) as u64));
            }
            9..14 => sleep(Duration::from_millis(rng.u64(1..1500))).await,
            _ => {
                let (stage, node, life) = (stage.clone(), member.node.clone(), member.life);
                let (scope, count) = (pick(rng, &["a", "a", "b", ".."]), pick(rng, &[1, 1, 3, 30]));
                node.mint.tick();
                member.callers.spawn(async move {
                    if let Err(refusal) = stage.draw(&node, life, scope, count).await {
                        stage.world.database.reach(refusal.kind().code(), 1);
                    }
                });
            }
        }
        stage.note_time();
        tokio::task::yield_now().await;
    }

    world.database.machine.correct_clock();
    for Member { machine, node, .. } in &fleet {
        machine.correct_clock();
        node.link.set_weather(Weather::Clear);
    }
    for Member { node, life, .. } in &fleet {
        let first = async {
            while stage.draw(node, *life, "fresh", 1).await.is_err() {
                sleep(Duration::from_millis(50)).await;
            }
        };
        // A clock that is corrected forward takes some seconds to be followed.
        if timeout(Duration::from_secs(7), first).await.is_err() {
            stage.fail(
                Promise::Recovery,
                format!("{:?}", stage.draw(node, *life, "fresh", 1).await),
            );
        }
        if node.count_of(EventKind::GapTooSmall) + node.count_of(EventKind::StoreWentBack) > 0 {
            stage.fail(Promise::NoFalseAlarm, format!("{:?}", node.mint.snapshot().events));
        }
    }
    let outcome = std::mem::take(&mut stage.seen.lock().outcome);
    Outcome { branches: world.database.branches(), ..outcome }
}
