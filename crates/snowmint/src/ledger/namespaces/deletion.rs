//! Deletes a namespace from which nothing was ever reserved.
//!
//! A node marks a namespace as drawn and then reads its record, before it reserves anything. A
//! deletion is begun in that record and then reads the mark. So one of the two sees the other.
//! Nothing is removed or lowered, and so no late write finds a version that has come again.

use std::{collections::BTreeSet, slice::from_ref};

use snowmint_core::{
    __private::DefinitionExt, DEFAULT_NAMESPACE, Definition, Error, ErrorKind, Result, error,
    refuse,
};

use super::Namespaces;
use crate::{
    entry::Entry,
    ledger::{
        Counter, Nodes, Stored,
        records::{
            DELETED, Deletion, FailoverRecord, NamespaceRecord, drawn_key, failover_key,
            namespace_key, scope_folder, slot_folder,
        },
    },
};

impl Namespaces {
    /// It must precede a node's first reservation in each generation. It is refused as unknown if
    /// the namespace that came after `deletions` has been deleted, and otherwise that one never will be.
    pub async fn mark_drawn(
        &self,
        name: &str,
        definition: &Definition,
        deletions: u64,
    ) -> Result<()> {
        let client = &self.client;
        if name == DEFAULT_NAMESPACE || !definition.origin().is_own() || !client.has_generations() {
            return Ok(());
        }
        let (key, mark) = (drawn_key(name), deletions.saturating_add(1));
        if client.store().is_remote() {
            // The server does all that follows.
            return client.write(&key, None, &mark).await.map(drop);
        }
        loop {
            let (version, stored) = self.mark(name).await?;
            if stored >= mark || client.write(&key, version, &mark).await?.is_some() {
                break;
            }
        }
        while let Some(Stored { version, value, .. }) = self.record(name).await? {
            if value.deletions > deletions {
                return Err(Entry::deleted(name));
            }
            // A deletion that has begun may have read the mark already.
            if value.deletion.is_none()
                || self.set_stage(name, version, &value, None).await?.is_some()
            {
                break;
            }
        }
        Ok(())
    }

    /// Returns the name's new count of deletions. The client must be fenced to a generation.
    pub async fn delete(&self, name: &str) -> Result<u64> {
        if self.client.store().is_remote() {
            return self.delete_remotely(name).await;
        }
        loop {
            let entry = self.get(name).await?;
            // This first look keeps a namespace that is in use from being disturbed.
            let verdict = self.check_may_delete(&entry).await;
            let Some(Stored { version, value: record, .. }) = self.record(name).await? else {
                continue;
            };
            if let Err(refusal) = verdict {
                if record.deletion == Some(Deletion::Begun) {
                    self.set_stage(name, version, &record, None).await?;
                }
                return Err(refusal);
            }
            if (record.edits, record.deletions) != (entry.edits, entry.deletions) {
                continue;
            }
            self.client.write(&format!("{DELETED}/{name}"), None, &()).await?;
            let Some(begun) = self.set_stage(name, version, &record, Some(Deletion::Begun)).await?
            else {
                continue;
            };
            if let Err(refusal) = self.check_may_delete(&entry).await {
                self.set_stage(name, begun, &record, None).await?;
                return Err(refusal);
            }
            let deletions = self.client.count_on(&namespace_key(name), record.deletions)?;
            let done = NamespaceRecord { deletions, ..record };
            if self.set_stage(name, begun, &done, Some(Deletion::Done)).await?.is_some() {
                return Ok(deletions);
            }
        }
    }

    async fn delete_remotely(&self, name: &str) -> Result<u64> {
        let entry = self.get(name).await?;
        self.client.delete(&namespace_key(name)).await.map_err(|why| match why.kind() {
            // On the wire, a conflict would say that the server has another store.
            ErrorKind::InvalidInput => Error::new(ErrorKind::Conflict, why.to_string()),
            _ => why,
        })?;
        Ok(entry.deletions.saturating_add(1))
    }

    async fn check_may_delete(&self, entry: &Entry) -> Result<()> {
        let (name, definition) = (&entry.namespace.name, &entry.namespace.definition);
        entry.check_active()?;
        // Before the counters and slots, since such a node may draw and leave in between.
        let old_node = self.node_that_sets_no_mark().await?;
        let reason = if name == DEFAULT_NAMESPACE {
            "every store has it".to_owned()
        } else if !definition.origin().is_own() {
            format!("another system has had a hand in its numbers ({})", definition.origin())
        } else if entry.namespace.floor.is_some() {
            "it was advanced past IDs that exist".to_owned()
        } else if self.may_have_lost_draws(name).await? {
            "it may be older than the store's last recovery, which may have forgotten its draws"
                .to_owned()
        } else if self.mark(name).await?.1 > entry.deletions
            || self.has_reserved(name, definition).await?
        {
            "IDs have been reserved from it".to_owned()
        } else if let Some(label) = old_node {
            refuse!(
                Conflict,
                "`{name}` cannot be deleted while {label} may run 0.1.0, which could draw from it \
                 unseen; upgrade or stop that node, and if it was killed, wait ten minutes"
            );
        } else {
            return Ok(());
        };
        refuse!(
            Conflict,
            "`{name}` cannot be deleted, since {reason}; `snowmint retire {name}` stops it for good"
        )
    }

    /// A node of 0.1.0 sets no mark. It cannot read a namespace whose deletion has begun, but may
    /// have read it before. One that is silent may only be frozen. Its `next` on a segment or a
    /// counter sends no heartbeat, and is noticed only by what it leaves in the counter.
    async fn node_that_sets_no_mark(&self) -> Result<Option<String>> {
        let (_, recent) = Nodes::new(self.client.clone(), self.node.clone()).recent().await?;
        Ok(recent
            .into_iter()
            .map(|it| it.1.value)
            .find(|it| !it.knows_generations)
            .map(|it| it.label))
    }

    /// Only a namespace that was created well after the last recovery has had nothing to skip.
    async fn may_have_lost_draws(&self, name: &str) -> Result<bool> {
        let generation = self.client.generation().ok_or_else(|| {
            error!(StoreRefused, "the store at {} cannot tell whether it has lost draws of `{name}`; retire it instead", self.client.address())
        })?;
        let (_, record) =
            self.client.read_or_default::<FailoverRecord>(&failover_key(name)).await?;
        let is_due = generation.gaps > 0 && record.generation.as_ref() != Some(&generation.token);
        Ok(is_due || record.ids.is_some() || record.floor_ms > 0 || record.periods.is_some())
    }

    /// What a reservation leaves in the store, whichever release made it.
    async fn has_reserved(&self, name: &str, definition: &Definition) -> Result<bool> {
        let client = &self.client;
        for counter in Counter::all_of(name, definition) {
            if self.counters.next_unreserved(&counter).await? > counter.start {
                return Ok(true);
            }
        }
        if definition.pattern().is_some() {
            let folder = scope_folder(name);
            return Ok(!client.call(client.store().list_counters(&folder, "")).await?.is_empty());
        }
        Ok(!client.list(&slot_folder(name)).await?.is_empty())
    }

    /// Refuses a definition that what a deleted namespace has left would not let work as it says.
    pub async fn check_may_create(&self, name: &str, definition: &Definition) -> Result<()> {
        match self.deleted(name).await? {
            Some(old) => self.check_may_follow(name, &old.value, definition).await,
            None => Ok(()),
        }
    }

    async fn check_may_follow(
        &self,
        name: &str,
        old: &NamespaceRecord,
        new: &Definition,
    ) -> Result<()> {
        if let Some(kept) = self.prefixes().get(name).await?
            && (new.pattern().is_some() || new.public_prefix().is_some_and(|it| it != kept.prefix))
        {
            refuse!(
                Conflict,
                "the deleted `{name}` had the public prefix `{}`, which a name keeps for good; choose another name",
                kept.prefix
            );
        }
        // A server shows no counter of a deleted namespace, and checks the rest itself.
        if self.client.store().is_remote() {
            return Ok(());
        }
        if self.has_reserved(name, &old.to_namespace(name)?.definition).await? {
            refuse!(
                Conflict,
                "IDs of `{name}` were reserved or passed as it was deleted; choose another name"
            );
        }
        for counter in Counter::all_of(name, new).iter().filter(|_| new.origin().is_own()) {
            let next =
                self.counters.highest(counter).await?.map_or(0, |it| (it as u64).wrapping_add(1));
            if next > counter.start {
                refuse!(
                    Conflict,
                    "the deleted `{name}` left counter `{}` at {next}, and none is ever lowered; start there or above, or choose another name",
                    counter.key
                );
            }
        }
        Ok(())
    }

    /// Creates `new`, if its name is that of a deleted namespace. The counts go on from that one's.
    pub(super) async fn write_over_deleted(
        &self,
        name: &str,
        new: &NamespaceRecord,
    ) -> Result<Option<i64>> {
        let Some(Stored { version, value: old, .. }) = self.deleted(name).await? else {
            return Ok(None);
        };
        self.check_may_follow(name, &old, &new.to_namespace(name)?.definition).await?;
        let edits = self.client.count_on(&namespace_key(name), old.edits)?.max(new.edits);
        let record =
            NamespaceRecord { edits, deletions: old.deletions.max(new.deletions), ..new.clone() };
        self.set_stage(name, version, &record, None).await
    }

    /// Whether the namespace that came after `deletions` was deleted, though another may have its name.
    pub async fn was_deleted(&self, name: &str, deletions: u64) -> Result<bool> {
        Ok(self.record(name).await?.is_some_and(|it| it.value.deletions > deletions))
    }

    /// How often the name has been deleted, if it is free because of that, and otherwise 0.
    pub async fn deletions(&self, name: &str) -> Result<u64> {
        match self.deleted(name).await {
            // A server refuses a name that the token no longer covers.
            Err(why) if why.kind() != ErrorKind::StoreUnavailable => Ok(0),
            record => Ok(record?.map_or(0, |it| it.value.deletions)),
        }
    }

    pub(super) async fn leave_out_deleted(&self, names: &mut BTreeSet<String>) -> Result<()> {
        // A server has left them out.
        if self.client.store().is_remote() {
            return Ok(());
        }
        let suspects = self.client.list(DELETED).await?;
        let keys: Vec<_> = suspects.iter().map(|name| namespace_key(name)).collect();
        for (name, record) in suspects.iter().zip(self.client.read_text(&keys).await?) {
            if !NamespaceRecord::exists(record.as_ref()) {
                names.remove(name);
            }
        }
        Ok(())
    }

    /// The record of a namespace that was deleted.
    pub(super) async fn deleted(&self, name: &str) -> Result<Option<Stored<NamespaceRecord>>> {
        let stored = self.client.read_each(&[namespace_key(name)]).await?.pop().flatten();
        Ok(stored.and_then(|Stored { version, written_ms, value }| {
            Some(Stored { version, written_ms, value: value.filter(NamespaceRecord::is_deleted)? })
        }))
    }

    async fn record(&self, name: &str) -> Result<Option<Stored<NamespaceRecord>>> {
        self.client.read_one(&namespace_key(name)).await
    }

    /// The mark's version and count. A damaged one counts as set.
    async fn mark(&self, name: &str) -> Result<(Option<i64>, u64)> {
        let stored = self.client.read_each(from_ref(&drawn_key(name))).await?.pop().flatten();
        Ok(stored.map_or((None, 0), |it| (Some(it.version), it.value.unwrap_or(u64::MAX))))
    }

    async fn set_stage(
        &self,
        name: &str,
        version: i64,
        record: &NamespaceRecord,
        deletion: Option<Deletion>,
    ) -> Result<Option<i64>> {
        let record = NamespaceRecord { deletion, ..record.clone() };
        self.client.write(&namespace_key(name), Some(version), &record).await
    }
}
