//! The counter kind's supply. It holds nothing ahead: each ID comes from a store call that began
//! after its caller did, which is what makes the order strict across nodes.

use snowmint_core::{
    Result,
    rules::{Fetch, Reading, Run, Stall},
};

use super::{
    rounds::{RoundTicket, Rounds},
    supply::{Limits, Supply, SupplyEvent, SupplyLock},
};
use crate::{
    Namespace,
    ledger::{Counter, Granted, Ledger},
};

pub(super) struct CounterSupply {
    counter: Counter,
    rounds: Rounds,
    /// Just past the last range that this node had.
    seen_until: u64,
}

impl CounterSupply {
    pub fn new(Namespace { name, definition, .. }: &Namespace) -> Self {
        Self {
            counter: Counter::of_ids(name, definition).with_rounds(),
            rounds: Rounds::default(),
            seen_until: 0,
        }
    }
}

impl Supply for CounterSupply {
    fn limits(&self) -> Limits {
        Limits { holds_ids: false, ..Limits::UNPACED }
    }

    fn take(&mut self, _: Reading, _: u64) -> Result<Run, Stall> {
        Err(Stall::Store)
    }

    fn take_for_batch(
        &mut self,
        _: Reading,
        count: u64,
        ticket: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        self.rounds.take(ticket, count)
    }

    /// A later caller must not get them, since other nodes may have issued higher ones since.
    fn give_back(&mut self, _: Run) {}

    fn check_ready(&mut self, _: Reading) -> Result<(), Stall> {
        Err(Stall::Store)
    }

    fn check_started(&mut self, _: Reading) -> Result<(), Stall> {
        Ok(())
    }

    fn is_refill_due(&mut self, _: Reading) -> bool {
        self.rounds.has_callers()
    }

    async fn refill(supply: &impl SupplyLock<Self>, ledger: &Ledger) -> Result<()> {
        let round =
            supply.with(|it, _| Some((it.rounds.send()?, it.seen_until, it.counter.clone())));
        let Some((count, seen_until, counter)) = round else { return Ok(()) };
        let fetch = Fetch { count, raise_to: None, seen_until };
        let range = ledger.counters.reserve(&counter, fetch, count).await?;
        let finished = supply.update(|it, _| {
            it.seen_until = range.first + range.len;
            it.rounds.finish(Ok(range))
        });
        if let Some(round) = finished {
            round.wake_and_let_rejoin().await;
        }
        Ok(())
    }

    fn granted(&self) -> Granted {
        Granted { ids_until: self.seen_until, ..Granted::default() }
    }

    fn handle(&mut self, event: SupplyEvent) {
        let SupplyEvent::RefillFailed(problem) = event else { return };
        // A failure before the round was sent is its callers' too, or they would wait in vain.
        self.rounds.send_unless_sent();
        if let Some(round) = self.rounds.finish(Err(problem.clone())) {
            round.wake();
        }
    }
}
