//! `/v1/namespaces`.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::{StatusCode, Uri};
use serde::{Deserialize, Serialize};
use snowmint::{
    __private::{
        creation,
        time::{parse_duration, parse_time},
    },
    Compliance, Definition, Id, Kind, Listing, Namespace, Result, Status, Unreadable,
};
use utoipa::ToSchema;

use super::{
    extract::{JsonBody, PathParams},
    origin::SameOrigin,
    paging::{self, PageQuery},
    schemas,
};
use crate::{
    refusal::{Answer, Refusal},
    service::Service,
};

#[derive(Serialize, ToSchema)]
pub(super) struct Namespaces {
    namespaces: Vec<Namespace>,
    /// Those whose record is damaged, or was written by a later release.
    unreadable: Vec<Unreadable>,
    /// The next page's `after`, if `limit` left any out.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

/// List the namespaces
///
/// Only those that the token covers are shown.
#[utoipa::path(get, path = "/v1/namespaces", tag = "Namespaces", params(PageQuery),
    responses((status = OK, description = "The namespaces", body = Namespaces)))]
pub(super) async fn list(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    uri: Uri,
) -> Answer<Response> {
    let (Listing { namespaces, unreadable, .. }, next) =
        service.list(&caller, paging::page(&uri)?).await?;
    let write = || Json(Namespaces { namespaces, unreadable, next }).into_response();
    Ok(service.report(&caller, write).await?)
}

/// Read a namespace's status from the store
#[utoipa::path(get, path = "/v1/namespaces/{name}", tag = "Namespaces", params(schemas::Name),
    responses((status = OK, description = "Its status", body = Status)))]
pub(super) async fn status(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
) -> Answer<Json<Status>> {
    Ok(Json(service.status(&caller, &name).await?))
}

/// The options of `snowmint create`. Each is refused if it does not belong to the kind.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Creation {
    /// `snowflake` unless given.
    #[schema(value_type = Option<Kind>)]
    kind: Option<String>,
    /// Snowflake: a preset's name, or fields such as `time:41,worker:10,sequence:12`.
    layout: Option<String>,
    /// Snowflake: the length of a tick, such as `10ms`.
    tick: Option<String>,
    /// Snowflake: the start of tick 0, such as `2026-01-01`. Without a zone it is UTC.
    epoch: Option<String>,
    /// Snowflake: sets the highest worker aside, for IDs issued while the clock is wrong.
    #[serde(default)]
    fallback: bool,
    /// Snowflake: never uses a worker number twice.
    #[serde(default)]
    once: bool,
    /// Snowflake: the first and last worker that nodes may use, such as `512-1023`.
    worker_range: Option<String>,
    /// Segment and counter: the first ID.
    #[schema(value_type = Option<schemas::IdOrNumber>)]
    start: Option<Id>,
    /// Segment: the smallest range that a node reserves.
    step: Option<u64>,
    /// Segment: the largest range that a node reserves ahead of demand.
    max_step: Option<u64>,
    /// Serial: its text, such as `SO-{scope}-{yyyy}{MM}{dd}-{n:6}`. With `step`, nodes hold ranges.
    pattern: Option<String>,
    /// Serial: the IANA time zone of its dates. It is UTC unless given.
    zone: Option<String>,
    /// Stops at 2^53 - 1, the highest number that JavaScript holds exactly.
    #[serde(default)]
    js_safe: bool,
    /// How many numbers to skip when the store may have lost writes. A Snowflake namespace has one
    /// only with `once` or `fallback`.
    #[schema(value_type = Option<schemas::IdOrNumber>)]
    failover_gap: Option<Id>,
    /// Gives each ID a public form that starts with this, such as `ord`. It can never be changed.
    public: Option<String>,
}

impl Creation {
    fn definition(self) -> Result<Definition> {
        let kind = self.kind.map_or(Ok(Kind::Snowflake), |kind| kind.parse())?;
        let layout = creation::LayoutOptions {
            layout: self.layout.as_deref().map(str::parse).transpose()?,
            tick: self.tick.as_deref().map(parse_duration).transpose()?,
            epoch_ms: self.epoch.as_deref().map(parse_time).transpose()?,
        };
        let Self { fallback, once, step, max_step, js_safe, .. } = self;
        let (start, failover_gap) = (self.start.map(Id::as_u64), self.failover_gap.map(Id::as_u64));
        creation::Creation {
            kind,
            layout,
            fallback,
            once,
            worker_range: self.worker_range.as_deref().map(creation::parse_workers).transpose()?,
            start,
            step,
            max_step,
            pattern: self.pattern,
            zone: self.zone,
            js_safe,
            failover_gap,
            public: self.public,
        }
        .definition()
    }
}

/// Create a namespace
///
/// It needs the `admin` scope. A name that exists with another definition is a conflict.
#[utoipa::path(put, path = "/v1/namespaces/{name}", tag = "Namespaces", params(schemas::Name),
    request_body = Creation,
    responses(
        (status = CREATED, description = "It was created", body = Status),
        (status = OK, description = "It existed, defined the same", body = Status),
    ))]
pub(super) async fn create(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
    JsonBody(creation): JsonBody<Creation>,
) -> Answer<(StatusCode, Json<Status>)> {
    let is_new = service.create(&caller, &name, creation.definition()?).await?;
    let code = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((code, Json(service.status(&caller, &name).await?)))
}

/// A namespace's new sizes. Give one or more. The steps are for a segment.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Alteration {
    /// The smallest range that a node reserves.
    step: Option<u64>,
    /// The largest range that a node reserves ahead of demand.
    max_step: Option<u64>,
    /// How many numbers to skip when the store may have lost writes. A Snowflake namespace has one
    /// only with `once` or `fallback`.
    #[schema(value_type = Option<schemas::IdOrNumber>)]
    failover_gap: Option<Id>,
    /// Gives each ID a public form that starts with this, such as `ord`. It can never be changed.
    public: Option<String>,
}

/// Alter a namespace
///
/// It needs the `admin` scope.
#[utoipa::path(patch, path = "/v1/namespaces/{name}", tag = "Namespaces", params(schemas::Name),
    request_body = Alteration,
    responses((status = OK, description = "It was altered", body = Status)))]
pub(super) async fn alter(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
    JsonBody(Alteration { step, max_step, failover_gap, public }): JsonBody<Alteration>,
) -> Answer<Json<Status>> {
    let failover_gap = failover_gap.map(Id::as_u64);
    if step.or(max_step).or(failover_gap).is_none() && public.is_none() {
        return Err(Refusal::invalid(
            "nothing to alter; give `step`, `max_step`, `failover_gap` or `public`",
        ));
    }
    if let Some(prefix) = &public {
        service.check_prefix(&caller, &name, prefix).await?;
    }
    service.alter(&caller, &name, step, max_step, failover_gap).await?;
    if let Some(prefix) = &public {
        service.set_prefix(&caller, &name, prefix).await?;
    }
    Ok(Json(service.status(&caller, &name).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Advance {
    /// Every later ID will be above this one.
    #[schema(value_type = schemas::IdOrNumber)]
    past: Id,
}

pub(super) fn reply(compliance: Compliance) -> (StatusCode, Json<Compliance>) {
    let is_complete = compliance.lagging_nodes.is_empty();
    (if is_complete { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(compliance))
}

/// Raise a namespace's floor
///
/// It needs the `admin` scope, and waits for the live nodes to drop what they hold below the floor.
#[utoipa::path(post, path = "/v1/namespaces/{name}/advance", tag = "Namespaces",
    params(schemas::Name),
    request_body = Advance,
    responses(
        (status = OK, description = "All live nodes obey", body = Compliance),
        (status = ACCEPTED, description = "Some do not yet", body = Compliance),
    ))]
pub(super) async fn advance(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
    JsonBody(Advance { past }): JsonBody<Advance>,
) -> Answer<(StatusCode, Json<Compliance>)> {
    Ok(reply(service.advance(&caller, &name, past).await?))
}

/// Retire a namespace for good
///
/// It needs the `admin` scope. The name can never be used again, and its IDs still decode.
#[utoipa::path(post, path = "/v1/namespaces/{name}/retire", tag = "Namespaces",
    params(schemas::Name),
    responses(
        (status = OK, description = "All live nodes obey", body = Compliance),
        (status = ACCEPTED, description = "Some do not yet", body = Compliance),
    ))]
pub(super) async fn retire(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
) -> Answer<(StatusCode, Json<Compliance>)> {
    Ok(reply(service.retire(&caller, &name).await?))
}
