//! The store's own side: `memory:`, and the ways in which a real database loses its contents.

use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use snowmint::{
    __private::store::{MemoryStore, Store},
    Result,
};
use tokio::time::{Instant, sleep_until};

use super::{Branches, Machine};

/// A request that changes the store. It is owned, since it may arrive after its sender has gone.
#[derive(Clone)]
pub(super) enum Change {
    Write { key: String, expected: Option<i64>, body: String },
    Delete { key: String },
    Add { key: String, count: i64, ceiling: i64 },
    Raise { key: String, value: i64 },
}

/// The store's record of one worker, read here without the library's help.
#[derive(Default, Deserialize)]
pub struct Slot {
    pub until: u64,
    pub holder: Option<Holder>,
}

#[derive(Deserialize)]
pub struct Holder {
    pub token: String,
}

impl Slot {
    pub(super) fn parse(body: &str) -> Self {
        serde_json::from_str(body).expect("a slot is JSON")
    }
}

pub struct Database {
    pub machine: Arc<Machine>,
    is_local: bool,
    primary: Mutex<Arc<MemoryStore>>,
    /// Every change so far, if a backup may be restored.
    log: Mutex<Option<Vec<Change>>>,
    branches: Mutex<Branches>,
    /// When the last of the late requests arrives.
    pub(super) last_arrival: Mutex<Instant>,
}

impl Database {
    pub(super) fn on(machine: Arc<Machine>, is_local: bool) -> Self {
        let primary = Mutex::new(Arc::new(MemoryStore::on(machine.clone())));
        let (log, branches) = Default::default();
        Self { machine, is_local, primary, log, branches, last_arrival: Mutex::new(Instant::now()) }
    }

    pub(super) fn is_local(&self) -> bool {
        self.is_local
    }

    pub(super) fn store(&self) -> Arc<MemoryStore> {
        self.primary.lock().clone()
    }

    /// The new version or sum, for a write or an addition that took effect.
    pub(super) fn apply(&self, change: &Change) -> Option<i64> {
        if let Some(log) = &mut *self.log.lock() {
            log.push(change.clone());
        }
        let store = self.store();
        match change {
            Change::Write { key, expected, body } => at_once(store.write(key, *expected, body)),
            Change::Add { key, count, ceiling } => at_once(store.add(key, *count, *ceiling)),
            Change::Delete { key } => at_once(store.delete(key).map(|done| done.map(|()| None))),
            Change::Raise { key, value } => {
                at_once(store.raise(key, *value).map(|done| done.map(|()| None)))
            }
        }
    }

    pub(super) fn slot(&self, key: String) -> Slot {
        let record = at_once(self.store().read(&[key])).pop().flatten();
        record.map(|record| Slot::parse(&record.body)).unwrap_or_default()
    }

    /// The slots of a namespace that were ever written.
    pub fn slots(&self, name: &str) -> Vec<Slot> {
        let workers = at_once(self.store().list(&format!("slots/{name}")));
        workers.iter().map(|worker| self.slot(format!("slots/{name}/{worker}"))).collect()
    }

    /// The latest time that any heartbeat is stamped with.
    pub(crate) fn last_heartbeat_ms(&self) -> i64 {
        let nodes = at_once(self.store().list("nodes"));
        let keys: Vec<_> = nodes.iter().map(|node| format!("nodes/{node}")).collect();
        let records = at_once(self.store().read(&keys));
        records.into_iter().flatten().map(|record| record.written_ms).max().unwrap_or(0)
    }

    /// Waits for every late request that is on its way.
    pub(crate) async fn late_requests_landed(&self) {
        let last_arrival = *self.last_arrival.lock();
        sleep_until(last_arrival).await;
        tokio::task::yield_now().await;
    }

    /// A counter's value, such as that of `ids/orders`.
    pub fn counter(&self, key: &str) -> Option<i64> {
        at_once(self.store().counter(key))
    }

    /// Makes backups possible. It must be called before any node starts.
    pub fn keep_log(&self) {
        *self.log.lock() = Some(Vec::new());
    }

    /// A point to [`restore`](Self::restore).
    pub fn back_up(&self) -> usize {
        self.log.lock().as_ref().expect("a log is kept").len()
    }

    /// Forgets every change since the backup.
    pub fn restore(&self, backup: usize) {
        let log = self.log.lock().replace(Vec::new()).expect("a log is kept");
        self.wipe();
        for change in &log[..backup] {
            self.apply(change);
        }
    }

    /// Forgets everything.
    pub fn wipe(&self) {
        *self.primary.lock() = Arc::new(MemoryStore::on(self.machine.clone()));
    }

    pub fn reach(&self, branch: &'static str, times: u64) {
        *self.branches.lock().entry(branch).or_default() += times;
    }

    pub fn branches(&self) -> Branches {
        self.branches.lock().clone()
    }
}

fn at_once<T>(call: impl Future<Output = Result<T>>) -> T {
    call.now_or_never().and_then(Result::ok).expect("`memory:` neither waits nor fails")
}
