//! What a kind of namespace must provide. The rest of the issuer knows no kind from another.

use std::ops::Range;

use snowmint_core::{
    Error, Result,
    rules::{Notice, Reading, Run, Sparse, Stall},
};

use super::rounds::RoundTicket;
use crate::{
    Namespace, NamespaceHealth,
    ledger::{Granted, Ledger, Resumption},
};

/// One namespace's IDs in hand on one node, and the way to get more.
///
/// **It gives out only what a reply from the store has confirmed.** Every method but
/// [`refill`](Self::refill) is called under the issuer's lock, and must not block.
pub(super) trait Supply: Send + 'static {
    fn limits(&self) -> Limits;

    /// Up to `most` of the IDs in hand.
    fn take(&mut self, now: Reading, most: u64) -> Result<Run, Stall>;

    /// The next part of a batch that lacks `count` IDs. A supply that calls the store for this one
    /// caller leaves a `ticket`, which the caller brings back.
    fn take_for_batch(
        &mut self,
        now: Reading,
        count: u64,
        _ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        self.take(now, count)
    }

    /// [`take_for_batch`](Self::take_for_batch), for a kind that counts in each scope apart.
    fn take_in_scope(
        &mut self,
        now: Reading,
        _scope: &str,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        self.take_for_batch(now, count, ticket)
    }

    /// The scope's next text, if that needs neither the clock nor the store. It is asked only while
    /// an earlier run has not [expired](Self::expiry_us).
    fn take_text(&mut self, _scope: &str) -> Option<String> {
        None
    }

    /// Takes back the unused end of the run that was taken last.
    fn give_back(&mut self, unused: Run);

    /// Lets single calls go by the clock up to elapsed time `until_us`, if its IDs hold the time.
    fn begin_sparse(&mut self, _now: Reading, _until_us: i64) -> Option<Sparse> {
        None
    }

    /// It comes before any other call that follows [`begin_sparse`](Self::begin_sparse).
    fn end_sparse(&mut self, _sparse: Sparse) {}

    /// Stalls unless the next ID is in hand.
    fn check_ready(&mut self, now: Reading) -> Result<(), Stall>;

    /// Stalls until the namespace has all that it needs to start.
    fn check_started(&mut self, now: Reading) -> Result<(), Stall> {
        self.check_ready(now)
    }

    /// The most IDs that may be drawn before a caller must take the lock again.
    fn window_limit(&self) -> u64 {
        u64::MAX
    }

    /// The elapsed time at which a run that was just taken must be called back, if ever.
    fn expiry_us(&self, _run: Run, _now: Reading) -> Option<i64> {
        None
    }

    /// Work that the ticker may do for callers, each time that it has called a run back.
    fn prepare_ahead(&mut self, _now: Reading) {}

    /// Whether [`refill`](Self::refill) has anything to do.
    fn is_refill_due(&mut self, now: Reading) -> bool;

    /// The same, once it is closed: whether the store still has something to be handed back.
    fn has_unreleased(&self) -> bool {
        false
    }

    /// Does the next thing that the supply needs of the store, and takes in the reply.
    fn refill(
        supply: &impl SupplyLock<Self>,
        ledger: &Ledger,
    ) -> impl Future<Output = Result<()>> + Send
    where
        Self: Sized;

    /// The most that the store has ever confirmed to it.
    fn granted(&self) -> Granted;

    fn handle(&mut self, event: SupplyEvent);

    /// Fills in the fields that belong to this kind.
    fn describe(&self, _now: Reading, _health: &mut NamespaceHealth) {}

    /// For people: the ranges in hand, each with the size that it had.
    fn ranges_in_hand(&self) -> Option<Vec<(Range<u64>, u64)>> {
        None
    }

    /// What an operator should hear of, since the last call.
    fn take_notices(&mut self) -> Vec<Notice> {
        Vec::new()
    }
}

/// How a refill reaches its supply. No lock is held while the store is called.
pub(super) trait SupplyLock<S>: Sync {
    fn with<T>(&self, look: impl FnOnce(&mut S, Reading) -> T) -> T;

    /// Applies a reply, and wakes the callers who wait for one.
    fn update<T>(&self, change: impl FnOnce(&mut S, Reading) -> T) -> T;
}

/// What callers may ask of a supply. It never changes, and so is read without the lock.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// If not, every call goes to the store, and nothing may be drawn ahead of one.
    pub holds_ids: bool,
    /// A larger batch could never be served within `max-wait`.
    pub max_batch: u64,
    /// A batch that is served even at full load.
    pub safe_batch: u64,
    /// How a caller waits out a [`Stall::Full`], if at all.
    pub when_full: Option<Wait>,
    /// Whether a caller waits for a clock that is behind.
    pub waits_for_clock: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    Sleep,
    Spin,
}

impl Limits {
    /// For a kind whose IDs do not depend on time.
    pub(super) const UNPACED: Self = Self {
        holds_ids: true,
        max_batch: u64::MAX,
        safe_batch: u64::MAX,
        when_full: None,
        waits_for_clock: false,
    };
}

/// What happens to a supply, other than draws and replies.
#[derive(Clone, Copy)]
pub(super) enum SupplyEvent<'a> {
    /// The namespace is now this. It is also told once before the first draw.
    Edited(&'a Namespace),
    /// The namespace cannot be read.
    Suspended,
    /// The store may have lost writes.
    Doubted,
    /// Refills go on in another generation of the store. It is also told once before the first.
    NewGeneration(Resumption),
    /// The system that handed out its workers may hand them out again.
    WorkersRevoked,
    /// Refills begin, after a time with none.
    RefillStarted,
    RefillFailed(&'a Error),
    /// Nothing more is drawn.
    Closed,
    /// It is closed, and must not write to the store again.
    Abandoned,
}
