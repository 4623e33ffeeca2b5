//! `postgres://`: PostgreSQL, directly or through PgBouncer.

mod inspect;
mod lineage;
mod warnings;

use std::task::Poll;

use async_trait::async_trait;
use futures_util::{Stream, StreamExt, stream};
use snowmint_core::Result;
use sqlx::{
    Connection, Either, PgConnection,
    error::DatabaseError,
    postgres::{PgConnectOptions, PgQueryResult},
};

use super::{Check, Demand, Dialect, Pool, Reply, driver, hosts::Hosts};
use crate::store::{Fault, FaultKind, Finding, Lineage, ServerUrl};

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
    "target_session_attrs",
];
const TLS_MODES: &str = "disable, allow, prefer, require, verify-ca or verify-full";

// The statements of one request are one transaction, and these settings end with it. A stricter
// isolation level would add nothing but failures in a race.
const BEFORE_CHANGE: &str = "\
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SELECT set_config('synchronous_commit', 'on', true) \
    WHERE current_setting('synchronous_commit') = 'off'";
// A cancelled wait for a synchronous standby is answered with success and a warning, whose words
// depend on `lc_messages`. The commit is part of the last statement, and this one cannot warn by
// itself, as a trigger of the change may.
const AFTER_CHANGE: &str = "SET LOCAL client_min_messages = warning";

pub(in crate::store) struct Postgres {
    hosts: Hosts<PgConnectOptions>,
    address: String,
}

impl Postgres {
    async fn open(&self, options: &PgConnectOptions) -> Result<PgConnection, Fault> {
        let has_socket = options.get_socket().is_some() || options.get_host().starts_with('/');
        let mut connection = driver::connect(options, has_socket, kind_of).await?;
        if self.hosts.seeks_primary() {
            let read_only = self.query(&mut connection, "SHOW transaction_read_only").await?;
            if read_only.into_row().text(0) != "off" {
                return Err(FaultKind::ReadOnly.seen("it is a standby, or read-only"));
            }
        }
        Ok(connection)
    }

    async fn replies(
        &self,
        steps: impl Stream<Item = sqlx::Result<driver::Step<sqlx::Postgres>>> + Unpin,
    ) -> Result<Vec<Reply>, Fault> {
        let replies = driver::replies::<sqlx::Postgres>(steps, PgQueryResult::rows_affected).await;
        replies.map_err(|error| self.hosts.judge(driver::fault(error, kind_of)))
    }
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
    const FIND_TEXT: &str = "strpos";
    const SERVER_ID: Option<&str> = Some(lineage::SERVER_ID);

    fn parse(rest: &str) -> Result<Self> {
        let url = ServerUrl::parse("postgres", rest, PARAMETERS)?;
        let hosts = Hosts::parse(&url, TLS_MODES, |options: PgConnectOptions| {
            let name = options.get_application_name().unwrap_or("snowmint").to_owned();
            // PgBouncer refuses a start-up parameter that it does not know.
            options.application_name(&name).extra_float_digits(None)
        })?;
        // Parameters and `PG…` variables may have filled in what the URL left out.
        let (mut places, mut database) = (Vec::new(), "");
        for options in hosts.options() {
            let socket = options.get_socket().and_then(|path| path.to_str());
            places.push(format!("{}:{}", socket.unwrap_or(options.get_host()), options.get_port()));
            database = options.get_database().unwrap_or(options.get_username());
        }
        let address = format!("postgres://{}/{database}", places.join(","));
        Ok(Self { hosts, address })
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<PgConnection, Fault> {
        self.hosts.connect(|options| self.open(options)).await
    }

    async fn query(&self, connection: &mut PgConnection, sql: &str) -> Result<Reply, Fault> {
        Ok(self.replies(driver::send(connection, sql)).await?.pop().unwrap_or_default())
    }

    async fn change(&self, connection: &mut PgConnection, sql: &str) -> Result<Reply, Fault> {
        let mut steps =
            driver::send(connection, &format!("{BEFORE_CHANGE}; {sql}; {AFTER_CHANGE}"));
        let (mut in_last_statement, mut since) = (None, None);
        let listening = stream::poll_fn(|context| {
            let (step, warning) = warnings::during(|| steps.poll_next_unpin(context));
            since = warning.or(since.take());
            if let Poll::Ready(Some(Ok(Either::Left(_)))) = step {
                in_last_statement = since.take();
            }
            step
        });
        let replies = self.replies(listening).await?;
        match in_last_statement.or(since) {
            Some(warning) => Err(FaultKind::Unconfirmed.seen(warning)),
            None => Ok(replies.into_iter().nth_back(1).unwrap_or_default()),
        }
    }

    async fn close(connection: PgConnection) -> sqlx::Result<()> {
        connection.close().await
    }

    async fn lineage(pool: &Pool<Self>, tables: &[&str]) -> Result<Option<Lineage>, Fault> {
        lineage::read(pool, tables).await
    }

    fn check(&self, _: &PgConnection, demand: Demand<'_>) -> Result<Check, Fault> {
        Ok(lineage::check(demand))
    }

    async fn inspect(pool: &Pool<Self>, tables: &str) -> Result<Vec<Finding>, Fault> {
        inspect::settings(pool, tables).await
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
