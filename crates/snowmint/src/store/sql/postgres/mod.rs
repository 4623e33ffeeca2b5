//! `postgres://`: PostgreSQL, directly or through PgBouncer.

mod inspect;
mod lineage;
mod parameters;
mod prepared;
mod settings;
mod warnings;

use std::{sync::atomic::AtomicBool, task::Poll};

use async_trait::async_trait;
use futures_util::{Stream, StreamExt, stream};
use snowmint_core::Result;
use sqlx::{
    Either, PgConnection,
    error::DatabaseError,
    postgres::{PgConnectOptions, PgSslMode},
};

use self::{
    parameters::{Parameters, has_socket},
    settings::{NOBODY_CHOSE_THE_PATH, STORES_OFF_THE_PATH, Settings},
};
use super::{
    Check, Demand, Dialect, Pool, RepeatedAdd, Reply, driver, handshake,
    hosts::Hosts,
    line::{Line, Outcome},
};
use crate::{
    Severity,
    store::{Fault, FaultKind, Finding, Lineage, OTHER_STORES},
};

const RECORDS: &str = "snowmint_records";

// The statements of one request are one transaction, and these settings end with it. A stricter
// isolation level would add nothing but failures in a race.
const ISOLATION: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";
const BEFORE_CHANGE: &str = "\
    SELECT set_config('synchronous_commit', 'on', true) \
    WHERE current_setting('synchronous_commit') = 'off'";
// A cancelled wait for a synchronous standby is answered with success and a warning, whose words
// depend on `lc_messages`. The commit is part of the last statement, and this one cannot warn by
// itself, as a trigger of the change may.
const AFTER_CHANGE: &str = "SET LOCAL client_min_messages = warning";

pub(in crate::store) struct Postgres {
    hosts: Hosts<PgConnectOptions>,
    is_tls_optional: bool,
    settings: Settings,
    /// The statements that make `settings`.
    preamble: String,
    /// The table that `search_path` has to find.
    table: String,
    address: String,
    /// A pooler has been seen to change the session. See [`prepared`].
    is_pooled: AtomicBool,
}

pub(in crate::store) struct Session {
    line: Line<PgConnection>,
    /// It starts each request as a comment, since behind a pooler the server's process changes.
    id: u64,
    has_prepared_add: bool,
}

impl Postgres {
    async fn open(&self, options: &PgConnectOptions) -> Result<Session, Fault> {
        let connection = match handshake::connect(options, has_socket(options), kind_of).await {
            Err(fault) if self.is_tls_optional && fault.seen == handshake::NO_TLS => {
                let options = options.clone().ssl_mode(PgSslMode::Disable);
                handshake::connect(&options, false, kind_of).await?
            }
            connected => connected?,
        };
        let id = getrandom::u64().map_err(|cause| FaultKind::Other.seen(cause))?;
        let mut session = Session { line: Line::new(connection), id, has_prepared_add: false };
        if self.hosts.seeks_primary() {
            let read_only = self.query(&mut session, "SHOW transaction_read_only").await?;
            if read_only.into_row().text(0) != "off" {
                return Err(FaultKind::ReadOnly.seen("it is a standby, or read-only"));
            }
        }
        if let Some(locate) = self.settings.locate(&self.table) {
            let replies = self.send(&mut session, &locate, read).await?;
            settings::ensure_one_place(&self.table, &replies)?;
        }
        Ok(session)
    }

    /// `run` is [`read`] or [`commit`].
    async fn send<F>(
        &self,
        session: &mut Session,
        sql: &str,
        run: fn(PgConnection, String) -> F,
    ) -> Outcome
    where
        F: Future<Output = (PgConnection, Outcome)> + Send + 'static,
    {
        let sql = format!("{} {sql}", label(session.id));
        let outcome = session.line.send(|connection| run(connection, sql)).await;
        outcome.map_err(|fault| self.hosts.judge(fault))
    }
}

fn label(id: u64) -> String {
    format!("/* snowmint {id:016x} */")
}

async fn read(mut connection: PgConnection, sql: String) -> (PgConnection, Outcome) {
    let outcome = replies(driver::send(&mut connection, &sql)).await;
    (connection, outcome)
}

/// Fails if the last statement, and so the commit, gives a warning.
async fn commit(mut connection: PgConnection, sql: String) -> (PgConnection, Outcome) {
    let mut steps = driver::send(&mut connection, &sql);
    let (mut in_last_statement, mut since) = (None, None);
    let listening = stream::poll_fn(|context| {
        let (step, warning) = warnings::during(|| steps.poll_next_unpin(context));
        since = warning.or(since.take());
        if let Poll::Ready(Some(Ok(Either::Left(_)))) = step {
            in_last_statement = since.take();
        }
        step
    });
    let outcome = replies(listening).await.and_then(|replies| match in_last_statement.or(since) {
        Some(warning) => Err(FaultKind::Unconfirmed.seen(warning)),
        None => Ok(replies),
    });
    drop(steps);
    (connection, outcome)
}

async fn replies(
    steps: impl Stream<Item = sqlx::Result<driver::Step<sqlx::Postgres>>> + Unpin,
) -> Outcome {
    let replies =
        driver::replies::<sqlx::Postgres>(steps, |it| Reply::of_change(it.rows_affected())).await;
    replies.map_err(|error| driver::fault(error, kind_of))
}

#[async_trait]
impl Dialect for Postgres {
    type Connection = Session;

    const SCHEMA: &str = r#"CREATE TABLE IF NOT EXISTS snowmint_records (
    name       text COLLATE "C" PRIMARY KEY,
    version    bigint NOT NULL,
    written_ms bigint NOT NULL,
    body       text NOT NULL
);
CREATE TABLE IF NOT EXISTS snowmint_counters (
    name  text COLLATE "C" PRIMARY KEY,
    value bigint NOT NULL
);
"#;
    const NOW_MS: &str = "floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint";
    const FIND_TEXT: &str = "strpos";
    const SERVER_ID: &str = lineage::SERVER_ID;

    const IS_CLEAN_AFTER_BUSY: bool = true;

    fn parse(rest: &str) -> Result<Self> {
        let Parameters { hosts, is_tls_optional, settings, address } = Parameters::parse(rest)?;
        let (preamble, table) = (settings.statements(), RECORDS.to_owned());
        let address = address + &settings.address_suffix();
        Ok(Self {
            hosts,
            is_tls_optional,
            settings,
            preamble,
            table,
            address,
            is_pooled: false.into(),
        })
    }

    fn for_table(self, name: &str) -> Self {
        // A table's address ends in its database and name, which is what an origin records.
        let address = self.address.trim_end_matches(&self.settings.address_suffix()).to_owned();
        Self { table: name.to_owned(), address, ..self }
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<Session, Fault> {
        self.hosts.connect(|options| self.open(options)).await
    }

    async fn query(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        let sql = format!("{}{sql}", self.preamble);
        Ok(self.send(session, &sql, read).await?.pop().unwrap_or_default())
    }

    async fn change(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        let sql = format!("{ISOLATION}; {}{BEFORE_CHANGE}; {sql}; {AFTER_CHANGE}", self.preamble);
        Ok(self.send(session, &sql, commit).await?.into_iter().nth_back(1).unwrap_or_default())
    }

    async fn add_again(
        &self,
        session: &mut Session,
        add: &RepeatedAdd<'_>,
    ) -> Result<Option<i64>, Fault> {
        prepared::add(self, session, add).await
    }

    async fn close(session: Session) -> sqlx::Result<()> {
        session.line.close().await
    }

    fn id(session: &Session) -> Option<u64> {
        Some(session.id)
    }

    async fn finish(session: &mut Session) {
        session.line.finish().await;
    }

    async fn activity(&self, session: &mut Session, id: u64) -> Result<Option<String>, Fault> {
        // Only the account itself may see its requests. With `track_activities = off` nobody can.
        let sql = format!(
            "SET LOCAL ROLE NONE; \
             SELECT coalesce('waiting for ' || wait_event, 'running') FROM pg_stat_activity \
             WHERE state = 'active' AND strpos(query, '{}') = 1 \
                OR state = 'disabled' AND usename = session_user AND wait_event = 'SyncRep'",
            label(id)
        );
        let reply = self.send(session, &sql, read).await?.pop().unwrap_or_default();
        Ok(reply.rows.first().map(|row| row.text(0).to_owned()))
    }

    async fn check_before_creating(pool: &Pool<Self>) -> Result<(), Fault> {
        settings::ensure_path_is_usable(&pool.query(settings::UNUSABLE_SCHEMAS).await?)?;
        let is_unmeant = pool.dialect.settings.is_inherited
            || settings::is_first_schema_missing(pool.query(settings::PATH_AND_SCHEMA).await?);
        let others = format!("{STORES_OFF_THE_PATH} AND ({is_unmeant} OR {NOBODY_CHOSE_THE_PATH})");
        settings::ensure_no_other_store(&pool.query(&others).await?)
    }

    async fn lineage(pool: &Pool<Self>, tables: &[&str]) -> Result<Option<Lineage>, Fault> {
        lineage::read(pool, tables).await
    }

    fn check(&self, _: &Session, demand: Demand<'_>) -> Result<Check, Fault> {
        Ok(lineage::check(demand))
    }

    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault> {
        let mut findings = inspect::settings(pool, tables).await?;
        if pool.dialect.hosts.options().any(|it| matches!(it.get_ssl_mode(), PgSslMode::VerifyCa)) {
            findings.push(handshake::issuer_only("sslmode=verify-full"));
        }
        if pool.dialect.table == RECORDS
            && let Some(row) =
                pool.query(&format!("{STORES_OFF_THE_PATH} ORDER BY 2 DESC")).await?.rows.first()
        {
            let seen = format!("schema `{}` of this database holds another store", row.text(0));
            findings.push(Finding::ok(OTHER_STORES, seen).flag_if(
                row.text(1) == "t",
                Severity::Warning,
                "it is on `search_path` behind this one, so this URL may once have meant it; name \
                 the one schema that is meant, as `options=-csearch_path=NAME`",
            ));
        }
        Ok(findings)
    }

    fn text_from_hex(hex: &str) -> String {
        format!("convert_from(decode('{hex}', 'hex'), 'UTF8')")
    }
}

/// Goes by the SQLSTATE code, or by the class that its first two characters name.
fn kind_of(error: &dyn DatabaseError) -> FaultKind {
    let code = error.code().unwrap_or_default();
    match (&*code, code.get(..2).unwrap_or_default()) {
        // PgBouncer gives all of its own errors this one code.
        ("08P01", _) if error.message().contains("authentication failed") => FaultKind::Login,
        ("08P01", _) if error.message().contains("no such database") => FaultKind::NoDatabase,
        ("08P01", _) if error.message().contains("no more connections") => FaultKind::Busy,
        ("08P01", _) if error.message().contains("query_wait_timeout") => FaultKind::Busy,
        ("3D000", _) => FaultKind::NoDatabase,
        ("42P01", _) => FaultKind::NoTables,
        ("42501" | "3F000", _) => FaultKind::Rights,
        ("25006", _) => FaultKind::ReadOnly,
        ("53100", _) => FaultKind::Full,
        ("42703" | "XX001" | "XX002", _) => FaultKind::Corrupt,
        (_, "28") => FaultKind::Login,
        (_, "08" | "57") => FaultKind::Unreachable,
        ("55P03", _) | (_, "40" | "53") => FaultKind::Busy,
        _ => FaultKind::Other,
    }
}
