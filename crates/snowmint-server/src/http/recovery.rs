//! The changes to `/v1/store`.

use std::sync::Arc;

use axum::extract::State;
use hyper::StatusCode;
use serde::Deserialize;
use snowmint::{Compliance, FailoverPolicy, StoreStatus};
use utoipa::ToSchema;

use super::{extract::JsonBody, json::Json, namespaces::reply, origin::SameOrigin};
use crate::{
    refusal::{Answer, Refusal},
    service::Service,
};

/// Skip all that the store may have granted and forgotten
///
/// Nodes recover from a fail-over by themselves. Call this after a restore that they cannot notice,
/// or when the policy is `refuse`. Each call starts a new generation, in which every segment and
/// counter skips its gap. It needs the `admin` scope, on a token that covers every namespace.
#[utoipa::path(post, path = "/v1/store/recover", tag = "Node",
    responses(
        (status = OK, description = "All live nodes have heard", body = Compliance),
        (status = ACCEPTED, description = "Some have not yet", body = Compliance),
    ))]
pub(super) async fn recover(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
) -> Answer<(StatusCode, Json<Compliance>)> {
    Ok(reply(service.recover(&caller).await?))
}

/// What to change of the store.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StoreAlteration {
    /// What all nodes do when the database may have lost writes.
    failover_policy: Option<FailoverPolicy>,
}

/// Set the store's fail-over policy
///
/// It needs the `admin` scope, on a token that covers every namespace.
#[utoipa::path(patch, path = "/v1/store", tag = "Node",
    request_body = StoreAlteration,
    responses((status = OK, description = "It was altered", body = StoreStatus)))]
pub(super) async fn alter_store(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    JsonBody(StoreAlteration { failover_policy }): JsonBody<StoreAlteration>,
) -> Answer<Json<StoreStatus>> {
    let policy = failover_policy
        .ok_or_else(|| Refusal::invalid("nothing to alter; give `failover_policy`"))?;
    service.set_failover_policy(&caller, policy).await?;
    Ok(Json(service.store_status(&caller).await?))
}
