//! Lets callers who wait together share one store call, called a round.
//!
//! Nobody joins a round that has been sent, so each caller's range is reserved after it asked.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use event_listener::{Event, EventListener};
use futures_channel::oneshot;
use snowmint_core::{
    ErrorKind, Result,
    rules::{Run, Stall},
};

/// The longest that a round is held for the last one's callers, should one of them be slow to wake.
const LONGEST_HOLD: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Round {
    /// Its range, or why there is none.
    outcome: OnceLock<Result<Run>>,
    /// What its first caller wants.
    first_share: u64,
    /// Its own, since waking the next round's callers too would halve the rate of threads.
    finished: Event,
    /// Dropped with the last ticket.
    emptied: OnceLock<oneshot::Sender<()>>,
}

/// A caller's share of a round.
pub(crate) struct RoundTicket {
    round: Arc<Round>,
    offset: u64,
}

#[derive(Default)]
pub(super) struct Rounds {
    /// The round that has not been sent, which alone may be joined, and its size.
    open: Option<(Arc<Round>, u64)>,
    sent: Option<Arc<Round>>,
}

impl Rounds {
    /// The caller's `count` IDs, if its round is back. Otherwise sees that it has a ticket.
    pub fn take(&mut self, ticket: &mut Option<RoundTicket>, count: u64) -> Result<Run, Stall> {
        if let Some(RoundTicket { round, offset }) = ticket {
            match round.outcome.get().cloned() {
                None => return Err(Stall::Store),
                // The range ended early, and the next round will say why.
                Some(Ok(range)) if *offset + count > range.len => {}
                Some(Ok(range)) => {
                    let first = range.first + *offset;
                    *ticket = None;
                    return Ok(Run { first, len: count });
                }
                Some(Err(outage)) if outage.kind() == ErrorKind::StoreUnavailable => {}
                // Too few were left for its first caller, which may be enough for this one.
                Some(Err(end))
                    if end.kind() == ErrorKind::Exhausted && count < round.first_share => {}
                Some(Err(refusal)) => return Err(Stall::Refused(refusal)),
            }
        }
        let (round, size) = self
            .open
            .get_or_insert_with(|| (Arc::new(Round { first_share: count, ..Round::default() }), 0));
        *ticket = Some(RoundTicket { round: round.clone(), offset: *size });
        *size = size.saturating_add(count);
        Err(Stall::Store)
    }

    pub fn has_callers(&self) -> bool {
        self.open.is_some()
    }

    /// Closes the round to newcomers, and returns its size. One that all have left is not sent.
    pub fn send(&mut self) -> Option<u64> {
        let (round, size) = self.open.take().filter(|(round, _)| Arc::strong_count(round) > 1)?;
        self.sent = Some(round);
        Some(size)
    }

    /// The least that is of use to the round that was sent.
    pub fn first_share(&self) -> u64 {
        self.sent.as_ref().map_or(1, |round| round.first_share)
    }

    pub fn send_unless_sent(&mut self) {
        if self.sent.is_none() {
            self.send();
        }
    }

    /// Ends the round that was sent, with its range. Its callers are yet to be woken.
    pub fn finish(&mut self, range: Result<Run>) -> Option<Arc<Round>> {
        self.sent.take().inspect(|round| _ = round.outcome.set(range))
    }
}

impl Round {
    pub fn wake(&self) {
        self.finished.notify(usize::MAX);
    }

    /// Wakes the callers, and returns once they have their IDs. Busy callers come straight back.
    /// Were the next round sent at once, they would split into two halves that wait for each other.
    pub async fn wake_and_let_rejoin(self: Arc<Self>) {
        let tickets = Arc::strong_count(&self) - 1;
        let emptying = (tickets > 1).then(|| {
            let (emptied, emptying) = oneshot::channel();
            _ = self.emptied.set(emptied);
            emptying
        });
        self.wake();
        drop(self);
        if let Some(emptying) = emptying {
            _ = tokio::time::timeout(LONGEST_HOLD, emptying).await;
        }
    }
}

impl RoundTicket {
    pub(super) fn listen(&self) -> EventListener {
        self.round.finished.listen()
    }
}
