//! The rules that keep IDs unique and on time, as state machines.
//!
//! Invariant: every ID given out comes from a range that the store has confirmed, and is given out
//! once. A namespace's supply, [`Ticks`] or [`Ranges`], gives out runs of IDs and says what it
//! needs of the store. It learns of a range only from the store's reply.
//!
//! Time and replies are arguments, so that a test can produce any clock fault or order of events.

mod clock;
mod generation;
mod notice;
mod ring;
mod segment;
mod serial;
mod snowflake;
#[cfg(test)]
mod tests;

pub use clock::{ClockWatch, Reading};
pub use generation::{FailoverPolicy, Generation, Sighting, Verdict};
pub use notice::{EventKind, Notice};
pub use ring::Run;
pub use segment::{Fetch, Ranges};
pub use serial::{PeriodSkip, agreed_period};
pub use snowflake::{
    BUSY_CALLS, DEFAULT_HORIZON_US, Grant, Horizon, OnExhaustion, OnRollback, Policy, Pool,
    SequenceStart, SlotRequest, Sparse, StoreRequest, Ticks, Vacancy,
};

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
