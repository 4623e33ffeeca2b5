//! The hot path: a run of IDs that any thread draws from with one `fetch_add`.
//!
//! Invariant: each ID of a window goes to at most one caller, or else comes back when the window is
//! closed. No ticket is ever turned into an ID of another window.
//!
//! Callers take tickets from a cursor that only ever rises. A window is a span of tickets and the
//! run that they stand for, and each window's span lies above the last one's. Closing a window
//! moves the cursor past its end, and the next is published only after that. So a caller whose
//! ticket is below the `end` that it read has also read that same window's `offset`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use snowmint_core::rules::Run;

use super::AtomicU64;

const MIN_LEN: u64 = 1 << 10;
pub const MAX_LEN: u64 = 1 << 20;

/// How long to make a window, after `used` IDs were drawn from the last.
///
/// Closing moves the cursor over the unused tickets, and a cursor that wrapped would repeat IDs.
/// Windows that follow demand waste so few tickets that wrapping would take centuries.
pub fn next_len(used: u64) -> u64 {
    (2 * used).clamp(MIN_LEN, MAX_LEN)
}

/// Every draw writes the cursor. On a cache line of its own, that does not evict `end` and `offset`
/// from the other cores' caches.
#[repr(align(128))]
struct Cursor(AtomicU64);

pub struct Window {
    cursor: Cursor,
    /// Just past the last ticket of the latest window.
    end: AtomicU64,
    /// The ID that ticket 0 would stand for, wrapping.
    offset: AtomicU64,
    stride: u64,
}

/// A ticket that lay past the end of the window that its caller saw.
#[derive(Clone, Copy)]
pub struct Ticket(pub u64);

/// The open window. Only one may exist at a time, so open, redeem and close under one lock.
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

    /// The cursor, the end and the offset, for a caller that does what [`draw`](Self::draw) does.
    pub fn parts(&self) -> [&AtomicU64; 3] {
        [&self.cursor.0, &self.end, &self.offset]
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

    /// Kept out of line. If inlined, the compiler drops the branch in `id_of` and always
    /// multiplies, which slows the usual draw, with a stride of 1, on Intel processors.
    #[cold]
    #[inline(never)]
    fn strides(&self, count: u64) -> u64 {
        count.wrapping_mul(self.stride)
    }

    /// Publishes a run of at most [`MAX_LEN`] IDs. The last window must have been closed.
    pub fn open(&self, run: Run) -> Opened {
        let start = self.cursor.0.load(Relaxed);
        debug_assert!(run.len <= MAX_LEN, "{run:?} is too long for a window");
        debug_assert!(start >= self.end.load(Relaxed), "the last window is still open");
        // `end` goes last, so that a caller who reads it also sees this `offset`.
        self.offset.store(run.first.wrapping_sub(self.strides(start)), Release);
        self.end.store(start + run.len, Release);
        Opened { start, run }
    }

    /// The ID for a refused ticket that lies in this window after all, because its caller read
    /// `end` just before the window opened. Nobody else can draw that ID, so it would be left as a
    /// gap.
    pub fn redeem(&self, opened: &Opened, ticket: Ticket) -> Option<u64> {
        let index = ticket.0.checked_sub(opened.start).filter(|&index| index < opened.run.len)?;
        Some(opened.run.first + index * self.stride)
    }

    /// Ends all draws, and returns the IDs that nobody has or will get.
    pub fn close(&self, opened: Opened) -> Run {
        let end = opened.start + opened.run.len;
        debug_assert_eq!(end, self.end.load(Relaxed), "another window was opened since");
        let cursor = self.cursor.0.fetch_max(end, Relaxed);
        opened.run.skip(cursor - opened.start, self.stride)
    }
}
