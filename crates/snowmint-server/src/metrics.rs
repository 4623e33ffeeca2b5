//! What the server counts. The library's own figures come from its snapshot, at each scrape.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use parking_lot::Mutex;

use crate::refusal::{Answer, Reason};

/// Upper bounds, in microseconds. A draw from what the node holds falls in the first.
pub(crate) const LATENCY_BOUNDS_US: [u64; 8] =
    [10, 100, 1000, 5000, 25_000, 100_000, 1_000_000, 5_000_000];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protocol {
    Http,
    Grpc,
    Resp,
}

impl Protocol {
    pub const ALL: [Self; 3] = [Self::Http, Self::Grpc, Self::Resp];

    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Grpc => "grpc",
            Self::Resp => "resp",
        }
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub draws: [Draws; Protocol::ALL.len()],
    pub refusals: Mutex<BTreeMap<(Protocol, &'static str), u64>>,
}

#[derive(Default)]
pub(crate) struct Draws {
    /// How many fell within each bound and no lower one; the last is for those beyond them all.
    pub buckets: [AtomicU64; LATENCY_BOUNDS_US.len() + 1],
    pub total_ns: AtomicU64,
    pub failures: AtomicU64,
}

impl Metrics {
    /// Counts a request for IDs, and passes its outcome on.
    pub fn count_draw<T>(
        &self,
        protocol: Protocol,
        started: Instant,
        outcome: Answer<T>,
    ) -> Answer<T> {
        let draws = &self.draws[protocol as usize];
        let ns = started.elapsed().as_nanos() as u64;
        let bucket = LATENCY_BOUNDS_US.iter().take_while(|&&bound| ns > bound * 1000).count();
        draws.buckets[bucket].fetch_add(1, Relaxed);
        draws.total_ns.fetch_add(ns, Relaxed);
        if outcome.as_ref().is_err_and(|refusal| refusal.reason.is_unavailable()) {
            draws.failures.fetch_add(1, Relaxed);
        }
        outcome
    }

    pub fn count_refusal(&self, protocol: Protocol, reason: Reason) {
        *self.refusals.lock().entry((protocol, reason.code())).or_default() += 1;
    }
}
