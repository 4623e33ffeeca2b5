//! Namespaces in the store: created once, changed by compare-and-set, never deleted.

use snowmint_core::{__private::DefinitionExt, Definition, Id, Kind, Origin, Result, refuse};

use super::{
    Counter, Ledger,
    line::{Line, Stored},
    records::{NAMESPACES, NamespaceRecord, namespace_key},
};
use crate::{Namespace, entry::Entry, interop::REFUSAL, store::Record};

impl Ledger {
    /// Creates a namespace from a checked definition. Returns whether it was new.
    pub async fn create(&self, name: &str, definition: Definition) -> Result<bool> {
        let record = NamespaceRecord::pending(&definition);
        let is_new = self.work.write(&namespace_key(name), None, &record).await?.is_some();
        let entry = self.namespace(name).await?;
        entry.check_active()?;
        // Nodes go on creating a namespace at their start, as they did before it was imported.
        let origin = entry.namespace.definition.origin();
        let is_taken_over = origin.is_imported() && !definition.origin().is_imported();
        let definition =
            if is_taken_over { definition.with_origin(origin.clone()) } else { definition };
        if entry.namespace.definition != definition {
            refuse!(
                Conflict,
                "namespace `{name}` exists as ({}), not as ({definition}); use it as it is, or \
                 choose another name",
                entry.namespace.definition
            );
        }
        Ok(is_new)
    }

    pub async fn namespace(&self, name: &str) -> Result<Entry> {
        let entry = self.namespaces(&[name.to_owned()]).await?.pop();
        entry.unwrap_or_else(|| Err(Entry::unknown(name)))
    }

    /// Each of `names`, in order. One that is unknown or unreadable does not spoil the others.
    pub async fn namespaces(&self, names: &[String]) -> Result<Vec<Result<Entry>>> {
        self.read_namespaces(&self.work, names).await
    }

    /// [`Self::namespaces`] as part of a heartbeat, which must not queue behind other work.
    pub async fn namespaces_at_once(&self, names: &[String]) -> Result<Vec<Result<Entry>>> {
        self.read_namespaces(&self.pulse, names).await
    }

    pub(super) async fn read_namespaces(
        &self,
        line: &Line,
        names: &[String],
    ) -> Result<Vec<Result<Entry>>> {
        let keys: Vec<_> = names.iter().map(|name| namespace_key(name)).collect();
        let mut entries = Vec::with_capacity(names.len());
        for (name, record) in names.iter().zip(line.read_text(&keys).await?) {
            entries.push(self.understand(name, record).await);
        }
        Ok(entries)
    }

    pub async fn all_namespaces(&self) -> Result<Vec<(String, Result<Entry>)>> {
        let names = self.work.list(NAMESPACES).await?;
        let entries = self.namespaces(&names).await?;
        Ok(names.into_iter().zip(entries).collect())
    }

    async fn understand(&self, name: &str, record: Option<Record>) -> Result<Entry> {
        let key = namespace_key(name);
        let stored = self.work.parse::<serde_json::Value>(&key, record)?;
        let stored = stored.ok_or_else(|| Entry::unknown(name))?;
        if let Some(why) = stored.value[REFUSAL].as_str() {
            refuse!(Conflict, "{why}");
        }
        let mut record: NamespaceRecord =
            serde_json::from_value(stored.value).map_err(|cause| self.work.corrupt(&key, cause))?;
        let namespace =
            record.to_namespace(name).map_err(|cause| self.work.corrupt(&key, cause))?;
        if std::mem::take(&mut record.pending) {
            // Counters are created only here, so one that goes missing later is never restarted.
            for counter in Counter::all_of(name, &namespace.definition) {
                self.raise(&counter, counter.start).await?;
            }
            self.work.write(&key, Some(stored.version), &record).await?;
        }
        Ok(Entry { namespace, edits: record.edits })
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
        if definition.kind() != Kind::Snowflake {
            self.raise(&Counter::of_ids(name, definition), past.as_u64() + 1).await?;
        }
        self.edit(name, |record| record.floor = record.floor.max(Some(past))).await
    }

    pub async fn alter(&self, name: &str, step: Option<u64>, max: Option<u64>) -> Result<Entry> {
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
            let stored = self.work.read_one::<NamespaceRecord>(&key).await?;
            let Stored { version, value: mut record, .. } =
                stored.ok_or_else(|| Entry::unknown(name))?;
            change(&mut record);
            record.edits = self.work.count_on(&key, record.edits)?;
            let namespace = record.to_namespace(name)?;
            if self.work.write(&key, Some(version), &record).await?.is_some() {
                return Ok(Entry { namespace, edits: record.edits });
            }
        }
    }
}
