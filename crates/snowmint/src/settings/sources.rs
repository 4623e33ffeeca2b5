//! The settings that point at other systems.

use std::{fmt, sync::Arc};

use snowmint_core::DEFAULT_NAMESPACE;

use super::Settings;

/// A URL or a name, as it was given. It may hold a password, so it is never shown.
#[derive(Clone)]
pub(super) struct Location(Arc<str>);

impl Location {
    pub fn new(text: &str) -> Self {
        Self(text.trim().into())
    }

    pub fn text(&self) -> Option<&str> {
        Some(&*self.0).filter(|text| !matches!(*text, "" | "none"))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

impl Settings {
    /// Makes a node serve only the namespaces of other systems. Its store only keeps their grants.
    #[must_use]
    pub(crate) fn storeless(self) -> Self {
        Self { is_storeless: true, ..self }
    }

    /// Refuses to create the store, for a command that would be of no use on a new one.
    #[must_use]
    pub(crate) fn on_existing_store(self) -> Self {
        Self { must_exist: true, ..self }
    }

    pub(crate) fn must_exist(&self) -> bool {
        self.must_exist && !self.is_storeless
    }

    pub(crate) fn is_storeless(&self) -> bool {
        self.is_storeless
    }

    /// A node that has only another system's table and no store of its own still opens one, for the
    /// grants of namespaces with a `worker-source`. Whatever else is in that store is passed over.
    pub(crate) fn may_store(&self, name: &str) -> bool {
        !self.serves_table_without_store() || self.has_own_worker_source(name)
    }

    /// Whether `name` is one of those. It is a Snowflake even before it is created, so never a row.
    pub(crate) fn is_stored_alone(&self, name: &str) -> bool {
        self.serves_table_without_store() && self.has_own_worker_source(name)
    }

    /// Whether there are none of those, so that no ID depends on the store.
    pub(crate) fn stores_nothing(&self) -> bool {
        self.serves_table_without_store() && self.names_with_worker_source().is_empty()
    }

    fn serves_table_without_store(&self) -> bool {
        self.is_storeless && self.segment_table_url().is_some()
    }

    pub(crate) fn segment_table_url(&self) -> Option<&str> {
        self.segment_table.as_ref()?.text()
    }

    /// `default` comes with the store, so a source that is set for all is not meant for it.
    pub(crate) fn worker_source_url(&self, name: &str) -> Option<&str> {
        let for_all = self.worker_source.as_ref().filter(|_| name != DEFAULT_NAMESPACE);
        self.namespaces.get(name).and_then(|own| own.worker_source.as_ref()).or(for_all)?.text()
    }

    pub(crate) fn has_worker_source(&self) -> bool {
        self.worker_source.is_some() || !self.names_with_worker_source().is_empty()
    }

    /// The namespaces that have one of their own.
    pub(crate) fn names_with_worker_source(&self) -> Vec<String> {
        self.namespaces.keys().filter(|name| self.has_own_worker_source(name)).cloned().collect()
    }

    /// Another name that has one, and differs from `name` only in letter case or punctuation.
    pub(crate) fn worker_source_meant_for(&self, name: &str) -> Option<String> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let mut others = self.names_with_worker_source().into_iter();
        others.find(|other| other != name && letters(other) == letters(name))
    }

    pub(crate) fn has_own_worker_source(&self, name: &str) -> bool {
        self.namespaces.get(name).and_then(|own| own.worker_source.as_ref()?.text()).is_some()
    }
}
