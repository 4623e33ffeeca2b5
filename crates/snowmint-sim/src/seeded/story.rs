//! The faults and calls of one seed, in order.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use fastrand::Rng;
use futures_util::FutureExt;
use parking_lot::Mutex;
use snowmint::Id;
use tokio::{
    task::JoinSet,
    time::{advance, sleep, timeout},
};

use super::{
    NAME, Outcome,
    failover::Failovers,
    plan::{self, Role, pick},
    process::{Call, Process, Stage},
    recovery,
};
use crate::{Link, Machine, Node, Weather, World};

const STEPS: u32 = 60;
/// How soon a process that could not start is started again.
const RESTART_DELAY: Duration = Duration::from_millis(250);

/// A place in the fleet, where a supervisor keeps one process running.
pub struct Member {
    pub index: usize,
    pub role: Role,
    pub machine: Arc<Machine>,
    life: Arc<Mutex<Life>>,
    /// Its start and its callers. They end with the process.
    tasks: JoinSet<()>,
}

struct Life {
    link: Arc<Link>,
    weather: Weather,
    round_trip: Duration,
    /// The process from the moment that it has opened the store, before it has any ID.
    node: Weak<Node>,
    process: Option<Arc<Process>>,
    /// The connections of earlier processes, which may still be releasing their slots.
    stopping: Vec<Arc<Link>>,
}

impl Member {
    fn new(stage: &Arc<Stage>, index: usize, rng: &mut Rng) -> Self {
        let life = Life {
            link: stage.world.link(),
            weather: Weather::Clear,
            round_trip: Duration::from_millis(pick(rng, &[0, 0, 1, 5])),
            node: Weak::new(),
            process: None,
            stopping: Vec::new(),
        };
        let role = plan::role(rng, &stage.definition);
        stage.tell(format_args!("node {index} has {:?}", role.settings));
        let machine = stage.world.machine("host");
        machine.step_forward(Duration::from_micros(rng.u64(..1000)));
        Self { index, role, machine, life: Arc::new(Mutex::new(life)), tasks: JoinSet::new() }
    }

    pub fn process(&self) -> Option<Arc<Process>> {
        self.life.lock().process.clone()
    }

    pub fn node(&self) -> Option<Arc<Node>> {
        self.life.lock().node.upgrade()
    }

    fn set_weather(&self, weather: Weather) {
        let mut life = self.life.lock();
        life.weather = weather;
        life.link.set_weather(weather);
    }

    fn start(&mut self, stage: &Arc<Stage>) {
        let (stage, index, role) = (stage.clone(), self.index, self.role.clone());
        let (machine, life) = (self.machine.clone(), self.life.clone());
        self.tasks.spawn(async move {
            loop {
                let link = stage.world.link();
                {
                    let mut life = life.lock();
                    link.set_weather(life.weather);
                    link.set_round_trip(life.round_trip);
                    life.link = link.clone();
                }
                let start = async {
                    let node = stage.world.open(&machine, link, role.settings.clone()).await?;
                    let node = Arc::new(node);
                    life.lock().node = Arc::downgrade(&node);
                    Process::start(stage.clone(), index, role.clone(), node).await
                };
                match start.await {
                    Ok(process) => break life.lock().process = Some(Arc::new(process)),
                    Err(refusal) => stage.note_refusal(index, &refusal),
                }
                sleep(RESTART_DELAY).await;
            }
        });
    }

    fn crash(&mut self) {
        self.tasks = JoinSet::new();
        let mut life = self.life.lock();
        life.link.set_weather(Weather::Dead);
        life.process.take().inspect(|process| process.sum_up());
    }

    /// A clean stop, while the next process is already starting, and callers are still calling.
    fn stop(&mut self, stage: &Stage) {
        let Some(process) = self.process() else { return self.crash() };
        {
            let mut life = self.life.lock();
            (life.node, life.process, life.link) = (Weak::new(), None, stage.world.link());
            life.stopping.push(process.node.link.clone());
        }
        let callers = std::mem::take(&mut self.tasks);
        tokio::spawn(async move {
            process.node.mint.close_async().await.ok();
            process.sum_up();
            drop(callers);
        });
    }
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    StepBack(Duration),
    StepForward(Duration),
    Misread(i64),
    RunAt(i64),
    CorrectClock,
    Weather(Weather),
    Outage(Weather),
    Crash,
    Restart,
    /// Every process is stopped for this long, and then all their timers fire at once.
    FreezeAll(Duration),
    Suspend(Duration),
    Advance(i64),
}

const FAULT_KINDS: u8 = 14;

fn span(rng: &mut Rng) -> Duration {
    let longest_ms = pick(rng, &[3, 100, 2_000, 30_000, 30_000, 600_000, 7_200_000]);
    Duration::from_micros(rng.u64(1..longest_ms * 1000))
}

fn fault(kind: u8, rng: &mut Rng) -> Fault {
    use Weather::{Clear, Flaky, Frozen, Refusing, Silent};
    match kind {
        0 | 1 => Fault::StepBack(span(rng)),
        2 => Fault::StepForward(span(rng)),
        3 => Fault::Misread(pick(rng, &[-3_600_000, -1, 1, 5_000, 50 * 86_400_000])),
        4 => Fault::RunAt(pick(rng, &[0, 500, 999, 1001, 1500])),
        5 => Fault::CorrectClock,
        6 => Fault::Weather(pick(rng, &[Flaky(10), Flaky(30), Flaky(60)])),
        7 => Fault::Weather(pick(rng, &[Clear, Clear, Refusing, Silent, Frozen, Frozen])),
        8 => Fault::Outage(pick(rng, &[Clear, Clear, Flaky(25), Refusing, Silent])),
        9 => Fault::Crash,
        10 => Fault::Restart,
        11 => Fault::FreezeAll(span(rng)),
        12 => Fault::Suspend(span(rng)),
        _ => Fault::Advance(rng.i64(-1_000..5_000)),
    }
}

struct Story {
    stage: Arc<Stage>,
    fleet: Vec<Member>,
    failovers: Option<Failovers>,
    rng: Rng,
}

pub async fn tell(seed: u64, is_told: bool) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    let is_one_machine = rng.u8(..4) == 0;
    let world = if is_one_machine { World::on_one_machine } else { World::new }(rng.u64(..));
    let mut definition = plan::definition(&mut rng);
    // On one machine a wrong clock is the store's too, and a recovery needs that one to be right.
    let failovers = if is_one_machine {
        None
    } else {
        Failovers::plan(&mut Rng::with_seed(!seed), &mut definition)
    };
    if failovers.is_some() {
        world.database.keep_log();
    }
    world.create(NAME, definition.clone()).await;
    let (outcome, highest, latest_ms, floors) = Default::default();
    let stage = Arc::new(Stage { world, definition, outcome, highest, latest_ms, floors, is_told });
    stage.tell(format_args!("{}; on one machine: {is_one_machine}", stage.definition));
    let fleet = (0..rng.usize(1..=4)).map(|index| Member::new(&stage, index, &mut rng)).collect();

    let mut story = Story { stage: stage.clone(), fleet, failovers, rng };
    story.suffer().await;
    story.heal();
    recovery::check(&stage, &story.fleet).await;
    story.fleet.iter_mut().for_each(Member::crash);
    let outcome = std::mem::take(&mut *stage.outcome.lock());
    Outcome { branches: stage.world.database.branches(), ..outcome }
}

impl Story {
    async fn suffer(&mut self) {
        // Each seed leaves some faults out, so that the others can pile up.
        let mut kinds: Vec<_> = (0..FAULT_KINDS).collect();
        self.rng.shuffle(&mut kinds);
        kinds.truncate(self.rng.usize(2..=kinds.len()));
        let longest_pause_ms = pick(&mut self.rng, &[5, 500, 4_000]);
        self.fleet.iter_mut().for_each(|member| member.start(&self.stage));
        for _ in 0..STEPS {
            let index = self.rng.usize(..self.fleet.len());
            if let Some(failovers) = self.failovers.as_ref().filter(|_| self.rng.u8(..20) == 0) {
                self.stage.tell(format_args!("the store fails over"));
                self.stage.outcome.lock().faults += 1;
                failovers.inflict(&self.stage.world.database, &mut self.rng);
            }
            match self.rng.u8(..10) {
                0..3 => {
                    let fault = fault(pick(&mut self.rng, &kinds), &mut self.rng);
                    self.inflict(index, fault).await;
                }
                3..5 => sleep(Duration::from_millis(self.rng.u64(1..longest_pause_ms))).await,
                _ => self.call(index),
            }
            tokio::task::yield_now().await;
        }
    }

    fn call(&mut self, index: usize) {
        let (rng, member) = (&mut self.rng, &mut self.fleet[index]);
        let is_awake = |process: &Arc<Process>| process.node.link.weather() != Weather::Frozen;
        let Some(process) = member.process().filter(is_awake) else { return };
        // Now and then the ticker is late.
        if rng.u8(..8) > 0 {
            process.tick();
        }
        let count = rng.usize(1..40);
        let calls =
            [Call::Try, Call::Wait, Call::Batch(count), Call::Batch(count), Call::Local(count)];
        let call = if rng.u8(..8) == 0 { Call::Routed(count) } else { pick(rng, &calls) };
        let (stage, patience) = (self.stage.clone(), pick(rng, &[1, 200, 60_000, 60_000]));
        let mut caller = Box::pin(async move {
            if timeout(Duration::from_millis(patience), process.call(call)).await.is_err() {
                stage.reach("call-cancelled");
            }
        });
        if (&mut caller).now_or_never().is_none() {
            member.tasks.spawn(caller);
        }
    }

    async fn inflict(&mut self, index: usize, fault: Fault) {
        let stage = &self.stage;
        let is_store = self.rng.u8(..6) == 0 && self.failovers.is_none();
        let machine =
            if is_store { &stage.world.database.machine } else { &self.fleet[index].machine };
        let clock = if is_store { ", or the store's clock" } else { "" };
        stage.tell(format_args!("{fault:?} for node {index}{clock}"));
        stage.outcome.lock().faults += 1;
        match fault {
            Fault::StepBack(span) => machine.step_back(span),
            Fault::StepForward(span) => machine.step_forward(span),
            Fault::Misread(error_ms) => machine.misread_once(error_ms),
            Fault::RunAt(per_mille) => machine.run_at(per_mille),
            Fault::CorrectClock => machine.correct_clock(),
            Fault::Weather(weather) => self.fleet[index].set_weather(weather),
            Fault::Outage(weather) => self.fleet.iter().for_each(|node| node.set_weather(weather)),
            Fault::Crash => {
                self.fleet[index].crash();
                self.fleet[index].start(stage);
            }
            Fault::Restart => {
                self.fleet[index].stop(stage);
                self.fleet[index].start(stage);
            }
            Fault::FreezeAll(span) => advance(span).await,
            Fault::Suspend(span) => stage.world.suspend_for(span),
            Fault::Advance(ahead) => self.advance(index, ahead),
        }
    }

    /// Raises the floor to `ahead` milliseconds from now, or that many IDs from the highest.
    fn advance(&mut self, index: usize, ahead: i64) {
        let (stage, member) = (self.stage.clone(), &mut self.fleet[index]);
        let past = match stage.definition.layout() {
            Some(layout) => {
                let since_epoch_ms = stage.world.now_ms() + ahead - layout.epoch_ms();
                let tick = since_epoch_ms.max(0) as u64 / layout.tick().as_millis() as u64;
                layout.compose(tick, layout.workers() - 1, layout.ids_per_tick() - 1).ok()
            }
            None => stage
                .highest
                .lock()
                .and_then(|highest| Id::new(highest.as_u64().saturating_add_signed(ahead / 50))),
        };
        let Some((process, past)) = member.process().zip(past) else { return };
        member.tasks.spawn(async move {
            let raise = |floor: &mut Option<Id>| *floor = Some(past).max(*floor);
            raise(&mut stage.floors.lock().0);
            if process.node.mint.advance_async(NAME, past).await.is_ok() {
                raise(&mut stage.floors.lock().1);
            }
        });
    }

    fn heal(&mut self) {
        self.stage.tell(format_args!("everything heals"));
        self.stage.world.database.machine.correct_clock();
        for member in &self.fleet {
            member.machine.correct_clock();
            member.set_weather(Weather::Clear);
            member.life.lock().stopping.iter().for_each(|link| link.set_weather(Weather::Clear));
        }
    }
}
