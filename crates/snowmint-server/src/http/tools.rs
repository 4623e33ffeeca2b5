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
    __private::{
        DefinitionExt, Form,
        time::{parse_duration, parse_time_at},
    },
    Bounds, Decoded, Definition, Layout, Needs, Plan,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{PathParams, query},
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
struct DecodeQuery {
    /// The text form that the ID is written in.
    #[param(value_type = Option<schemas::Format>, inline)]
    format: Option<String>,
}

/// Split a Snowflake ID into its time and fields
#[utoipa::path(get, path = "/v1/decode/{name}/{id}", tag = "IDs",
    params(schemas::Name, ("id" = String, Path, example = "176181250"), DecodeQuery),
    responses((status = OK, description = "Its parts", body = Decoded)))]
pub(super) async fn decode(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams((name, id)): PathParams<(String, String)>,
    uri: Uri,
) -> Answer<Response> {
    let DecodeQuery { format } = query(&uri)?;
    let form = format.map_or(Ok(Form::default()), |format| format.parse())?;
    let definition = service.definition(&caller, &name).await?;
    if definition.pattern().is_some() {
        return Err(service::has_no_ids(&name));
    }
    let value = service.notation(&caller, &name, form).await?.parse(&id)?;
    Ok(Json(service::decode(&definition, &name, value)?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BoundsQuery {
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
#[utoipa::path(get, path = "/v1/bounds/{name}", tag = "IDs", params(schemas::Name, BoundsQuery),
    responses((status = OK, description = "Both are included", body = Bounds)))]
pub(super) async fn bounds(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams(name): PathParams<String>,
    uri: Uri,
) -> Answer<Json<Bounds>> {
    let BoundsQuery { from, to, slack } = query(&uri)?;
    let slack = slack.map_or(Ok(Duration::ZERO), |slack| parse_duration(&slack))?;
    let (from_ms, to_ms) = (parse_time_at(&from, now_ms())?, parse_time_at(&to, now_ms())?);
    let definition = service.definition(&caller, &name).await?;
    Ok(Json(definition.layout_of(&name)?.bounds(from_ms, to_ms, slack)?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PlanQuery {
    /// How many processes issue IDs at once.
    #[param(format = "uint64", minimum = 1, default = 1)]
    nodes: Option<u64>,
    /// The peak on one node, in IDs a second.
    #[param(format = "uint64", minimum = 1, default = 1000)]
    rate: Option<u64>,
    /// How long the IDs must last.
    #[param(minimum = 1, maximum = 1000, default = 10)]
    years: Option<u64>,
    /// How many shards `id % N` must fill evenly.
    #[param(format = "uint64", minimum = 1, default = 1)]
    shards: Option<u64>,
    /// Whether IDs must fit a JavaScript number.
    js_safe: Option<bool>,
    /// How the IDs of different nodes must be ordered.
    #[param(value_type = Option<schemas::Order>, inline)]
    order: Option<String>,
    /// Whether a wrong clock may have no effect at all.
    no_clock_risk: Option<bool>,
    /// Whether nodes are short-lived containers that are often killed.
    churn: Option<bool>,
}

impl PlanQuery {
    fn needs(self) -> Answer<Needs> {
        let mut needs = Needs::default();
        needs.nodes = self.nodes.unwrap_or(needs.nodes);
        needs.rate = self.rate.unwrap_or(needs.rate);
        needs.years = self.years.unwrap_or(needs.years);
        needs.shards = self.shards.unwrap_or(needs.shards);
        needs.js_safe = self.js_safe.unwrap_or_default();
        needs.order = self.order.map_or(Ok(needs.order), |order| order.parse())?;
        needs.no_clock_risk = self.no_clock_risk.unwrap_or_default();
        needs.churn = self.churn.unwrap_or_default();
        Ok(needs)
    }
}

/// Recommend a kind and a layout
#[utoipa::path(get, path = "/v1/plan", tag = "Layouts", params(PlanQuery),
    responses((status = OK, description = "The plan", body = Plan)))]
pub(super) async fn plan(_: Caller, uri: Uri) -> Answer<Json<Plan>> {
    Ok(Json(query::<PlanQuery>(&uri)?.needs()?.plan(now_ms())?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct Presets {
    layouts: Vec<Definition>,
}

/// List the preset layouts
#[utoipa::path(get, path = "/v1/layouts", tag = "Layouts",
    responses((status = OK, description = "`standard` comes first", body = Presets)))]
pub(super) async fn layouts(_: Caller) -> Json<Presets> {
    let layouts = Layout::presets().map(|(_, layout)| Definition::snowflake().with_layout(layout));
    Json(Presets { layouts: layouts.collect() })
}
