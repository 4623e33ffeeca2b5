use std::time::Duration;

use proptest::prelude::*;
use snowmint_core::{__private::LayoutExt, Definition, ErrorKind, Id, Layout};

use crate::{assert_refused, layout, ms, seeded};

#[test]
fn standard_ids_follow_the_arithmetic() {
    for (id, tick, worker, sequence) in
        [(176_181_250, 42, 5, 2), (176_185_345, 42, 6, 1), (180_375_552, 43, 5, 0)]
    {
        assert_eq!(Layout::standard().compose(tick, worker, sequence).unwrap().as_u64(), id);
    }
}

#[test]
fn other_systems_ids_decode_to_their_published_values() {
    #[track_caller]
    fn check(preset: &str, id: u64, unix_ms: i64, published: &[(&str, u64)]) {
        let layout = layout(preset);
        let decoded = layout.decode(id);
        assert_eq!(decoded.unix_ms(), unix_ms);
        assert!(published.is_empty() || decoded.fields().eq(published.iter().copied()));
    }

    check("twitter", 958_316_712_847_273_984, 1_517_315_483_663, &[]);
    check("cosid", 266_300_479_548_424_192, 1_640_694_181_948, &[]);
    let fields = [("worker", 1), ("process", 0), ("sequence", 7)];
    check("discord", 175_928_847_299_117_063, 1_462_015_105_796, &fields);
    let fields = [("worker", 39), ("sequence", 3448)];
    check("leaf", 1_169_786_042_799_259_000, 1_567_733_700_834, &fields);
    let fields = [("worker", 4), ("sequence", 9)];
    check("uidgenerator-29", 180_363_646_902_239_241, 1_484_799_346_000, &fields);
    let fields = [("sequence", 5), ("worker", 11)];
    check("sonyflake", 133_591_991_580_950_539, 1_409_529_600_000 + 79_627_032_030, &fields);
    let fields = [("shard", 958), ("sequence", 453)];
    check("instagram", 3_870_172_288_071_432_645, 1_775_580_510_621, &fields);
}

#[test]
fn a_decoded_id_serialises_in_the_promised_shape() {
    assert_eq!(
        serde_json::to_string(&Layout::standard().decode(176_181_250_u64)).unwrap(),
        r#"{"id":"176181250","time":"2026-01-01T00:00:00.042Z","unix_ms":1767225600042,"fields":{"worker":5,"sequence":2}}"#
    );
}

#[test]
fn only_a_fallback_namespaces_highest_worker_is_marked() {
    let is_marked = |fallback, worker| {
        let id = Layout::standard().compose(42, worker, 0).unwrap();
        let definition = Definition::snowflake().with_fallback(fallback);
        serde_json::to_value(definition.decode(id)).unwrap()["fallback"] == true
    };
    assert!(is_marked(true, 1023) && !is_marked(true, 1022) && !is_marked(false, 1023));
}

#[test]
fn the_last_tick_gives_a_positive_id_and_the_next_an_error() {
    for (name, layout) in Layout::presets() {
        let (worker, sequence) = (layout.workers() - 1, layout.ids_per_tick() - 1);
        let last = layout.compose(layout.ticks() - 1, worker, sequence).unwrap();
        assert_eq!(last, if name == "js" { Id::MAX_JS_SAFE } else { Id::MAX }, "{name}");
        assert_refused(layout.compose(layout.ticks(), 0, 0), "more time bits");
        assert_refused(layout.compose(0, 0, sequence + 1), "more sequence bits");
    }
}

#[test]
fn ten_worker_bits_hold_1023_but_not_1024_or_minus_one() {
    let layout = Layout::standard();
    assert_eq!(layout.decode(layout.compose(0, 1023, 0).unwrap()).worker(), 1023);
    assert_refused(
        layout.compose(0, 1024, 0),
        "worker 1024 does not fit layout `standard` (0 to 1023)",
    );
    assert_refused(layout.compose(0, -1_i64 as u64, 0), "0 to 1023");
}

#[test]
fn a_layout_that_ran_out_says_when() {
    let now = ms("2026-06-01");
    let short = layout("time:31,worker:10,sequence:12").with_epoch_ms(ms("2018")).unwrap();
    assert_eq!(short.check_covers(now).unwrap_err().kind(), ErrorKind::Exhausted);
    assert_refused(short.check_covers(now), "ran out at 2018-01-25T20:31:23.648Z");
    assert_refused(layout("uidgenerator").check_covers(now), "ran out at 2024-11-20T13:24:16Z");
    assert_refused(Layout::standard().check_covers(ms("2025")), "starts in the future");
}

#[test]
fn layouts_that_cannot_work_are_refused() {
    for (text, reason) in [
        ("time:42,worker:11,sequence:12", "adds up to 65 bits"),
        ("time:41,worker:22", "`sequence` field"),
        ("sequence:12,time:41", "after it"),
        ("time:41,worker:5,worker:5,sequence:12", "two fields named `worker`"),
        ("time:41,worker:0,sequence:12", "1 to 63 bits"),
        ("standart", "many-workers"),
    ] {
        assert_refused(text.parse::<Layout>(), reason);
    }
    assert_refused(Layout::standard().with_tick(Duration::from_micros(1500)), "whole milliseconds");
    assert_refused(Layout::standard().with_epoch_ms(-1), "1970 to 9999");
}

#[test]
fn fields_typed_loosely_equal_the_preset() {
    assert_eq!(layout(" Time: 41, worker:10 ,SEQUENCE:12").preset_name(), Some("standard"));
}

fn layouts() -> impl Strategy<Value = Layout> {
    let custom =
        (1..=41, 1..=5, 1..=6, 1..=12, 0..3).prop_map(|(time, rack, worker, seq, order)| {
            layout(&match order {
                0 => format!("time:{time},rack:{rack},worker:{worker},sequence:{seq}"),
                1 => format!("time:{time},rack:{rack},sequence:{seq},worker:{worker}"),
                _ => format!("rack:{rack},time:{time},worker:{worker},sequence:{seq}"),
            })
        });
    let presets: Vec<_> = Layout::presets().map(|(_, layout)| layout).collect();
    prop_oneof![custom, prop::sample::select(presets)]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn decode_undoes_compose(layout in layouts(), [tick, worker, sequence]: [u64; 3]) {
        let parts = (tick % layout.ticks(), worker % layout.workers(), sequence % layout.ids_per_tick());
        let decoded = layout.decode(layout.compose(parts.0, parts.1, parts.2).unwrap());
        prop_assert_eq!((decoded.tick(), decoded.worker(), decoded.sequence()), parts);
    }

    #[test]
    fn any_u64_decodes_without_losing_a_bit(layout in layouts(), value: u64) {
        let decoded = layout.decode(value);
        let shift = |name| layout.fields().iter().find(|field| field.name() == name).unwrap().shift();
        let fields = decoded.fields().chain([("time", decoded.tick())]);
        prop_assert_eq!(fields.map(|(name, part)| part << shift(name)).sum::<u64>(), value);
        prop_assert!(serde_json::to_string(&decoded).is_ok());
    }
}
