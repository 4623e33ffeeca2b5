//! From times to IDs, and from an ID to the layouts that could have made it.

use std::{cmp::Reverse, time::Duration};

use serde::Serialize;

use super::Layout;
use crate::{Id, Result, refuse, time::show_time};

/// How far ahead of the clock lead and skew together could put a real ID.
pub(crate) const MAX_AHEAD_MS: i64 = 3_600_000;
/// 2010-01-01, before the first Snowflake ID.
const FIRST_PLAUSIBLE_MS: i64 = 1_262_304_000_000;

/// The lowest and the highest ID of a period. Both are included, as in SQL's `BETWEEN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Bounds {
    /// The first ID of the first tick.
    pub lowest: Id,
    /// The last ID of the last tick.
    pub highest: Id,
    /// When the first tick starts, in Unix milliseconds.
    pub from_ms: i64,
    /// When the last tick ends, in Unix milliseconds.
    pub to_ms: i64,
}

impl Layout {
    /// The IDs whose time is from `from_ms` up to, but not including, `to_ms`, in whole ticks.
    ///
    /// `slack` widens the period at both ends, to allow for clock skew and lead.
    ///
    /// ```
    /// # use {snowmint_core::Layout, std::time::Duration};
    /// let layout = Layout::standard();
    /// let tick_42 = layout.epoch_ms() + 42;
    /// let bounds = layout.bounds(tick_42, tick_42 + 1, Duration::ZERO)?;
    /// assert_eq!(bounds.lowest, layout.compose(42, 0, 0)?);
    /// assert_eq!(bounds.highest, layout.compose(42, 1023, 4095)?);
    /// # Ok::<(), snowmint_core::Error>(())
    /// ```
    pub fn bounds(&self, from_ms: i64, to_ms: i64, slack: Duration) -> Result<Bounds> {
        if !self.time.is_highest {
            refuse!(
                InvalidInput,
                "layout `{self}` does not start with its time, so a period's IDs form no single \
                 range; query a time column instead"
            );
        }
        let slack_ms = i64::try_from(slack.as_millis()).unwrap_or(i64::MAX);
        if from_ms > to_ms || (from_ms == to_ms && slack_ms == 0) {
            refuse!(
                InvalidInput,
                "the period from {} to {} is empty or reversed; give its start first, then a later \
                 end, which is not included",
                show_time(from_ms),
                show_time(to_ms)
            );
        }
        let covered = self.epoch_ms..=self.end_ms();
        if let Some(outside) = [from_ms, to_ms].into_iter().find(|ms| !covered.contains(ms)) {
            refuse!(
                InvalidInput,
                "{} is outside layout `{self}`, which runs from {} to {}; choose a time within \
                 it, or the layout that made the IDs",
                show_time(outside),
                show_time(self.epoch_ms),
                show_time(self.end_ms())
            );
        }
        let tick_at = |unix_ms: i64| {
            let tick = unix_ms.saturating_sub(self.epoch_ms).max(0) / self.tick_ms;
            (tick as u64).min(self.ticks() - 1)
        };
        let first = tick_at(from_ms.saturating_sub(slack_ms));
        let last = tick_at(to_ms.saturating_add(slack_ms) - 1);
        Ok(Bounds {
            lowest: self.compose(first, 0, 0)?,
            highest: self.compose(last, self.workers() - 1, self.ids_per_tick() - 1)?,
            from_ms: self.unix_ms_of(first),
            to_ms: self.unix_ms_of(last + 1),
        })
    }

    /// Whether this layout could have made `id` by `now_ms`: the ID fits its fields, and its time
    /// is neither before 2010 nor more than an hour ahead.
    #[inline]
    pub fn is_plausible(&self, id: impl Into<u64>, now_ms: i64) -> bool {
        let value = id.into();
        let bits = self.fields.first().map_or(0, |highest| highest.shift() + highest.bits());
        let believable = FIRST_PLAUSIBLE_MS..=now_ms.saturating_add(MAX_AHEAD_MS);
        u64::BITS - value.leading_zeros() <= bits
            && believable.contains(&self.decode(value).unix_ms())
    }

    /// The presets under which `id` [is plausible](Self::is_plausible), the latest time first.
    pub fn plausible_presets(id: impl Into<u64>, now_ms: i64) -> Vec<(&'static str, Self)> {
        let value = id.into();
        let mut presets: Vec<_> =
            Self::presets().filter(|(_, layout)| layout.is_plausible(value, now_ms)).collect();
        presets.sort_by_key(|(_, layout)| Reverse(layout.decode(value).unix_ms()));
        presets
    }
}
