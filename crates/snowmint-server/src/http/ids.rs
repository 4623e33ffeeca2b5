//! `/v1/ids/{name}`, which is served before the router.

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    HeaderMap, Method, Request, Response,
    body::{Body, Incoming},
    header::{ACCEPT, CONTENT_TYPE, HeaderValue},
};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, de::IgnoredAny};
use snowmint::{
    __private::{Form, Notation},
    Id, Shards,
};
use tokio::time::timeout;
use utoipa::IntoParams;

use super::{extract, problem, schemas};
use crate::{
    id_text,
    metrics::Protocol,
    net::{Backlog, Room, guarded},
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
    backlog: &Backlog,
    request: Request<Incoming>,
) -> Answer<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    if !matches!(head.method, Method::GET | Method::POST) {
        return Err(problem::wrong_method());
    }
    let caller = identify(service, &head.headers)?;
    if !body.is_end_stream() {
        Box::pin(check_no_body(service, body)).await?;
    }
    let (count, form, shards) = match head.uri.query() {
        Some(_) => extract::query::<DrawQuery>(&head.uri)?.parse()?,
        None => (Count::ONE, Form::default(), None),
    };
    let name = head.uri.path().strip_prefix(PREFIX).unwrap_or_default();
    let name = percent_decode_str(name).decode_utf8_lossy();
    // Before the draw, so that a namespace without public IDs loses none.
    let notation = service.notation(&caller, &name, form).await?;
    let room = service.room_for_ids(backlog, &caller, count, form).await?;
    let ids = service.draw(Protocol::Http, &caller, &name, count, shards).await?;
    Ok(reply(&ids, &notation, wants_lines(&head.headers), room))
}

/// Ignoring `{"count":10}` would hide the mistake. Some clients cannot send less than `{}`.
async fn check_no_body(service: &Service, body: Incoming) -> Answer<()> {
    let limit = "{}".len();
    let refusal = || Refusal::invalid("this path takes no body; write `?count=10` after the name");
    // Without a stated length, as in chunks or in HTTP/2, only reading it tells.
    if let Some(length) = body.size_hint().exact() {
        return if length > limit as u64 { Err(refusal()) } else { Ok(()) };
    }
    match timeout(service.timeouts.client, Limited::new(body, limit).collect()).await {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(refusal()),
        Ok(Err(error)) => Err(Refusal::invalid(format!("cannot read the body: {error}"))),
        Err(_) => Err(Refusal::too_slow(service.timeouts.client)),
    }
}

impl DrawQuery {
    fn parse(self) -> Answer<(Count, Form, Option<Shards>)> {
        let count = self.count.map_or(Ok(Count::ONE), |count| Count::parse(&count))?;
        let form = self.format.map_or(Ok(Form::default()), |format| format.parse())?;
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
        Ok((count, form, shards))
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

fn reply(
    ids: &[Id],
    notation: &Notation,
    is_lines: bool,
    room: Option<Room>,
) -> Response<Full<Bytes>> {
    let mut body = Vec::with_capacity(id_text::room_for(ids.len(), notation.form()));
    let append = |body: &mut Vec<u8>, before: &[u8], after: &[u8]| match notation {
        Notation::Plain(format) => id_text::append(body, ids, *format, before, after),
        Notation::Public(codec) => id_text::append_public(body, ids, codec, before, after),
    };
    let media_type = if is_lines {
        append(&mut body, b"", b"\n");
        const { HeaderValue::from_static("text/plain; charset=utf-8") }
    } else {
        body.extend_from_slice(br#"{"ids":["#);
        append(&mut body, b"\"", b"\",");
        body.pop();
        body.extend_from_slice(b"]}");
        const { HeaderValue::from_static("application/json") }
    };
    let mut response = Response::new(Full::new(match room {
        Some(room) => guarded(body, room),
        None => body.into(),
    }));
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}
