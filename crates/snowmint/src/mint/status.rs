//! Reports read from the store.

use std::{collections::HashMap, slice::from_ref};

use pollster::block_on;
use snowmint_core::{__private::DefinitionExt, ErrorKind, Id, Result, rules::Pool};

use super::{Mint, admin::checked, recovery::generation_status};
use crate::{
    Holding, Listing, Namespace, NodeStatus, Skipped, SlotStatus, Status, StoreStatus, Unreadable,
    ledger::{
        Counter, Ledger,
        records::{FORMAT, FailoverRecord, Skip, failover_key},
    },
    store::{MAX_READ, Record},
};

/// Reports on many namespaces are made in parts, between which the store's thread does other work.
const PART: usize = 4 * MAX_READ;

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
        self.list_of(self.names().await?).await
    }

    /// The name of every namespace, in order.
    pub(crate) async fn names(&self) -> Result<Vec<String>> {
        self.run(|keeper| async move { keeper.ledger.namespaces.names().await }).await
    }

    /// [`list_all`](Self::list_all), of `names` alone.
    pub(crate) async fn list_of(&self, names: Vec<String>) -> Result<Listing> {
        self.run(|keeper| async move {
            let mut listing = Listing::default();
            for names in names.chunks(PART) {
                listing
                    .namespaces
                    .extend(read(&keeper.ledger, names, &mut listing.unreadable).await?);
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
            status.nodes = holdings(ledger).await?.remove(&name).unwrap_or_default();
            Ok(status)
        })
        .await
    }

    /// The status of each of `names`, which are in order, in far fewer calls than one by one. Only
    /// an outage fails it: any other error concerns one namespace, which is set apart.
    pub(crate) async fn status_of(
        &self,
        names: Vec<String>,
    ) -> Result<(Vec<Status>, Vec<Unreadable>)> {
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let (mut statuses, mut unreadable) = (Vec::new(), Vec::new());
            let mut holdings = holdings(ledger).await?;
            for names in names.chunks(PART) {
                let namespaces = read(ledger, names, &mut unreadable).await?;
                let mut figures = Figures::read(ledger, &namespaces).await?;
                for namespace in namespaces {
                    let name = namespace.name.clone();
                    let nodes = holdings.remove(&name).unwrap_or_default();
                    let status = figures.status(ledger, namespace).await;
                    let status = set_apart(name, status, &mut unreadable)?;
                    statuses.extend(status.map(|status| Status { nodes, ..status }));
                }
            }
            unreadable.sort_by(|a, b| a.name.cmp(&b.name));
            Ok((statuses, unreadable))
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

/// Those of `names` that can be read. The others are added to `unreadable`.
async fn read(
    ledger: &Ledger,
    names: &[String],
    unreadable: &mut Vec<Unreadable>,
) -> Result<Vec<Namespace>> {
    let mut namespaces = Vec::new();
    for (name, entry) in names.iter().zip(ledger.namespaces.get_many(names).await?) {
        let is_unknown = entry.as_ref().is_err_and(|why| why.kind() == ErrorKind::UnknownNamespace);
        // It may have been deleted since it was listed.
        if !(is_unknown && ledger.namespaces.deletions(name).await? > 0) {
            namespaces.extend(set_apart(name.clone(), entry, unreadable)?.map(|it| it.namespace));
        }
    }
    Ok(namespaces)
}

fn set_apart<T>(
    name: String,
    outcome: Result<T>,
    unreadable: &mut Vec<Unreadable>,
) -> Result<Option<T>> {
    match outcome {
        Err(why) if why.kind() != ErrorKind::StoreUnavailable => {
            unreadable.push(Unreadable { name, problem: why.to_string() });
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// What live nodes have in hand, by namespace.
async fn holdings(ledger: &Ledger) -> Result<HashMap<String, Vec<Holding>>> {
    let mut nodes: Vec<_> = ledger.nodes.all_live().await?.into_values().collect();
    nodes.sort_by(|a, b| a.value.label.cmp(&b.value.label));
    let mut holdings = HashMap::<_, Vec<_>>::new();
    for node in nodes.into_iter().map(|node| node.value) {
        for (name, in_hand) in node.in_hand {
            holdings.entry(name).or_default().push(Holding {
                node: node.label.clone(),
                time_in_hand_ms: in_hand.ms,
                ids_in_hand: in_hand.ids,
            });
        }
    }
    Ok(holdings)
}

/// A namespace's status, without what nodes have in hand.
pub(super) async fn usage(ledger: &Ledger, namespace: Namespace) -> Result<Status> {
    let Namespace { name, definition, .. } = &namespace;
    // It has no figure to show, but says if it is lost.
    if definition.pattern().is_some() {
        ledger.counters.next_unreserved(&Counter::of_ids(name, definition)).await?;
    }
    Figures::read(ledger, from_ref(&namespace)).await?.status(ledger, namespace).await
}

/// What the store can tell of several namespaces together.
struct Figures {
    /// By name: the slots, and how many are taken.
    slots: HashMap<String, (Vec<SlotStatus>, u64)>,
    /// By key. A counter that is not here is asked for alone.
    next_unreserved: HashMap<String, u64>,
    /// By key.
    failovers: HashMap<String, Option<Record>>,
}

impl Figures {
    async fn read(ledger: &Ledger, namespaces: &[Namespace]) -> Result<Self> {
        let snowflakes: Vec<_> =
            namespaces.iter().filter_map(|it| Some((it, it.definition.layout()?))).collect();
        let slots = ledger.slots.status(&snowflakes).await?;
        let counters = namespaces.iter().filter_map(counter_of);
        let recorded = namespaces.iter().filter(|_| ledger.client.has_generations());
        let keys: Vec<_> = recorded.map(|it| failover_key(&it.name)).collect();
        let failovers = ledger.client.read_text(&keys).await?;
        Ok(Self {
            next_unreserved: ledger.next_unreserved_of_many(counters).await?,
            slots: snowflakes.iter().map(|(it, _)| it.name.clone()).zip(slots).collect(),
            failovers: keys.into_iter().zip(failovers).collect(),
        })
    }

    async fn status(&mut self, ledger: &Ledger, namespace: Namespace) -> Result<Status> {
        let Namespace { name, definition, .. } = &namespace;
        let counter = counter_of(&namespace);
        let counted = match &counter {
            Some(counter) => Some(match self.next_unreserved.get(&counter.key) {
                Some(&next) => next,
                None => ledger.counters.next_unreserved(counter).await?,
            }),
            None => None,
        };
        let spent = counted.zip(counter).map(|(next, counter)| next.saturating_sub(counter.start));
        let (slots, taken) = self.slots.remove(name).unwrap_or_default();
        let (layout, last) = (definition.layout(), definition.last_id());
        let next = counted.filter(|_| layout.is_none());
        let pool = layout.map(|layout| Pool::of(definition, layout, None)).transpose()?;
        let key = failover_key(name);
        let failover = ledger.client.parse(&key, self.failovers.remove(&key).flatten())?;
        Ok(Status {
            slots,
            workers: pool.map(|pool| pool.size()),
            workers_used: layout.map(|_| spent.unwrap_or(taken)),
            end_ms: layout.map(|layout| layout.end_ms()),
            next_unreserved: next.and_then(Id::new).filter(|&next| next <= last),
            ids_left: next.map(|next| (last.as_u64() + 1).saturating_sub(next)),
            nodes: Vec::new(),
            skipped: failover.and_then(|stored| skipped(stored.value, &namespace)),
            namespace,
        })
    }
}

/// The counter that shows how much of it is used up: that of its IDs, or of its single-use workers.
fn counter_of(Namespace { name, definition, .. }: &Namespace) -> Option<Counter> {
    match definition.layout() {
        Some(layout) => definition.is_once().then(|| Counter::of_workers(name, definition, layout)),
        None => definition.pattern().is_none().then(|| Counter::of_ids(name, definition)),
    }
}

fn skipped(record: FailoverRecord, namespace: &Namespace) -> Option<Skipped> {
    let FailoverRecord { ids, workers, floor_ms, periods, .. } = record;
    let calendar = namespace.definition.calendar().ok();
    let ids = ids.filter(|skip| skip.from < skip.to && namespace.definition.layout().is_none());
    let skipped = Skipped {
        first_id: ids.and_then(|skip| Id::new(skip.from)),
        last_id: ids.and_then(|skip| Id::new(skip.to - 1)),
        until_ms: match calendar.zip(periods) {
            Some((calendar, skip)) => calendar.end_us(skip.last).map(|end_us| end_us / 1000),
            None => (floor_ms > 0).then_some(floor_ms),
        },
        numbers: periods.map(|skip| skip.count.to_string()),
        workers: workers.map(|Skip { from, to }| to.saturating_sub(from)),
    };
    (ids.is_some() || floor_ms > 0 || periods.is_some()).then_some(skipped)
}
