//! `/v1/fleet`.

use std::{collections::HashSet, sync::Arc};

use axum::extract::State;
use hyper::Uri;
use serde::Deserialize;
use snowmint::{
    __private::{Fleet, MintExt},
    Mint,
};
use utoipa::IntoParams;

use super::{extract::query, json::Json, origin::SameOrigin};
use crate::{refusal::Answer, service::Service};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct FleetQuery {
    /// Only these namespaces, with commas between them.
    names: Option<String>,
}

/// What every node last said that it has issued and holds
///
/// It is read from the store, so every server gives the same. A rate is the growth of a node's
/// `issued` over that of its `seen_ms`.
#[utoipa::path(get, path = "/v1/fleet", tag = "Node", params(FleetQuery),
    responses((status = OK, description = "The nodes, live and silent", body = Fleet)))]
pub(super) async fn fleet(
    State(service): State<Arc<Service>>,
    SameOrigin(caller): SameOrigin,
    uri: Uri,
) -> Answer<Json<Fleet>> {
    let FleetQuery { names } = query(&uri)?;
    let names: Option<HashSet<_>> = names.as_ref().map(|names| names.split(',').collect());
    let is_shown =
        |name: &str| caller.sees(name) && names.as_ref().is_none_or(|it| it.contains(name));
    let mut fleet =
        service.read_store(&caller, |mint: Mint| async move { mint.fleet().await }).await?;
    for node in &mut fleet.nodes {
        node.namespaces.retain(|figures| is_shown(&figures.name));
        caller.retain_visible(&mut node.events);
    }
    Ok(Json(fleet))
}
