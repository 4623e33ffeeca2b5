//! One database server: `memory:`, a lineage, and a log from which a lagging copy can be made.

use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use snowmint::{
    __private::{
        Reading,
        host::Host,
        store::{Fence, Lineage, MemoryStore, Record, Store},
    },
    Result,
};

use super::Machine;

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

pub(super) struct Server {
    pub store: MemoryStore,
    pub lineage: Lineage,
    clock: Arc<StampingClock>,
    /// Every change so far, with the time that it was stamped with, if a copy may be made.
    pub log: Mutex<Option<Vec<(Change, Reading)>>>,
}

/// The machine's clock, except during a change, whose stamp a copy must repeat.
struct StampingClock {
    machine: Arc<Machine>,
    stamp: Mutex<Option<Reading>>,
}

impl Host for StampingClock {
    fn clock(&self) -> Reading {
        self.stamp.lock().unwrap_or_else(|| self.machine.clock())
    }

    fn token(&self) -> Result<u128> {
        self.machine.token()
    }

    fn name(&self) -> String {
        self.machine.name()
    }
}

impl Server {
    pub fn new(machine: Arc<Machine>, lineage: Lineage) -> Self {
        let clock = Arc::new(StampingClock { machine, stamp: Mutex::default() });
        Self { store: MemoryStore::on(clock.clone()), lineage, clock, log: Mutex::default() }
    }

    /// A server that has only the first `count` of this one's changes.
    pub fn copy(&self, count: usize, lineage: Lineage) -> Self {
        let copy = Self::new(self.clock.machine.clone(), lineage);
        let log = self.log.lock().as_ref().expect("a log is kept")[..count].to_vec();
        for (change, stamp) in &log {
            *copy.clock.stamp.lock() = Some(*stamp);
            copy.carry_out(change);
        }
        (*copy.clock.stamp.lock(), *copy.log.lock()) = (None, Some(log));
        copy
    }

    pub fn holds(&self, fence: Option<&Fence>) -> bool {
        fence.is_none_or(|Fence { lineage, key, prefix }| {
            lineage.as_ref().is_none_or(|text| *text == self.lineage.text)
                && self.record(key).is_some_and(|record| record.body.starts_with(prefix))
        })
    }

    /// The new version or sum, for a write or an addition that took effect.
    pub fn apply(&self, change: &Change, fence: Option<&Fence>) -> Option<i64> {
        if matches!(change, Change::Write { .. } | Change::Add { .. }) && !self.holds(fence) {
            return None;
        }
        let Some(log) = &mut *self.log.lock() else { return self.carry_out(change) };
        let stamp = self.clock.clock();
        log.push((change.clone(), stamp));
        *self.clock.stamp.lock() = Some(stamp);
        let reply = self.carry_out(change);
        *self.clock.stamp.lock() = None;
        reply
    }

    fn carry_out(&self, change: &Change) -> Option<i64> {
        let store = &self.store;
        match change {
            Change::Write { key, expected, body } => at_once(store.write(key, *expected, body)),
            Change::Add { key, count, ceiling } => at_once(store.add(key, *count, *ceiling)),
            Change::Delete { key } => at_once(store.delete(key).map(|done| done.map(|()| None))),
            Change::Raise { key, value } => {
                at_once(store.raise(key, *value).map(|done| done.map(|()| None)))
            }
        }
    }

    pub fn record(&self, key: &str) -> Option<Record> {
        at_once(self.store.read(&[key.to_owned()])).pop().flatten()
    }

    pub fn slot(&self, key: &str) -> Slot {
        self.record(key).map(|record| Slot::parse(&record.body)).unwrap_or_default()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        at_once(self.store.list(folder))
    }

    pub fn counter(&self, key: &str) -> Option<i64> {
        at_once(self.store.counter(key))
    }
}

fn at_once<T>(call: impl Future<Output = Result<T>>) -> T {
    call.now_or_never().and_then(Result::ok).expect("`memory:` neither waits nor fails")
}
