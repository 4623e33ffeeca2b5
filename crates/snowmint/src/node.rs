//! What all of one `Mint`'s parts share: its name, its time and its record of events.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
};

use fastrand::Rng;
use snowmint_core::{
    __private::StoreKey,
    Result,
    rules::{ClockWatch, EventKind, Notice, Reading},
    time::show_time,
};
use tokio::runtime::Handle;

use crate::{Event, Settings, boundary::Boundary, host::Host, lock::Mutex};

const EVENTS_KEPT: usize = 64;

pub(crate) struct Node {
    /// Random, and the name of the node's record in the store.
    pub id: String,
    /// For people: host, process and start.
    pub label: String,
    pub started_at_us: i64,
    pub settings: Settings,
    pub host: Arc<dyn Host>,
    /// Where store traffic and timers run.
    pub runtime: Handle,
    pub clock: Mutex<ClockWatch>,
    /// For spreading load, and never for uniqueness.
    pub rng: Mutex<Rng>,
    /// The store's key, once public IDs are known to depend on it. No other is used after that.
    pub key_in_use: OnceLock<StoreKey>,
    /// The store's clock minus elapsed time, as last heard. The true value is no lower.
    store_offset_us: AtomicI64,
    /// Held while a new scope is counted against a token.
    pub admitting: tokio::sync::Mutex<()>,
    /// That of each imported namespace, as it was at the last reservation.
    pub boundaries: Mutex<BTreeMap<String, Boundary>>,
    journal: Mutex<Journal>,
}

#[derive(Default)]
struct Journal {
    latest: VecDeque<Event>,
    counts: BTreeMap<EventKind, u64>,
}

impl Node {
    /// Must be called on the runtime that the node is to use.
    pub fn new(host: Arc<dyn Host>, settings: Settings, store_shares_clock: bool) -> Result<Self> {
        let now = host.clock();
        let started = show_time(now.wall_us / 1_000_000 * 1000);
        Ok(Self {
            id: format!("{:032x}", host.token()?),
            label: format!("{} pid {} since {started}", host.name(), std::process::id()),
            started_at_us: now.elapsed_us,
            clock: Mutex::new(ClockWatch::new(now, !store_shares_clock, settings.max_skew_us())),
            rng: Mutex::new(Rng::with_seed(host.token()? as u64)),
            store_offset_us: AtomicI64::new(now.wall_us - now.elapsed_us),
            key_in_use: OnceLock::new(),
            boundaries: Mutex::default(),
            journal: Mutex::default(),
            admitting: Default::default(),
            runtime: Handle::current(),
            settings,
            host,
        })
    }

    /// The time that IDs go by, and any step that the caller must [`record`](Self::record).
    pub fn read_clock(&self) -> (Reading, Option<Notice>) {
        // Read under the lock, so that readings arrive in order.
        let mut clock = self.clock.lock();
        clock.trust(self.host.clock())
    }

    /// The time that IDs go by.
    pub fn now(&self) -> Reading {
        let (now, step) = self.read_clock();
        self.record(now, None, step);
        now
    }

    pub fn uptime_us(&self) -> i64 {
        self.host.clock().elapsed_us - self.started_at_us
    }

    /// Takes in the store's clock, from a call that was sent at elapsed time `sent_at_us`.
    pub fn hear_store(&self, store_ms: i64, sent_at_us: i64) {
        let now = self.now();
        let midway_us = sent_at_us.midpoint(now.elapsed_us);
        let store_us = store_ms.clamp(0, 1 << 50) * 1000;
        self.store_offset_us.store(store_us - now.elapsed_us, Relaxed);
        let skew = self.clock.lock().hear_store(store_us, midway_us);
        self.record(now, None, skew);
    }

    /// The earliest that the store's clock can read at `now`.
    pub fn store_time_us(&self, now: Reading) -> i64 {
        now.elapsed_us + self.store_offset_us.load(Relaxed)
    }

    /// The time that a serial's period goes by. A store on this host's clock would follow a false jump.
    pub fn serial_time_us(&self, now: Reading) -> i64 {
        if self.clock.lock().store_has_own_clock() { self.store_time_us(now) } else { now.wall_us }
    }

    /// Logs and counts events. No lock may be held, since a log's subscriber may draw IDs.
    pub fn record(
        &self,
        now: Reading,
        namespace: Option<&str>,
        notices: impl IntoIterator<Item = Notice>,
    ) {
        for Notice { kind, size_us, message } in notices {
            let size_ms = size_us.map(|size_us| (size_us + 500).div_euclid(1000));
            tracing::warn!(event = kind.code(), namespace, size_ms, "{message}");
            let (unix_ms, namespace) = (now.wall_us / 1000, namespace.map(str::to_owned));
            let mut journal = self.journal.lock();
            *journal.counts.entry(kind).or_default() += 1;
            if journal.latest.len() == EVENTS_KEPT {
                journal.latest.pop_front();
            }
            journal.latest.push_back(Event { unix_ms, kind, namespace, size_ms, message });
        }
    }

    /// [`record`](Self::record), for one event that happens now.
    pub fn report(&self, namespace: Option<&str>, notice: Notice) {
        self.record(self.now(), namespace, [notice]);
    }

    /// Raises the alarm for a store that has lost writes it confirmed.
    pub fn report_lost_writes(&self, namespace: Option<&str>, seen: &str) {
        let message = format!(
            "the store has lost confirmed writes ({seen}), as after a restore or a fail-over. This \
             node repeats nothing, but that is best effort, and others may: run `snowmint advance` \
             past the highest ID in use"
        );
        self.report(namespace, Notice::new(EventKind::StoreWentBack, message));
    }

    /// Up to `most` of the latest events, the oldest first.
    pub fn events(&self, most: usize) -> Vec<Event> {
        let latest = &self.journal.lock().latest;
        latest.iter().skip(latest.len().saturating_sub(most)).cloned().collect()
    }

    pub fn event_counts(&self) -> BTreeMap<EventKind, u64> {
        self.journal.lock().counts.clone()
    }
}
