//! A caller claims free slots, and extends and releases its own.

use snowmint_core::{__private::DefinitionExt, Result, error};

use super::{Authorized, Owned, Request, is_node_id, quota::QuotaEntry};
use crate::ledger::records::{Slot, node_key, slot_key};

impl Request<'_> {
    /// A write that the grant rules forbid loses its compare-and-set, as it would have a moment
    /// later: the node then reads the slot again, and moves on.
    pub(super) async fn write_slot(
        &self,
        name: &str,
        worker: u64,
        expected: Option<i64>,
        slot: Slot,
    ) -> Authorized<Option<i64>> {
        self.caller.check_may_reserve()?;
        let entry = self.namespace(name).await?;
        let definition = &entry.namespace.definition;
        let layout = definition.layout_of(name)?;
        let workers = layout.workers() - u64::from(definition.has_fallback());
        if worker >= workers {
            let last = workers - 1;
            Err(error!(InvalidInput, "`{name}` has no worker {worker}; choose from 0 to {last}"))?;
        }
        if let Some(holder) = &slot.holder {
            entry.check_active()?;
            self.caller.check(is_node_id(&holder.node), || "named no node as the holder".into())?;
            // Without a heartbeat, the slot would count against no limit.
            if self.own_node(&node_key(&holder.node)).await?.is_none() {
                Err(error!(StoreUnavailable, "the node has no heartbeat in the store; try again"))?;
            }
        }

        let key = slot_key(name, worker);
        let stored = self.ledger.client.read_one::<Owned<Slot>>(&key).await?;
        if stored.as_ref().map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let old = stored.map(|stored| stored.value);
        if let Some(old) = &old
            && !self.may_replace(old, &slot, definition.is_once()).await?
        {
            return Ok(None);
        }
        if old.as_ref().is_none_or(|old| slot.until > old.record.until) {
            self.check_within_reach(layout, slot.until).await?;
        }

        let mut quota_entry = None;
        if let Some((holder, limit)) = slot.holder.as_ref().zip(self.caller.max_slots) {
            let (node, claim) = (holder.node.clone(), holder.token.clone());
            let wanted = QuotaEntry { slot: key.clone(), from_version: expected, node, claim };
            quota_entry = Some(
                self.take_quota_entry(&wanted, old.and_then(|old| old.quota_entry), limit).await?,
            );
        }
        let owner = slot.holder.is_some().then(|| self.caller.id.clone());
        Ok(self
            .ledger
            .client
            .write(&key, expected, &Owned { record: slot, owner, quota_entry })
            .await?)
    }

    async fn may_replace(&self, old: &Owned<Slot>, new: &Slot, is_once: bool) -> Result<bool> {
        if self.owns(old) {
            return Ok(true);
        }
        if is_once || new.until < old.record.until {
            return Ok(false);
        }
        let holders = old.record.holder.iter().map(|holder| holder.node.clone()).collect();
        Ok(self.ledger.nodes.live(holders).await?.is_empty())
    }
}
