//! An ID as people paste it: out of JSON, code, a chat or a spreadsheet.

use super::{Format, Notation};
use crate::{Id, Result, refuse};

const GROUP_SEPARATORS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];
/// Quotes, brackets, the ends of statements, and what web pages hide in their text.
const WRAPPING: &str = "\"'`“”‘’„«»[](){}<>,;=\u{feff}\u{200b}\u{200e}\u{200f}\u{2060}";

impl Notation {
    /// [`parse`](Self::parse), passing over what stands around the ID. It guesses no digit.
    pub fn parse_pasted(&self, text: &str) -> Result<u64> {
        let text = unwrap_pasted(text);
        if text.is_empty() {
            refuse!(InvalidInput, "the text holds no ID; give one, such as 176181250");
        }
        let hex =
            || Format::Hex.read(text.strip_prefix("0x").or(text.strip_prefix("0X"))?.as_bytes());
        let value = match self {
            Self::Plain(Format::Decimal) => hex()
                .or_else(|| literal(text))
                .or_else(|| ungrouped(text))
                .or_else(|| whole_float(text)),
            Self::Plain(Format::Hex) => hex(),
            _ => None,
        };
        value.map_or_else(|| self.parse(text), Ok)
    }
}

/// The ID's own characters, out of `["123"]` or `"id": "123",`.
pub fn unwrap_pasted(text: &str) -> &str {
    let is_wrapping = |c: char| c.is_whitespace() || WRAPPING.contains(c);
    let is_key = |key: &str| {
        let key = key.trim_matches(is_wrapping);
        key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let value = text.split_once([':', '=']).filter(|(key, _)| is_key(key)).map_or(text, |it| it.1);
    let value = value.trim_matches(is_wrapping);
    // In a list, commas part one ID from the next, and must not pass for those between thousands.
    if text.contains('[') && value.contains(',') { text.trim() } else { value }
}

/// Reads JavaScript's `123n`, and Java's `123L`.
fn literal(text: &str) -> Option<u64> {
    Format::Decimal.read(text.strip_suffix(['n', 'L'])?.as_bytes())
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

#[cfg(test)]
mod tests {
    use super::*;

    const DECIMAL: Notation = Notation::Plain(Format::Decimal);

    #[test]
    fn what_surrounds_an_id_is_passed_over() {
        let pasted =
            r#""123"|"123",|123,|["123"]|0x7b|“123”|123n|123L;|{"id": "123"}|id=123|="123""#;
        for text in pasted.split('|').chain([" 123\r\n", "\u{200b}123", "123.0"]) {
            assert_eq!(DECIMAL.parse_pasted(text).unwrap(), 123, "{text}");
        }
    }

    #[test]
    fn no_digit_is_guessed() {
        for text in ["", "\"\"", "-123", "1.2E+18", "12 34", "[123,456]", "12:30", "0x", "12x3"] {
            assert!(DECIMAL.parse_pasted(text).is_err(), "{text}");
        }
    }
}
