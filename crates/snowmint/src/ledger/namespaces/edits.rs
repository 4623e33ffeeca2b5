//! Changes a namespace. Each edit is a compare-and-set, and is counted for running nodes to follow.

use snowmint_core::{__private::DefinitionExt, Id, Origin, Result, refuse};

use super::Namespaces;
use crate::ledger::{
    Counter, Stored,
    records::{FailoverRecord, NamespaceRecord, failover_key, namespace_key},
};
use crate::{Namespace, entry::Entry};

impl Namespaces {
    pub async fn set_gap(&self, name: &str, gap: u64) -> Result<Entry> {
        self.check_keeps_gaps()?;

        self.write_gap(name, Some(gap)).await?;
        self.touch(name).await
    }

    pub async fn set_prefix(&self, name: &str, prefix: &str) -> Result<Entry> {
        let entry = self.get(name).await?;
        entry.check_active()?;
        if entry.is_shared() {
            refuse!(
                Conflict,
                "`{name}` is {}, and has no public IDs; move it into the store with `snowmint import`",
                entry.namespace.definition.origin()
            );
        }
        entry.namespace.definition.check_may_take_prefix(name, prefix)?;
        self.prefixes().set(name, prefix).await?;
        self.edit(name, |_| {}).await
    }

    pub(super) async fn write_gap(&self, name: &str, gap: Option<u64>) -> Result<()> {
        let change = |record: &mut FailoverRecord| record.gap = gap;
        self.client.update(&failover_key(name), change).await.map(drop)
    }

    /// Makes the store's namespace include every change that `known` has.
    pub async fn put_back(&self, known: &Entry) -> Result<()> {
        let Namespace { name, definition, is_retired, floor } = &known.namespace;
        // With no edits, so that a node which stops here leaves it looking unfinished.
        let whole = NamespaceRecord::pending(definition);
        let new = NamespaceRecord {
            floor: *floor,
            retired: *is_retired,
            edits: 0,
            deletions: known.deletions,
            ..whole.clone()
        };
        let stored = self.client.read_text(&[namespace_key(name)]).await?.pop().flatten();
        if !NamespaceRecord::exists(stored.as_ref()) {
            self.write_gap(name, definition.stated_gap()).await?;
            self.write(name, None, &new).await?;
        }
        let is_behind = self.get(name).await?.edits < known.edits;
        if is_behind {
            self.write_gap(name, definition.stated_gap()).await?;
        }
        if let (Some(past), None) = (floor, definition.layout()) {
            self.counters.raise(&Counter::of_ids(name, definition), past.as_u64() + 1).await?;
        }
        let merge = |record: &mut NamespaceRecord| {
            if record.edits < known.edits {
                (record.step, record.max_step) = (whole.step, whole.max_step);
                record.origin = whole.origin.clone();
            }
            (record.floor, record.retired) =
                (record.floor.max(*floor), record.retired | is_retired);
            record.edits = record.edits.max(known.edits);
        };
        self.edit(name, merge).await.map(drop)
    }

    /// Changes nothing, but makes running nodes take the namespace in again.
    pub async fn touch(&self, name: &str) -> Result<Entry> {
        self.edit(name, |_| {}).await
    }

    pub async fn retire(&self, name: &str) -> Result<Entry> {
        self.edit(name, |record| record.retired = true).await
    }

    /// Makes every later claim and range lie above `past`.
    pub async fn advance(&self, entry: &Entry, past: Id) -> Result<Entry> {
        let Namespace { name, definition, .. } = &entry.namespace;
        if let origin @ Origin::SharedCounter { .. } = definition.origin() {
            refuse!(Conflict, "`{name}` is {origin}; raise it with SQL, and restart the nodes");
        }
        if definition.layout().is_none() {
            self.counters.raise(&Counter::of_ids(name, definition), past.as_u64() + 1).await?;
        }
        self.edit(name, |record| record.floor = record.floor.max(Some(past))).await
    }

    pub async fn alter(&self, name: &str, step: Option<u64>, max: Option<u64>) -> Result<Entry> {
        let old = self.get(name).await?.namespace.definition;
        if old.pattern().is_some() && old.step_in_use().is_none() && step.is_some() {
            refuse!(
                Conflict,
                "`{name}` is strictly ordered, which a step would end; create another namespace"
            );
        }
        let alter = |record: &mut NamespaceRecord| {
            (record.step, record.max_step) = (step.or(record.step), max.or(record.max_step));
        };
        self.edit(name, alter).await
    }

    pub(super) async fn edit(
        &self,
        name: &str,
        change: impl Fn(&mut NamespaceRecord),
    ) -> Result<Entry> {
        let key = namespace_key(name);
        loop {
            let stored = self.client.read_one::<NamespaceRecord>(&key).await?;
            let stored =
                stored.filter(|it| self.node.settings.may_store(name) && !it.value.is_deleted());
            let Some(Stored { version, value: mut record, .. }) = stored else {
                self.check_not_shared(name).await?;
                return Err(Entry::unknown(name));
            };
            change(&mut record);
            record.deletion = None;
            record.edits = self.client.count_on(&key, record.edits)?;
            if self.write(name, Some(version), &record).await?.is_some() {
                return self.get(name).await;
            }
        }
    }
}
