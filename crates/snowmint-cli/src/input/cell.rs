//! One cell's ID, as databases and spreadsheets write it.

use snowmint::{
    __private::{Form, FormatExt, Notation, looks_public},
    Format, Id,
};

use super::Entry;

pub const NULLS: [&str; 5] = ["", "NULL", "null", "\\N", "N/A"];
const GROUP_SEPARATORS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];

#[derive(Clone, Copy)]
pub struct Cell<'a>(pub &'a [u8]);

impl Cell<'_> {
    pub fn read(self, notation: &Notation) -> Entry {
        if let Some(id) = notation.read(self.0).filter(|_| notation.is_decimal()) {
            return Entry::Id(id);
        }
        let text = String::from_utf8_lossy(self.0);
        let text = unwrapped(&text);
        if NULLS.contains(&text) {
            return Entry::Empty;
        }
        let is_decimal = notation.is_decimal();
        let formatted = is_decimal.then(|| ungrouped(text).or_else(|| whole_float(text))).flatten();
        match formatted.map_or_else(|| notation.parse(text), Ok) {
            Ok(id) => Entry::Id(id),
            Err(refusal) => Entry::Unreadable(refusal.to_string()),
        }
    }

    /// Whether the cell was meant as an ID, even a damaged one, rather than as a heading.
    pub fn is_data(self, notation: &Notation) -> bool {
        let count = |is_kind: fn(&u8) -> bool| self.0.iter().filter(|byte| is_kind(byte)).count();
        let is_number = self.0.first().is_some_and(|first| !first.is_ascii_alphabetic())
            && count(u8::is_ascii_digit) > 2 * count(u8::is_ascii_alphabetic);
        let is_public = notation.form() == Form::Public && looks_public(self.0);
        is_number || is_public || matches!(self.read(notation), Entry::Id(_))
    }
}

/// `="123"` and `'123` keep a spreadsheet from rounding.
pub fn unwrapped(text: &str) -> &str {
    text.trim().trim_start_matches('=').trim_matches(['"', '\''])
}

/// Reads `176,181,250`, with any one separator between its thousands.
fn ungrouped(text: &str) -> Option<u64> {
    let separator = GROUP_SEPARATORS.into_iter().find(|&separator| text.contains(separator))?;
    let (first, rest) = text.split_once(separator)?;
    let is_grouped = (1..=3).contains(&first.len())
        && rest.split(separator).all(|group| group.len() == 3)
        // `5.000` may be five.
        && rest != "000";
    is_grouped.then(|| Format::Decimal.read(text.replace(separator, "").as_bytes()))?
}

/// Reads `123.0`, unless it is so large that a float would have rounded it.
fn whole_float(text: &str) -> Option<u64> {
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros))?;
    Format::Decimal.read(whole.as_bytes()).filter(|&id| id <= Id::MAX_JS_SAFE.as_u64())
}
