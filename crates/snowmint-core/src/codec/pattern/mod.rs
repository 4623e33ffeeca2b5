//! A serial number's text, such as `SO-{scope}-{yyyy}{MM}{dd}-{n:6}`.
//!
//! Every field but the scope has a fixed width, and the scope comes once. So a text has one reading,
//! and two different numbers, scopes or periods never give the same text.

mod parse;
mod period;

use jiff::civil::DateTime;
pub use period::Unit;
use serde::Serialize;

use crate::{Result, error, refuse};

const MAX_SCOPE: usize = 64;
const ZEROS: &str = "000000000000000000";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(String),
    Year,
    ShortYear,
    Month,
    Day,
    Hour,
    Scope,
    Number,
}

/// A pattern that can give no text twice.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    parts: Vec<Part>,
    unit: Unit,
    digits: usize,
}

/// A serial number, taken apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SerialParts {
    /// Its scope, if the pattern has one.
    pub scope: Option<String>,
    /// Its period in the namespace's zone, if the pattern has a date: `2026`, `2026-12`,
    /// `2026-12-29` or `2026-12-29T08`.
    pub period: Option<String>,
    /// Its number within the scope and the period, from 1.
    pub number: u64,
}

/// A pattern with one period's date filled in.
#[derive(Clone, Debug)]
pub struct Template {
    /// The text before, between and after the scope and the number.
    pieces: [String; 3],
    is_scope_first: bool,
    digits: usize,
}

impl Pattern {
    /// After how long its numbers start again.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    pub fn has_scope(&self) -> bool {
        self.parts.contains(&Part::Scope)
    }

    /// One more than a period's highest number. A scope's *position* is its period times this, plus
    /// its number, so that one counter which only rises serves all periods.
    pub fn stride(&self) -> u64 {
        10_u64.pow(self.digits as u32)
    }

    /// The first year that it cannot write: `{yy}` would come round again, and positions overflow.
    pub fn end_year(&self) -> i16 {
        if self.parts.contains(&Part::ShortYear) { 2100 } else { 2900 }
    }

    /// Refuses a scope that the pattern has no use for. An empty one is none.
    pub fn check_scope(&self, scope: &str) -> Result<()> {
        let seen = || scope.chars().take(MAX_SCOPE + 1).collect::<String>();
        let stranger =
            scope.chars().position(|c| !c.is_ascii_alphanumeric() && !"._:-".contains(c));
        let fault = match stranger {
            _ if !self.has_scope() && scope.is_empty() => return Ok(()),
            _ if !self.has_scope() => {
                refuse!(
                    InvalidInput,
                    "pattern {:?} has no {{scope}}; leave out scope {:?}",
                    self.text,
                    seen()
                )
            }
            _ if scope.is_empty() => {
                refuse!(
                    InvalidInput,
                    "pattern {:?} needs a scope; give one, such as shop42",
                    self.text
                )
            }
            Some(index) => format!("cannot have its character {}", index + 1),
            None if scope.len() > MAX_SCOPE => "is too long".to_owned(),
            None => return Ok(()),
        };
        refuse!(
            InvalidInput,
            "scope {:?} {fault}; use 1 to {MAX_SCOPE} letters, digits and `._:-`, as in shop42",
            seen()
        )
    }

    pub fn template(&self, period: u64) -> Template {
        let (start, mut pieces, mut piece) =
            (self.unit.start_of(period), <[String; 3]>::default(), 0);
        for part in &self.parts {
            match part {
                Part::Literal(text) => pieces[piece] += text,
                Part::Scope | Part::Number => piece += 1,
                Part::Year => pieces[piece] += &format!("{:04}", start.year()),
                Part::ShortYear => pieces[piece] += &format!("{:02}", start.year() % 100),
                Part::Month => pieces[piece] += &format!("{:02}", start.month()),
                Part::Day => pieces[piece] += &format!("{:02}", start.day()),
                Part::Hour => pieces[piece] += &format!("{:02}", start.hour()),
            }
        }
        let first = self.parts.iter().find(|part| matches!(part, Part::Scope | Part::Number));
        Template { pieces, is_scope_first: first == Some(&Part::Scope), digits: self.digits }
    }

    /// The text of a scope's `position`.
    pub fn write(&self, scope: &str, position: u64) -> String {
        self.template(position / self.stride()).write(scope, position % self.stride())
    }

    /// The date's digits, year first, and the number, as one integer. Its width is the pattern's, so
    /// the refusal does not depend on the day.
    pub fn integer(&self, position: u64) -> Result<i64> {
        let short = usize::from(self.end_year() == 2100) * 2;
        let label = self.unit.label(position / self.stride()).unwrap_or_default();
        let date: String = label.chars().skip(short).filter(char::is_ascii_digit).collect();
        let width = date.len() + self.digits;
        let integer =
            format!("{date}{:0digits$}", position % self.stride(), digits = self.digits).parse();
        // Nineteen digits fit if they start with a whole year, which is below 9223.
        integer.ok().filter(|_| width <= 19 - short / 2).ok_or_else(|| {
            error!(
                InvalidInput,
                "the date and number of pattern {:?} have {width} digits, which do not fit 63 bits; \
                 ask for the text instead",
                self.text
            )
        })
    }

    /// The scope and the position that give `text`.
    pub fn read<'a>(&self, text: &'a str) -> Result<(&'a str, u64)> {
        let scope = if self.has_scope() { "shop42" } else { "" };
        let refusal = |fault: &str| {
            let day = self.unit.period_of(DateTime::constant(2026, 12, 29, 8, 0, 0, 0));
            let example = self.write(scope, day * self.stride() + 1);
            let seen: String = text.chars().take(200).collect();
            error!(
                InvalidInput,
                "{seen:?} {fault}; pattern {:?} gives texts such as {example:?}", self.text
            )
        };
        let width = |part: &Part| match part {
            Part::Literal(text) => text.len(),
            Part::Year => 4,
            Part::Number => self.digits,
            Part::Scope => 0,
            _ => 2,
        };
        let spare = text.len().saturating_sub(self.parts.iter().map(width).sum());
        let (mut at, mut scope, mut number, mut date) = (0, "", 0, [2000, 1, 1, 0]);
        for part in &self.parts {
            let end = at + if *part == Part::Scope { spare } else { width(part) };
            let misfit = || {
                refusal(&format!(
                    "does not fit from its character {}",
                    text[..at].chars().count() + 1
                ))
            };
            let found = text.get(at..end).ok_or_else(misfit)?;
            let value = || {
                let is_number = found.bytes().all(|byte| byte.is_ascii_digit());
                found.parse::<u64>().ok().filter(|_| is_number).ok_or_else(misfit)
            };
            match part {
                Part::Literal(literal) if found == literal => {}
                Part::Scope if self.check_scope(found).is_ok() => scope = found,
                Part::Literal(_) | Part::Scope => return Err(misfit()),
                Part::Number => number = value()?,
                Part::Year => date[0] = value()?,
                Part::ShortYear => date[0] += value()?,
                Part::Month => date[1] = value()?,
                Part::Day => date[2] = value()?,
                Part::Hour => date[3] = value()?,
            }
            at = end;
        }
        let [year, month, day, hour] = date;
        let start = DateTime::new(year as i16, month as i8, day as i8, hour as i8, 0, 0, 0);
        match start.ok().filter(|start| (2000..self.end_year()).contains(&start.year())) {
            _ if at < text.len() => Err(refusal("is too long")),
            None => Err(refusal(&format!("has no date from 2000 to {}", self.end_year() - 1))),
            Some(_) if number == 0 => Err(refusal("has the number 0, and they start at 1")),
            Some(start) => Ok((scope, self.unit.period_of(start) * self.stride() + number)),
        }
    }

    pub fn parts_of(&self, scope: &str, position: u64) -> SerialParts {
        SerialParts {
            scope: self.has_scope().then(|| scope.to_owned()),
            period: self.unit.label(position / self.stride()),
            number: position % self.stride(),
        }
    }
}

impl Template {
    /// `scope` is empty if the pattern has none.
    #[inline]
    pub fn write(&self, scope: &str, number: u64) -> String {
        let [head, middle, tail] = &self.pieces;
        let mut text = String::with_capacity(
            head.len() + middle.len() + tail.len() + scope.len() + self.digits,
        );
        let push_number = |text: &mut String| {
            let mut buffer = itoa::Buffer::new();
            let number = buffer.format(number);
            text.push_str(&ZEROS[..self.digits.saturating_sub(number.len())]);
            text.push_str(number);
        };
        text.push_str(head);
        if self.is_scope_first {
            text.push_str(scope);
            text.push_str(middle);
            push_number(&mut text);
        } else {
            push_number(&mut text);
            text.push_str(middle);
            text.push_str(scope);
        }
        text.push_str(tail);
        text
    }
}
