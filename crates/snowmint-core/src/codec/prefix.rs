//! What a public ID may start with.

use super::quote;
use crate::{Result, refuse};

pub(super) const MAX_PREFIX: usize = 16;
/// How many characters follow the prefix and its `_`.
pub(super) const DIGITS: usize = 26;

/// Refuses a prefix that a URL, a double click or a change of case would not leave whole.
pub fn check_prefix(prefix: &str) -> Result<()> {
    let is_foreign = |c: char| !matches!(c, 'a'..='z' | '0'..='9' | '_');
    let flaw = match prefix.chars().enumerate().find(|&(_, c)| is_foreign(c)) {
        Some((index, foreign)) => format!("character {} is {foreign:?}", index + 1),
        None if !(1..=MAX_PREFIX).contains(&prefix.len()) => {
            format!("it has {} characters", prefix.len())
        }
        None if !prefix.starts_with(char::is_alphabetic) => "character 1 is no letter".to_owned(),
        None if prefix.ends_with('_') => "it ends in `_`, which is added for you".to_owned(),
        None => return Ok(()),
    };
    refuse!(
        InvalidInput,
        "{} is not a prefix for public IDs, since {flaw}; use 1 to {MAX_PREFIX} of a-z, 0-9 and `_`, \
         starting with a letter, such as `ord`",
        quote(prefix)
    )
}

/// Whether `text` was meant as a public ID, even a mistyped one.
pub fn looks_public(text: &[u8]) -> bool {
    let digits = text.iter().rev().position(|&byte| byte == b'_');
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && digits.is_some_and(|digits| digits.abs_diff(DIGITS) <= 3)
}

/// Refuses to replace a namespace's prefix.
pub fn check_same_prefix(name: &str, old: &str, new: &str) -> Result<()> {
    if old != new {
        refuse!(
            Conflict,
            "the public IDs of `{name}` start with `{old}_`, and `{new}_` would break the URLs that \
             hold one; keep `{old}`"
        );
    }
    Ok(())
}
