//! Reports on this node, which need no I/O.

use std::sync::Arc;

use super::Mint;
use crate::{Snapshot, StoreHealth, issuer::Issuer, keeper::Keeper, page::Page};

impl Mint {
    /// This node's health and its latest events, such as clock steps. It does no I/O.
    ///
    /// In a forked child, it has no namespaces and names the fork as the store's problem.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_with(|keeper| keeper.directory.issuers())
    }

    /// A snapshot of at most 64 namespaces, from which the node's readiness can be told.
    pub(crate) fn snapshot_of_sample(&self) -> Snapshot {
        self.snapshot_with(Keeper::sample)
    }

    /// A snapshot of the sample, of the `first` namespaces that the node used, and of `names`.
    pub(crate) fn snapshot_of_some(&self, first: usize, names: &[String]) -> Snapshot {
        self.snapshot_with(|keeper| {
            let mut issuers = [keeper.sample(), keeper.directory.issuers_from(0, first)].concat();
            issuers.extend(names.iter().filter_map(|name| keeper.directory.issuer(name)));
            issuers.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            issuers.dedup_by(|a, b| Arc::ptr_eq(a, b));
            issuers
        })
    }

    /// A snapshot of one page of namespaces, and the next page's `after`.
    pub(crate) fn snapshot_of_page(
        &self,
        page: &Page,
        is_visible: &dyn Fn(&str) -> bool,
    ) -> (Snapshot, Option<String>) {
        let mut next = None;
        let snapshot = self.snapshot_with(|Keeper { directory, .. }| {
            let names;
            (names, next) = directory.page(page, is_visible);
            names.iter().filter_map(|name| directory.issuer(name)).collect()
        });
        (snapshot, next)
    }

    pub(crate) fn store_health(&self) -> StoreHealth {
        self.keeper().map_or_else(|why| Snapshot::of_refusal(why).store, |it| it.store_health())
    }

    fn snapshot_with(&self, issuers: impl FnOnce(&Keeper) -> Vec<Arc<Issuer>>) -> Snapshot {
        self.keeper().map_or_else(Snapshot::of_refusal, |keeper| keeper.snapshot(&issuers(keeper)))
    }
}
