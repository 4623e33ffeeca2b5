//! How far ahead of the store's clock a grant may reach.
//!
//! Invariant: no grant reaches past the store's time plus the namespace's horizon, and a horizon
//! above the default is in the store before it is used. So a store that has lost any number of
//! slots still knows a time that none of them can have passed, and a recovery starts there.

use crate::rules::SECOND_US;

const MINUTE_US: i64 = 60 * SECOND_US;
/// Part of the stored format: the default `reserve`, and the default `max-skew` on top of it.
pub const DEFAULT_HORIZON_US: i64 = 11 * MINUTE_US;
/// Grants stop this far short of the horizon, since the server that takes over has another clock.
const MARGIN_US: i64 = 30 * SECOND_US;
/// How far a grant reaches while it has to use the margin.
const REACH_IN_MARGIN_US: i64 = 10 * SECOND_US;

/// A namespace's horizon at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Horizon {
    /// The earliest that the store's clock can read now.
    pub store_us: i64,
    /// How far ahead of that clock the horizon lies.
    pub span_us: i64,
    /// Where the last recovery has every grant start, or 0.
    pub floor_us: i64,
}

impl Horizon {
    /// The furthest that a grant may reach, if its next tick is at `from_us`.
    pub(super) fn limit_us(&self, from_us: i64) -> i64 {
        let horizon_us = self.store_us + self.span_us;
        if !self.is_after_recovery(from_us) {
            return horizon_us - MARGIN_US;
        }
        // A recovery's floor starts out on the horizon itself, so only the margin is above it.
        (from_us + REACH_IN_MARGIN_US).clamp(horizon_us - MARGIN_US, horizon_us)
    }

    /// The span that must be recorded before a grant can usefully go from `from_us` to `until_us`.
    pub(super) fn span_needed(&self, from_us: i64, until_us: i64) -> Option<i64> {
        let wanted_us = until_us - from_us;
        // A lead shortens the reserve before it raises the horizon, since a raise makes the lead
        // after the next recovery longer. A recovery's own lead raises nothing.
        let is_starved = self.limit_us(from_us) - from_us < (wanted_us / 2).min(MINUTE_US)
            && !self.is_after_recovery(from_us);
        let for_lead_us = if is_starved { from_us - self.store_us + 2 * MINUTE_US } else { 0 };
        let needed_us = Self::span_for_reserve(wanted_us).max(for_lead_us);
        let minutes = (needed_us + MINUTE_US - 1) / MINUTE_US;
        (needed_us > self.span_us).then_some(minutes * MINUTE_US)
    }

    /// The horizon that a node with this `reserve` needs when it has no lead.
    pub fn span_for_reserve(reserve_us: i64) -> i64 {
        (reserve_us + MINUTE_US).max(DEFAULT_HORIZON_US)
    }

    /// Whether a lead up to `from_us` is the one that a recovery caused.
    fn is_after_recovery(&self, from_us: i64) -> bool {
        self.store_us < self.floor_us && from_us <= self.store_us + self.span_us + MINUTE_US
    }
}
