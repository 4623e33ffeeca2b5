//! Namespaces: each is one record, which is changed by compare-and-set and never removed.
//!
//! A node with a [`RangeSource`] also serves that source's names. If the store has the same name,
//! an imported or a Snowflake namespace wins. Any other is refused, since both sides then have a
//! counter, and either could be the wrong one.

mod creation;
mod deletion;
mod edits;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use snowmint_core::{__private::DefinitionExt, Definition, Kind, Result, error, refuse};

use super::{
    Counter, Counters, RangeSource, StoreClient,
    prefixes::Prefixes,
    records::{FailoverRecord, NAMESPACES, NamespaceRecord, Refusal, failover_key, namespace_key},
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
                Ok(Entry { namespace, edits: uptime_s, deletions: 0 })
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
        self.leave_out_deleted(&mut names).await?;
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
                Some(record) => self.understand(name, record).await,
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

    async fn understand(&self, name: &str, stored: Record) -> Result<Option<Entry>> {
        let key = namespace_key(name);
        let mut record: NamespaceRecord = serde_json::from_str(&stored.body).map_err(|cause| {
            match serde_json::from_str(&stored.body) {
                Ok(Refusal { refusal }) => error!(Conflict, "{refusal}"),
                Err(_) => self.client.corrupt(&key, cause),
            }
        })?;
        if record.is_deleted() {
            return Ok(None);
        }
        let namespace =
            record.to_namespace(name).map_err(|cause| self.client.corrupt(&key, cause))?;
        if std::mem::take(&mut record.pending) {
            // Counters are created only here, so one that goes missing later is never restarted.
            for counter in Counter::all_of(name, &namespace.definition) {
                self.counters.raise(&counter, counter.start).await?;
            }
            self.client.write(&key, Some(stored.version), &record).await?;
        }
        Ok(Some(Entry { namespace, edits: record.edits, deletions: record.deletions }))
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

    /// Compare-and-set of a record that is valid, and that clashes with nothing in the source. A
    /// deleted namespace counts as no record.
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
        match self.client.write(&namespace_key(name), expected, record).await? {
            // A remote node's server has done this for it.
            None if expected.is_none() && !self.client.store().is_remote() => {
                self.write_over_deleted(name, record).await
            }
            version => Ok(version),
        }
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
