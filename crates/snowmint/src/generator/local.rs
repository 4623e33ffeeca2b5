//! A handle that owns a block of IDs, so that a call is an increment and a staleness check.

use std::sync::atomic::Ordering::Relaxed;

use snowmint_core::{Id, Kind, Result};

use super::{Generator, source::Hand, waiting::Patience};
use crate::fork;

const MAX_BLOCK: u64 = 1 << 14;
/// A block is at most this share of a tick, so that many handles leave little of one unused.
const BLOCKS_PER_TICK: u64 = 16;

/// One thread's handle on a [`Generator`], several times faster than the shared one.
///
/// Its own IDs rise, but they are not in order with other callers'. On a counter, which must keep
/// its order, it holds no block and is no faster.
#[derive(Debug)]
pub struct Local {
    next: u64,
    end: u64,
    stride: u64,
    /// The block is good while [`Self::current_stamp`] is this.
    stamp: u64,
    /// The size to ask for. It doubles while blocks are used up, and halves when one goes stale.
    block: u64,
    generator: Generator,
}

impl Local {
    pub(super) fn new(generator: Generator) -> Self {
        let stride = generator.source.window.stride();
        Self { next: 0, end: 0, stride, stamp: 0, block: 0, generator }
    }

    /// The next ID. If none is in hand, it blocks for no longer than `max-wait`.
    #[inline]
    pub fn next_id(&mut self) -> Result<Id> {
        self.next_within(|local| local.generator.source.max_wait_us)
    }

    /// The next ID if one is in hand.
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id> {
        self.next_within(|_| 0)
    }

    #[inline(always)]
    fn next_within(&mut self, wait_us: impl FnOnce(&Self) -> i64) -> Result<Id> {
        let mut id = self.next;
        if id >= self.end || self.stamp != self.current_stamp() {
            id = self.take_block(wait_us(self))?;
        }
        self.next = id + self.stride;
        Ok(Id::from_granted(id))
    }

    /// Both parts only rise, so one comparison notices an expiry, an end or a fork.
    #[inline(always)]
    fn current_stamp(&self) -> u64 {
        self.generator.source.epoch.load(Relaxed) + fork::generation()
    }

    /// Returns the new block's first ID.
    #[cold]
    #[inline(never)]
    fn take_block(&mut self, wait_us: i64) -> Result<u64> {
        let definition = self.generator.definition();
        if definition.kind() == Kind::Counter {
            return self.generator.next_id_slowly(None, wait_us).map(Id::as_u64);
        }
        let most = definition.layout().map_or(MAX_BLOCK, |l| l.ids_per_tick() / BLOCKS_PER_TICK);
        let is_fresh = self.stamp == self.current_stamp();
        let wanted = if is_fresh { self.block * 2 } else { self.block / 2 };
        let block = wanted.min(most).clamp(1, MAX_BLOCK);
        let (run, stamp) =
            self.generator.source.block_for(Patience::of(wait_us), |hand: &mut Hand| {
                let run = hand.take(block)?;
                hand.open_window();
                Ok((run, self.current_stamp()))
            })?;
        (self.end, self.stamp, self.block) = (run.first + run.len * self.stride, stamp, block);
        Ok(run.first)
    }
}
