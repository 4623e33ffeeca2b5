//! How this node and its store are doing, for probes, Prometheus and people.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::{
    HeaderMap, StatusCode, Uri,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
use prometheus_client::encoding::prometheus_text;
use serde::{Deserialize, Serialize};
use snowmint::{
    __private::{MintExt, Page},
    Event, Snapshot, StoreStatus,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract,
    json::Json,
    origin::SameOrigin,
    paging::{self, PageQuery},
};
use crate::{
    access::Caller,
    prometheus,
    refusal::Answer,
    request::identify,
    service::{Readiness, STARTING, Service, visible},
};

/// Liveness
///
/// It depends on nothing, since a restart mends neither a store nor a clock.
#[utoipa::path(get, path = "/healthz", tag = "Node", security(()),
    responses((status = OK, description = "The process is serving", body = String)))]
pub(super) async fn health() -> &'static str {
    "ok\n"
}

/// A node's readiness. If the server has tokens, the lists are empty for a caller without one.
#[derive(Serialize, ToSchema)]
pub(super) struct ReadinessReport {
    status: Readiness,
    /// What is wrong with the store or with a namespace.
    problems: Vec<String>,
    /// Recent clock events and other alarms.
    events: Vec<Event>,
}

/// Readiness
///
/// Whether this node can issue IDs. It stays ready while it rides out a store outage, and when
/// only some namespaces fail.
#[utoipa::path(get, path = "/readyz", tag = "Node",
    responses(
        (status = OK, description = "It can", body = ReadinessReport),
        (status = SERVICE_UNAVAILABLE, description = "It cannot, or is stopping",
            body = ReadinessReport),
    ))]
pub(super) async fn readiness(State(service): State<Arc<Service>>, headers: HeaderMap) -> Response {
    let Ok(caller) = identify(&service, &headers) else { return bare_readiness(&service) };
    let status = service.readiness();
    let Some(mint) = service.started() else {
        return ReadinessReport { status, problems: vec![STARTING.into()], events: vec![] }.reply();
    };
    let Snapshot { store, namespaces, events, .. } = visible(&caller, mint.snapshot_of_sample());
    let of_namespaces = namespaces
        .into_iter()
        .filter(|namespace| !namespace.is_retired)
        .filter_map(|namespace| Some(format!("{}: {}", namespace.name, namespace.problem?)));
    let problems = store.problem.into_iter().chain(of_namespaces).collect();
    ReadinessReport { status, problems, events }.reply()
}

/// The status alone.
pub(super) fn bare_readiness(service: &Service) -> Response {
    ReadinessReport { status: service.readiness(), problems: vec![], events: vec![] }.reply()
}

impl ReadinessReport {
    fn reply(self) -> Response {
        if self.status.is_ready() {
            Json(self).into_response()
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], Json(self)).into_response()
        }
    }
}

#[derive(Serialize)]
struct NodePage {
    #[serde(flatten)]
    snapshot: Snapshot,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

/// What this node holds
///
/// The namespaces that it has drawn from, its view of the store, and its recent events. The store
/// is not asked.
#[utoipa::path(get, path = "/v1/node", tag = "Node", params(PageQuery),
    responses((status = OK, description = "This node", body = Snapshot)))]
pub(super) async fn node(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    uri: Uri,
) -> Answer<Response> {
    let (page, mint, reader) = (paging::page(&uri)?, service.mint().await?.clone(), caller.clone());
    let write = move || {
        // The whole list is in the order of first use, and a part of it is by name.
        let (snapshot, next) = if page == Page::default() {
            (mint.snapshot(), None)
        } else {
            mint.snapshot_of_page(&page, &|name| reader.sees(name))
        };
        Json(NodePage { snapshot: visible(&reader, snapshot), next }).into_response()
    };
    Ok(service.report(&caller, write).await?)
}

/// The store's identity and its nodes
#[utoipa::path(get, path = "/v1/store", tag = "Node",
    responses((status = OK, description = "The store", body = StoreStatus)))]
pub(super) async fn store(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
) -> Answer<Json<StoreStatus>> {
    Ok(Json(service.store_status(&caller).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct MetricsQuery {
    /// Whether to show every idle namespace. Otherwise only the node's first 1,000 are.
    idle: Option<bool>,
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Node", params(MetricsQuery),
    responses((status = OK, description = "Prometheus's text format", body = String)))]
pub(super) async fn metrics(
    State(service): State<Arc<Service>>,
    caller: Caller,
    uri: Uri,
) -> Answer<Response> {
    let MetricsQuery { idle } = extract::query(&uri)?;
    let text = prometheus::render(&service, &caller, idle.unwrap_or(false)).await?;
    Ok(([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text).into_response())
}
