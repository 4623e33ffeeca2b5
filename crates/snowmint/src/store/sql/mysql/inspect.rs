//! What `check` says of a MySQL or MariaDB server.

use super::{
    Mysql, replication,
    server::{DESCRIBE, Server, Variables},
};
use crate::store::{Fault, Finding, Severity::Failure, sql::Pool};

const VARIABLES: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN \
                         ('read_only', 'innodb_read_only', 'innodb_flush_log_at_trx_commit', \
                          'log_bin', 'sync_binlog')";
const ENGINES: &str = "SELECT DISTINCT engine FROM information_schema.tables WHERE table_schema = \
                       DATABASE() AND table_name IN";

pub(super) async fn settings(pool: &Pool<Mysql>, tables: &str) -> Result<Vec<Finding>, Fault> {
    let server = Server::new(&Variables::new(&pool.query(DESCRIBE).await?));
    let variables = Variables::new(&pool.query(VARIABLES).await?);
    let value = |name| variables.get(name).unwrap_or("unknown");
    let is_read_only = variables.is_on("read_only") || variables.is_on("innodb_read_only");
    let flush = value("innodb_flush_log_at_trx_commit");
    let has_binlog = variables.is_on("log_bin");
    let sync_binlog = if has_binlog { value("sync_binlog") } else { "the binary log is off" };
    let engines = pool.query(&format!("{ENGINES} ({tables})")).await?.rows;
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
        replication::role(pool, server).await?,
        replication::replicas(pool, server, has_binlog).await?,
    ])
}
