//! One number that tells every handle in the process to look whether its block is still good.
//!
//! Watching only this is a quarter faster than watching the handle's namespace and for forks.

use std::sync::atomic::{AtomicU64, Ordering};

/// On its own cache line, since each busy namespace raises it every tick.
#[repr(align(128))]
struct Recalls(AtomicU64);

static RECALLS: Recalls = Recalls(AtomicU64::new(0));

/// Whoever reads the new count with `Acquire` also sees why it rose.
pub(crate) fn raise() {
    RECALLS.0.fetch_add(1, Ordering::Release);
}

#[inline(always)]
pub(crate) fn count(ordering: Ordering) -> u64 {
    RECALLS.0.load(ordering)
}
