//! A busy counter's add, as one statement rather than three, since the server sends each reply apart.
//!
//! The guard becomes a condition, and the sum comes from the field that the reply has for
//! `LAST_INSERT_ID`. That field reads 0 if the table has a trigger, which a busy counter's sum never is.

use super::{Mysql, Session, guard::IS_READ_ONLY, lineage};
use crate::store::{
    Fault,
    sql::{Check, Dialect, RepeatedAdd, fence::counter_filter},
};

pub(super) async fn add(
    mysql: &Mysql,
    session: &mut Session,
    &RepeatedAdd { fence, counter, count, highest, proof }: &RepeatedAdd<'_>,
) -> Result<Option<i64>, Fault> {
    let Check { before, condition } = lineage::check_server(session.server, proof.server);
    let filter = counter_filter::<Mysql>(fence, counter, highest)?;
    let filter = format!("{filter} AND value >= {} AND {condition}", proof.sum);
    // With a binary log of statements, each replica would judge `read_only` afresh.
    if session.server.logs_statements || session.omits_sums || session.guard.is_due() {
        return mysql.change(session, &(before + &Mysql::add(count, &filter, ""))).await?.number();
    }
    let sql = format!(
        "UPDATE snowmint_counters SET value = LAST_INSERT_ID(value + {count}) \
         WHERE {filter} AND NOT ({IS_READ_ONLY})"
    );
    let reply = mysql.run(&mut session.line, sql).await.inspect_err(|_| session.guard.doubt())?;
    let sum = i64::try_from(reply.noted).ok().filter(|&sum| sum > proof.sum.max(0));
    session.omits_sums = reply.changed == 1 && sum.is_none();
    Ok(sum.filter(|_| reply.changed == 1))
}
