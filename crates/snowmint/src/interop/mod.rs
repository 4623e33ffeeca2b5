//! Working beside Meituan Leaf and Baidu UidGenerator, and taking over from them.
//!
//! Their tables and trees plug into the ledger as sources of ranges (`rows.rs`) and of workers
//! (`claims.rs`). They only say which numbers are this node's, and the ledger's rules apply to those
//! as to any others.

mod boundary;
mod claims;
mod findings;
mod identity;
mod import;
pub mod jdbc;
mod known_server;
mod modes;
mod named_table;
mod registry;
mod rows;
mod segment_table;
mod table;
mod tags;
mod tree;
mod worker_table;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub(crate) use findings::findings;
pub use import::{Import, Progress, Step};
pub use modes::LeafModes;
pub(crate) use named_table::{open_store, open_table_beside};
use registry::Registry;
pub use segment_table::Row;
use segment_table::SegmentTable;
use snowmint_core::{
    __private::DefinitionExt, Definition, Error, ErrorKind, Kind, Result, error, refuse,
    time::show_duration,
};
use table::Table;
pub use table::table_url;
pub use tags::{namespace_of, tag_of};

use crate::{
    Settings,
    entry::Entry,
    ledger::{Ledger, RangeSource, WorkerSource, WorkerSources, records::FAILOVER},
    lock::Mutex,
};

/// A node's connections to other systems.
pub(crate) struct Interop {
    pub table: Option<Arc<SegmentTable>>,
    /// By namespace.
    registries: Mutex<HashMap<String, Arc<Registry>>>,
    settings: Settings,
}

impl Interop {
    /// Nothing is contacted.
    pub fn new(settings: &Settings) -> Result<Self> {
        let open = |url| SegmentTable::open(url, settings.store_call_limit()).map(Arc::new);
        let table = settings.segment_table_url().map(open).transpose()?;
        Ok(Self { table, registries: Mutex::default(), settings: settings.clone() })
    }

    pub fn range_source(&self) -> Option<Arc<dyn RangeSource>> {
        Some(self.table.clone()?)
    }

    /// The `worker-source` of a namespace, if this node has one for it.
    fn registry(&self, name: &str) -> Result<Option<Arc<Registry>>> {
        let Some(url) = self.settings.worker_source_url(name) else { return Ok(None) };
        let mut registries = self.registries.lock();
        if !registries.contains_key(name) {
            let registry = Registry::open(url, self.settings.store_call_limit())?;
            registries.insert(name.to_owned(), Arc::new(registry));
        }
        Ok(registries.get(name).cloned())
    }

    /// What this node's settings make of a namespace that it is asked to create.
    pub fn adapt(&self, name: &str, definition: Definition) -> Result<Definition> {
        match self.registry(name)?.filter(|_| definition.kind() == Kind::Snowflake) {
            Some(registry) => definition.with_origin(registry.origin()).checked(),
            None if self.settings.is_storeless() => Err(Entry::has_no_store(name)),
            None => match self.settings.worker_source_meant_for(name) {
                Some(other) if definition.kind() == Kind::Snowflake => refuse!(
                    InvalidInput,
                    "worker-source is set for `{other}`, and not for `{name}`, whose workers would \
                     then be the old generator's too; spell both names alike"
                ),
                _ => Ok(definition),
            },
        }
    }

    /// A source that is set for a namespace which does not exist may be meant for this one.
    pub async fn warn_of_unused_sources(&self, ledger: &Ledger, name: &str, new: &Definition) {
        if !new.may_meet_another_generator() {
            return;
        }
        for other in self.settings.names_with_worker_source() {
            let found = ledger.namespaces.get(&other).await;
            if found.is_err_and(|why| why.kind() == ErrorKind::UnknownNamespace) {
                tracing::warn!(
                    "worker-source is set for `{other}`, which does not exist, and not for \
                     `{name}`; if it is meant for `{name}`, IDs can repeat: delete `{name}`, \
                     correct the name in the settings, and create it again"
                );
            }
        }
    }

    /// Records which server a new namespace's table of workers is on. If that is away, the first
    /// node does.
    pub async fn note_creation(&self, ledger: &Ledger, name: &str, definition: &Definition) {
        if let (Kind::Snowflake, Ok(Some(registry))) = (definition.kind(), self.registry(name))
            && matches!(*registry, Registry::Table(_))
            && let Err(cause) = identity::adopt(&registry, ledger, name).await
        {
            tracing::warn!(namespace = name, "worker-source could not be checked: {cause}");
        }
    }

    /// For `recover`: each table of workers that this node is given is the right one from now on.
    pub async fn follow_moved_tables(&self, ledger: &Ledger) -> Result<()> {
        if !self.settings.has_worker_source() {
            return Ok(());
        }
        for name in ledger.client.list(FAILOVER).await? {
            if let Some(Registry::Table(table)) = self.registry(&name)?.as_deref()
                && ledger.namespaces.get(&name).await?.namespace.definition.origin().place()
                    == Some(&table.place())
            {
                known_server::follow(table, ledger, &name).await?;
            }
        }
        Ok(())
    }

    pub async fn close(&self) {
        if let Some(table) = &self.table {
            table.close().await;
        }
        let registries: Vec<_> = self.registries.lock().values().cloned().collect();
        for registry in registries {
            registry.close().await;
        }
    }
}

impl WorkerSources for Interop {
    fn configured(&self, name: &str) -> Result<Option<Arc<dyn WorkerSource>>> {
        Ok(self.registry(name)?.map(|registry| registry as _))
    }
}

/// Names the setting that a refused URL came from.
fn in_setting(key: &'static str) -> impl Fn(Error) -> Error {
    move |cause| Error::new(cause.kind(), format!("{key}: {cause}"))
}

async fn within<T>(
    limit: Duration,
    address: &str,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::time::timeout(limit, call).await.unwrap_or_else(|_| {
        Err(error!(
            StoreUnavailable,
            "{address} did not answer within {} (store-timeout); see that it is up and can be reached",
            show_duration(limit)
        ))
    })
}
