//! A counter's callers. Those who wait together share one store call, and nothing is held ahead.

use std::sync::{Arc, OnceLock};

use snowmint_core::{
    ErrorKind, Result,
    rules::{Fetch, Run, Stall},
};

/// The first ID of a round's range, or why there is none.
type Outcome = Arc<OnceLock<Result<u64>>>;

/// A caller's place in a round.
pub(crate) struct Seat {
    outcome: Outcome,
    offset: u64,
}

#[derive(Default)]
pub(crate) struct Rounds {
    /// The round whose call has not been sent, which alone may be joined, and its size.
    boarding: Option<(Outcome, u64)>,
    sent: Option<Outcome>,
    seen_until: u64,
}

impl Rounds {
    /// The caller's `count` IDs, if its round is back. Otherwise sees that it has a seat.
    pub fn take(&mut self, seat: &mut Option<Seat>, count: u64) -> Result<Run, Stall> {
        match seat.as_ref().map(|seat| (seat.outcome.get().cloned(), seat.offset)) {
            Some((Some(Ok(first)), offset)) => {
                *seat = None;
                return Ok(Run { first: first + offset, len: count });
            }
            Some((None, _)) => {}
            Some((Some(Err(refusal)), _)) if refusal.kind() != ErrorKind::StoreUnavailable => {
                return Err(Stall::Refused(refusal));
            }
            Some((Some(Err(_)), _)) | None => {
                let (outcome, size) = self.boarding.get_or_insert_default();
                *seat = Some(Seat { outcome: outcome.clone(), offset: *size });
                *size = size.saturating_add(count);
            }
        }
        Err(Stall::Store)
    }

    pub fn is_boarding(&self) -> bool {
        self.boarding.is_some()
    }

    /// Closes the round to newcomers. One that all its callers have left is not sent.
    pub fn send(&mut self) -> Option<Fetch> {
        let (outcome, count) =
            self.boarding.take().filter(|round| Arc::strong_count(&round.0) > 1)?;
        self.sent = Some(outcome);
        Some(Fetch { count, raise_to: None, seen_until: self.seen_until })
    }

    /// Ends the round that was sent, with its whole range or with none.
    pub fn finish(&mut self, range: Result<Run>) {
        self.seen_until = range.as_ref().map_or(self.seen_until, |range| range.first + range.len);
        if let Some(outcome) = self.sent.take() {
            outcome.get_or_init(|| range.map(|range| range.first));
        }
    }
}
