//! Where an import parted the two counters of one namespace.

use serde::{Deserialize, Serialize};

/// Under `imports/NAME`: the first ID of the counter that took over, which the other must not reach.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boundary {
    pub at: u64,
    /// How far below it the other counter was then.
    pub gap: u64,
    /// It was the old table that took over.
    pub is_back: bool,
}
