//! Segment namespaces whose counters another system keeps, and also reserves from.

use std::collections::HashMap;

use async_trait::async_trait;
use snowmint_core::{Definition, Result};

use crate::store::Lineage;

/// Counters outside the store, each under a namespace's name.
///
/// As with a store, a change that returns `Ok` is durable, and one that fails may have happened.
#[async_trait]
pub(crate) trait RangeSource: Send + Sync {
    /// Where it is, for people, without any password.
    fn address(&self) -> &str;

    /// What an [`Origin`](snowmint_core::Origin) calls it.
    fn place(&self) -> String;

    /// The names that it can serve.
    async fn names(&self) -> Result<Vec<String>>;

    /// For those of `names` that it has: the definition, or why it cannot be served.
    async fn definitions(&self, names: &[String]) -> Result<HashMap<String, Result<Definition>>>;

    /// Reserves `count` values, none above `last`, in one atomic step. Returns the highest, or
    /// `None` if its database is not of `lineage`.
    async fn add(
        &self,
        name: &str,
        count: i64,
        last: i64,
        lineage: Option<&str>,
    ) -> Result<Option<i64>>;

    /// What changes when its database may have lost writes, unless that cannot tell.
    async fn lineage(&self) -> Result<Option<Lineage>>;

    /// Makes every value up to `highest` count as reserved.
    async fn raise(&self, name: &str, highest: i64) -> Result<()>;

    /// The highest value that is reserved.
    async fn highest(&self, name: &str) -> Result<i64>;
}
