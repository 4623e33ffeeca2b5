//! The filter and the pages of a list.

use std::num::NonZero;

use hyper::Uri;
use serde::Deserialize;
use snowmint::__private::Page;
use utoipa::IntoParams;

use super::extract;
use crate::refusal::Answer;

/// Other parameters are ignored, as they were before lists took any.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct PageQuery {
    /// Only namespaces whose names start with this.
    prefix: Option<String>,
    /// Only those whose names come after this one. Give the last page's `next`.
    after: Option<String>,
    /// At most this many. If more follow, the reply has the field `next`.
    #[param(value_type = Option<u32>, minimum = 1)]
    limit: Option<NonZero<usize>>,
}

pub(super) fn page(uri: &Uri) -> Answer<Page> {
    let PageQuery { prefix, after, limit } = extract::query(uri)?;
    Ok(Page { prefix: prefix.unwrap_or_default(), after, limit })
}
