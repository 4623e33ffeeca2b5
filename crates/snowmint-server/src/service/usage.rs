//! How much of each namespace is used up over all nodes, which only the store knows.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use snowmint::{__private::MintExt, FailoverPolicy, Snapshot, Status};
use tokio::{task::spawn_blocking, time::timeout};

use super::Service;
use crate::access::Caller;

/// How long after one refresh a scrape starts the next.
const INTERVAL: Duration = Duration::from_secs(30);
/// How many namespaces one refresh reads. More than that take turns.
const READ_AT_ONCE: usize = 32;
/// How long a scrape waits for a refresh. It is short, so that a scrape succeeds in an outage.
const WAIT: Duration = Duration::from_secs(1);

/// What the store last said of the namespaces in the metrics.
#[derive(Default)]
pub(super) struct UsageCache {
    refreshed: Option<Instant>,
    by_name: Arc<BTreeMap<String, Usage>>,
    /// Whether it granted nothing, under the policy `refuse`.
    awaits_recovery: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    read: Option<Instant>,
    pub slots: Option<u64>,
    pub slots_used: Option<u64>,
    pub ids_left: Option<u64>,
}

impl Service {
    pub async fn usage(self: &Arc<Self>) -> Arc<BTreeMap<String, Usage>> {
        let is_due = self.started().is_some() && {
            let refreshed = &mut self.usage.lock().refreshed;
            let is_due = refreshed.is_none_or(|refreshed| refreshed.elapsed() >= INTERVAL);
            *refreshed = if is_due { Some(Instant::now()) } else { *refreshed };
            is_due
        };
        if is_due {
            _ = timeout(WAIT, tokio::spawn(self.clone().refresh_usage())).await;
        }
        self.usage.lock().by_name.clone()
    }

    /// Whether the store answers, and grants nothing until an operator recovers it. Like
    /// [`usage`](Self::usage), which reads it, it may be late to say so.
    pub fn awaits_recovery(&self, snapshot: &Snapshot) -> bool {
        snapshot.store.problem.is_some() && self.usage.lock().awaits_recovery
    }

    /// After a failure, every namespace keeps its last figures.
    async fn refresh_usage(self: Arc<Self>) -> Option<()> {
        // A refusal fails the heartbeat, so while that succeeds there is no need to ask.
        let is_failing = self.started()?.store_health().problem.is_some();
        let awaits_recovery = is_failing && self.is_refusing().await;
        self.usage.lock().awaits_recovery = awaits_recovery;

        let service = self.clone();
        let (mut by_name, due) = spawn_blocking(move || service.plan_refresh()).await.ok()??;
        // One that cannot be read has no figures, and waits for its next turn.
        let read = Some(Instant::now());
        by_name.extend(due.iter().map(|name| (name.clone(), Usage { read, ..Usage::default() })));
        let statuses = self
            .read_store(&Caller::Anonymous, |mint| async move { Ok(mint.status_of(due).await?.0) });
        for Status { namespace, workers, workers_used, ids_left, .. } in statuses.await.ok()? {
            let usage = Usage { read, slots: workers, slots_used: workers_used, ids_left };
            by_name.insert(namespace.name, usage);
        }
        self.usage.lock().by_name = Arc::new(by_name);
        Some(())
    }

    /// The figures that are still wanted, and the names whose figures are oldest.
    fn plan_refresh(&self) -> Option<(BTreeMap<String, Usage>, Vec<String>)> {
        let known = self.usage.lock().by_name.clone();
        let wanted = self.snapshot_of_busy()?.namespaces.into_iter().map(|namespace| {
            let usage = known.get(&namespace.name).copied().unwrap_or_default();
            (namespace.name, usage)
        });
        let wanted: BTreeMap<_, _> = wanted.collect();
        let mut oldest: Vec<_> = wanted.iter().collect();
        oldest.sort_by_key(|(_, usage)| usage.read);
        let mut due: Vec<_> = oldest.iter().take(READ_AT_ONCE).map(|it| it.0.clone()).collect();
        due.sort_unstable();
        Some((wanted, due))
    }

    async fn is_refusing(&self) -> bool {
        let generation =
            self.store_status(&Caller::Anonymous).await.ok().and_then(|it| it.generation);
        generation.is_some_and(|it| it.awaits_recovery && it.policy == FailoverPolicy::Refuse)
    }
}
