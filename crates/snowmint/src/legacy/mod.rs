//! Working beside Meituan Leaf and Baidu UidGenerator, and taking over from them.
//!
//! Their tables and trees only say which numbers are this node's. The ledger's rules apply to
//! those numbers as to any others.

mod findings;
mod import;
mod overlay;
mod segment_table;
mod tags;
mod tree;
mod worker_table;
mod workers;

use std::{collections::HashMap, ops::Range, sync::Arc, time::Duration};

pub(crate) use findings::findings;
pub use import::{Import, Progress, Step};
use overlay::Overlay;
pub(crate) use overlay::REFUSAL;
use parking_lot::Mutex;
pub use segment_table::Row;
use segment_table::SegmentTable;
use snowmint_core::{
    Definition, Error, Kind, Origin, Result, error, refuse, rules::Ranges, time::show_duration,
};
pub use tags::{namespace_of, tag_of};
pub(crate) use tree::Tree;
pub(crate) use workers::Registry;

use crate::{Mint, Settings, store::Store};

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

impl Mint {
    /// Every row of the `segment-table`, by tag, unless this node has no such table.
    #[doc(hidden)]
    pub async fn table_rows(&self) -> Result<Option<Vec<Row>>> {
        self.run(|keeper| async move {
            match &keeper.ledger.legacy.overlay {
                Some(overlay) => overlay.table.all_rows().await.map(Some),
                None => Ok(None),
            }
        })
        .await
    }

    /// A segment's ranges on this node and the size of the last, if the node has drawn from it.
    #[doc(hidden)]
    pub fn ranges_in_hand(&self, name: &str) -> Option<(Vec<Range<u64>>, u64)> {
        let source = self.keeper().ok()?.directory.source(name)?;
        source.with_hand(|hand| hand.state.supply.ranges().map(Ranges::outline))
    }
}

/// The URL of table `name` in the database at `database_url`.
pub fn table_url(database_url: &str, name: &str) -> String {
    let url = database_url.trim();
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    // Whatever would end the name early makes it invalid instead.
    format!("{}/{}{query}", path.trim_end_matches('/'), name.replace(['/', '?'], " "))
}

/// A `segment-table` that is only a name lies in the database at `url`, which is then no store.
pub(crate) fn locate_table(url: &str, settings: Settings) -> (String, Settings) {
    match settings.segment_table_url().filter(|table| !table.contains("://")) {
        Some(name) => {
            let table = table_url(url, name);
            ("memory:".to_owned(), settings.segment_table(&table).storeless())
        }
        None => (url.to_owned(), settings),
    }
}

/// Names the setting that a refused URL came from.
fn in_setting(key: &'static str) -> impl Fn(Error) -> Error {
    move |cause| Error::new(cause.kind(), format!("{key}: {cause}"))
}

/// The last two parts of a table's address, which are the same on every node.
fn table_place(address: &str) -> String {
    let start = address.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
    format!("table {}", &address[start..])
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
