//! The serial kind's supply: the period that it is, and the scopes that were used lately.

mod scope;

use std::{collections::HashMap, sync::Arc};

use futures_util::future::join_all;
use scope::Scope;
use snowmint_core::{
    __private::{Calendar, DefinitionExt, Template},
    Error, ErrorKind, Result,
    rules::{PeriodSkip, Reading, Run, Stall, agreed_period},
};

use super::{
    rounds::RoundTicket,
    supply::{Limits, Supply, SupplyEvent, SupplyLock},
};
use crate::{
    Namespace,
    ledger::{Granted, Ledger, ScopeFetch, Scopes},
    node::Node,
};

/// Past this many, the scopes that were used least lately are forgotten, with what they had in hand.
const MAX_SCOPES: usize = 50_000;
/// As many as a store takes in one batch.
const MAX_FETCHES: usize = 1024;
/// The clocks are compared this often, and when the period is due to end.
const PERIOD_CHECK_US: i64 = 1_000_000;

pub(super) struct SerialSupply {
    name: Arc<str>,
    node: Arc<Node>,
    calendar: Arc<Calendar>,
    /// `None` if it is strict.
    step: Option<u64>,
    gap: u64,
    skip: PeriodSkip,
    period: Option<Period>,
    scopes: HashMap<String, Scope>,
    /// The scopes that need the store.
    due: Vec<String>,
    /// How often the namespace was edited, and how many generations it has been in.
    edits: u64,
    generations: u64,
}

struct Period {
    index: u64,
    /// The position just below its first.
    start: u64,
    template: Template,
    /// The elapsed time at which to look at the clocks again.
    checked_until_us: i64,
}

impl SerialSupply {
    pub fn new(Namespace { name, definition, .. }: &Namespace, node: &Arc<Node>) -> Result<Self> {
        Ok(Self {
            name: name.as_str().into(),
            node: node.clone(),
            calendar: Arc::new(definition.calendar()?),
            step: definition.step_in_use(),
            gap: 0,
            skip: PeriodSkip::default(),
            period: None,
            scopes: HashMap::new(),
            due: Vec::new(),
            edits: 0,
            generations: 0,
        })
    }

    /// Moves on to the period that the clocks agree on.
    fn check_period(&mut self, now: Reading) -> Result<&Period> {
        let last = match self.period.take() {
            Some(period) if now.elapsed_us < period.checked_until_us => {
                return Ok(self.period.insert(period));
            }
            last => last,
        };
        let (calendar, store_us) = (&self.calendar, self.node.serial_time_us(now));
        let (last_index, max_skew_us) =
            (last.as_ref().map(|it| it.index), self.node.settings.max_skew_us());
        self.period = last;
        let index = agreed_period(calendar, last_index, store_us, now.wall_us, max_skew_us)
            .ok_or_else(|| self.node.clock.lock().skew_refusal(now.elapsed_us))?;
        calendar.check_covers(index)?;
        let left_us =
            calendar.end_us(index).map(|end_us| end_us - store_us).filter(|&left| left > 0);
        Ok(self.period.insert(Period {
            index,
            start: index * calendar.pattern.stride(),
            template: calendar.pattern.template(index),
            checked_until_us: now.elapsed_us + left_us.unwrap_or(i64::MAX).min(PERIOD_CHECK_US),
        }))
    }

    fn make_room(&mut self) {
        if self.scopes.len() >= MAX_SCOPES {
            self.scopes.retain(|_, scope| std::mem::take(&mut scope.was_used) || scope.is_busy());
        }
        if self.scopes.len() >= MAX_SCOPES {
            let mut is_kept = false;
            self.scopes.retain(|_, scope| {
                is_kept = !is_kept;
                is_kept || scope.is_busy()
            });
        }
    }

    fn next_fetches(&mut self, now: Reading) -> Vec<ScopeFetch> {
        let period = self.period.as_ref().map_or(0, |period| period.index);
        let mut fetches = Vec::new();
        for name in self.due.drain(..self.due.len().min(MAX_FETCHES)) {
            let Some(scope) = self.scopes.get_mut(&name) else { continue };
            let Some((count, least)) = scope.send(now) else { continue };
            let (seen_until, is_seen_here) =
                (scope.seen_until, scope.seen_in == Some(self.generations));
            fetches.push(ScopeFetch {
                scope: name,
                period,
                count,
                least,
                seen_until,
                is_seen_here,
                gap: self.gap,
            });
        }
        fetches
    }

    /// Tells the callers of every scope that waits for the store.
    fn fail_due(&mut self, problem: &Error) {
        for name in self.due.drain(..) {
            self.scopes
                .get_mut(&name)
                .and_then(|scope| scope.fail(problem))
                .inspect(|round| round.wake());
        }
    }
}

impl Supply for SerialSupply {
    fn limits(&self) -> Limits {
        Limits { holds_ids: false, ..Limits::UNPACED }
    }

    fn take(&mut self, _: Reading, _: u64) -> Result<Run, Stall> {
        Err(Stall::Store)
    }

    fn take_in_scope(
        &mut self,
        now: Reading,
        name: &str,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        let start = self.check_period(now).map_err(Stall::Refused)?.start;
        let scope = match self.scopes.get_mut(name) {
            Some(scope) => scope,
            None => {
                self.make_room();
                self.scopes.entry(name.to_owned()).or_insert(Scope::new(self.step))
            }
        };
        let run = scope.take(start, count, ticket);
        if scope.becomes_due(now) {
            self.due.push(name.to_owned());
        }
        run
    }

    #[inline]
    fn take_text(&mut self, name: &str) -> Option<String> {
        let Period { start, template, .. } = self.period.as_ref()?;
        let position = self
            .scopes
            .get_mut(name)?
            .take_within(*start..*start + self.calendar.pattern.stride())?;
        Some(template.write(name, position - start))
    }

    fn give_back(&mut self, _: Run) {}

    fn check_ready(&mut self, now: Reading) -> Result<(), Stall> {
        self.check_period(now).map_err(Stall::Refused).and(Err(Stall::Store))
    }

    fn check_started(&mut self, _: Reading) -> Result<(), Stall> {
        Ok(())
    }

    fn expiry_us(&self, _: Run, _: Reading) -> Option<i64> {
        self.step.and(self.period.as_ref()).map(|period| period.checked_until_us)
    }

    fn is_refill_due(&mut self, _: Reading) -> bool {
        !self.due.is_empty()
    }

    async fn refill(supply: &impl SupplyLock<Self>, ledger: &Ledger) -> Result<()> {
        let (fetches, name, calendar, skip, edits) = supply.with(|it, now| {
            (it.next_fetches(now), it.name.clone(), it.calendar.clone(), it.skip, it.edits)
        });
        let scopes = Scopes { ledger, name: &name, calendar: &calendar, skip };
        let outcomes = join_all(fetches.iter().map(|fetch| scopes.reserve(fetch))).await;
        // Any other failure is one scope's own, and must not make the rest wait.
        let is_outage = |it: &Result<Run>| {
            it.as_ref().is_err_and(|it| it.kind() == ErrorKind::StoreUnavailable)
        };
        let outage = outcomes.first().filter(|_| outcomes.iter().all(is_outage)).cloned();

        let rounds = supply.update(|it, now| {
            let mut rounds = Vec::new();
            for (fetch, outcome) in fetches.into_iter().zip(outcomes) {
                let Some(scope) = it.scopes.get_mut(&fetch.scope) else { continue };
                if let Ok(range) = &outcome {
                    (scope.seen_until, scope.seen_in) =
                        (range.first + range.len, Some(it.generations));
                }
                rounds.extend(scope.receive(outcome, now));
                if it.edits != edits {
                    scope.discard(it.step);
                }
                if scope.has_callers() && scope.becomes_due(now) {
                    it.due.push(fetch.scope);
                }
            }
            rounds
        });
        join_all(rounds.into_iter().map(|round| round.wake_and_let_rejoin())).await;
        outage.map_or(Ok(()), |outage| outage.map(drop))
    }

    /// Each scope is compared at its own next use.
    fn granted(&self) -> Granted {
        Granted::default()
    }

    fn handle(&mut self, event: SupplyEvent) {
        match event {
            // The edit may be an `advance` of any scope.
            SupplyEvent::Edited(Namespace { definition, .. }) => {
                (self.step, self.gap) =
                    (definition.step_in_use(), definition.failover_gap().unwrap_or(0));
                self.edits += 1;
                self.scopes.values_mut().for_each(|scope| scope.discard(self.step));
            }
            SupplyEvent::NewGeneration(resumed) => {
                self.skip = resumed.periods;
                self.generations += 1;
            }
            SupplyEvent::RefillFailed(problem) => self.fail_due(problem),
            _ => {}
        }
    }
}
