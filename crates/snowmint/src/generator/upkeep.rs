//! The keeper's side of a source: its chores, their outcomes, and its end.

use std::sync::atomic::Ordering::Relaxed;

use snowmint_core::{
    Definition, Error, ErrorKind, Result, refuse,
    rules::{Grant, Ranges, Stall, StoreRequest},
};

use super::{Source, source::Hand, supply::Supply};
use crate::{NamespaceHealth, entry::Entry};

impl Source {
    pub fn awaits_definition(&self) -> bool {
        self.with_hand(|hand| !hand.state.is_current && !hand.has_ended())
    }

    /// The next chore. With none left, the keeper must be called anew.
    pub fn next_chore(&self) -> Option<StoreRequest> {
        self.with_hand(|hand| {
            let latest_us = hand.latest_us();
            let state = &mut *hand.state;
            let chore = match state.ended {
                Some(_) => hand.leaving().pop().map(StoreRequest::Release),
                None => state.supply.chore(hand.now, latest_us),
            };
            hand.state.upkeep.is_under_way = chore.is_some();
            chore
        })
    }

    /// Applies a store's reply, and wakes those who wait.
    pub fn update<T>(&self, change: impl FnOnce(&mut Hand) -> T) -> T {
        let (result, round) = self.with_hand(|hand| {
            hand.state.upkeep.problem = None;
            let result = change(hand);
            match &mut hand.state.supply {
                Supply::Counter(rounds) => (result, rounds.take_finished()),
                _ => (result, None),
            }
        });
        round.inspect(|round| _ = round.finished.notify(usize::MAX));
        self.changed.notify(usize::MAX);
        result
    }

    /// Notes a failed chore. Returns whether it is news that nobody may be waiting to hear.
    pub fn fail(&self, problem: &Error) -> bool {
        self.update(|hand| {
            hand.state.supply.chore_failed(problem);
            let upkeep = &mut hand.state.upkeep;
            (upkeep.problem, upkeep.is_wanted) = (Some(problem.clone()), false);
            upkeep.failures += 1;
            // An outage is the heartbeat's to report, once for all namespaces.
            problem.kind() != ErrorKind::StoreUnavailable
                && self.is_running()
                && upkeep.last_logged.replace(problem.kind()) != Some(problem.kind())
        })
    }

    /// Whether to try again after a failure. If not, the keeper must be called anew.
    pub fn keeps_trying(&self) -> bool {
        self.with_hand(|hand| {
            let upkeep = &mut hand.state.upkeep;
            upkeep.is_under_way = upkeep.is_wanted;
            upkeep.is_wanted
        })
    }

    /// Obeys the namespace as the store has it now.
    pub fn follow(&self, entry: &Entry) {
        if let Err(why) = entry.check_active().and_then(|()| self.check_same(entry)) {
            self.end(why);
            self.with_hand(|hand| hand.call_keeper_if_due());
            return;
        }
        self.update(|hand| {
            if hand.state.edits < Some(entry.edits) {
                hand.state.edits = Some(entry.edits);
                hand.state.supply.follow(&entry.namespace);
                self.recall_blocks();
            }
        });
    }

    /// Only a store that lost the namespace could have it with another kind or layout.
    fn check_same(&self, entry: &Entry) -> Result<()> {
        let (known, stored) = (&self.definition, &entry.namespace.definition);
        let fixed = |d: &Definition| (d.kind(), d.layout().cloned(), d.has_fallback(), d.is_once());
        if fixed(known) != fixed(stored) {
            let name = &self.name;
            refuse!(Conflict, "namespace `{name}` was ({known}), and is now ({stored}); restart");
        }
        Ok(())
    }

    /// Refuses every call from now on, and returns the grants that are left to release.
    pub fn end(&self, why: Error) -> Vec<Grant> {
        self.update(|hand| hand.end(why))
    }

    /// Ends without a release, which in another store could hit a stranger's slot of equal version.
    pub fn abandon(&self, why: Error) {
        self.update(|hand| {
            for grant in hand.end(why) {
                if let Some(ticks) = hand.state.supply.ticks() {
                    ticks.released(grant.token);
                }
            }
        });
    }

    /// Issues nothing until the namespace has been read again, which the next call asks for.
    pub fn suspend(&self) {
        self.update(|hand| {
            hand.state.is_current = false;
            // A table's row that comes back may have been set above IDs made elsewhere.
            if let Supply::Segment(ranges) = &mut hand.state.supply {
                ranges.discard();
            }
            self.is_running.store(false, Relaxed);
            self.recall_blocks();
        });
    }

    /// The namespace has been read since the node's first heartbeat.
    pub fn resume(&self) {
        self.update(|hand| {
            hand.state.is_current = true;
            self.is_running.store(hand.state.has_started && !hand.has_ended(), Relaxed);
        });
    }

    /// Gives up every grant, and claims anew.
    pub fn start_over(&self) {
        self.update(|hand| {
            self.recall_blocks();
            if let Some(ticks) = hand.state.supply.ticks() {
                ticks.leave();
            }
            hand.call_keeper_if_due();
        });
    }

    /// How the source is doing, if it has started and is not suspended. `outage` is why the store
    /// does not answer.
    pub fn health(&self, outage: Option<&Error>) -> Option<NamespaceHealth> {
        self.with_hand(|hand| {
            let problem = hand.problem(outage).map(|problem| problem.to_string());
            let (state, now) = (&mut *hand.state, hand.now);
            let ids_in_hand = state.supply.ranges().map(Ranges::in_hand);
            let ticks = state.supply.ticks().map(|ticks| &*ticks);
            (state.has_started && state.is_current).then(|| NamespaceHealth {
                name: self.name.clone(),
                kind: self.definition.kind(),
                problem,
                is_retired: state.ended.as_ref().is_some_and(|e| e.kind() == ErrorKind::Retired),
                issued: state.issued,
                workers: ticks.map(|ticks| ticks.workers()).unwrap_or_default(),
                lead_ms: ticks.map(|ticks| ticks.lead_us(now) / 1000),
                time_in_hand_ms: ticks.map(|ticks| ticks.time_in_hand_us(now) / 1000),
                ids_in_hand,
                is_on_fallback: ticks.is_some_and(|ticks| ticks.is_on_fallback()),
                end_ms: ticks.map(|ticks| ticks.layout().end_ms()),
            })
        })
    }
}

impl Hand<'_> {
    pub fn has_ended(&self) -> bool {
        self.state.ended.is_some()
    }

    fn end(&mut self, why: Error) -> Vec<Grant> {
        self.state.ended.get_or_insert(why);
        self.source.is_running.store(false, Relaxed);
        self.source.recall_blocks();
        if let Some(ticks) = self.state.supply.ticks() {
            ticks.leave();
        }
        self.leaving()
    }

    fn leaving(&mut self) -> Vec<Grant> {
        self.state.supply.ticks().iter().flat_map(|ticks| ticks.leaving().cloned()).collect()
    }

    /// Why a call would fail now. Needing a store that answers is no reason.
    fn problem(&mut self, outage: Option<&Error>) -> Option<Error> {
        if self.has_ended() {
            return self.state.ended.clone();
        }
        let stall = self.state.supply.check_ready(self.now).err()?;
        match self.explain(stall) {
            Stall::Store => {
                let upkeep = &self.state.upkeep;
                let is_current = |problem: &&Error| {
                    upkeep.is_under_way || problem.kind() != ErrorKind::StoreUnavailable
                };
                upkeep.problem.as_ref().filter(is_current).or(outage).cloned()
            }
            stall => Some(self.refusal(stall)),
        }
    }
}
