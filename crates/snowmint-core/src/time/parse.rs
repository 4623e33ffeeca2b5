//! Dates as people type them. What could mean two things is refused, never guessed.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::strtime,
    tz::Offset,
};

use crate::{Result, codec::quote, error};

const DAY_MS: i64 = 86_400_000;
const MAX_LENGTH: usize = 80;
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// Why a text was refused, as the end of a sentence that starts with the text.
type Reason = &'static str;

const UNREADABLE: Reason = "is not a time; write one like 2026-03-01, 1 March 2026 14:30, \
                            2026-03-01T14:30:00+08:00 or Unix milliseconds";
const NO_SUCH_DAY: Reason = "is not in the calendar; check its day and month";
const DAY_OR_MONTH: Reason = "is ambiguous, since either the day or the month may come first; \
                              name the month, or write it like 2026-03-01";
const SHORT_YEAR: Reason = "is ambiguous without a year of four digits; write it like 2026-03-01";
const NAMED_ZONE: Reason = "has a zone name or other word that is unknown or ambiguous; write UTC \
                            or an offset, as in 2026-03-01 14:30 +08:00";
const BARE_NUMBER: Reason = "is ambiguous as a time; write a date like 2026-03-01, Unix seconds \
                             (10 digits) or Unix milliseconds (13 digits)";

/// Reads a time into Unix milliseconds. Without a zone it is UTC, whatever the host's zone.
pub fn parse_time(text: &str) -> Result<i64> {
    let text = text.trim();
    read(text).map_err(|reason| error!(InvalidInput, "{} {reason}", quote(text)))
}

/// As [`parse_time`], and also `now`, `today`, `yesterday` and `tomorrow`, with days in UTC.
pub fn parse_time_at(text: &str, now_ms: i64) -> Result<i64> {
    let today_ms = now_ms - now_ms.rem_euclid(DAY_MS);
    match text.trim().to_ascii_lowercase().as_str() {
        "now" => Ok(now_ms),
        "today" => Ok(today_ms),
        "yesterday" => Ok(today_ms - DAY_MS),
        "tomorrow" => Ok(today_ms + DAY_MS),
        _ => parse_time(text),
    }
}

fn read(text: &str) -> Result<i64, Reason> {
    if text.is_empty() || text.len() > MAX_LENGTH {
        return Err(UNREADABLE);
    }
    if is_number(text) {
        return read_number(text);
    }
    if let Ok(timestamp) = text.parse::<Timestamp>() {
        return Ok(timestamp.as_millisecond());
    }
    let text = text.to_ascii_lowercase();
    let (date, rest) = split_at_time_of_day(&text);
    let (time, zone) = read_time_of_day(rest)?;
    // `date` prints the year last: Sun Mar 1 14:30:00 UTC 2026.
    let (date, zone) = match zone.rsplit_once(' ').unwrap_or(("", zone)) {
        (zone, year) if year.len() == 4 && is_number(year) => (format!("{date} {year}"), zone),
        _ => (date.to_owned(), zone),
    };
    to_unix_ms(read_date(&date)?.to_datetime(time), read_offset(zone.trim())?)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn to_unix_ms(time: DateTime, offset: Offset) -> Result<i64, Reason> {
    offset.to_timestamp(time).map(Timestamp::as_millisecond).map_err(|_| NO_SUCH_DAY)
}

/// A bare number's length tells what it is.
fn read_number(digits: &str) -> Result<i64, Reason> {
    let number: i64 = digits.parse().map_err(|_| BARE_NUMBER)?;
    let compact = |rest: &str| {
        let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits}{rest}")).ok();
        time.filter(|time| time.year() >= 1970).ok_or(BARE_NUMBER)
    };
    match digits.len() {
        _ if number == 0 => Ok(0),
        4 => to_unix_ms(compact("0101000000")?, Offset::UTC),
        8 => to_unix_ms(compact("000000")?, Offset::UTC),
        9 | 10 => Ok(number * 1000),
        12 if digits.starts_with("20") => Err(BARE_NUMBER),
        12 | 13 => Ok(number),
        14 => to_unix_ms(compact("")?, Offset::UTC),
        _ => Err(BARE_NUMBER),
    }
}

/// Splits before the hour: the number in front of the first colon, `am` or `pm`.
fn split_at_time_of_day(text: &str) -> (&str, &str) {
    match [":", "am", "pm"].iter().filter_map(|mark| text.find(mark)).min() {
        Some(mark) => {
            let date = text[..mark].trim_end().trim_end_matches(|c: char| c.is_ascii_digit());
            let without_t = date.strip_suffix('t').filter(|date| date.ends_with(char::is_numeric));
            (without_t.unwrap_or(date), &text[date.len()..])
        }
        None => (text, ""),
    }
}

/// The time of day that `text` starts with, and the rest of `text`.
fn read_time_of_day(text: &str) -> Result<(Time, &str), Reason> {
    if text.is_empty() {
        return Ok((Time::midnight(), ""));
    }
    let read_as = |format: &&str| {
        let (time, length) = strtime::BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((time.to_time().ok()?, text.get(length..)?))
    };
    let formats = ["%I:%M:%S%.f %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M"];
    formats.iter().find_map(read_as).ok_or(UNREADABLE)
}

fn read_offset(zone: &str) -> Result<Offset, Reason> {
    let offset = ["utc", "gmt", "z"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    let (sign, digits) = match offset.trim().split_at_checked(1) {
        _ if offset.is_empty() => return Ok(Offset::UTC),
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ if offset.contains(char::is_alphabetic) => return Err(NAMED_ZONE),
        _ => return Err(UNREADABLE),
    };
    let unseparated = || digits.split_at_checked(2).filter(|_| digits.len() == 4);
    let (hours, minutes) = digits.split_once(':').or_else(unseparated).unwrap_or((digits, "0"));
    match [hours, minutes].map(|part| part.parse::<u8>().map(i32::from)) {
        [Ok(hours @ 0..=14), Ok(minutes @ 0..60)] => {
            Offset::from_seconds(sign * (hours * 3600 + minutes * 60)).map_err(|_| UNREADABLE)
        }
        _ => Err(UNREADABLE),
    }
}

fn read_date(text: &str) -> Result<Date, Reason> {
    let mut named_month = None;
    let mut numbers = Vec::new();
    let is_separator = |c: char| c.is_whitespace() || ",./-年月日".contains(c);
    for word in text.split(is_separator).filter(|word| !word.is_empty()) {
        let is_named = |name: &str| word.len() >= 3 && name.starts_with(word);
        let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        if let Some(digits) = Some(ordinal.unwrap_or(word)).filter(|digits| is_number(digits)) {
            numbers.push(digits);
        } else if let (Some(index), None) = (MONTHS.split(' ').position(is_named), named_month) {
            named_month = Some(index as i8 + 1);
        } else if !WEEKDAYS.split(' ').any(is_named) && !["at", "of", "utc"].contains(&word) {
            return Err(UNREADABLE);
        }
    }
    let small = |digits: &str| digits.parse::<i8>().map_err(|_| NO_SUCH_DAY);
    let is_year = |digits: &str| digits.len() == 4;
    let (year, month, day) = match (named_month, numbers.as_slice()) {
        (Some(month), &[year]) if is_year(year) => (year, month, 1),
        (Some(month), &[year, day] | &[day, year]) if is_year(year) => (year, month, small(day)?),
        (None, &[year, month] | &[month, year]) if is_year(year) => (year, small(month)?, 1),
        (None, &[year, month, day]) if is_year(year) => (year, small(month)?, small(day)?),
        (None, &[first, second, year]) if is_year(year) => match (small(first)?, small(second)?) {
            (day, month) if day > 12 || day == month => (year, month, day),
            (month, day) if day > 12 => (year, month, day),
            _ => return Err(DAY_OR_MONTH),
        },
        (Some(_), [_] | [_, _]) | (None, [_, _] | [_, _, _]) => return Err(SHORT_YEAR),
        _ => return Err(UNREADABLE),
    };
    Date::new(year.parse().map_err(|_| UNREADABLE)?, month, day).map_err(|_| NO_SUCH_DAY)
}
