//! What Leaf's tree and UidGenerator's table have in common: they hand out worker numbers.

use std::{ops::RangeInclusive, time::Duration};

use snowmint_core::{Error, Layout, Result, error};

use super::{
    in_setting,
    tree::{LastBeat, Tree},
    worker_table::WorkerTable,
};
use crate::{settings::stable_hash, store::foreign};

/// Leaf beats every 3 s. A node that has missed this many is not just slow.
const SILENT_AFTER_MS: i64 = 30_000;

/// How the mark on each of Snowmint's entries starts.
pub(super) const OURS: &str = "snowmint.";
/// How it ends, if an import has set the worker aside.
pub(super) const SET_ASIDE: &str = ".import";
/// What follows its owner in an entry that names old workers which an import has taken over.
pub(super) const REUSED: &str = ".gone.";

pub(crate) enum Registry {
    Tree(Tree),
    Table(WorkerTable),
}

impl Registry {
    pub(super) fn open(url: &str, limit: Duration) -> Result<Self> {
        let opened = if foreign::is_folder(url) {
            Tree::open(url, limit).map(Self::Tree)
        } else {
            WorkerTable::open(url, limit).map(Self::Table)
        };
        opened.map_err(in_setting("worker-source"))
    }

    /// The mark on the entries of one namespace of one store, whose slots guard their workers.
    pub fn owner(store_id: &str, name: &str) -> String {
        format!("{OURS}{:016x}", stable_hash(&format!("{store_id}/{name}")))
    }

    pub fn address(&self) -> &str {
        match self {
            Self::Tree(tree) => tree.address(),
            Self::Table(table) => table.address(),
        }
    }

    pub(super) fn place(&self) -> String {
        match self {
            Self::Tree(tree) => format!("tree {}", tree.path()),
            Self::Table(table) => table.place(),
        }
    }

    /// The worker that the next node to register would get, as far as can be seen.
    pub(super) async fn next(&self) -> Result<u64> {
        match self {
            Self::Tree(tree) => Ok(tree.list().await?.1),
            Self::Table(table) => table.next().await,
        }
    }

    pub(super) async fn has_entry_of(&self, owner: &str) -> Result<bool> {
        match self {
            Self::Tree(tree) => {
                Ok(tree.list().await?.0.iter().any(|it| it.name.starts_with(owner)))
            }
            Self::Table(table) => table.has_row_of(owner).await,
        }
    }

    /// Whether this is Leaf's tree, and an import has set workers of it aside for another than `owner`.
    pub(super) async fn is_imported_by_another(&self, owner: &str) -> Result<bool> {
        let Self::Tree(tree) = self else { return Ok(false) };
        let is_block = |name: &str| {
            name.starts_with(OURS) && (name.contains(SET_ASIDE) || name.contains(REUSED))
        };
        Ok(tree.list().await?.0.iter().any(|it| is_block(&it.name) && !it.name.starts_with(owner)))
    }

    /// The ranges of old workers that imports have taken over, each with its owner.
    pub(super) async fn reused(&self) -> Result<Vec<(String, (u64, u64))>> {
        let marks = match self {
            Self::Tree(tree) => tree.list().await?.0.into_iter().map(|child| child.name).collect(),
            Self::Table(table) => table.marks_with(REUSED).await?,
        };
        let parse = |mark: &String| {
            let (owner, range) = mark.split(':').next()?.split_once(REUSED)?;
            let (first, last) = range.trim().split_once('.')?;
            Some((owner.to_owned(), (first.parse().ok()?, last.parse().ok()?)))
        };
        Ok(marks.iter().filter_map(parse).collect())
    }

    /// Leaves an entry that keeps other stores off these workers. Its own number goes unused.
    pub(super) async fn mark_reused(
        &self,
        owner: &str,
        workers: (u64, u64),
        now_ms: i64,
    ) -> Result<()> {
        if self.reused().await?.contains(&(owner.to_owned(), workers)) {
            return Ok(());
        }
        let mark = format!("{owner}{REUSED}{}.{}", workers.0, workers.1);
        match self {
            Self::Tree(tree) => tree.register(&format!("{mark}:0"), 1, now_ms).await,
            Self::Table(table) => table.register_many("snowmint", &mark, 1).await,
        }
    }

    pub(super) async fn has_worker(&self, worker: u64) -> Result<bool> {
        match self {
            Self::Tree(tree) => Ok(tree.list().await?.0.iter().any(|it| it.worker == worker)),
            Self::Table(table) => table.has_row(&format!("ID = {worker}")).await,
        }
    }

    /// The last heartbeats on `workers` of all but `owner`'s nodes. A table has none.
    pub(super) async fn strangers(
        &self,
        owner: &str,
        workers: RangeInclusive<u64>,
    ) -> Result<Vec<LastBeat>> {
        let Self::Tree(tree) = self else { return Ok(Vec::new()) };
        let (mut children, _) = tree.list().await?;
        children.retain(|child| workers.contains(&child.worker) && !child.name.starts_with(owner));
        tree.last_beats(children).await
    }

    pub fn spent(&self, layout: &Layout) -> Error {
        error!(
            Exhausted,
            "{} has handed out all {} workers of layout `{layout}`; move into a store with \
             `snowmint import --gone FIRST-LAST`, naming workers whose nodes are gone for good",
            self.address(),
            layout.workers()
        )
    }

    pub(super) async fn close(&self) {
        match self {
            Self::Tree(tree) => tree.close().await,
            Self::Table(table) => table.close().await,
        }
    }
}

impl LastBeat {
    pub fn is_recent(&self, now_ms: i64) -> bool {
        now_ms - self.written_ms < SILENT_AFTER_MS
    }
}
