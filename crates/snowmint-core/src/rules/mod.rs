//! The rules that keep IDs unique and on time, as state machines.
//!
//! A namespace's supply, [`Ticks`] or [`Ranges`], gives out runs of IDs and names the next
//! [`Chore`] for the store. It learns of a range only when the store has confirmed it.

mod clock;
mod fallback;
mod grant;
mod notice;
mod pacer;
mod policy;
mod pool;
mod ranges;
mod ring;
mod ticks;

pub use clock::{ClockWatch, Reading};
pub use grant::Grant;
pub use notice::{EventKind, Notice};
pub use policy::{OnExhaustion, OnRollback, Policy, SequenceStart};
pub use pool::{Pool, Vacancy, Wish};
pub use ranges::{Fetch, Ranges};
pub use ring::Run;
pub use ticks::Ticks;

use crate::Error;

const SECOND_US: i64 = 1_000_000;

/// Why a supply has no ID at this moment.
#[derive(Clone, Debug)]
pub enum Stall {
    /// The store has yet to confirm more.
    Store,
    /// The tick is full, and the next may not start yet.
    Full { wait_us: i64 },
    /// The clock is more than `max-lead` behind the IDs already issued.
    Behind { by_us: i64, wait_us: i64 },
    /// Waiting will not help.
    Refused(Error),
}

/// What a supply needs the store to do next.
#[derive(Clone, Debug)]
pub enum Chore {
    /// Find a slot.
    Claim(Wish),
    /// Compare-and-set the grant's slot to end at `until`. The first time, this takes the slot.
    Extend { grant: Grant, until: u64 },
    /// Hand the grant's slot back.
    Release(Grant),
    /// Reserve a range of the counter.
    Fetch(Fetch),
}
