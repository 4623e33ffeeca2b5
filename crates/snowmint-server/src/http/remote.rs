//! `/v1/remote`.

use std::sync::Arc;

use axum::{Json, extract::State};
use serde_json::Value;
use snowmint::store::remote::{Call, Reply};

use super::{extract::JsonBody, origin::Operator};
use crate::{refusal::Answer, service::Service};

/// Carry out one operation of a remote store
///
/// This is how the Rust library reserves through a server, when its store is `https://…`. It needs
/// the `reserve` or `admin` scope. Other programs should draw from `/v1/ids/{name}`.
#[utoipa::path(post, path = "/v1/remote", tag = "Remote store", request_body = schemas::RemoteCall,
    responses((status = OK, description = "It was carried out", body = schemas::RemoteReply)))]
pub(super) async fn call(
    State(service): State<Arc<Service>>,
    Operator(caller): Operator,
    JsonBody(call): JsonBody<Call>,
) -> Answer<Json<Reply<Value>>> {
    Ok(Json(service.serve_remote(caller, call).await?))
}

#[expect(dead_code, reason = "they only describe the library's types")]
mod schemas {
    use utoipa::ToSchema;

    #[derive(ToSchema)]
    pub struct RemoteCall {
        /// The `store` of an earlier reply. A server with another store answers `conflict`.
        store: Option<String>,
        #[serde(flatten)]
        operation: RemoteOperation,
    }

    #[derive(ToSchema)]
    #[serde(tag = "op", rename_all = "kebab-case")]
    enum RemoteOperation {
        /// Gives `{version, written_ms, body}` or null for each of 1 to 256 keys.
        Read { keys: Vec<String> },
        /// Compare-and-set. Gives the new version, or null if the record's was not `expected`.
        Write { key: String, expected: Option<i64>, body: String },
        /// Removes a heartbeat of the caller's.
        Delete { key: String },
        /// Gives the last part of each key in the folder.
        List { folder: String },
        /// Gives the counter's new value, or null if that would pass its end.
        Add { counter: String, count: i64 },
        /// Raises the counter to at least `value`.
        Raise { counter: String, value: i64 },
        /// Gives the counter's value, or null.
        Counter { counter: String },
        /// Gives the store's clock, in Unix milliseconds.
        Now,
    }

    #[derive(ToSchema)]
    pub struct RemoteReply {
        /// The identity of the server's store.
        store: String,
        /// What the operation gives. Its numbers need all 64 bits.
        result: serde_json::Value,
    }
}
