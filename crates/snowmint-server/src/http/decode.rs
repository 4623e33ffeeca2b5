//! `/v1/decode`, which reads IDs as they are pasted.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use hyper::Uri;
use serde::{Deserialize, Serialize};
use snowmint::{
    __private::{
        DefinitionExt, Form, Notation,
        creation::LayoutOptions,
        likely_presets, looks_public,
        time::{parse_duration, parse_time},
        unwrap_pasted,
    },
    Decoded, Definition, Format,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{PathParams, query},
    json::Json,
    schemas,
};
use crate::{
    access::Caller,
    refusal::{Answer, Refusal},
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
    let (definition, value) = read_in(&service, &caller, &name, form, &id).await?;
    Ok(Json(service::decode(&definition, &name, value)?).into_response())
}

async fn read_in(
    service: &Service,
    caller: &Caller,
    name: &str,
    form: Form,
    text: &str,
) -> Answer<(Definition, u64)> {
    let definition = service.definition(caller, name).await?;
    if definition.pattern().is_some() {
        return Err(service::has_no_ids(name));
    }
    Ok((definition, service.notation(caller, name, form).await?.parse_pasted(text)?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExamineQuery {
    /// The ID, with any quotes, brackets or comma that were copied with it.
    #[param(example = "176181250")]
    id: String,
    /// The namespace that it is said to be of.
    namespace: Option<String>,
    /// Or its layout: a preset's name, or fields such as `time:41,worker:10,sequence:12`.
    layout: Option<String>,
    /// The length of a tick, in place of the layout's own.
    tick: Option<String>,
    /// The start of tick 0, in place of the layout's own.
    epoch: Option<String>,
    /// The text form that the ID is written in.
    #[param(value_type = Option<schemas::Format>, inline)]
    format: Option<String>,
}

/// What can be told of an ID.
#[derive(Serialize, ToSchema)]
pub(super) struct Examination<'a> {
    /// In decimal.
    id: String,
    /// The likeliest first. A segment's or a counter's ID has none.
    readings: Vec<Reading<'a>>,
    /// Why it cannot be an ID of that namespace or layout, or of any preset.
    warnings: Vec<String>,
}

/// An ID's parts under one layout.
#[derive(Serialize, ToSchema)]
struct Reading<'a> {
    definition: Definition,
    #[serde(flatten)]
    decoded: Decoded<'a>,
}

/// Examine an ID, even one of unknown origin
///
/// Without a namespace or a layout, it tries every preset, and gives those under which the time is
/// plausible, the latest first.
#[utoipa::path(get, path = "/v1/decode", tag = "IDs", params(ExamineQuery),
    responses((status = OK, description = "What it may be", body = Examination)))]
pub(super) async fn examine(
    State(service): State<Arc<Service>>,
    caller: Caller,
    uri: Uri,
) -> Answer<Response> {
    let ExamineQuery { id, namespace, layout, tick, epoch, format } = query(&uri)?;
    let layout = LayoutOptions {
        layout: layout.as_deref().map(str::parse).transpose()?,
        tick: tick.as_deref().map(parse_duration).transpose()?,
        epoch_ms: epoch.as_deref().map(parse_time).transpose()?,
    };
    let form = match format {
        Some(format) => format.parse()?,
        None if looks_public(unwrap_pasted(&id).as_bytes()) => Form::Public,
        None => Form::Plain(Format::Decimal),
    };
    let of_layout = |layout| Definition::snowflake().with_layout(layout);
    let (named, value) = match (namespace, layout.given()?, form) {
        (Some(_), Some(_), _) => {
            return Err(Refusal::invalid("give a namespace or a layout, and not both"));
        }
        (Some(name), None, _) => {
            let (definition, value) = read_in(&service, &caller, &name, form, &id).await?;
            (Some(definition), value)
        }
        (None, _, Form::Public) => {
            return Err(Refusal::invalid("only its own namespace can read a public ID; name that"));
        }
        (None, layout, Form::Plain(format)) => {
            (layout.map(of_layout), Notation::Plain(format).parse_pasted(&id)?)
        }
    };
    let (warnings, definitions) = match named {
        Some(definition) => (definition.doubts(value, now_ms()), vec![definition]),
        None => match likely_presets(value, now_ms()) {
            Ok(presets) => (Vec::new(), presets.into_iter().map(|it| of_layout(it.1)).collect()),
            Err(why) => (vec![why.to_owned()], Vec::new()),
        },
    };
    let readings = definitions
        .iter()
        .filter_map(|it| Some(Reading { definition: it.clone(), decoded: it.decode(value)? }));
    Ok(Json(Examination { id: value.to_string(), readings: readings.collect(), warnings })
        .into_response())
}
