//! What `check` says of a PostgreSQL server.

use super::{Postgres, warnings};
use crate::store::{
    Fault, Finding,
    Severity::{Failure, Warning},
    sql::Pool,
};

// Any account may count the rows of `pg_stat_replication`, though most of its columns are hidden.
const SETTINGS: &str = "\
    SELECT current_setting('fsync'), current_setting('synchronous_commit'), \
           current_setting('synchronous_standby_names'), current_setting('transaction_read_only'), \
           (SELECT count(*) FROM pg_stat_replication), \
           (SELECT count(*) FROM pg_class WHERE relpersistence <> 'p' \
               AND pg_table_is_visible(oid) AND relname IN";

pub(super) async fn settings(pool: &Pool<Postgres>, tables: &str) -> Result<Vec<Finding>, Fault> {
    let row = pool.query(&format!("{SETTINGS} ({tables}))")).await?.into_row();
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
        Finding::ok("replicas", replication)
            .flag_if(
                awaits_replica && !warnings::are_audible(),
                Warning,
                "this program would take a cancelled wait for the standby as a confirmation: build \
                 it without the `max_level_off` and `max_level_error` features of `tracing`",
            )
            .flag_if(
                replicas > 0 && !awaits_replica,
                Warning,
                "a fail-over loses the last writes, and only a recovery's gap then keeps IDs apart; to \
                 lose none, name a replica in `synchronous_standby_names` with `synchronous_commit = on`",
            ),
    ])
}
