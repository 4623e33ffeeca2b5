//! Reads a pattern. What another tool would take for a field is refused, and never taken as text.

use std::str::FromStr;

use super::{Part, Pattern, Unit};
use crate::{Error, Result, error};

const MAX_PATTERN: usize = 128;
const EXAMPLE: &str = "SO-{scope}-{yyyy}{MM}{dd}-{n:6}";
const FIELDS: &str = "the fields are {yyyy}, {yy}, {MM}, {dd}, {HH}, {scope} and {n:DIGITS}";
const MAX_DIGITS: usize = Unit::Never.max_digits();
/// Date fields as Java, `strftime` and others write them outside braces.
const FOREIGN_DATES: [&str; 10] =
    ["yyyy", "YYYY", "yyMM", "YYMM", "MMdd", "%Y", "%y", "%m", "%d", "%0"];

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal = |at: Option<usize>, fault: &str| {
            let seen: String = text.chars().take(MAX_PATTERN + 1).collect();
            let place = at.map(|at| format!(", at character {}", text[..at].chars().count() + 1));
            error!(
                InvalidInput,
                "in pattern {seen:?}{}: {fault}; a correct one is {EXAMPLE}",
                place.unwrap_or_default()
            )
        };
        if text.len() > MAX_PATTERN {
            return Err(refusal(None, &format!("it is longer than {MAX_PATTERN} bytes")));
        }
        let (mut parts, mut digits, mut at) = (Vec::new(), 0, 0);
        while at < text.len() {
            let rest = &text[at..];
            let (part, length) = match rest.strip_prefix('{').map(|rest| rest.split_once('}')) {
                Some(Some((name, _))) => (
                    field(name, &mut digits).map_err(|fault| refusal(Some(at), &fault))?,
                    name.len() + 2,
                ),
                Some(None) => return Err(refusal(Some(at), "this `{` is never closed")),
                None => {
                    let literal = rest.split('{').next().unwrap_or(rest);
                    if let Some((offset, fault)) = fault_in(literal, literal.len() < rest.len()) {
                        return Err(refusal(Some(at + offset), &fault));
                    }
                    (Part::Literal(literal.to_owned()), literal.len())
                }
            };
            let is_year = |part: &Part| matches!(part, Part::Year | Part::ShortYear);
            let is_same = |other: &Part| *other == part || is_year(other) && is_year(&part);
            if !matches!(part, Part::Literal(_)) && parts.iter().any(is_same) {
                return Err(refusal(Some(at), "this field is there already"));
            }
            parts.push(part);
            at += length;
        }
        let unit = unit_of(&parts).map_err(|fault| refusal(None, fault))?;
        if digits == 0 {
            return Err(refusal(None, "it has no {n:DIGITS}, so its texts would repeat"));
        }
        if digits > unit.max_digits() {
            return Err(refusal(
                None,
                &format!("with a date, {{n}} has up to {} digits", unit.max_digits()),
            ));
        }
        if text.trim() != text {
            return Err(refusal(None, "it starts or ends with a space, which a copy would lose"));
        }
        Ok(Self { text: text.to_owned(), parts, unit, digits })
    }
}

fn field(name: &str, digits: &mut usize) -> Result<Part, String> {
    let hint = match name {
        "yyyy" => return Ok(Part::Year),
        "yy" => return Ok(Part::ShortYear),
        "MM" => return Ok(Part::Month),
        "dd" => return Ok(Part::Day),
        "HH" => return Ok(Part::Hour),
        "scope" => return Ok(Part::Scope),
        "YYYY" | "year" => "the year is {yyyy}",
        "YY" => "the year is {yy}",
        "mm" => "the month is {MM}, and there is none for minutes",
        "DD" | "day" => "the day of the month is {dd}",
        "hh" => "the hour, from 00 to 23, is {HH}",
        _ if name.to_lowercase().starts_with("yy") => {
            "each has its own braces, as in {yyyy}{MM}{dd}"
        }
        _ if name == "n" || name.starts_with("n:") => {
            let width =
                name.get(2..).filter(|width| width.bytes().all(|byte| byte.is_ascii_digit()));
            let width = width
                .and_then(|width| width.parse().ok())
                .filter(|width| (1..=MAX_DIGITS).contains(width));
            *digits = width.ok_or(format!(
                "the number needs its count of digits, from 1 to {MAX_DIGITS}, as in {{n:6}}"
            ))?;
            return Ok(Part::Number);
        }
        _ => FIELDS,
    };
    Err(format!("{{{}}} is no field ({hint})", name.escape_debug()))
}

/// Where literal text is not what its writer can have meant, and why.
fn fault_in(literal: &str, is_before_field: bool) -> Option<(usize, String)> {
    let foreign = FOREIGN_DATES.iter().filter_map(|date| Some((literal.find(date)?, date))).min();
    if let Some((at, date)) = foreign {
        return Some((at, format!("`{date}` would be printed as it stands ({FIELDS})")));
    }
    if is_before_field && literal.ends_with('$') {
        return Some((literal.len() - 1, "a field has no `$` before it".to_owned()));
    }
    // Line breaks would forge lines of a log or of `next`, and invisible marks make twins.
    let is_hidden = |c: char| {
        !matches!(c, '\\' | '"' | '\'') && c.escape_debug().len() > 1 && !c.is_alphanumeric()
    };
    literal.char_indices().find_map(|(at, c)| match c {
        '}' => Some((at, "this `}` closes nothing".to_owned())),
        '｛' | '｝' => Some((at, "braces must be the ASCII `{` and `}`".to_owned())),
        c if is_hidden(c) => Some((at, "this character cannot be seen".to_owned())),
        _ => None,
    })
}

fn unit_of(parts: &[Part]) -> Result<Unit, &'static str> {
    let has = |part| parts.contains(&part);
    match (
        has(Part::Year) || has(Part::ShortYear),
        has(Part::Month),
        has(Part::Day),
        has(Part::Hour),
    ) {
        (false, false, false, false) => Ok(Unit::Never),
        (true, false, false, false) => Ok(Unit::Year),
        (true, true, false, false) => Ok(Unit::Month),
        (true, true, true, false) => Ok(Unit::Day),
        (true, true, true, true) => Ok(Unit::Hour),
        (false, ..) => Err("its date has no year, so its texts would repeat"),
        (_, false, ..) => Err("its date has no {MM}, so its texts would repeat"),
        _ => Err("its date has no {dd}, so its texts would repeat"),
    }
}
