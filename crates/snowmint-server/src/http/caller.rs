//! `/v1/caller`, so that a program can offer only what its token allows.

use serde::Serialize;
use utoipa::ToSchema;

use super::json::Json;
use crate::access::{Caller, Scope};

/// Who the server takes the caller for.
#[derive(Serialize, ToSchema)]
pub(super) struct Rights {
    /// Whether the server asks for tokens at all.
    has_tokens: bool,
    /// The token's name.
    name: Option<String>,
    /// Those of `draw`, `reserve` and `admin` that the caller has.
    scopes: Vec<String>,
    /// Whole names, or their beginnings followed by `*`.
    namespaces: Vec<String>,
}

/// The caller's name and rights
///
/// The store is not asked.
#[utoipa::path(get, path = "/v1/caller", tag = "Node",
    responses((status = OK, description = "The caller", body = Rights)))]
pub(super) async fn caller(caller: Caller) -> Json<Rights> {
    let (token, scopes) = (caller.token(), [Scope::Draw, Scope::Reserve, Scope::Admin]);
    Json(Rights {
        has_tokens: token.is_some(),
        name: token.map(|token| token.name.clone()),
        scopes: scopes.iter().filter(|&&it| caller.has(it)).map(Scope::to_string).collect(),
        namespaces: token.map_or_else(|| vec!["*".to_owned()], |token| token.namespaces.clone()),
    })
}
