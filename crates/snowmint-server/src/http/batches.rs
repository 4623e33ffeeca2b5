//! `/v1/batches/{name}`, for clients that keep IDs in hand. The server decides how many they may.

use std::sync::Arc;

use axum::{Json, extract::State};
use hyper::Uri;
use serde::{Deserialize, Serialize};
use snowmint::{Id, Kind};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{PathParams, query},
    schemas,
};
use crate::{
    access::Caller,
    refusal::Answer,
    service::{Count, Demand, Service},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BatchQuery {
    /// How many callers are waiting for. Fewer may come, down to `least`.
    #[param(minimum = 1, maximum = 100000, default = 1)]
    count: Option<u64>,
    /// The fewest that are of use: `count` unless given, and for a serial at most 1,000.
    #[param(minimum = 1, maximum = 100000)]
    least: Option<u64>,
    /// How many more the client would like to keep in hand. A counter and a serial give none.
    #[param(format = "uint64", default = 0)]
    ahead: Option<u64>,
    /// Asks for a serial's texts. It is empty if the pattern has no scope.
    scope: Option<String>,
}

/// IDs in rising order, or a serial's texts.
#[derive(Serialize, ToSchema)]
pub(super) struct Batch {
    kind: Kind,
    /// Empty for a serial.
    runs: Vec<Run>,
    /// Empty for any other kind.
    texts: Vec<String>,
}

/// The IDs `first`, `first + step` and so on.
#[derive(Serialize, ToSchema)]
struct Run {
    first: Id,
    count: u32,
    step: u32,
}

/// Take as many IDs as a client may keep
///
/// A request is always safe to retry: the IDs of a lost reply are simply never used.
#[utoipa::path(get, path = "/v1/batches/{name}", tag = "IDs", params(schemas::Name, BatchQuery),
    responses((status = OK, description = "The batch", body = Batch)))]
pub(super) async fn batch(
    State(service): State<Arc<Service>>,
    caller: Caller,
    PathParams(name): PathParams<String>,
    uri: Uri,
) -> Answer<Json<Batch>> {
    let BatchQuery { count, least, ahead, scope } = query(&uri)?;
    let count = count.or(least).unwrap_or(1);
    let least = Count::new(least.unwrap_or(count))?;
    let demand = Demand { count: Count::new(count)?, least, ahead: ahead.unwrap_or(0) };
    Ok(Json(match scope {
        Some(scope) => {
            let texts = service.batch_of_texts(&caller, (&name, &scope), demand).await?;
            Batch { kind: Kind::Serial, runs: Vec::new(), texts }
        }
        None => {
            let (kind, ids) = service.batch(&caller, &name, demand).await?;
            Batch { kind, runs: runs_of(&ids), texts: Vec::new() }
        }
    }))
}

fn runs_of(mut ids: &[Id]) -> Vec<Run> {
    let gap = |pair: &[Id]| u32::try_from(pair[1].as_u64().checked_sub(pair[0].as_u64())?).ok();
    let mut runs = Vec::new();
    while let Some(&first) = ids.first() {
        let step = ids.get(..2).and_then(gap);
        let count =
            1 + ids.windows(2).take_while(|pair| step.is_some() && gap(pair) == step).count();
        runs.push(Run { first, count: count as u32, step: step.unwrap_or(1) });
        ids = &ids[count..];
    }
    runs
}
