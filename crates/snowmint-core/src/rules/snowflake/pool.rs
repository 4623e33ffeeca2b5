//! Which slot a claim goes for. This keeps nodes out of each other's way; safety is the grant's.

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
            return Ok(Self { first, size, datacenter: (0, 0, 0), is_pinned: false });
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
        let has_fallback =
            definition.has_fallback() && pool.worker(size - 1) == layout.workers() - 1;
        Ok(Self { size: size - u64::from(has_fallback), ..pool })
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
                "worker {last} does not fit the {} workers that the node's datacenter, an import or a \
                 fallback leaves it, which are counted from 0; choose from 0 to {}",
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
    /// The slots that the node has already.
    pub held: Vec<u64>,
    /// Other nodes are claiming too, so the lowest slot is the worst to try.
    pub is_crowded: bool,
    pub(super) is_for_rebind: bool,
}

impl SlotRequest {
    /// Whether no other slot could serve better.
    pub fn is_met_by(&self, vacancy: &Vacancy) -> bool {
        vacancy.until <= self.tick && (!vacancy.was_pinned || self.pool.is_pinned)
    }

    /// Orders the slots that fall short, the best first.
    pub fn shortfall(&self, vacancy: &Vacancy) -> impl Ord + use<> {
        (vacancy.until > self.last_start, vacancy.was_pinned, vacancy.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(layout: &str, has_fallback: bool, datacenter: Option<u64>) -> Result<Pool> {
        let layout: Layout = layout.parse()?;
        Pool::of(&Definition::snowflake().with_fallback(has_fallback), &layout, datacenter)
    }

    #[test]
    fn datacenter_fixes_its_own_bits_wherever_they_are() {
        assert_eq!(pool("twitter", false, Some(3)).unwrap().worker(7), 3 << 5 | 7);
        let between = pool("time:41,a:2,datacenter:3,b:2,sequence:12", false, Some(5)).unwrap();
        assert_eq!((between.size(), between.worker(0b1001)), (16, 2 << 5 | 5 << 2 | 1));
        assert!(pool("twitter", false, Some(32)).is_err());
    }

    #[test]
    fn fallback_takes_only_the_highest_worker_of_all() {
        assert_eq!(pool("twitter", true, None).unwrap().size(), 1023);
        assert_eq!(pool("twitter", true, Some(31)).unwrap().size(), 31);
        assert_eq!(pool("twitter", true, Some(30)).unwrap().size(), 32);
    }
}
