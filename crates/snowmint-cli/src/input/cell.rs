//! One cell's ID, as databases and spreadsheets write it.

use snowmint::__private::{Form, Notation, looks_public};

use super::Entry;

pub const NULLS: [&str; 5] = ["", "NULL", "null", "\\N", "N/A"];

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
        match notation.parse_pasted(text) {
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
