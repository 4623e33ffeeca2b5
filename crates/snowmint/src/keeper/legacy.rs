//! Keeps up with other systems: the rows of their table, and heartbeats in their tree.

use std::time::Duration;

use futures_util::future::join;
use snowmint_core::{
    __private::DefinitionExt,
    Origin, Result,
    rules::{EventKind, Notice},
};
use tokio::time::sleep;

use super::Keeper;
use crate::{generator::Source, interop::Registry};

/// As often as Leaf's own heartbeat.
const INTERVAL: Duration = Duration::from_secs(3);

impl Keeper {
    pub(super) async fn keep_up_with_others(&self) {
        join(self.follow_table(), self.beat_in_trees()).await;
    }

    async fn follow_table(&self) {
        let Some(overlay) = &self.ledger.legacy.overlay else { return };
        let mut changed = Vec::new();
        loop {
            sleep(INTERVAL).await;
            // While the table cannot be read, what is in hand stays good, and refills tell why.
            changed.extend(overlay.changed().await.unwrap_or_default());
            changed.sort_unstable();
            changed.dedup();
            if self.read_again(&changed).await.is_ok() {
                changed.clear();
            }
        }
    }

    async fn beat_in_trees(&self) {
        while self.node.settings.has_worker_source() {
            sleep(INTERVAL).await;
            for source in self.directory.sources_from(0, usize::MAX) {
                // Like Leaf's, this heartbeat is for people to look at, and no ID depends on it.
                self.beat_in_tree(&source).await.ok();
            }
        }
    }

    async fn beat_in_tree(&self, source: &Source) -> Result<()> {
        let origin @ Origin::SharedWorkers { .. } = source.definition.origin() else {
            return Ok(());
        };
        let registry = self.ledger.legacy.registry_for(&source.name, origin)?;
        let (Some(Registry::Tree(tree)), Some(health)) = (registry.as_deref(), source.health(None))
        else {
            return Ok(());
        };
        let now = self.node.now();
        for worker in health.workers {
            if !tree.beat(worker, now.wall_us / 1000 + health.lead_ms.unwrap_or(0)).await? {
                // A tree that was made anew would give the same number to a Leaf node.
                source.start_over();
                let message =
                    format!("worker {worker} is gone from {}; claiming again", tree.address());
                self.node.record(
                    now,
                    Some(&source.name),
                    [Notice::new(EventKind::SlotLost, message)],
                );
            }
        }
        Ok(())
    }
}
