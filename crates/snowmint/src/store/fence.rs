//! How a store shows that it may have lost writes, and a view that grants nothing once it has.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use snowmint_core::Result;

use super::{Addition, Fault, FaultKind, Finding, Opening, Outcomes, Record, Rewrite, Store};

/// What a server says of itself that changes when it may have lost confirmed writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    /// Opaque: up to 200 characters of the keys' alphabet.
    pub text: String,
    /// PostgreSQL's timeline, and 0 on other stores.
    pub timeline: u64,
}

/// A condition on the store, which [`Store::fenced`] makes part of each request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema), schema(as = RemoteFence))]
pub struct Fence {
    /// The text that the server's lineage must have, if any.
    pub lineage: Option<String>,
    /// A record that must exist.
    pub key: String,
    /// How that record's body must start.
    pub prefix: String,
}

impl Fence {
    pub(crate) fn new(lineage: Option<&Lineage>, key: &str, prefix: String) -> Self {
        Self { lineage: lineage.map(|lineage| lineage.text.clone()), key: key.to_owned(), prefix }
    }

    pub(super) fn holds(&self, lineage: &str, body: Option<&str>) -> bool {
        self.lineage.as_ref().is_none_or(|expected| expected == lineage) && self.admits(body)
    }

    /// Whether the record's half holds.
    pub(super) fn admits(&self, body: Option<&str>) -> bool {
        body.is_some_and(|body| body.starts_with(&self.prefix))
    }

    pub(super) fn broken(&self) -> Fault {
        let key = &self.key;
        FaultKind::Fenced.seen(format!("its lineage or its record `{key}` is not as it was"))
    }
}

/// A store that can check a fence. Each method is that of [`Store`], under [`Store::fenced`]'s rules.
#[async_trait]
pub(super) trait Fenceable: Store + Sized + 'static {
    async fn read_within(&self, fence: &Fence, keys: &[String]) -> Result<Vec<Option<Record>>>;

    async fn write_within(
        &self,
        fence: &Fence,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>>;

    async fn add_within(
        &self,
        fence: &Fence,
        counter: &str,
        count: i64,
        ceiling: i64,
    ) -> Result<Option<i64>>;

    async fn counter_within(&self, fence: &Fence, counter: &str) -> Result<Option<i64>>;

    /// Unless it has a better way, a store gets a batch's calls at once, and pipelines them.
    fn max_batch_within(&self) -> usize {
        256
    }

    async fn add_many_within(&self, fence: &Fence, additions: &[Addition]) -> Outcomes {
        let adds =
            additions.iter().map(|it| self.add_within(fence, &it.counter, it.count, it.ceiling));
        Ok(join_all(adds).await)
    }

    async fn write_many_within(&self, fence: &Fence, rewrites: &[Rewrite]) -> Outcomes {
        let writes = rewrites
            .iter()
            .map(|it| self.write_within(fence, &it.key, Some(it.expected), &it.body));
        Ok(join_all(writes).await)
    }

    /// `None` unless the store has a better way than a raise and then an addition.
    async fn open_many_within(&self, _fence: &Fence, _openings: &[Opening]) -> Option<Outcomes> {
        None
    }

    fn view(self: Arc<Self>, fence: Fence) -> Arc<dyn Store> {
        Arc::new(View { store: self, fence })
    }
}

struct View<S> {
    store: Arc<S>,
    fence: Fence,
}

#[async_trait]
impl<S: Fenceable> Store for View<S> {
    async fn prepare(&self) -> Result<()> {
        self.store.prepare().await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.store.read_within(&self.fence, keys).await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        self.store.write_within(&self.fence, key, expected, body).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.store.delete(key).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.store.list(folder).await
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        self.store.add_within(&self.fence, counter, count, ceiling).await
    }

    fn max_batch(&self) -> usize {
        self.store.max_batch_within()
    }

    async fn add_many(&self, additions: &[Addition]) -> Outcomes {
        self.store.add_many_within(&self.fence, additions).await
    }

    async fn write_many(&self, rewrites: &[Rewrite]) -> Outcomes {
        self.store.write_many_within(&self.fence, rewrites).await
    }

    async fn open_many(&self, openings: &[Opening]) -> Outcomes {
        match self.store.open_many_within(&self.fence, openings).await {
            Some(outcomes) => outcomes,
            None => super::open_in_steps(self, openings).await,
        }
    }

    async fn list_counters(&self, folder: &str, after: &str) -> Result<Vec<(String, i64)>> {
        self.store.list_counters(folder, after).await
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        self.store.raise(counter, value).await
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.store.counter_within(&self.fence, counter).await
    }

    async fn now_ms(&self) -> Result<i64> {
        self.store.now_ms().await
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.store.lineage().await
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        self.store.clone().fenced(fence)
    }

    fn check_not_replaced(&self) -> Result<()> {
        self.store.check_not_replaced()
    }

    fn shares_clock(&self) -> bool {
        self.store.shares_clock()
    }

    fn is_remote(&self) -> bool {
        self.store.is_remote()
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        self.store.inspect().await
    }

    fn address(&self) -> String {
        self.store.address()
    }

    async fn close(&self) {
        self.store.close().await;
    }
}
