//! The segment kind's supply: ranges of a counter, reserved ahead.

use std::ops::Range;

use snowmint_core::{
    Result,
    rules::{Ranges, Reading, Run, Stall},
};

use super::{
    rounds::RoundTicket,
    supply::{Limits, Supply, SupplyEvent, SupplyLock},
};
use crate::{
    Namespace, NamespaceHealth,
    ledger::{Counter, Granted, Ledger},
    node::Node,
};

pub(super) struct SegmentSupply {
    counter: Counter,
    ranges: Ranges,
}

impl SegmentSupply {
    pub fn new(Namespace { name, definition, .. }: &Namespace, node: &Node) -> Self {
        let reserve_us = node.settings.reserve_us(name, false);
        Self {
            counter: Counter::of_ids(name, definition),
            ranges: Ranges::new(definition.step(), definition.max_step(), reserve_us),
        }
    }
}

impl Supply for SegmentSupply {
    fn limits(&self) -> Limits {
        Limits::UNPACED
    }

    fn take(&mut self, _: Reading, most: u64) -> Result<Run, Stall> {
        self.ranges.take(most)
    }

    /// Waits until the whole batch is in hand, so that one which is refused uses nothing up.
    fn take_for_batch(
        &mut self,
        _: Reading,
        count: u64,
        _: &mut Option<RoundTicket>,
    ) -> Result<Run, Stall> {
        if count > 1 {
            self.ranges.expect(count)?;
        }
        self.ranges.take(count)
    }

    fn give_back(&mut self, unused: Run) {
        self.ranges.give_back(unused);
    }

    fn check_ready(&mut self, _: Reading) -> Result<(), Stall> {
        if self.ranges.in_hand() > 0 { Ok(()) } else { Err(Stall::Store) }
    }

    /// A window ends where the next range is due, so that some caller takes the lock and asks.
    fn window_limit(&self) -> u64 {
        self.ranges.until_refill().unwrap_or(u64::MAX)
    }

    fn is_refill_due(&mut self, now: Reading) -> bool {
        self.ranges.wanted(now).is_some()
    }

    async fn refill(supply: &impl SupplyLock<Self>, ledger: &Ledger) -> Result<()> {
        let wanted = supply.with(|it, now| Some((it.ranges.wanted(now)?, it.counter.clone())));
        if let Some((fetch, counter)) = wanted {
            let range = ledger.counters.reserve(&counter, fetch, 1).await?;
            supply.update(|it, now| it.ranges.receive(range, now));
        }
        Ok(())
    }

    fn granted(&self) -> Granted {
        Granted { ids_until: self.ranges.seen_until(), ..Granted::default() }
    }

    fn handle(&mut self, event: SupplyEvent) {
        match event {
            SupplyEvent::Edited(Namespace { name, definition, floor, .. }) => {
                // An import moves the counter from the range source to the store.
                self.counter = Counter::of_ids(name, definition);
                self.ranges.resize(definition.step(), definition.max_step());
                self.ranges.raise_floor(floor.map_or(0, |past| past.as_u64() + 1));
            }
            // A table's row that comes back may have been set above IDs made elsewhere.
            SupplyEvent::Suspended => self.ranges.discard(),
            SupplyEvent::NewGeneration(resumed) if resumed.is_at_risk => self.ranges.discard(),
            SupplyEvent::Doubted => self.ranges.doubt(),
            SupplyEvent::RefillFailed(_) => self.ranges.forget_awaited(),
            _ => {}
        }
    }

    fn describe(&self, _: Reading, health: &mut NamespaceHealth) {
        health.ids_in_hand = Some(self.ranges.in_hand());
    }

    fn ranges_in_hand(&self) -> Option<Vec<(Range<u64>, u64)>> {
        Some(self.ranges.outline())
    }
}
