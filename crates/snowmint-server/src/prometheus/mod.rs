//! The page at `/metrics`. docs/monitoring.md lists what is on it.

mod page;

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use page::{Durations, Page};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, prometheus_text},
    registry::Registry,
};
use snowmint::{
    __private::EventKindExt, EventKind, Mint, NamespaceHealth, Result, Snapshot, StoreHealth,
};

use crate::{
    access::Caller,
    metrics::{LATENCY_BOUNDS_US, Metrics, Protocol},
    service::{Service, Usage, now_ms, visible},
};

/// Each scrape has a registry of its own, since a token sees only its namespaces.
pub(crate) async fn render(
    service: &Arc<Service>,
    caller: &Caller,
    has_idle: bool,
) -> Result<String> {
    let (usage, scraped, reader) = (service.usage().await, service.clone(), caller.clone());
    let write = move || {
        let snapshot = if has_idle {
            scraped.started().map(Mint::snapshot)
        } else {
            scraped.snapshot_of_busy()
        };
        let snapshot = snapshot.map(|snapshot| visible(&reader, snapshot));
        let mut registry = Registry::with_prefix("snowmint");
        registry.register_collector(Box::new(Scrape { service: scraped, snapshot, usage }));
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = prometheus_text::encode(&mut text, &registry);
        text
    };
    service.report(caller, write).await
}

struct Scrape {
    service: Arc<Service>,
    /// There is none while the node starts.
    snapshot: Option<Snapshot>,
    usage: Arc<BTreeMap<String, Usage>>,
}

impl fmt::Debug for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let page = &mut Page(encoder);
        server(page, &self.service)?;
        requests(page, &self.service.metrics)?;
        let is_up = self.snapshot.as_ref().is_some_and(|it| it.store.problem.is_none());
        page.gauge("store_up", "Whether the store answers.", u32::from(is_up))?;
        let Some(snapshot) = &self.snapshot else { return Ok(()) };
        node(page, snapshot)?;
        store(page, &snapshot.store)?;
        recovery(page, &self.service, snapshot)?;
        namespaces(page, &snapshot.namespaces, &self.usage)
    }
}

fn server(page: &mut Page, service: &Service) -> fmt::Result {
    let is_ready = service.readiness().is_ready();
    page.gauge("ready", "Whether /readyz answers 200.", u32::from(is_ready))?;
    page.gauge("connections", "Open connections.", service.connections())?;
    page.gauge("max_connections", "The most that may be open.", service.max_connections)?;
    let is_stale = u32::from(service.has_stale_files());
    page.gauge("reload_failing", "Whether changed tokens or TLS files cannot be used.", is_stale)
}

fn node(page: &mut Page, snapshot: &Snapshot) -> fmt::Result {
    let version = env!("CARGO_PKG_VERSION");
    let info = [("version", version), ("holder", &snapshot.node), ("store", &snapshot.store.id)];
    page.gauges("info", "The node's version and label, and its store's identity.", [(info, 1)])?;
    let count = |kind| snapshot.event_counts.get(&kind).copied().unwrap_or(0);
    let events = EventKind::all().iter().map(|&kind| ([("kind", kind.code())], count(kind)));
    page.counters("events", "Clock events and other alarms.", events)
}

fn requests(page: &mut Page, metrics: &Metrics) -> fmt::Result {
    let by_protocol = || Protocol::ALL.iter().map(|p| [("protocol", p.name())]).zip(&metrics.draws);
    let latency = by_protocol().map(|(labels, draws)| {
        let counts = draws.buckets.each_ref().map(|bucket| bucket.load(Relaxed));
        let buckets = LATENCY_BOUNDS_US.into_iter().zip(counts).collect();
        let sum_seconds = draws.total_ns.load(Relaxed) as f64 / 1e9;
        (labels, Durations { buckets, count: counts.iter().sum(), sum_seconds })
    });
    page.histograms("draw_duration_seconds", "Time to get a request's IDs.", latency)?;
    let failures = by_protocol().map(|(labels, draws)| (labels, draws.failures.load(Relaxed)));
    page.counters("draw_failures", "Valid requests for IDs that failed.", failures)?;
    let refusals =
        metrics.refusals.lock().clone().into_iter().map(|((protocol, code), count)| {
            ([("protocol", protocol.name()), ("code", code)], count)
        });
    page.counters("refusals", "Requests of any kind that were refused.", refusals)
}

fn store(page: &mut Page, store: &StoreHealth) -> fmt::Result {
    let skew = seconds(store.skew_ms);
    page.gauge("clock_skew_seconds", "How far this node's clock is ahead of the store's.", skew)?;
    page.counters("store_failures", "Calls to the store that failed.", [([], store.failures)])?;
    let calls = Durations {
        buckets: store.latency_buckets.clone(),
        count: store.calls,
        sum_seconds: store.latency_sum_us as f64 / 1e6,
    };
    page.histograms("store_duration_seconds", "Time that calls to the store took.", [([], calls)])
}

fn recovery(page: &mut Page, service: &Service, snapshot: &Snapshot) -> fmt::Result {
    let generation = snapshot.store.generation.unwrap_or(0);
    page.gauge("store_generation", "A number that rises with each recovery.", generation)?;
    let is_awaited = u32::from(service.awaits_recovery(snapshot));
    page.gauge("store_awaits_recovery", "Whether grants wait for `snowmint recover`.", is_awaited)
}

/// The label is not `namespace`, which Kubernetes' service discovery sets on every target.
fn namespaces(
    page: &mut Page,
    all: &[NamespaceHealth],
    usage: &BTreeMap<String, Usage>,
) -> fmt::Result {
    let issued = all.iter().map(|n| ([("name", &*n.name)], n.issued));
    page.counters("ids_issued", "IDs that this node has issued.", issued)?;

    let mut gauge = |name, help, value: &dyn Fn(&NamespaceHealth) -> Option<f64>| {
        let active = all.iter().filter(|namespace| !namespace.is_retired);
        page.gauges(name, help, active.filter_map(|n| Some(([("name", &*n.name)], value(n)?))))
    };
    let now_ms = now_ms();
    gauge("namespace_ready", "Whether this node can issue the namespace's IDs now.", &|n| {
        Some(n.problem.is_none().into())
    })?;
    gauge("lead_seconds", "How far ID time is ahead of the clock.", &|n| n.lead_ms.map(seconds))?;
    gauge("time_in_hand_seconds", "How long the node's grant lasts without the store.", &|n| {
        n.time_in_hand_ms.map(seconds)
    })?;
    gauge("ids_in_hand", "Numbers that the node has reserved and not yet issued.", &|n| {
        n.ids_in_hand.map(|ids| ids as f64)
    })?;
    gauge("on_fallback", "Whether IDs come from the fallback counter.", &|n| {
        n.end_ms.map(|_| n.is_on_fallback.into())
    })?;
    gauge("layout_remaining_seconds", "Time until the layout's last tick.", &|n| {
        n.end_ms.map(|end_ms| seconds(end_ms - now_ms).round())
    })?;
    gauge("slots", "Worker identities that the layout has.", &|n| {
        Some(usage.get(&n.name)?.slots? as f64)
    })?;
    gauge("slots_used", "Worker identities in use, over all nodes.", &|n| {
        Some(usage.get(&n.name)?.slots_used? as f64)
    })?;
    gauge("ids_left", "Numbers that no node has reserved yet.", &|n| {
        Some(usage.get(&n.name)?.ids_left? as f64)
    })
}

fn seconds(ms: i64) -> f64 {
    ms as f64 / 1000.0
}
