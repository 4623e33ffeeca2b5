//! A table in the shape of Leaf's `leaf_alloc`, whose `max_id` is the lowest unreserved value.
//!
//! It is only read, and `max_id` only raised, in one short statement, as Leaf nodes do.

use std::time::Duration;

use snowmint_core::{Definition, Error, Result, error, refuse};
use tokio::sync::OnceCell;

use super::{Table, boundary, in_setting, namespace_of};
use crate::{
    Finding,
    store::{Lineage, MAX_READ, foreign::Flavor},
};

/// Leaf's own limit on a range.
pub(super) const MAX_STEP: u64 = 1_000_000;

/// One tag's row.
#[derive(Clone, Debug)]
pub struct Row {
    /// `biz_tag`.
    pub tag: String,
    /// The lowest value that nobody has reserved.
    pub max_id: i64,
    /// The smallest range.
    pub step: i64,
    /// `update_time`, as the database writes it.
    pub updated: String,
    /// Why the tag cannot be served, and what to do.
    pub problem: Option<String>,
}

pub(crate) struct SegmentTable {
    table: Table,
    has_update_time: OnceCell<bool>,
}

impl SegmentTable {
    pub fn open(url: &str, limit: Duration) -> Result<Self> {
        let table =
            Table::open(url, "SELECT and UPDATE", limit).map_err(in_setting("segment-table"))?;
        Ok(Self { table, has_update_time: OnceCell::new() })
    }

    pub fn address(&self) -> &str {
        self.table.address()
    }

    pub fn place(&self) -> String {
        self.table.place()
    }

    pub async fn all_rows(&self) -> Result<Vec<Row>> {
        let updated = if self.has_update_time().await? { "update_time" } else { "''" };
        self.select(updated, "biz_tag IS NOT NULL").await
    }

    /// The rows of exactly these tags. MySQL by itself would take `A ` for `a`.
    pub async fn rows(&self, tags: &[String]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for tags in tags.chunks(MAX_READ) {
            let mut filter = self.is_exactly(tags);
            // This lets the database use its key, but fails on text that the column cannot hold.
            if tags.iter().all(|tag| tag.chars().all(|c| c.is_ascii_graphic())) {
                let literals: Vec<_> = tags.iter().map(|tag| self.table.literal(tag)).collect();
                filter += &format!(" AND biz_tag IN ({})", literals.join(","));
            }
            rows.extend(self.select("''", &filter).await?);
        }
        Ok(rows)
    }

    pub async fn row(&self, tag: &str) -> Result<Row> {
        let row = self.rows(&[tag.to_owned()]).await?.pop();
        row.ok_or_else(|| error!(UnknownNamespace, "{} has no tag {tag:?}", self.address()))
    }

    /// Adds `count` to `max_id`, and returns the sum, which is at most `ceiling`. Returns `None`,
    /// changing nothing, if the table no longer has `lineage`.
    pub async fn add_to_max_id(
        &self,
        tag: &str,
        count: i64,
        ceiling: i64,
        lineage: Option<&str>,
    ) -> Result<Option<i64>> {
        let filter = format!("max_id BETWEEN 0 AND {}", ceiling.saturating_sub(count));
        let flavor = self.table.flavor();
        let sum = flavor.noted(&format!("max_id + {count}"));
        let (update, returning) =
            (self.update(tag, &sum, &filter).await?, flavor.returning("max_id"));
        let rows = match lineage {
            Some(lineage) => self.table.change_on(lineage, &update, &returning).await?,
            None => self.table.change(&(update + &returning)).await?,
        };
        if let [row] = &rows[..]
            && let Some(sum) = row.first().and_then(|sum| sum.parse().ok())
        {
            return Ok(Some(sum));
        }
        let row = self.row(tag).await?;
        if row.problem.is_none() && row.max_id <= ceiling.saturating_sub(count) {
            return Ok(None);
        }
        Err(row.refusal().unwrap_or_else(|| {
            error!(
                Exhausted,
                "tag {tag:?} of {} is at {}, with no room for {count} more; move to a new tag",
                self.address(),
                row.max_id
            )
        }))
    }

    /// The first ID of the store that namespace `name` was imported into, if that can be seen.
    pub async fn boundary(&self, name: &str) -> Result<Option<u64>> {
        boundary::of_row(&self.table, name).await
    }

    /// Raises `max_id` to `value`, unless it is there already.
    pub async fn raise_max_id(&self, tag: &str, value: i64) -> Result<()> {
        let sql = self.update(tag, &value.to_string(), &format!("max_id < {value}")).await?;
        self.table.change(&sql).await.map(drop)
    }

    /// Proves the right to reserve, changing nothing.
    pub async fn try_updating(&self) -> Result<()> {
        self.table.change(&self.update("", "max_id", "1 = 0").await?).await.map(drop)
    }

    pub async fn lineage(&self) -> Result<Option<Lineage>> {
        self.table.lineage().await
    }

    pub async fn inspect(&self) -> Result<Vec<Finding>> {
        self.table.inspect().await
    }

    pub async fn close(&self) {
        self.table.close().await;
    }

    async fn select(&self, updated: &str, filter: &str) -> Result<Vec<Row>> {
        let name = self.table.name();
        let sql = format!("SELECT biz_tag, max_id, step, {updated} FROM {name} WHERE {filter}");
        let found = self.table.query(&sql).await?.into_iter().flat_map(<[String; 4]>::try_from);
        let mut rows: Vec<_> = found.map(|values| Row::new(values, self.address())).collect();
        rows.sort_by(|a, b| a.tag.cmp(&b.tag));
        rows.dedup_by(|later, kept| {
            let is_repeated = later.tag == kept.tag;
            if is_repeated {
                let (tag, address) = (&kept.tag, self.address());
                let repair = "keep the one with the highest max_id, and make biz_tag the key";
                kept.problem = Some(format!("tag {tag:?} has several rows in {address}; {repair}"));
            }
            is_repeated
        });
        Ok(rows)
    }

    /// The plain comparison lets the database use its key, and so lock only the one row.
    async fn update(&self, tag: &str, max_id: &str, filter: &str) -> Result<String> {
        let stamp =
            if self.has_update_time().await? { ", update_time = CURRENT_TIMESTAMP" } else { "" };
        Ok(format!(
            "UPDATE {} SET max_id = {max_id}{stamp} WHERE biz_tag = {} AND {} AND {filter}",
            self.table.name(),
            self.table.literal(tag),
            self.is_exactly(&[tag.to_owned()])
        ))
    }

    fn is_exactly(&self, tags: &[String]) -> String {
        let in_hex = match self.table.flavor() {
            Flavor::Mysql => "LOWER(HEX(CONVERT(biz_tag USING utf8mb4)))",
            Flavor::Postgres => "encode(convert_to(biz_tag, 'UTF8'), 'hex')",
        };
        let tags: Vec<_> = tags.iter().map(hex::encode).collect();
        format!("{in_hex} IN ('{}')", tags.join("','"))
    }

    /// In some tables it updates itself, in some the writer must set it, and some have none. Every
    /// change asks this first, so a `max_id` in which a sum could be rounded is refused here too.
    async fn has_update_time(&self) -> Result<bool> {
        let name = self.table.name();
        let look = || async {
            let sql = match self.table.flavor() {
                Flavor::Mysql => format!("SHOW COLUMNS FROM {name}"),
                Flavor::Postgres => format!(
                    "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute \
                     WHERE attrelid = '{name}'::regclass"
                ),
            };
            let columns = self.table.query(&sql).await?;
            let is_of = |name: &str, kinds: &[&str]| {
                columns.iter().any(|column| {
                    matches!(&column[..], [own, kind, ..]
                        if own.eq_ignore_ascii_case(name) && kinds.iter().any(|it| kind.contains(it)))
                })
            };
            if is_of("max_id", &["float", "double", "real", "char", "text"]) {
                refuse!(
                    Conflict,
                    "max_id of {} is not an integer column, so the database may round a sum, and \
                     IDs would repeat; make it BIGINT with ALTER TABLE",
                    self.address()
                );
            }
            Ok(is_of("update_time", &["timestamp", "datetime"]))
        };
        self.has_update_time.get_or_try_init(look).await.copied()
    }
}

impl Row {
    fn new([tag, max_id, step, updated]: [String; 4], address: &str) -> Self {
        let (max_id_value, step_value) = (max_id.parse().unwrap_or(-1), step.parse().unwrap_or(0));
        let shown = |text: String| if text.is_empty() { "NULL".to_owned() } else { text };
        let problem = if max_id_value < 0 {
            Some(format!("has max_id {}; set it above the highest ID in use", shown(max_id)))
        } else if step_value < 1 {
            Some(format!("has step {}; set it to 1 or more", shown(step)))
        } else if namespace_of(&tag).is_none() {
            Some(
                "is no namespace name, and over the 62 bytes that one can spell out; rename it"
                    .into(),
            )
        } else {
            None
        };
        let problem = problem.map(|problem| format!("tag {tag:?} of {address} {problem}"));
        Self { tag, max_id: max_id_value, step: step_value, updated, problem }
    }

    /// A segment whose ranges are as large as Leaf's would be.
    pub(super) fn definition(&self) -> Definition {
        let step = self.step.max(1).unsigned_abs();
        Definition::segment().with_step(step).with_max_step(step.max(MAX_STEP))
    }

    pub(super) fn refusal(&self) -> Option<Error> {
        self.problem.as_ref().map(|problem| error!(Conflict, "{problem}"))
    }
}
