//! `/v1/ids/{name}`, which is served before the router.

use bytes::Bytes;
use http_body_util::Full;
use hyper::{
    HeaderMap, Method, Request, Response,
    body::{Body, Incoming},
    header::{ACCEPT, CONTENT_TYPE, HeaderValue},
};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, de::IgnoredAny};
use snowmint::{Format, Id, Shards};
use utoipa::IntoParams;

use super::{extract, problem, schemas};
use crate::{
    id_text,
    metrics::Protocol,
    refusal::{Answer, Refusal},
    request::identify,
    service::{Count, Service},
};

pub(super) const PREFIX: &str = "/v1/ids/";
pub(super) const METHODS: &str = "GET,POST";

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DrawQuery {
    /// How many IDs.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 100000, default = 1)]
    count: Option<String>,
    /// The IDs' text form.
    #[param(value_type = Option<schemas::Format>, inline)]
    format: Option<String>,
    /// How many shards there are. An ID's shard is `id % shards`. It needs `into`.
    #[param(value_type = Option<u64>, format = "uint64", minimum = 1)]
    shards: Option<String>,
    /// The shards that the IDs must fall in, counted from 0, such as `1,4-5`. It needs `shards`.
    into: Option<String>,
    /// What some clients add to get past caches.
    #[serde(rename = "_")]
    #[param(ignore, value_type = Option<String>)]
    _cache_buster: Option<IgnoredAny>,
}

/// Take IDs
///
/// All of them or none, in rising order. A request is always safe to retry: the IDs of a lost
/// reply are simply never used.
#[utoipa::path(method(get, post), path = format!("{PREFIX}{{name}}"), tag = "IDs",
    params(schemas::Name, DrawQuery),
    responses((
        status = OK,
        description = "The IDs; one on each line for `Accept: text/plain`",
        content((schemas::Ids = "application/json"), (String = "text/plain")),
    )))]
pub(super) async fn draw(
    service: &Service,
    name: &str,
    request: &Request<Incoming>,
) -> Answer<Response<Full<Bytes>>> {
    if !matches!(*request.method(), Method::GET | Method::POST) {
        return Err(problem::wrong_method());
    }
    let caller = identify(service, request.headers())?;
    // Ignoring `{"count":10}` would hide the mistake. Some clients cannot send less than `{}`.
    if request.body().size_hint().lower() > "{}".len() as u64 {
        return Err(Refusal::invalid("this path takes no body; write `?count=10` after the name"));
    }
    let (count, format, shards) = match request.uri().query() {
        Some(_) => extract::query::<DrawQuery>(request.uri())?.parse()?,
        None => (Count::ONE, Format::Decimal, None),
    };
    let name = percent_decode_str(name).decode_utf8_lossy();
    let ids = service.draw(Protocol::Http, &caller, &name, count, shards).await?;
    Ok(reply(&ids, format, wants_lines(request.headers())))
}

impl DrawQuery {
    fn parse(self) -> Answer<(Count, Format, Option<Shards>)> {
        let count = self.count.map_or(Ok(Count::ONE), |count| Count::parse(&count))?;
        let format = self.format.map_or(Ok(Format::Decimal), |format| format.parse())?;
        let shards = match (self.shards.map(|shards| shards.parse()), self.into) {
            (Some(Ok(shards)), Some(into)) => Some(Shards::new(shards, &into)?),
            (None, None) => None,
            _ => {
                return Err(Refusal::invalid(
                    "routing needs the number of shards and a choice among them, as in \
                     `shards=8&into=3-6`",
                ));
            }
        };
        Ok((count, format, shards))
    }
}

/// Whether the caller prefers `text/plain`. A tie means JSON, since many JSON clients name both.
fn wants_lines(headers: &HeaderMap) -> bool {
    let accept = headers.get(ACCEPT).and_then(|accept| accept.to_str().ok()).unwrap_or_default();
    let quality = |wanted: &str| {
        let of_range = |range: &str| {
            let mut parts = range.split(';').map(str::trim);
            parts.next()?.eq_ignore_ascii_case(wanted).then(|| {
                parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32)
            })
        };
        accept.split(',').find_map(of_range).unwrap_or(0.0)
    };
    accept.len() >= "text/plain".len() && quality("text/plain") > quality("application/json")
}

fn reply(ids: &[Id], format: Format, is_lines: bool) -> Response<Full<Bytes>> {
    let mut body = Vec::with_capacity(id_text::room_for(ids.len()));
    let media_type = if is_lines {
        id_text::append(&mut body, ids, format, b"", b"\n");
        const { HeaderValue::from_static("text/plain; charset=utf-8") }
    } else {
        body.extend_from_slice(br#"{"ids":["#);
        id_text::append(&mut body, ids, format, b"\"", b"\",");
        body.pop();
        body.extend_from_slice(b"]}");
        const { HeaderValue::from_static("application/json") }
    };
    let mut response = Response::new(Full::from(body));
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}
