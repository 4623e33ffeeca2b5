//! A handle that owns a block of IDs, so that a call is an increment and a staleness check.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use snowmint_core::{__private::IdExt, Id, Result};

use super::Generator;
use crate::{
    issuer::{
        IssuerGuard,
        draw::{self, Call},
    },
    recalls,
};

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
    blocks: Box<Blocks>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    next: u64,
    end: u64,
    /// The count of recalls at which the block was last known to be good.
    recalls: u64,
}

/// Where a handle gets its next block.
#[derive(Debug)]
struct Blocks {
    generator: Generator,
    /// The last block is good while the issuer's stamp is this.
    stamp: u64,
    /// The size asked for. It doubles while blocks are used up, and halves when one goes stale.
    size: u64,
}

impl Local {
    #[inline]
    pub(super) fn new(generator: Generator) -> Self {
        let stride = generator.issuer.window.stride();
        let blocks = Box::new(Blocks { generator, stamp: 0, size: 0 });
        Self { block: Block::default(), stride, blocks }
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
            self.block = self.blocks.keep_or_replace(next, end, may_wait)?;
            next = self.block.next;
        }
        self.block.next = next + self.stride;
        Ok(Id::from_granted(next))
    }
}

impl Blocks {
    #[cold]
    #[inline(never)]
    fn keep_or_replace(&mut self, next: u64, end: u64, may_wait: bool) -> Result<Block> {
        // Read first, so that a recall from here on sends the handle back.
        let recalls = recalls::count(Acquire);
        let issuer = &*self.generator.issuer;
        let is_fresh = self.stamp == issuer.stamp();
        if is_fresh && next < end {
            return Ok(Block { next, end, recalls });
        }
        if !issuer.limits.holds_ids {
            let next = draw::next_id(issuer, None, may_wait)?.as_u64();
            return Ok(Block { next, ..Block::default() });
        }
        let layout = issuer.definition.layout();
        let most = layout.map_or(MAX_BLOCK, |layout| layout.ids_per_tick() / BLOCKS_PER_TICK);
        let wanted = if is_fresh { self.size * 2 } else { self.size / 2 };
        let size = wanted.min(most).clamp(1, MAX_BLOCK);
        let take_block = |guard: &mut IssuerGuard| Ok((guard.take(size)?, issuer.stamp()));
        let (run, stamp) = Call::new(issuer, may_wait).block(take_block)?;
        (self.stamp, self.size) = (stamp, size);
        Ok(Block { next: run.first, end: run.first + run.len * issuer.window.stride(), recalls })
    }
}
