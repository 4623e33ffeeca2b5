//! `/v1/public`. Each direction has its own path, so that a number in a URL never passes for a public ID.

use std::sync::Arc;

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use snowmint::{Id, PublicCodec, PublicId, Result};
use utoipa::ToSchema;

use super::{
    extract::{JsonBody, PathParams},
    schemas,
};
use crate::{access::Caller, refusal::Answer, service::Service};

/// One ID in both forms.
#[derive(Serialize, ToSchema)]
pub(super) struct Conversion {
    id: Id,
    #[schema(value_type = String, example = "ord_5k3v0c8w1r7m2x9b4n6t0q8hjd")]
    public_id: PublicId,
}

/// The same IDs in both forms, and in the order of the request.
#[derive(Serialize, ToSchema)]
pub(super) struct Conversions {
    ids: Vec<Id>,
    #[schema(value_type = Vec<String>)]
    public_ids: Vec<PublicId>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToEncode {
    #[schema(value_type = Vec<schemas::IdOrNumber>, max_items = 256)]
    ids: Vec<Id>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToDecode {
    #[schema(max_items = 256)]
    public_ids: Vec<String>,
}

fn one(codec: &PublicCodec, id: Id) -> Json<Conversion> {
    Json(Conversion { id, public_id: codec.encode(id) })
}

fn many(codec: &PublicCodec, ids: Vec<Id>) -> Json<Conversions> {
    Json(Conversions { public_ids: ids.iter().map(|&id| codec.encode(id)).collect(), ids })
}

/// Give an ID's public form
///
/// It needs the `draw` scope.
#[utoipa::path(get, path = "/v1/public/{name}/encode/{id}", tag = "Public IDs",
    params(schemas::Name, ("id" = String, Path, example = "48211")),
    responses((status = OK, description = "Both forms", body = Conversion)))]
pub(super) async fn encode_one(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams((name, id)): PathParams<(String, String)>,
) -> Answer<Json<Conversion>> {
    Ok(one(&service.codec(&caller, &name).await?, id.parse()?))
}

/// Give the ID behind a public one
///
/// It needs the `draw` scope. A typo, a guess or another namespace's text is `invalid-input`.
#[utoipa::path(get, path = "/v1/public/{name}/decode/{id}", tag = "Public IDs",
    params(schemas::Name, ("id" = String, Path, example = "ord_5k3v0c8w1r7m2x9b4n6t0q8hjd")),
    responses((status = OK, description = "Both forms", body = Conversion)))]
pub(super) async fn decode_one(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams((name, text)): PathParams<(String, String)>,
) -> Answer<Json<Conversion>> {
    let codec = service.codec(&caller, &name).await?;
    Ok(one(&codec, codec.decode(&text)?))
}

/// Give the public form of many IDs
///
/// It needs the `draw` scope.
#[utoipa::path(post, path = "/v1/public/{name}/encode", tag = "Public IDs", params(schemas::Name),
    request_body = ToEncode,
    responses((status = OK, description = "Both forms", body = Conversions)))]
pub(super) async fn encode_many(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams(name): PathParams<String>,
    JsonBody(ToEncode { ids }): JsonBody<ToEncode>,
) -> Answer<Json<Conversions>> {
    Ok(many(&service.codec_for(&caller, &name, ids.len()).await?, ids))
}

/// Give the IDs behind many public ones
///
/// All of them or none. It needs the `draw` scope.
#[utoipa::path(post, path = "/v1/public/{name}/decode", tag = "Public IDs", params(schemas::Name),
    request_body = ToDecode,
    responses((status = OK, description = "Both forms", body = Conversions)))]
pub(super) async fn decode_many(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams(name): PathParams<String>,
    JsonBody(ToDecode { public_ids }): JsonBody<ToDecode>,
) -> Answer<Json<Conversions>> {
    let codec = service.codec_for(&caller, &name, public_ids.len()).await?;
    Ok(many(&codec, public_ids.iter().map(|text| codec.decode(text)).collect::<Result<_>>()?))
}
