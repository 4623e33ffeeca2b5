//! The fenced operations: the plain ones, with the fence as a condition of the same statement.

use std::time::Instant;

use async_trait::async_trait;
use snowmint_core::Result;

use super::{
    Dialect, Reply, SqlStore, TABLES,
    busy::{Proof, RepeatedAdd},
    next_version, quoted, records_of, select_records, update_record,
};
use crate::store::{Addition, Fault, Fence, Opening, Outcomes, Record, Rewrite, fence::Fenceable};

/// So many rows take a server some milliseconds.
const MAX_BATCH: usize = 1024;

/// The lineage that the server which runs a request must have.
#[derive(Clone, Copy)]
pub(in crate::store) struct Demand<'a> {
    /// It holds only the keys' alphabet.
    pub lineage: &'a str,
    #[cfg_attr(not(any(feature = "mysql", feature = "postgres")), expect(dead_code))]
    pub tables: &'a [&'a str],
}

/// A [`Demand`] in SQL.
pub(in crate::store) struct Check {
    /// Statements that must come first, each with its semicolon.
    pub before: String,
    pub condition: String,
}

impl Check {
    pub fn that(condition: impl Into<String>) -> Self {
        Self { before: String::new(), condition: condition.into() }
    }
}

pub(super) struct Request<'a> {
    pub demand: Option<Demand<'a>>,
    pub is_change: bool,
    /// Makes the statement, given the demand's condition.
    pub sql: &'a (dyn Fn(&str) -> String + Sync),
}

impl<D: Dialect> SqlStore<D> {
    /// The connection decides how a demand is worded, since hosts may differ in kind.
    pub(super) async fn send(&self, request: Request<'_>) -> Result<Reply, Fault> {
        let reply = self.pool.lend(&request, |dialect, connection, request| {
            Box::pin(async move {
                let Check { before, condition } = match request.demand {
                    Some(demand) => dialect.check(connection, demand)?,
                    None => Check::that("1 = 1"),
                };
                let sql = before + &(request.sql)(&condition);
                if request.is_change {
                    dialect.change(connection, &sql).await
                } else {
                    dialect.query(connection, &sql).await
                }
            })
        });
        reply.await
    }

    pub(super) async fn select_within(
        &self,
        fence: &Fence,
        keys: &[String],
    ) -> Result<Vec<Option<Record>>, Fault> {
        let keys = [keys, std::slice::from_ref(&fence.key)].concat();
        let select = select_records(&keys)?;
        let sql = &|condition: &str| format!("{select} AND {condition}");
        let reply = self.send(Request { demand: demand(fence)?, is_change: false, sql }).await?;
        let mut records = records_of(&reply, &keys)?;
        let fence_record = records.pop().flatten();
        if fence.admits(fence_record.as_ref().map(|record| &*record.body)) {
            Ok(records)
        } else {
            Err(self.broken(fence))
        }
    }

    async fn add_again(&self, add: RepeatedAdd<'_>) -> Result<Option<i64>, Fault> {
        let input = (&self.pool, add);
        let sum = self.pool.lend(&input, |dialect, connection, (pool, add)| {
            Box::pin(async move {
                // Judged here, since the wait for a connection may have been long, or made a new one.
                if !add.proof.is_recent() || pool.has_connected_since(add.proof.checked) {
                    return Ok(None);
                }
                dialect.add_again(connection, add).await
            })
        });
        sum.await
    }

    /// The store's address may lead elsewhere by now, so the next call connects afresh.
    fn broken(&self, fence: &Fence) -> Fault {
        self.pool.drop_idle();
        fence.broken()
    }
}

#[async_trait]
impl<D: Dialect> Fenceable for SqlStore<D> {
    async fn read_within(&self, fence: &Fence, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.naming_faults(self.select_within(fence, keys)).await
    }

    fn max_batch_within(&self) -> usize {
        if self.locked.allow_batches() { MAX_BATCH } else { 1 }
    }

    async fn add_many_within(&self, fence: &Fence, additions: &[Addition]) -> Outcomes {
        self.add_batch(fence, additions).await
    }

    async fn open_many_within(&self, fence: &Fence, openings: &[Opening]) -> Option<Outcomes> {
        Some(self.open_batch(fence, openings).await)
    }

    async fn write_many_within(&self, fence: &Fence, rewrites: &[Rewrite]) -> Outcomes {
        self.write_batch(fence, rewrites).await
    }

    async fn write_within(
        &self,
        fence: &Fence,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>> {
        self.naming_faults(async {
            let (name, body) = (quoted(key)?, D::text_from_hex(&hex::encode(body)));
            let (version, from_fence) = (next_version(expected), from_fence::<D>(fence)?);
            let sql = &|condition: &str| match expected {
                // Only through a derived table does MySQL let a change read the table that it changes.
                Some(expected) => format!(
                    "{} AND EXISTS (SELECT 1 FROM (SELECT 1 {from_fence} LIMIT 1) AS fence) \
                     AND {condition}",
                    update_record::<D>(&name, expected, &body)
                ),
                None => format!(
                    "INSERT INTO snowmint_records (name, version, written_ms, body) \
                     SELECT {name}, {version}, {}, {body} {from_fence} AND {condition} {}",
                    D::NOW_MS,
                    D::UNLESS_TAKEN
                ),
            };
            let reply = self.send(Request { demand: demand(fence)?, is_change: true, sql }).await?;
            Ok((reply.changed == 1).then_some(version))
        })
        .await
    }

    async fn add_within(
        &self,
        fence: &Fence,
        counter: &str,
        count: i64,
        ceiling: i64,
    ) -> Result<Option<i64>> {
        let Some(highest) = ceiling.checked_sub(count) else { return Ok(None) };
        self.naming_faults(async {
            let lineage = fence.lineage.as_deref();
            if let Some(proof) = lineage.and_then(|lineage| self.busy.proof(lineage, counter)) {
                let sum =
                    self.add_again(RepeatedAdd { fence, counter, count, highest, proof }).await?;
                self.busy.note_sum(counter, sum);
                // If not, only the whole check can tell why.
                if sum.is_some() {
                    return Ok(sum);
                }
            }

            let (checked, filter) = (Instant::now(), counter_filter::<D>(fence, counter, highest)?);
            let also = lineage.map(|_| format!(", {}", D::SERVER_ID)).unwrap_or_default();
            let sql = &|condition: &str| D::add(count, &format!("{filter} AND {condition}"), &also);
            let reply = self.send(Request { demand: demand(fence)?, is_change: true, sql }).await?;
            let sum = reply.number()?;
            if let (Some(lineage), Some(sum), Ok(server)) =
                (lineage, sum, reply.into_row().number(1))
            {
                self.busy.note_proof(lineage, counter, Proof { checked, server, sum });
            }
            Ok(sum)
        })
        .await
    }

    async fn counter_within(&self, fence: &Fence, counter: &str) -> Result<Option<i64>> {
        self.naming_faults(async {
            let (name, from_fence) = (quoted(counter)?, from_fence::<D>(fence)?);
            let sql = &|condition: &str| {
                format!(
                    "SELECT (SELECT value FROM snowmint_counters WHERE name = {name}) \
                     {from_fence} AND {condition}"
                )
            };
            let reply =
                self.send(Request { demand: demand(fence)?, is_change: false, sql }).await?;
            match reply.rows.first() {
                None => Err(self.broken(fence)),
                Some(row) if row.text(0).is_empty() => Ok(None),
                Some(row) => row.number(0).map(Some),
            }
        })
        .await
    }
}

pub(super) fn demand(fence: &Fence) -> Result<Option<Demand<'_>>, Fault> {
    fence
        .lineage
        .as_deref()
        .map(|text| quoted(text).map(|_| Demand { lineage: text, tables: TABLES }))
        .transpose()
}

/// Picks a counter that is at most `highest`, while the fence's record is as it should be.
pub(super) fn counter_filter<D: Dialect>(
    fence: &Fence,
    counter: &str,
    highest: i64,
) -> Result<String, Fault> {
    let (name, from_fence) = (quoted(counter)?, from_fence::<D>(fence)?);
    Ok(format!("name = {name} AND value <= {highest} AND EXISTS (SELECT 1 {from_fence})"))
}

/// The `FROM` and `WHERE` that give one row while the fence's record is as it should be.
pub(super) fn from_fence<D: Dialect>(Fence { key, prefix, .. }: &Fence) -> Result<String, Fault> {
    let (name, prefix, find) = (quoted(key)?, text::<D>(prefix), D::FIND_TEXT);
    Ok(format!("FROM snowmint_records WHERE name = {name} AND {find}(body, {prefix}) = 1"))
}

/// An expression for any text.
pub(super) fn text<D: Dialect>(text: &str) -> String {
    // Decoding hexadecimal is a cost that a busy counter would notice.
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || r#"{}[]":,._-/"#.contains(c));
    if is_plain { format!("'{text}'") } else { D::text_from_hex(&hex::encode(text)) }
}
