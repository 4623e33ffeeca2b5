//! Looks for a slot to claim, a page at a time, so that no claim reads a large pool whole.
//!
//! This only keeps nodes out of each other's way. Uniqueness comes from the write that follows.

use std::{collections::BTreeMap, time::Duration};

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Definition, Error, ErrorKind, Layout, Origin, Result, error, refuse,
    rules::{EventKind, Notice, SlotRequest, Vacancy},
};

use super::{
    Counter, Ledger,
    records::{Slot, slot_key},
};

const PAGE: u64 = 32;
const MAX_PAGES: u64 = 64;

/// One try to find a slot.
pub(crate) struct Claim<'a> {
    pub ledger: &'a Ledger,
    pub name: &'a str,
    pub layout: &'a Layout,
    pub request: &'a SlotRequest,
    pub search: &'a mut Search,
}

/// What a node remembers from one try to the next.
#[derive(Default)]
pub(crate) struct Search {
    /// Each holder's count of heartbeats when first seen. One that counts on is alive for sure.
    first_beats: BTreeMap<String, u64>,
    /// The latest time at which one of the slots is known to have been in use.
    pub activity_ms: Option<i64>,
}

/// Slots, by whether their holder seems to be alive.
#[derive(Default)]
pub(crate) struct Occupancy {
    pub vacant: Vec<Vacancy>,
    pub occupied: Vec<Occupied>,
}

pub(crate) struct Occupied {
    /// The slot, if it were taken all the same.
    pub vacancy: Vacancy,
    /// The holder's, unless the slot's record is damaged.
    label: Option<String>,
    /// Waiting will not free it: it is damaged, or its holder has sent a heartbeat since the search
    /// began.
    pub is_proven: bool,
}

impl Claim<'_> {
    /// The best slot with no live holder, among the store's own workers.
    pub async fn find_vacancy(&mut self, definition: &Definition) -> Result<Vacancy> {
        if definition.is_once() {
            return self.unused_worker(definition).await;
        }
        self.check_import(definition).await?;
        let (request, mut seen) = (self.request, Occupancy::default());
        for page in self.pages_to_read() {
            let indices = page * PAGE..request.pool.size().min((page + 1) * PAGE);
            let workers = indices.map(|index| request.pool.worker(index));
            let workers = workers.filter(|worker| !request.held.contains(worker)).collect();
            let Occupancy { mut vacant, occupied } = self.read_slots(workers).await?;
            if request.is_crowded {
                self.ledger.node.rng.lock().shuffle(&mut vacant);
            }
            if let Some(&vacancy) = vacant.iter().find(|vacancy| request.is_met_by(vacancy)) {
                return Ok(vacancy);
            }
            seen.vacant.extend(vacant);
            seen.occupied.extend(occupied);
        }
        let best = seen.vacant.into_iter().min_by_key(|vacancy| request.shortfall(vacancy));
        best.ok_or_else(|| self.all_taken(&seen.occupied))
    }

    /// A node that is still given the old system asks it, before its first worker. That system may
    /// be gone for good by now, so only what it does answer can refuse.
    async fn check_import(&self, definition: &Definition) -> Result<()> {
        if let &Origin::Imported { workers: Some((first, last)), .. } = definition.origin()
            && self.request.held.is_empty()
            && let Some(source) = self.ledger.worker_sources.configured(self.name)?
            && let Err(refusal) = source.check_set_aside(self.ledger, self.name, first, last).await
            && refusal.kind() == ErrorKind::Conflict
        {
            return Err(refusal);
        }
        Ok(())
    }

    /// The first page, then ever further ones, which keeps the slots in use close together.
    fn pages_to_read(&self) -> Vec<u64> {
        let count = self.request.pool.size().div_ceil(PAGE);
        let mut rng = self.ledger.node.rng.lock();
        let mut pages = Vec::new();
        let (mut near, mut far) = (0, 1);
        while near < count && !self.request.is_crowded {
            pages.push(rng.u64(near..far.min(count)));
            (near, far) = (far, far.saturating_mul(4));
        }
        let from = rng.u64(..count);
        let sweep = (0..count.min(MAX_PAGES)).map(|step| (from + step) % count);
        let unread: Vec<_> = sweep.filter(|page| !pages.contains(page)).collect();
        [pages, unread].concat()
    }

    pub async fn read_slots(&mut self, workers: Vec<u64>) -> Result<Occupancy> {
        let Ledger { client, nodes, node, .. } = self.ledger;
        let keys: Vec<_> = workers.iter().map(|&worker| slot_key(self.name, worker)).collect();
        let slots = client.read_each::<Slot>(&keys).await?;
        let mut live = nodes.live_holders(slots.iter().flatten().flat_map(|it| &it.value)).await?;
        // A slot under this node's name that it does not hold came back with a restored store.
        live.remove(&node.id);

        let mut found = Occupancy::default();
        for (worker, stored) in workers.into_iter().zip(slots) {
            let Some(stored) = stored else {
                found.vacant.push(Vacancy::unused(worker));
                continue;
            };
            let Some(Slot { until, holder, pinned: was_pinned, masked_ms }) = stored.value else {
                // Nothing tells how far it was granted, so no tick of it is safe.
                let vacancy = Vacancy { until: u64::MAX, ..Vacancy::unused(worker) };
                found.occupied.push(Occupied { vacancy, label: None, is_proven: true });
                continue;
            };
            let used_ms = stored
                .written_ms
                .max(masked_ms.unwrap_or(0))
                .min(self.layout.unix_ms_of(until.saturating_sub(1)));
            self.search.activity_ms = self.search.activity_ms.max(Some(used_ms));
            let vacancy = Vacancy { worker, version: Some(stored.version), until, was_pinned };
            let holder = holder.filter(|_| !self.request.is_outdated(&vacancy));
            match holder.and_then(|holder| live.get(&holder.node).zip(Some(holder))) {
                Some((&beats, holder)) => {
                    let first_beats = *self.search.first_beats.entry(holder.node).or_insert(beats);
                    let (label, is_proven) = (Some(holder.label), first_beats < beats);
                    found.occupied.push(Occupied { vacancy, label, is_proven });
                }
                None => found.vacant.push(vacancy),
            }
        }
        Ok(found)
    }

    async fn unused_worker(&self, definition: &Definition) -> Result<Vacancy> {
        let (name, counters) = (self.name, &self.ledger.counters);
        let counter = Counter::of_workers(name, definition, self.layout);
        let workers = counter.last + 1 - counter.start;
        let Some(worker) = counters.add(&counter, 1).await?.map(|run| run.first) else {
            // A counter that is missing also adds nothing, and has an error of its own.
            counters.next_unreserved(&counter).await?;
            refuse!(
                Exhausted,
                "namespace `{name}` uses each worker once, and all {workers} are spent; move to a \
                 new namespace with more worker bits"
            );
        };
        let Some(index) = worker.checked_sub(counter.start) else {
            let seen = format_args!("it gave worker {worker}, below worker-range");
            return Err(self.ledger.client.corrupt(&counter.key, seen));
        };
        self.warn_near_last_worker(index, workers, "single-use workers");
        Ok(Vacancy::unused(worker))
    }

    /// Warns once `worker` is in the last tenth of those that are handed out one after another.
    pub fn warn_near_last_worker(&self, worker: u64, workers: u64, what: &str) {
        let spent = worker + 1;
        if spent >= workers - workers / 10 {
            let message = format!(
                "{spent} of {workers} {what} are spent; plan a move to a new namespace with more \
                 worker bits"
            );
            self.ledger.node.report(Some(self.name), Notice::new(EventKind::NearEnd, message));
        }
    }

    /// The refusal is final once every holder has proved alive. Until then it says to try again.
    pub fn all_taken(&self, occupied: &[Occupied]) -> Error {
        let (name, pool) = (self.name, self.request.pool);
        let silent = occupied.iter().find(|slot| !slot.is_proven);
        let live = silent.or(occupied.iter().find(|slot| slot.label.is_some()));
        let holder = match live.or(occupied.first()) {
            Some(Occupied { vacancy, label: Some(label), .. }) => {
                format!("worker {} is held by {label}", vacancy.worker)
            }
            Some(Occupied { vacancy, label: None, .. }) => {
                return error!(
                    WorkerUnavailable,
                    "record `{}` is damaged, and this node may take no other worker; choose \
                     another, or repair it as `snowmint check` says",
                    slot_key(name, vacancy.worker)
                );
            }
            None => "this node holds the rest".to_owned(),
        };
        let refusal = if pool.is_pinned() {
            error!(
                WorkerUnavailable,
                "in `{name}`, {holder}; stop that node, or choose another worker"
            )
        } else {
            error!(
                WorkerUnavailable,
                "no worker of the {} in `{name}` is free ({holder}); stop a node, or move to a \
                 layout with more worker bits",
                pool.size()
            )
        };
        if silent.is_some() { refusal.with_retry_after(Duration::from_secs(1)) } else { refusal }
    }
}
