//! `postgres://`: PostgreSQL, directly or through PgBouncer.

use async_trait::async_trait;
use snowmint_core::Result;
use sqlx::{PgConnection, error::DatabaseError, postgres::PgConnectOptions};

use super::{Dialect, Pool, Reply, driver};
use crate::store::{
    Finding,
    Severity::{Failure, Warning},
    fault::{Fault, FaultKind},
    server_url::ServerUrl,
};

const PARAMETERS: &[&str] = &[
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];
const TLS_MODES: &str = "disable, allow, prefer, require, verify-ca or verify-full";

// Any account may count the rows of `pg_stat_replication`, though most of its columns are hidden.
const SETTINGS: &str = "\
    SELECT current_setting('fsync'), current_setting('synchronous_commit'), \
           current_setting('synchronous_standby_names'), current_setting('transaction_read_only'), \
           (SELECT count(*) FROM pg_stat_replication), \
           (SELECT count(*) FROM pg_class WHERE relpersistence <> 'p' \
               AND pg_table_is_visible(oid) AND relname IN";

pub(in crate::store) struct Postgres {
    options: PgConnectOptions,
    address: String,
}

#[async_trait]
impl Dialect for Postgres {
    type Connection = PgConnection;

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
    // The statements of one request are one transaction, and both settings end with it. A stricter
    // isolation level would add nothing but failures in a race.
    const BEFORE_CHANGE: &str = "\
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED; \
        SELECT set_config('synchronous_commit', 'on', true) \
        WHERE current_setting('synchronous_commit') = 'off'; ";

    fn parse(rest: &str) -> Result<Self> {
        let url = ServerUrl::parse("postgres", rest, PARAMETERS)?;
        // PgBouncer refuses a start-up parameter that it does not know.
        let mut options =
            driver::options::<PgConnectOptions>(&url, TLS_MODES)?.extra_float_digits(None);
        if options.get_application_name().is_none() {
            options = options.application_name("snowmint");
        }
        // Parameters and `PG…` variables may have filled in what the URL left out.
        let host =
            options.get_socket().and_then(|path| path.to_str()).unwrap_or(options.get_host());
        let database = options.get_database().unwrap_or(options.get_username());
        let address = format!("postgres://{host}:{}/{database}", options.get_port());
        Ok(Self { options, address })
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<PgConnection, Fault> {
        let has_socket =
            self.options.get_socket().is_some() || self.options.get_host().starts_with('/');
        driver::connect(&self.options, has_socket, kind_of).await
    }

    async fn run(&self, connection: &mut PgConnection, sql: &str) -> Result<Reply, Fault> {
        match driver::fetch(connection, sql).await {
            Ok((rows, summary)) => Ok(Reply { rows, changed: summary.rows_affected() }),
            Err(error) => Err(driver::fault(error, kind_of)),
        }
    }

    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault> {
        let row = pool.run(&format!("{SETTINGS} ({tables}))")).await?.into_row();
        let [fsync, commit, standbys, read_only] = [0, 1, 2, 3].map(|column| row.text(column));
        let (replicas, unlogged) = (row.number(4)?, row.number(5)?);
        let awaits_replica = !standbys.is_empty() && commit != "local";
        let commit = match commit {
            "off" => "off by default, and on for Snowmint's own commits",
            other => other,
        };
        let replication = match (replicas, awaits_replica) {
            (_, true) => format!("{replicas} connected; commits wait for `{standbys}`"),
            (0, false) => "none connected".to_owned(),
            (_, false) => format!("{replicas} connected, all asynchronous"),
        };
        Ok(vec![
            Finding::ok("read-only", read_only).flag_if(
                read_only == "on",
                Failure,
                "connect to the primary, with `default_transaction_read_only = off`",
            ),
            Finding::ok("fsync", fsync).flag_if(
                fsync != "on",
                Failure,
                "set `fsync = on`, or a power loss can repeat IDs",
            ),
            Finding::ok("synchronous_commit", commit),
            Finding::ok("tables", if unlogged > 0 { "unlogged" } else { "logged" }).flag_if(
                unlogged > 0,
                Failure,
                "run `ALTER TABLE … SET LOGGED` on each, or a crash will empty them",
            ),
            Finding::ok("replicas", replication).flag_if(
                replicas > 0 && !awaits_replica,
                Warning,
                "a fail-over can repeat IDs: name a replica in `synchronous_standby_names` with \
                 `synchronous_commit = on`, or run `snowmint advance` after one",
            ),
        ])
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
