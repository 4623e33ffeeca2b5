//! `memory:`, a store that lasts as long as its `Mint`. It is for tests.

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use parking_lot::Mutex;
use snowmint_core::{Result, refuse};

use super::{Finding, Record, Severity, Store};
use crate::host::{Host, SystemHost};

pub(super) fn open(rest: &str) -> Result<Arc<dyn Store>> {
    if !matches!(rest, "" | "//") {
        refuse!(InvalidInput, "nothing may follow `memory:` in the store's URL");
    }
    Ok(Arc::new(MemoryStore::default()))
}

/// Records and counters in this process's memory.
pub struct MemoryStore {
    records: Mutex<BTreeMap<String, Record>>,
    counters: Mutex<BTreeMap<String, i64>>,
    host: Arc<dyn Host>,
}

impl MemoryStore {
    /// An empty store that tells the time by `host`.
    pub fn on(host: Arc<dyn Host>) -> Self {
        Self { records: Mutex::default(), counters: Mutex::default(), host }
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
        let mut records = self.records.lock();
        if records.get(key).map(|record| record.version) != expected {
            return Ok(None);
        }
        let version = expected.map_or(0, |version| version + 1);
        let record = Record { version, written_ms: self.clock_ms(), body: body.to_owned() };
        records.insert(key.to_owned(), record);
        Ok(Some(version))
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
        Ok(self.counters.lock().get_mut(counter).and_then(|value| {
            *value = value.checked_add(count).filter(|&sum| sum <= ceiling)?;
            Some(*value)
        }))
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

    async fn now_ms(&self) -> Result<i64> {
        Ok(self.clock_ms())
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
