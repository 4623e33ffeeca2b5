//! Periods, counted by the local calendar from the year 2000. They are known by their text alone, so
//! an hour that comes twice is one period.

use jiff::{SignedDuration, civil::DateTime};

const FIRST: DateTime = DateTime::constant(2000, 1, 1, 0, 0, 0, 0);

/// The length of a period: a pattern's finest date field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// It has no date, and so one period for good.
    Never,
    Year,
    Month,
    Day,
    Hour,
}

impl Unit {
    /// The most digits of `{n}`, so that a period and a number fit one counter.
    pub const fn max_digits(self) -> usize {
        if matches!(self, Self::Never) { 18 } else { 12 }
    }

    /// A time before 2000 is in the first.
    pub fn period_of(self, local: DateTime) -> u64 {
        let (years, hours) =
            (i64::from(local.year()) - 2000, local.duration_since(FIRST).as_hours());
        let period = match self {
            Self::Never => 0,
            Self::Year => years,
            Self::Month => years * 12 + i64::from(local.month()) - 1,
            Self::Day => hours / 24,
            Self::Hour => hours,
        };
        period.max(0) as u64
    }

    pub fn start_of(self, period: u64) -> DateTime {
        let period = i64::from(u32::try_from(period).unwrap_or(u32::MAX));
        let in_month = |months: i64| {
            DateTime::new(
                i16::try_from(2000 + months / 12).ok()?,
                (months % 12 + 1) as i8,
                1,
                0,
                0,
                0,
                0,
            )
            .ok()
        };
        let start = match self {
            Self::Never if period == 0 => Some(FIRST),
            Self::Never => None,
            Self::Year => in_month(period * 12),
            Self::Month => in_month(period),
            Self::Day => FIRST.checked_add(SignedDuration::from_hours(period * 24)).ok(),
            Self::Hour => FIRST.checked_add(SignedDuration::from_hours(period)).ok(),
        };
        start.unwrap_or(DateTime::MAX)
    }

    /// For people, as in `2026-12-29`.
    pub fn label(self, period: u64) -> Option<String> {
        let format = match self {
            Self::Never => return None,
            Self::Year => "%Y",
            Self::Month => "%Y-%m",
            Self::Day => "%Y-%m-%d",
            Self::Hour => "%Y-%m-%dT%H",
        };
        Some(self.start_of(period).strftime(format).to_string())
    }
}
