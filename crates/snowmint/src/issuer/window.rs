//! The hot path: a run of IDs that any thread draws from with one `fetch_add`.
//!
//! Callers take tickets from a cursor that only ever rises. A window is a span of tickets and the
//! run that they stand for, and each window's span lies above the last one's. Closing a window
//! moves the cursor past its end, and the next is published only after that. So a caller whose
//! ticket is below the `end` that it read has also read that same window's `offset`, and a position
//! in one grant can never be packed with the next grant's worker.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use snowmint_core::rules::Run;

use super::AtomicU64;

const MIN_LEN: u64 = 1 << 10;
pub const MAX_LEN: u64 = 1 << 20;

/// How long to make a window, after `used` IDs were drawn from the last.
///
/// Closing skips the unused tickets. Sized like this, that takes the cursor centuries to run out.
pub fn next_len(used: u64) -> u64 {
    (2 * used).clamp(MIN_LEN, MAX_LEN)
}

/// Keeps what is written for every ID off the cache line of what is only read.
#[repr(align(128))]
struct Cursor(AtomicU64);

pub struct Window {
    cursor: Cursor,
    end: AtomicU64,
    /// The ID that ticket 0 would stand for, wrapping.
    offset: AtomicU64,
    stride: u64,
}

/// A ticket that lay past the end of the window that its caller saw.
#[derive(Clone, Copy)]
pub struct Ticket(u64);

/// The open window. Only one may exist at a time, which a lock sees to.
pub struct Opened {
    start: u64,
    run: Run,
}

impl Opened {
    pub fn len(&self) -> u64 {
        self.run.len
    }
}

impl Window {
    pub fn new(stride: u64) -> Self {
        let zero = || AtomicU64::new(0);
        Self { cursor: Cursor(zero()), end: zero(), offset: zero(), stride }
    }

    #[inline]
    pub fn stride(&self) -> u64 {
        self.stride
    }

    #[inline(always)]
    pub fn draw(&self) -> Result<u64, Ticket> {
        let (end, offset) = (self.end.load(Acquire), self.offset.load(Acquire));
        let ticket = self.cursor.0.fetch_add(1, Relaxed);
        if ticket < end { Ok(self.id_of(offset, ticket)) } else { Err(Ticket(ticket)) }
    }

    /// Draws `id`, skipping to it, if it is among what is left. The stride must be 1.
    #[inline(always)]
    pub fn draw_at(&self, id: u64) -> Option<u64> {
        let (end, offset) = (self.end.load(Acquire), self.offset.load(Acquire));
        let (picked, ticket) = (id.wrapping_sub(offset), self.cursor.0.load(Relaxed));
        let is_drawn = (ticket..end).contains(&picked)
            && self.cursor.0.compare_exchange(ticket, picked + 1, Relaxed, Relaxed).is_ok();
        is_drawn.then_some(id)
    }

    /// Draws the ID that `pick` chooses among what is left, by saying how many to skip.
    pub fn draw_picked(&self, pick: impl Fn(Run) -> Option<u64>) -> Option<u64> {
        let (end, offset) = (self.end.load(Acquire), self.offset.load(Acquire));
        let mut ticket = self.cursor.0.load(Relaxed);
        while ticket < end {
            let left = Run { first: self.id_of(offset, ticket), len: end - ticket };
            let picked = ticket + pick(left).filter(|&skipped| skipped < left.len)?;
            match self.cursor.0.compare_exchange(ticket, picked + 1, Relaxed, Relaxed) {
                Ok(_) => return Some(self.id_of(offset, picked)),
                Err(current) => ticket = current,
            }
        }
        None
    }

    #[inline(always)]
    fn id_of(&self, offset: u64, ticket: u64) -> u64 {
        offset.wrapping_add(if self.stride == 1 { ticket } else { self.strides(ticket) })
    }

    /// Out of line, or the compiler multiplies by 1 too, which slows a draw on Intel processors.
    #[cold]
    #[inline(never)]
    fn strides(&self, count: u64) -> u64 {
        count.wrapping_mul(self.stride)
    }

    /// Publishes a run of at most [`MAX_LEN`] IDs. The last window must have been closed.
    pub fn open(&self, run: Run) -> Opened {
        let start = self.cursor.0.load(Relaxed);
        self.offset.store(run.first.wrapping_sub(self.strides(start)), Release);
        self.end.store(start + run.len, Release);
        Opened { start, run }
    }

    /// The ID for a ticket that was taken just as this window opened, which would be a gap.
    pub fn redeem(&self, opened: &Opened, ticket: Ticket) -> Option<u64> {
        let index = ticket.0.checked_sub(opened.start).filter(|&index| index < opened.run.len)?;
        Some(opened.run.first + index * self.stride)
    }

    /// Ends all draws, and returns the IDs that nobody has or will get.
    pub fn close(&self, opened: Opened) -> Run {
        let cursor = self.cursor.0.fetch_max(opened.start + opened.run.len, Relaxed);
        opened.run.skip(cursor - opened.start, self.stride)
    }
}
