//! Ranges of counters. In the store, a counter holds the highest value reserved so far.

use snowmint_core::{
    Definition, Kind, Layout, Result, error, refuse,
    rules::{Fetch, Run},
};

use super::Ledger;

/// The folder of the counters that IDs come from.
pub(crate) const IDS: &str = "ids";
/// How many of the largest ranges other nodes are taken to hold, when the store has lost count.
const RANGES_PRESUMED_OUT: u64 = 10;

/// One of a namespace's counters.
pub(crate) struct Counter {
    pub(super) key: String,
    namespace: String,
    pub(super) start: u64,
    pub(super) last: u64,
    /// The most that a node reserves ahead.
    pub(super) max_step: u64,
}

impl Counter {
    /// The counter that IDs come from: a segment's, a counter's, or a Snowflake's fallback.
    pub fn of_ids(name: &str, definition: &Definition) -> Self {
        let (start, last) = match definition.layout() {
            Some(layout) => (0, layout.ticks() * layout.ids_per_tick() - 1),
            None => (definition.start(), definition.last_id().as_u64()),
        };
        let (key, namespace) = (format!("{IDS}/{name}"), name.to_owned());
        Self { key, namespace, start, last, max_step: definition.max_step() }
    }

    /// The counter that single-use workers come from.
    pub(super) fn of_workers(name: &str, definition: &Definition, layout: &Layout) -> Self {
        let last = layout.workers() - 1 - u64::from(definition.has_fallback());
        Self {
            key: format!("workers/{name}"),
            namespace: name.to_owned(),
            start: 0,
            last,
            max_step: 1,
        }
    }

    /// How many values from `next` on could be reserved at once.
    fn left_from(&self, next: u64) -> u64 {
        (self.last + 1).saturating_sub(next).min(i64::MAX as u64)
    }

    pub(super) fn all_of(name: &str, definition: &Definition) -> Vec<Self> {
        let has_ids = definition.kind() != Kind::Snowflake || definition.has_fallback();
        let once = definition.layout().filter(|_| definition.is_once());
        let workers = once.map(|layout| Self::of_workers(name, definition, layout));
        has_ids.then(|| Self::of_ids(name, definition)).into_iter().chain(workers).collect()
    }
}

impl Ledger {
    /// Reserves `fetch.count` values, or at the counter's end as few as `least`.
    pub async fn fetch(&self, counter: &Counter, fetch: Fetch, least: u64) -> Result<Run> {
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
    pub(super) async fn add(&self, counter: &Counter, count: u64) -> Result<Option<Run>> {
        let Ok(signed_count @ 1..) = i64::try_from(count) else { return Ok(None) };
        let added = self.store().add(&counter.key, signed_count, counter.last as i64);
        let Some(highest) = self.work.call(added).await? else { return Ok(None) };
        match u64::try_from(highest).ok().and_then(|highest| (highest + 1).checked_sub(count)) {
            Some(first) if first + count - 1 <= counter.last => Ok(Some(Run { first, len: count })),
            _ => Err(self.work.corrupt(&counter.key, format_args!("it reads {highest}"))),
        }
    }

    /// The counter gave out again what this node had seen. Others may hold more, above that.
    async fn overtake(&self, counter: &Counter, found: u64, seen_until: u64) -> Result<()> {
        let margin = counter.max_step.saturating_mul(RANGES_PRESUMED_OUT);
        let value = seen_until + margin.min(counter.left_from(seen_until) / 2);
        let raised = self.raise(counter, value).await;
        let repair = if raised.is_ok() { "raised it" } else { "could not raise it" };
        let seen = format!("its counter was at {found}, after {seen_until}; {repair} to {value}");
        self.went_back(Some(&counter.namespace), &seen);
        raised
    }

    /// Makes the counter give nothing below `value`, which is at most one past its last.
    pub async fn raise(&self, counter: &Counter, value: u64) -> Result<()> {
        let highest_reserved = value.wrapping_sub(1) as i64;
        self.work.call(self.store().raise(&counter.key, highest_reserved)).await
    }

    pub async fn next_unreserved(&self, counter: &Counter) -> Result<u64> {
        let highest = self.work.call(self.store().counter(&counter.key)).await?;
        highest.map(|highest| (highest as u64).wrapping_add(1)).ok_or_else(|| {
            error!(
                StoreRefused,
                "the store has lost counter `{}`, and to start it again would repeat IDs; run \
                 `snowmint advance {} --past ID` with the highest ID in use",
                counter.key,
                counter.namespace
            )
        })
    }
}
