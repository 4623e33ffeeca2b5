use crate::{
    Definition, ErrorKind,
    calendar::Calendar,
    rules::{PeriodSkip, SECOND_US, agreed_period},
};

const HOURLY: &str = "{yyyy}{MM}{dd}{HH}{n:3}";
const DAILY: &str = "{yy}{MM}{dd}{n:3}";
const MINUTE_US: i64 = 60 * SECOND_US;

fn calendar(pattern: &str, zone: &str) -> Calendar {
    Definition::serial(pattern).with_zone(zone).calendar().unwrap()
}

fn at(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_microsecond()
}

fn label(calendar: &Calendar, time: &str) -> String {
    calendar.pattern.unit().label(calendar.period_at(at(time))).unwrap()
}

#[test]
fn period_is_the_zones_own() {
    let shanghai = calendar(DAILY, "asia/shanghai");
    assert_eq!(shanghai.zone_name(), "Asia/Shanghai");
    assert_eq!(label(&shanghai, "2026-12-28T15:59:59.999Z"), "2026-12-28");
    assert_eq!(label(&shanghai, "2026-12-28T16:00Z"), "2026-12-29");
    assert_eq!(label(&calendar(HOURLY, "Asia/Kathmandu"), "2026-12-28T18:14Z"), "2026-12-28T23");
    assert_eq!(
        label(&calendar("{MM}{yyyy}{n:1}", "Pacific/Auckland"), "2026-12-31T11:00Z"),
        "2027-01"
    );
}

/// Troll goes back by two hours, Lord Howe by half of one, and Santiago and Havana around midnight.
#[test]
fn period_never_goes_back_and_ends_exactly_when_the_next_begins() {
    for zone in [
        "Europe/Berlin",
        "Antarctica/Troll",
        "Australia/Lord_Howe",
        "America/Santiago",
        "America/Havana",
        "Pacific/Chatham",
    ] {
        for pattern in [HOURLY, DAILY] {
            let (calendar, mut now_us) = (calendar(pattern, zone), at("2027-01-01T00:00Z"));
            while now_us < at("2028-01-01T00:00Z") {
                let period = calendar.period_at(now_us);
                let end_us = calendar.end_us(period).unwrap();
                for within_us in [now_us.midpoint(end_us), end_us - 1] {
                    assert_eq!(calendar.period_at(within_us), period, "{zone} at {within_us}");
                }
                assert!(calendar.period_at(end_us) > period, "{zone} at {end_us}");
                now_us = end_us;
            }
        }
    }
}

#[test]
fn new_period_begins_by_the_stores_clock_and_only_if_the_nodes_agrees() {
    let (daily, midnight) = (calendar(DAILY, "UTC"), at("2026-12-29T00:00Z"));
    let (old, new) = (daily.period_at(midnight - 1), daily.period_at(midnight));
    let agreed = |last, store: i64, node: i64| {
        agreed_period(
            &daily,
            last,
            midnight + store * SECOND_US,
            midnight + node * SECOND_US,
            MINUTE_US,
        )
    };
    assert_eq!([agreed(None, 0, -60), agreed(Some(old), -1, 59)], [Some(new), Some(old)]);
    assert_eq!([agreed(Some(old), 0, -61), agreed(None, 0, -61)], [Some(old), None]);
    assert_eq!([agreed(None, 0, 9000), agreed(Some(new), -9, -9)], [Some(new); 2]);
    assert_eq!([agreed(Some(old), 0, 90_000), agreed(Some(new), 0, 90_000)], [None, Some(new)]);
}

#[test]
fn skips_add_up_within_a_period_and_reach_one_that_is_about_to_begin() {
    let (daily, midnight) = (calendar(DAILY, "UTC"), at("2026-12-29T00:00Z"));
    let old = daily.period_at(midnight - 1);
    let skipped =
        |skip: PeriodSkip| (skip.first - old, [0, 1, 2].map(|later| skip.of(old + later)));
    let one = PeriodSkip::default().and(&daily, midnight - MINUTE_US - 1, 100, 1);
    assert_eq!(skipped(one), (0, [100, 0, 0]));
    let two = one.and(&daily, midnight - MINUTE_US, 100, 1);
    assert_eq!(skipped(two), (0, [200, 200, 0]));
    assert_eq!(skipped(two.and(&daily, midnight, 100, 1)), (1, [300, 300, 0]));
    assert_eq!(skipped(one.and(&daily, midnight, 100, 1)), (1, [100, 100, 0]));
    // `two` was lost, so the next recovery makes up for both, and must land above it.
    assert_eq!(skipped(one.and(&daily, midnight, 100, 2)), (1, [300, 300, 0]));
    assert_eq!(one.and(&daily, midnight + 1440 * MINUTE_US, 100, 2).count, 200);
    assert_eq!(two.and(&daily, 0, u64::MAX, 1), PeriodSkip { count: 1000, ..two });
}

#[test]
fn full_period_names_the_next_and_a_short_year_ends_with_the_century() {
    let (daily, now_us) = (calendar(DAILY, "Asia/Shanghai"), at("2026-12-29T15:00Z"));
    let refusal = daily.full("orders", "shop42", daily.period_at(now_us), 0, now_us);
    assert!(
        refusal.to_string().contains("for 2026-12-29; the next period starts at 2026-12-29T16:00"),
        "{refusal}"
    );
    assert_eq!(
        (refusal.kind(), refusal.retry_after().unwrap().as_secs()),
        (ErrorKind::Exhausted, 3600)
    );
    assert_eq!(calendar("{n:3}", "UTC").full("orders", "", 0, 0, now_us).retry_after(), None);
    let last = daily.period_at(at("2099-12-31T00:00Z"));
    assert!(daily.check_covers(last).is_ok() && daily.check_covers(last + 1).is_err());
    assert!(
        daily.check_covers(u64::MAX).is_err() && calendar("{n:3}", "UTC").check_covers(1).is_err()
    );
}
