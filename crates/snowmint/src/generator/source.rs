//! One namespace on one node: the window that callers share, and the state behind its lock.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use event_listener::{Event, EventListener};
use parking_lot::Mutex;
use snowmint_core::{
    __private::{IdExt, LayoutExt},
    Definition, Error, ErrorKind, Id, Result,
    rules::{Ranges, Reading, Run, Stall},
};
use tokio::sync::mpsc::UnboundedSender;

use super::{
    Ticker,
    supply::Supply,
    window::{Opened, Ticket, Window, next_len},
};
use crate::{entry::Entry, fork, node::Node};

/// How a source reaches the two background workers.
#[derive(Clone)]
pub(crate) struct Bells {
    pub keeper: UnboundedSender<Weak<Source>>,
    pub ticker: Arc<Ticker>,
}

pub(crate) struct Source {
    pub(super) window: Window,
    /// Rises when the blocks that handles hold may no longer be used.
    pub(super) epoch: AtomicU64,
    pub(super) fork_generation: u64,
    pub name: String,
    pub definition: Definition,
    pub(super) max_wait_us: i64,
    pub(super) node: Arc<Node>,
    /// Has had its first IDs, and is neither suspended nor ended.
    pub(super) is_running: AtomicBool,
    pub(super) changed: Event,
    this: Weak<Source>,
    bells: Bells,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub supply: Supply,
    opened: Option<Opened>,
    window_len: u64,
    expires_at_us: Option<i64>,
    pub(super) issued: u64,
    pub(super) has_started: bool,
    /// Why nothing more will be issued.
    pub(super) ended: Option<Error>,
    /// The namespace's last edit that is obeyed.
    pub(super) edits: Option<u64>,
    /// The namespace was read after the node's first heartbeat, so no change to it can be missed.
    pub(super) is_current: bool,
    pub(super) upkeep: Upkeep,
}

/// Where the keeper's work for a source stands.
#[derive(Default)]
pub(super) struct Upkeep {
    pub is_under_way: bool,
    /// Someone has asked again since the last failure.
    pub is_wanted: bool,
    pub problem: Option<Error>,
    pub failures: u64,
    pub last_logged: Option<ErrorKind>,
}

/// A source, locked, with its window closed, at one moment.
pub(crate) struct Hand<'a> {
    pub(super) source: &'a Source,
    pub state: &'a mut State,
    pub now: Reading,
    /// What a stalled caller waits for, if not any change to the source.
    pub(super) wakes_on: Option<EventListener>,
}

impl Source {
    pub fn new(entry: &Entry, node: Arc<Node>, bells: Bells, now: Reading) -> Result<Arc<Self>> {
        let namespace = &entry.namespace;
        let state = Mutex::new(State {
            supply: Supply::new(namespace, &node, now)?,
            opened: None,
            window_len: next_len(0),
            expires_at_us: None,
            issued: 0,
            has_started: false,
            ended: None,
            edits: None,
            is_current: false,
            upkeep: Upkeep::default(),
        });
        Ok(Arc::new_cyclic(|this| Self {
            window: Window::new(namespace.definition.layout().map_or(1, |layout| layout.stride())),
            epoch: AtomicU64::new(0),
            fork_generation: fork::watch(),
            name: namespace.name.clone(),
            definition: namespace.definition.clone(),
            max_wait_us: node.settings.max_wait_us(&namespace.name),
            node,
            is_running: AtomicBool::new(false),
            changed: Event::new(),
            this: this.clone(),
            bells,
            state,
        }))
    }

    pub fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    /// Closes the window, takes back what is unused, reads the clock and runs `action`.
    pub fn with_hand<T>(&self, action: impl FnOnce(&mut Hand) -> T) -> T {
        let mut state = self.state.lock();
        if let Some(opened) = state.opened.take() {
            let (len, unused) = (opened.len(), self.window.close(opened));
            state.window_len = next_len(len - unused.len);
            state.issued -= unused.len;
            state.supply.give_back(unused);
        }
        let (now, clock_step) = self.node.read_clock();
        let result = action(&mut Hand { source: self, state: &mut state, now, wakes_on: None });
        let notices = state.supply.ticks().map(|ticks| ticks.take_notices());
        drop(state);
        self.node.record(now, None, clock_step);
        self.node.record(now, Some(&self.name), notices.unwrap_or_default());
        result
    }

    /// An ID from a window that another caller has opened since `ticket` was refused.
    pub(super) fn second_try(&self, ticket: Option<Ticket>) -> Option<Id> {
        // A forked child has no ticket, and must not touch the lock.
        let ticket = ticket?;
        let state = self.state.lock();
        let opened = state.opened.as_ref()?;
        self.window.redeem(opened, ticket).or_else(|| self.window.draw().ok()).map(Id::from_granted)
    }

    /// Calls back the IDs that are out, as the ticker was asked to do at `deadline_us`.
    pub(super) fn expire(&self, deadline_us: i64) {
        self.with_hand(|hand| {
            if hand.state.expires_at_us.take_if(|at_us| *at_us == deadline_us).is_some() {
                self.recall_blocks();
                if let Some(ticks) = hand.state.supply.ticks() {
                    ticks.fill_cache(hand.now);
                }
            }
        });
    }
}

impl Hand<'_> {
    /// Up to `most` IDs, which count as issued unless they are given back.
    pub(super) fn take(&mut self, most: u64) -> Result<Run, Stall> {
        let run = self.state.supply.take(self.now, most).map_err(|stall| self.explain(stall))?;
        self.state.issued += run.len;
        if let Some(ticks) = self.state.supply.ticks() {
            let is_cache_low = ticks.is_cache_low(self.now);
            let expiry_us = ticks.expiry_us(run, self.now);
            self.expire_by(if is_cache_low { self.now.elapsed_us } else { expiry_us });
        }
        Ok(run)
    }

    /// It is no use waiting for the store to grant a tick that its own clock is nowhere near.
    #[cold]
    pub(super) fn explain(&self, stall: Stall) -> Stall {
        match (&stall, &self.state.supply) {
            (Stall::Store, Supply::Snowflake(ticks))
                if ticks.has_outrun_store(self.now, self.latest_us()) =>
            {
                Stall::Refused(self.source.node.clock.lock().skew_refusal(self.now.elapsed_us))
            }
            _ => stall,
        }
    }

    pub(super) fn give_back(&mut self, unused: Run) {
        self.state.issued -= unused.len;
        self.state.supply.give_back(unused);
    }

    fn expire_by(&mut self, deadline_us: i64) {
        if self.state.expires_at_us.is_none_or(|at_us| deadline_us < at_us) {
            self.state.expires_at_us = Some(deadline_us);
            self.source.bells.ticker.call_back(self.source.this.clone(), deadline_us);
        }
    }

    /// Lets callers draw without the lock again. It must be the last use of this hand.
    pub(super) fn open_window(&mut self) {
        self.call_keeper_if_due();
        // A window ends where the next range is due, so that some caller comes by to notice.
        let until_refill = self.state.supply.ranges().and_then(Ranges::until_refill);
        if let Ok(run) = self.take(self.state.window_len.min(until_refill.unwrap_or(u64::MAX))) {
            self.state.opened = Some(self.source.window.open(run));
        }
    }

    /// The latest that it can be, by the store's clock.
    pub(super) fn latest_us(&self) -> i64 {
        self.source.node.clock.lock().latest_us(self.now)
    }

    /// Returns whether the store has anything to do.
    pub fn call_keeper_if_due(&mut self) -> bool {
        let latest_us = self.latest_us();
        let state = &mut *self.state;
        let is_due = match state.ended {
            Some(_) => state.supply.ticks().is_some_and(|ticks| ticks.leaving().next().is_some()),
            None => !state.is_current || state.supply.is_due(self.now, latest_us),
        };
        state.upkeep.is_wanted |= is_due;
        if is_due && !std::mem::replace(&mut state.upkeep.is_under_way, true) {
            state.upkeep.problem = None;
            // The keeper is gone only after every source has ended.
            self.source.bells.keeper.send(self.source.this.clone()).ok();
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mint;

    /// Each window moves the cursor on by its whole length, used or not. At a million tickets a
    /// window, a loop of small batches would wrap the cursor within months, and repeat IDs.
    #[test]
    fn windows_that_go_unused_cost_the_cursor_little() {
        let mint = Mint::open("memory:").unwrap();
        mint.create("ids", Definition::segment().with_step(100_000_000)).unwrap();
        let ids = mint.generator("ids").unwrap();
        let (singles, batches) = (100_000, 1_000);
        (0..singles).for_each(|_| _ = ids.next_id().unwrap());
        let tickets_of_next_window = |_| {
            ids.fill(&mut [Id::default()]).unwrap();
            ids.source.state.lock().opened.as_ref().map_or(0, Opened::len)
        };
        let tickets: u64 = (0..batches).map(tickets_of_next_window).sum();
        assert!((1..=2 * singles + 1024 * batches).contains(&tickets), "{tickets}");
    }
}
