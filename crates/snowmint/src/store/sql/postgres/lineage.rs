//! A PostgreSQL server's lineage. None of it needs a special right.

use super::Postgres;
use crate::store::{
    Fault, FaultKind, Lineage,
    sql::{Check, Demand, Pool, find},
};

/// `TIMELINE-SYSTEM-PORT-DATABASE-TABLE-TABLE[-START]`, or `NULL` on a standby.
///
/// The name of the current WAL file has the new timeline as soon as a promotion ends, and the
/// control file only after a checkpoint. The tables' OIDs show a dump loaded into the same server,
/// and the database's a copy that was made with `TEMPLATE`.
/// Only the port can tell a copy of the files that was started without a promotion.
fn expression(tables: &[&str]) -> String {
    let oids: String =
        tables.iter().map(|table| format!("'\"{table}\"'::regclass::oid, ")).collect();
    format!(
        "CASE WHEN NOT pg_is_in_recovery() THEN concat_ws('-', \
         substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8), \
         (pg_control_system()).system_identifier, current_setting('port'), \
         (SELECT oid FROM pg_database WHERE datname = current_database()), {oids}\
         CASE current_setting('fsync') WHEN 'off' \
         THEN (date_part('epoch', pg_postmaster_start_time()) * 1000)::bigint END) END"
    )
}

/// A primary keeps its timeline until it is started again.
pub(super) const SERVER_ID: &str =
    "(date_part('epoch', pg_postmaster_start_time()) * 1000000)::bigint";

pub(super) async fn read(pool: &Pool<Postgres>, tables: &[&str]) -> Result<Option<Lineage>, Fault> {
    let text = match pool.query(&format!("SELECT {}", expression(tables))).await {
        Ok(reply) => reply.into_row().text(0).to_owned(),
        // A look-alike, or a server that withholds a function, unless the tables are the trouble.
        Err(fault) if matches!(fault.kind, FaultKind::Other | FaultKind::Rights) => {
            return pool.query(&find(tables, '"')).await.map(|_| None);
        }
        Err(fault) => return Err(fault),
    };
    if text.is_empty() {
        pool.drop_idle();
        return Err(pool.dialect.hosts.judge(FaultKind::ReadOnly.seen("it is a standby")));
    }
    let timeline = text.get(..8).and_then(|digits| u64::from_str_radix(digits, 16).ok());
    Ok(timeline.map(|timeline| Lineage { text, timeline }))
}

pub(super) fn check(Demand { lineage, tables }: Demand<'_>) -> Check {
    // As a subquery it is computed once, not for each row.
    Check::that(format!("(SELECT {}) = '{lineage}'", expression(tables)))
}
