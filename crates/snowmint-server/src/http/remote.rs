//! `/v1/remote`.

use std::sync::Arc;

use axum::{Json, extract::State};
use serde_json::Value;
use snowmint::__private::store::remote::{Call, Reply};

use super::{extract::JsonBody, origin::Operator};
use crate::{refusal::Answer, service::Service};

/// Carry out one operation of a remote store
///
/// This is how the Rust library reserves through a server, when its store is `https://…`. It needs
/// the `reserve` or `admin` scope. Other programs should draw from `/v1/ids/{name}`.
#[utoipa::path(post, path = "/v1/remote", tag = "Remote store", request_body = Call,
    responses((status = OK, description = "It was carried out", body = schemas::RemoteReply)))]
pub(super) async fn call(
    State(service): State<Arc<Service>>,
    Operator(caller): Operator,
    JsonBody(call): JsonBody<Call>,
) -> Answer<Json<Reply<Value>>> {
    Ok(Json(service.serve_remote(caller, call).await?))
}

#[expect(dead_code, reason = "it only describes the library's generic type")]
mod schemas {
    use utoipa::ToSchema;

    #[derive(ToSchema)]
    pub struct RemoteReply {
        /// The identity of the server's store.
        store: String,
        /// What the operation gives. Its numbers need all 64 bits.
        result: serde_json::Value,
    }
}
