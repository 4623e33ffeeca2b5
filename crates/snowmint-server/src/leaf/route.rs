//! Reads a path as Spring does in Leaf, since a client must reach the same counter through both.

use hyper::header::HeaderValue;
use percent_encoding::percent_decode_str;

use super::media;

pub(crate) enum Route {
    Segment(Key),
    Snowflake(Key),
    Decode,
    Cache,
    Db,
    /// Any other path under `/api`.
    Unknown,
    Malformed,
}

pub(crate) struct Key {
    pub text: String,
    /// The type that a suffix such as `.json` asks for.
    pub suffix_type: Option<HeaderValue>,
}

impl Route {
    /// `None` for a path that is not Leaf's.
    pub fn of(path: &str) -> Option<Self> {
        let without_parameters = path.split('/').filter_map(|part| part.split(';').next());
        let mut parts = without_parameters.filter(|part| !part.is_empty());
        let [first, mode, verb, key, more] = std::array::from_fn(|_| parts.next());
        Some(match (first?, mode, verb, key, more) {
            ("api", Some(mode @ ("segment" | "snowflake")), Some("get"), Some(key), None) => {
                match Key::parse(key, path.ends_with('/')) {
                    Some(key) if mode == "segment" => Self::Segment(key),
                    Some(key) => Self::Snowflake(key),
                    None => Self::Malformed,
                }
            }
            ("api", ..) => Self::Unknown,
            (page, None, ..) => match page.split('.').next()? {
                "decodeSnowflakeId" => Self::Decode,
                "cache" => Self::Cache,
                "db" => Self::Db,
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl Key {
    /// A key loses its last `.suffix`, unless a slash follows it: `pay.v2` draws from `pay`.
    fn parse(part: &str, has_slash: bool) -> Option<Self> {
        let is_escape =
            |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        let mut text = percent_decode_str(part).decode_utf8_lossy().into_owned();
        if !part.split('%').skip(1).all(is_escape) || text.contains('/') {
            return None;
        }
        let dot = text.rfind('.').filter(|_| !has_slash);
        let suffix_type = dot.and_then(|dot| media::of_suffix(&text[dot + 1..]));
        text.truncate(dot.unwrap_or(text.len()));
        Some(Self { text, suffix_type })
    }
}
