//! The lineage of a MySQL or MariaDB server, or of its cluster. None of it needs a special right.

use super::{
    Mysql,
    server::{Cluster, Product, Server},
};
use crate::store::{
    Fault, FaultKind, Lineage,
    sql::{Check, Demand, Dialect, Pool, find},
};

/// It differs between a primary and its replicas, or they could not replicate.
pub(super) const SERVER_ID: &str = "@@GLOBAL.server_id";

const CRASH_LOSES_WRITES: &str =
    "@@innodb_flush_log_at_trx_commit NOT IN (1, 3) OR @@log_bin AND @@sync_binlog <> 1";

pub(super) async fn read(pool: &Pool<Mysql>, tables: &[&str]) -> Result<Option<Lineage>, Fault> {
    let text = pool.lend(&tables, |mysql, session, tables| {
        Box::pin(async move {
            let Some(lineage) = expression(session.server, tables) else { return Ok(None) };
            let reply =
                mysql.query(session, &format!("{}; SELECT {lineage}", find(tables, '`'))).await?;
            Ok(Some(reply.into_row().text(0).to_owned()))
        })
    });
    match text.await {
        Ok(text) => Ok(text.map(|text| Lineage { text, timeline: 0 })),
        // Unless the tables are the trouble.
        Err(fault) if is_lacking(&fault) => pool.query(&find(tables, '`')).await.map(|_| None),
        Err(fault) => Err(fault),
    }
}

/// Whether an old server or a look-alike may simply lack what was asked for.
fn is_lacking(fault: &Fault) -> bool {
    match fault.kind {
        FaultKind::Other | FaultKind::Rights => true,
        FaultKind::NoTables => fault.seen.contains("global_status"),
        _ => false,
    }
}

pub(super) fn check(server: Server, Demand { lineage, tables }: Demand<'_>) -> Check {
    match expression(server, tables) {
        Some(own) => check_that(server, format!("{own} = _binary '{lineage}'")),
        None => Check::that("1 = 0"),
    }
}

/// That the server is the one with this [`SERVER_ID`].
pub(super) fn check_server(server: Server, id: i64) -> Check {
    match (server.product, server.cluster) {
        (Product::LookAlike, _) => Check::that("1 = 0"),
        // Behind a balancer, the member changes and the lineage does not.
        (_, Some(_)) => Check::that("1 = 1"),
        (_, None) => check_that(server, format!("{SERVER_ID} = {id}")),
    }
}

fn check_that(server: Server, condition: String) -> Check {
    if server.logs_statements {
        // A replica would judge the condition afresh, and skip the change. It is given a variable's value.
        let before = format!("SET @snowmint_fence = ({condition}); ");
        Check { before, condition: "@snowmint_fence".to_owned() }
    } else {
        Check::that(condition)
    }
}

fn expression(server: Server, tables: &[&str]) -> Option<String> {
    // A dump is loaded one table at a time.
    let tables = tables.iter().map(|table| created(table)).collect::<Vec<_>>().join(", ");
    let start = format!(
        "IF({CRASH_LOSES_WRITES}, CAST(UNIX_TIMESTAMP() - {} AS SIGNED), NULL)",
        server.status("UPTIME")
    );
    let parts = match (server.product, server.cluster) {
        (Product::LookAlike, _) => return None,
        // Each member has its own time for a table's creation.
        (_, Some(Cluster::Galera)) => server.status("WSREP_CLUSTER_STATE_UUID"),
        (_, Some(Cluster::Group)) => format!("@@group_replication_group_name, {tables}"),
        // Its `server_uid` would change with each new container.
        (Product::Mariadb, None) => format!("{SERVER_ID}, {tables}, {start}"),
        // A copy of its files keeps the UUID and the tables' times, but not always the port.
        (Product::Mysql, None) => format!("@@server_uuid, @@port, {tables}, {start}"),
    };
    Some(format!("CONCAT_WS('-', {parts})"))
}

fn created(table: &str) -> String {
    format!(
        "(SELECT UNIX_TIMESTAMP(create_time) FROM information_schema.tables \
         WHERE table_schema = DATABASE() AND table_name = '{table}')"
    )
}
