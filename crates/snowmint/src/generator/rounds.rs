//! A counter's callers. Those who wait together share one store call, and nothing is held ahead.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use event_listener::{Event, EventListener};
use futures_channel::oneshot;
use snowmint_core::{
    ErrorKind, Result,
    rules::{Fetch, Run, Stall},
};

use super::{Source, supply::Supply};

/// The longest that a round is held for the last one's callers, should one of them be slow to wake.
const LONGEST_HOLD: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Round {
    /// The first ID of its range, or why there is none.
    outcome: OnceLock<Result<u64>>,
    /// Its own, since waking the next round's callers too would halve the rate of threads.
    pub finished: Event,
    /// Dropped with the last seat.
    emptied: OnceLock<oneshot::Sender<()>>,
}

/// A caller's place in a round.
pub(crate) struct Seat {
    round: Arc<Round>,
    offset: u64,
}

impl Seat {
    pub fn listen(&self) -> EventListener {
        self.round.finished.listen()
    }
}

#[derive(Default)]
pub(crate) struct Rounds {
    /// The round whose call has not been sent, which alone may be joined, and its size.
    boarding: Option<(Arc<Round>, u64)>,
    sent: Option<Arc<Round>>,
    /// Ends when every caller has left the round that finished last.
    emptying: Option<oneshot::Receiver<()>>,
    seen_until: u64,
}

impl Rounds {
    /// The caller's `count` IDs, if its round is back. Otherwise sees that it has a seat.
    pub fn take(&mut self, seat: &mut Option<Seat>, count: u64) -> Result<Run, Stall> {
        if let Some(Seat { round, offset }) = seat {
            match round.outcome.get().cloned() {
                None => return Err(Stall::Store),
                Some(Ok(first)) => {
                    let first = first + *offset;
                    *seat = None;
                    return Ok(Run { first, len: count });
                }
                Some(Err(outage)) if outage.kind() == ErrorKind::StoreUnavailable => {}
                Some(Err(refusal)) => return Err(Stall::Refused(refusal)),
            }
        }
        let (round, size) = self.boarding.get_or_insert_default();
        *seat = Some(Seat { round: round.clone(), offset: *size });
        *size = size.saturating_add(count);
        Err(Stall::Store)
    }

    pub fn is_boarding(&self) -> bool {
        self.boarding.is_some()
    }

    /// Closes the round to newcomers. One that all its callers have left is not sent.
    pub fn send(&mut self) -> Option<Fetch> {
        let (round, count) = self.boarding.take().filter(|it| Arc::strong_count(&it.0) > 1)?;
        self.sent = Some(round);
        Some(Fetch { count, raise_to: None, seen_until: self.seen_until })
    }

    /// Ends the round that was sent, with its whole range or with none.
    pub fn finish(&mut self, range: Result<Run>) {
        self.seen_until = range.as_ref().map_or(self.seen_until, |range| range.first + range.len);
        if let Some(round) = &self.sent {
            round.outcome.get_or_init(|| range.map(|range| range.first));
        }
    }

    /// The round whose callers are to be woken, once the lock is free for them.
    pub(super) fn take_finished(&mut self) -> Option<Arc<Round>> {
        let round = self.sent.take_if(|round| round.outcome.get().is_some())?;
        let seats = Arc::strong_count(&round) - 1;
        self.emptying = (seats > 1).then(|| {
            let (emptied, emptying) = oneshot::channel();
            round.emptied.get_or_init(|| emptied);
            emptying
        });
        Some(round)
    }
}

impl Source {
    /// Holds the next round until the last one's callers have their IDs. Busy callers come straight
    /// back, and would otherwise split into two halves that each wait for the other's round.
    pub async fn let_callers_rejoin(&self) {
        let emptying = self.with_hand(|hand| match &mut hand.state.supply {
            Supply::Counter(rounds) => rounds.emptying.take(),
            _ => None,
        });
        if let Some(emptying) = emptying {
            _ = tokio::time::timeout(LONGEST_HOLD, emptying).await;
        }
    }
}
