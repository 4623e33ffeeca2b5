//! The serial rules: which period it is, and what a recovery skips of it.
//!
//! Invariant: a node's period never goes back, and begins only when the store's clock and its own
//! allow. After a recovery, a number is its scope's count plus all that was skipped in its period,
//! so no scope's row need have survived, or be touched.

use serde::{Deserialize, Serialize};

use super::SECOND_US;
use crate::calendar::Calendar;

/// A period that begins this soon after a recovery may have begun already on the old server, whose
/// clock may be ahead, and which may take writes for a while.
const MARGIN_US: i64 = 60 * SECOND_US;

/// What recoveries have skipped in a serial namespace. It is stored as it is here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeriodSkip {
    /// No number is issued in an earlier period, whose skips are no longer on record.
    pub first: u64,
    /// The last period that `count` is added in.
    pub last: u64,
    pub count: u64,
}

impl PeriodSkip {
    pub fn of(&self, period: u64) -> u64 {
        if period <= self.last { self.count } else { 0 }
    }

    /// This, after a recovery at `unix_us` that makes up for `gaps` recoveries, each of `gap`.
    #[must_use]
    pub fn and(self, calendar: &Calendar, unix_us: i64, gap: u64, gaps: u64) -> Self {
        let first = self.first.max(calendar.period_at(unix_us));
        // Each of the others may have carried the count one period further, in a record that is lost.
        let carried = self.of(first.saturating_sub(gaps.saturating_sub(1)));
        Self {
            first,
            last: self.last.max(calendar.period_at(unix_us.saturating_add(MARGIN_US))),
            count: carried.saturating_add(gap.saturating_mul(gaps)).min(calendar.pattern.stride()),
        }
    }
}

/// The period to issue in, for a node that was in `last`. `None` if the two clocks are too far
/// apart to tell.
pub fn agreed_period(
    calendar: &Calendar,
    last: Option<u64>,
    store_us: i64,
    node_us: i64,
    max_skew_us: i64,
) -> Option<u64> {
    let (by_store, by_node) = (calendar.period_at(store_us), calendar.period_at(node_us));
    if by_store == by_node || (store_us - node_us).abs() <= max_skew_us {
        return last.max(Some(by_store));
    }
    // It goes on in its period until both clocks have left it.
    last.filter(|&last| last >= by_store.min(by_node))
}
