//! A pattern in its time zone: when each of its periods begins and ends.

use jiff::{
    SignedDuration, Timestamp,
    civil::DateTime,
    tz::{self, TimeZone},
};

use crate::{
    Error, Result,
    codec::pattern::Pattern,
    error, refuse,
    time::{from_micros, show_time},
};

#[derive(Clone, Debug)]
pub struct Calendar {
    pub pattern: Pattern,
    zone: TimeZone,
}

impl Calendar {
    pub(crate) fn new(pattern: Pattern, zone: &str) -> Result<Self> {
        let name = zone.trim();
        // `EST` and its like are in the database, and ignore summer time against expectation.
        let is_place = name.contains('/') || name.eq_ignore_ascii_case("UTC");
        match tz::db().get(name).ok().filter(|zone| is_place && !zone.is_unknown()) {
            Some(zone) => Ok(Self { pattern, zone }),
            None => {
                let seen: String = name.chars().take(64).collect();
                let city =
                    format!("/{}", seen.rsplit('/').next().unwrap_or_default().replace(' ', "_"))
                        .to_lowercase();
                let like =
                    tz::db().available().find(|it| it.as_str().to_lowercase().ends_with(&city));
                let like = like.map_or_else(|| "Asia/Shanghai".to_owned(), |it| it.to_string());
                refuse!(
                    InvalidInput,
                    "zone {seen:?} is not known; give UTC or an IANA name with its region, such as \
                     {like}, and no offset or abbreviation"
                )
            }
        }
    }

    /// As the database spells it.
    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The latest period that has begun by `unix_us`, even if the local time has since gone back.
    pub fn period_at(&self, unix_us: i64) -> u64 {
        let now = Timestamp::from_microsecond(unix_us.max(0)).unwrap_or(Timestamp::MAX);
        let instant = SignedDuration::from_nanos(1);
        let last_change = self.zone.preceding(now.checked_add(instant).unwrap_or(now)).next();
        let before = last_change.and_then(|change| change.timestamp().checked_sub(instant).ok());
        let local = self.zone.to_datetime(now).max(self.zone.to_datetime(before.unwrap_or(now)));
        self.pattern.unit().period_of(local)
    }

    /// When the period after this one begins, if it ever does.
    pub fn end_us(&self, period: u64) -> Option<i64> {
        let next = self.pattern.unit().start_of(period.saturating_add(1));
        let begins = self.zone.to_timestamp(next).ok().filter(|_| next != DateTime::MAX)?;
        // If the clocks jump over its first minute, it begins with the jump.
        let jump = self.zone.preceding(begins).next().map(|change| change.timestamp());
        Some(
            jump.filter(|&jump| self.zone.to_datetime(jump) >= next)
                .unwrap_or(begins)
                .as_microsecond(),
        )
    }

    /// Refuses a period that the pattern cannot write.
    pub fn check_covers(&self, period: u64) -> Result<()> {
        let end_year = self.pattern.end_year();
        if self.pattern.unit().start_of(period).year() >= end_year {
            refuse!(
                Exhausted,
                "the pattern has no dates from the year {end_year} on; correct the clock, or move to a new namespace"
            );
        }
        Ok(())
    }

    /// The refusal for a scope that has only `left` numbers in its period.
    pub fn full(&self, name: &str, scope: &str, period: u64, left: u64, now_us: i64) -> Error {
        let who = if scope.is_empty() {
            format!("`{name}`")
        } else {
            format!("scope `{scope}` of `{name}`")
        };
        let (last, unit) = (self.pattern.stride() - 1, self.pattern.unit());
        match unit.label(period).zip(self.end_us(period)) {
            Some((label, end_us)) => error!(
                Exhausted,
                "{who} has {left} of its {last} numbers left for {label}; the next period starts at \
                 {}, and a namespace with more digits would have more",
                show_time(end_us / 1000)
            )
            .with_retry_after(from_micros((end_us - now_us).max(0))),
            None => error!(Exhausted, "{who} has {left} of its {last} numbers left; move to a namespace with more digits"),
        }
    }
}
