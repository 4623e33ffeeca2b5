//! What to use after a layout that has run out, so that every new ID lies above the old ones.

use std::time::Duration;

use snowmint_core::{Id, Layout, time::show_time};

const WORKER_BITS: u32 = 10;
const YEAR_MS: i64 = 366 * 86_400_000;
const LONG_ENOUGH_MS: i64 = 30 * YEAR_MS;

/// Why `old` cannot go on, and the command that creates its successor.
pub(super) fn propose(name: &str, old: &Layout, past: Id, is_given: bool, now_ms: i64) -> String {
    let ran_out = format!("layout `{old}` ran out at {}", show_time(old.end_ms()));
    let basis = if is_given {
        String::new()
    } else {
        " (the most that it can have issued; give the highest ID in use as --past)".to_owned()
    };
    let successor = match (layout_above(past, now_ms), Id::MAX.as_u64() - past.as_u64()) {
        (Some(new), _) => format!(
            "until {}: snowmint create {name} --layout {} --tick {}ms --epoch {}",
            show_time(new.end_ms()),
            new.field_list(),
            new.tick().as_millis(),
            show_time(new.epoch_ms())
        ),
        (None, 0) => return format!("{ran_out}, and no ID is left above {past}{basis}"),
        (None, left) => format!(
            "which leaves too little room for a time field, but {left} numbers: snowmint create \
             {name} --kind segment --start {}",
            past.as_u64() + 1
        ),
    };
    format!(
        "{ran_out}. Stop the old generators; then this, run without worker-source, issues above \
         {past}{basis}, {successor}"
    )
}

/// A layout in which it is now just later than `past`, and that lasts at least a year.
///
/// No epoch is before 1970, so the less room there is above `past`, the sooner it ends.
fn layout_above(past: Id, now_ms: i64) -> Option<Layout> {
    let candidate = |sequence_bits: u32| {
        let low_bits = WORKER_BITS + sequence_bits;
        let ticks_gone = (past.as_u64() >> low_bits) as i64 + 1;
        // A minute back, for clocks that are a little behind this one.
        let start_ms = now_ms - now_ms % 1000 - 60_000;
        let tick_ms = (start_ms / ticks_gone).min(1000);
        let fields =
            format!("time:{},worker:{WORKER_BITS},sequence:{sequence_bits}", 63 - low_bits);
        let layout = fields.parse::<Layout>().ok()?;
        let layout = layout.with_tick(Duration::from_millis(tick_ms as u64)).ok()?;
        layout.with_epoch_ms(start_ms - ticks_gone * tick_ms).ok()
    };
    let candidates = (13..=25).rev().filter_map(candidate);
    let life_ms = |layout: &Layout| layout.end_ms() - now_ms;
    // Of equals this takes the last, which has the shortest tick.
    let best = candidates.max_by_key(|layout| life_ms(layout).min(LONG_ENOUGH_MS));
    best.filter(|layout| life_ms(layout) >= YEAR_MS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW_MS: i64 = 1_800_000_000_123;

    #[test]
    fn proposed_layout_is_above_the_old_ids_from_now_on() {
        for percent in [0, 1, 10, 50, 80, 97] {
            let past = Id::new(Id::MAX.as_u64() / 100 * percent + 12_345).unwrap();
            let layout = layout_above(past, NOW_MS).unwrap();
            let tick = (NOW_MS - layout.epoch_ms()) as u64 / layout.tick().as_millis() as u64;
            assert!(layout.compose(tick, 0, 0).unwrap() > past, "{layout}");
            assert!(
                layout.end_ms() - NOW_MS >= if percent <= 50 { LONG_ENOUGH_MS } else { YEAR_MS }
            );
        }
    }

    #[test]
    fn layout_used_to_its_last_second_leaves_only_a_segment() {
        let old: Layout = "uidgenerator".parse().unwrap();
        let past = old.compose(old.ticks() - 1, 40, 8191).unwrap();
        let advice = propose("uid", &old, past, true, NOW_MS);
        assert!(advice.ends_with("--kind segment --start 9223372002495373312"), "{advice}");
    }
}
