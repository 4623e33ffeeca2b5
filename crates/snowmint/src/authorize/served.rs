//! The namespaces that remote nodes use. Their tokens may not put back a change that the store has
//! lost, so the server remembers each as it last served it, and does that for them.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use snowmint_core::Result;

use crate::{
    entry::Entry,
    ledger::{Ledger, put_back},
    lock::Mutex,
};

#[derive(Default)]
pub(super) struct Served {
    entries: Mutex<BTreeMap<String, Entry>>,
    /// How many changes of generation they have been put back after.
    changes: AtomicU64,
}

impl Served {
    pub fn remember(&self, entry: &Entry) {
        let (mut entries, name) = (self.entries.lock(), &entry.namespace.name);
        if entries.get(name).is_none_or(|known| {
            (known.deletions, known.version()) < (entry.deletions, entry.version())
        }) {
            entries.insert(name.clone(), entry.clone());
        }
    }

    /// Does nothing unless the generation has changed since it last did.
    pub async fn put_back(&self, ledger: &Ledger, changes: u64) -> Result<()> {
        if self.changes.load(Relaxed) < changes {
            let entries: Vec<_> = self.entries.lock().values().cloned().collect();
            put_back(ledger, &entries).await?;
            self.changes.fetch_max(changes, Relaxed);
        }
        Ok(())
    }
}
