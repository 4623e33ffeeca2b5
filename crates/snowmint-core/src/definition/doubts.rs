//! Why a number cannot be an ID of a namespace, and which presets it could be an ID of.

use super::Definition;
use crate::{Layout, layout::MAX_AHEAD_MS, time::show_time};

/// Every layout reads a small count as a moment just after its epoch.
const FIRST_DAY_MS: i64 = 86_400_000;

impl Definition {
    /// Each reason why the namespace cannot have issued `value` by `now_ms`.
    pub(crate) fn doubts(&self, value: u64, now_ms: i64) -> Vec<String> {
        let (mut doubts, last) = (Vec::new(), self.last_id());
        if value > last.as_u64() {
            doubts.push(format!("It is above the highest ID that can be issued, {last}."));
        }
        let Some(decoded) = self.decode(value) else {
            if value < self.start() {
                doubts.push(format!("It is below the first ID, {}.", self.start()));
            }
            return doubts;
        };
        if !decoded.is_fallback() && decoded.unix_ms() > now_ms.saturating_add(MAX_AHEAD_MS) {
            doubts.push(format!(
                "Its time, {}, is in the future; it may be of another layout or epoch.",
                show_time(decoded.unix_ms())
            ));
        }
        if let Some((first, last)) = self.worker_range
            && !(first..=last).contains(&decoded.worker())
        {
            doubts.push(format!(
                "Its worker, {}, is outside worker-range {first}-{last}; another generator made it.",
                decoded.worker()
            ));
        }
        doubts
    }
}

/// The presets that could have made an ID of unknown origin, the latest time first, or why none.
pub fn likely_presets(
    value: u64,
    now_ms: i64,
) -> Result<Vec<(&'static str, Layout)>, &'static str> {
    let is_count = |it: &Layout| it.decode(value).unix_ms() - it.epoch_ms() < FIRST_DAY_MS;
    let mut presets = Layout::plausible_presets(value, now_ms);
    if presets.is_empty() {
        return Err("No preset gives a plausible time; name the layout and its epoch.");
    }
    presets.retain(|(_, layout)| !is_count(layout));
    if presets.is_empty() {
        return Err(
            "It is so small that it is probably a segment's or a counter's ID, which holds no time.",
        );
    }
    Ok(presets)
}
