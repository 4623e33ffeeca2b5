//! A handle that owns a block of IDs, so that a call is an increment and a staleness check.

use std::sync::atomic::Ordering::Relaxed;

use snowmint_core::{Id, Kind, Result};

use super::{Generator, Source, source::Hand, waiting::Patience};
use crate::fork;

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
    generator: Generator,
}

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    next: u64,
    end: u64,
    /// The block is good while the source's stamp is this.
    stamp: u64,
    /// The size asked for. It doubles while blocks are used up, and halves when one goes stale.
    size: u64,
}

impl Local {
    #[inline]
    pub(super) fn new(generator: Generator) -> Self {
        Self { block: Block::default(), stride: generator.source.window.stride(), generator }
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
        let (source, block) = (&*self.generator.source, &mut self.block);
        if block.next >= block.end || block.stamp != source.stamp() {
            *block = source.take_block(block.stamp, block.size, may_wait)?;
        }
        let id = block.next;
        block.next = id + self.stride;
        Ok(Id::from_granted(id))
    }
}

impl Source {
    /// Both parts only rise, so one comparison notices an expiry, an end or a fork.
    #[inline(always)]
    fn stamp(&self) -> u64 {
        self.epoch.load(Relaxed) + fork::generation()
    }

    #[cold]
    #[inline(never)]
    fn take_block(&self, last_stamp: u64, last_size: u64, may_wait: bool) -> Result<Block> {
        if self.definition.kind() == Kind::Counter {
            let next = self.next_id_slowly(None, may_wait)?.as_u64();
            return Ok(Block { next, ..Block::default() });
        }
        let layout = self.definition.layout();
        let most = layout.map_or(MAX_BLOCK, |layout| layout.ids_per_tick() / BLOCKS_PER_TICK);
        let wanted = if last_stamp == self.stamp() { last_size * 2 } else { last_size / 2 };
        let size = wanted.min(most).clamp(1, MAX_BLOCK);
        let patience = if may_wait { self.patience() } else { Patience::of(0) };
        self.block_for(patience, |hand: &mut Hand| {
            let run = hand.take(size)?;
            hand.open_window();
            let end = run.first + run.len * self.window.stride();
            Ok(Block { next: run.first, end, stamp: self.stamp(), size })
        })
    }
}
