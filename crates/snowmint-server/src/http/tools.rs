//! Arithmetic on IDs and layouts, as the commands of the same names do it.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::Uri;
use serde::{Deserialize, Serialize};
use snowmint::{
    Bounds, Definition, Format, Layout, Needs, Plan,
    time::{parse_duration, parse_time_at},
};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{Segments, query},
    schemas,
};
use crate::{
    access::Caller,
    refusal::Answer,
    service::{self, Service, now_ms},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Spelling {
    /// The text form that the ID is written in.
    #[param(value_type = Option<schemas::Format>, inline)]
    format: Option<String>,
}

/// Split a Snowflake ID into its time and fields
#[utoipa::path(get, path = "/v1/decode/{name}/{id}", tag = "IDs",
    params(schemas::Name, ("id" = String, Path, example = "176181250"), Spelling),
    responses((status = OK, description = "Its parts", body = schemas::Decoded)))]
pub(super) async fn decode(
    State(service): State<Arc<Service>>,
    caller: Caller,
    Segments((name, id)): Segments<(String, String)>,
    uri: Uri,
) -> Answer<Response> {
    let Spelling { format } = query(&uri)?;
    let value = format.map_or(Ok(Format::Decimal), |format| format.parse())?.parse(&id)?;
    let definition = service.definition(&caller, &name).await?;
    Ok(Json(service::decode(&definition, &name, value)?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Period {
    /// The start: a date, a time or Unix milliseconds. Without a zone it is UTC.
    #[param(example = "2026-03-01")]
    from: String,
    /// The end, which is not included.
    #[param(example = "2026-04-01")]
    to: String,
    /// How far to widen the period at both ends, for clock skew and lead, such as `15m`.
    slack: Option<String>,
}

/// The lowest and highest ID of a period
#[utoipa::path(get, path = "/v1/bounds/{name}", tag = "IDs", params(schemas::Name, Period),
    responses((status = OK, description = "Both are included", body = schemas::Bounds)))]
pub(super) async fn bounds(
    State(service): State<Arc<Service>>,
    caller: Caller,
    Segments(name): Segments<String>,
    uri: Uri,
) -> Answer<Json<Bounds>> {
    let Period { from, to, slack } = query(&uri)?;
    let slack = slack.map_or(Ok(Duration::ZERO), |slack| parse_duration(&slack))?;
    let (from_ms, to_ms) = (parse_time_at(&from, now_ms())?, parse_time_at(&to, now_ms())?);
    let definition = service.definition(&caller, &name).await?;
    Ok(Json(definition.layout_of(&name)?.bounds(from_ms, to_ms, slack)?))
}

/// Recommend a kind and a layout
#[utoipa::path(get, path = "/v1/plan", tag = "Layouts", params(schemas::Needs),
    responses((status = OK, description = "The plan", body = schemas::Plan)))]
pub(super) async fn plan(_: Caller, uri: Uri) -> Answer<Json<Plan>> {
    let mut needs = Needs::default();
    for (key, value) in query::<Vec<(String, String)>>(&uri)? {
        needs.set(&key, &value)?;
    }
    Ok(Json(needs.plan(now_ms())?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct Presets {
    #[schema(value_type = Vec<schemas::Definition>)]
    layouts: Vec<Definition>,
}

/// List the preset layouts
#[utoipa::path(get, path = "/v1/layouts", tag = "Layouts",
    responses((status = OK, description = "`standard` comes first", body = Presets)))]
pub(super) async fn layouts(_: Caller) -> Json<Presets> {
    let layouts = Layout::presets().map(|(_, layout)| Definition::snowflake().with_layout(layout));
    Json(Presets { layouts: layouts.collect() })
}
