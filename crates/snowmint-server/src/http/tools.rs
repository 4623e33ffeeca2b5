//! Arithmetic on IDs and layouts, as the commands of the same names do it.

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use hyper::Uri;
use serde::{Deserialize, Serialize};
use snowmint::{
    __private::{
        DefinitionExt,
        time::{parse_duration, parse_time_at, show_duration, show_time},
    },
    Bounds, Definition, Kind, Layout, Needs, Plan,
};
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{OpenApi, RefOr, Schema},
};

use super::{
    extract::{PathParams, query},
    json::Json,
    schemas,
};
use crate::{
    access::Caller,
    refusal::Answer,
    service::{Service, now_ms},
};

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

/// A plan, and how to carry it out.
#[derive(Serialize)]
pub(super) struct Recommendation {
    #[serde(flatten)]
    plan: Plan,
    request: PlannedCreation,
}

/// The body that creates the namespace, with `PUT /v1/namespaces/{name}`.
#[derive(Serialize, ToSchema)]
struct PlannedCreation {
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tick: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    epoch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    js_safe: Option<bool>,
}

/// The reply's schema keeps its name, since generated clients have a type for it.
pub(super) fn describe_request(document: &mut OpenApi) {
    let schemas = &mut document.components.get_or_insert_default().schemas;
    if let Some(RefOr::T(Schema::Object(plan))) = schemas.get_mut("Plan") {
        plan.properties.insert("request".to_owned(), PlannedCreation::schema());
    }
}

/// Recommend a kind and a layout
#[utoipa::path(get, path = "/v1/plan", tag = "Layouts", params(PlanQuery),
    responses((status = OK, description = "The plan", body = Plan)))]
pub(super) async fn plan(_: Caller, uri: Uri) -> Answer<Json<Recommendation>> {
    let plan = query::<PlanQuery>(&uri)?.needs()?.plan(now_ms())?;
    let custom = plan.definition.layout().filter(|layout| layout.preset_name().is_none());
    let request = PlannedCreation {
        kind: plan.kind,
        layout: plan.layout.clone(),
        tick: custom.map(|layout| show_duration(layout.tick())),
        epoch: custom.map(|layout| show_time(layout.epoch_ms())),
        js_safe: plan.definition.is_js_safe().then_some(true),
    };
    Ok(Json(Recommendation { plan, request }))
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
