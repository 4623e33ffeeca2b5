//! Replies in JSON, with an exact twin for each number that JavaScript would round.

use axum::response::{IntoResponse, Response};
use hyper::{StatusCode, header::CONTENT_TYPE};
use serde::Serialize;
use snowmint::__private::with_exact_twins;
use utoipa::openapi::{ArrayBuilder, ObjectBuilder, OpenApi, RefOr, Schema, Type};

pub(super) struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_string(&self.0) {
            Ok(json) => {
                ([(CONTENT_TYPE, "application/json")], with_exact_twins(json)).into_response()
            }
            Err(why) => (StatusCode::INTERNAL_SERVER_ERROR, why.to_string()).into_response(),
        }
    }
}

/// The fields that some definition can take beyond 2^53 - 1, by schema.
const LARGE: &[(&str, &[&str])] = &[
    ("Bounds", &["from_ms", "to_ms"]),
    ("Contract", &["max_nodes", "max_rate", "end_ms"]),
    ("Decoded", &["unix_ms", "fields"]),
    ("Definition", &["step", "max_step"]),
    ("Holding", &["ids_in_hand"]),
    ("NamespaceHealth", &["issued", "workers", "ids_in_hand", "end_ms"]),
    ("RemoteReply", &["result"]),
    ("Skipped", &["workers"]),
    ("SlotStatus", &["worker", "until_ms"]),
    ("Status", &["workers", "workers_used", "end_ms", "ids_left"]),
];

/// Adds the twins to the document's schemas.
pub(super) fn describe_twins(document: &mut OpenApi) {
    let schemas = &mut document.components.get_or_insert_default().schemas;
    let digits = || ObjectBuilder::new().schema_type(Type::String);
    for &(schema, fields) in LARGE {
        let Some(RefOr::T(Schema::Object(object))) = schemas.get_mut(schema) else { continue };
        for &field in fields {
            let text =
                Some(format!("`{field}` in decimal. Present only if JavaScript would round that."));
            let twin = match (schema, field) {
                ("Decoded", "fields") => ObjectBuilder::new()
                    .additional_properties(Some(digits()))
                    .description(text)
                    .into(),
                ("NamespaceHealth", "workers") => {
                    ArrayBuilder::new().items(digits()).description(text).into()
                }
                _ => digits().description(text).into(),
            };
            object.properties.insert(format!("{field}_exact"), twin);
        }
    }
}
