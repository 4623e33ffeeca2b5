//! Routing to chosen shards. It skips IDs and never rewrites one, so it cannot cause a duplicate.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use snowmint_core::{
    __private::{IdExt, LayoutExt, ShardsExt},
    Id, Layout, Result, Shards, refuse,
    rules::{Run, Stall},
};

use super::{Generator, IdGenerator};
use crate::{
    fork,
    issuer::{
        IssuerGuard,
        draw::{self, Call, Request},
        window::MAX_LEN,
    },
};

/// The most values of a segment or counter that one call may skip, or take in one piece.
pub(super) const MAX_SPAN: u64 = 100_000_000;

/// A view of a [`Generator`] that issues only IDs in chosen shards, taking the shards in turn.
#[derive(Debug)]
pub struct Routed {
    generator: Generator,
    shards: Shards,
    /// Whose turn it is: a multiple of the shard count, and a place among the chosen shards. Any
    /// such pair adds up to a value in a chosen shard, so races on them do no harm.
    cycle: AtomicU64,
    place: AtomicU64,
}

impl Routed {
    pub(super) fn new(generator: Generator, shards: Shards) -> Result<Self> {
        fork::check(generator.issuer.fork_generation)?;
        Self::check_count(&shards)?;
        generator.definition().layout().map_or(Ok(()), |layout| check_reach(layout, &shards))?;
        // Views that issue one ID each must not all start with the same shard.
        let place = generator.issuer.node.rng.lock().u64(..shards.chosen());
        Ok(Self { generator, shards, cycle: AtomicU64::new(0), place: AtomicU64::new(place) })
    }

    /// Refuses more shards than any namespace is routed over.
    pub(crate) fn check_count(shards: &Shards) -> Result<()> {
        if shards.count() > MAX_SPAN {
            refuse!(
                InvalidInput,
                "routing over {} shards would skip too many IDs; use at most {MAX_SPAN}",
                shards.count()
            );
        }
        Ok(())
    }

    /// The next ID in a chosen shard. It blocks for no longer than `max-wait`.
    #[inline]
    pub fn next_id(&self) -> Result<Id> {
        match self.draw() {
            Some(id) => Ok(id),
            None => self.next_id_slowly(),
        }
    }

    /// [`next_id`](Self::next_id), waiting without blocking.
    pub async fn next_id_async(&self) -> Result<Id> {
        if let Some(id) = self.draw() {
            return Ok(id);
        }
        let mut id = [Id::default()];
        self.fill_async(&mut id).await.map(|()| id[0])
    }

    /// Fills `ids` with rising IDs in the chosen shards. After an error, `ids` is as it was.
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        let issuer = &self.generator.issuer;
        ids.copy_from_slice(&Call::new(issuer, true).block(self.batch(ids.len()))?);
        Ok(())
    }

    /// [`fill`](Self::fill), waiting without blocking.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        let issuer = &self.generator.issuer;
        let drawn = Call::new(issuer, true).wait(self.batch(ids.len())).await?;
        ids.copy_from_slice(&drawn);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn next_id_slowly(&self) -> Result<Id> {
        let mut id = [Id::default()];
        self.fill(&mut id).map(|()| id[0])
    }

    #[inline(always)]
    fn draw(&self) -> Option<Id> {
        let issuer = &self.generator.issuer;
        if fork::generation() != issuer.fork_generation {
            return None;
        }
        self.take_turn(|due| issuer.window.draw_at(due).or_else(|| self.draw_after_a_gap(due)))
    }

    #[cold]
    #[inline(never)]
    fn draw_after_a_gap(&self, due: u64) -> Option<u64> {
        self.generator.issuer.window.draw_picked(|left| self.pick(due, left))
    }

    /// Has `draw` find an ID in the shard of the value that is due, and moves the turn on.
    ///
    /// The nearest chosen shard would not do: from a random start, the one after a gap would get
    /// the gap's share too.
    #[inline(always)]
    fn take_turn(&self, draw: impl FnOnce(u64) -> Option<u64>) -> Option<Id> {
        let (mut cycle, mut place) = (self.cycle.load(Relaxed), self.place.load(Relaxed));
        let due = cycle + self.shards.nth_chosen(place);
        let id = draw(due)?;
        if id != due {
            (cycle, place) = self.turn_of(id);
        }
        place += 1;
        if place == self.shards.chosen() {
            (cycle, place) = (cycle + self.shards.count(), 0);
        }
        self.cycle.store(cycle, Relaxed);
        self.place.store(place, Relaxed);
        Some(Id::from_granted(id))
    }

    #[cold]
    fn turn_of(&self, id: u64) -> (u64, u64) {
        let shard = id % self.shards.count();
        (id - shard, self.shards.rank(shard))
    }

    /// How many of `left` to skip.
    fn pick(&self, due: u64, left: Run) -> Option<u64> {
        if let Some(skipped) = due.checked_sub(left.first).filter(|&skipped| skipped < left.len) {
            return Some(skipped);
        }
        let count = self.shards.count();
        let (due, first) = (due % count, left.first % count);
        let skipped = if due >= first { due - first } else { count - (first - due) };
        // Where the shards outnumber a tick's IDs, waiting for the turn would waste many ticks.
        (skipped < left.len).then_some(skipped).or(self.shards.contains(left.first).then_some(0))
    }

    fn batch(&self, count: usize) -> impl Request<Vec<Id>> {
        let (mut ids, mut ticket) = (Vec::with_capacity(count), None);
        let issuer = &*self.generator.issuer;
        move |guard: &mut IssuerGuard| -> Result<Vec<Id>, Stall> {
            draw::check_batch(
                issuer,
                (count as u64).saturating_mul(self.shards.count()) / self.shards.chosen(),
            )?;
            while ids.len() < count {
                let mut left = if issuer.limits.holds_ids {
                    guard.take(MAX_LEN)?
                } else {
                    let cycles = ((count - ids.len()) as u64).div_ceil(self.shards.chosen());
                    let span = cycles.saturating_mul(self.shards.count()).min(MAX_SPAN);
                    guard.take_for_batch(span, &mut ticket)?
                };
                while ids.len() < count && left.len > 0 {
                    let draw = |due| Some(left.first + self.pick(due, left)?);
                    let Some(id) = self.take_turn(draw) else { break };
                    ids.push(id);
                    left = left.skip(id.as_u64() + 1 - left.first, 1);
                }
                if ids.len() == count {
                    guard.give_back(left);
                }
            }
            Ok(std::mem::take(&mut ids))
        }
    }
}

/// Time moves an ID's shard only by multiples of the power of two that divides the shard count.
/// What lies below that must be the sequence's to choose, and not the worker's.
fn check_reach(layout: &Layout, shards: &Shards) -> Result<()> {
    if layout.stride() > 1 {
        refuse!(
            InvalidInput,
            "layout `{layout}` keeps the worker in its low bits, so a node cannot choose a shard; \
             use a layout that ends with the sequence"
        );
    }
    let time_shift = layout.fields().iter().find(|f| f.name() == "time").map_or(0, |f| f.shift());
    let fixed = 1 << shards.count().trailing_zeros().min(time_shift);
    if fixed > layout.ids_per_tick() {
        refuse!(
            InvalidInput,
            "with {} shards, the worker decides which of them layout `{layout}` can reach; use a \
             count that {} does not divide",
            shards.count(),
            layout.ids_per_tick() * 2
        );
    }
    Ok(())
}

impl IdGenerator for Routed {
    #[inline]
    fn next_id(&self) -> Result<Id> {
        self.next_id()
    }

    fn fill(&self, ids: &mut [Id]) -> Result<()> {
        self.fill(ids)
    }
}
