//! Working beside Meituan Leaf and Baidu UidGenerator, and taking over from them.
//!
//! Their tables and trees only say which numbers are this node's. The ledger's rules apply to
//! those numbers as to any others.

mod findings;
mod import;
mod monitor;
mod overlay;
mod segment_table;
mod table;
mod tags;
mod tree;
mod worker_table;
mod workers;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub(crate) use findings::findings;
pub use import::{Import, Progress, Step};
use overlay::Overlay;
pub(crate) use overlay::REFUSAL;
use parking_lot::Mutex;
pub use segment_table::Row;
use segment_table::SegmentTable;
use snowmint_core::{
    __private::DefinitionExt, Definition, Error, Kind, Origin, Result, error, refuse,
    time::show_duration,
};
pub use table::table_url;
use table::{Table, named_table_url};
pub use tags::{namespace_of, tag_of};
pub(crate) use tree::Tree;
pub(crate) use workers::Registry;

use crate::{Settings, store::Store};

/// Leaf's own limit on a range.
const MAX_STEP: u64 = 1_000_000;

/// A node's connections to other systems.
pub(crate) struct Legacy {
    pub overlay: Option<Arc<Overlay>>,
    /// By namespace.
    registries: Mutex<HashMap<String, Arc<Registry>>>,
    settings: Settings,
}

impl Legacy {
    /// Lays the `segment-table`, if there is one, over `store`. Nothing is contacted.
    pub fn over(store: Arc<dyn Store>, settings: &Settings) -> Result<(Arc<dyn Store>, Self)> {
        let open = |url| SegmentTable::open(url, settings.store_call_limit());
        let table = settings.segment_table_url().map(open).transpose()?;
        let overlay = table.map(|table| Arc::new(Overlay::new(table, store.clone(), settings)));
        let store = overlay.clone().map_or(store, |overlay| overlay);
        Ok((store, Self { overlay, registries: Mutex::default(), settings: settings.clone() }))
    }

    /// The `worker-source` of a namespace, if this node has one for it.
    pub fn registry(&self, name: &str) -> Result<Option<Arc<Registry>>> {
        let Some(url) = self.settings.worker_source_url(name) else { return Ok(None) };
        let mut registries = self.registries.lock();
        if !registries.contains_key(name) {
            let registry = Registry::open(url, self.settings.store_call_limit())?;
            registries.insert(name.to_owned(), Arc::new(registry));
        }
        Ok(registries.get(name).cloned())
    }

    /// The registry that must pick this namespace's workers, unless the store's slots do.
    pub fn registry_for(&self, name: &str, origin: &Origin) -> Result<Option<Arc<Registry>>> {
        if origin.is_imported() {
            return Ok(None);
        }
        match (origin.place(), self.registry(name)?) {
            (None, None) => Ok(None),
            (_, Some(registry)) if registry.origin() == *origin => Ok(Some(registry)),
            (Some(place), None) => refuse!(
                InvalidInput,
                "namespace `{name}` takes its workers from {place}; give this node that URL as \
                 worker-source"
            ),
            (_, Some(registry)) => refuse!(
                InvalidInput,
                "worker-source is {}, and namespace `{name}` was created with {}, so IDs could \
                 repeat; correct the setting, or give it only to the namespace that it is for",
                registry.address(),
                origin.place().map_or("none".to_owned(), |place| format!("workers from {place}"))
            ),
        }
    }

    /// What this node's settings make of a namespace that it is asked to create.
    pub fn adapt(&self, name: &str, definition: Definition) -> Result<Definition> {
        match self.registry(name)?.filter(|_| definition.kind() == Kind::Snowflake) {
            Some(registry) => definition.with_origin(registry.origin()).checked(),
            None if self.settings.is_storeless() => refuse!(
                Conflict,
                "`{name}` cannot be created, since this node serves another system's namespaces \
                 and has no store of its own; insert a row into the table, or give it a store, \
                 with segment-table as a whole URL"
            ),
            None => Ok(definition),
        }
    }

    pub async fn close(&self) {
        let registries: Vec<_> = self.registries.lock().values().cloned().collect();
        for registry in registries {
            registry.close().await;
        }
    }
}

/// A `segment-table` that is only a name lies in the database at `url`, which is then no store.
pub(crate) fn locate_table(url: &str, settings: Settings) -> (String, Settings) {
    match settings.segment_table_url().and_then(|table| named_table_url(url, table)) {
        Some(table) => ("memory:".to_owned(), settings.segment_table(&table).storeless()),
        None => (url.to_owned(), settings),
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
