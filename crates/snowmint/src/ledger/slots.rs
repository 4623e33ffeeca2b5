//! Writes to slots. Each is a compare-and-set, and only its own reply confirms it.

use std::sync::Arc;

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Definition, Layout, Result, error,
    rules::Grant,
};

use super::{
    Nodes, StoreClient,
    records::{Holder, Slot, slot_folder, slot_key},
};
use crate::{SlotStatus, node::Node};

/// Only this grant's own late writes can get in its way, and few are ever on their way at once.
const MAX_TRIES: usize = 4;
const MAX_SLOTS_SHOWN: usize = 4096;

/// What came of a write to a slot.
pub(crate) enum SlotWrite {
    Confirmed {
        version: i64,
    },
    /// The slot is not, or is no longer, this grant's.
    Lost,
    /// It ends before what was confirmed. Either the grant was released, or the store lost writes.
    WentBack,
}

pub(crate) struct Slots {
    client: StoreClient,
    node: Arc<Node>,
    nodes: Nodes,
}

impl Slots {
    pub(super) fn new(client: StoreClient, node: Arc<Node>, nodes: Nodes) -> Self {
        Self { client, node, nodes }
    }

    /// Takes the grant's slot, or keeps it, up to tick `until`.
    pub async fn extend(
        &self,
        name: &str,
        grant: &Grant,
        until: u64,
        masked_ms: Option<i64>,
    ) -> Result<SlotWrite> {
        let (node, label) = (self.node.id.clone(), self.node.label.clone());
        let holder = Some(Holder { node, label, token: token_of(grant) });
        self.rewrite(name, grant, &Slot { until, holder, pinned: grant.is_pinned, masked_ms }).await
    }

    /// Hands a slot back. The grant must be closed to draws already.
    pub async fn release(&self, name: &str, grant: &Grant, masked_ms: Option<i64>) -> Result<()> {
        let slot =
            Slot { until: grant.release_point(), holder: None, pinned: grant.is_pinned, masked_ms };
        self.rewrite(name, grant, &slot).await.map(drop)
    }

    async fn rewrite(&self, name: &str, grant: &Grant, slot: &Slot) -> Result<SlotWrite> {
        let key = slot_key(name, grant.worker);
        let mut expected = grant.version;
        for _ in 0..MAX_TRIES {
            if let Some(version) = self.client.write_in_batch(&key, expected, slot).await? {
                return Ok(SlotWrite::Confirmed { version });
            }
            let stored = self.client.read_one::<Slot>(&key).await?;
            let (until, holder) =
                stored.as_ref().map_or((0, None), |it| (it.value.until, it.value.holder.as_ref()));
            // A slot's next holder starts where this one's grant ends, and never releases below that.
            if grant.confirmed_until().is_some_and(|end| until < end)
                && self.client.generation().is_some()
            {
                return Ok(SlotWrite::WentBack);
            }
            if holder.is_none_or(|holder| holder.token != token_of(grant)) {
                return Ok(SlotWrite::Lost);
            }
            // A write of ours landed and its reply did not. Nothing is used on the strength of a
            // read: the write is made again, on top.
            expected = stored.map(|stored| stored.version);
        }
        Err(error!(StoreUnavailable, "slot `{key}` keeps changing under its own holder; try again"))
    }

    /// The slots that were ever used, and how many have a live holder.
    pub async fn status(
        &self,
        name: &str,
        definition: &Definition,
        layout: &Layout,
    ) -> Result<(Vec<SlotStatus>, u64)> {
        let names = self.client.list(&slot_folder(name)).await?;
        let mut workers: Vec<u64> = names.iter().filter_map(|name| name.parse().ok()).collect();
        workers.sort_unstable();
        if definition.is_once() || !definition.origin().is_own() {
            workers.drain(..workers.len().saturating_sub(MAX_SLOTS_SHOWN));
        }
        let keys: Vec<_> = workers.iter().map(|&worker| slot_key(name, worker)).collect();
        let stored = self.client.read::<Slot>(&keys).await?;
        let live =
            self.nodes.live_holders(stored.iter().flatten().map(|stored| &stored.value)).await?;
        let describe = |(worker, slot): (u64, Slot)| SlotStatus {
            worker,
            is_live: slot.holder.as_ref().is_some_and(|holder| live.contains_key(&holder.node)),
            holder: slot.holder.map(|holder| holder.label),
            is_pinned: slot.pinned,
            until_ms: layout.unix_ms_of(slot.until),
        };
        let present = workers.into_iter().zip(stored).filter_map(|(w, s)| Some((w, s?.value)));
        let mut slots: Vec<_> = present.map(describe).collect();
        let taken = slots.iter().filter(|slot| slot.is_live).count() as u64;
        slots.drain(..slots.len().saturating_sub(MAX_SLOTS_SHOWN));
        Ok((slots, taken))
    }
}

fn token_of(grant: &Grant) -> String {
    format!("{:032x}", grant.token)
}
