//! Exact twins for the numbers in JSON that JavaScript would round.
//!
//! It works on the finished text, so that no field can be forgotten and none changes its place.

use crate::Id;

/// As many as 2^53 has.
const FEWEST_DIGITS: usize = 16;

/// Follows each member whose number is beyond 2^53 − 1 with `NAME_exact`, which has it as a string.
/// A list or a map of numbers gets a twin as a whole. `json` must be as `serde_json` writes it.
pub fn with_exact_twins(json: String) -> String {
    if !json.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|it| it.len() >= FEWEST_DIGITS) {
        return json;
    }
    let tokens: Vec<_> = tokens(&json).collect();
    let (mut text, mut at) = (String::with_capacity(json.len() + 64), 0);
    while let Some(&token) = tokens.get(at) {
        text += token;
        at += 1;
        let [":", rest @ ..] = &tokens[at..] else { continue };
        let Some(value) = numbers(rest).filter(|it| it.iter().any(|it| is_rounded(it))) else {
            continue;
        };
        text += &format!(":{},{}_exact\":", value.concat(), token.trim_end_matches('"'));
        for &part in value {
            text.extend(if is_number(part) { ["\"", part, "\""] } else { ["", part, ""] });
        }
        at += 1 + value.len();
    }
    text
}

/// The value that `tokens` start with, if it is a number, or a list or a map of nothing else.
fn numbers<'a>(tokens: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let end = match *tokens.first()? {
        "[" => "]",
        "{" => "}",
        single => return is_number(single).then(|| &tokens[..1]),
    };
    let is_plain = |at: &usize| {
        is_number(tokens[*at])
            || matches!(tokens[*at], "," | ":")
            || tokens.get(at + 1) == Some(&":")
    };
    let last = (1..tokens.len()).find(|at| !is_plain(at))?;
    (tokens[last] == end).then(|| &tokens[..=last])
}

fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ',', ':'];
    std::iter::from_fn(move || {
        let len = if let Some(inside) = json.strip_prefix('"') {
            let mut is_escaped = false;
            let end = inside.bytes().position(|byte| {
                let ends = byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                ends
            });
            end.map_or(json.len(), |end| end + 2)
        } else {
            json.find(PUNCTUATION).map_or(json.len(), |at| at.max(1))
        };
        let token;
        (token, json) = json.split_at(len);
        (len > 0).then_some(token)
    })
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit() || c == '-')
}

fn is_rounded(token: &str) -> bool {
    token.trim_start_matches('-').parse().is_ok_and(|size: u64| size > Id::MAX_JS_SAFE.as_u64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_rounded_gets_a_twin() {
        for (json, expected) in [
            (r#"{"a":9007199254740991,"id":"N"}"#, None),
            (r#"{"text":"\\\",\"a\":N,é"}"#, None),
            (r#"{"a":N,"b":null}"#, Some(r#"{"a":N,"a_exact":"N","b":null}"#)),
            (r#"{"a":[{"b":-N}]}"#, Some(r#"{"a":[{"b":-N,"b_exact":"-N"}]}"#)),
            (r#"{"a":[1,N]}"#, Some(r#"{"a":[1,N],"a_exact":["1","N"]}"#)),
            (r#"{"a":{"b":1,"c":N}}"#, Some(r#"{"a":{"b":1,"c":N},"a_exact":{"b":"1","c":"N"}}"#)),
            (r#"{"a":{"b":"","c":N}}"#, Some(r#"{"a":{"b":"","c":N,"c_exact":"N"}}"#)),
        ] {
            let filled = |text: &str| text.replace('N', "9007199254740992");
            assert_eq!(with_exact_twins(filled(json)), filled(expected.unwrap_or(json)));
        }
    }
}
