//! Brings one namespace into a generation, at its first use there.
//!
//! Where its counters and grants resume is written down once, by compare-and-set. Every node then
//! raises the counters to that before it reserves, so it does not matter which of them stops midway.

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Definition, ErrorKind, Result, refuse,
    rules::{DEFAULT_HORIZON_US, EventKind, Generation, Notice, PeriodSkip},
    time::show_time,
};

use super::{
    Counter, Ledger,
    records::{FailoverRecord, Skip, failover_key},
};
use crate::Namespace;

/// A raise of the horizon may be used for this long. A node that still needs it raises it again.
const RAISE_LASTS_MS: i64 = 3_600_000;
/// It stays on record for this much longer, in case the node that uses it has the time wrong.
const RAISE_KEPT_MS: i64 = 600_000;

/// Keeps the numbers of a damaged record from overflowing as microseconds.
const MAX_TIME_MS: i64 = 1 << 50;

/// The most that a node was granted in earlier generations.
#[derive(Clone, Copy, Default)]
pub(crate) struct Granted {
    /// Just past its highest value of the counter that IDs come from.
    pub ids_until: u64,
    /// Just past the time of the highest tick that it drew.
    pub ticks_until_ms: i64,
}

/// Where a namespace goes on in a generation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resumption {
    /// No Snowflake grant starts before this, in Unix milliseconds.
    pub floor_ms: i64,
    /// Whether writes may have been lost since the node last reserved. After a move none were.
    pub follows_a_loss: bool,
    /// Other nodes may be given some of the counter's values that this node was given.
    pub is_at_risk: bool,
    pub raise: Option<Raise>,
    pub periods: PeriodSkip,
}

/// A horizon above the default, which is on record.
#[derive(Clone, Copy)]
pub(crate) struct Raise {
    pub span_ms: i64,
    /// By the store's clock.
    pub usable_until_ms: i64,
}

impl Raise {
    fn highest(record: &FailoverRecord) -> Option<Self> {
        let (&span_ms, &usable_until_ms) = record.horizons.last_key_value()?;
        Some(Self { span_ms: span_ms.clamp(0, MAX_TIME_MS), usable_until_ms })
    }

    pub fn has_lapsed(self, now_ms: i64) -> bool {
        now_ms > self.usable_until_ms.saturating_add(RAISE_KEPT_MS)
    }
}

/// One namespace, in the generation that `ledger` is fenced to.
pub(crate) struct Recovery<'a> {
    ledger: &'a Ledger,
    generation: &'a Generation,
    namespace: &'a Namespace,
}

impl<'a> Recovery<'a> {
    /// `None` if the store keeps no generations.
    pub fn of(ledger: &'a Ledger, namespace: &'a Namespace) -> Option<Self> {
        Some(Self { ledger, generation: ledger.client.generation()?, namespace })
    }

    /// Skips all that earlier generations could have granted. It must precede any reservation.
    ///
    /// `earlier` is what this node was granted before, unless the store can have lost none of that.
    pub async fn resume(&self, earlier: Option<Granted>) -> Result<Resumption> {
        let Namespace { name, definition, .. } = self.namespace;
        if definition.pattern().is_some() {
            self.ledger.counters.next_unreserved(&Counter::of_ids(name, definition)).await?;
        }
        let record = self.catch_up().await?;
        for (counter, skip) in self.counters().into_iter().zip([record.ids, record.workers]) {
            if let Some((counter, skip)) = counter.zip(skip) {
                self.raise_to(&counter.0, skip.to).await?;
            }
        }
        let mut resumption = Resumption {
            floor_ms: record.floor_ms.clamp(0, MAX_TIME_MS),
            follows_a_loss: earlier.is_some(),
            is_at_risk: false,
            raise: Raise::highest(&record),
            periods: record.periods.unwrap_or_default(),
        };
        let Some(granted) = earlier else { return Ok(resumption) };
        if let [Some((counter, gap)), _] = self.counters() {
            resumption.is_at_risk = self.skip_past_own(&counter, gap, record.ids, granted).await?;
        }
        resumption.floor_ms = self.floor_past_own(resumption.floor_ms, granted).await?;
        Ok(resumption)
    }

    /// What a serial's scopes skip. Unlike [`resume`](Self::resume), it does without their counters.
    pub async fn period_skip(&self) -> Result<PeriodSkip> {
        Ok(self.catch_up().await?.periods.unwrap_or_default())
    }

    /// Before the namespace becomes `new`. A skip that is still due counts by the gap of the lost writes.
    pub async fn skip_before_gap_shrinks(
        ledger: &Ledger,
        old: &Namespace,
        new: &Definition,
    ) -> Result<()> {
        match Recovery::of(ledger, old)
            .filter(|_| new.failover_gap() < old.definition.failover_gap())
        {
            Some(recovery) => recovery.resume(None).await.map(drop),
            None => Ok(()),
        }
    }

    /// The reverse, once the namespace has a larger gap than `old`. Whoever raises it just after a
    /// recovery means it to count for that one.
    pub async fn widen_skip(&self, old: &Definition) -> Result<()> {
        let Namespace { name, definition, .. } = self.namespace;
        let Some(old_gap) = old.failover_gap() else { return Ok(()) };
        if definition.failover_gap() <= Some(old_gap)
            || old.layout().is_some()
            || !self.generation.is_recent(self.store_time_ms())
        {
            return Ok(());
        }
        // Two nodes that added different skips to one scope's count would repeat each other.
        if definition.pattern().is_some() {
            let record = self.catch_up().await?;
            if record.periods.is_some_and(|skip| Some(skip.count) < definition.failover_gap()) {
                tracing::warn!(
                    namespace = name,
                    "the last recovery has skipped the old gap; to skip the new one, run \
                     `snowmint recover`"
                );
            }
            return Ok(());
        }
        let [Some((counter, gap)), _] = self.counters() else { return Ok(()) };
        let widen = |record: &mut FailoverRecord| {
            let is_current = record.generation.as_ref() == Some(&self.generation.token);
            if let Some(Skip { from, to }) = record.ids.as_mut().filter(|_| is_current) {
                let gaps = to.saturating_sub(*from).div_ceil(old_gap.max(1));
                *to = from.saturating_add(gap.saturating_mul(gaps)).min(counter.last + 1).max(*to);
            }
        };
        match self.update(widen).await?.ids {
            Some(skip) => self.raise_to(&counter, skip.to).await,
            None => Ok(()),
        }
    }

    /// Before an `advance` of a segment or counter. Gaps that are still due must not be counted from
    /// its floor, or a later recovery that had lost it would end up among them. Returns whether any were.
    pub async fn skip_before_advance(&self) -> Result<bool> {
        let (client, key) = (&self.ledger.client, failover_key(&self.namespace.name));
        let is_due = self.is_due(&client.read_or_default(&key).await?.1)
            && self.namespace.definition.layout().is_none();
        if is_due {
            self.resume(None).await?;
        }
        Ok(is_due)
    }

    /// After an `advance` that may repeat a lost one. What was drawn since lies above its floor.
    pub async fn skip_past_floor(&self) -> Result<()> {
        let Namespace { definition, floor, .. } = self.namespace;
        if let (Some(past), None, [Some((counter, gap)), _]) =
            (floor, definition.layout(), self.counters())
        {
            self.resume(None).await?;
            let value = (past.as_u64() + 1).saturating_add(gap);
            self.raise_to(&counter, value.min(counter.last + 1)).await?;
        }
        Ok(())
    }

    /// Whether a change that is made now may be repeating a lost one.
    pub fn is_recent(&self) -> bool {
        self.generation.gaps > 0 && self.generation.is_recent(self.store_time_ms())
    }

    fn is_due(&self, record: &FailoverRecord) -> bool {
        self.generation.gaps > 0 && record.generation.as_ref() != Some(&self.generation.token)
    }

    /// The namespace's record, once it is in this generation.
    async fn catch_up(&self) -> Result<FailoverRecord> {
        let (client, key) = (&self.ledger.client, failover_key(&self.namespace.name));
        loop {
            let (version, old) = client.read_or_default::<FailoverRecord>(&key).await?;
            let mut new = old.clone();
            self.skip_gaps(&mut new).await?;
            if new == old || client.write(&key, version, &new).await?.is_some() {
                return Ok(new);
            }
        }
    }

    async fn skip_gaps(&self, record: &mut FailoverRecord) -> Result<()> {
        let generation = self.generation;
        if self.is_due(record) {
            let gaps = generation.gaps.saturating_sub(record.gaps).max(1);
            let layout = self.namespace.definition.layout();
            if layout.is_some() {
                // A raise counts even if it has run out, since its renewal may be what was lost.
                let span_ms = Raise::highest(record).map_or(0, |raise| raise.span_ms);
                let span_ms = span_ms.max(DEFAULT_HORIZON_US / 1000);
                record.floor_ms =
                    record.floor_ms.max(generation.started_ms.saturating_add(span_ms));
            }
            if let Ok(calendar) = self.namespace.definition.calendar() {
                let gap = self.namespace.definition.failover_gap().unwrap_or(0);
                let started_us = generation.started_ms.clamp(0, MAX_TIME_MS) * 1000;
                record.periods =
                    Some(record.periods.unwrap_or_default().and(&calendar, started_us, gap, gaps));
            }
            // A node that falls back first raises that counter to its own ID time.
            let fallback_floor = layout.map_or(0, |layout| {
                let since_epoch_ms = record.floor_ms.saturating_sub(layout.epoch_ms()).max(0);
                let ticks = since_epoch_ms as u64 / layout.tick().as_millis() as u64 + 2;
                ticks.saturating_mul(layout.ids_per_tick())
            });
            let skips = [(&mut record.ids, fallback_floor), (&mut record.workers, 0)];
            for (counter, (skip, floor)) in self.counters().into_iter().zip(skips) {
                let Some((counter, gap)) = counter else { continue };
                let next = self.ledger.counters.next_unreserved(&counter).await?;
                // The last skip may be on record, and its raise of the counter lost.
                let from = next.max(skip.map_or(0, |skip| skip.to));
                let to = from.max(floor).saturating_add(gap.saturating_mul(gaps));
                *skip = Some(Skip { from, to: to.min(counter.last + 1) });
            }
            (record.generation, record.gaps) = (Some(generation.token.clone()), generation.gaps);
        }
        // Only now: all that a raise allowed is in the slots of any copy that has lost the raise.
        let now_ms = self.store_time_ms();
        record.horizons.retain(|&span_ms, &mut usable_until_ms| {
            !Raise { span_ms, usable_until_ms }.has_lapsed(now_ms)
        });
        Ok(())
    }

    /// This node knows that the counter had come further than the store remembers, so the gap is
    /// counted from there. Returns whether the recovery had resumed below it.
    async fn skip_past_own(
        &self,
        counter: &Counter,
        gap: u64,
        skip: Option<Skip>,
        Granted { ids_until, .. }: Granted,
    ) -> Result<bool> {
        let Some(skip) = skip.filter(|skip| skip.from < ids_until) else { return Ok(false) };
        let value = ids_until.saturating_add(gap).min(counter.last + 1);
        unless_forbidden(self.raise_to(counter, value).await)?;
        if skip.to < ids_until {
            self.alarm(format!(
                "the recovery resumed at {}, but numbers up to {} had been reserved, so those from \
                 the one to the other may come twice; `snowmint audit` finds any that did. Raise \
                 failover-gap from {gap}",
                skip.to,
                ids_until - 1
            ));
        }
        Ok(skip.to < ids_until)
    }

    /// The same for ticks, which pass the floor only if a raise of the horizon was lost too.
    async fn floor_past_own(&self, floor_ms: i64, granted: Granted) -> Result<i64> {
        let Some(layout) = self.namespace.definition.layout() else { return Ok(floor_ms) };
        let until_ms = granted.ticks_until_ms;
        if until_ms <= floor_ms.saturating_add(2 * layout.tick().as_millis() as i64) {
            return Ok(floor_ms);
        }
        let raise_floor =
            |record: &mut FailoverRecord| record.floor_ms = record.floor_ms.max(until_ms);
        unless_forbidden(self.update(raise_floor).await.map(drop))?;
        self.alarm(format!(
            "the recovery resumed at ID time {}, but this node had issued up to {}, so IDs from the \
             one to the other may come twice; `snowmint audit` finds any that did",
            show_time(floor_ms),
            show_time(until_ms)
        ));
        Ok(until_ms)
    }

    /// Records a horizon of at least `span_ms`, unless one is on record that will last.
    pub async fn raise_horizon(&self, span_ms: i64) -> Result<Raise> {
        let now_ms = self.store_time_ms();
        let lasting = |record: &FailoverRecord| {
            let mut wide_enough = record.horizons.range(span_ms..);
            let lasting = wide_enough.find(|(_, until_ms)| **until_ms > now_ms + RAISE_KEPT_MS);
            lasting.map(|(&span_ms, &usable_until_ms)| Raise {
                span_ms: span_ms.min(MAX_TIME_MS),
                usable_until_ms,
            })
        };
        let new = Raise { span_ms, usable_until_ms: now_ms + RAISE_LASTS_MS };
        let raise = |record: &mut FailoverRecord| {
            if lasting(record).is_none() {
                record.horizons.insert(new.span_ms, new.usable_until_ms);
            }
        };
        Ok(lasting(&self.update(raise).await?).unwrap_or(new))
    }

    /// Returns the highest raise that is left.
    pub async fn drop_lapsed_raises(&self) -> Result<Option<Raise>> {
        Ok(Raise::highest(&self.catch_up().await?))
    }

    /// The counter that IDs come from and the one that workers come from, each with its gap.
    fn counters(&self) -> [Option<(Counter, u64)>; 2] {
        let Namespace { name, definition, .. } = self.namespace;
        let gap = definition.failover_gap().unwrap_or(0);
        let ids = Counter::of_ids(name, definition);
        match definition.layout() {
            // The source's database has a lineage of its own, and a serial's scopes skip all at once.
            None if ids.is_shared || definition.pattern().is_some() => [None, None],
            None => [Some((ids, gap)), None],
            Some(layout) if definition.is_once() => [
                definition.has_fallback().then(|| (ids, layout.default_fallback_gap())),
                Some((Counter::of_workers(name, definition, layout), gap)),
            ],
            Some(_) => [definition.has_fallback().then_some((ids, gap)), None],
        }
    }

    /// It reads first, since raising would bring a lost counter back at a value that means nothing.
    async fn raise_to(&self, counter: &Counter, value: u64) -> Result<()> {
        let counters = &self.ledger.counters;
        let next = counters.next_unreserved(counter).await?;
        if next >= value || counters.skip(counter, next..value).await? {
            return Ok(());
        }
        counters.raise(counter, value).await?;
        // A raise is not fenced, and may have reached the old primary.
        if counters.next_unreserved(counter).await? < value {
            refuse!(
                StoreUnavailable,
                "a raise of counter `{}` went astray; try again",
                counter.key
            );
        }
        Ok(())
    }

    async fn update(&self, change: impl Fn(&mut FailoverRecord)) -> Result<FailoverRecord> {
        self.ledger.client.update(&failover_key(&self.namespace.name), change).await
    }

    fn store_time_ms(&self) -> i64 {
        self.ledger.node.store_time_us(self.ledger.node.now()) / 1000
    }

    fn alarm(&self, message: String) {
        let notice = Notice::new(EventKind::GapTooSmall, message);
        self.ledger.node.report(Some(&self.namespace.name), notice);
    }
}

/// A remote node's token may not allow a repair that is for other nodes' sake. It goes on without.
pub(super) fn unless_forbidden(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(refusal) if refusal.kind() != ErrorKind::StoreUnavailable => {
            tracing::warn!("cannot put back what the store lost: {refusal}");
            Ok(())
        }
        outcome => outcome,
    }
}
