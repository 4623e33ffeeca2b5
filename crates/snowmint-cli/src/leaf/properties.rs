//! A `.properties` file, read exactly as Java does, since both systems must find the same tree.
//!
//! The java-properties crate differs: it reads Windows-1252, and refuses surrogate pairs.

use std::{collections::HashMap, iter::Peekable, str::Chars};

const BLANKS: [char; 3] = [' ', '\t', '\u{c}'];

/// The keys and values. Java takes each byte for one character, whatever the editor meant.
pub fn parse(bytes: &[u8]) -> Result<HashMap<String, String>, String> {
    let text = bytes.iter().copied().map(char::from).collect::<String>().replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS)).zip(1..);
    let mut properties = HashMap::new();
    while let Some((first, number)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let mut line = first.to_owned();
        while line.chars().rev().take_while(|&c| c == '\\').count() % 2 == 1 {
            line.pop();
            line.extend(lines.next().map(|(next, _)| next));
        }
        let entry = split(&line).ok_or_else(|| {
            format!("line {number} has a \\u without four hexadecimal digits; write \\ as \\\\")
        })?;
        properties.extend([entry]);
    }
    Ok(properties)
}

fn split(line: &str) -> Option<(String, String)> {
    let mut chars = line.chars().peekable();
    let key = unescape(&mut chars, |c| BLANKS.contains(&c) || "=:".contains(c))?;
    while chars.next_if(|c| BLANKS.contains(c)).is_some() {}
    chars.next_if(|&c| "=:".contains(c));
    while chars.next_if(|c| BLANKS.contains(c)).is_some() {}
    Some((key, unescape(&mut chars, |_| false)?))
}

/// Reads up to the first character that `is_end` and has no backslash before it.
fn unescape(chars: &mut Peekable<Chars>, is_end: impl Fn(char) -> bool) -> Option<String> {
    let mut units = Vec::new();
    while let Some(c) = chars.next_if(|&c| !is_end(c)) {
        units.push(match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some('u')) => {
                let mut digits = (0..4).map(|_| chars.next()?.to_digit(16));
                digits.try_fold(0, |unit, digit| Some(unit << 4 | digit? as u16))?
            }
            (_, Some('t')) => 0x09,
            (_, Some('n')) => 0x0a,
            (_, Some('f')) => 0x0c,
            (_, Some('r')) => 0x0d,
            (_, Some(plain)) | (plain, None) => plain as u16,
        });
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_line_gives_the_same_value() {
        for text in [
            "a.b=x:1/订".replace('订', "\\u8ba2"),
            "# 号段模式 \\\r\n  a.b : x\\:1/\\u8BA2\r\n".to_owned(),
            "! old\ra.b=1\r\ta.b x:1\\\r    /\\u8ba2".to_owned(),
        ] {
            let properties = parse(text.as_bytes()).unwrap();
            assert_eq!(Vec::from_iter(properties), [("a.b".to_owned(), "x:1/订".to_owned())]);
        }
    }

    #[test]
    fn value_keeps_its_trailing_space_and_its_own_separators() {
        assert_eq!(parse(b"password = =a#b\\\\ ").unwrap()["password"], "=a#b\\ ");
    }

    #[test]
    fn broken_escape_is_named_by_its_line_alone() {
        assert!(parse(b"\r\npassword=se\\ucret").unwrap_err().starts_with("line 2 has a \\u w"));
    }
}
