//! Keeps up with the sources of ranges and of workers, which other systems change unannounced.

use std::time::Duration;

use snowmint_core::{
    __private::DefinitionExt,
    Origin, Result,
    rules::{EventKind, Notice},
};
use tokio::time::sleep;

use super::directory::Directory;
use crate::{issuer::Issuer, ledger::Ledger};

/// As often as Leaf's own heartbeat.
const INTERVAL: Duration = Duration::from_secs(3);
/// How many namespaces are compared with the range source each time. More than that take turns.
const COMPARED: usize = 1024;

/// Notices when one of the range source's namespaces is changed or removed.
pub(super) async fn follow_ranges(ledger: &Ledger, directory: &Directory) {
    let mut cursor = String::new();
    while ledger.shared.is_some() {
        sleep(INTERVAL).await;
        // While the source cannot be read, what is in hand stays good, and refills tell why.
        read_changed(ledger, directory, &mut cursor).await.ok();
    }
}

async fn read_changed(ledger: &Ledger, directory: &Directory, cursor: &mut String) -> Result<()> {
    let mut known = directory.next_shared(cursor, COMPARED);
    let current = ledger.namespaces.read_shared(known.iter().map(|it| &it.name)).await?;
    known.retain(|it| !matches!(current.get(&it.name), Some(Ok(now)) if *now == it.definition));
    let changed: Vec<_> = known.into_iter().map(|it| it.name).collect();
    directory.read_again(ledger, &changed).await
}

pub(super) async fn renew_workers(ledger: &Ledger, directory: &Directory) {
    while ledger.node.settings.has_worker_source() {
        sleep(INTERVAL).await;
        for issuer in directory.issuers_with_shared_workers() {
            // No ID depends on a renewal, so one that fails is only tried again.
            renew(ledger, &issuer).await.ok();
        }
    }
}

async fn renew(ledger: &Ledger, issuer: &Issuer) -> Result<()> {
    let origin @ Origin::SharedWorkers { .. } = issuer.definition.origin() else { return Ok(()) };
    let source = ledger.worker_sources.required(&issuer.name, origin)?;
    let Some((source, health)) = source.zip(issuer.health(None)) else { return Ok(()) };
    let id_time_ms = ledger.node.now().wall_us / 1000 + health.lead_ms.unwrap_or(0);
    for worker in health.workers {
        if !source.renew(worker, id_time_ms).await? {
            // The source has forgotten the worker, and may give it to a node of the other system.
            issuer.give_up_workers();
            let message =
                format!("worker {worker} is gone from {}; claiming again", source.address());
            ledger.node.report(Some(&issuer.name), Notice::new(EventKind::SlotLost, message));
        }
    }
    Ok(())
}
