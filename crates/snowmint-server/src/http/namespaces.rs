//! `/v1/namespaces`.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::{StatusCode, Uri};
use serde::{Deserialize, Serialize};
use snowmint::{
    __private::request::Creation, Compliance, Id, Listing, Namespace, Status, Unreadable,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{JsonBody, PathParams, query},
    json::Json,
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
    /// How many match `contains` and `prefix` on all pages together, if `contains` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SearchQuery {
    /// Only namespaces whose names hold this, in any case.
    contains: Option<String>,
}

/// List the namespaces
///
/// Only those that the token covers are shown.
#[utoipa::path(get, path = "/v1/namespaces", tag = "Namespaces", params(PageQuery, SearchQuery),
    responses((status = OK, description = "The namespaces", body = Namespaces)))]
pub(super) async fn list(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    uri: Uri,
) -> Answer<Response> {
    let SearchQuery { contains } = query(&uri)?;
    let (Listing { namespaces, unreadable, .. }, next, total) =
        service.list(&caller, paging::page(&uri)?, contains.as_deref().unwrap_or_default()).await?;
    let total = contains.map(|_| total);
    let write = move || Json(Namespaces { namespaces, unreadable, next, total }).into_response();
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
    #[schema(value_type = Option<u64>)]
    step: Option<Id>,
    /// The largest range that a node reserves ahead of demand.
    #[schema(value_type = Option<u64>)]
    max_step: Option<Id>,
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
    let [step, max_step, failover_gap] =
        [step, max_step, failover_gap].map(|it| it.map(Id::as_u64));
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

/// Delete a namespace from which nothing was ever reserved
///
/// It needs the `admin` scope. Any other namespace is a conflict, and can only be retired.
#[utoipa::path(delete, path = "/v1/namespaces/{name}", tag = "Namespaces", params(schemas::Name),
    responses((status = NO_CONTENT, description = "It was deleted")))]
pub(super) async fn delete(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
) -> Answer<StatusCode> {
    service.delete(&caller, &name).await.map(|()| StatusCode::NO_CONTENT)
}
