//! A handle that owns a block of IDs, so that a call is an increment and a staleness check.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use snowmint_core::{__private::IdExt, Id, Kind, Result};

use super::{Generator, Source, source::Hand, waiting::Patience};
use crate::{fork, recalls};

const MAX_BLOCK: u64 = 1 << 16;
/// A block is at most this share of a tick, so that many handles leave little of one unused.
const BLOCKS_PER_TICK: u64 = 16;

/// One thread's handle on a [`Generator`], several times faster than the shared one.
///
/// Its own IDs rise, but they are not in order with other callers'. On a counter, which must keep
/// its order, it holds no block and is no faster.
#[derive(Debug)]
pub struct Local {
    block: Block,
    stride: u64,
    /// Boxed, so that the slow path needs no pointer to the handle, which can stay in registers.
    supplier: Box<Supplier>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    next: u64,
    end: u64,
    /// The count of recalls at which the block was last known to be good.
    recalls: u64,
}

#[derive(Debug)]
struct Supplier {
    generator: Generator,
    /// The last block is good while the source's stamp is this.
    stamp: u64,
    /// The size asked for. It doubles while blocks are used up, and halves when one goes stale.
    size: u64,
}

impl Local {
    #[inline]
    pub(super) fn new(generator: Generator) -> Self {
        let stride = generator.source.window.stride();
        let supplier = Box::new(Supplier { generator, stamp: 0, size: 0 });
        Self { block: Block::default(), stride, supplier }
    }

    /// The next ID. If none is in hand, it blocks for no longer than `max-wait`.
    #[inline]
    pub fn next_id(&mut self) -> Result<Id> {
        self.next(true)
    }

    /// The next ID if one is in hand.
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id> {
        self.next(false)
    }

    #[inline(always)]
    fn next(&mut self, may_wait: bool) -> Result<Id> {
        let Block { mut next, end, recalls } = self.block;
        if next >= end || recalls != recalls::count(Relaxed) {
            self.block = self.supplier.keep_or_replace(next, end, may_wait)?;
            next = self.block.next;
        }
        self.block.next = next + self.stride;
        Ok(Id::from_granted(next))
    }
}

impl Supplier {
    #[cold]
    #[inline(never)]
    fn keep_or_replace(&mut self, next: u64, end: u64, may_wait: bool) -> Result<Block> {
        // Read first, so that a recall from here on sends the handle back.
        let recalls = recalls::count(Acquire);
        let source = &*self.generator.source;
        let is_fresh = self.stamp == source.stamp();
        if is_fresh && next < end {
            return Ok(Block { next, end, recalls });
        }
        if source.definition.kind() == Kind::Counter {
            let next = source.next_id_slowly(None, may_wait)?.as_u64();
            return Ok(Block { next, ..Block::default() });
        }
        let layout = source.definition.layout();
        let most = layout.map_or(MAX_BLOCK, |layout| layout.ids_per_tick() / BLOCKS_PER_TICK);
        let wanted = if is_fresh { self.size * 2 } else { self.size / 2 };
        let size = wanted.min(most).clamp(1, MAX_BLOCK);
        let patience = if may_wait { source.patience() } else { Patience::of(0) };
        let (run, stamp) = source.block_for(patience, |hand: &mut Hand| {
            let run = hand.take(size)?;
            hand.open_window();
            Ok((run, source.stamp()))
        })?;
        (self.stamp, self.size) = (stamp, size);
        Ok(Block { next: run.first, end: run.first + run.len * source.window.stride(), recalls })
    }
}

impl Source {
    /// Ends the use of every block that a handle holds.
    pub(super) fn recall_blocks(&self) {
        self.epoch.fetch_add(1, Relaxed);
        recalls::raise();
    }

    /// Both parts only rise, so one comparison notices an expiry, an end or a fork.
    fn stamp(&self) -> u64 {
        self.epoch.load(Relaxed) + fork::generation()
    }
}
