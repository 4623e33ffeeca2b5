//! One life of one node: its start, its callers, and the checks on what they are given.

use std::{fmt, sync::Arc, time::Duration};

use parking_lot::Mutex;
use snowmint::{
    __private::{DefinitionExt, MintExt},
    Definition, Error, EventKind, Generator, Id, Kind, Local, Result, Shards,
};

use super::{NAME, Outcome, plan::Role};
use crate::{Node, Promise, Violation, Weather, World};

/// IDs in hand are called back this often, and only then is a clock that fell noticed.
const LONGEST_UNWATCHED: Duration = Duration::from_secs(1);

/// What all of one seed's processes share.
pub struct Stage {
    pub world: World,
    pub definition: Definition,
    pub outcome: Mutex<Outcome>,
    /// The highest ID that any call has returned.
    pub highest: Mutex<Option<Id>>,
    /// The latest time in any of them. Its node remembers it, even if the store has lost it.
    pub latest_ms: Mutex<i64>,
    /// The highest ID that an `advance` was asked to pass, and the highest that one has passed.
    pub floors: Mutex<(Option<Id>, Option<Id>)>,
    pub is_told: bool,
}

impl Stage {
    pub fn tell(&self, line: fmt::Arguments) {
        if self.is_told {
            let line = format!("{:>10.3} {line}", self.world.elapsed().as_secs_f64());
            self.outcome.lock().lines.push(line);
        }
    }

    pub fn reach(&self, branch: &'static str) {
        self.world.database.reach(branch, 1);
    }

    pub fn fail(&self, promise: Promise, seen: String) {
        self.tell(format_args!("FAILED {promise:?}: {seen}"));
        self.outcome.lock().violations.push(Violation { promise, seen });
    }

    pub fn note_refusal(&self, index: usize, refusal: &Error) {
        self.tell(format_args!("node {index} refuses: {refusal:?}"));
        self.reach(refusal.kind().code());
    }
}

/// A way to ask for IDs.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Try,
    Wait,
    Batch(usize),
    Routed(usize),
    Local(usize),
}

/// The last ID that a caller knows of, and how often IDs have stepped back on the way to it.
#[derive(Clone, Copy, Default)]
struct Order {
    last: Option<Id>,
    steps_back: u64,
}

pub struct Process {
    pub node: Arc<Node>,
    pub generator: Generator,
    stage: Arc<Stage>,
    index: usize,
    role: Role,
    /// The floor that had been raised when the process started.
    floor: Option<Id>,
    shared_order: Mutex<Order>,
    local: Mutex<(Local, Order)>,
    ticked_at: Mutex<Duration>,
}

impl Process {
    pub async fn start(
        stage: Arc<Stage>,
        index: usize,
        role: Role,
        node: Arc<Node>,
    ) -> Result<Self> {
        let floor = stage.floors.lock().1;
        let generator = match node.generator(NAME).await {
            Ok(generator) => generator,
            Err(refusal) => {
                node.mint.close_async().await.ok();
                return Err(refusal);
            }
        };
        let local = Mutex::new((generator.local(), Order::default()));
        let (shared_order, ticked_at) = Default::default();
        Ok(Self { node, generator, stage, index, role, floor, shared_order, local, ticked_at })
    }

    pub fn tick(&self) {
        self.node.mint.tick();
        *self.ticked_at.lock() = self.stage.world.elapsed();
    }

    pub async fn call(&self, call: Call) -> Result<()> {
        let before = self.order_so_far();
        let drawn = match call {
            Call::Try => self.generator.try_next_id().map(|id| vec![id]),
            Call::Wait => self.generator.next_id_async().await.map(|id| vec![id]),
            Call::Batch(count) => {
                let mut ids = vec![Id::default(); count];
                self.generator.fill_async(&mut ids).await.map(|()| ids)
            }
            Call::Routed(count) => self.routed(count).await,
            Call::Local(count) => return self.call_local(count),
        };
        let ids = drawn.inspect_err(|refusal| self.stage.note_refusal(self.index, refusal))?;
        self.check(&ids);
        let after = self.check_order(before, &ids);
        let mut order = self.shared_order.lock();
        *order = Order { steps_back: order.steps_back.max(after.steps_back), ..after };
        Ok(())
    }

    /// A counter's order holds across all nodes.
    fn order_so_far(&self) -> Order {
        match self.stage.definition.kind() {
            Kind::Counter => Order { last: *self.stage.highest.lock(), steps_back: 0 },
            _ => *self.shared_order.lock(),
        }
    }

    async fn routed(&self, count: usize) -> Result<Vec<Id>> {
        let mut ids = vec![Id::default(); count];
        self.generator.routed(Shards::new(3, "0,2")?)?.fill_async(&mut ids).await?;
        Ok(ids)
    }

    fn call_local(&self, count: usize) -> Result<()> {
        let (local, order) = &mut *self.local.lock();
        for _ in 0..count {
            let refused = |refusal: &Error| self.stage.note_refusal(self.index, refusal);
            let ids = [local.try_next_id().inspect_err(refused)?];
            self.check(&ids);
            *order = self.check_order(*order, &ids);
        }
        Ok(())
    }

    fn check(&self, ids: &[Id]) {
        let (stage, index) = (&self.stage, self.index);
        let (Some(&lowest), Some(&last)) = (ids.iter().min(), ids.last()) else { return };
        stage.tell(format_args!("node {index} issues {}, the last {}", ids.len(), self.show(last)));
        for Violation { promise, seen } in self.node.audit(&self.generator, ids) {
            stage.fail(promise, seen);
        }
        stage.outcome.lock().count(ids, stage.world.elapsed());
        let mut highest = stage.highest.lock();
        *highest = highest.max(Some(last));
        match self.floor {
            Some(floor) if lowest <= floor => {
                stage.fail(Promise::Order, format!("{lowest} came after an advance past {floor}"));
            }
            Some(_) => stage.reach("id-above-a-floor"),
            None => {}
        }
        if matches!(self.node.link.weather(), Weather::Refusing | Weather::Silent) {
            stage.reach("id-without-the-store");
        }
        if stage.definition.is_fallback_id(last) {
            stage.reach("fallback-id");
        } else {
            let mut latest_ms = stage.latest_ms.lock();
            *latest_ms = stage.definition.decode(last).map_or(0, |it| it.unix_ms()).max(*latest_ms);
            self.check_lead(last);
        }
    }

    /// Each step back must be paid for with a rebind, or a switch to or from the fallback.
    fn check_order(&self, before: Order, ids: &[Id]) -> Order {
        let mut order = before;
        for &id in ids {
            // Where the worker is the highest field, a node's IDs rise only while it keeps its slot.
            let rank = |id: Id| match self.stage.definition.layout() {
                Some(layout) if layout.fields()[0].name() != "time" => {
                    (layout.decode(id).tick(), layout.decode(id).sequence())
                }
                _ => (id.as_u64(), 0),
            };
            if let Some(last) = order.last.filter(|&last| rank(id) <= rank(last)) {
                order.steps_back += 1;
                self.stage.reach("ids-stepped-back");
                let kinds =
                    [EventKind::Rebound, EventKind::FallbackStarted, EventKind::FallbackEnded];
                if order.steps_back > kinds.map(|kind| self.node.count_of(kind)).iter().sum() {
                    let seen = format!("{} came after {}", self.show(id), self.show(last));
                    self.stage.fail(Promise::Order, seen);
                }
            }
            order.last = Some(id);
        }
        order
    }

    fn check_lead(&self, id: Id) {
        let Some(layout) = self.stage.definition.layout() else { return };
        let fell_at = self.node.machine.last_fell_at();
        if fell_at.is_some_and(|fell_at| *self.ticked_at.lock() < fell_at + LONGEST_UNWATCHED) {
            return;
        }
        let limit = self.role.max_lead + self.role.max_borrow.max(layout.tick());
        // A step of under a millisecond is taken for noise.
        let lead_ms = layout.decode(id).unix_ms() - self.node.machine.now_ms() - 1;
        if lead_ms > limit.as_millis() as i64 {
            let seen = format!("{id} is {lead_ms} ms ahead of its clock, past {limit:?}");
            self.stage.fail(Promise::Lead, seen);
        }
    }

    fn show(&self, id: Id) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.stage.definition.decode(id) {
            Some(parts) => {
                let at_ms = parts.unix_ms() - crate::START_MS;
                write!(f, "{id} (at {at_ms} ms, worker {}, {})", parts.worker(), parts.sequence())
            }
            None => write!(f, "{id}"),
        })
    }

    /// Counts the events of this life, once it is over.
    pub fn sum_up(&self) {
        let (snapshot, index) = (self.node.mint.snapshot(), self.index);
        for event in snapshot.events {
            let at_ms = event.unix_ms - crate::START_MS;
            self.stage.tell(format_args!("node {index} had logged at {at_ms}: {}", event.message));
        }
        for (kind, count) in snapshot.event_counts {
            self.stage.world.database.reach(kind.code(), count);
            let has_failed_over = || self.stage.world.database.branches().contains_key("fail-over");
            // Every loss here shows in the lineage, and lies within the gap.
            if matches!(kind, EventKind::StoreWentBack | EventKind::GapTooSmall)
                || (kind == EventKind::NewGeneration && !has_failed_over())
            {
                self.stage
                    .fail(Promise::NoFalseAlarm, format!("node {index} accused the store: {kind}"));
            }
        }
    }
}
