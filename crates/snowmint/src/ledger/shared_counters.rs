//! The counters of a range source, whose database can lose writes as a store's can.
//!
//! It has no generations. The store records, for each counter, the source's lineage and what was
//! skipped when that last changed. It is asked only then, so a store that is away stops no refill.

use std::{collections::HashMap, sync::Arc, time::Duration};

use snowmint_core::{
    ErrorKind, Result, error, refuse,
    rules::{EventKind, FailoverPolicy, Generation, Notice},
};
use tokio::time::Instant;

use super::{
    Counter, RangeSource, StoreClient,
    generations::BY_OPERATOR,
    records::{FailoverRecord, GENERATION, Skip, SourceLineage, failover_key},
};
use crate::{boundary::Boundary, lock::Mutex, node::Node};

/// A table that was imported may be gone for good, and must not hold up every refill.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);

pub(crate) struct SharedCounters {
    pub source: Arc<dyn RangeSource>,
    node: Arc<Node>,
    checked: Mutex<HashMap<String, Checked>>,
    /// When the source last could not be read for the sake of an imported counter.
    unread_at: Mutex<Option<Instant>>,
}

/// The lineage that a counter may be reserved from, and the lowest value that it may give there.
#[derive(Clone, Default)]
struct Checked {
    lineage: Option<String>,
    lowest: u64,
}

impl SharedCounters {
    pub fn new(source: Arc<dyn RangeSource>, node: Arc<Node>) -> Self {
        Self { source, node, checked: Mutex::default(), unread_at: Mutex::default() }
    }

    /// Reserves `count` values, none above `last`, and returns the highest.
    pub(super) async fn add(
        &self,
        client: &StoreClient,
        name: &str,
        gap: u64,
        count: i64,
        last: i64,
    ) -> Result<i64> {
        let known = self.checked.lock().get(name).cloned();
        let checked = match known {
            Some(checked) => checked,
            None => self.check(client, name, gap).await?,
        };
        let added = self.source.add(name, count, last, checked.lineage.as_deref());
        match client.call(added).await? {
            Some(highest) if i128::from(highest - count + 1) >= i128::from(checked.lowest) => {
                self.checked.lock().insert(name.to_owned(), checked);
                Ok(highest)
            }
            _ => {
                self.checked.lock().remove(name);
                let address = self.source.address();
                Err(error!(StoreUnavailable, "{address} was failed over or restored; try again"))
            }
        }
    }

    /// Refuses if the row `name` may give the same IDs as the counter imported from `place`.
    pub(super) async fn check_parted(
        &self,
        name: &str,
        place: &str,
        boundary: &Boundary,
    ) -> Result<()> {
        if self.unread_at.lock().is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE) {
            return Ok(());
        }
        let max_id = match self.source.highest(name).await {
            Ok(highest) => highest.saturating_add(1).unsigned_abs(),
            Err(gone) if gone.kind() == ErrorKind::UnknownNamespace => return Ok(()),
            Err(cause) => {
                if self.unread_at.lock().replace(Instant::now()).is_none() {
                    tracing::warn!("going on without watching the gap of `{name}`: {cause}");
                }
                return Ok(());
            }
        };
        self.check_place(name, place)?;
        if !boundary.is_back && max_id > boundary.at {
            refuse!(
                Conflict,
                "tag `{name}` of {} is at {max_id}, past {}, where the store's IDs began, so IDs \
                 may repeat; stop the nodes that use the table, and run `snowmint import` again",
                self.source.address(),
                boundary.at
            );
        }
        Ok(())
    }

    /// Refuses a source that has a row `name`, and is not where that was imported from.
    pub fn check_place(&self, name: &str, place: &str) -> Result<()> {
        if self.source.place() != place {
            refuse!(
                Conflict,
                "`{name}` was imported from {place}, and {} has a counter of its own for it, so \
                 IDs could repeat; give each table its own store, or if it is the same table under \
                 a new name, run without it",
                self.source.address()
            );
        }
        Ok(())
    }

    /// Makes the row skip what it still has to, if nodes of this store have drawn from it.
    pub async fn catch_up(&self, client: &StoreClient, counter: &Counter) -> Result<()> {
        let name = &counter.namespace;
        let (_, record) = client.read_or_default::<FailoverRecord>(&failover_key(name)).await?;
        if record.source.is_some() {
            self.check(client, name, counter.margin()).await?;
        }
        Ok(())
    }

    /// The store is in another generation, so each row is checked again before its next use.
    pub(super) fn doubt(&self) {
        self.checked.lock().clear();
    }

    /// Skips a gap if the source's lineage is not the one on record, or the store has been through a
    /// recovery. That is how `recover` reaches a row whose loss no lineage shows.
    async fn check(&self, client: &StoreClient, name: &str, gap: u64) -> Result<Checked> {
        let (source, key) = (&self.source, failover_key(name));
        let lineage = client.call(source.lineage()).await?;
        let (_, generation) = client.read_or_default::<Generation>(GENERATION).await?;
        let now = SourceLineage {
            place: Some(source.place()),
            text: lineage.as_ref().map(|it| it.text.clone()).unwrap_or_default(),
            timeline: lineage.as_ref().map_or(0, |it| it.timeline),
            generation: generation.number,
            gaps: generation.gaps,
        };
        let now_ms = self.node.store_time_us(self.node.now()) / 1000;
        loop {
            let next = client.call(source.highest(name)).await?.saturating_add(1).max(0) as u64;
            let (version, mut record) = client.read_or_default::<FailoverRecord>(&key).await?;
            let before = record.source.replace(now.clone());
            if let Some(before) = &before {
                self.check_same_source(name, before, &now, &generation, now_ms)?;
            }
            let moved_from = before.as_ref().filter(|before| before.text != now.text);
            let for_lineage = match (moved_from, generation.policy) {
                (None, _) | (_, FailoverPolicy::Trust) => 0,
                (Some(before), FailoverPolicy::Refuse) if before.generation == now.generation => {
                    refuse!(
                        StoreRefused,
                        "{} was failed over, restored or copied, so it may have lost writes, and the \
                         store's policy is `refuse`; run `snowmint recover`",
                        source.address()
                    )
                }
                (Some(before), _) => now.timeline.saturating_sub(before.timeline).max(1),
            };
            // Its record may be among what the store lost, however long ago that was.
            let skipped = before
                .as_ref()
                .map_or(generation.gaps.saturating_sub(generation.recent_gaps), |it| it.gaps);
            let gaps = for_lineage.max(now.gaps.saturating_sub(skipped));
            if gaps > 0 {
                let from = next.max(record.ids.map_or(0, |skip| skip.to));
                let to = from.saturating_add(gap.saturating_mul(gaps)).min(i64::MAX as u64);
                record.ids = Some(Skip { from, to });
            }
            if before.as_ref() != Some(&now)
                && client.write(&key, version, &record).await?.is_none()
            {
                continue;
            }
            let lowest = record.ids.map_or(0, |skip| skip.to.min(i64::MAX as u64));
            if next < lowest {
                client.call(source.raise(name, lowest as i64 - 1)).await?;
            }
            if moved_from.is_some() {
                let message = format!(
                    "{} was failed over, restored or copied; going on at {}",
                    source.address(),
                    lowest.max(next)
                );
                self.node.report(Some(name), Notice::new(EventKind::LineageChanged, message));
            }
            return Ok(Checked { lineage: lineage.map(|it| it.text), lowest });
        }
    }

    /// Two tables each count from their own `max_id`. A recovery is how an operator says that one
    /// was only renamed, which a node without a store could never be told.
    fn check_same_source(
        &self,
        name: &str,
        before: &SourceLineage,
        now: &SourceLineage,
        generation: &Generation,
        now_ms: i64,
    ) -> Result<()> {
        // PostgreSQL's lineage names the very table, whatever a pooler calls its database.
        let is_same_table = now.timeline > 0 && now.text == before.text;
        let is_told = before.gaps < generation.gaps && generation.cause.starts_with(BY_OPERATOR);
        let is_excused = is_same_table
            || self.node.settings.is_storeless()
            || (is_told && generation.is_recent(now_ms));
        match &before.place {
            Some(place) if *place != self.source.place() && !is_excused => refuse!(
                Conflict,
                "nodes of this store have drawn `{name}` from {place}, and {} has a counter of its \
                 own for it, so IDs could repeat; correct `segment-table`, or if it is the same \
                 table under a new name, run `snowmint recover` and draw from it within an hour",
                self.source.address()
            ),
            _ => Ok(()),
        }
    }
}
