use std::time::Duration;

use proptest::prelude::*;
use snowmint_core::{Id, Layout};

use crate::{assert_refused, layout, ms, seeded};

#[test]
fn neighbouring_periods_share_no_id_and_leave_no_gap() {
    let bounds = |from, to| Layout::standard().bounds(ms(from), ms(to), Duration::ZERO).unwrap();
    let (january, february) = (bounds("2026-01", "2026-02"), bounds("2026-02", "2026-03"));
    assert_eq!(january.lowest.as_u64(), 0);
    assert_eq!(february.lowest.as_u64(), (31 * 86_400_000) << 22);
    assert_eq!(january.highest.as_u64() + 1, february.lowest.as_u64());
}

#[test]
fn slack_widens_both_ends_but_stays_inside_the_layout() {
    let (js, noon) = (layout("js"), ms("2026-06-01 12:00"));
    let bounds = js.bounds(noon, noon, Duration::from_millis(1500)).unwrap();
    assert_eq!((bounds.from_ms, bounds.to_ms), (noon - 2000, noon + 2000));
    let widest = js.bounds(noon, noon, Duration::MAX).unwrap();
    assert_eq!((widest.lowest.as_u64(), widest.highest), (0, Id::MAX_JS_SAFE));
}

#[test]
fn periods_without_a_range_of_ids_are_refused() {
    let bounds = |name, from, to| layout(name).bounds(ms(from), ms(to), Duration::ZERO);
    assert_refused(bounds("standard", "2027", "2026"), "reversed");
    assert_refused(bounds("standard", "2027", "2027"), "not included");
    assert_refused(bounds("standard", "2025", "2027"), "runs from 2026-01-01T00:00:00Z to 2095");
    assert_refused(bounds("standard", "2027", "2100"), "2100-01-01T00:00:00Z is outside");
    assert_refused(bounds("seata", "2026", "2027"), "does not start with its time");
}

#[test]
fn presets_that_put_an_id_in_the_future_or_have_no_room_for_it_are_not_plausible() {
    let presets = Layout::plausible_presets(958_316_712_847_273_984_u64, ms("2026-06-01"));
    let names: Vec<_> = presets.iter().map(|preset| preset.0).collect();
    assert!(names.contains(&"twitter"), "{names:?}");
    assert!(!names.contains(&"standard") && !names.contains(&"js"), "{names:?}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_id_lies_within_the_bounds_of_its_own_moment(bits: u64, preset in 0..17_usize) {
        let (_, layout) = Layout::presets().nth(preset).unwrap();
        let all = layout.bounds(layout.epoch_ms(), layout.end_ms(), Duration::ZERO).unwrap();
        let id = Id::new(bits & all.highest.as_u64()).unwrap();
        let unix_ms = layout.decode(id).unix_ms();
        let bounds = layout.bounds(unix_ms, unix_ms + 1, Duration::ZERO).unwrap();
        prop_assert!((bounds.lowest..=bounds.highest).contains(&id));
        prop_assert_eq!(layout.decode(bounds.lowest).unix_ms(), unix_ms);
        prop_assert_eq!(layout.decode(bounds.highest).unix_ms(), unix_ms);
    }
}
