//! `mysql://`: MySQL and MariaDB. It opens no transaction, so none can be left open.

mod batch;
mod busy;
mod guard;
mod inspect;
mod lineage;
mod opening;
mod replication;
mod server;

use std::collections::HashMap;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use snowmint_core::{Result, refuse};
use sqlx::{
    MySqlConnection,
    error::DatabaseError,
    mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlQueryResult, MySqlSslMode},
};

use self::{
    guard::Guard,
    server::{DESCRIBE, Server, Variables},
};
use super::{
    Check, Demand, Dialect, Pool, RepeatedAdd, Reply, driver, handshake,
    hosts::{Hosts, driver_options},
    line::{Line, Outcome},
};
use crate::store::{
    Fault, FaultKind, Finding, Lineage, Opening, ServerUrl, foreign::Flavor, sql::Update,
};

const PARAMETERS: &[&str] = &[
    "ssl-mode",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "socket",
    "target_session_attrs",
    "allow-replica",
];
/// Overrides the server's defaults. Without autocommit, a confirmed write would be rolled back.
///
/// A second is the shortest wait for a lock that MySQL takes. `wait_timeout` ends a session whose
/// network has died, and is twice what the pool lets one idle.
const SESSION: &str = "SET NAMES utf8mb4, autocommit = 1, sql_select_limit = 18446744073709551615, \
                       sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
                       innodb_lock_wait_timeout = 1, lock_wait_timeout = 1, wait_timeout = 120";

pub(in crate::store) struct Mysql {
    hosts: Hosts<MySqlConnectOptions>,
    /// A primary may itself replicate, as when two servers follow each other.
    allows_replica: bool,
    address: String,
}

pub(in crate::store) struct Session {
    line: Line<MySqlConnection>,
    id: Option<u64>,
    server: Server,
    guard: Guard,
    /// A prepared add has failed, or its reply has lacked the sum. See [`busy`].
    needs_plain_adds: bool,
}

impl Mysql {
    async fn open(&self, options: &MySqlConnectOptions) -> Result<Session, Fault> {
        let has_socket = options.get_socket().is_some();
        let mut line = Line::new(handshake::connect(options, has_socket, kind_of).await?);
        let greeting = format!("{SESSION}; SELECT CONNECTION_ID(); {DESCRIBE}");
        let mut replies = self.send(&mut line, greeting).await?;
        let server = Server::new(&Variables::new(&replies.pop().unwrap_or_default()));
        let id = replies.pop().unwrap_or_default().into_row().text(0).parse().ok();
        let mut is_replicating = server.is_replicating().filter(|_| !self.allows_replica);
        if let Some(condition) = &is_replicating {
            match self.run(&mut line, format!("SELECT {condition} LIMIT 0")).await {
                Ok(_) => {}
                Err(fault) if fault.kind.passes() => return Err(fault),
                // It does not tell this account, and `check` says so.
                Err(_) => is_replicating = None,
            }
        }
        let mut session = Session {
            line,
            id,
            server,
            guard: Guard::new(server, is_replicating),
            needs_plain_adds: false,
        };
        if self.hosts.seeks_primary() || server.read_fresh.is_some() {
            self.query(&mut session, server.read_fresh.unwrap_or("SELECT 1")).await?;
        }
        Ok(session)
    }

    /// The reply to the last statement.
    async fn run(&self, line: &mut Line<MySqlConnection>, sql: String) -> Result<Reply, Fault> {
        Ok(self.send(line, sql).await?.pop().unwrap_or_default())
    }

    async fn send(&self, line: &mut Line<MySqlConnection>, sql: String) -> Outcome {
        let outcome = line.send(|connection| request(connection, sql)).await;
        outcome.map_err(|fault| self.hosts.judge(fault))
    }
}

async fn request(mut connection: MySqlConnection, sql: String) -> (MySqlConnection, Outcome) {
    let outcome = outcome_of(driver::send(&mut connection, &sql)).await;
    (connection, outcome)
}

async fn outcome_of(steps: BoxStream<'_, sqlx::Result<driver::Step<sqlx::MySql>>>) -> Outcome {
    let summary = |it: &MySqlQueryResult| Reply {
        noted: it.last_insert_id(),
        ..Reply::of_change(it.rows_affected())
    };
    match driver::replies::<sqlx::MySql>(steps, summary).await {
        Ok(replies) => Ok(replies),
        Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(Vec::new()),
        Err(error) => {
            let refusal = error.as_database_error().and_then(guard::refusal);
            Err(refusal.unwrap_or_else(|| driver::fault(error, kind_of)))
        }
    }
}

/// Naming an authority asks for it to be checked, which sqlx does only in the two strictest modes.
fn tls_mode(url: &ServerUrl) -> Result<MySqlSslMode> {
    let Ok(mode) = url.parameter("ssl-mode").map(|mode| mode.parse()).transpose() else {
        refuse!(
            InvalidInput,
            "`ssl-mode` in the store's URL is no TLS mode; give disabled, preferred, required, \
             verify_ca or verify_identity"
        );
    };
    Ok(match mode.unwrap_or_default() {
        MySqlSslMode::Preferred | MySqlSslMode::Required if url.parameter("ssl-ca").is_some() => {
            MySqlSslMode::VerifyCa
        }
        mode => mode,
    })
}

#[async_trait]
impl Dialect for Mysql {
    type Connection = Session;

    // Names are bytes, since text collations here match `A ` to `a`.
    const SCHEMA: &str = "\
CREATE TABLE IF NOT EXISTS snowmint_records (
    name       VARBINARY(200) PRIMARY KEY,
    version    BIGINT NOT NULL,
    written_ms BIGINT NOT NULL,
    body       TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS snowmint_counters (
    name  VARBINARY(200) PRIMARY KEY,
    value BIGINT NOT NULL
) ENGINE = InnoDB;
";
    const NOW_MS: &str = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000";
    // `request` reads the duplicate-key error instead: `INSERT IGNORE` would hide other errors too, and
    // what `ON DUPLICATE KEY` counts depends on a flag that a proxy may change.
    const UNLESS_TAKEN: &str = "";
    const SERVER_ID: &str = lineage::SERVER_ID;
    const IS_CLEAN_AFTER_BUSY: bool = true;

    fn parse(rest: &str) -> Result<Self> {
        let url = ServerUrl::parse("mysql", rest, PARAMETERS)?;
        if url.path.is_empty() {
            refuse!(
                InvalidInput,
                "the store's URL names no database; write mysql://USER@HOST/DATABASE"
            );
        }
        let allows_replica = match url.parameter("allow-replica").as_deref() {
            None | Some("false") => false,
            Some("true") => true,
            Some(_) => {
                refuse!(InvalidInput, "in the store's URL, `allow-replica` is true or false")
            }
        };
        let tls_mode = tls_mode(&url)?;
        let hosts = Hosts::parse(&url, url.parameter("target_session_attrs").as_deref(), |host| {
            // With `socket`, a URL needs no host.
            let host = if host.is_empty() { "localhost" } else { host };
            let options: MySqlConnectOptions = driver_options(&url.with_secrets(host))?;
            // `SESSION` replaces the statement that sqlx would send for the last four.
            Ok(options
                .ssl_mode(tls_mode)
                .pipes_as_concat(false)
                .no_engine_substitution(false)
                .timezone(None)
                .set_names(false))
        })?;
        Ok(Self { hosts, allows_replica, address: url.address() })
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<Session, Fault> {
        self.hosts.connect(|options| self.open(options)).await
    }

    async fn query(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        // A server is demoted with its connections open, and would then give stale answers.
        if self.hosts.seeks_primary() {
            self.change(session, sql).await
        } else {
            self.run(&mut session.line, sql.to_owned()).await
        }
    }

    async fn change(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        let reply = self.run(&mut session.line, session.guard.before(sql)).await;
        reply.inspect_err(|_| session.guard.doubt())
    }

    async fn add_again(
        &self,
        session: &mut Session,
        add: &RepeatedAdd<'_>,
    ) -> Result<Option<i64>, Fault> {
        busy::add(self, session, add).await
    }

    async fn close(session: Session) -> sqlx::Result<()> {
        session.line.close().await
    }

    fn id(session: &Session) -> Option<u64> {
        session.id
    }

    async fn finish(session: &mut Session) {
        session.line.finish().await;
    }

    async fn activity(&self, session: &mut Session, id: u64) -> Result<Option<String>, Fault> {
        // Any account may see its own sessions. After a fail-over, the number may be anyone's.
        let sql = format!(
            "SELECT state FROM information_schema.processlist WHERE id = {id} \
             AND id <> CONNECTION_ID() AND command IN ('Query', 'Prepare', 'Execute') AND db = DATABASE()"
        );
        let reply = self.run(&mut session.line, sql).await?;
        Ok(reply.rows.first().map(|row| row.text(0).to_owned()))
    }

    async fn lineage(pool: &Pool<Self>, tables: &[&str]) -> Result<Option<Lineage>, Fault> {
        lineage::read(pool, tables).await
    }

    fn check(&self, session: &Session, demand: Demand<'_>) -> Result<Check, Fault> {
        Ok(lineage::check(session.server, demand))
    }

    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault> {
        let mut findings = inspect::settings(pool, tables).await?;
        if pool
            .dialect
            .hosts
            .options()
            .any(|it| matches!(it.get_ssl_mode(), MySqlSslMode::VerifyCa))
        {
            findings.push(handshake::issuer_only("ssl-mode=verify_identity"));
        }
        Ok(findings)
    }

    fn text_from_hex(hex: &str) -> String {
        format!("_utf8mb4 X'{hex}'")
    }

    fn add(count: i64, filter: &str, also: &str) -> String {
        let sum = Flavor::Mysql.noted(&format!("value + {count}"));
        let returning = Flavor::Mysql.returning_with("value", also);
        format!("UPDATE snowmint_counters SET value = {sum} WHERE {filter}{returning}")
    }

    fn update_many(update: &Update, fence: &str) -> String {
        batch::statement(update, fence)
    }

    fn changed_rows(reply: &Reply) -> Result<HashMap<String, i64>, Fault> {
        batch::changed_rows(reply)
    }

    fn open_many(openings: &[&Opening], fence: &str) -> Result<String, Fault> {
        opening::statement(openings, fence)
    }

    fn opened_rows(reply: &Reply, openings: &[&Opening]) -> Result<HashMap<String, i64>, Fault> {
        opening::opened_rows(reply, openings)
    }

    fn or_raise(value: i64) -> String {
        format!("ON DUPLICATE KEY UPDATE value = GREATEST(value, {value})")
    }
}

/// Goes by the server's error number, since most of these share one SQLSTATE.
fn kind_of(error: &dyn DatabaseError) -> FaultKind {
    let number = error.as_error().downcast_ref().map_or(0, MySqlDatabaseError::number);
    match number {
        1045 | 1130 | 1698 | 1820 | 1862 | 3118 | 4151 => FaultKind::Login,
        3159 => FaultKind::Tls,
        // An account without global rights is told "access denied" of a missing database too.
        1044 | 1049 => FaultKind::NoDatabase,
        1146 => FaultKind::NoTables,
        1142 | 1143 | 1227 => FaultKind::Rights,
        1036 | 1290 | 1792 | 1836 | 1874 => FaultKind::ReadOnly,
        1021 | 1114 => FaultKind::Full,
        1054 | 1194 | 1195 | 1712 => FaultKind::Corrupt,
        1047 | 1053 | 1152..=1161 | 1317 | 1927 | 2002..=2013 | 4031 => FaultKind::Unreachable,
        1040 | 1180 | 1203 | 1205 | 1213 | 1226 | 1969 | 3024 | 3101 => FaultKind::Busy,
        _ => FaultKind::Other,
    }
}
