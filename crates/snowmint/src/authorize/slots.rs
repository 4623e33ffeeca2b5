//! A caller claims free slots, and extends and releases its own.

use std::slice::from_ref;

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Result, error,
};

use super::{Authorized, Owned, Request, is_node_id, quota::QuotaEntry};
use crate::{
    Namespace,
    ledger::records::{FailoverRecord, Slot, failover_key, node_key, slot_key},
};

impl Request<'_> {
    /// A write that the grant rules forbid loses its compare-and-set, as it would have a moment
    /// later: the node then reads the slot again, and moves on.
    pub(super) async fn write_slot(
        &self,
        name: &str,
        worker: u64,
        expected: Option<i64>,
        mut slot: Slot,
    ) -> Authorized<Option<i64>> {
        self.caller.check_may_reserve()?;
        let entry = self.namespace(name).await?;
        let definition = &entry.namespace.definition;
        let layout = definition.layout_of(name)?;
        let (first, last) = definition.claimable_workers(layout).into_inner();
        if !(first..=last).contains(&worker) {
            Err(error!(
                InvalidInput,
                "`{name}` has no worker {worker}; choose from {first} to {last}"
            ))?;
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
        let stored = self.ledger.client.read_each::<Owned<Slot>>(from_ref(&key)).await?.remove(0);
        let is_damaged = stored.as_ref().is_some_and(|stored| stored.value.is_none());
        if is_damaged || stored.as_ref().map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let old = stored.and_then(|stored| stored.value);
        if let Some(old) = &old
            && !self.may_replace(old, &slot, &entry.namespace).await?
        {
            return Ok(None);
        }
        if old.as_ref().is_none_or(|old| slot.until > old.record.until) {
            self.check_within_reach(layout, slot.until).await?;
        }

        let claimed_at = old.as_ref().map_or(0, |old| self.lowest_end(old, &slot));
        slot.until = slot.until.max(claimed_at);
        // It would make other nodes start with a lead, or wait.
        slot.masked_ms = None;

        let mut quota_entry = None;
        if let Some((holder, limit)) = slot.holder.as_ref().zip(self.caller.max_slots) {
            let (node, claim) = (holder.node.clone(), holder.token.clone());
            let wanted = QuotaEntry {
                slot: key.clone(),
                from_version: expected,
                node,
                claim,
                gaps: self.gaps(),
            };
            quota_entry = Some(
                self.take_quota_entry(&wanted, old.and_then(|old| old.quota_entry), limit).await?,
            );
        }
        let (owner, claimed_at) =
            slot.holder.as_ref().map(|_| (self.caller.id.clone(), claimed_at)).unzip();
        let owned = Owned { record: slot, owner, quota_entry, claimed_at };
        Ok(self.ledger.client.write(&key, expected, &owned).await?)
    }

    /// Only the claim that holds a slot may lower it, and only to where that claim found it.
    fn lowest_end(&self, old: &Owned<Slot>, new: &Slot) -> u64 {
        let claim = |slot: &Slot| slot.holder.as_ref().map(|holder| holder.token.clone());
        let is_holder =
            self.owns(old) && (new.holder.is_none() || claim(new) == claim(&old.record));
        // A server of 0.1.0 does not record it.
        old.claimed_at.filter(|_| is_holder).unwrap_or(old.record.until)
    }

    async fn may_replace(
        &self,
        old: &Owned<Slot>,
        new: &Slot,
        namespace: &Namespace,
    ) -> Result<bool> {
        if self.owns(old) {
            return Ok(true);
        }
        if namespace.definition.is_once() || new.until < old.record.until {
            return Ok(false);
        }
        let holders = old.record.holder.iter().map(|holder| holder.node.clone()).collect();
        Ok(self.ledger.nodes.live(holders).await?.is_empty()
            || self.is_outdated(&old.record, namespace).await?)
    }

    /// Whether its grant is from before the last recovery, and so is no longer kept up.
    async fn is_outdated(&self, slot: &Slot, namespace: &Namespace) -> Result<bool> {
        let Namespace { name, definition, .. } = namespace;
        let (_, record) =
            self.ledger.client.read_or_default::<FailoverRecord>(&failover_key(name)).await?;
        Ok(definition.layout_of(name)?.unix_ms_of(slot.until.saturating_sub(2)) <= record.floor_ms
            && record.floor_ms > 0)
    }
}
