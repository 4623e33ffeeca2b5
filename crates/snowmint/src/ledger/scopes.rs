//! The counters of a serial's scopes. Each holds a position, so it only rises, and a new period is a
//! raise like any other. It leaves out what recoveries have skipped, which is added here.

use snowmint_core::{
    __private::Calendar,
    Result, error, refuse,
    rules::{EventKind, Notice, PeriodSkip, Run},
};

use super::{
    Ledger,
    records::{SCOPES_MADE, scope_key},
};
use crate::store::{Addition, Opening};

/// One namespace's scopes, in the generation that `ledger` is fenced to.
pub(crate) struct Scopes<'a> {
    pub ledger: &'a Ledger,
    pub name: &'a str,
    pub calendar: &'a Calendar,
    pub skip: PeriodSkip,
}

/// A request for a scope's next numbers.
pub(crate) struct ScopeFetch {
    pub scope: String,
    /// Unless the scope is in a later one already.
    pub period: u64,
    pub count: u64,
    /// So few will do at a period's end.
    pub least: u64,
    /// Just past the highest position that this node was given.
    pub seen_until: u64,
    /// Whether that was in this generation.
    pub is_seen_here: bool,
    pub gap: u64,
}

impl Scopes<'_> {
    /// The positions are this node's only if the reply to their own addition arrives.
    pub async fn reserve(&self, fetch: &ScopeFetch) -> Result<Run> {
        let (stride, key) = (self.calendar.pattern.stride(), scope_key(self.name, &fetch.scope));
        let seen_period = fetch.seen_until.saturating_sub(1) / stride;
        let mut period = fetch.period.max(self.skip.first).max(seen_period);
        let (mut count, mut lowest) = (fetch.count, 0);
        loop {
            self.calendar.check_covers(period)?;
            let (start, skipped) = (period * stride, self.skip.of(period));
            let (floor, ceiling) =
                (start.max(lowest), start + (stride - 1).saturating_sub(skipped));
            let is_open = fetch.is_seen_here && period == seen_period;
            let fits = count <= ceiling.saturating_sub(floor);
            let sum =
                if fits { self.add(&key, is_open, floor, count, ceiling).await? } else { None };
            if let Some(sum) = sum {
                let first = sum - count + 1 + skipped;
                if first >= fetch.seen_until && sum - count >= floor {
                    return Ok(Run { first, len: count });
                }
                self.report_loss(fetch, first)?;
                lowest =
                    fetch.seen_until.saturating_add(fetch.gap).saturating_sub(skipped).min(ceiling);
                continue;
            }
            let value = self.value(&key).await?;
            if is_open && value < Some(start) {
                self.report_loss(fetch, value.unwrap_or(0))?;
            }
            let value = value.unwrap_or(0).max(floor);
            let left = ceiling.saturating_sub(value);
            if value / stride > period {
                period = value / stride;
            } else if left < fetch.least {
                let now_us = self.ledger.node.serial_time_us(self.ledger.node.now());
                return Err(self.calendar.full(self.name, &fetch.scope, period, left, now_us));
            } else if left < count {
                count = left;
            } else {
                refuse!(StoreUnavailable, "the store did not add to counter `{key}`; try again");
            }
        }
    }

    /// Makes every later number of the scope lie above `position`.
    pub async fn advance(&self, scope: &str, position: u64) -> Result<()> {
        let (stride, key) = (self.calendar.pattern.stride(), scope_key(self.name, scope));
        let (period, number) = (position / stride, position % stride);
        let floor = period * stride + number.saturating_sub(self.skip.of(period));
        let is_raised = self.add(&key, false, floor, 0, (period + 1) * stride - 1).await?.is_some();
        if !is_raised && self.value(&key).await? < Some(floor) {
            refuse!(StoreUnavailable, "the store did not raise counter `{key}`; try again");
        }
        Ok(())
    }

    /// The highest position of the scope that is reserved or skipped, as of `period`.
    pub async fn highest(&self, scope: &str, period: u64) -> Result<u64> {
        let stride = self.calendar.pattern.stride();
        let value = self.value(&scope_key(self.name, scope)).await?;
        let value = value.unwrap_or(0).max(period.max(self.skip.first).saturating_mul(stride));
        let (period, count) = (value / stride, value % stride);
        Ok(period * stride + count.saturating_add(self.skip.of(period)).min(stride - 1))
    }

    /// Counts a scope that is new against the `limit` of the token `id`, and creates it. Returns
    /// whether it exists now.
    pub async fn admit(&self, scope: &str, id: &str, limit: u64) -> Result<bool> {
        let (key, made) = (scope_key(self.name, scope), format!("{SCOPES_MADE}/{id}"));
        if self.value(&key).await?.is_some() {
            return Ok(true);
        }
        // Callers who meet in a new scope are charged once.
        let _turn = self.ledger.node.admitting.lock().await;
        if self.value(&key).await?.is_some() {
            return Ok(true);
        }
        let limit = limit.min(i64::MAX as u64);
        if limit == 0 || self.add(&made, false, 0, 1, limit).await?.is_none() {
            if self.value(&made).await?.unwrap_or(0) < limit {
                refuse!(StoreUnavailable, "the store did not add to counter `{made}`; try again");
            }
            return Ok(false);
        }
        self.add(&key, false, 0, 0, i64::MAX as u64).await.map(|_| true)
    }

    /// A counter that is known to be at its floor is added to like any other, which costs less.
    async fn add(
        &self,
        key: &str,
        is_open: bool,
        floor: u64,
        count: u64,
        ceiling: u64,
    ) -> Result<Option<u64>> {
        let client = &self.ledger.client;
        let addition =
            Addition { counter: key.to_owned(), count: count as i64, ceiling: ceiling as i64 };
        // A server takes no ceiling with a plain addition.
        let sum = if !is_open || client.store().is_remote() {
            client.open(Opening { addition, floor: floor as i64 }).await?
        } else {
            client.add(addition, true).await?
        };
        let checked = |sum: i64| {
            let valid = u64::try_from(sum).ok().filter(|sum| (count..=ceiling).contains(sum));
            valid.ok_or_else(|| client.corrupt(key, format_args!("it reads {sum}")))
        };
        sum.map(checked).transpose()
    }

    async fn value(&self, key: &str) -> Result<Option<u64>> {
        let client = &self.ledger.client;
        Ok(client.call(client.store().counter(key)).await?.map(|value| value.max(0) as u64))
    }

    /// The scope is back at `found`. It fails if that calls for a recovery, and not if one has been.
    fn report_loss(&self, fetch: &ScopeFetch, found: u64) -> Result<()> {
        let [found, last] = [found, fetch.seen_until.saturating_sub(1)]
            .map(|position| self.calendar.pattern.write(&fetch.scope, position));
        if fetch.is_seen_here {
            let seen = format!("it was at {found:?}, after {last:?}");
            let loss = self.ledger.client.note_loss(self.name, &seen);
            return Err(loss.unwrap_or_else(|| {
                error!(StoreRefused, "the store lost confirmed writes ({seen})")
            }));
        }
        let message = format!(
            "the recovery resumed by {found:?}, but numbers up to {last:?} had been reserved, so some \
             may have come twice; `snowmint audit` finds any that did. Raise failover-gap from {}",
            fetch.gap
        );
        self.ledger.node.report(Some(self.name), Notice::new(EventKind::GapTooSmall, message));
        Ok(())
    }
}
