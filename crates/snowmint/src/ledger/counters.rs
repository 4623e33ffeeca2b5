//! Ranges of counters. In the store, a counter holds the highest value reserved so far.

use std::{ops::Range, sync::Arc};

use snowmint_core::{
    __private::DefinitionExt,
    Definition, Layout, Origin, Result, error, refuse,
    rules::{Fetch, Run},
};

use super::{
    Imports, StoreClient,
    records::{IDS, WORKERS},
    shared_counters::SharedCounters,
};
use crate::{node::Node, store::Addition};

/// How many of the largest ranges other nodes are taken to hold, when the store has lost count.
const RANGES_PRESUMED_OUT: u64 = 10;

/// One of a namespace's counters.
#[derive(Clone)]
pub(crate) struct Counter {
    pub key: String,
    pub(super) namespace: String,
    pub start: u64,
    pub last: u64,
    /// The most that a node reserves ahead.
    pub max_step: u64,
    /// It is in the range source, and not in the store.
    pub is_shared: bool,
    /// Every call of its namespace adds to it, rather than a grant now and then.
    has_rounds: bool,
    /// The table that it was imported from, which may be in use beside it.
    imported_from: Option<String>,
}

impl Counter {
    /// The counter that IDs come from: a segment's, a counter's, or a Snowflake's fallback. A serial's
    /// gives none. It shows that a scope without a counter is new, and that none was lost.
    pub fn of_ids(name: &str, definition: &Definition) -> Self {
        let (start, last) = match definition.layout() {
            Some(layout) => (0, layout.ticks() * layout.ids_per_tick() - 1),
            None => (definition.start(), definition.last_id().as_u64()),
        };
        Self {
            key: format!("{IDS}/{name}"),
            namespace: name.to_owned(),
            start,
            last,
            max_step: definition.max_step(),
            is_shared: matches!(definition.origin(), Origin::SharedCounter { .. }),
            has_rounds: false,
            imported_from: match definition.origin() {
                Origin::Imported { place, .. } => Some(place.clone()),
                _ => None,
            },
        }
    }

    /// The counter that single-use workers come from.
    pub fn of_workers(name: &str, definition: &Definition, layout: &Layout) -> Self {
        let (start, last) = definition.claimable_workers(layout).into_inner();
        Self {
            key: format!("{WORKERS}/{name}"),
            namespace: name.to_owned(),
            start,
            last,
            max_step: 1,
            is_shared: false,
            has_rounds: false,
            imported_from: None,
        }
    }

    pub fn with_rounds(self) -> Self {
        Self { has_rounds: true, ..self }
    }

    /// What other nodes may hold above the last value that is known of.
    pub(super) fn margin(&self) -> u64 {
        self.max_step.saturating_mul(RANGES_PRESUMED_OUT)
    }

    /// How many values from `next` on could be reserved at once.
    fn left_from(&self, next: u64) -> u64 {
        (self.last + 1).saturating_sub(next).min(i64::MAX as u64)
    }

    pub fn all_of(name: &str, definition: &Definition) -> Vec<Self> {
        let has_ids = definition.layout().is_none() || definition.has_fallback();
        let once = definition.layout().filter(|_| definition.is_once());
        let workers = once.map(|layout| Self::of_workers(name, definition, layout));
        has_ids.then(|| Self::of_ids(name, definition)).into_iter().chain(workers).collect()
    }
}

#[derive(Clone)]
pub(crate) struct Counters {
    client: StoreClient,
    node: Arc<Node>,
    shared: Option<Arc<SharedCounters>>,
}

impl Counters {
    pub(super) fn new(
        client: StoreClient,
        node: Arc<Node>,
        shared: Option<Arc<SharedCounters>>,
    ) -> Self {
        Self { client, node, shared }
    }

    /// Reserves `fetch.count` values, or at the counter's end as few as `least`.
    pub async fn reserve(&self, counter: &Counter, fetch: Fetch, least: u64) -> Result<Run> {
        if let Some(value) = fetch.raise_to {
            // Raising would bring a lost counter back, at a value that means nothing.
            self.next_unreserved(counter).await?;
            self.raise(counter, value).await?;
        }
        let mut count = fetch.count;
        loop {
            match self.add(counter, count).await? {
                Some(range) if range.first >= fetch.seen_until => return Ok(range),
                Some(range) => self.overtake(counter, range.first, fetch.seen_until).await?,
                None => {
                    let next = self.next_unreserved(counter).await?;
                    let left = counter.left_from(next);
                    if left < least {
                        refuse!(
                            Exhausted,
                            "namespace `{}` has {left} IDs left before its highest, {}; move to a \
                             new namespace",
                            counter.namespace,
                            counter.last
                        );
                    }
                    count = count.min(left);
                }
            }
        }
    }

    /// One atomic statement, whose range is ours only if its own reply arrives.
    pub async fn add(&self, counter: &Counter, count: u64) -> Result<Option<Run>> {
        let Ok(signed_count @ 1..) = i64::try_from(count) else { return Ok(None) };
        let (client, last) = (&self.client, counter.last as i64);
        // A remote node's server keeps to the boundary for it.
        let imported_from = counter.imported_from.as_ref().filter(|_| !client.store().is_remote());
        let highest = match (self.source_of(counter), imported_from) {
            (Some(shared), _) => Some(
                shared
                    .add(client, &counter.namespace, counter.margin(), signed_count, last)
                    .await?,
            ),
            (None, Some(place)) => {
                let imports = Imports::new(client.clone(), self.node.clone());
                imports.add(counter, signed_count, place, self.shared.as_deref()).await?
            }
            (None, None) => {
                let addition =
                    Addition { counter: counter.key.clone(), count: signed_count, ceiling: last };
                client.add(addition, counter.has_rounds).await?
            }
        };
        let Some(highest) = highest else { return Ok(None) };
        match u64::try_from(highest).ok().and_then(|highest| (highest + 1).checked_sub(count)) {
            Some(first) if first + count - 1 <= counter.last => Ok(Some(Run { first, len: count })),
            _ => Err(client.corrupt(&counter.key, format_args!("it reads {highest}"))),
        }
    }

    /// The counter gave out again what this node had seen. Where no recovery can follow, it is
    /// raised past what other nodes may hold above that.
    async fn overtake(&self, counter: &Counter, found: u64, seen_until: u64) -> Result<()> {
        let seen = format!("its counter was at {found}, after {seen_until}");
        if let Some(loss) =
            (!counter.is_shared).then(|| self.client.note_loss(&counter.namespace, &seen)).flatten()
        {
            return Err(loss);
        }
        let value = seen_until + counter.margin().min(counter.left_from(seen_until) / 2);
        let raised = self.raise(counter, value).await;
        let repair = if raised.is_ok() { "raised it" } else { "could not raise it" };
        let seen = format!("{seen}; {repair} to {value}");
        self.node.report_lost_writes(Some(&counter.namespace), &seen);
        raised
    }

    /// Makes the counter give nothing below `value`, which is at most one past its last.
    pub async fn raise(&self, counter: &Counter, value: u64) -> Result<()> {
        let highest = value.wrapping_sub(1) as i64;
        let raised = match self.source_of(counter) {
            Some(shared) => shared.source.raise(&counter.namespace, highest),
            None => self.client.store().raise(&counter.key, highest),
        };
        self.client.call(raised).await
    }

    /// Uses up `values` if the counter is still at their start. Returns whether it is past them now.
    ///
    /// Unlike a raise, this is fenced. A skip that reached the next primary late would count there as
    /// IDs that were reserved, and so use up a gap that a third primary relies on.
    pub async fn skip(&self, counter: &Counter, values: Range<u64>) -> Result<bool> {
        let store = self.client.store();
        // A server has made the skip for its remote nodes.
        let Some(count) =
            i64::try_from(values.end - values.start).ok().filter(|_| !store.is_remote())
        else {
            return Ok(false);
        };
        let sum = self.client.call(store.add(&counter.key, count, (values.end - 1) as i64)).await?;
        Ok(sum == Some((values.end - 1) as i64)
            || self.next_unreserved(counter).await? >= values.end)
    }

    /// For `advance`, which alone knows a value at which a lost counter can go on.
    pub async fn restore_if_lost(&self, counter: &Counter, value: u64) -> Result<()> {
        if counter.is_shared || self.highest(counter).await?.is_some() {
            return Ok(());
        }
        self.raise(counter, value.max(counter.start)).await
    }

    /// The highest value that is reserved, unless the counter is missing.
    pub async fn highest(&self, counter: &Counter) -> Result<Option<i64>> {
        match self.source_of(counter) {
            Some(shared) => {
                self.client.call(shared.source.highest(&counter.namespace)).await.map(Some)
            }
            None => self.client.call(self.client.store().counter(&counter.key)).await,
        }
    }

    /// A remote node has no source: its server's is reached as if it were the store.
    fn source_of(&self, counter: &Counter) -> Option<&SharedCounters> {
        self.shared.as_deref().filter(|_| counter.is_shared)
    }

    pub async fn next_unreserved(&self, counter: &Counter) -> Result<u64> {
        let highest = self.highest(counter).await?;
        highest.map(|highest| (highest as u64).wrapping_add(1)).ok_or_else(|| {
            error!(
                StoreRefused,
                "the store has lost counter `{}`, and to start it again would repeat IDs; restore \
                 all of the store. Or, unless it is a Snowflake, run `snowmint advance {}` past the \
                 highest ID in use, with a margin, and for a serial with all scopes in one file",
                counter.key,
                counter.namespace
            )
        })
    }
}
