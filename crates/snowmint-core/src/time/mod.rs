//! Times and durations as people read and type them.

mod parse;

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
pub use parse::{parse_time, parse_time_at};

use crate::{Result, error};

/// Reads a duration such as `250ms`, `10m`, `1h 30m`, `2d` or `0`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let parse = |text: &str| {
        let span: Span = text.to_ascii_lowercase().parse().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    match text.trim() {
        "0" => Ok(Duration::ZERO),
        text => parse(text).ok_or_else(|| {
            error!(InvalidInput, "{text:?} is not a duration; write one like 250ms, 5s, 10m or 1h")
        }),
    }
}

/// Writes a duration to the millisecond, in a form that [`parse_duration`] reads.
pub fn show_duration(duration: Duration) -> String {
    let millis = i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
    format!("{:#}", SignedDuration::from_millis(millis))
}

/// Writes Unix milliseconds as RFC 3339 in UTC, if they lie within the calendar's years.
pub fn rfc3339(unix_ms: i64) -> Option<String> {
    Timestamp::from_millisecond(unix_ms).ok().map(|timestamp| format!("{timestamp:.3}"))
}

/// Writes Unix milliseconds for a message.
pub fn show_time(unix_ms: i64) -> String {
    match Timestamp::from_millisecond(unix_ms) {
        Ok(timestamp) => timestamp.to_string(),
        Err(_) => format!("Unix millisecond {unix_ms}"),
    }
}

/// A duration in microseconds, the rules' unit, capped so that sums of a few cannot overflow.
pub fn to_micros(duration: Duration) -> i64 {
    duration.as_micros().min(1 << 58) as i64
}

/// The duration of so many microseconds, or zero if they are negative.
pub fn from_micros(micros: i64) -> Duration {
    Duration::from_micros(micros.max(0) as u64)
}

/// Writes the size of a span of microseconds for a message.
pub fn show_micros(micros: i64) -> String {
    show_duration(from_micros(micros.saturating_abs().saturating_add(500)))
}
