use proptest::prelude::*;
use snowmint_core::time::{parse_time, parse_time_at, rfc3339};

use crate::{assert_refused, ms, seeded};

#[track_caller]
fn assert_all_mean(expected: &str, spellings: &str) {
    for text in spellings.split('|').map(str::trim) {
        let read = parse_time(text).unwrap_or_else(|refusal| panic!("{refusal}"));
        assert_eq!(rfc3339(read).unwrap(), expected, "{text}");
    }
}

#[test]
fn every_spelling_of_a_day_means_its_start_in_utc() {
    assert_all_mean(
        "2026-03-15T00:00:00.000Z",
        "2026-03-15 | 2026-3-15 | 2026/03/15 | 2026.3.15 | 20260315 | 2026年3月15日 | 15/03/2026 |
         3/15/2026 | 15.03.2026 | 15 March 2026 | 15-MAR-2026 | March 15th, 2026 | Mar. 15 2026 |
         Sunday, 15th of March 2026 | 2026-03-15 UTC | 1773532800 | 1773532800000",
    );
    assert_all_mean("2026-08-01T00:00:00.000Z", "2026-08 | August 2026 | 8/2026 | 1st August 2026");
    assert_all_mean("2026-01-01T00:00:00.000Z", "2026 | 01/01/2026");
}

#[test]
fn times_of_day_and_offsets_are_obeyed() {
    assert_all_mean(
        "2026-03-15T14:00:00.000Z",
        "2026-03-15T14:00:00Z | 2026-03-15t14:00 | 2026-03-15 14:00:00.000 | 2026/3/15 2:00 PM |
         15 Mar 2026 at 2pm | 2026-03-15 22:00+08 | 2026-03-15 22:00 UTC+8 | 20260315140000 |
         2026-03-15 9:00 -0500 | 2026-03-15 19:30:00 +05:30 | Sun, 15 Mar 2026 14:00:00 GMT |
         Sun Mar 15 14:00:00 UTC 2026 | Sun Mar 15 02:00:00 PM UTC 2026",
    );
    assert_all_mean("2026-03-15T00:30:00.250Z", "3/15/2026 12:30:00.25 am");
}

#[test]
fn an_ambiguous_date_is_refused_with_the_reason() {
    assert_refused(parse_time("01/02/2026"), "day or the month");
    assert_refused(parse_time("1.2.2026 10:00"), "day or the month");
    assert_refused(parse_time("15/03/26"), "four digits");
    assert_refused(parse_time("March 15"), "four digits");
    assert_refused(parse_time("2026-03-15 14:00 CST"), "offset");
    assert_refused(parse_time("2026-03-15T14:00[Asia/Shanghai]"), "offset");
    assert_refused(parse_time("46096"), "Unix seconds");
    assert_refused(parse_time("202603151400"), "Unix seconds");
}

#[test]
fn what_is_no_date_is_refused() {
    assert_refused(parse_time("2026-02-30"), "calendar");
    assert_refused(parse_time("13/13/2026"), "calendar");
    for text in ["", "soon", "2026-03-15 25:00", "2026-03-15 14:00:99", "2026-03-15 14", "-5"] {
        assert_refused(parse_time(text), "is not a time");
    }
}

#[test]
fn relative_days_are_counted_in_utc() {
    let now = ms("2026-03-15 14:00");
    assert_eq!(parse_time_at("Now", now).unwrap(), now);
    assert_eq!(parse_time_at("yesterday", now).unwrap(), ms("2026-03-14"));
    assert_eq!(parse_time_at("tomorrow", now).unwrap(), ms("2026-03-16"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_written_time_reads_back_with_or_without_its_zone(unix_ms in 0..200_000_000_000_000_i64) {
        let text = rfc3339(unix_ms).unwrap();
        prop_assert_eq!(ms(&text), unix_ms);
        prop_assert_eq!(ms(text.trim_end_matches('Z')), unix_ms);
    }
}
