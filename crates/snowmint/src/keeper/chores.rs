//! Does one source's chores, one at a time, until it has none.

use std::sync::Arc;

use snowmint_core::{
    Kind, Result,
    rules::{Fetch, Grant, Reading, SlotRequest, StoreRequest, Ticks},
};

use super::{Backoff, Keeper};
use crate::{
    generator::Source,
    ledger::{Counter, Extension, Search},
};

/// How far behind the store's last activity a start may be before it counts as a rollback. Two
/// clocks always differ a little, and even one clock is stored in whole milliseconds.
const SAME_CLOCK_SLACK_US: i64 = 5_000;
const OTHER_CLOCK_SLACK_US: i64 = 1_000_000;

impl Keeper {
    pub(super) async fn tend(self: Arc<Self>, source: Arc<Source>) {
        let (mut search, mut backoff) = (Search::default(), Backoff::default());
        loop {
            match self.do_next_chore(&source, &mut search).await {
                Ok(true) => backoff = Backoff::default(),
                Ok(false) => return,
                Err(problem) => {
                    if source.fail(&problem) {
                        tracing::warn!(namespace = source.name, "cannot reserve ahead: {problem}");
                    }
                    backoff.pause(&self.node).await;
                    if !source.keeps_trying() {
                        return;
                    }
                }
            }
        }
    }

    /// Returns whether there was one.
    async fn do_next_chore(&self, source: &Source, search: &mut Search) -> Result<bool> {
        if source.awaits_definition() {
            // In this order, an `advance` either is read here or waits for this node.
            self.join().await?;
            source.follow(&self.ledger.namespace(&source.name).await?);
            source.resume();
        }
        match source.next_chore() {
            Some(StoreRequest::Claim(request)) => self.claim(source, &request, search).await?,
            Some(StoreRequest::Extend { grant, until }) => {
                self.extend(source, &grant, until).await?
            }
            Some(StoreRequest::Release(grant)) => self.release(source, &grant).await?,
            Some(StoreRequest::Fetch(fetch)) => self.fetch(source, fetch).await?,
            None => return Ok(false),
        }
        Ok(true)
    }

    async fn claim(
        &self,
        source: &Source,
        request: &SlotRequest,
        search: &mut Search,
    ) -> Result<()> {
        let Source { name, definition, .. } = source;
        let Some(layout) = definition.layout() else { return Ok(()) };
        self.check_clock().await?;
        let best = self.ledger.find_vacancy(name, definition, layout, request, search).await?;
        let token = self.node.host.token()?;
        let shares_clock = self.ledger.store().shares_clock();
        let slack_us = if shares_clock { SAME_CLOCK_SLACK_US } else { OTHER_CLOCK_SLACK_US };
        let activity_us = search.activity_ms.map(|unix_ms| unix_ms.clamp(0, 1 << 50) * 1000);
        source.update(|hand| {
            let (now, has_ended) = (hand.now, hand.has_ended());
            let Some(ticks) = hand.state.supply.ticks().filter(|_| !has_ended) else {
                return Ok(());
            };
            ticks.start_after(activity_us.filter(|&us| us > now.wall_us + slack_us), now);
            ticks.begin_claim(request, best, token, now)
        })
    }

    /// Either clock may have been corrected since the last heartbeat, so a refusal asks afresh.
    async fn check_clock(&self) -> Result<()> {
        if self.node.clock.lock().has_ever_agreed() {
            return Ok(());
        }
        self.ledger.now_ms().await?;
        let elapsed_us = self.node.now().elapsed_us;
        let clock = self.node.clock.lock();
        if clock.has_ever_agreed() { Ok(()) } else { Err(clock.skew_refusal(elapsed_us)) }
    }

    async fn extend(&self, source: &Source, grant: &Grant, until: u64) -> Result<()> {
        let outcome = self.ledger.extend(&source.name, grant, until).await?;
        update_ticks(source, |ticks, now| match outcome {
            Extension::Confirmed { version } => ticks.confirm(grant.token, version, until, now),
            Extension::Lost => ticks.lose(grant.token),
        });
        Ok(())
    }

    pub(super) async fn release(&self, source: &Source, grant: &Grant) -> Result<()> {
        self.ledger.release(&source.name, grant).await?;
        update_ticks(source, |ticks, _| ticks.released(grant.token));
        Ok(())
    }

    async fn fetch(&self, source: &Source, fetch: Fetch) -> Result<()> {
        let least = if source.definition.kind() == Kind::Counter { fetch.count } else { 1 };
        let counter = Counter::of_ids(&source.name, &source.definition);
        let range = self.ledger.fetch(&counter, fetch, least).await?;
        source.update(|hand| hand.state.supply.receive(fetch, range, hand.now));
        source.let_callers_rejoin().await;
        Ok(())
    }
}

fn update_ticks(source: &Source, change: impl FnOnce(&mut Ticks, Reading)) {
    source.update(|hand| hand.state.supply.ticks().map(|ticks| change(ticks, hand.now)));
}
