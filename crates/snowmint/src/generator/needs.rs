//! What callers ask of a source on the slow path: a start, a block, a batch, a consecutive run.

use std::sync::atomic::Ordering::Relaxed;

use snowmint_core::{
    __private::IdExt,
    Id, Kind, Result, error, refuse,
    rules::{Run, Stall},
    time::{show_micros, to_micros},
};

use super::{
    Source,
    rounds::Seat,
    source::Hand,
    supply::Supply,
    waiting::{Need, Patience},
    window::Ticket,
};

impl Source {
    /// Waits until the first IDs are in hand.
    pub async fn start(&self) -> Result<()> {
        let need = |hand: &mut Hand| {
            match &mut hand.state.supply {
                Supply::Counter(_) => {}
                supply => supply.check_ready(hand.now)?,
            }
            if hand.state.supply.ticks().is_some_and(|ticks| !ticks.has_all_workers()) {
                return Err(Stall::Store);
            }
            hand.state.has_started = true;
            self.is_running.store(true, Relaxed);
            Ok(())
        };
        self.wait_for(Patience::of(self.node.settings.start_timeout_us()), need).await
    }

    #[cold]
    #[inline(never)]
    pub(super) fn next_id_slowly(&self, ticket: Option<Ticket>, may_wait: bool) -> Result<Id> {
        if !may_wait && self.definition.kind() == Kind::Counter {
            refuse!(WouldBlock, "counter `{}` has to wait for the store on every call", self.name);
        }
        match self.second_try(ticket) {
            Some(id) => Ok(id),
            None => self.block_for(if may_wait { self.patience() } else { Patience::of(0) }, one()),
        }
    }

    pub(super) fn patience(&self) -> Patience {
        Patience::of(self.max_wait_us)
    }
}

impl Hand<'_> {
    /// The next part of a batch that lacks `count` IDs. A segment or counter gives all or none.
    pub(super) fn take_towards(
        &mut self,
        count: u64,
        seat: &mut Option<Seat>,
    ) -> Result<Run, Stall> {
        match &mut self.state.supply {
            Supply::Counter(rounds) => {
                let taken = rounds.take(seat, count);
                self.wakes_on = seat.as_ref().map(Seat::listen);
                let run = taken?;
                self.state.issued += run.len;
                return Ok(run);
            }
            Supply::Segment(ranges) if count > 1 => ranges.expect(count)?,
            _ => {}
        }
        self.take(count)
    }

    /// Refuses a batch that could never be served in time, before it uses anything up.
    pub(super) fn check_batch(&mut self, count: u64) -> Result<(), Stall> {
        let Some(ticks) = self.state.supply.ticks() else { return Ok(()) };
        let (layout, policy) = (ticks.layout(), ticks.policy());
        let wait_us = if policy.waits_when_full() { self.source.max_wait_us } else { 0 };
        let tick_us = to_micros(layout.tick());
        let limit = policy.ids_within(layout, tick_us + policy.borrow_us(layout) + wait_us);
        if count > limit {
            return Err(Stall::Refused(error!(
                InvalidInput,
                "this would use up {count} IDs, and `{}` can issue {limit} within {}; ask for \
                 fewer at a time, or raise worker-count or max-wait",
                self.source.name,
                show_micros(wait_us)
            )));
        }
        Ok(())
    }
}

/// One ID.
pub(super) fn one() -> impl Need<Id> {
    let mut seat = None;
    move |hand: &mut Hand| {
        let run = hand.take_towards(1, &mut seat)?;
        hand.open_window();
        Ok(Id::from_granted(run.first))
    }
}

/// Runs that together hold `count` IDs.
pub(super) fn batch(count: u64) -> impl Need<Vec<Run>> {
    let mut seat = None;
    let (mut runs, mut lacking) = (Vec::new(), count);
    move |hand: &mut Hand| {
        hand.check_batch(count)?;
        while lacking > 0 {
            let run = hand.take_towards(lacking, &mut seat)?;
            lacking -= run.len;
            runs.push(run);
        }
        hand.open_window();
        Ok(std::mem::take(&mut runs))
    }
}

/// `count` IDs that follow one another with no gap. Shorter runs before them are skipped.
pub(super) fn consecutive(count: u64) -> impl Need<Run> {
    let mut seat = None;
    move |hand: &mut Hand| {
        loop {
            let run = hand.take_towards(count, &mut seat)?;
            if run.len == count {
                hand.open_window();
                return Ok(run);
            }
        }
    }
}
