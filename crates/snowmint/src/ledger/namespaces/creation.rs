//! Creates a namespace, or finds that it exists as asked.

use snowmint_core::{
    __private::DefinitionExt, DEFAULT_NAMESPACE, Definition, Id, Kind, KindOption, Result, refuse,
};

use super::Namespaces;
use crate::{
    ledger::{
        Counter,
        prefixes::Prefixes,
        records::{
            FailoverRecord, IMPORTS, NamespaceRecord, failover_key, namespace_key, scope_folder,
        },
        worker_source::other_source,
    },
    store::Record,
};

impl Namespaces {
    /// Creates a namespace from a checked definition. Returns whether it was new.
    pub async fn create(&self, name: &str, definition: Definition) -> Result<bool> {
        // A prefix is for good, so this refusal must come before one is written.
        let follows_a_deletion = self.deletions(name).await? > 0;
        if follows_a_deletion {
            self.check_may_create(name, &definition).await?;
        } else {
            self.check_record_is_not_lost(name, &definition).await?;
        }
        self.prepare_recovery(name, &definition, follows_a_deletion).await?;
        if let Some(prefix) = definition.public_prefix() {
            // A prefix is for good, so a creation that will be refused must leave none behind.
            self.check_hides_no_row(name, &definition).await?;
            self.prefixes().prepare(name, prefix).await?;
        }
        let is_new =
            self.write(name, None, &NamespaceRecord::pending(&definition)).await?.is_some();
        let mut entry = self.get(name).await?;
        if is_new && entry.deletions > 0 && !follows_a_deletion {
            // One was deleted in the meantime, and may have left a gap of its own.
            self.write_gap(name, definition.stated_gap()).await?;
            entry = self.get(name).await?;
        }
        entry.check_active()?;
        // Nodes go on creating a namespace at their start, as they did before it was imported.
        let origin = entry.namespace.definition.origin();
        if let Some((stored, given)) = origin.place().zip(definition.origin().place())
            && stored != given
        {
            return Err(other_source(name, stored, given));
        }
        let is_taken_over = origin.is_imported() && !definition.origin().is_imported();
        let definition =
            if is_taken_over { definition.with_origin(origin.clone()) } else { definition };
        // An application goes on creating it at each start, whatever gap an operator has since set.
        let stored = &entry.namespace.definition;
        let definition = Prefixes::adopt(name, definition, stored)?;
        let is_same_gap =
            definition.stated_gap().is_none_or(|gap| stored.failover_gap() == Some(gap));
        if !is_same_gap || *stored != definition.clone().with_stated_gap(stored.stated_gap()) {
            let hint = if stored.pattern().is_some() {
                ", and `advance` that one past the texts that this one gave"
            } else if stored.takes(KindOption::Start) && definition.start() > stored.start() {
                "; to go on higher, `advance` it"
            } else {
                ""
            };
            refuse!(
                Conflict,
                "namespace `{name}` exists as ({}), not as ({definition}); use it as it is, or \
                 choose another name{hint}",
                entry.namespace.definition
            );
        }
        Ok(is_new)
    }

    /// A record is written before its counters. Alone, they are from a dump whose records were not
    /// loaded, and may be behind.
    async fn check_record_is_not_lost(&self, name: &str, definition: &Definition) -> Result<()> {
        let (client, key) = (&self.client, [namespace_key(name)]);
        let is_missing =
            async || Result::Ok(client.read_text(&key).await?.pop().flatten().is_none());
        if definition.kind() == Kind::Snowflake
            || client.store().is_remote()
            || !is_missing().await?
        {
            return Ok(());
        }
        let has_counter = if definition.pattern().is_some() {
            client.has_counters(&scope_folder(name)).await?
        } else {
            let counter = Counter::of_ids(name, definition);
            client.call(client.store().counter(&counter.key)).await?.is_some()
        };
        // Another node may be creating it.
        if has_counter && is_missing().await? {
            refuse!(
                StoreRefused,
                "the store has a counter of `{name}` and not its definition, as after a dump was \
                 loaded into tables that existed, and would repeat IDs; restore it into an empty database"
            );
        }
        Ok(())
    }

    /// Before a namespace is created: records its gap, and that earlier recoveries did not touch it.
    async fn prepare_recovery(
        &self,
        name: &str,
        definition: &Definition,
        follows_a_deletion: bool,
    ) -> Result<()> {
        let (gap, generation) = (definition.stated_gap(), self.client.generation());
        // A deleted namespace may have left a gap of its own.
        if gap.is_none()
            && generation.is_none_or(|generation| generation.gaps == 0)
            && !follows_a_deletion
        {
            return Ok(());
        }
        self.check_keeps_gaps()?;
        // The record that is about to be replaced may be a row's.
        self.check_hides_no_row(name, definition).await?;
        let keys = [namespace_key(name), failover_key(name)];
        let mut records = self.client.read_text(&keys).await?.into_iter();
        if NamespaceRecord::exists(records.next().flatten().as_ref()) {
            return Ok(());
        }
        let old = records.next().flatten();
        let version = old.as_ref().map(|record| record.version);
        // A remote node leaves this check to its server, which would no longer find the record.
        if self.client.store().is_remote() && !self.is_allowed_over_a_row(name, definition) {
            self.check_no_row_was_drawn(name, old)?;
        }
        let mut record = FailoverRecord { gap, ..FailoverRecord::default() };
        if let Some(generation) = generation {
            record.gaps = generation.gaps_of_namespace_created_at(self.client.now_ms().await?);
            if record.gaps == generation.gaps {
                record.generation = Some(generation.token.clone());
            } else {
                tracing::warn!(
                    "the store was recovered within the last hour, and may have forgotten an earlier \
                     `{name}`; it starts above all that one could have issued"
                );
            }
        }
        // If another node was first, the comparison that follows the creation shows it.
        self.client.write(&keys[1], version, &record).await.map(drop)
    }

    /// Creates a Snowflake namespace, or changes its origin. The floor that makes the origin's
    /// workers safe comes in the same write.
    pub async fn take_over(&self, name: &str, new: &Definition, floor: Option<Id>) -> Result<()> {
        let record = NamespaceRecord { floor, ..NamespaceRecord::pending(new) };
        if self.write(name, None, &record).await?.is_some() {
            return Ok(());
        }
        let known = self.get(name).await?.namespace.definition;
        if known.layout() != new.layout() || known.origin().place() != new.origin().place() {
            refuse!(Conflict, "namespace `{name}` was just created as ({known}); choose another");
        }
        let change = |record: &mut NamespaceRecord| {
            (record.origin, record.floor) = (new.origin().clone(), record.floor.max(floor));
        };
        self.edit(name, change).await.map(drop)
    }

    /// A new namespace would hide a row of its name for good, or count beside it. A node without
    /// the source knows of the row if other nodes have recorded its lineage.
    pub async fn check_hides_no_row(&self, name: &str, definition: &Definition) -> Result<()> {
        if self.is_allowed_over_a_row(name, definition) || self.client.store().is_remote() {
            return Ok(());
        }
        let keys = [namespace_key(name), failover_key(name)];
        let mut records = self.client.read_text(&keys).await?.into_iter();
        if NamespaceRecord::exists(records.next().flatten().as_ref()) {
            return Ok(());
        }
        self.check_not_shared(name).await?;
        self.check_no_row_was_drawn(name, records.next().flatten())?;
        let is_from_one = definition.takes(KindOption::Start) && definition.start() == 1;
        if is_from_one && self.source.is_none() && !self.client.list(IMPORTS).await?.is_empty() {
            tracing::warn!(
                "`{name}` starts at 1, and this store has imported tags; if the old table has a row \
                 `{name}`, `advance` past its max_id before any node draws"
            );
        }
        Ok(())
    }

    fn is_allowed_over_a_row(&self, name: &str, definition: &Definition) -> bool {
        let is_row_itself = definition.origin().is_imported() && definition.layout().is_none();
        // A node cannot start without these. `check` names a row that they hide.
        is_row_itself || name == DEFAULT_NAMESPACE || self.node.settings.has_own_worker_source(name)
    }

    fn check_no_row_was_drawn(&self, name: &str, failover: Option<Record>) -> Result<()> {
        let record = self.client.parse::<FailoverRecord>(&failover_key(name), failover)?;
        if record.is_some_and(|record| record.value.source.is_some()) {
            refuse!(
                Conflict,
                "nodes of this store have drawn `{name}` from a row of a segment-table; move it \
                 into the store with `snowmint import`, or choose another name"
            );
        }
        Ok(())
    }
}
