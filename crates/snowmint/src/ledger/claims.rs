//! Looks for a slot to claim, a page at a time, so that no claim reads a large pool whole.

use std::{collections::BTreeMap, time::Duration};

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Definition, Error, Layout, Result, error, refuse,
    rules::{EventKind, Notice, SlotRequest, Vacancy},
};

use super::{
    Counter, Ledger,
    records::{Slot, slot_key},
};

const PAGE: u64 = 32;
const MAX_PAGES: u64 = 64;

/// What a node remembers from one look at the slots to the next.
#[derive(Default)]
pub(crate) struct Search {
    /// Each holder's count of heartbeats when first seen. One that counts on is alive for sure.
    first_beats: BTreeMap<String, u64>,
    /// The latest time at which one of the slots is known to have been in use.
    pub activity_ms: Option<i64>,
}

/// A slot whose holder seems to be alive.
pub(super) struct Occupied {
    /// The slot, if it were taken all the same.
    pub vacancy: Vacancy,
    label: String,
    pub is_proven: bool,
}

impl Ledger {
    /// The best slot with no live holder.
    pub async fn find_vacancy(
        &self,
        name: &str,
        definition: &Definition,
        layout: &Layout,
        request: &SlotRequest,
        search: &mut Search,
    ) -> Result<Vacancy> {
        if let Some(registry) = self.legacy.registry_for(name, definition.origin())? {
            return self.shared_worker(name, &registry, layout, request, search).await;
        }
        if definition.is_once() {
            return self.unused_worker(name, &Counter::of_workers(name, definition, layout)).await;
        }
        let (mut vacancies, mut occupied) = (Vec::new(), Vec::new());
        for page in self.pages_to_read(request) {
            let mut found =
                self.read_page(name, layout, request, page, search, &mut occupied).await?;
            if request.is_crowded {
                self.node.rng.lock().shuffle(&mut found);
            }
            if let Some(&vacancy) = found.iter().find(|vacancy| request.is_met_by(vacancy)) {
                return Ok(vacancy);
            }
            vacancies.extend(found);
        }
        let best = vacancies.into_iter().min_by_key(|vacancy| request.shortfall(vacancy));
        best.ok_or_else(|| all_taken(name, request, &occupied))
    }

    /// The first page, then ever further ones, which keeps the slots in use close together.
    fn pages_to_read(&self, request: &SlotRequest) -> Vec<u64> {
        let count = request.pool.size().div_ceil(PAGE);
        let mut rng = self.node.rng.lock();
        let mut pages = Vec::new();
        let (mut near, mut far) = (0, 1);
        while near < count && !request.is_crowded {
            pages.push(rng.u64(near..far.min(count)));
            (near, far) = (far, far.saturating_mul(4));
        }
        let from = rng.u64(..count);
        let sweep = (0..count.min(MAX_PAGES)).map(|step| (from + step) % count);
        let unread: Vec<_> = sweep.filter(|page| !pages.contains(page)).collect();
        [pages, unread].concat()
    }

    async fn read_page(
        &self,
        name: &str,
        layout: &Layout,
        request: &SlotRequest,
        page: u64,
        search: &mut Search,
        occupied: &mut Vec<Occupied>,
    ) -> Result<Vec<Vacancy>> {
        let indices = page * PAGE..request.pool.size().min((page + 1) * PAGE);
        let workers = indices.map(|index| request.pool.worker(index));
        let workers: Vec<_> = workers.filter(|worker| !request.held.contains(worker)).collect();
        self.read_slots(name, layout, workers, search, occupied).await
    }

    pub(super) async fn read_slots(
        &self,
        name: &str,
        layout: &Layout,
        workers: Vec<u64>,
        search: &mut Search,
        occupied: &mut Vec<Occupied>,
    ) -> Result<Vec<Vacancy>> {
        let keys: Vec<_> = workers.iter().map(|&worker| slot_key(name, worker)).collect();
        let slots = self.work.read::<Slot>(&keys).await?;
        let mut live = self.live_among(slots.iter().flatten().map(|slot| &slot.value)).await?;
        // A slot under this node's name that it does not hold came back with a restored store.
        live.remove(&self.node.id);

        let mut vacancies = Vec::new();
        for (worker, stored) in workers.into_iter().zip(slots) {
            let Some(stored) = stored else {
                vacancies.push(Vacancy::unused(worker));
                continue;
            };
            let Slot { until, holder, pinned: was_pinned } = stored.value;
            let used_ms = stored.written_ms.min(layout.unix_ms_of(until.saturating_sub(1)));
            search.activity_ms = search.activity_ms.max(Some(used_ms));
            let vacancy = Vacancy { worker, version: Some(stored.version), until, was_pinned };
            match holder.and_then(|holder| live.get(&holder.node).zip(Some(holder))) {
                Some((&beats, holder)) => {
                    let is_proven = *search.first_beats.entry(holder.node).or_insert(beats) < beats;
                    occupied.push(Occupied { vacancy, label: holder.label, is_proven });
                }
                None => vacancies.push(vacancy),
            }
        }
        Ok(vacancies)
    }

    async fn unused_worker(&self, name: &str, counter: &Counter) -> Result<Vacancy> {
        let workers = counter.last + 1;
        let Some(worker) = self.add(counter, 1).await?.map(|run| run.first) else {
            self.next_unreserved(counter).await?;
            refuse!(
                Exhausted,
                "namespace `{name}` uses each worker once, and all {workers} are spent; move to a \
                 new namespace with more worker bits"
            );
        };
        self.warn_near_last_worker(name, worker, workers, "single-use workers");
        Ok(Vacancy::unused(worker))
    }

    /// Warns once `worker` is in the last tenth of those that are handed out one after another.
    pub(super) fn warn_near_last_worker(&self, name: &str, worker: u64, workers: u64, what: &str) {
        let spent = worker + 1;
        if spent >= workers - workers / 10 {
            let message = format!(
                "{spent} of {workers} {what} are spent; plan a move to a new namespace with more \
                 worker bits"
            );
            let warning = Notice::new(EventKind::NearEnd, message);
            self.node.record(self.node.now(), Some(name), [warning]);
        }
    }
}

/// The refusal is final once every holder has proved alive. Until then it says to try again.
pub(super) fn all_taken(name: &str, request: &SlotRequest, occupied: &[Occupied]) -> Error {
    let silent = occupied.iter().find(|slot| !slot.is_proven);
    let holder = silent.or(occupied.first()).map_or_else(
        || "this node holds the rest".to_owned(),
        |slot| format!("worker {} is held by {}", slot.vacancy.worker, slot.label),
    );
    let refusal = if request.pool.is_pinned() {
        error!(WorkerUnavailable, "in `{name}`, {holder}; stop that node, or choose another worker")
    } else {
        error!(
            WorkerUnavailable,
            "no worker of the {} in `{name}` is free ({holder}); stop a node, or move to a layout \
             with more worker bits",
            request.pool.size()
        )
    };
    if silent.is_some() { refusal.with_retry_after(Duration::from_secs(1)) } else { refusal }
}
