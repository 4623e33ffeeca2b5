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
use serde_json::json;
use snowmint::{
    __private::{Form, Notation},
    Id, Shards,
};
use tokio::time::timeout;
use utoipa::{IntoParams, ToSchema};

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
/// Enough for the longest scope.
const MAX_BODY: usize = 256;

#[derive(Default, Deserialize, IntoParams)]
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
    /// The scope of a serial whose pattern has one. `ids` then holds its texts.
    scope: Option<String>,
    /// What some clients add to get past caches.
    #[serde(rename = "_")]
    #[param(ignore, value_type = Option<String>)]
    _cache_buster: Option<IgnoredAny>,
}

/// For a caller that keeps its scopes out of URLs.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DrawBody {
    /// As the parameter `scope`.
    scope: Option<String>,
}

/// Take IDs
///
/// All of them or none, in rising order. A request is always safe to retry: the IDs of a lost
/// reply are simply never used.
#[utoipa::path(method(get, post), path = format!("{PREFIX}{{name}}"), tag = "IDs",
    params(schemas::Name, DrawQuery), request_body = DrawBody,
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
    let mut query = match head.uri.query() {
        Some(_) => extract::query::<DrawQuery>(&head.uri)?,
        None => DrawQuery::default(),
    };
    if !body.is_end_stream()
        && let Some(scope) = Box::pin(scope_in(service, body)).await?
        && query.scope.replace(scope).is_some()
    {
        return Err(Refusal::invalid("the scope is both in the query and in the body; give one"));
    }
    let (count, form, shards) = query.parse()?;
    let name = head.uri.path().strip_prefix(PREFIX).unwrap_or_default();
    let (name, is_lines) =
        (percent_decode_str(name).decode_utf8_lossy(), wants_lines(&head.headers));
    if query.scope.is_none() && !service.generators.is_serial(&name) {
        // Before the draw, so that a namespace without public IDs loses none.
        let notation = service.notation(&caller, &name, form).await?;
        let room = service.room_for_ids(backlog, &caller, count, form).await?;
        match service.draw(Protocol::Http, &caller, &name, count, shards).await {
            // A node learns the kind at its first draw.
            Err(_) if service.generators.is_serial(&name) => {}
            drawn => return Ok(response(of_ids(&drawn?, &notation, is_lines), is_lines, room)),
        }
    }
    if query.format.is_some() || query.shards.is_some() {
        return Err(Refusal::invalid(
            "serial numbers are texts, with no `format` or `shards`; leave those out",
        ));
    }
    let scope = query.scope.as_deref().unwrap_or_default();
    let draw = service.draw_texts(Protocol::Http, &caller, (&name, scope), count, Some(backlog));
    let (texts, room) = Box::pin(draw).await?;
    Ok(response(of_texts(texts, is_lines), is_lines, room))
}

/// Ignoring `{"count":10}` would hide the mistake. Some clients cannot send less than `{}`.
async fn scope_in(service: &Service, body: Incoming) -> Answer<Option<String>> {
    let refusal = || {
        Refusal::invalid(
            r#"this path takes no body but {"scope":"shop42"}; write `?count=10` after the name"#,
        )
    };
    // Without a stated length, as in chunks or in HTTP/2, only reading it tells.
    match body.size_hint().exact() {
        Some(0..=2) => return Ok(None),
        Some(length) if length > MAX_BODY as u64 => return Err(refusal()),
        _ => {}
    }
    match timeout(service.timeouts.client, Limited::new(body, MAX_BODY).collect()).await {
        Ok(Ok(body)) => match &body.to_bytes()[..] {
            [] | [_] | [_, _] => Ok(None),
            json => {
                serde_json::from_slice(json).map(|DrawBody { scope }| scope).map_err(|_| refusal())
            }
        },
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(refusal()),
        Ok(Err(error)) => Err(Refusal::invalid(format!("cannot read the body: {error}"))),
        Err(_) => Err(Refusal::too_slow(service.timeouts.client)),
    }
}

impl DrawQuery {
    fn parse(&self) -> Answer<(Count, Form, Option<Shards>)> {
        let count = self.count.as_deref().map_or(Ok(Count::ONE), Count::parse)?;
        let form = self.format.as_deref().map_or(Ok(Form::default()), str::parse)?;
        let shards = match (self.shards.as_deref().map(str::parse), &self.into) {
            (Some(Ok(shards)), Some(into)) => Some(Shards::new(shards, into)?),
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

fn of_ids(ids: &[Id], notation: &Notation, is_lines: bool) -> Vec<u8> {
    let mut body = Vec::with_capacity(id_text::room_for(ids.len(), notation.form()));
    let append = |body: &mut Vec<u8>, before: &[u8], after: &[u8]| match notation {
        Notation::Plain(format) => id_text::append(body, ids, *format, before, after),
        Notation::Public(codec) => id_text::append_public(body, ids, codec, before, after),
    };
    if is_lines {
        append(&mut body, b"", b"\n");
    } else {
        body.extend_from_slice(br#"{"ids":["#);
        append(&mut body, b"\"", b"\",");
        body.pop();
        body.extend_from_slice(b"]}");
    }
    body
}

fn of_texts(texts: Vec<String>, is_lines: bool) -> Vec<u8> {
    let mut body =
        if is_lines { texts.join("\n") + "\n" } else { json!({ "ids": texts }).to_string() };
    // Its room was taken for the length alone.
    body.shrink_to_fit();
    body.into_bytes()
}

fn response(body: Vec<u8>, is_lines: bool, room: Option<Room>) -> Response<Full<Bytes>> {
    let media_type = if is_lines {
        const { HeaderValue::from_static("text/plain; charset=utf-8") }
    } else {
        const { HeaderValue::from_static("application/json") }
    };
    let mut response = Response::new(Full::new(match room {
        Some(room) => guarded(body, room),
        None => body.into(),
    }));
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}
