//! The counters of a range source, whose database can lose writes as a store's can.
//!
//! It has no generations. The store records, for each counter, the source's lineage and what was
//! skipped when that last changed. It is asked only then, so a store that is away stops no refill.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use snowmint_core::{
    Result, error, refuse,
    rules::{EventKind, FailoverPolicy, Generation, Notice},
};

use super::{
    RangeSource, StoreClient,
    records::{FailoverRecord, GENERATION, Skip, SourceLineage, failover_key},
};
use crate::node::Node;

pub(crate) struct SharedCounters {
    pub source: Arc<dyn RangeSource>,
    node: Arc<Node>,
    checked: Mutex<HashMap<String, Checked>>,
}

/// The lineage that a counter may be reserved from, and the lowest value that it may give there.
#[derive(Clone, Default)]
struct Checked {
    lineage: Option<String>,
    lowest: u64,
}

impl SharedCounters {
    pub(super) fn new(source: Arc<dyn RangeSource>, node: Arc<Node>) -> Self {
        Self { source, node, checked: Mutex::default() }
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

    /// Skips a gap if the source's lineage is not the one on record.
    async fn check(&self, client: &StoreClient, name: &str, gap: u64) -> Result<Checked> {
        let (source, key) = (&self.source, failover_key(name));
        let Some(lineage) = client.call(source.lineage()).await? else {
            return Ok(Checked::default());
        };
        let (_, generation) = client.read_or_default::<Generation>(GENERATION).await?;
        let now = SourceLineage {
            text: lineage.text,
            timeline: lineage.timeline,
            generation: generation.number,
        };
        loop {
            let next = client.call(source.highest(name)).await?.saturating_add(1).max(0) as u64;
            let (version, mut record) = client.read_or_default::<FailoverRecord>(&key).await?;
            let before = record.source.replace(now.clone());
            let moved_from = before.as_ref().filter(|before| before.text != now.text);
            match (moved_from, generation.policy) {
                (None, _) | (_, FailoverPolicy::Trust) => {}
                (Some(before), FailoverPolicy::Refuse) if before.generation == now.generation => {
                    refuse!(
                        StoreRefused,
                        "{} was failed over, restored or copied, so it may have lost writes, and the \
                     store's policy is `refuse`; run `snowmint recover`",
                        source.address()
                    )
                }
                (Some(before), _) => {
                    let gaps = now.timeline.saturating_sub(before.timeline).max(1);
                    let from = next.max(record.ids.map_or(0, |skip| skip.to));
                    let to = from.saturating_add(gap.saturating_mul(gaps)).min(i64::MAX as u64);
                    record.ids = Some(Skip { from, to });
                }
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
            return Ok(Checked { lineage: Some(now.text), lowest });
        }
    }
}
