//! One namespace on one node: the window that callers share, and the supply behind its lock.
//!
//! A refill takes this path, and no other:
//!
//! 1. `draw.rs`: a caller finds the window empty, and takes IDs under the lock, or waits.
//! 2. `refill.rs`: if the supply is low, a task starts on the store's thread.
//! 3. The kind's file, such as `segment.rs`: it asks the ledger, and takes in the reply.
//! 4. The ledger's file for that record, such as `counters.rs`: it calls the store.
//!
//! A new kind is one more file like `segment.rs`, and one more line in [`Issuer::new`].

mod counter;
pub(crate) mod draw;
mod drawn;
mod guard;
mod lifecycle;
pub(crate) mod refill;
mod rounds;
mod segment;
mod serial;
mod snowflake;
mod supply;
mod ticker;
pub(crate) mod window;

use std::{
    mem::replace,
    ops::Range,
    // The window takes its atomics from here, so that its loom test can supply others.
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use counter::CounterSupply;
pub(crate) use drawn::Drawn;
use event_listener::Event;
pub(crate) use guard::IssuerGuard;
use guard::State;
use lifecycle::Lifecycle;
use refill::AnyState;
use segment::SegmentSupply;
use serial::SerialSupply;
use snowflake::SnowflakeSupply;
use snowmint_core::{
    __private::{DefinitionExt, IdExt, LayoutExt, Pattern},
    Definition, Error, ErrorKind, Id, Kind, Result, error,
    rules::{BUSY_CALLS, Reading},
};
use supply::{Limits, Supply, SupplyEvent};
pub(crate) use ticker::Ticker;
use tokio::sync::mpsc::UnboundedSender;
use window::{Ticket, Window, next_len};

use crate::{
    NamespaceHealth, entry::Entry, fork, ledger::Generations, lock::Mutex, node::Node, recalls,
};

/// How an issuer reaches the two background threads.
#[derive(Clone)]
pub(crate) struct Background {
    pub refills: UnboundedSender<Weak<Issuer>>,
    pub ticker: Arc<Ticker>,
    pub generations: Arc<Generations>,
    pub drawn: Arc<Drawn>,
}

pub(crate) struct Issuer {
    pub window: Window,
    /// Rises when the blocks that handles hold may no longer be used.
    recalls: AtomicU64,
    pub fork_generation: u64,
    pub name: String,
    /// As it was at the start.
    pub definition: Definition,
    /// How often its name had been deleted by then.
    pub deletions: u64,
    is_deleted: AtomicBool,
    /// Whether it is in [`Drawn`].
    is_noted: AtomicBool,
    /// A serial's, ready for use.
    pub pattern: Option<Arc<Pattern>>,
    pub limits: Limits,
    pub node: Arc<Node>,
    max_wait_us: i64,
    /// Wakes the callers who wait.
    changed: Event,
    this: Weak<Issuer>,
    background: Background,
    state: Box<dyn AnyState>,
}

impl Issuer {
    /// An issuer with nothing in hand, unless this node's settings or clock rule the namespace out.
    pub fn new(entry: &Entry, node: Arc<Node>, background: Background) -> Result<Arc<Self>> {
        let namespace = &entry.namespace;
        let state: Box<dyn AnyState> = match namespace.definition.kind() {
            Kind::Snowflake => State::boxed(SnowflakeSupply::new(namespace, &node)?),
            Kind::Segment => State::boxed(SegmentSupply::new(namespace, &node)),
            Kind::Counter => State::boxed(CounterSupply::new(namespace)),
            Kind::Serial => State::boxed(SerialSupply::new(namespace, &node)?),
            kind => return Err(error!(InvalidInput, "this release cannot issue {kind} IDs")),
        };
        let limits = state.mutex().lock().supply.limits();
        Ok(Arc::new_cyclic(|this| Self {
            window: Window::new(namespace.definition.layout().map_or(1, |layout| layout.stride())),
            recalls: AtomicU64::new(0),
            fork_generation: fork::watch(),
            name: namespace.name.clone(),
            definition: namespace.definition.clone(),
            deletions: entry.deletions,
            is_deleted: AtomicBool::new(false),
            is_noted: AtomicBool::new(false),
            pattern: namespace
                .definition
                .pattern()
                .and_then(|text| text.parse().ok())
                .map(Arc::new),
            limits,
            max_wait_us: node.settings.max_wait_us(&namespace.name),
            node,
            changed: Event::new(),
            this: this.clone(),
            background,
            state,
        }))
    }

    /// Whether it has had its first IDs, and is neither suspended nor ended.
    pub fn is_running(&self) -> bool {
        self.state.mutex().lock().lifecycle.is_running()
    }

    /// Runs `action` under the lock, with the window closed.
    pub fn lock<T>(&self, action: impl FnOnce(&mut IssuerGuard) -> T) -> T {
        self.lock_state(self.state.mutex(), |state, now| {
            action(&mut IssuerGuard { issuer: self, state, now, round_finished: None })
        })
    }

    /// [`lock`](Self::lock) for a change, which waiting callers are then woken to see.
    fn update<T>(&self, change: impl FnOnce(&mut IssuerGuard) -> T) -> T {
        let result = self.lock(|guard| {
            guard.state.refill.problem = None;
            change(guard)
        });
        self.changed.notify(usize::MAX);
        result
    }

    /// The only way to the supply. What the window has left goes back to it first, so the supply
    /// always knows exactly what was drawn.
    fn lock_state<S: Supply + ?Sized, T>(
        &self,
        state: &Mutex<State<S>>,
        action: impl FnOnce(&mut State<S>, Reading) -> T,
    ) -> T {
        let mut state = state.lock();
        if let Some(opened) = state.opened.take() {
            let (len, unused) = (opened.len(), self.window.close(opened));
            state.window_len = next_len(len - unused.len);
            state.issued -= unused.len;
            state.supply.give_back(unused);
        }
        let sparse_until_us = state.sparse.take().map(|sparse| {
            let until_us = sparse.until_us();
            state.supply.end_sparse(sparse);
            until_us
        });
        let (now, clock_step) = self.node.read_clock();
        let result = action(&mut state, now);
        // Background work comes more often than a rare caller, who would never find this way open.
        if let Some(until_us) = sparse_until_us
            && until_us > now.elapsed_us
            && state.may_go_on_sparsely(self.background.generations.changes())
        {
            state.sparse = state.supply.begin_sparse(now, until_us);
        }
        let notices = state.supply.take_notices();
        drop(state);
        self.node.record(now, None, clock_step);
        self.node.record(now, Some(&self.name), notices);
        result
    }

    /// An ID by the clock, or from a window that another caller has opened since `ticket` was refused.
    pub fn second_try(&self, ticket: Option<Ticket>) -> Option<Id> {
        // A forked child has no ticket, and must not touch the lock.
        let ticket = ticket?;
        let state = &mut *self.state.mutex().lock();
        if let Some(sparse) = &mut state.sparse {
            let host = &*self.node.host;
            let id = sparse.take(host.wall_us(), || host.clock());
            // A clock that is being doubted would otherwise send every call the long way.
            state.is_busy = id.is_none() && !sparse.is_over();
            return id.map(Id::from_granted).inspect(|_| {
                state.issued += 1;
                self.background.drawn.note(self);
            });
        }
        let opened = state.opened.as_ref()?;
        self.window.redeem(opened, ticket).or_else(|| self.window.draw().ok()).map(Id::from_granted)
    }

    /// A serial's next text, if it is in hand. The ticker stands in for the clock, as with a window.
    #[inline]
    pub fn text_in_hand(&self, scope: &str) -> Option<String> {
        fork::check(self.fork_generation).ok()?;
        let state = &mut *self.state.mutex().lock();
        let is_fresh = state.lifecycle.is_running() && state.expires_at_us.is_some();
        is_fresh.then(|| state.supply.take_text(scope))?.inspect(|_| state.issued += 1)
    }

    /// Calls back the IDs that are out, as the ticker was asked to do at `deadline_us`.
    fn expire(&self, deadline_us: i64) {
        self.lock(|guard| {
            if guard.state.expires_at_us.take_if(|at_us| *at_us == deadline_us).is_some() {
                let State { issued, issued_at_expiry, is_busy, .. } = guard.state;
                *is_busy &= *issued >= replace(issued_at_expiry, *issued) + BUSY_CALLS / 2;
                self.recall_blocks();
                guard.state.supply.prepare_ahead(guard.now);
            }
        });
    }

    /// Ends the use of every block that a handle holds.
    fn recall_blocks(&self) {
        self.recalls.fetch_add(1, Relaxed);
        recalls::raise();
    }

    /// A handle's block is good while this stays the same. Both parts only rise, so one comparison
    /// notices a recall or a fork.
    pub fn stamp(&self) -> u64 {
        self.recalls.load(Relaxed) + fork::generation()
    }

    /// Obeys the namespace as the store has it now.
    pub fn follow(&self, entry: &Entry) {
        let (name, known, stored) = (&self.name, &self.definition, &entry.namespace.definition);
        let end = match entry.check_active() {
            Err(retired) => Some(retired),
            // A fixed option differs only if the store lost the namespace, and it was made anew.
            Ok(()) => (!known.may_become(stored)).then(|| {
                error!(Conflict, "namespace `{name}` was ({known}), and is now ({stored}); restart")
            }),
        };
        self.update(|guard| {
            if let Some(why) = end {
                guard.end(why);
                refill::request_if_due(guard);
            } else if guard.state.followed.as_ref().map(Entry::version) < Some(entry.version()) {
                let last = guard.state.followed.replace(entry.clone());
                if last.is_some_and(|last| last.is_shared() != entry.is_shared()) {
                    // An import has moved the counter into the store, and so into its generations.
                    guard.state.generation = None;
                }
                guard.tell(SupplyEvent::Edited(&entry.namespace));
                self.recall_blocks();
            }
        });
    }

    /// Issues nothing until the namespace has been read again, which the next call asks for.
    pub fn suspend(&self) {
        self.update(|guard| {
            guard.state.lifecycle.suspend();
            guard.tell(SupplyEvent::Suspended);
            self.recall_blocks();
        });
    }

    /// The namespace has been read since the node's first heartbeat.
    pub fn resume(&self) {
        self.update(|guard| guard.state.lifecycle.resume());
    }

    /// Refuses every call from now on. What it holds in the store is left for [`refill::release`].
    pub fn end(&self, why: Error) {
        self.update(|guard| guard.end(why));
    }

    /// Whether its namespace is one of the first so many of its name, which were deleted. Another
    /// system's never is, though an import gives it the count of those that had its name.
    pub fn precedes(&self, deletions: u64) -> bool {
        self.deletions < deletions && self.definition.origin().is_own()
    }

    /// Ends, since its namespace was deleted. It has reserved nothing.
    pub fn end_deleted(&self) {
        self.is_deleted.store(true, Relaxed);
        self.end(Entry::deleted(&self.name));
    }

    /// Whether it has ended so. Its name may have another issuer by now.
    pub fn is_deleted(&self) -> bool {
        self.is_deleted.load(Relaxed)
    }

    /// Ends without a release, which in another store could hit a stranger's slot of equal version.
    pub fn abandon(&self, why: Error) {
        self.update(|guard| {
            guard.end(why);
            guard.tell(SupplyEvent::Abandoned);
        });
    }

    /// Checks with the store at once, since it may have lost writes.
    pub fn doubt(&self) {
        self.lock(|guard| {
            guard.tell(SupplyEvent::Doubted);
            refill::request_if_due(guard);
        });
    }

    /// Stops using its workers, and claims others.
    pub fn give_up_workers(&self) {
        self.update(|guard| {
            self.recall_blocks();
            guard.tell(SupplyEvent::WorkersRevoked);
            refill::request_if_due(guard);
        });
    }

    /// How it is doing, if it has started and is not suspended. `outage` is why the store does not
    /// answer.
    pub fn health(&self, outage: Option<&Error>) -> Option<NamespaceHealth> {
        self.lock(|guard| {
            let problem = guard.problem(outage).map(|problem| problem.to_string());
            let State { lifecycle, issued, supply, .. } = &*guard.state;
            let is_retired = match lifecycle {
                _ if self.is_deleted() => return None,
                Lifecycle::Running => false,
                Lifecycle::Ended { why, had_started: true } => why.kind() == ErrorKind::Retired,
                _ => return None,
            };
            let mut health = NamespaceHealth {
                name: self.name.clone(),
                kind: self.definition.kind(),
                problem,
                is_retired,
                issued: *issued,
                workers: Vec::new(),
                lead_ms: None,
                time_in_hand_ms: None,
                ids_in_hand: None,
                is_on_fallback: false,
                end_ms: None,
            };
            supply.describe(guard.now, &mut health);
            Some(health)
        })
    }

    /// For people: the ranges in hand, each with the size that it had.
    pub fn ranges_in_hand(&self) -> Option<Vec<(Range<u64>, u64)>> {
        self.lock(|guard| guard.state.supply.ranges_in_hand())
    }

    /// The length of the open window.
    #[cfg(test)]
    pub fn window_len(&self) -> u64 {
        self.state.mutex().lock().opened.as_ref().map_or(0, window::Opened::len)
    }
}
