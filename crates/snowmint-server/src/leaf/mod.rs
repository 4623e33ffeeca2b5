//! Meituan Leaf's routes, with its bodies, content types and statuses, so that no client changes.

mod decode;
mod failure;
mod media;
mod pages;
mod route;

use axum::body::Body;
use bytes::Bytes;
use failure::Failure;
use http_body_util::Full;
use hyper::{
    Method, Request, Response, StatusCode,
    body::Incoming,
    header::{ALLOW, CONTENT_TYPE, HeaderValue},
};
pub(crate) use pages::refresh_tags;
pub(crate) use route::Route;
use snowmint::{
    __private::{DefinitionExt, MintExt, error, interop::namespace_of},
    Definition, ErrorKind, Id, Kind, Mint, Result,
};

use crate::{
    LeafModes,
    access::Caller,
    metrics::Protocol,
    refusal::{Answer, Reason},
    request::buffered,
    service::{Count, Service, has_no_ids},
};

const METHODS: &str = "GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS";

type Reply = Response<Full<Bytes>>;

/// Tries each mode that is on. One that cannot work is logged, and is an error only if none works.
pub(crate) async fn check_modes(modes: LeafModes, mint: &Mint) -> Result<()> {
    let mut tried = Vec::new();
    if modes.segment {
        tried.push(try_table(mint).await);
    }
    if modes.snowflake {
        tried.push(mint.generator_async(LeafModes::SNOWFLAKE).await.map(drop));
    }
    let mut problems: Vec<_> = tried.iter().filter_map(|it| it.clone().err()).collect();
    let fatal = if problems.len() == tried.len() { problems.pop() } else { None };
    for problem in problems {
        tracing::error!("one of Leaf's modes cannot be served: {problem}");
    }
    fatal.map_or(Ok(()), Err)
}

async fn try_table(mint: &Mint) -> Result<()> {
    for problem in mint.table_rows().await?.into_iter().flatten().filter_map(|row| row.problem) {
        tracing::warn!("{problem}");
    }
    Ok(())
}

pub(crate) async fn respond(
    service: &Service,
    modes: LeafModes,
    route: Route,
    request: Request<Incoming>,
) -> Reply {
    if matches!(*request.method(), Method::OPTIONS | Method::TRACE | Method::CONNECT) {
        let is_options = request.method() == Method::OPTIONS;
        let mut reply =
            empty(if is_options { StatusCode::OK } else { StatusCode::METHOD_NOT_ALLOWED });
        reply.headers_mut().insert(ALLOW, HeaderValue::from_static(METHODS));
        return reply;
    }
    let (uri, headers) = (request.uri(), request.headers());
    let outcome = match route {
        Route::Segment(_) | Route::Cache | Route::Db if !modes.segment => {
            Err(Failure::off("segment"))
        }
        Route::Snowflake(_) if !modes.snowflake => Err(Failure::off("snowflake")),
        Route::Segment(key) | Route::Snowflake(key) if key.text.is_empty() => {
            Err(Failure::no_key())
        }
        Route::Segment(key) => draw_segment(service, &key.text)
            .await
            .map(|id| digits(id, media::of_id(key.suffix_type, headers)))
            .map_err(Failure::of_segment),
        Route::Snowflake(key) => draw(service, LeafModes::SNOWFLAKE)
            .await
            .map(|id| digits(id, media::of_id(key.suffix_type, headers)))
            .map_err(Failure::of_snowflake),
        Route::Cache => Box::pin(pages::cache(service)).await.map_err(Failure::of_page),
        Route::Db => Box::pin(pages::db(service)).await.map_err(Failure::of_page),
        Route::Decode => return Box::pin(decode(service, request)).await,
        Route::Unknown => Err(Failure::not_found()),
        Route::Malformed => return empty(StatusCode::BAD_REQUEST),
    };
    outcome.unwrap_or_else(|failure| failure.reply(service, uri.path(), headers))
}

async fn decode(service: &Service, request: Request<Incoming>) -> Reply {
    let (uri, headers) = (request.uri().clone(), request.headers().clone());
    let form = match buffered(service, request.map(Body::new)).await {
        Ok(request) => axum::body::to_bytes(request.into_body(), usize::MAX).await,
        Err(refusal) => return empty(refusal.reason.status()),
    };
    decode::reply(uri.query().unwrap_or_default().as_bytes(), &form.unwrap_or_default())
        .unwrap_or_else(|| Failure::no_parameter().reply(service, uri.path(), &headers))
}

/// Leaf's clients show no token.
async fn draw(service: &Service, name: &str) -> Answer<Id> {
    Ok(service.draw(Protocol::Http, &Caller::DrawOnly, name, Count::ONE, None).await?[0])
}

async fn draw_segment(service: &Service, tag: &str) -> Answer<Id> {
    let unknown = || error!(UnknownNamespace, "there is no tag {tag:?}");
    let name = namespace_of(tag).ok_or_else(unknown)?;
    let is_tag = match service.generators.get(&name) {
        Some(generator) => is_tag(service, generator.definition()),
        None => {
            let definition = Box::pin(service.definition_before_draw(&Caller::DrawOnly, &name));
            let definition = definition.await?;
            if definition.kind() == Kind::Serial && !service.has_tokens() {
                return Err(has_no_ids(&name));
            }
            is_tag(service, &definition)
        }
    };
    if is_tag { draw(service, &name).await } else { Err(unknown().into()) }
}

/// On a server with tokens, these open routes reach only what is or was in Leaf's table.
fn is_tag(service: &Service, definition: &Definition) -> bool {
    matches!(definition.kind(), Kind::Segment | Kind::Counter)
        && !(service.has_tokens() && definition.origin().is_own())
}

fn is_unknown(reason: Reason) -> bool {
    matches!(reason, Reason::Library(ErrorKind::UnknownNamespace | ErrorKind::Retired))
}

fn digits(id: Id, media_type: HeaderValue) -> Reply {
    typed(Bytes::copy_from_slice(itoa::Buffer::new().format(id.as_u64()).as_bytes()), media_type)
}

fn typed(body: impl Into<Bytes>, media_type: HeaderValue) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    reply.headers_mut().insert(CONTENT_TYPE, media_type);
    reply
}

fn empty(status: StatusCode) -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = status;
    reply
}

/// Unix milliseconds in this host's time zone, as Java shows them.
fn local_time(unix_ms: i64, format: &str) -> String {
    let zoned = jiff::Timestamp::from_millisecond(unix_ms)
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    zoned.map(|time| time.strftime(format).to_string()).unwrap_or_default()
}
