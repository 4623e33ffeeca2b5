//! Writes to slots. Each is a compare-and-set, and only its own reply confirms it.

use std::{slice::from_ref, sync::Arc};

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Layout, Result, error,
    rules::Grant,
};

use super::{
    Nodes, StoreClient,
    records::{Holder, Slot, slot_folder, slot_key},
};
use crate::{Namespace, SlotStatus, node::Node};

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
            let stored = self.client.read_each::<Slot>(from_ref(&key)).await?.pop().flatten();
            let (until, holder) = match stored.as_ref().map(|stored| &stored.value) {
                Some(Some(slot)) => (slot.until, slot.holder.as_ref()),
                // It is damaged, and may have been another node's by then.
                Some(None) => return Ok(SlotWrite::Lost),
                None => (0, None),
            };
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

    /// For each namespace: the slots that were ever used, and how many of them cannot be claimed.
    pub async fn status(
        &self,
        namespaces: &[(&Namespace, &Layout)],
    ) -> Result<Vec<(Vec<SlotStatus>, u64)>> {
        let folders: Vec<_> = namespaces.iter().map(|(it, _)| slot_folder(&it.name)).collect();
        let (mut keys, mut workers_of_each) = (Vec::new(), Vec::new());
        for ((namespace, _), names) in namespaces.iter().zip(self.client.list_many(&folders).await?)
        {
            let Namespace { name, definition, .. } = namespace;
            let mut workers: Vec<u64> = names.iter().filter_map(|name| name.parse().ok()).collect();
            workers.sort_unstable();
            if definition.is_once() || !definition.origin().is_own() {
                workers.drain(..workers.len().saturating_sub(MAX_SLOTS_SHOWN));
            }
            keys.extend(workers.iter().map(|&worker| slot_key(name, worker)));
            workers_of_each.push(workers);
        }
        let stored = self.client.read_each::<Slot>(&keys).await?;
        let live =
            self.nodes.live_holders(stored.iter().flatten().flat_map(|it| &it.value)).await?;
        let mut stored = stored.into_iter();
        let status = namespaces.iter().zip(workers_of_each).map(|((_, layout), workers)| {
            let describe = |(worker, slot): (u64, Option<Slot>)| {
                let holder = slot.as_ref().and_then(|slot| slot.holder.as_ref());
                SlotStatus {
                    worker,
                    holder: holder.map(|holder| holder.label.clone()),
                    is_live: holder.is_some_and(|holder| live.contains_key(&holder.node)),
                    is_pinned: slot.as_ref().is_some_and(|slot| slot.pinned),
                    is_damaged: slot.is_none(),
                    until_ms: slot.map_or(layout.end_ms(), |slot| layout.unix_ms_of(slot.until)),
                }
            };
            let present =
                workers.into_iter().zip(&mut stored).filter_map(|(w, s)| Some((w, s?.value)));
            let mut slots: Vec<_> = present.map(describe).collect();
            let taken = slots.iter().filter(|slot| slot.is_live || slot.is_damaged).count() as u64;
            slots.drain(..slots.len().saturating_sub(MAX_SLOTS_SHOWN));
            (slots, taken)
        });
        Ok(status.collect())
    }
}

fn token_of(grant: &Grant) -> String {
    format!("{:032x}", grant.token)
}
