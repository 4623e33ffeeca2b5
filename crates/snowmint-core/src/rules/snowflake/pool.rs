//! Which workers a node may claim, and which free slot is best.
//!
//! Invariant: every worker of a pool fits the layout and any `worker-range`, and carries
//! the node's datacenter if it has one. The choice among them only keeps nodes out of each other's
//! way: it is the store's compare-and-set that stops two of them from sharing a tick.

use crate::{Definition, Layout, Origin, Result, refuse};

const DATACENTER: &str = "datacenter";

/// The worker identities that a node may claim, numbered from 0.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    first: u64,
    size: u64,
    /// The datacenter's value, its width, and how many of the identity's bits lie below it.
    datacenter: (u64, u32, u32),
    is_pinned: bool,
}

impl Pool {
    /// Every worker of the namespace, or of one datacenter if the layout has that field.
    pub fn of(definition: &Definition, layout: &Layout, datacenter: Option<u64>) -> Result<Self> {
        if let &Origin::Imported { workers: Some((first, last)), .. } = definition.origin() {
            layout.check_fits("worker", first.max(last), layout.workers(), "worker")?;
            let size = last.saturating_sub(first) + 1;
            let pool = Self { first, size, datacenter: (0, 0, 0), is_pinned: false };
            debug_assert!(pool.worker(size - 1) < layout.workers(), "{pool:?} in {layout}");
            return Ok(pool);
        }
        let field = layout.worker_fields().find(|field| field.name() == DATACENTER);
        let datacenter = match datacenter.zip(field) {
            Some((value, field)) => {
                let below = layout.worker_fields().filter(|other| other.shift() < field.shift());
                let bits = field.bits().min(63 - field.shift());
                layout.check_fits(DATACENTER, value, 1 << bits, DATACENTER)?;
                (value, bits, below.map(|other| other.bits()).sum())
            }
            None => (0, 0, 0),
        };
        let size = layout.workers() >> datacenter.1;
        let pool = Self { first: 0, size, datacenter, is_pinned: false };
        debug_assert!(pool.worker(size - 1) < layout.workers(), "{pool:?} in {layout}");
        let (lowest, highest) = definition.claimable_workers(layout).into_inner();
        let first = pool.count_below(lowest);
        let size = pool.count_below(highest.saturating_add(1)).saturating_sub(first);
        if size == 0 && definition.worker_range().is_some() {
            refuse!(
                InvalidInput,
                "datacenter {} has none of the workers {lowest} to {highest}, which worker-range \
                 leaves to nodes; choose another, or leave datacenter unset",
                datacenter.0
            );
        }
        Ok(Self { first, size, ..pool })
    }

    /// Whether `datacenter` narrows the pools of this namespace.
    pub fn heeds_datacenter(definition: &Definition) -> bool {
        let has_field = |layout: &Layout| layout.worker_fields().any(|it| it.name() == DATACENTER);
        definition.layout().is_some_and(has_field) && !definition.origin().is_imported()
    }

    /// How many of the pool's workers lie below `identity`. Identities rise with the index.
    fn count_below(&self, identity: u64) -> u64 {
        let (mut low, mut high) = (0, self.size);
        while low < high {
            let middle = low.midpoint(high);
            if self.worker(middle) < identity { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The index of `count` workers that a node names by the first one's `number`.
    ///
    /// A `worker-range` renumbers nothing, so that `worker = 600` is the 600 that an ID shows.
    pub fn index_of(&self, definition: &Definition, number: u64, count: u64) -> Result<u64> {
        let Some(range) = definition.worker_range() else { return Ok(number) };
        let last = self.first + self.size.saturating_sub(count);
        if !(self.first..=last).contains(&number) {
            refuse!(
                InvalidInput,
                "worker {number} does not fit worker-range {}-{}, outside which another generator \
                 may issue; choose from {} to {last}, or leave worker at auto",
                range.start(),
                range.end(),
                self.first
            );
        }
        Ok(number - self.first)
    }

    /// Refuses to hold `count` workers where that cannot be done with IDs still rising.
    pub fn check_count(&self, layout: &Layout, count: u64) -> Result<()> {
        if count > self.size {
            refuse!(
                InvalidInput,
                "worker-count is {count}, and layout `{layout}` leaves {} workers; lower it",
                self.size
            );
        }
        if count > 1 && !layout.is_time_worker_sequence() {
            refuse!(
                InvalidInput,
                "worker-count {count} needs the order time, worker, sequence, which layout \
                 `{layout}` does not have; use 1"
            );
        }
        Ok(())
    }

    /// Only the `count` workers from number `first` on.
    pub fn pinned(self, layout: &Layout, first: u64, count: u64) -> Result<Self> {
        let last = first.saturating_add(count - 1);
        layout.check_fits("worker", last, layout.workers(), "worker")?;
        if last >= self.size {
            refuse!(
                InvalidInput,
                "worker {last} does not fit the {} workers that the node's datacenter, \
                 worker-range, an import or a fallback leaves it, which are counted from 0; choose \
                 from 0 to {}",
                self.size,
                self.size.saturating_sub(1)
            );
        }
        Ok(Self { first: self.first + first, size: count, is_pinned: true, ..self })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn is_pinned(&self) -> bool {
        self.is_pinned
    }

    /// The identity of the pool's worker number `index`.
    pub fn worker(&self, index: u64) -> u64 {
        let (number, (value, bits, below)) = (self.first + index, self.datacenter);
        // The datacenter's bits go in between the number's high and low bits.
        ((number >> below) << bits | value) << below | number & ((1 << below) - 1)
    }
}

/// A slot with no live holder.
#[derive(Clone, Copy, Debug)]
pub struct Vacancy {
    pub worker: u64,
    pub version: Option<i64>,
    pub until: u64,
    pub was_pinned: bool,
}

impl Vacancy {
    /// A slot that was never written. If it exists after all, the claim's compare-and-set fails.
    pub fn unused(worker: u64) -> Self {
        Self { worker, version: None, until: 0, was_pinned: false }
    }
}

/// What a node wants of its next slot.
#[derive(Clone, Debug)]
pub struct SlotRequest {
    pub pool: Pool,
    /// The tick that the node would draw next.
    pub(super) tick: u64,
    /// A slot whose `until` is above this would start past `max-lead`.
    pub(super) last_start: u64,
    /// The lowest tick that a grant of this generation can have.
    pub(super) floor: u64,
    /// The slots that the node has already.
    pub held: Vec<u64>,
    /// The last claim lost a race. Its rivals will try the lowest free slot, so try another.
    pub is_crowded: bool,
    pub(super) is_for_rebind: bool,
}

impl SlotRequest {
    /// Whether a slot's grant is from before the last recovery. Its holder neither extends nor
    /// releases it, so it is free though the holder lives.
    pub fn is_outdated(&self, vacancy: &Vacancy) -> bool {
        vacancy.until <= self.floor && self.floor > 0
    }

    /// Whether the search can stop: the slot needs no lead, and no pinned node will want it back.
    pub fn is_met_by(&self, vacancy: &Vacancy) -> bool {
        vacancy.until <= self.tick && (!vacancy.was_pinned || self.pool.is_pinned)
    }

    /// A sort key for the slots that do not meet the request. The lowest is the best.
    pub fn shortfall(&self, vacancy: &Vacancy) -> impl Ord + use<> {
        (vacancy.until > self.last_start, vacancy.was_pinned, vacancy.until)
    }
}
