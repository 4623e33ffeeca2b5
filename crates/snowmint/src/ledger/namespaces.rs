//! Namespaces: created once, changed by compare-and-set, never deleted.
//!
//! A node with a [`RangeSource`] also serves that source's names. If the store has the same name,
//! an imported or a Snowflake namespace wins. Any other is refused, since both sides then have a
//! counter, and either could be the wrong one.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use snowmint_core::{
    __private::DefinitionExt, DEFAULT_NAMESPACE, Definition, Id, Kind, KindOption, Origin, Result,
    error, refuse,
};

use super::{
    Counter, Counters, RangeSource, StoreClient, Stored,
    prefixes::Prefixes,
    records::{
        FailoverRecord, IMPORTS, NAMESPACES, NamespaceRecord, Refusal, failover_key, namespace_key,
    },
    worker_source::other_source,
};
use crate::{
    Namespace,
    entry::Entry,
    node::Node,
    store::{MAX_READ, Record},
};

pub(crate) struct Namespaces {
    client: StoreClient,
    node: Arc<Node>,
    counters: Counters,
    source: Option<Arc<dyn RangeSource>>,
}

impl Namespaces {
    pub(super) fn new(
        client: StoreClient,
        node: Arc<Node>,
        counters: Counters,
        source: Option<Arc<dyn RangeSource>>,
    ) -> Self {
        Self { client, node, counters, source }
    }

    pub fn prefixes(&self) -> Prefixes<'_> {
        Prefixes { client: &self.client, node: &self.node }
    }

    pub async fn get(&self, name: &str) -> Result<Entry> {
        let entry = self.get_many(&[name.to_owned()]).await?.pop();
        entry.unwrap_or_else(|| Err(Entry::unknown(name)))
    }

    /// Each of `names`, in order. One that is unknown or unreadable does not spoil the others.
    pub async fn get_many(&self, names: &[String]) -> Result<Vec<Result<Entry>>> {
        // A source counts no edits. The time of the read orders its replies instead.
        let uptime_s = (self.node.uptime_us() / 1_000_000).unsigned_abs();
        let stored = self.read_stored(names).await?;
        let may_be_shared = |(name, stored): &(&String, &Result<Option<Entry>>)| {
            let may_yield = |it: &Entry| !outranks_source(&it.namespace.definition);
            !self.node.settings.is_stored_alone(name)
                && stored.as_ref().is_ok_and(|stored| stored.as_ref().is_none_or(may_yield))
        };
        let asked = names.iter().zip(&stored).filter(may_be_shared).map(|(name, _)| name);
        let shared = self.read_shared(asked).await?;

        let merge = |(name, stored): (&String, Result<Option<Entry>>)| match (
            stored?,
            shared.get(name).zip(self.source.as_ref()),
        ) {
            (stored, None) => stored.ok_or_else(|| Entry::unknown(name)),
            (None, Some((definition, _))) => {
                let (name, definition) = (name.clone(), definition.clone()?);
                let namespace = Namespace { name, definition, is_retired: false, floor: None };
                Ok(Entry { namespace, edits: uptime_s })
            }
            (Some(_), Some((_, source))) => Err(error!(
                Conflict,
                "`{name}` is both a namespace of the store and a tag of {}, each with a \
                     counter of its own; rename the tag, or if both give the same keys, \
                 `snowmint advance` past its max_id and delete the row",
                source.address()
            )),
        };
        Ok(names.iter().zip(stored).map(merge).collect())
    }

    /// Every name, in order.
    pub async fn names(&self) -> Result<Vec<String>> {
        let mut names = BTreeSet::from_iter(self.client.list(NAMESPACES).await?);
        names.retain(|name| self.node.settings.may_store(name));
        if let Some(source) = &self.source {
            names.extend(self.client.call(source.names()).await?);
        }
        Ok(names.into_iter().collect())
    }

    pub async fn all(&self) -> Result<Vec<(String, Result<Entry>)>> {
        let names = self.names().await?;
        let entries = self.get_many(&names).await?;
        Ok(names.into_iter().zip(entries).collect())
    }

    /// The source's definitions of `names`, where it has them.
    pub async fn read_shared(
        &self,
        names: impl Iterator<Item = &String>,
    ) -> Result<HashMap<String, Result<Definition>>> {
        let mut shared = HashMap::new();
        if let Some(source) = &self.source {
            for names in names.cloned().collect::<Vec<_>>().chunks(MAX_READ) {
                shared.extend(self.client.call(source.definitions(names)).await?);
            }
        }
        Ok(shared)
    }

    async fn read_stored(&self, names: &[String]) -> Result<Vec<Result<Option<Entry>>>> {
        let may_store = |name: &&String| self.node.settings.may_store(name);
        let keys: Vec<_> = names.iter().filter(may_store).map(|name| namespace_key(name)).collect();
        let mut records = self.client.read_text(&keys).await?.into_iter();
        let mut entries = Vec::with_capacity(names.len());
        for name in names {
            let record = if may_store(&name) { records.next().flatten() } else { None };
            entries.push(match record {
                Some(record) => self.understand(name, record).await.map(Some),
                None => Ok(None),
            });
        }
        if self.client.has_generations() {
            self.add_gaps(&mut entries).await?;
        }
        self.prefixes().add_to(&mut entries).await?;
        Ok(entries)
    }

    /// In a second read, so that names which do not exist cost nothing more.
    async fn add_gaps(&self, entries: &mut [Result<Option<Entry>>]) -> Result<()> {
        let found = entries.iter().flatten().flatten();
        let keys: Vec<_> = found.map(|entry| failover_key(&entry.namespace.name)).collect();
        let mut records = keys.iter().zip(self.client.read_text(&keys).await?);
        for outcome in entries {
            let Ok(Some(Entry { namespace, .. })) = outcome else { continue };
            let Some((key, record)) = records.next() else { break };
            match self.client.parse::<FailoverRecord>(key, record) {
                Ok(stored) => {
                    let gap = stored.and_then(|stored| stored.value.gap);
                    namespace.definition = namespace.definition.clone().with_stated_gap(gap);
                }
                Err(damage) => *outcome = Err(damage),
            }
        }
        Ok(())
    }

    async fn understand(&self, name: &str, stored: Record) -> Result<Entry> {
        let key = namespace_key(name);
        let mut record: NamespaceRecord = serde_json::from_str(&stored.body).map_err(|cause| {
            match serde_json::from_str(&stored.body) {
                Ok(Refusal { refusal }) => error!(Conflict, "{refusal}"),
                Err(_) => self.client.corrupt(&key, cause),
            }
        })?;
        let namespace =
            record.to_namespace(name).map_err(|cause| self.client.corrupt(&key, cause))?;
        if std::mem::take(&mut record.pending) {
            // Counters are created only here, so one that goes missing later is never restarted.
            for counter in Counter::all_of(name, &namespace.definition) {
                self.counters.raise(&counter, counter.start).await?;
            }
            self.client.write(&key, Some(stored.version), &record).await?;
        }
        Ok(Entry { namespace, edits: record.edits })
    }

    /// Creates a namespace from a checked definition. Returns whether it was new.
    pub async fn create(&self, name: &str, definition: Definition) -> Result<bool> {
        self.prepare_recovery(name, &definition).await?;
        if let Some(prefix) = definition.public_prefix() {
            // A prefix is for good, so a creation that will be refused must leave none behind.
            self.check_hides_no_row(name, &definition).await?;
            self.prefixes().prepare(name, prefix).await?;
        }
        let is_new =
            self.write(name, None, &NamespaceRecord::pending(&definition)).await?.is_some();
        let entry = self.get(name).await?;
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
            refuse!(
                Conflict,
                "namespace `{name}` exists as ({}), not as ({definition}); use it as it is, or \
                 choose another name",
                entry.namespace.definition
            );
        }
        Ok(is_new)
    }

    /// Before a namespace is created: records its gap, and that earlier recoveries did not touch it.
    async fn prepare_recovery(&self, name: &str, definition: &Definition) -> Result<()> {
        let (gap, generation) = (definition.stated_gap(), self.client.generation());
        if gap.is_none() && generation.is_none_or(|generation| generation.gaps == 0) {
            return Ok(());
        }
        self.check_keeps_gaps()?;
        // The record that is about to be replaced may be a row's.
        self.check_hides_no_row(name, definition).await?;
        let keys = [namespace_key(name), failover_key(name)];
        let mut records = self.client.read_text(&keys).await?.into_iter();
        if records.next().flatten().is_some() {
            return Ok(());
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
        let version = records.next().flatten().map(|record| record.version);
        self.client.write(&keys[1], version, &record).await.map(drop)
    }

    fn check_keeps_gaps(&self) -> Result<()> {
        if !self.client.has_generations() {
            let address = self.client.address();
            refuse!(
                StoreRefused,
                "the store at {address} keeps no failover-gap; upgrade its servers"
            );
        }
        Ok(())
    }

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

    async fn write_gap(&self, name: &str, gap: Option<u64>) -> Result<()> {
        let change = |record: &mut FailoverRecord| record.gap = gap;
        self.client.update(&failover_key(name), change).await.map(drop)
    }

    /// Makes the store's namespace include every change that `known` has.
    pub async fn put_back(&self, known: &Entry) -> Result<()> {
        let Namespace { name, definition, is_retired, floor } = &known.namespace;
        // With no edits, so that a node which stops here leaves it looking unfinished.
        let whole = NamespaceRecord::pending(definition);
        let new =
            NamespaceRecord { floor: *floor, retired: *is_retired, edits: 0, ..whole.clone() };
        if self.client.read_text(&[namespace_key(name)]).await?.pop().flatten().is_none() {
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

    async fn edit(&self, name: &str, change: impl Fn(&mut NamespaceRecord)) -> Result<Entry> {
        let key = namespace_key(name);
        loop {
            let stored = self.client.read_one::<NamespaceRecord>(&key).await?;
            let stored = stored.filter(|_| self.node.settings.may_store(name));
            let Some(Stored { version, value: mut record, .. }) = stored else {
                self.check_not_shared(name).await?;
                return Err(Entry::unknown(name));
            };
            change(&mut record);
            record.edits = self.client.count_on(&key, record.edits)?;
            if self.write(name, Some(version), &record).await?.is_some() {
                return self.get(name).await;
            }
        }
    }

    /// Compare-and-set of a record that is valid, and that clashes with nothing in the source.
    pub async fn write(
        &self,
        name: &str,
        expected: Option<i64>,
        record: &NamespaceRecord,
    ) -> Result<Option<i64>> {
        let definition = record.to_namespace(name)?.definition;
        if !outranks_source(&definition) {
            self.check_not_shared(name).await?;
        }
        if expected.is_none() {
            self.check_hides_no_row(name, &definition).await?;
        }
        self.client.write(&namespace_key(name), expected, record).await
    }

    /// A new namespace would hide a row of its name for good, or count beside it. A node without
    /// the source knows of the row if other nodes have recorded its lineage.
    async fn check_hides_no_row(&self, name: &str, definition: &Definition) -> Result<()> {
        let is_row_itself = definition.origin().is_imported() && definition.layout().is_none();
        // A node cannot start without these. `check` names a row that they hide.
        let is_built_in =
            name == DEFAULT_NAMESPACE || self.node.settings.has_own_worker_source(name);
        if is_row_itself || is_built_in || self.client.store().is_remote() {
            return Ok(());
        }
        let keys = [namespace_key(name), failover_key(name)];
        let mut records = self.client.read_text(&keys).await?.into_iter();
        if records.next().flatten().is_some() {
            return Ok(());
        }
        self.check_not_shared(name).await?;
        let record = self.client.parse::<FailoverRecord>(&keys[1], records.next().flatten())?;
        if record.is_some_and(|record| record.value.source.is_some()) {
            refuse!(
                Conflict,
                "nodes of this store have drawn `{name}` from a row of a segment-table; move it \
                 into the store with `snowmint import`, or choose another name"
            );
        }
        let is_from_one = definition.takes(KindOption::Start) && definition.start() == 1;
        if is_from_one && self.source.is_none() && !self.client.list(IMPORTS).await?.is_empty() {
            tracing::warn!(
                "`{name}` starts at 1, and this store has imported tags; if the old table has a row \
                 `{name}`, `advance` past its max_id before any node draws"
            );
        }
        Ok(())
    }

    async fn check_not_shared(&self, name: &str) -> Result<()> {
        let Some(source) = &self.source else { return Ok(()) };
        if !self.client.call(source.definitions(&[name.to_owned()])).await?.is_empty() {
            refuse!(
                Conflict,
                "`{name}` is a row of {}; use it as it is, change it with SQL, or move it into a \
                 store with `snowmint import`",
                source.address()
            );
        }
        Ok(())
    }
}

fn outranks_source(stored: &Definition) -> bool {
    stored.kind() == Kind::Snowflake || stored.origin().is_imported()
}
