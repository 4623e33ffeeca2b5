//! What each SQL database must provide.

use std::collections::HashMap;

use async_trait::async_trait;
use snowmint_core::Result;

use super::{Check, Demand, Pool, RepeatedAdd, Reply, Update, opening};
use crate::store::{Fault, Finding, Lineage, Opening};

/// What differs between SQL databases. The provided methods suit both SQLite and PostgreSQL.
#[async_trait]
pub(in crate::store) trait Dialect: Sized + Send + Sync + 'static {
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
    /// A cheap expression for a number that tells the server from its replicas. See [`busy`](super::busy).
    const SERVER_ID: &str = "0";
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

    /// A confirmed sum, or `None` if the add is to be sent again with the whole check. It may then
    /// have used numbers up, which nobody gets.
    async fn add_again(
        &self,
        connection: &mut Self::Connection,
        add: &RepeatedAdd<'_>,
    ) -> Result<Option<i64>, Fault>;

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
