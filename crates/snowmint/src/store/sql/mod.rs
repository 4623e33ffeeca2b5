//! The store on a SQL database: two tables, and one autocommitted request per operation.
//!
//! Requests are plain text, never prepared. That takes one round trip and leaves nothing in the
//! session, where a prepared statement takes two, between which PgBouncer may change the server.
//! So values are written into the text, and only in ways that need no escaping: numbers, keys from
//! a checked alphabet, and bodies in hexadecimal.

mod abandoned;
mod batch;
mod busy;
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
pub(super) use self::sqlite::Sqlite;
use self::{
    batch::Update,
    busy::BusyCounters,
    driver::Reply,
    fence::{Check, Demand},
    locked_rows::LockedRows,
    pool::Pool,
};
use super::{
    Fence, Finding, Lineage, Opening, Record, Store,
    fault::{Fault, FaultKind},
    fence::Fenceable,
};

const TABLES: &[&str] = &["snowmint_records", "snowmint_counters"];
const FIND_TABLES: &str = "SELECT version, value FROM snowmint_records, snowmint_counters LIMIT 0";

/// What differs between SQL databases. The provided methods suit both SQLite and PostgreSQL.
#[async_trait]
pub(super) trait Dialect: Sized + Send + Sync + 'static {
    type Connection: Send;

    /// Creates the tables that are missing.
    const SCHEMA: &str;
    /// An expression for the clock, in Unix milliseconds.
    const NOW_MS: &str;
    /// Ends an `INSERT` so that it changes no row if the name is taken.
    const UNLESS_TAKEN: &str = "ON CONFLICT (name) DO NOTHING";
    /// The function that gives the place of its second text in its first, counted from 1.
    const FIND_TEXT: &str = "instr";
    /// Whether another session can lock a row, and leave the others free.
    const LOCKS_ROWS: bool = true;
    /// A cheap expression for a number that tells the server from its replicas. See [`busy`].
    const SERVER_ID: Option<&str> = None;
    const MAX_CONNECTIONS: usize = 2;
    /// Whether a request that failed as busy has left nothing open on its connection.
    const IS_CLEAN_AFTER_BUSY: bool = false;
    const SHARES_CLOCK: bool = false;

    /// Reads what follows the scheme's colon.
    fn parse(rest: &str) -> Result<Self>;

    fn address(&self) -> &str;

    fn check_not_replaced(&self) -> Result<(), Fault> {
        Ok(())
    }

    async fn connect(&self) -> Result<Self::Connection, Fault>;

    /// Runs a request to its end, and returns the reply to its last statement.
    async fn query(&self, connection: &mut Self::Connection, sql: &str) -> Result<Reply, Fault>;

    /// [`query`](Self::query) for a change, which is confirmed if it returns `Ok`.
    async fn change(&self, connection: &mut Self::Connection, sql: &str) -> Result<Reply, Fault>;

    async fn close(connection: Self::Connection) -> sqlx::Result<()>;

    /// The same database, for another system's table rather than the store's.
    #[cfg(any(feature = "mysql", feature = "postgres"))]
    fn for_table(self, _name: &str) -> Self {
        self
    }

    /// What a server knows `connection` by. Without a server, a dropped call just closes it.
    fn id(_connection: &Self::Connection) -> Option<u64> {
        None
    }

    /// Waits for the end of the request that a dropped call left on `connection`.
    async fn finish(_connection: &mut Self::Connection) {}

    /// What the server is doing for the connection with this [`id`](Self::id), if anything.
    async fn activity(&self, _: &mut Self::Connection, _id: u64) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// Refuses to create the tables where they may only be out of this account's sight.
    async fn check_before_creating(_: &Pool<Self>) -> Result<(), Fault> {
        Ok(())
    }

    /// The lineage of `tables`, whose names hold no quote.
    async fn lineage(pool: &Pool<Self>, tables: &[&str]) -> Result<Option<Lineage>, Fault>;

    /// Words `demand` for a request that is about to be sent on `connection`.
    fn check(&self, connection: &Self::Connection, demand: Demand<'_>) -> Result<Check, Fault>;

    /// `tables` is a list of string literals.
    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault>;

    /// An expression for the text whose UTF-8 bytes are `hex`.
    fn text_from_hex(hex: &str) -> String;

    /// Adds `count` to the counter that `filter` picks, and replies with the sum. `also` is empty,
    /// or more values for the reply, each after a comma.
    fn add(count: i64, filter: &str, also: &str) -> String {
        format!(
            "UPDATE snowmint_counters SET value = value + {count} WHERE {filter} RETURNING value{also}"
        )
    }

    /// Carries out `update` if `fence` holds, and replies with what [`Self::changed_rows`] reads.
    fn update_many(
        Update { table, names, column, step, also, filter }: &Update,
        fence: &str,
    ) -> String {
        // Two nodes that locked rows in different orders would deadlock.
        let lock = format!(
            "SELECT count(*) FROM (SELECT 1 FROM {table} WHERE {names} ORDER BY name FOR UPDATE) AS locked; "
        );
        format!(
            "{}UPDATE {table} SET {also}{column} = {column} + {step} \
             WHERE {names} AND {filter} AND {fence} RETURNING name, {column}",
            if Self::LOCKS_ROWS { &lock } else { "" }
        )
    }

    /// Carries out `openings` if `fence` holds, and replies with what [`Self::opened_rows`] reads.
    fn open_many(openings: &[&Opening], fence: &str) -> Result<String, Fault> {
        opening::statement(openings, fence)
    }

    /// The name and the new value of each counter that was opened.
    fn opened_rows(reply: &Reply, _: &[&Opening]) -> Result<HashMap<String, i64>, Fault> {
        Self::changed_rows(reply)
    }

    /// The name and the new number of each row that was changed.
    fn changed_rows(reply: &Reply) -> Result<HashMap<String, i64>, Fault> {
        reply.rows.iter().map(|row| Ok((row.text(0).to_owned(), row.number(1)?))).collect()
    }

    /// Ends an `INSERT` so that it raises a counter that exists already.
    fn or_raise(value: i64) -> String {
        format!(
            "ON CONFLICT (name) DO UPDATE SET value = {value} WHERE snowmint_counters.value < {value}"
        )
    }
}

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
