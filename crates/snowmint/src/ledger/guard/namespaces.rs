//! A guest reads definitions. With the `admin` scope it changes them, as far as any node may.

use snowmint_core::{Result, error};

use super::{Verdict, Visit};
use crate::{
    entry::Entry,
    ledger::records::{Identity, NamespaceRecord, STORE, namespace_key},
    store::Record,
};

impl Visit<'_> {
    /// A namespace that the guest's token covers, as the store has it now.
    pub(super) async fn namespace(&self, name: &str) -> Verdict<Entry> {
        self.guest.check_covers(name)?;
        let entry = self.ledger.read_namespaces(self.line, &[name.to_owned()]).await?.pop();
        Ok(entry.unwrap_or_else(|| Err(Entry::unknown(name)))?)
    }

    pub(super) async fn show_namespace(
        &self,
        name: &str,
        record: Record,
    ) -> Verdict<Option<Record>> {
        if !self.guest.covers(name) {
            return Ok(None);
        }
        if !serde_json::from_str(&record.body).is_ok_and(|it: NamespaceRecord| it.pending) {
            return Ok(Some(record));
        }
        // Whoever reads it must finish its creation, which a guest has no right to.
        self.namespace(name).await?;
        Ok(self.line.read_text(&[namespace_key(name)]).await?.pop().flatten())
    }

    pub(super) async fn write_namespace(
        &self,
        name: &str,
        expected: Option<i64>,
        record: NamespaceRecord,
    ) -> Verdict<Option<i64>> {
        self.guest.check_covers(name)?;
        let key = namespace_key(name);
        let stored = self.line.read_one::<NamespaceRecord>(&key).await?;
        // This comes first, so that any guest may "create" a namespace that exists.
        if stored.as_ref().map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let deed = if stored.is_some() { "change" } else { "create" };
        self.guest.check_may_administer(&format!("{deed} namespace `{name}`"))?;
        let namespace = record.to_namespace(name)?;
        if !stored.map_or(Ok(record.pending), |stored| may_follow(name, &stored.value, &record))? {
            Err(error!(
                InvalidInput,
                "that would {deed} `{name}` in a way that could repeat its IDs; create another namespace"
            ))?;
        }
        let version = self.line.write(&key, expected, &record).await?;
        if version.is_some() {
            let (by, floor) = (&self.guest.name, namespace.floor.map(|past| past.as_u64()));
            let (definition, retired) = (namespace.definition, namespace.is_retired);
            tracing::info!(by, floor, retired, "{deed}d namespace `{name}`: {definition}");
        }
        Ok(version)
    }

    /// Of the store's own record, only the revision changes, and by one.
    pub(super) async fn write_revision(
        &self,
        expected: Option<i64>,
        identity: Identity,
    ) -> Verdict<Option<i64>> {
        self.guest.check_may_administer("announce a change")?;
        let stored = self.line.read_one::<Identity>(STORE).await?;
        let Some(stored) = stored.filter(|stored| Some(stored.version) == expected) else {
            return Ok(None);
        };
        let Identity { format, id, revision } = stored.value;
        let next = (format, id, self.line.count_on(STORE, revision)?);
        let is_next = (identity.format, identity.id.clone(), identity.revision) == next;
        self.guest.check(is_next, || "may only add one to the store's revision".to_owned())?;
        Ok(self.line.write(STORE, expected, &identity).await?)
    }
}

/// Steps may change, a floor may rise and a namespace may be retired. All else is for good.
fn may_follow(name: &str, old: &NamespaceRecord, new: &NamespaceRecord) -> Result<bool> {
    let fixed = |record: &NamespaceRecord| {
        let layout = record.to_namespace(name)?.definition.layout().cloned();
        let NamespaceRecord { kind, fallback, once, js_safe, start, pending, .. } = *record;
        Result::<_>::Ok((kind, layout, fallback, once, js_safe, start, pending))
    };
    let goes_on = new.edits > old.edits && new.floor >= old.floor && new.retired >= old.retired;
    Ok(goes_on && old.origin == new.origin && fixed(old)? == fixed(new)?)
}
