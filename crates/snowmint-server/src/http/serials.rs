//! `/v1/serials`. Texts and scopes go in the query, since proxies tidy the `/` and `..` of a path.

use std::sync::Arc;

use axum::extract::State;
use hyper::{StatusCode, Uri};
use serde::{Deserialize, Serialize};
use snowmint::{Compliance, SerialParts};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{JsonBody, PathParams, query},
    json::Json,
    namespaces::reply,
    origin::SameOrigin,
    schemas,
};
use crate::{
    access::Caller,
    refusal::{Answer, Refusal},
    service::Service,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct TextQuery {
    /// The serial number.
    #[param(example = "SO-shop42-20261229-000001")]
    text: String,
}

/// A serial number, taken apart.
#[derive(Serialize, ToSchema)]
pub(super) struct DecodedSerial {
    id: String,
    /// Null if the pattern has none.
    scope: Option<String>,
    /// In the namespace's zone, such as `2026-12-29`. Null if the pattern has no date.
    period: Option<String>,
    /// Its number within the scope and the period, in decimal.
    number: String,
}

/// Split a serial number into its scope, period and number
#[utoipa::path(get, path = "/v1/serials/{name}/decode", tag = "Serial numbers",
    params(schemas::Name, TextQuery),
    responses((status = OK, description = "Its parts", body = DecodedSerial)))]
pub(super) async fn decode_serial(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams(name): PathParams<String>,
    uri: Uri,
) -> Answer<Json<DecodedSerial>> {
    let TextQuery { text } = query(&uri)?;
    let SerialParts { scope, period, number, .. } =
        service.definition(&caller, &name).await?.decode_serial(&text)?;
    Ok(Json(DecodedSerial {
        id: text.trim().to_owned(),
        scope,
        period,
        number: number.to_string(),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ScopeQuery {
    /// The scope, if the pattern has one.
    scope: Option<String>,
}

/// Where a scope stands in its period.
#[derive(Serialize, ToSchema)]
pub(super) struct ScopeStatus {
    scope: String,
    /// The lowest text that no node has reserved, if any is left.
    next_unreserved: Option<String>,
    /// How many no node has reserved, in decimal.
    numbers_left: String,
}

/// Read a scope's status from the store
#[utoipa::path(get, path = "/v1/serials/{name}/status", tag = "Serial numbers",
    params(schemas::Name, ScopeQuery),
    responses((status = OK, description = "Its status", body = ScopeStatus)))]
pub(super) async fn scope_status(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
    uri: Uri,
) -> Answer<Json<ScopeStatus>> {
    let scope = query::<ScopeQuery>(&uri)?.scope.unwrap_or_default();
    let (next_unreserved, left) = service.scope_status(&caller, &name, &scope).await?;
    Ok(Json(ScopeStatus { scope, next_unreserved, numbers_left: left.to_string() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ScopesAdvance {
    /// The last text of each scope. Unless all of them fit the pattern, no scope is advanced.
    #[schema(min_items = 1)]
    past: Vec<String>,
}

/// Make scopes go on after texts that exist already
///
/// It needs the `admin` scope. With a step, it waits for the live nodes to drop their ranges.
#[utoipa::path(post, path = "/v1/serials/{name}/advance", tag = "Serial numbers",
    params(schemas::Name), request_body = ScopesAdvance,
    responses(
        (status = OK, description = "All live nodes obey", body = Compliance),
        (status = ACCEPTED, description = "Some do not yet", body = Compliance),
    ))]
pub(super) async fn advance_scopes(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    PathParams(name): PathParams<String>,
    JsonBody(ScopesAdvance { past }): JsonBody<ScopesAdvance>,
) -> Answer<(StatusCode, Json<Compliance>)> {
    if past.is_empty() {
        return Err(Refusal::invalid("`past` is empty; give the last text of each scope"));
    }
    Ok(reply(service.advance_scopes(&caller, &name, past).await?))
}
