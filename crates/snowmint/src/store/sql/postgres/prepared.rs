//! The one statement that is prepared: a busy counter's add, whose planning costs a fifth of a request.
//!
//! It is prepared in SQL, within a request, so a pooler cannot come between two steps. One that
//! changes the session makes a later request fail before its change. Plain text is sent from then on.

use std::{mem, sync::atomic::Ordering::Relaxed};

use super::{Postgres, Session, lineage::SERVER_ID};
use crate::store::{
    Fault, FaultKind,
    sql::{
        Dialect, RepeatedAdd,
        fence::{counter_filter, text},
        quoted,
    },
};

/// Behind a pooler, another node may have prepared it. So another statement needs another name.
const NAME: &str = "snowmint_add_1";

pub(super) async fn add(
    postgres: &Postgres,
    session: &mut Session,
    &RepeatedAdd { fence, counter, count, highest, proof }: &RepeatedAdd<'_>,
) -> Result<Option<i64>, Fault> {
    let (sum, server) = (proof.sum, proof.server);
    if postgres.is_pooled.load(Relaxed) {
        let filter = counter_filter::<Postgres>(fence, counter, highest)?;
        let filter = format!("{filter} AND value >= {sum} AND {SERVER_ID} = {server}");
        return postgres.change(session, &Postgres::add(count, &filter, "")).await?.number();
    }
    let (name, key, prefix) =
        (quoted(counter)?, quoted(&fence.key)?, text::<Postgres>(&fence.prefix));
    let mut sql =
        format!("EXECUTE {NAME}({name}, {count}, {sum}, {highest}, {key}, {prefix}, {server})");
    if !mem::replace(&mut session.has_prepared_add, true) {
        sql = format!(
            "PREPARE {NAME}(text, bigint, bigint, bigint, text, text, bigint) AS \
             UPDATE snowmint_counters SET value = value + $2 WHERE name = $1 AND value BETWEEN $3 AND $4 \
             AND EXISTS (SELECT 1 FROM snowmint_records WHERE name = $5 AND strpos(body, $6) = 1) \
             AND {SERVER_ID} = $7 RETURNING value; {sql}"
        );
    }
    match postgres.change(session, &sql).await {
        Err(fault) if fault.kind == FaultKind::Other => {
            postgres.is_pooled.store(true, Relaxed);
            Ok(None)
        }
        reply => reply?.number(),
    }
}
