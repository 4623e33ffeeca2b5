//! Whether a registry is the one that a namespace has its workers from.
//!
//! An origin names no host, so two tables or trees of one name look alike to it. What tells them
//! apart is the mark on this store's entries, whether the workers in use were ever handed out, and for
//! a table, its server.

use snowmint_core::{Result, refuse};

use super::{Registry, known_server};
use crate::ledger::{
    Ledger,
    records::{KnownServer, slot_folder},
};

/// For a namespace that still takes each worker from `registry`.
pub(super) async fn check_shared(
    registry: &Registry,
    ledger: &Ledger,
    name: &str,
) -> Result<Option<KnownServer>> {
    check_entries(registry, ledger, name).await?;
    match registry {
        Registry::Table(table) => known_server::check(table, ledger, name).await.map(Some),
        Registry::Tree(_) => Ok(None),
    }
}

/// [`check_shared`], for a node that is about to use `registry`.
pub(super) async fn adopt(registry: &Registry, ledger: &Ledger, name: &str) -> Result<()> {
    if let Some(server) = check_shared(registry, ledger, name).await? {
        known_server::remember(server, ledger, name).await.ok();
    }
    Ok(())
}

async fn check_entries(registry: &Registry, ledger: &Ledger, name: &str) -> Result<()> {
    let owner = Registry::owner(ledger.store_id(), name);
    if registry.has_entry_of(&owner).await? {
        return Ok(());
    }
    let slots = ledger.client.list(&slot_folder(name)).await?;
    let Some(worker) = slots.iter().filter_map(|slot| slot.parse().ok()).max() else {
        return Ok(());
    };
    let is_other = registry.next().await? <= worker || registry.has_worker(worker).await?;
    // Another node may have registered, and claimed its slot, since the first look.
    if is_other && !registry.has_entry_of(&owner).await? {
        return refuse_other(registry, name, worker);
    }
    Ok(())
}

/// For a namespace to which an import gave the workers from `first` to `last`.
pub(super) async fn check_imported(
    registry: &Registry,
    ledger: &Ledger,
    name: &str,
    first: u64,
    last: u64,
) -> Result<()> {
    let owner = Registry::owner(ledger.store_id(), name);
    if registry.next().await? <= last {
        return refuse_other(registry, name, last);
    }
    // Workers that were declared gone keep their old entries, and always come with a floor.
    if !registry.has_entry_of(&owner).await?
        && registry.has_worker(last).await?
        && ledger.namespaces.get(name).await?.namespace.floor.is_none()
    {
        return refuse_other(registry, name, last);
    }
    let now_ms = ledger.node.now().wall_us / 1000;
    let beats = registry.strangers(&owner, first..=last).await?;
    if let Some(beat) = beats.iter().find(|beat| beat.is_recent(now_ms)) {
        refuse!(
            Conflict,
            "`{name}` uses workers {first} to {last}, and {} of {} is running on one, so IDs may \
             repeat; stop that node, and remove its child",
            beat.child.name,
            registry.address()
        );
    }
    Ok(())
}

fn refuse_other(registry: &Registry, name: &str, worker: u64) -> Result<()> {
    refuse!(
        Conflict,
        "{} has not set worker {worker} aside for `{name}`, so it is another one of the same name, \
         or was emptied, and IDs could repeat; correct the host, or bring its entries back, or \
         start a new namespace or store for it",
        registry.address()
    )
}
