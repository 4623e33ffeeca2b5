//! A guest claims free slots, and extends and releases its own.

use snowmint_core::{__private::DefinitionExt, Result, error};

use super::{Stamped, Verdict, Visit, is_node_id, seats::Seat};
use crate::ledger::records::{Slot, node_key, slot_key};

impl Visit<'_> {
    /// A write that the grant rules forbid loses its compare-and-set, as it would have a moment
    /// later: the node then reads the slot again, and moves on.
    pub(super) async fn write_slot(
        &self,
        name: &str,
        worker: u64,
        expected: Option<i64>,
        slot: Slot,
    ) -> Verdict<Option<i64>> {
        self.guest.check_may_reserve()?;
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
            self.guest.check(is_node_id(&holder.node), || "named no node as the holder".into())?;
            // Without a heartbeat, the slot would count against no limit.
            if self.own_node(&node_key(&holder.node)).await?.is_none() {
                Err(error!(StoreUnavailable, "the node has no heartbeat in the store; try again"))?;
            }
        }

        let key = slot_key(name, worker);
        let stored = self.line.read_one::<Stamped<Slot>>(&key).await?;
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

        let mut seat = None;
        if let Some((holder, limit)) = slot.holder.as_ref().zip(self.guest.max_slots) {
            let (node, claim) = (holder.node.clone(), holder.token.clone());
            let wanted = Seat { slot: key.clone(), from_version: expected, node, claim };
            seat = Some(self.take_seat(&wanted, old.and_then(|old| old.seat), limit).await?);
        }
        let owner = slot.holder.is_some().then(|| self.guest.id.clone());
        Ok(self.line.write(&key, expected, &Stamped { record: slot, owner, seat }).await?)
    }

    async fn may_replace(&self, old: &Stamped<Slot>, new: &Slot, is_once: bool) -> Result<bool> {
        if self.owns(old) {
            return Ok(true);
        }
        if is_once || new.until < old.record.until {
            return Ok(false);
        }
        let holders = old.record.holder.iter().map(|holder| holder.node.as_str()).collect();
        Ok(self.live(holders).await?.is_empty())
    }
}
