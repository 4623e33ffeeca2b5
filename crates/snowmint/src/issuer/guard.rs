//! What lies behind an issuer's lock, and what its holder can do.

use event_listener::EventListener;
use snowmint_core::{
    Error, ErrorKind, error,
    rules::{Reading, Run, Sparse, Stall},
    time::{from_micros, show_micros, show_time},
};

use super::{
    Issuer,
    lifecycle::Lifecycle,
    rounds::RoundTicket,
    supply::{Supply, SupplyEvent},
    window::{Opened, next_len},
};
use crate::{entry::Entry, lock::Mutex};

pub(super) struct State<S: ?Sized> {
    pub lifecycle: Lifecycle,
    pub refill: RefillState,
    /// The namespace as it is obeyed.
    pub followed: Option<Entry>,
    /// Which of the node's generations the supply is in, by [`Generations::changes`].
    ///
    /// [`Generations::changes`]: crate::ledger::Generations::changes
    pub generation: Option<u64>,
    /// That generation's count of gaps.
    pub gaps: u64,
    /// Whether the store has been told, in that generation, that the namespace is in use.
    pub is_marked: bool,
    /// Callers draw from at most one of these two.
    pub opened: Option<Opened>,
    pub sparse: Option<Sparse>,
    /// Whether calls come so often that a window, which wakes the ticker, is the cheaper way.
    pub is_busy: bool,
    /// `issued`, when the ticker last called IDs back.
    pub issued_at_expiry: u64,
    pub window_len: u64,
    /// When the ticker will call back what is out.
    pub expires_at_us: Option<i64>,
    pub issued: u64,
    pub supply: S,
}

#[derive(Default)]
pub(super) struct RefillState {
    pub stage: RefillStage,
    /// Why the last refill failed, until something changes.
    pub problem: Option<Error>,
    pub failures: u64,
    pub last_logged: Option<ErrorKind>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum RefillStage {
    /// There is no task.
    #[default]
    Idle,
    Running,
    /// The task pauses after a failure. It goes on only if someone asks meanwhile.
    Failed,
}

impl<S> State<S> {
    pub fn boxed(supply: S) -> Box<Mutex<Self>> {
        Box::new(Mutex::new(Self {
            lifecycle: Lifecycle::default(),
            refill: RefillState::default(),
            followed: None,
            generation: None,
            gaps: 0,
            is_marked: false,
            opened: None,
            sparse: None,
            is_busy: false,
            issued_at_expiry: 0,
            window_len: next_len(0),
            expires_at_us: None,
            issued: 0,
            supply,
        }))
    }
}

impl<S: ?Sized> State<S> {
    /// Not if the next caller has something to see to, such as a new generation.
    pub fn may_go_on_sparsely(&self, generation: u64) -> bool {
        let is_open = self.opened.is_some() || self.sparse.is_some();
        self.lifecycle.is_running()
            && self.generation == Some(generation)
            && !is_open
            && !self.is_busy
    }
}

/// An issuer that is locked, with its window closed, at one moment.
pub(crate) struct IssuerGuard<'a> {
    pub(super) issuer: &'a Issuer,
    pub(super) state: &'a mut State<dyn Supply>,
    pub(super) now: Reading,
    /// What a caller with a ticket waits for, rather than any change to the issuer.
    pub(super) round_finished: Option<EventListener>,
}

impl IssuerGuard<'_> {
    /// Up to `most` IDs, which count as issued unless they are given back.
    pub fn take(&mut self, most: u64) -> Result<Run, Stall> {
        let run = self.state.supply.take(self.now, most)?;
        self.book_expiry(run);
        Ok(self.hand_out(run))
    }

    /// The next part of a batch that lacks `count` IDs.
    pub fn take_for_batch(
        &mut self,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        let run = self.state.supply.take_for_batch(self.now, count, ticket);
        self.round_finished = ticket.as_ref().map(RoundTicket::listen);
        Ok(self.hand_out(run?))
    }

    /// The same, in one scope of a serial.
    pub fn take_in_scope(
        &mut self,
        scope: &str,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        let run = self.state.supply.take_in_scope(self.now, scope, count, ticket);
        self.round_finished = ticket.as_ref().map(RoundTicket::listen);
        let run = run?;
        self.book_expiry(run);
        Ok(self.hand_out(run))
    }

    fn hand_out(&mut self, run: Run) -> Run {
        self.state.issued += run.len;
        self.issuer.background.drawn.note(self.issuer);
        run
    }

    /// For a run from which IDs will be drawn without a look at the clock.
    fn book_expiry(&mut self, run: Run) {
        if let Some(deadline_us) = self.state.supply.expiry_us(run, self.now)
            && self.state.expires_at_us.is_none_or(|at_us| deadline_us < at_us)
        {
            self.state.expires_at_us = Some(deadline_us);
            self.issuer.background.ticker.call_back(self.issuer.this.clone(), deadline_us);
        }
    }

    pub fn give_back(&mut self, unused: Run) {
        self.state.issued -= unused.len;
        self.state.supply.give_back(unused);
    }

    /// Lets callers draw without the supply again. Nothing may touch it after this.
    pub(super) fn open(&mut self) {
        // Once the ticker is booked, a window costs nothing more.
        if !self.state.is_busy && self.state.expires_at_us.is_none() {
            self.state.sparse = self.state.supply.begin_sparse(self.now, i64::MAX);
        }
        if self.state.sparse.is_none()
            && let Ok(run) = self.take(self.state.window_len.min(self.state.supply.window_limit()))
        {
            self.state.opened = Some(self.issuer.window.open(run));
        }
    }

    pub(super) fn tell(&mut self, event: SupplyEvent) {
        self.state.supply.handle(event);
    }

    pub(super) fn end(&mut self, why: Error) {
        self.state.lifecycle.end(why);
        self.issuer.recall_blocks();
        self.tell(SupplyEvent::Closed);
    }

    /// Why a call would fail now. Needing a store that answers is no reason.
    pub(super) fn problem(&mut self, outage: Option<&Error>) -> Option<Error> {
        if let Some(why) = self.state.lifecycle.ended() {
            return Some(why.clone());
        }
        match self.state.supply.check_ready(self.now).err()? {
            Stall::Store => {
                // An outage that ended the last refill may be long over. The heartbeat knows.
                let RefillState { stage, problem, .. } = &self.state.refill;
                let is_current = |problem: &&Error| {
                    *stage != RefillStage::Idle || problem.kind() != ErrorKind::StoreUnavailable
                };
                problem.as_ref().filter(is_current).or(outage).cloned()
            }
            stall => Some(self.refusal(stall)),
        }
    }

    /// The error for a caller who waits no longer.
    pub(super) fn refusal(&self, stall: Stall) -> Error {
        let name = &self.issuer.name;
        match stall {
            Stall::Refused(refusal) => refusal,
            Stall::Store => self.state.refill.problem.clone().unwrap_or_else(|| {
                error!(
                    WouldBlock,
                    "`{name}` has no ID in hand, and the store has not confirmed more within the \
                     time that this call may wait; try again"
                )
            }),
            Stall::Full { wait_us } => error!(
                WouldBlock,
                "`{name}` has issued all that its layout allows for now, and the next tick is {} \
                 away; try again then, or raise worker-count",
                show_micros(wait_us.max(1000))
            )
            .with_retry_after(from_micros(wait_us)),
            Stall::Behind { by_us, wait_us } => error!(
                ClockBehind,
                "the clock is {} behind the IDs that `{name}` has issued, and max-lead is {}; \
                 service resumes in {}, at {} by this clock, or when the clock is corrected. If \
                 the clock is right, the worker's last holder had reserved that far: keep `reserve` \
                 below max-lead",
                show_micros(by_us),
                show_micros(self.issuer.node.settings.max_lead_us(name)),
                show_micros(wait_us),
                show_time((self.now.wall_us + wait_us) / 1000)
            )
            .with_retry_after(from_micros(wait_us)),
        }
    }
}
