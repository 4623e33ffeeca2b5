//! Heartbeats: one record for each process, judged on the store's clock.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use snowmint_core::{Result, error};

use super::{
    StoreClient, Stored,
    records::{Heartbeat, Identity, NODES, STORE, Slot, TIDY, node_key},
};
use crate::node::Node;

/// A node that has been silent for this long is taken for dead.
const DEAD_AFTER_MS: u64 = 10_000;
/// A dead node's record is removed after this long.
const FORGOTTEN_AFTER_MS: u64 = 600_000;
/// A heartbeat that took this long says little of the store's clock.
const STALE_READING_US: i64 = 10_000_000;

/// What a heartbeat learnt of the store.
pub(crate) struct HeartbeatReply {
    pub identity: Option<Identity>,
    /// The version of the `tidy` record, if it is time for some node to rewrite it.
    pub tidy_due: Option<Option<i64>>,
}

/// What a node knows of its own record.
#[derive(Default)]
pub(crate) struct OwnRecord {
    version: Option<i64>,
    confirmed_beats: Option<u64>,
    /// The record was found older than its last confirmed write, or gone.
    pub was_lost: bool,
}

#[derive(Clone)]
pub(crate) struct Nodes {
    client: StoreClient,
    node: Arc<Node>,
}

impl Nodes {
    pub(super) fn new(client: StoreClient, node: Arc<Node>) -> Self {
        Self { client, node }
    }

    /// Writes this node's record, and reads what every node must keep an eye on.
    pub async fn beat(&self, own: &mut OwnRecord, heartbeat: &Heartbeat) -> Result<HeartbeatReply> {
        let key = node_key(&self.node.id);
        let mut sent_at_us = self.node.host.clock().elapsed_us;
        let mut written = self.client.write(&key, own.version, heartbeat).await?;
        if written.is_none() {
            self.find_own_record(own).await?;
            sent_at_us = self.node.host.clock().elapsed_us;
            written = self.client.write(&key, own.version, heartbeat).await?;
        }
        let version = written.ok_or_else(|| {
            error!(
                StoreUnavailable,
                "an earlier heartbeat of this node landed in the way of this one; try again"
            )
        })?;
        (own.version, own.confirmed_beats) = (Some(version), Some(heartbeat.beats));

        let keys = [STORE.to_owned(), key, TIDY.to_owned()];
        let mut records = self.client.read_text(&keys).await?.into_iter();
        let identity = self.client.parse::<Identity>(STORE, records.next().flatten())?;
        let (mine, tidy) = (records.next().flatten(), records.next().flatten());
        let mut tidy_due = None;
        if let Some(mine) = mine {
            self.node.hear_store(mine.written_ms, sent_at_us);
            // The process was suspended meanwhile, and no grant would reach past that old reading.
            if self.node.host.clock().elapsed_us - sent_at_us > STALE_READING_US {
                self.client.now_ms().await.ok();
            }
            let is_recent = |ms: i64| ms.abs_diff(mine.written_ms) <= FORGOTTEN_AFTER_MS;
            if !tidy.as_ref().is_some_and(|tidy| is_recent(tidy.written_ms)) {
                tidy_due = Some(tidy.map(|tidy| tidy.version));
            }
        }
        Ok(HeartbeatReply { identity: identity.map(|stored| stored.value), tidy_due })
    }

    async fn find_own_record(&self, own: &mut OwnRecord) -> Result<()> {
        let stored = self.get_many(vec![self.node.id.clone()]).await?.into_values().next();
        let stored_beats = stored.as_ref().map(|stored| stored.value.beats);
        own.version = stored.map(|stored| stored.version);
        if stored_beats < own.confirmed_beats {
            (own.was_lost, own.confirmed_beats) = (true, stored_beats);
            // A record that is gone may only have been tidied away while this node was frozen. Even an
            // older one proves nothing, so where a recovery can tell for sure, that is left to it.
            if stored_beats.is_some() && !self.client.has_generations() {
                self.node.report_lost_writes(None, "this node's last heartbeat is missing");
            }
        }
        Ok(())
    }

    /// Removes this node's record, on a clean stop.
    pub async fn leave(&self) -> Result<()> {
        self.client.delete(&node_key(&self.node.id)).await
    }

    /// Proves the right to write, leaving nothing behind.
    pub async fn try_writing(&self) -> Result<()> {
        let key = node_key(&format!("{:032x}", self.node.host.token()?));
        let probe =
            Heartbeat { revision: u64::MAX, knows_generations: true, ..Heartbeat::default() };
        let version = self.client.write(&key, None, &probe).await?;
        self.client.write(&key, version, &probe).await?;
        self.client.delete(&key).await
    }

    /// Removes the records of nodes that died, if this node is the first to rewrite `tidy`.
    pub async fn tidy(&self, version: Option<i64>) -> Result<()> {
        if self.client.write(TIDY, version, &self.node.label).await?.is_none() {
            return Ok(());
        }
        let keys: Vec<_> = self.client.list(NODES).await?.iter().map(|id| node_key(id)).collect();
        let records = self.client.read_text(&keys).await?;
        let now_ms = self.client.now_ms().await?;
        for (key, record) in keys.iter().zip(records) {
            if record.is_some_and(|record| now_ms.abs_diff(record.written_ms) > FORGOTTEN_AFTER_MS)
            {
                self.client.delete(key).await?;
            }
        }
        Ok(())
    }

    pub async fn all_live(&self) -> Result<BTreeMap<String, Stored<Heartbeat>>> {
        self.live(self.client.list(NODES).await?).await
    }

    /// The store's time, and each node that has beaten lately, with whether it is alive.
    pub async fn recent(&self) -> Result<(i64, Vec<(String, Stored<Heartbeat>, bool)>)> {
        let mut nodes = self.get_many(self.client.list(NODES).await?).await?;
        let now_ms = self.client.now_ms().await?;
        nodes.retain(|_, node| now_ms.abs_diff(node.written_ms) <= FORGOTTEN_AFTER_MS);
        let judged = nodes.into_iter().map(|(id, node)| {
            let is_live = is_live(&node, now_ms);
            (id, node, is_live)
        });
        Ok((now_ms, judged.collect()))
    }

    /// The live holders of `slots`, each with its count of heartbeats.
    pub async fn live_holders(
        &self,
        slots: impl Iterator<Item = &Slot>,
    ) -> Result<BTreeMap<String, u64>> {
        let holders: BTreeSet<_> = slots.flat_map(|slot| &slot.holder).map(|h| &h.node).collect();
        let live = self.live(holders.into_iter().cloned().collect()).await?;
        Ok(live.into_iter().map(|(id, stored)| (id, stored.value.beats)).collect())
    }

    /// Those of the nodes that are alive.
    pub async fn live(&self, ids: Vec<String>) -> Result<BTreeMap<String, Stored<Heartbeat>>> {
        let mut nodes = self.get_many(ids).await?;
        if !nodes.is_empty() {
            let now_ms = self.client.now_ms().await?;
            nodes.retain(|_, node| is_live(node, now_ms));
        }
        Ok(nodes)
    }

    /// The keys of the records that cannot be read.
    pub async fn damaged(&self) -> Result<Vec<String>> {
        let nodes = self.get_many(self.client.list(NODES).await?).await?;
        Ok(nodes.iter().filter(|(_, it)| it.value.is_damaged()).map(|it| node_key(it.0)).collect())
    }

    /// Those of the nodes that still have a record. A damaged one still shows when it was written,
    /// and so whether its node is alive.
    pub async fn get_many(&self, ids: Vec<String>) -> Result<BTreeMap<String, Stored<Heartbeat>>> {
        let keys: Vec<_> = ids.iter().map(|id| node_key(id)).collect();
        let records = self.client.read_each(&keys).await?;
        let present = ids.into_iter().zip(records).filter_map(|(id, record)| {
            let Stored { version, written_ms, value } = record?;
            let value = value.unwrap_or_else(|| Heartbeat::damaged(&node_key(&id)));
            Some((id, Stored { version, written_ms, value }))
        });
        Ok(present.collect())
    }
}

fn is_live(node: &Stored<Heartbeat>, now_ms: i64) -> bool {
    // Either way round, so that a write stamped by a wrong clock keeps nobody alive.
    now_ms.abs_diff(node.written_ms) <= DEAD_AFTER_MS
}
