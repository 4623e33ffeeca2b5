//! The store on a SQL database: two tables, and one autocommitted request per operation.
//!
//! Requests are plain text. That takes one round trip and relies on nothing in the
//! session, where a prepared statement takes two, between which PgBouncer may change the server.
//! So values are written into the text, and only in ways that need no escaping: numbers, keys from
//! a checked alphabet, and bodies in hexadecimal. Only a [`busy`] counter's add is prepared.

mod abandoned;
mod batch;
mod busy;
mod dialect;
mod driver;
mod fence;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod foreign;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod handshake;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod hosts;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod line;
mod locked_rows;
#[cfg(feature = "mysql")]
mod mysql;
mod opening;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use snowmint_core::Result;

#[cfg(any(feature = "mysql", feature = "postgres"))]
pub(super) use self::foreign::open_table;
#[cfg(feature = "mysql")]
pub(super) use self::mysql::Mysql;
#[cfg(feature = "postgres")]
pub(super) use self::postgres::Postgres;
#[cfg(feature = "sqlite")]
pub use self::sqlite::HAS_OTHER_SQLITE;
#[cfg(feature = "sqlite")]
pub(super) use self::sqlite::Sqlite;
use self::{
    batch::Update,
    busy::{BusyCounters, RepeatedAdd},
    dialect::Dialect,
    driver::Reply,
    fence::{Check, Demand},
    locked_rows::LockedRows,
    pool::Pool,
};
use super::{
    Fence, Finding, Lineage, Record, Store,
    fault::{Fault, FaultKind},
    fence::Fenceable,
};

const TABLES: &[&str] = &["snowmint_records", "snowmint_counters"];
const FIND_TABLES: &str = "SELECT version, value FROM snowmint_records, snowmint_counters LIMIT 0";

/// A query that fails unless the account can read each of `tables`.
#[cfg(any(feature = "mysql", feature = "postgres"))]
fn find(tables: &[&str], quote: char) -> String {
    let names: Vec<_> = tables.iter().map(|table| format!("{quote}{table}{quote}")).collect();
    format!("SELECT 1 FROM {} LIMIT 0", names.join(", "))
}

pub(super) fn open<D: Dialect>(rest: &str) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(SqlStore::new(D::parse(rest)?)))
}

pub(super) fn schema<D: Dialect>() -> String {
    D::SCHEMA.to_owned()
}

struct SqlStore<D: Dialect> {
    pool: Pool<D>,
    busy: BusyCounters,
    locked: LockedRows,
}

impl<D: Dialect> SqlStore<D> {
    fn new(dialect: D) -> Self {
        Self {
            pool: Pool::new(dialect),
            busy: BusyCounters::default(),
            locked: LockedRows::default(),
        }
    }

    async fn naming_faults<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T> {
        work.await.map_err(|fault| fault.at(self.pool.dialect.address()))
    }
}

#[async_trait]
impl<D: Dialect> Store for SqlStore<D> {
    async fn prepare(&self) -> Result<()> {
        self.naming_faults(async {
            match self.pool.query(FIND_TABLES).await {
                Err(fault) if fault.kind == FaultKind::NoTables => {}
                found => return found.map(drop),
            }
            D::check_before_creating(&self.pool).await?;
            // `IF NOT EXISTS` can still fail in a race, so what counts is whether they exist now.
            let created = self.pool.change(D::SCHEMA).await;
            match self.pool.query(FIND_TABLES).await {
                Ok(_) => Ok(()),
                Err(fault) => created.and(Err(fault)),
            }
        })
        .await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        self.naming_faults(async {
            records_of(&self.pool.query(&select_records(keys)?).await?, keys)
        })
        .await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        self.naming_faults(async {
            let (name, body, now_ms) =
                (quoted(key)?, D::text_from_hex(&hex::encode(body)), D::NOW_MS);
            let version = next_version(expected);
            let sql = match expected {
                Some(expected) => update_record::<D>(&name, expected, &body),
                None => format!(
                    "INSERT INTO snowmint_records (name, version, written_ms, body) \
                     VALUES ({name}, {version}, {now_ms}, {body}) {}",
                    D::UNLESS_TAKEN
                ),
            };
            Ok((self.pool.change(&sql).await?.changed == 1).then_some(version))
        })
        .await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.naming_faults(async {
            let sql = format!("DELETE FROM snowmint_records WHERE name = {}", quoted(key)?);
            self.pool.change(&sql).await.map(drop)
        })
        .await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.naming_faults(async {
            // `0` follows `/` in ASCII. Unlike `LIKE`, a range gives `_` no meaning.
            let prefix = format!("{folder}/");
            let (low, high) = (quoted(&prefix)?, quoted(&format!("{folder}0"))?);
            let sql =
                format!("SELECT name FROM snowmint_records WHERE name > {low} AND name < {high}");
            let reply = self.pool.query(&sql).await?;
            let names = reply.rows.iter().filter_map(|row| row.text(0).strip_prefix(&prefix));
            Ok(names.map(str::to_owned).collect())
        })
        .await
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        // Subtracting here keeps the database's own arithmetic from overflowing.
        let Some(highest) = ceiling.checked_sub(count) else { return Ok(None) };
        self.naming_faults(async {
            let filter = format!("name = {} AND value <= {highest}", quoted(counter)?);
            self.pool.change(&D::add(count, &filter, "")).await?.number()
        })
        .await
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        self.naming_faults(async {
            let (name, or_raise) = (quoted(counter)?, D::or_raise(value));
            let sql = format!(
                "INSERT INTO snowmint_counters (name, value) VALUES ({name}, {value}) {or_raise}"
            );
            self.pool.change(&sql).await.map(drop)
        })
        .await
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.naming_faults(async {
            let sql =
                format!("SELECT value FROM snowmint_counters WHERE name = {}", quoted(counter)?);
            self.pool.query(&sql).await?.number()
        })
        .await
    }

    async fn counters(&self, counters: &[String]) -> Result<Option<Vec<Option<i64>>>> {
        self.naming_faults(async {
            let names = counters.iter().map(|it| quoted(it)).collect::<Result<Vec<_>, _>>()?;
            let names = names.join(",");
            let sql = format!("SELECT name, value FROM snowmint_counters WHERE name IN ({names})");
            let reply = self.pool.query(&sql).await?;
            let found = reply.rows.iter().map(|row| Ok((row.text(0), row.number(1)?)));
            let found = found.collect::<Result<HashMap<_, _>, Fault>>()?;
            Ok(Some(counters.iter().map(|name| found.get(name.as_str()).copied()).collect()))
        })
        .await
    }

    async fn keys_between(&self, low: &str, high: &str) -> Result<Option<Vec<String>>> {
        self.naming_faults(async {
            let (low, high) = (quoted(low)?, quoted(high)?);
            let sql =
                format!("SELECT name FROM snowmint_records WHERE name > {low} AND name < {high}");
            let reply = self.pool.query(&sql).await?;
            Ok(Some(reply.rows.iter().map(|row| row.text(0).to_owned()).collect()))
        })
        .await
    }

    async fn list_counters(&self, folder: &str, after: &str) -> Result<Vec<(String, i64)>> {
        self.naming_faults(async {
            let (low, high) = (quoted(&format!("{folder}/{after}"))?, quoted(&format!("{folder}0"))?);
            let sql = format!(
                "SELECT name, value FROM snowmint_counters WHERE name > {low} AND name < {high} ORDER BY name LIMIT 1024"
            );
            let entry = |row: &driver::Row| {
                Ok((row.text(0).get(folder.len() + 1..).unwrap_or_default().to_owned(), row.number(1)?))
            };
            self.pool.query(&sql).await?.rows.iter().map(entry).collect()
        })
        .await
    }

    async fn now_ms(&self) -> Result<i64> {
        let sql = format!("SELECT {}", D::NOW_MS);
        self.naming_faults(async { self.pool.query(&sql).await?.into_row().number(0) }).await
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.naming_faults(D::lineage(&self.pool, TABLES)).await
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        Some(self.view(fence))
    }

    fn check_not_replaced(&self) -> Result<()> {
        let dialect = &self.pool.dialect;
        dialect.check_not_replaced().map_err(|fault| fault.at(dialect.address()))
    }

    fn shares_clock(&self) -> bool {
        D::SHARES_CLOCK
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        self.naming_faults(D::inspect(&self.pool, "'snowmint_records', 'snowmint_counters'")).await
    }

    fn address(&self) -> String {
        self.pool.dialect.address().to_owned()
    }

    async fn close(&self) {
        self.pool.close().await;
    }
}

fn select_records(keys: &[String]) -> Result<String, Fault> {
    let names = keys.iter().map(|key| quoted(key)).collect::<Result<Vec<_>, _>>()?.join(",");
    Ok(format!(
        "SELECT name, version, written_ms, body FROM snowmint_records WHERE name IN ({names})"
    ))
}

/// The reply to [`select_records`], in the keys' order.
fn records_of(reply: &Reply, keys: &[String]) -> Result<Vec<Option<Record>>, Fault> {
    let mut found = HashMap::new();
    for row in &reply.rows {
        let body = row.text(3).to_owned();
        let record = Record { version: row.number(1)?, written_ms: row.number(2)?, body };
        found.insert(row.text(0), record);
    }
    Ok(keys.iter().map(|key| found.get(key.as_str()).cloned()).collect())
}

/// `name` and `body` are expressions.
fn update_record<D: Dialect>(name: &str, expected: i64, body: &str) -> String {
    let (version, now_ms) = (next_version(Some(expected)), D::NOW_MS);
    format!(
        "UPDATE snowmint_records SET version = {version}, written_ms = {now_ms}, body = {body} \
         WHERE name = {name} AND version = {expected}"
    )
}

fn next_version(expected: Option<i64>) -> i64 {
    expected.map_or(0, |version| version.wrapping_add(1))
}

/// A key as a string literal. Its alphabet holds nothing that could end one.
fn quoted(key: &str) -> Result<String, Fault> {
    if key.len() <= 200 && key.chars().all(|c| c.is_ascii_alphanumeric() || "._:-/".contains(c)) {
        Ok(format!("'{key}'"))
    } else {
        Err(FaultKind::Other
            .seen(format!("the key {key:?} is not up to 200 letters, digits and ._:-/")))
    }
}
