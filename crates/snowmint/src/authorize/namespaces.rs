//! A caller reads definitions. With the `admin` scope it changes them, as far as any node may.

use serde_json::json;
use snowmint_core::{__private::DefinitionExt, ErrorKind, Result, error};

use super::{Authorized, Key, Request};
use crate::{
    entry::Entry,
    ledger::records::{Identity, NamespaceRecord, Refusal, STORE, namespace_key},
    store::Record,
};

impl Request<'_> {
    /// A namespace that the caller's token covers, as the store has it now.
    pub(super) async fn namespace(&self, name: &str) -> Authorized<Entry> {
        self.caller.check_covers(name)?;
        let entry = self.ledger.namespaces.get(name).await?;
        self.served.remember(&entry);
        Ok(entry)
    }

    /// A remote node knows nothing of the server's range source, so it is shown that source's
    /// namespaces as records like any other.
    pub(super) async fn add_shared_namespaces(
        &self,
        keys: &[Key<'_>],
        records: &mut [Option<Record>],
    ) -> Result<()> {
        if self.ledger.shared.is_none() {
            return Ok(());
        }
        let mut of_namespaces = (Vec::new(), Vec::new());
        for (key, record) in keys.iter().zip(records) {
            if let Key::Namespace(name) = *key {
                of_namespaces.extend([(name.to_owned(), record)]);
            }
        }
        let (names, records) = of_namespaces;
        for (entry, record) in
            self.ledger.namespaces.get_many(&names).await?.into_iter().zip(records)
        {
            let body = match entry {
                Ok(entry) if entry.is_shared() => {
                    let new = NamespaceRecord::pending(&entry.namespace.definition);
                    Some(json!(NamespaceRecord { pending: false, edits: entry.edits, ..new }))
                }
                Err(why) if why.kind() == ErrorKind::Conflict => {
                    Some(json!(Refusal { refusal: why.to_string() }))
                }
                // The record of a deleted namespace is shown as it is.
                Err(why)
                    if why.kind() == ErrorKind::UnknownNamespace
                        && NamespaceRecord::exists(record.as_ref()) =>
                {
                    None
                }
                _ => continue,
            };
            *record = body.map(|body| Record { version: 0, written_ms: 0, body: body.to_string() });
        }
        Ok(())
    }

    pub(super) async fn show_namespace(
        &self,
        name: &str,
        record: Record,
    ) -> Authorized<Option<Record>> {
        if !self.caller.covers(name) {
            return Ok(None);
        }
        if !serde_json::from_str(&record.body).is_ok_and(|it: NamespaceRecord| it.pending) {
            return Ok(Some(record));
        }
        // Whoever reads it must finish its creation, which a caller has no right to.
        self.namespace(name).await?;
        Ok(self.ledger.client.read_text(&[namespace_key(name)]).await?.pop().flatten())
    }

    pub(super) async fn write_namespace(
        &self,
        name: &str,
        expected: Option<i64>,
        record: NamespaceRecord,
    ) -> Authorized<Option<i64>> {
        self.caller.check_covers(name)?;
        let key = namespace_key(name);
        let stored = self.read(std::slice::from_ref(&key)).await?.pop().flatten();
        let stored = self.ledger.client.parse::<NamespaceRecord>(&key, stored)?;
        let stored = stored.filter(|stored| !stored.value.is_deleted());
        // This comes first, so that any caller may "create" a namespace that exists.
        if stored.as_ref().map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let action = if stored.is_some() { "change" } else { "create" };
        self.caller.check_may_administer(&format!("{action} namespace `{name}`"))?;
        if stored.is_none() && self.ledger.node.settings.is_storeless() {
            Err(Entry::has_no_store(name))?;
        }
        let namespace = record.to_namespace(name)?;
        if stored.is_none() && namespace.definition.may_meet_another_generator() {
            // The caller does not know of a source that this server has for it.
            self.ledger.worker_sources.required(name, namespace.definition.origin())?;
        }
        if record.deletion.is_some()
            || !stored
                .map_or(Ok(record.pending), |stored| may_follow(name, &stored.value, &record))?
        {
            Err(error!(
                InvalidInput,
                "that would {action} `{name}` in a way that could repeat its IDs; create another namespace"
            ))?;
        }
        let version = self.ledger.namespaces.write(name, expected, &record).await?;
        if version.is_some() {
            let (by, floor) = (&self.caller.name, namespace.floor.map(|past| past.as_u64()));
            let (definition, retired) = (namespace.definition, namespace.is_retired);
            tracing::info!(by, floor, retired, "{action}d namespace `{name}`: {definition}");
        }
        Ok(version)
    }

    /// Of the store's own record, only the revision changes, and by one.
    pub(super) async fn write_revision(
        &self,
        expected: Option<i64>,
        identity: Identity,
    ) -> Authorized<Option<i64>> {
        self.caller.check_may_administer("announce a change")?;
        let stored = self.ledger.client.read_one::<Identity>(STORE).await?;
        let Some(stored) = stored.filter(|stored| Some(stored.version) == expected) else {
            return Ok(None);
        };
        let revision = self.ledger.client.count_on(STORE, stored.value.revision)?;
        let is_next = identity == Identity { revision, ..stored.value };
        self.caller.check(is_next, || "may only add one to the store's revision".to_owned())?;
        Ok(self.ledger.client.write(STORE, expected, &identity).await?)
    }
}

/// A floor may rise, a namespace may be retired, and its kind says which options may change.
fn may_follow(name: &str, old: &NamespaceRecord, new: &NamespaceRecord) -> Result<bool> {
    let definition = |record: &NamespaceRecord| record.to_namespace(name).map(|it| it.definition);
    let goes_on = new.edits > old.edits && new.floor >= old.floor && new.retired >= old.retired;
    Ok(goes_on
        && (old.pending, old.deletions) == (new.pending, new.deletions)
        && definition(old)?.may_be_altered_to(&definition(new)?))
}
