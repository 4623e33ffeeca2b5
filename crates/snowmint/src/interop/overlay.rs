//! A store in which each row of a `segment-table` looks like a segment namespace and its counter.
//!
//! Everything else is the store's below it. A name that both have is served from the store if it
//! was imported or is a Snowflake. Otherwise it is refused, since either counter may be the wrong one.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use snowmint_core::{__private::DefinitionExt, Definition, Kind, Origin, Result, error, refuse};

use super::{MAX_STEP, Row, SegmentTable, namespace_of, tags::tag_of};
use crate::{
    Finding, Settings,
    ledger::{IDS, NAMESPACES, NamespaceRecord},
    store::{Record, Store},
};

/// The only field of the record of a namespace that cannot be served.
pub(crate) const REFUSAL: &str = "refusal";

pub(crate) struct Overlay {
    pub table: SegmentTable,
    below: Arc<dyn Store>,
    /// If the node has no store of its own, the only namespaces that are kept below.
    only_below: Option<Vec<String>>,
    /// Where the counter is, for each namespace that was read.
    routes: Mutex<HashMap<String, Route>>,
}

enum Route {
    /// `step` is `None` while the row is gone or unusable. `edits` counts its changes.
    Row { tag: String, step: Option<i64>, edits: u64 },
    /// For good, so that a slow read cannot lead an imported counter back to the table.
    Below,
}

impl Overlay {
    pub fn new(table: SegmentTable, below: Arc<dyn Store>, settings: &Settings) -> Self {
        let only_below = settings.is_storeless().then(|| settings.names_with_worker_source());
        Self { table, below, only_below, routes: Mutex::default() }
    }

    /// The namespaces whose row was removed, or has another step, since they were last read.
    pub async fn changed(&self) -> Result<Vec<String>> {
        let in_use = |(name, route): (&String, &Route)| match route {
            Route::Row { step: Some(step), .. } => Some((name.clone(), *step)),
            _ => None,
        };
        let mut known: Vec<_> = self.routes.lock().iter().filter_map(in_use).collect();
        let rows = self.rows_of(known.iter().map(|(name, _)| &**name).collect()).await?;
        known.retain(|(name, step)| usable_step(rows.get(name)) != Some(*step));
        Ok(known.into_iter().map(|(name, _)| name).collect())
    }

    async fn rows_of(&self, names: Vec<&str>) -> Result<HashMap<String, Row>> {
        let tags: Vec<_> = names.into_iter().filter_map(tag_of).collect();
        let named = |row: Row| Some((namespace_of(&row.tag)?.into_owned(), row));
        Ok(self.table.rows(&tags).await?.into_iter().filter_map(named).collect())
    }

    fn is_kept_below(&self, key: &str) -> bool {
        let names = self.only_below.as_ref().zip(name_in(NAMESPACES, key));
        names.is_none_or(|(only, name)| only.iter().any(|kept| kept == name))
    }

    /// With nothing but the table to serve, the store below is only this node's scratch pad.
    fn is_table_alone(&self) -> bool {
        self.only_below.as_ref().is_some_and(Vec::is_empty)
    }

    fn tag_of_counter(&self, counter: &str) -> Option<String> {
        match self.routes.lock().get(name_in(IDS, counter)?)? {
            Route::Row { tag, .. } => Some(tag.clone()),
            Route::Below => None,
        }
    }

    /// A namespace's record, from what the store and the table each have under its name.
    fn merge(&self, name: &str, stored: Option<Record>, row: Option<&Row>) -> Option<Record> {
        let mut routes = self.routes.lock();
        let Some(row) = row else {
            if stored.is_some() {
                routes.insert(name.to_owned(), Route::Below);
            } else if let Some(Route::Row { step, .. }) = routes.get_mut(name) {
                *step = None;
            }
            return stored;
        };
        let clash = stored.map(|_| {
            format!(
                "`{name}` is both a namespace of the store and a tag of {}, each with a counter \
                 of its own; rename the tag, or use a node without segment-table",
                self.table.address()
            )
        });
        let problem = clash.or_else(|| row.problem.clone());
        let new_route = || Route::Row { tag: row.tag.clone(), step: None, edits: 0 };
        let mut edits_so_far = 0;
        if let Route::Row { step, edits, .. } =
            routes.entry(name.to_owned()).or_insert_with(new_route)
        {
            let new_step = problem.is_none().then_some(row.step);
            *edits += u64::from(std::mem::replace(step, new_step) != new_step);
            edits_so_far = *edits;
        }
        let body = match problem {
            Some(problem) => serde_json::json!({ REFUSAL: problem }).to_string(),
            None => {
                let origin = Origin::SharedCounter { place: self.table.place() };
                let record = NamespaceRecord::pending(&row.definition().with_origin(origin));
                serde_json::json!(NamespaceRecord { pending: false, edits: edits_so_far, ..record })
                    .to_string()
            }
        };
        Some(Record { version: 0, written_ms: 0, body })
    }
}

#[async_trait]
impl Store for Overlay {
    async fn prepare(&self) -> Result<()> {
        self.below.prepare().await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        let kept: Vec<_> = keys.iter().filter(|key| self.is_kept_below(key)).cloned().collect();
        let found = if kept.is_empty() { Vec::new() } else { self.below.read(&kept).await? };
        let found: HashMap<_, _> = kept.iter().zip(found).collect();
        let stored = |key: &String| found.get(key).cloned().flatten();

        let is_open = |key: &String| stored(key).is_none_or(|record| !outranks_table(&record.body));
        let open = keys.iter().filter(|key| is_open(key));
        // A namespace with workers to share is a Snowflake, even before it is created.
        let open = open.filter(|key| self.only_below.is_none() || !self.is_kept_below(key));
        let open: Vec<_> = open.filter_map(|key| name_in(NAMESPACES, key)).collect();
        let rows = self.rows_of(open).await?;
        let merged = keys.iter().map(|key| match name_in(NAMESPACES, key) {
            Some(name) => self.merge(name, stored(key), rows.get(name)),
            None => stored(key),
        });
        Ok(merged.collect())
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        if let Some(name) = name_in(NAMESPACES, key).filter(|_| !outranks_table(body))
            && !self.rows_of(vec![name]).await?.is_empty()
        {
            refuse!(
                Conflict,
                "`{name}` is a row of {}; use it as it is, change it with SQL, or move it into a \
                 store with `snowmint import`",
                self.table.address()
            );
        }
        self.below.write(key, expected, body).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.below.delete(key).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = self.below.list(folder).await?;
        if folder != NAMESPACES {
            return Ok(names);
        }
        names.retain(|name| self.is_kept_below(&format!("{NAMESPACES}/{name}")));
        let rows = self.table.all_rows().await?;
        let usable = rows.iter().filter(|row| row.problem.is_none());
        names.extend(usable.filter_map(|row| Some(namespace_of(&row.tag)?.into_owned())));
        Ok(BTreeSet::from_iter(names).into_iter().collect())
    }

    // The ledger's counter is the highest reserved value, and `max_id` is one more.
    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        match self.tag_of_counter(counter) {
            Some(tag) => {
                Ok(Some(self.table.add(&tag, count, ceiling.saturating_add(1)).await? - 1))
            }
            None => self.below.add(counter, count, ceiling).await,
        }
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        let Some(tag) = self.tag_of_counter(counter) else {
            return self.below.raise(counter, value).await;
        };
        let max_id = value.checked_add(1).ok_or_else(|| error!(Exhausted, "{tag:?} is spent"))?;
        self.table.raise(&tag, max_id).await
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        match self.tag_of_counter(counter) {
            Some(tag) => Ok(Some(self.table.row(&tag).await?.max_id.max(0) - 1)),
            None => self.below.counter(counter).await,
        }
    }

    async fn now_ms(&self) -> Result<i64> {
        self.below.now_ms().await
    }

    fn shares_clock(&self) -> bool {
        self.below.shares_clock()
    }

    fn is_remote(&self) -> bool {
        self.below.is_remote()
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        if self.is_table_alone() { Ok(Vec::new()) } else { self.below.inspect().await }
    }

    fn address(&self) -> String {
        if self.is_table_alone() {
            return self.table.address().to_owned();
        }
        format!("{} with {}", self.below.address(), self.table.address())
    }

    async fn close(&self) {
        self.table.close().await;
        self.below.close().await;
    }
}

impl Row {
    /// A segment whose ranges are as large as Leaf's would be.
    pub(super) fn definition(&self) -> Definition {
        let step = self.step.max(1).unsigned_abs();
        Definition::segment().with_step(step).with_max_step(step.max(MAX_STEP))
    }
}

fn name_in<'a>(folder: &str, key: &'a str) -> Option<&'a str> {
    key.strip_prefix(folder)?.strip_prefix('/')
}

fn usable_step(row: Option<&Row>) -> Option<i64> {
    row.filter(|row| row.problem.is_none()).map(|row| row.step)
}

/// A record that cannot be read does too, so that the ledger says why.
fn outranks_table(body: &str) -> bool {
    let record = serde_json::from_str::<NamespaceRecord>(body).ok();
    record.is_none_or(|record| record.kind == Kind::Snowflake || record.origin.is_imported())
}
