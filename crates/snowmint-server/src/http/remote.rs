//! `/v1/remote`.

use std::sync::Arc;

use axum::extract::State;
use serde_json::Value;
use snowmint::__private::store::remote::{Call, ROUTE, Reply};

use super::{extract::JsonBody, json::Json, origin::SameOrigin};
use crate::{refusal::Answer, service::Service};

/// Written with its argument, the type would be named `RemoteReply_Value` in the document.
type RemoteReply = Reply<Value>;

/// Carry out one operation of a remote store
///
/// This is how the Rust library reserves through a server, when its store is `https://…`. It needs
/// the `reserve` or `admin` scope. Other programs should draw from `/v1/ids/{name}`.
#[utoipa::path(post, path = ROUTE, tag = "Remote store", request_body = Call,
    responses((status = OK, description = "It was carried out", body = RemoteReply)))]
pub(super) async fn call(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    JsonBody(call): JsonBody<Call>,
) -> Answer<Json<RemoteReply>> {
    Ok(Json(service.serve_remote(caller, call).await?))
}
