//! Leaf labels an ID's digits with whatever type the caller asks for, and clients rely on that.

use hyper::{
    HeaderMap,
    header::{ACCEPT, HeaderValue},
};

const TEXT: HeaderValue = HeaderValue::from_static("text/plain;charset=UTF-8");
pub(super) const JSON: HeaderValue = HeaderValue::from_static("application/json;charset=UTF-8");
pub(super) const HTML: HeaderValue = HeaderValue::from_static("text/html;charset=UTF-8");
const XML: HeaderValue = HeaderValue::from_static("application/xml;charset=UTF-8");

pub(super) fn of_suffix(suffix: &str) -> Option<HeaderValue> {
    let known = [("json", JSON), ("txt", TEXT), ("html", HTML), ("xml", XML)];
    known.into_iter().find(|(it, _)| it.eq_ignore_ascii_case(suffix)).map(|(_, media)| media)
}

pub(super) fn of_id(suffix_type: Option<HeaderValue>, headers: &HeaderMap) -> HeaderValue {
    suffix_type.unwrap_or_else(|| match preferred(headers) {
        None | Some("text/plain") => TEXT,
        Some("application/json" | "application/*") => JSON,
        Some(range) if range.contains('*') => TEXT,
        Some(other) => HeaderValue::try_from(format!("{other};charset=UTF-8")).unwrap_or(TEXT),
    })
}

pub(super) fn wants_html(headers: &HeaderMap) -> bool {
    matches!(preferred(headers), Some("text/html" | "text/*"))
}

/// Of the accepted types, the most specific, then the one of the highest quality, then the first.
fn preferred(headers: &HeaderMap) -> Option<&str> {
    let ranges = headers.get(ACCEPT)?.to_str().ok()?.rsplit(',').filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let media = parts.next().filter(|media| media.contains('/'))?;
        let quality = parts.find_map(|part| part.strip_prefix("q=")?.parse::<f32>().ok());
        let wildcards = media.matches('*').count();
        Some((media, (usize::MAX - wildcards, (quality.unwrap_or(1.0) * 1000.0) as u16)))
    });
    ranges.max_by_key(|&(_, rank)| rank).map(|(media, _)| media)
}
