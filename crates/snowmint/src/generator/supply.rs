//! The three kinds of namespace, behind what they have in common.

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Error, Kind, Origin, Result,
    rules::{Fetch, Ranges, Reading, Run, Stall, StoreRequest, Ticks},
};

use super::rounds::Rounds;
use crate::{Namespace, node::Node};

pub(crate) enum Supply {
    Snowflake(Box<Ticks>),
    Segment(Ranges),
    Counter(Rounds),
}

impl Supply {
    /// An empty supply, unless this node's settings or clock rule the namespace out.
    pub fn new(namespace: &Namespace, node: &Node, now: Reading) -> Result<Self> {
        let Namespace { name, definition, .. } = namespace;
        let Some(layout) = definition.layout() else {
            let reserve_us = node.settings.reserve_us(name, true);
            return Ok(match definition.kind() {
                Kind::Segment => {
                    Self::Segment(Ranges::new(definition.step(), definition.max_step(), reserve_us))
                }
                _ => Self::Counter(Rounds::default()),
            });
        };
        let (policy, pool) = node.settings.for_snowflake(name, definition, layout, &*node.host)?;
        layout.check_covers(now.wall_us / 1000)?;
        let is_shared = matches!(definition.origin(), Origin::SharedWorkers { .. });
        let (reuses_workers, seed) = (!definition.is_once() && !is_shared, node.rng.lock().u64(..));
        let started_at_us = node.started_at_us;
        let ticks =
            Ticks::new(layout.clone(), policy, pool, reuses_workers, started_at_us, now, seed);
        Ok(Self::Snowflake(Box::new(ticks)))
    }

    pub fn ticks(&mut self) -> Option<&mut Ticks> {
        match self {
            Self::Snowflake(ticks) => Some(ticks),
            _ => None,
        }
    }

    pub fn ranges(&self) -> Option<&Ranges> {
        match self {
            Self::Segment(ranges) => Some(ranges),
            _ => None,
        }
    }

    /// Up to `most` of the IDs in hand.
    pub fn take(&mut self, now: Reading, most: u64) -> Result<Run, Stall> {
        match self {
            Self::Snowflake(ticks) => ticks.take(now, most),
            Self::Segment(ranges) => ranges.take(most),
            Self::Counter(_) => Err(Stall::Store),
        }
    }

    pub fn give_back(&mut self, unused: Run) {
        match self {
            Self::Snowflake(ticks) => ticks.give_back(unused),
            Self::Segment(ranges) => ranges.give_back(unused),
            Self::Counter(_) => {}
        }
    }

    /// Stalls unless the next ID is in hand.
    pub fn check_ready(&mut self, now: Reading) -> Result<(), Stall> {
        match self {
            Self::Snowflake(ticks) => ticks.check_ready(now),
            Self::Segment(ranges) if ranges.in_hand() > 0 => Ok(()),
            _ => Err(Stall::Store),
        }
    }

    pub fn is_due(&mut self, now: Reading, latest_us: i64) -> bool {
        match self {
            Self::Counter(rounds) => rounds.is_boarding(),
            _ => self.chore(now, latest_us).is_some(),
        }
    }

    pub fn chore(&mut self, now: Reading, latest_us: i64) -> Option<StoreRequest> {
        match self {
            Self::Snowflake(ticks) => ticks.next_request(now, latest_us),
            Self::Segment(ranges) => ranges.wanted(now).map(StoreRequest::Fetch),
            Self::Counter(rounds) => rounds.send().map(StoreRequest::Fetch),
        }
    }

    pub fn receive(&mut self, fetch: Fetch, range: Run, now: Reading) {
        match self {
            Self::Snowflake(ticks) => ticks.receive(fetch, range, now),
            Self::Segment(ranges) => ranges.receive(range, now),
            Self::Counter(rounds) => rounds.finish(Ok(range)),
        }
    }

    pub fn chore_failed(&mut self, problem: &Error) {
        match self {
            Self::Snowflake(_) => {}
            Self::Segment(ranges) => ranges.forget_awaited(),
            Self::Counter(rounds) => rounds.finish(Err(problem.clone())),
        }
    }

    /// Obeys the namespace's floor and step.
    pub fn follow(&mut self, namespace: &Namespace) {
        let Namespace { definition, floor, .. } = namespace;
        match self {
            Self::Snowflake(ticks) => {
                ticks.raise_floor(floor.map_or(0, |past| ticks.layout().decode(past).tick() + 1));
            }
            Self::Segment(ranges) => {
                ranges.resize(definition.step(), definition.max_step());
                ranges.raise_floor(floor.map_or(0, |past| past.as_u64() + 1));
            }
            Self::Counter(_) => {}
        }
    }

    /// Checks with the store at once, since it may have lost writes.
    pub fn doubt(&mut self) {
        match self {
            Self::Snowflake(ticks) => ticks.doubt(),
            Self::Segment(ranges) => ranges.doubt(),
            Self::Counter(_) => {}
        }
    }
}
