//! `mysql://`: MySQL and MariaDB. It opens no transaction, so none can be left open.

use std::collections::HashMap;

use async_trait::async_trait;
use snowmint_core::{Result, refuse};
use sqlx::{
    MySqlConnection,
    error::DatabaseError,
    mysql::{MySqlConnectOptions, MySqlDatabaseError},
};

use super::{Dialect, Pool, Reply, driver};
use crate::store::{
    Finding,
    Severity::{Failure, Warning},
    fault::{Fault, FaultKind},
    foreign::Flavor,
    server_url::ServerUrl,
};

const PARAMETERS: &[&str] = &["ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket"];
const TLS_MODES: &str = "disabled, preferred, required, verify_ca or verify_identity";

/// Overrides the server's defaults. Without autocommit, a confirmed write would be rolled back.
const SESSION: &str = "SET NAMES utf8mb4, autocommit = 1, sql_select_limit = 18446744073709551615, \
                       sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'";

const VARIABLES: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN \
                         ('read_only', 'innodb_read_only', 'innodb_flush_log_at_trx_commit', \
                          'log_bin', 'sync_binlog')";
const SEMI_SYNC: &str = "SHOW GLOBAL STATUS WHERE Value = 'ON' AND Variable_name IN \
                         ('Rpl_semi_sync_master_status', 'Rpl_semi_sync_source_status')";
const ENGINES: &str = "SELECT DISTINCT engine FROM information_schema.tables WHERE table_schema = \
                       DATABASE() AND table_name IN";
// Without the PROCESS right this list holds only the account's own connections.
const REPLICAS: &str =
    "SELECT count(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'";

pub(in crate::store) struct Mysql {
    options: MySqlConnectOptions,
    address: String,
}

#[async_trait]
impl Dialect for Mysql {
    type Connection = MySqlConnection;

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
    // `run` reads the duplicate-key error instead: `INSERT IGNORE` would hide other errors too, and
    // what `ON DUPLICATE KEY` counts depends on a flag that a proxy may change.
    const UNLESS_TAKEN: &str = "";

    fn parse(rest: &str) -> Result<Self> {
        let url = ServerUrl::parse("mysql", rest, PARAMETERS)?;
        if url.path.is_empty() {
            refuse!(
                InvalidInput,
                "the store's URL names no database; write mysql://USER@HOST/DATABASE"
            );
        }
        // `SESSION` replaces the statement that sqlx would send for these.
        let options = driver::options::<MySqlConnectOptions>(&url, TLS_MODES)?
            .pipes_as_concat(false)
            .no_engine_substitution(false)
            .timezone(None)
            .set_names(false);
        Ok(Self { options, address: url.address() })
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<MySqlConnection, Fault> {
        let has_socket = self.options.get_socket().is_some();
        let mut connection = driver::connect(&self.options, has_socket, kind_of).await?;
        self.run(&mut connection, SESSION).await?;
        Ok(connection)
    }

    async fn run(&self, connection: &mut MySqlConnection, sql: &str) -> Result<Reply, Fault> {
        match driver::fetch(connection, sql).await {
            Ok((rows, summary)) => Ok(Reply { rows, changed: summary.rows_affected() }),
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                Ok(Reply::default())
            }
            Err(error) => Err(driver::fault(error, kind_of)),
        }
    }

    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault> {
        let rows = pool.run(VARIABLES).await?.rows;
        let variables: HashMap<_, _> = rows.iter().map(|row| (row.text(0), row.text(1))).collect();
        let value = |name| variables.get(name).copied().unwrap_or("unknown");
        let is_on = |name| !matches!(value(name), "OFF" | "unknown");
        let is_read_only = is_on("read_only") || is_on("innodb_read_only");
        let flush = value("innodb_flush_log_at_trx_commit");
        let has_binlog = is_on("log_bin");
        let sync_binlog = if has_binlog { value("sync_binlog") } else { "the binary log is off" };
        let engines = pool.run(&format!("{ENGINES} ({tables})")).await?.rows;
        let engines = engines.iter().map(|row| row.text(0)).collect::<Vec<_>>().join(", ");
        Ok(vec![
            Finding::ok("read-only", if is_read_only { "on" } else { "off" }).flag_if(
                is_read_only,
                Failure,
                "connect to the primary, with `read_only = OFF`",
            ),
            // MariaDB's 3 syncs even more often than 1.
            Finding::ok("innodb_flush_log_at_trx_commit", flush).flag_if(
                !matches!(flush, "1" | "3"),
                Failure,
                "set `innodb_flush_log_at_trx_commit = 1`, or a crash can repeat IDs",
            ),
            Finding::ok("sync_binlog", sync_binlog).flag_if(
                has_binlog && sync_binlog != "1",
                Failure,
                "set `sync_binlog = 1`, or recovery from a power loss can undo confirmed writes",
            ),
            Finding::ok("storage engine", &engines).flag_if(
                engines != "InnoDB",
                Failure,
                "run `ALTER TABLE … ENGINE = InnoDB` on each table, or a crash can repeat IDs",
            ),
            replication(pool, has_binlog).await?,
        ])
    }

    fn text_from_hex(hex: &str) -> String {
        format!("_utf8mb4 X'{hex}'")
    }

    fn add(count: i64, filter: &str) -> String {
        let sum = Flavor::Mysql.noted(&format!("value + {count}"));
        let returning = Flavor::Mysql.returning("value");
        format!("UPDATE snowmint_counters SET value = {sum} WHERE {filter}{returning}")
    }

    fn or_raise(value: i64) -> String {
        format!("ON DUPLICATE KEY UPDATE value = GREATEST(value, {value})")
    }
}

async fn replication(pool: &Pool<Mysql>, has_binlog: bool) -> Result<Finding, Fault> {
    if !has_binlog {
        return Ok(Finding::ok("replicas", "none, as the binary log is off"));
    }
    if !pool.run(SEMI_SYNC).await?.rows.is_empty() {
        return Ok(Finding::ok("replicas", "semi-synchronous"));
    }
    let seen = match pool.run(REPLICAS).await?.into_row().number(0)? {
        0 => "none that this account can see, but any would be asynchronous".to_owned(),
        replicas => format!("{replicas} connected, all asynchronous"),
    };
    Ok(Finding::ok("replicas", seen).flag(
        Warning,
        "a fail-over can repeat IDs: turn on semi-synchronous replication, \
         or run `snowmint advance` after one",
    ))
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
