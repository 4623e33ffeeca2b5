//! A store and a clock that go wrong when told to.

use std::{
    sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::SeqCst},
    thread,
    time::Duration,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use snowmint::{
    __private::{
        Reading, error,
        host::{Host, SystemHost},
        store::{MemoryStore, Record, Store},
    },
    Finding, Result,
};

#[derive(Default)]
pub struct Clock {
    pub offset_s: AtomicI64,
    /// How often the threads that serve connections have read it: once for each namespace they visit.
    pub readings: AtomicU64,
}

impl Host for Clock {
    fn clock(&self) -> Reading {
        if thread::current().name().is_some_and(|name| name.starts_with("serve-")) {
            self.readings.fetch_add(1, SeqCst);
        }
        let real = SystemHost.clock();
        Reading { wall_us: real.wall_us + self.offset_s.load(SeqCst) * 1_000_000, ..real }
    }

    fn token(&self) -> Result<u128> {
        SystemHost.token()
    }

    fn name(&self) -> String {
        "a\"} 1\nup{".into()
    }
}

#[derive(Default)]
pub struct FaultyStore {
    inner: MemoryStore,
    pub is_down: AtomicBool,
    /// While set, additions to a counter hang.
    pub is_stalling: AtomicBool,
    pub has_stalled: AtomicBool,
    /// The keys that were asked for while it was down.
    pub missed_reads: Mutex<Vec<String>>,
    /// While set, reads of namespaces hang.
    pub is_holding_lookups: AtomicBool,
    /// The keys of each read of namespaces.
    pub lookups: Mutex<Vec<Vec<String>>>,
    pub calls: AtomicU64,
}

impl FaultyStore {
    fn reach(&self) -> Result<&MemoryStore> {
        self.calls.fetch_add(1, SeqCst);
        let outage = || error!(StoreUnavailable, "the store is down");
        (!self.is_down.load(SeqCst)).then_some(&self.inner).ok_or_else(outage)
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn prepare(&self) -> Result<()> {
        self.reach()?.prepare().await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        if keys.iter().any(|key| key.starts_with("namespaces/")) {
            self.lookups.lock().push(keys.to_vec());
            while self.is_holding_lookups.load(SeqCst) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }
        self.reach()
            .inspect_err(|_| self.missed_reads.lock().extend_from_slice(keys))?
            .read(keys)
            .await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        self.reach()?.write(key, expected, body).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.reach()?.delete(key).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.reach()?.list(folder).await
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        while self.is_stalling.load(SeqCst) {
            self.has_stalled.store(true, SeqCst);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        self.reach()?.add(counter, count, ceiling).await
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        self.reach()?.raise(counter, value).await
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.reach()?.counter(counter).await
    }

    async fn now_ms(&self) -> Result<i64> {
        self.reach()?.now_ms().await
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        self.reach()?.inspect().await
    }

    fn address(&self) -> String {
        "faulty:".into()
    }
}
