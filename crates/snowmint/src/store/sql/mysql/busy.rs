//! A busy counter's add, as one prepared statement. The server sends each statement's reply apart,
//! and parsing the fence takes it longer than the add.
//!
//! The guard becomes a condition, and the sum comes from the field that the reply has for
//! `LAST_INSERT_ID`. That field reads 0 if the table has a trigger, which a busy counter's sum never is.

use sqlx::{AssertSqlSafe, Executor, MySqlConnection};

use super::{Mysql, Session, guard::IS_READ_ONLY, lineage, outcome_of};
use crate::store::{
    Fault, FaultKind,
    sql::{Check, Dialect, RepeatedAdd, fence::counter_filter},
};

pub(super) async fn add(
    mysql: &Mysql,
    session: &mut Session,
    &RepeatedAdd { fence, counter, count, highest, proof }: &RepeatedAdd<'_>,
) -> Result<Option<i64>, Fault> {
    let Check { before, condition } = lineage::check_server(session.server, proof.server);
    // With a binary log of statements, each replica would judge `read_only` afresh.
    if session.server.logs_statements || session.needs_plain_adds || session.guard.is_due() {
        let filter = counter_filter::<Mysql>(fence, counter, highest)?;
        let filter = format!("{filter} AND value >= {} AND {condition}", proof.sum);
        return mysql.change(session, &(before + &Mysql::add(count, &filter, ""))).await?.number();
    }
    let sql = format!(
        "UPDATE snowmint_counters SET value = LAST_INSERT_ID(value + ?) \
         WHERE name = ? AND value BETWEEN ? AND ? \
         AND EXISTS (SELECT 1 FROM snowmint_records WHERE name = ? AND instr(body, ?) = 1) \
         AND {condition} AND NOT ({IS_READ_ONLY})"
    );
    let add = sqlx::query(AssertSqlSafe(sql)).bind(count);
    let add = add.bind(counter).bind(proof.sum).bind(highest).bind(&fence.key).bind(&fence.prefix);
    let request = |mut connection: MySqlConnection| async move {
        let outcome = outcome_of(connection.fetch_many(add)).await;
        (connection, outcome)
    };
    let reply = match session.line.send(request).await {
        Ok(mut replies) => replies.pop().unwrap_or_default(),
        // As when the server has its limit of prepared statements, or a proxy has lost this one.
        Err(fault) if fault.kind == FaultKind::Other => {
            session.needs_plain_adds = true;
            return Ok(None);
        }
        Err(fault) => {
            session.guard.doubt();
            return Err(mysql.hosts.judge(fault));
        }
    };
    let sum = i64::try_from(reply.noted).ok().filter(|&sum| sum > proof.sum.max(0));
    session.needs_plain_adds = reply.changed == 1 && sum.is_none();
    Ok(sum.filter(|_| reply.changed == 1))
}
