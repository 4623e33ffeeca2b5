//! A caller takes ranges of counters, within the limits of the stored definition.

use snowmint_core::error;

use super::{Authorized, Denial, Request};
use crate::{
    entry::Entry,
    ledger::{
        Counter, Recovery,
        records::{IDS, SCOPES},
    },
};

/// One batch may need a range larger than `max-step`, and may have up to this many.
const MAX_BATCH: u64 = 100_000_000;

impl Request<'_> {
    pub(super) async fn value(&self, key: &str) -> Authorized<Option<i64>> {
        if key.starts_with(&format!("{SCOPES}/")) {
            return self.scope_value(key).await;
        }
        let (counter, _) = self.counter(key).await?;
        Ok(self.ledger.counters.highest(&counter).await?)
    }

    pub(super) async fn add(&self, key: &str, count: i64) -> Authorized<Option<i64>> {
        self.caller.check_may_reserve()?;
        let (counter, entry) = self.counter(key).await?;
        entry.check_active()?;
        let most = if is_of_ids(key) { counter.max_step.max(MAX_BATCH) } else { 1 };
        if !u64::try_from(count).is_ok_and(|count| (1..=most).contains(&count)) {
            Err(error!(
                InvalidInput,
                "a remote node may take 1 to {most} of `{key}` at once, and not {count}; ask for fewer"
            ))?;
        }
        // Only a call that came with no fence is in the server's generation.
        if let Some(recovery) = Recovery::of(self.ledger, &entry.namespace) {
            recovery.resume(None).await?;
        }
        let range = self.ledger.counters.add(&counter, count.unsigned_abs()).await?;
        Ok(range.map(|range| (range.first + range.len - 1) as i64))
    }

    pub(super) async fn raise(&self, key: &str, value: i64) -> Authorized<()> {
        let (counter, entry) = self.counter(key).await?;
        entry.check_active()?;
        if !(-1..=counter.last as i64).contains(&value) {
            Err(error!(InvalidInput, "`{key}` ends at {}, and cannot be {value}", counter.last))?;
        }
        match entry.namespace.definition.layout().filter(|_| is_of_ids(key)) {
            // A node that falls back raises the counter to its last ID time.
            Some(layout) if self.value(key).await?.is_some() => {
                let tick = value.max(0) as u64 / layout.ids_per_tick();
                self.check_within_reach(layout, tick).await?;
            }
            _ => self.caller.check_may_administer(&format!("raise counter `{key}`"))?,
        }
        Ok(self.ledger.counters.raise(&counter, (value as u64).wrapping_add(1)).await?)
    }

    async fn counter(&self, key: &str) -> Authorized<(Counter, Entry)> {
        let (_, name) = key.split_once('/').ok_or_else(|| Denial::of_key(key))?;
        let entry = self.namespace(name).await?;
        let mut counters = Counter::all_of(name, &entry.namespace.definition).into_iter();
        Ok((counters.find(|it| it.key == key).ok_or_else(|| Denial::of_key(key))?, entry))
    }
}

fn is_of_ids(key: &str) -> bool {
    key.split('/').next() == Some(IDS)
}
