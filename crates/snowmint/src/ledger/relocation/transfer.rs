//! Copies a sealed store's records and counters, so that no late request can change one afterwards.

use serde_json::Value;
use snowmint_core::{Result, refuse, rules::Generation};

use super::interfered;
use crate::{
    ledger::{
        StoreClient,
        records::{
            DELETED, DRAWN, FAILOVER, IDS, IMPORTS, WORKERS, namespace_key, scope_folder,
            slot_folder,
        },
    },
    store::{Addition, Opening},
};

/// What the old store's counters are set to, so that not even a node of 0.1.0 can add to them.
const SEALED: i64 = i64::MAX;
/// The folder in which the old store keeps each sealed counter's last value.
const MOVED: &str = "moved";

/// Both stores, each fenced to one server and to its side of the move.
pub(super) struct Transfer {
    pub old: StoreClient,
    pub new: StoreClient,
}

impl Transfer {
    pub async fn namespace(&self, name: &str, last: &Generation, next: &Generation) -> Result<()> {
        for folder in [IDS, WORKERS] {
            self.counter(&format!("{folder}/{name}")).await?;
        }
        self.counters_in(&scope_folder(name)).await?;
        for worker in self.old.list(&slot_folder(name)).await? {
            self.record(&format!("{}/{worker}", slot_folder(name)), |_| {}).await?;
        }
        // A namespace that has skipped for the last generation need not skip for this one.
        let carry_over = |record: &mut Value| {
            if record["generation"] == last.token.as_str() && next.gaps == last.gaps {
                record["generation"] = next.token.as_str().into();
            }
        };
        self.record(&format!("{FAILOVER}/{name}"), carry_over).await?;
        for folder in [IMPORTS, DRAWN, DELETED] {
            self.record(&format!("{folder}/{name}"), |_| {}).await?;
        }
        self.record(&namespace_key(name), |_| {}).await
    }

    /// These need no seal of their own, since only nodes that heed the fence add to them.
    pub async fn counters_in(&self, folder: &str) -> Result<()> {
        let (Self { old, new }, mut after) = (self, String::new());
        loop {
            let page = old.call(old.store().list_counters(folder, &after)).await?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after.clone_from(last);
            let raise = async |(name, floor): (String, i64)| {
                let addition =
                    Addition { counter: format!("{folder}/{name}"), count: 0, ceiling: i64::MAX };
                new.open(Opening { addition, floor: floor.max(0) }).await?.ok_or_else(interfered)
            };
            futures_util::future::try_join_all(page.into_iter().map(raise)).await?;
        }
    }

    /// Saves the old counter's value, seals it if that is still its value, and raises the new one.
    async fn counter(&self, key: &str) -> Result<()> {
        let (Self { old, new }, saved) = (self, format!("{MOVED}/{key}"));
        loop {
            let Some(value) = counter_of(old, key).await? else { return Ok(()) };
            if value == SEALED {
                break;
            }
            raise(old, &saved, value).await?;
            // A counter that has given nothing is at -1, and too far from the seal for one addition.
            let (count, ceiling) = if value < 0 { (1, 0) } else { (SEALED - value, SEALED) };
            old.call(old.store().add(key, count, ceiling)).await?;
        }
        // With none saved, it reached its end by use.
        raise(new, key, counter_of(old, &saved).await?.unwrap_or(SEALED)).await
    }

    /// Copies a record as it is, even a damaged one. It is first written over itself, so that a write
    /// that is still on its way has either landed or can no longer land.
    pub async fn record(&self, key: &str, change: impl Fn(&mut Value)) -> Result<()> {
        let (Self { old, new }, keys) = (self, [key.to_owned()]);
        let mut body = loop {
            let Some(record) = old.read_text(&keys).await?.swap_remove(0) else { return Ok(()) };
            if old.write_text(key, Some(record.version), &record.body).await?.is_some() {
                break record.body;
            }
        };
        if let Ok(before @ Value::Object(_)) = serde_json::from_str(&body) {
            let mut after = before.clone();
            change(&mut after);
            if after != before {
                body = after.to_string();
            }
        }
        let version = new.read_text(&keys).await?.swap_remove(0).map(|record| record.version);
        new.write_text(key, version, &body).await?.map(drop).ok_or_else(interfered)
    }
}

async fn counter_of(client: &StoreClient, key: &str) -> Result<Option<i64>> {
    client.call(client.store().counter(key)).await
}

/// A raise is not fenced, so a read that is shows where it landed.
async fn raise(client: &StoreClient, key: &str, value: i64) -> Result<()> {
    client.call(client.store().raise(key, value)).await?;
    if counter_of(client, key).await? < Some(value) {
        refuse!(StoreUnavailable, "a raise of counter `{key}` went astray; run this again");
    }
    Ok(())
}
