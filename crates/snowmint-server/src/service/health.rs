//! How this node is doing.

use serde::Serialize;
use snowmint::{__private::MintExt, NamespaceHealth, Snapshot};
use utoipa::ToSchema;

use super::{Phase, Service, now_ms};
use crate::access::Caller;

/// The namespaces that a node uses first are in its metrics even while they are idle.
const ALWAYS_IN_METRICS: usize = 1000;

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

/// Whether a namespace that fails while the store answers has simply run out, so that sending
/// callers to another node cannot help. Only Snowflake IDs depend on this node's clock and slots.
fn fails_on_every_node(namespace: &NamespaceHealth) -> bool {
    namespace.end_ms.is_none_or(|end_ms| end_ms <= now_ms() + namespace.lead_ms.unwrap_or(0))
}

impl Service {
    pub fn readiness(&self) -> Readiness {
        if self.phase() >= Phase::Draining {
            return Readiness::Draining;
        }
        let Some(mint) = self.started() else { return Readiness::Unavailable };
        let Snapshot { store, mut namespaces, .. } = mint.snapshot_of_sample();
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

    /// This node's state once it has started, without most of its idle namespaces.
    pub fn snapshot_of_busy(&self) -> Option<Snapshot> {
        Some(self.started()?.snapshot_of_some(ALWAYS_IN_METRICS, &self.generators.busy()))
    }
}

/// Leaves out the namespaces that the caller's token does not cover.
pub(crate) fn visible(caller: &Caller, mut snapshot: Snapshot) -> Snapshot {
    snapshot.namespaces.retain(|namespace| caller.sees(&namespace.name));
    caller.retain_visible(&mut snapshot.events);
    snapshot
}
