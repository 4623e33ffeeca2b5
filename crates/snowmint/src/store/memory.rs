//! `memory:`, a store that lasts as long as its `Mint`. It is for tests.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Unbounded},
    sync::Arc,
};

use async_trait::async_trait;
use snowmint_core::{Result, refuse};

use super::{Fence, Finding, Lineage, Record, Severity, Store, fence::Fenceable};
use crate::{
    host::{Host, SystemHost},
    lock::{Mutex, MutexGuard},
};

/// It never comes back without its last writes, as it never comes back.
const LINEAGE: &str = "memory";

type Records = BTreeMap<String, Record>;

pub(super) fn open(rest: &str) -> Result<Arc<dyn Store>> {
    if !matches!(rest, "" | "//") {
        refuse!(InvalidInput, "nothing may follow `memory:` in the store's URL");
    }
    Ok(Arc::new(MemoryStore::default()))
}

/// Records and counters in this process's memory.
pub struct MemoryStore {
    records: Mutex<Records>,
    counters: Mutex<BTreeMap<String, i64>>,
    host: Arc<dyn Host>,
}

impl MemoryStore {
    /// An empty store that tells the time by `host`.
    pub fn on(host: Arc<dyn Host>) -> Self {
        Self { records: Mutex::default(), counters: Mutex::default(), host }
    }

    fn swap(
        &self,
        records: &mut Records,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Option<i64> {
        if records.get(key).map(|record| record.version) != expected {
            return None;
        }
        let version = expected.map_or(0, |version| version + 1);
        let record = Record { version, written_ms: self.clock_ms(), body: body.to_owned() };
        records.insert(key.to_owned(), record);
        Some(version)
    }

    fn sum(&self, counter: &str, count: i64, ceiling: i64) -> Option<i64> {
        self.counters.lock().get_mut(counter).and_then(|value| {
            *value = value.checked_add(count).filter(|&sum| sum <= ceiling)?;
            Some(*value)
        })
    }

    /// The records, if the fence holds. It then does for as long as they stay locked.
    fn within(&self, fence: &Fence) -> Result<MutexGuard<'_, Records>> {
        let records = self.records.lock();
        if fence.holds(LINEAGE, records.get(&fence.key).map(|record| &*record.body)) {
            Ok(records)
        } else {
            Err(fence.broken().at(&self.address()))
        }
    }

    fn clock_ms(&self) -> i64 {
        self.host.clock().wall_us / 1000
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::on(Arc::new(SystemHost))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn prepare(&self) -> Result<()> {
        Ok(())
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        let records = self.records.lock();
        Ok(keys.iter().map(|key| records.get(key).cloned()).collect())
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        Ok(self.swap(&mut self.records.lock(), key, expected, body))
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.records.lock().remove(key);
        Ok(())
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        let prefix = format!("{folder}/");
        let records = self.records.lock();
        let names = records.range(prefix.clone()..).map_while(|(key, _)| key.strip_prefix(&prefix));
        Ok(names.map(str::to_owned).collect())
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        Ok(self.sum(counter, count, ceiling))
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        let mut counters = self.counters.lock();
        let stored = counters.entry(counter.to_owned()).or_insert(value);
        *stored = value.max(*stored);
        Ok(())
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        Ok(self.counters.lock().get(counter).copied())
    }

    async fn list_counters(&self, folder: &str, after: &str) -> Result<Vec<(String, i64)>> {
        let (counters, prefix) = (self.counters.lock(), format!("{folder}/"));
        let later = counters.range((Excluded(format!("{prefix}{after}")), Unbounded));
        Ok(later
            .map_while(|(key, &value)| Some((key.strip_prefix(&prefix)?.to_owned(), value)))
            .collect())
    }

    async fn now_ms(&self) -> Result<i64> {
        Ok(self.clock_ms())
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        Ok(Some(Lineage { text: LINEAGE.to_owned(), timeline: 0 }))
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        Some(self.view(fence))
    }

    fn shares_clock(&self) -> bool {
        true
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        let finding = Finding::ok("durability", "`memory:` is forgotten when the process ends");
        Ok(vec![finding.flag(Severity::Warning, "outside tests, use a durable store")])
    }

    fn address(&self) -> String {
        "memory:".to_owned()
    }
}

#[async_trait]
impl Fenceable for MemoryStore {
    async fn read_within(&self, fence: &Fence, keys: &[String]) -> Result<Vec<Option<Record>>> {
        let records = self.within(fence)?;
        Ok(keys.iter().map(|key| records.get(key).cloned()).collect())
    }

    async fn write_within(
        &self,
        fence: &Fence,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>> {
        Ok(self
            .within(fence)
            .ok()
            .and_then(|mut records| self.swap(&mut records, key, expected, body)))
    }

    async fn add_within(
        &self,
        fence: &Fence,
        counter: &str,
        count: i64,
        ceiling: i64,
    ) -> Result<Option<i64>> {
        Ok(self.within(fence).ok().and_then(|_held| self.sum(counter, count, ceiling)))
    }

    async fn counter_within(&self, fence: &Fence, counter: &str) -> Result<Option<i64>> {
        self.within(fence).map(|_held| self.counters.lock().get(counter).copied())
    }
}
