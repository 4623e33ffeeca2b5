//! The page at `/metrics`. docs/monitoring.md lists what is on it.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use snowmint::{EventKind, NamespaceHealth, Snapshot, StoreHealth};

use super::{LATENCY_BOUNDS_US, Metrics, Protocol, exposition::Exposition};
use crate::{
    access::Caller,
    service::{Service, now_ms},
};

pub(crate) async fn render(service: &Arc<Service>, caller: &Caller) -> String {
    let usage = service.usage().await;
    let snapshot = service.snapshot(caller);
    let mut page = Exposition::default();
    node(&mut page, service, &snapshot);
    requests(&mut page, &service.metrics);
    store(&mut page, &snapshot.store);

    let mut issued = page.counter("ids_issued_total", "IDs that this node has issued.");
    for namespace in &snapshot.namespaces {
        issued.sample(&[("name", &namespace.name)], namespace.issued);
    }
    // The label is not `namespace`, which Kubernetes' service discovery sets on every target.
    let mut gauge = |name, help, value: &dyn Fn(&NamespaceHealth) -> Option<f64>| {
        let mut family = page.gauge(name, help);
        for namespace in snapshot.namespaces.iter().filter(|namespace| !namespace.is_retired) {
            if let Some(value) = value(namespace) {
                family.sample(&[("name", &namespace.name)], value);
            }
        }
    };
    let now_ms = now_ms();
    gauge("namespace_ready", "Whether this node can issue the namespace's IDs now.", &|n| {
        Some(n.problem.is_none().into())
    });
    gauge("lead_seconds", "How far ID time is ahead of the clock.", &|n| n.lead_ms.map(seconds));
    gauge("time_in_hand_seconds", "How long the node's grant lasts without the store.", &|n| {
        n.time_in_hand_ms.map(seconds)
    });
    gauge("ids_in_hand", "Numbers that the node has reserved and not yet issued.", &|n| {
        n.ids_in_hand.map(|ids| ids as f64)
    });
    gauge("on_fallback", "Whether IDs come from the fallback counter.", &|n| {
        n.end_ms.map(|_| n.is_on_fallback.into())
    });
    gauge("layout_remaining_seconds", "Time until the layout's last tick.", &|n| {
        n.end_ms.map(|end_ms| seconds(end_ms - now_ms).round())
    });
    gauge("slots", "Worker identities that the layout has.", &|n| {
        Some(usage.get(&n.name)?.slots? as f64)
    });
    gauge("slots_used", "Worker identities in use, over all nodes.", &|n| {
        Some(usage.get(&n.name)?.slots_used? as f64)
    });
    gauge("ids_left", "Numbers that no node has reserved yet.", &|n| {
        Some(usage.get(&n.name)?.ids_left? as f64)
    });
    page.0
}

fn node(page: &mut Exposition, service: &Service, snapshot: &Snapshot) {
    let version = env!("CARGO_PKG_VERSION");
    page.gauge("info", "The node's version and label, and its store's identity.").sample(
        &[("version", version), ("holder", &snapshot.node), ("store", &snapshot.store.id)],
        1,
    );
    page.gauge("ready", "Whether /readyz answers 200.")
        .sample(&[], u8::from(service.readiness().is_ready()));
    page.gauge("connections", "Open connections.").sample(&[], service.connections());
    page.gauge("max_connections", "The most that may be open.")
        .sample(&[], service.max_connections);
    page.gauge("reload_failing", "Whether changed tokens or TLS files could not be taken up.")
        .sample(&[], u8::from(service.has_stale_files()));
    let mut events = page.counter("events_total", "Clock events and other alarms.");
    for kind in EventKind::ALL {
        events.sample(&[("kind", kind.code())], snapshot.event_counts.get(&kind).unwrap_or(&0));
    }
}

fn requests(page: &mut Exposition, metrics: &Metrics) {
    let by_protocol = || Protocol::ALL.iter().map(|p| [("protocol", p.name())]).zip(&metrics.draws);
    let mut latency = page.histogram("draw_duration_seconds", "Time to get a request's IDs.");
    for (labels, draws) in by_protocol() {
        let counts = draws.buckets.each_ref().map(|bucket| bucket.load(Relaxed));
        let (count, sum) = (counts.iter().sum(), draws.total_ns.load(Relaxed) as f64 / 1e9);
        latency.distribution(&labels, LATENCY_BOUNDS_US.into_iter().zip(counts), count, sum);
    }
    let mut failures = page.counter("draw_failures_total", "Valid requests for IDs that failed.");
    for (labels, draws) in by_protocol() {
        failures.sample(&labels, draws.failures.load(Relaxed));
    }
    let mut refusals = page.counter("refusals_total", "Requests of any kind that were refused.");
    for (&(protocol, code), count) in &*metrics.refusals.lock() {
        refusals.sample(&[("protocol", protocol.name()), ("code", code)], count);
    }
}

fn store(page: &mut Exposition, store: &StoreHealth) {
    page.gauge("store_up", "Whether the store answers.")
        .sample(&[], u8::from(store.problem.is_none()));
    page.gauge("clock_skew_seconds", "The distance between this node's clock and the store's.")
        .sample(&[], seconds(store.skew_ms));
    page.counter("store_failures_total", "Calls to the store that failed.")
        .sample(&[], store.failures);
    let (buckets, sum) = (store.latency_buckets.iter().copied(), store.latency_sum_us as f64 / 1e6);
    page.histogram("store_duration_seconds", "Time that calls to the store took.").distribution(
        &[],
        buckets,
        store.calls,
        sum,
    );
}

fn seconds(ms: i64) -> f64 {
    ms as f64 / 1000.0
}
