//! How this node and its store are doing, for probes, Prometheus and people.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::{
    HeaderMap, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
use prometheus_client::encoding::prometheus_text;
use serde::Serialize;
use snowmint::{Event, Snapshot, StoreStatus};
use utoipa::ToSchema;

use super::origin::SameOrigin;
use crate::{
    access::Caller,
    prometheus,
    refusal::Answer,
    request::identify,
    service::{Readiness, Service},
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
    let mut report =
        ReadinessReport { status: service.readiness(), problems: vec![], events: vec![] };
    if let Ok(caller) = identify(&service, &headers) {
        let Snapshot { store, namespaces, events, .. } = service.snapshot(&caller);
        let of_namespaces = namespaces
            .into_iter()
            .filter(|namespace| !namespace.is_retired)
            .filter_map(|namespace| Some(format!("{}: {}", namespace.name, namespace.problem?)));
        report.problems = store.problem.into_iter().chain(of_namespaces).collect();
        report.events = events;
    }
    if report.status.is_ready() {
        Json(report).into_response()
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], Json(report)).into_response()
    }
}

/// What this node holds
///
/// The namespaces that it has drawn from, its view of the store, and its recent events. The store
/// is not asked.
#[utoipa::path(get, path = "/v1/node", tag = "Node",
    responses((status = OK, description = "This node", body = Snapshot)))]
pub(super) async fn node(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
) -> Json<Snapshot> {
    Json(service.snapshot(&caller))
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

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Node",
    responses((status = OK, description = "Prometheus's text format", body = String)))]
pub(super) async fn metrics(State(service): State<Arc<Service>>, caller: Caller) -> Response {
    let text = prometheus::render(&service, &caller).await;
    ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text).into_response()
}
