//! A token's `max-slots`, kept by all servers together.
//!
//! The token has that many quota entries in the store, and each slot that it holds needs one. An
//! entry is taken by compare-and-set before the slot is written, so servers that race cannot pass
//! the limit. It is never given back: it is free once its node is dead or its claim is over.

use serde::{Deserialize, Serialize};
use snowmint_core::{Result, refuse};

use super::Request;
use crate::ledger::{Stored, records::Slot};

const PAGE: u64 = 64;

/// Under `seats/CALLER/NUMBER`.
#[derive(Serialize, Deserialize)]
pub(super) struct QuotaEntry {
    /// The slot's key.
    pub slot: String,
    /// The slot's version when the entry was taken. While it has it, the write may yet land.
    pub from_version: Option<i64>,
    pub node: String,
    /// The holder's token.
    pub claim: String,
    /// How many gaps the store had counted. A claim from before a recovery is never released.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gaps: Option<u64>,
}

impl QuotaEntry {
    fn is_for_same_claim(&self, other: &Self) -> bool {
        (&self.slot, &self.node, &self.claim) == (&other.slot, &other.node, &other.claim)
    }

    fn is_still_needed(&self, slot: Option<&Stored<Option<Slot>>>) -> bool {
        // Nothing is ever written on a damaged slot.
        if slot.is_some_and(|slot| slot.value.is_none()) {
            return false;
        }
        let holder = slot.and_then(|slot| slot.value.as_ref()?.holder.as_ref());
        slot.map(|slot| slot.version) == self.from_version
            || holder.is_some_and(|holder| holder.token == self.claim)
    }
}

impl Request<'_> {
    /// The number of the claim's entry, which is `last` unless that was given to another.
    pub(super) async fn take_quota_entry(
        &self,
        wanted: &QuotaEntry,
        last: Option<u64>,
        limit: u64,
    ) -> Result<u64> {
        let is_own = |entry: &Stored<Option<QuotaEntry>>| {
            entry.value.as_ref().is_some_and(|it| it.is_for_same_claim(wanted))
        };
        if let Some(last) = last.filter(|&last| last < limit)
            && let Some(entry) =
                self.ledger.client.read_each(&[self.entry_key(last)]).await?.remove(0)
            && is_own(&entry)
        {
            return Ok(last);
        }
        for first in (0..limit).step_by(PAGE as usize) {
            let numbers = first..limit.min(first.saturating_add(PAGE));
            let keys: Vec<_> = numbers.clone().map(|number| self.entry_key(number)).collect();
            // A damaged entry is free: its claim takes another at its next renewal.
            let entries = self.ledger.client.read_each::<QuotaEntry>(&keys).await?;
            if let Some(own) = entries.iter().position(|entry| entry.as_ref().is_some_and(is_own)) {
                return Ok(first + own as u64);
            }
            let taken = self.taken(&entries).await?;
            for ((number, key), entry) in numbers.zip(&keys).zip(&entries) {
                let is_free =
                    entry.iter().flat_map(|it| &it.value).all(|it| !taken.contains(&&it.claim));
                let version = entry.as_ref().map(|entry| entry.version);
                if is_free && self.ledger.client.write(key, version, wanted).await?.is_some() {
                    return Ok(number);
                }
            }
        }
        refuse!(
            WorkerUnavailable,
            "token {:?} holds all of its {limit} slots (max-slots); stop one of its nodes, or raise \
             the limit",
            self.caller.name
        )
    }

    /// The claims that still need their entries.
    async fn taken<'s>(
        &self,
        entries: &'s [Option<Stored<Option<QuotaEntry>>>],
    ) -> Result<Vec<&'s String>> {
        let entries: Vec<_> = entries.iter().flatten().flat_map(|entry| &entry.value).collect();
        let keys: Vec<_> = entries.iter().map(|entry| entry.slot.clone()).collect();
        let slots = self.ledger.client.read_each::<Slot>(&keys).await?;
        let live = self
            .ledger
            .nodes
            .live(entries.iter().map(|entry| entry.node.clone()).collect())
            .await?;
        let mut claims = Vec::new();
        for (entry, slot) in entries.into_iter().zip(slots) {
            let is_outdated = entry.gaps.is_some() && entry.gaps < self.gaps();
            if live.contains_key(&entry.node)
                && !is_outdated
                && entry.is_still_needed(slot.as_ref())
            {
                claims.push(&entry.claim);
            }
        }
        Ok(claims)
    }

    pub(super) fn gaps(&self) -> Option<u64> {
        self.generations.last_known().map(|generation| generation.gaps)
    }

    fn entry_key(&self, number: u64) -> String {
        format!("seats/{}/{number}", self.caller.id)
    }
}
