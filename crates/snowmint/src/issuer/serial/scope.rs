//! One scope on one node. A strict one is a counter's rounds. With a step it is a segment's ranges,
//! and a round only wakes those who wait for them.

use std::{ops::Range, sync::Arc};

use snowmint_core::{
    Error, Result,
    rules::{Ranges, Reading, Run, Stall},
};

use crate::issuer::rounds::{Round, RoundTicket, Rounds};

pub(super) struct Scope {
    rounds: Rounds,
    ranges: Option<Box<Ranges>>,
    stage: Stage,
    /// Just past the last position that it was given, and which of the supply's generations that was in.
    pub seen_until: u64,
    pub seen_in: Option<u64>,
    pub was_used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    Due,
    Sent,
    /// The last fetch was refused, as at a period's end. Only a caller who waits makes it ask again.
    Refused,
}

impl Scope {
    pub fn new(step: Option<u64>) -> Self {
        let ranges = step.map(|step| Box::new(Ranges::new(step, step, 0)));
        Self {
            rounds: Rounds::default(),
            ranges,
            stage: Stage::Idle,
            seen_until: 0,
            seen_in: None,
            was_used: false,
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.stage, Stage::Due | Stage::Sent)
    }

    pub fn has_callers(&self) -> bool {
        self.rounds.has_callers()
    }

    /// Up to `count` positions. None that it had in hand is at or below `start`.
    pub fn take(
        &mut self,
        start: u64,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        self.was_used |= self.seen_in.is_some() && ticket.is_none();
        let Some(ranges) = &mut self.ranges else { return self.rounds.take(ticket, count) };
        ranges.raise_floor(start + 1);
        if ranges.in_hand() >= count {
            *ticket = None;
            return ranges.take(count);
        }
        // After a round that brought too little, the second try joins the next.
        self.rounds.take(ticket, 0).and_then(|_| self.rounds.take(ticket, 0)).inspect_err(|stall| {
            if let Stall::Store = stall {
                _ = ranges.expect(count);
            }
        })
    }

    /// The next position, if it lies in `period`, and taking it makes no fetch due.
    #[inline]
    pub fn take_within(&mut self, period: Range<u64>) -> Option<u64> {
        let ranges = self
            .ranges
            .as_mut()
            .filter(|it| self.stage != Stage::Idle || it.until_refill() > Some(1))?;
        let run = ranges.take(1).ok()?;
        if !period.contains(&run.first) {
            ranges.give_back(run);
            return None;
        }
        self.was_used = true;
        Some(run.first)
    }

    /// Whether it needs the store, and has not said so before.
    pub fn becomes_due(&mut self, now: Reading) -> bool {
        let is_low = || self.ranges.as_ref().is_some_and(|ranges| ranges.wanted(now).is_some());
        let is_due =
            !self.is_busy() && (self.has_callers() || self.stage == Stage::Idle && is_low());
        if is_due {
            self.stage = Stage::Due;
        }
        is_due
    }

    /// How many to ask for, and how few will do.
    pub fn send(&mut self, now: Reading) -> Option<(u64, u64)> {
        let wanted = match &self.ranges {
            Some(ranges) => ranges.wanted(now).map(|fetch| (fetch.count, 1)),
            None => self.rounds.send().map(|count| (count, self.rounds.first_share())),
        };
        self.stage = if wanted.is_some() { Stage::Sent } else { Stage::Idle };
        wanted
    }

    /// Takes in the reply. The round's callers are yet to be woken.
    pub fn receive(&mut self, outcome: Result<Run>, now: Reading) -> Option<Arc<Round>> {
        self.stage = if outcome.is_ok() { Stage::Idle } else { Stage::Refused };
        if let Some(ranges) = &mut self.ranges {
            match outcome {
                Ok(range) => ranges.receive(range, now),
                Err(_) => ranges.forget_awaited(),
            }
            self.rounds.send();
        }
        self.rounds.finish(outcome)
    }

    /// The store failed before the fetch was sent.
    pub fn fail(&mut self, problem: &Error) -> Option<Arc<Round>> {
        self.stage = Stage::Idle;
        self.rounds.send();
        self.rounds.finish(Err(problem.clone()))
    }

    /// Drops what is in hand, and goes on with `step`.
    pub fn discard(&mut self, step: Option<u64>) {
        if let Some((ranges, step)) = self.ranges.as_mut().zip(step) {
            ranges.discard();
            ranges.resize(step, step);
        }
    }
}
