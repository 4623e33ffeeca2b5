//! How this node is doing.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Serialize;
use snowmint::{ErrorKind, FailoverPolicy, NamespaceHealth, Snapshot, Status};
use tokio::time::timeout;
use utoipa::ToSchema;

use super::{Phase, Service, now_ms};
use crate::access::Caller;

/// How long the store's figures are used again before a scrape reads them afresh.
const USAGE_MAX_AGE: Duration = Duration::from_secs(30);
/// How long a scrape waits for fresh ones. It is short, so that a scrape succeeds in an outage.
const USAGE_WAIT: Duration = Duration::from_secs(1);

/// `ready` and `degraded` nodes issue IDs; a `degraded` one has a problem that it can ride out, or
/// that affects only some namespaces. `unavailable` and `draining` nodes should get no requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Readiness {
    Ready,
    Degraded,
    Unavailable,
    Draining,
}

impl Readiness {
    pub fn is_ready(self) -> bool {
        matches!(self, Self::Ready | Self::Degraded)
    }
}

/// What the store last said of the namespaces that this node has drawn from.
#[derive(Default)]
pub(super) struct UsageCache {
    refreshed: Option<Instant>,
    by_name: BTreeMap<String, Usage>,
    /// Whether it granted nothing, under the policy `refuse`.
    awaits_recovery: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub slots: Option<u64>,
    pub slots_used: Option<u64>,
    pub ids_left: Option<u64>,
}

/// Whether a namespace that fails while the store answers has simply run out, so that sending
/// callers to another node cannot help. Only Snowflake IDs depend on this node's clock and slots.
fn fails_on_every_node(namespace: &NamespaceHealth) -> bool {
    namespace.end_ms.is_none_or(|end_ms| end_ms <= now_ms() + namespace.lead_ms.unwrap_or(0))
}

impl Service {
    pub fn readiness(&self) -> Readiness {
        if self.phase() != Phase::Serving {
            return Readiness::Draining;
        }
        let Snapshot { store, mut namespaces, .. } = self.mint.snapshot();
        namespaces.retain(|namespace| !namespace.is_retired);
        let can_issue = |namespace: &NamespaceHealth| namespace.problem.is_none();
        if store.problem.is_none() && namespaces.iter().all(can_issue) {
            return Readiness::Ready;
        }
        let is_same_on_every_node =
            store.problem.is_none() && namespaces.iter().all(fails_on_every_node);
        if is_same_on_every_node || namespaces.iter().any(can_issue) {
            Readiness::Degraded
        } else {
            Readiness::Unavailable
        }
    }

    /// This node's state, without the namespaces that the caller's token does not cover.
    pub fn snapshot(&self, caller: &Caller) -> Snapshot {
        let mut snapshot = self.mint.snapshot();
        snapshot.namespaces.retain(|namespace| caller.sees(&namespace.name));
        caller.retain_visible(&mut snapshot.events);
        snapshot
    }

    pub fn connections(&self) -> usize {
        self.max_connections as usize - self.connection_permits.available_permits()
    }

    /// How much of each namespace is used up, over all nodes.
    pub async fn usage(self: &Arc<Self>) -> BTreeMap<String, Usage> {
        let is_due = {
            let refreshed = &mut self.usage.lock().refreshed;
            let is_due = refreshed.is_none_or(|refreshed| refreshed.elapsed() >= USAGE_MAX_AGE);
            *refreshed = if is_due { Some(Instant::now()) } else { *refreshed };
            is_due
        };
        if is_due {
            _ = timeout(USAGE_WAIT, tokio::spawn(self.clone().refresh_usage())).await;
        }
        self.usage.lock().by_name.clone()
    }

    /// Whether the store answers, and grants nothing until an operator recovers it. Like
    /// [`usage`](Self::usage), which reads it, it may be late to say so.
    pub fn awaits_recovery(&self, snapshot: &Snapshot) -> bool {
        snapshot.store.problem.is_some() && self.usage.lock().awaits_recovery
    }

    async fn refresh_usage(self: Arc<Self>) {
        let Snapshot { store, namespaces, .. } = self.mint.snapshot();
        // A refusal fails the heartbeat, so while that succeeds there is no need to ask.
        let awaits_recovery = store.problem.is_some() && self.is_refusing().await;
        self.usage.lock().awaits_recovery = awaits_recovery;
        for NamespaceHealth { name, .. } in namespaces {
            match self.read_store(self.mint.status_async(&name)).await {
                Ok(Status { workers: slots, workers_used: slots_used, ids_left, .. }) => {
                    self.usage.lock().by_name.insert(name, Usage { slots, slots_used, ids_left });
                }
                // The other reads would fail too, so every namespace keeps its last figures.
                Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => return,
                // Only this namespace cannot be read.
                Err(_) => _ = self.usage.lock().by_name.remove(&name),
            }
        }
    }

    async fn is_refusing(&self) -> bool {
        let status = self.read_store(self.mint.store_status_async()).await;
        let generation = status.ok().and_then(|status| status.generation);
        generation.is_some_and(|it| it.awaits_recovery && it.policy == FailoverPolicy::Refuse)
    }
}
