//! The store's own side: its primary server, and the ways in which a real one loses its contents.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use snowmint::__private::store::Lineage;
use tokio::time::{Instant, sleep_until};

use super::{
    Branches, Machine,
    server::{Change, Server, Slot},
};

/// What a server that takes over can tell of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// How many there were, as PostgreSQL's timeline does.
    Counted,
    /// Only that it is another, as with MySQL.
    Uncounted,
}

pub struct Database {
    pub machine: Arc<Machine>,
    is_local: bool,
    primary: Mutex<Arc<Server>>,
    branches: Mutex<Branches>,
    /// When the last of the late requests arrives.
    pub(super) last_arrival: Mutex<Instant>,
}

impl Database {
    pub(super) fn on(machine: Arc<Machine>, is_local: bool) -> Self {
        let lineage = Lineage { text: "server".to_owned(), timeline: 0 };
        let primary = Mutex::new(Arc::new(Server::new(machine.clone(), lineage)));
        let last_arrival = Mutex::new(Instant::now());
        Self { machine, is_local, primary, branches: Mutex::default(), last_arrival }
    }

    pub(super) fn is_local(&self) -> bool {
        self.is_local
    }

    pub(super) fn primary(&self) -> Arc<Server> {
        self.primary.lock().clone()
    }

    /// The slots of a namespace that were ever written.
    pub fn slots(&self, name: &str) -> Vec<Slot> {
        let server = self.primary();
        let workers = server.list(&format!("slots/{name}"));
        workers.iter().map(|worker| server.slot(&format!("slots/{name}/{worker}"))).collect()
    }

    /// A record's JSON, or null.
    pub fn record(&self, key: &str) -> Value {
        let parse = |body: String| serde_json::from_str(&body).expect("a record is JSON");
        self.primary().record(key).map_or(Value::Null, |record| parse(record.body))
    }

    /// The latest time that any heartbeat is stamped with.
    pub(crate) fn last_heartbeat_ms(&self) -> i64 {
        let server = self.primary();
        let nodes = server.list("nodes").into_iter();
        let records = nodes.filter_map(|node| server.record(&format!("nodes/{node}")));
        records.map(|record| record.written_ms).max().unwrap_or(0)
    }

    /// Waits for every late request that is on its way.
    pub(crate) async fn late_requests_landed(&self) {
        let last_arrival = *self.last_arrival.lock();
        sleep_until(last_arrival).await;
        tokio::task::yield_now().await;
    }

    /// A counter's value, such as that of `ids/orders`.
    pub fn counter(&self, key: &str) -> Option<i64> {
        self.primary().counter(key)
    }

    /// Makes backups possible. It must be called before any node starts.
    pub fn keep_log(&self) {
        *self.primary().log.lock() = Some(Vec::new());
    }

    /// A point to [`restore`](Self::restore) or [`fail_over`](Self::fail_over) to.
    pub fn back_up(&self) -> usize {
        self.primary().log.lock().as_ref().expect("a log is kept").len()
    }

    /// The point just after the last write whose key and body `is_chosen` picks.
    pub fn after_last_write(&self, is_chosen: impl Fn(&str, &str) -> bool) -> usize {
        let is_write = |change: &Change| matches!(change, Change::Write { key, body, .. } if is_chosen(key, body));
        let server = self.primary();
        let log = server.log.lock();
        log.iter()
            .flatten()
            .collect::<Vec<_>>()
            .iter()
            .rposition(|(change, _)| is_write(change))
            .map_or(0, |index| index + 1)
    }

    /// Forgets every change since the backup, in a way that no lineage shows.
    pub fn restore(&self, backup: usize) {
        let old = self.primary();
        *self.primary.lock() = Arc::new(old.copy(backup, old.lineage.clone()));
    }

    /// Another server takes over, without the changes since the backup.
    pub fn fail_over(&self, backup: usize, promotion: Promotion) {
        let old = self.primary();
        let timeline = old.lineage.timeline + u64::from(promotion == Promotion::Counted);
        let lineage = Lineage { text: format!("{}.next", old.lineage.text), timeline };
        *self.primary.lock() = Arc::new(old.copy(backup, lineage));
    }

    /// Returns a function that makes today's primary the primary again, as it then is.
    pub fn way_back(&self) -> impl Fn() + '_ {
        let server = self.primary();
        move || *self.primary.lock() = server.clone()
    }

    /// Forgets everything.
    pub fn wipe(&self) {
        let lineage = self.primary().lineage.clone();
        *self.primary.lock() = Arc::new(Server::new(self.machine.clone(), lineage));
    }

    pub fn reach(&self, branch: &'static str, times: u64) {
        *self.branches.lock().entry(branch).or_default() += times;
    }

    pub fn branches(&self) -> Branches {
        self.branches.lock().clone()
    }
}
