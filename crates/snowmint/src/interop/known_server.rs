//! Tells a table of workers from a copy of it on another server, which has the same name and rows.

use snowmint_core::{Result, refuse, rules::Generation};

use super::worker_table::WorkerTable;
use crate::ledger::{
    Ledger,
    records::{FailoverRecord, GENERATION, KnownServer, failover_key},
};

const MAX_ADDRESSES: usize = 16;

/// Refuses a table that has neither an address nor the lineage of the one that `name` has used.
/// Otherwise returns what to [`remember`] of it.
pub(super) async fn check(table: &WorkerTable, ledger: &Ledger, name: &str) -> Result<KnownServer> {
    let (client, address) = (&ledger.client, table.address().to_owned());
    let lineage = table.lineage().await?.map(|lineage| lineage.text);
    let (_, generation) = client.read_or_default::<Generation>(GENERATION).await?;
    let (_, record) = client.read_or_default::<FailoverRecord>(&failover_key(name)).await?;
    let mut now = KnownServer { addresses: vec![address.clone()], lineage, gaps: generation.gaps };
    let Some(known) = record.worker_table else { return Ok(now) };

    // A server that has no lineage cannot be told from itself under another name.
    if known.addresses.contains(&address) || known.lineage == now.lineage {
        let others = known.addresses.into_iter().filter(|other| *other != address);
        now.addresses.extend(others.take(MAX_ADDRESSES - 1));
        now.addresses.sort_unstable();
    } else if known.gaps >= generation.gaps || !generation.is_recent(client.now_ms().await?) {
        refuse!(
            Conflict,
            "`{name}` has its workers from {}, and {address} is on another server, so IDs could \
             repeat; correct the host, or if the table has moved there for good, run `snowmint \
             recover` and start a node within an hour",
            known.addresses.join(" or ")
        );
    }
    Ok(now)
}

/// A remote node may not write this, and then goes by what others have written.
pub(super) async fn remember(server: KnownServer, ledger: &Ledger, name: &str) {
    let note = |record: &mut FailoverRecord| record.worker_table = Some(server.clone());
    if let Err(cause) = ledger.client.update(&failover_key(name), note).await {
        tracing::debug!(namespace = name, "the server of worker-source was not recorded: {cause}");
    }
}
