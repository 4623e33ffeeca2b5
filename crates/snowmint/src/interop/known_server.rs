//! Tells a table of workers from a copy of it elsewhere, which has the same name and rows.
//!
//! A fail-over keeps the table's address, and another name for its host keeps its server. A table
//! that has neither is another. Its lineage would not do, since a copy can have the same.

use snowmint_core::{Result, refuse};

use super::worker_table::WorkerTable;
use crate::ledger::{
    Ledger,
    records::{FailoverRecord, KnownServer, failover_key},
};

const MAX_ADDRESSES: usize = 16;

/// Refuses a table that is not the one that `name` has used. Otherwise returns what to [`remember`].
pub(super) async fn check(table: &WorkerTable, ledger: &Ledger, name: &str) -> Result<KnownServer> {
    let (mut now, known) = (table.server().await?, known(ledger, name).await?);
    let Some(known) = known else { return Ok(now) };
    if !is_same(&known, &now) {
        refuse!(
            Conflict,
            "`{name}` has its workers from {}, and {} is on another server or in another schema, \
             so IDs could repeat; correct the URL, or if the table has moved there for good, run \
             `snowmint recover` with that worker-source",
            known.addresses.join(" or "),
            now.addresses.concat()
        );
    }
    now.addresses.extend(known.addresses.into_iter().take(MAX_ADDRESSES - 1));
    now.addresses.sort_unstable();
    now.addresses.dedup();
    Ok(now)
}

/// A remote node may not write this, and then goes by what others have written.
pub(super) async fn remember(server: KnownServer, ledger: &Ledger, name: &str) -> Result<()> {
    let note = |record: &mut FailoverRecord| record.worker_table = Some(server.clone());
    ledger.client.update(&failover_key(name), note).await.map(drop)
}

/// Takes an operator's word that the table has moved.
pub(super) async fn follow(table: &WorkerTable, ledger: &Ledger, name: &str) -> Result<()> {
    let Some(known) = known(ledger, name).await? else { return Ok(()) };
    let now = table.server().await?;
    if !is_same(&known, &now) {
        let (from, to) = (known.addresses.join(" or "), now.addresses.concat());
        remember(now, ledger, name).await?;
        tracing::warn!("`{name}` now has its workers from {to}, and no longer from {from}");
    }
    Ok(())
}

async fn known(ledger: &Ledger, name: &str) -> Result<Option<KnownServer>> {
    let (_, record) = ledger.client.read_or_default::<FailoverRecord>(&failover_key(name)).await?;
    Ok(record.worker_table)
}

fn is_same(known: &KnownServer, now: &KnownServer) -> bool {
    known.instance == now.instance || now.addresses.iter().any(|it| known.addresses.contains(it))
}
