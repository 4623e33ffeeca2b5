//! Reports read from the store.

use pollster::block_on;
use snowmint_core::{ErrorKind, Id, Result, rules::Pool};

use super::{Mint, admin::checked, recovery::generation_status};
use crate::{
    Holding, Listing, Namespace, NodeStatus, Skipped, Status, StoreStatus, Unreadable,
    ledger::{
        Counter, Ledger,
        records::{FORMAT, FailoverRecord, Skip, failover_key},
    },
};

impl Mint {
    /// Every namespace that can be read, retired ones too, by name.
    ///
    /// [`list_all`](Self::list_all) also names those that cannot.
    pub fn list(&self) -> Result<Vec<Namespace>> {
        block_on(self.list_async())
    }

    /// [`list`](Self::list), without blocking.
    pub async fn list_async(&self) -> Result<Vec<Namespace>> {
        Ok(self.list_all_async().await?.namespaces)
    }

    /// Every namespace, with those whose record is damaged or too new set apart.
    pub fn list_all(&self) -> Result<Listing> {
        block_on(self.list_all_async())
    }

    /// [`list_all`](Self::list_all), without blocking.
    pub async fn list_all_async(&self) -> Result<Listing> {
        self.run(|keeper| async move {
            let mut listing = Listing::default();
            for (name, entry) in keeper.ledger.namespaces.all().await? {
                match entry {
                    Ok(entry) => listing.namespaces.push(entry.namespace),
                    Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => {
                        return Err(outage);
                    }
                    Err(why) => {
                        listing.unreadable.push(Unreadable { name, problem: why.to_string() })
                    }
                }
            }
            Ok(listing)
        })
        .await
    }

    /// Who holds what of a namespace, and how much of it is left.
    pub fn status(&self, name: &str) -> Result<Status> {
        block_on(self.status_async(name))
    }

    /// [`status`](Self::status), without blocking.
    pub async fn status_async(&self, name: &str) -> Result<Status> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let mut status = usage(ledger, ledger.namespaces.get(&name).await?.namespace).await?;
            for mut node in ledger.nodes.all_live().await?.into_values().map(|node| node.value) {
                status.nodes.extend(node.in_hand.remove(&name).map(|in_hand| Holding {
                    node: node.label,
                    time_in_hand_ms: in_hand.ms,
                    ids_in_hand: in_hand.ids,
                }));
            }
            status.nodes.sort_by(|a, b| a.node.cmp(&b.node));
            Ok(status)
        })
        .await
    }

    /// The store's identity and clock, and the nodes that use it now.
    pub fn store_status(&self) -> Result<StoreStatus> {
        block_on(self.store_status_async())
    }

    /// [`store_status`](Self::store_status), without blocking.
    pub async fn store_status_async(&self) -> Result<StoreStatus> {
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let mut nodes = Vec::new();
            for node in ledger.nodes.all_live().await?.into_values() {
                let events =
                    node.value.events.into_iter().flat_map(serde_json::from_value).collect();
                nodes.push(NodeStatus {
                    label: node.value.label,
                    seen_ms: node.written_ms,
                    events,
                });
            }
            nodes.sort_by(|a, b| a.label.cmp(&b.label));
            Ok(StoreStatus {
                address: ledger.address().to_owned(),
                id: ledger.store_id().to_owned(),
                format: FORMAT,
                // `check` names what is wrong with one that cannot be read.
                generation: generation_status(&keeper).await.ok().flatten(),
                now_ms: ledger.client.now_ms().await?,
                nodes,
            })
        })
        .await
    }
}

/// A namespace's status, without what nodes have in hand.
pub(super) async fn usage(ledger: &Ledger, namespace: Namespace) -> Result<Status> {
    let Namespace { name, definition, .. } = &namespace;
    let (mut slots, mut workers_used, mut next) = (Vec::new(), None, None);
    match definition.layout() {
        Some(layout) => {
            let (found, mut used) = ledger.slots.status(name, definition, layout).await?;
            if definition.is_once() {
                let spent = Counter::of_workers(name, definition, layout);
                used = ledger.counters.next_unreserved(&spent).await?.saturating_sub(spent.start);
            }
            (slots, workers_used) = (found, Some(used));
        }
        None => {
            next = Some(ledger.counters.next_unreserved(&Counter::of_ids(name, definition)).await?)
        }
    }
    let (layout, last) = (definition.layout(), definition.last_id());
    let pool = layout.map(|layout| Pool::of(definition, layout, None)).transpose()?;
    Ok(Status {
        slots,
        workers: pool.map(|pool| pool.size()),
        workers_used,
        end_ms: layout.map(|layout| layout.end_ms()),
        next_unreserved: next.and_then(Id::new).filter(|&next| next <= last),
        ids_left: next.map(|next| (last.as_u64() + 1).saturating_sub(next)),
        nodes: Vec::new(),
        skipped: skipped(ledger, &namespace).await?,
        namespace,
    })
}

async fn skipped(ledger: &Ledger, namespace: &Namespace) -> Result<Option<Skipped>> {
    if !ledger.client.has_generations() {
        return Ok(None);
    }
    let key = failover_key(&namespace.name);
    let (_, FailoverRecord { ids, workers, floor_ms, .. }) =
        ledger.client.read_or_default(&key).await?;
    let ids = ids.filter(|skip| skip.from < skip.to && namespace.definition.layout().is_none());
    let skipped = Skipped {
        first_id: ids.and_then(|skip| Id::new(skip.from)),
        last_id: ids.and_then(|skip| Id::new(skip.to - 1)),
        until_ms: (floor_ms > 0).then_some(floor_ms),
        workers: workers.map(|Skip { from, to }| to.saturating_sub(from)),
    };
    Ok((ids.is_some() || floor_ms > 0).then_some(skipped))
}
