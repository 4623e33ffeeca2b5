//! An `UPDATE` here returns no rows, so it lists what it changes in a variable. A transaction could
//! read them back instead, but a failure in its middle would leave it open.

use std::collections::HashMap;

use crate::store::{
    Fault, FaultKind,
    sql::{Reply, Update},
};

/// A scan of the whole table would wait for rows that are not its own, hence the index. That also
/// gives every node the same order of locks.
pub(super) fn statement(
    Update { table, names, column, step, also, filter }: &Update,
    fence: &str,
) -> String {
    let new = format!("{column} + {step}");
    format!(
        "SET @snowmint_changed = _binary ''; \
         UPDATE {table} FORCE INDEX (PRIMARY) SET {also}{column} = {new} \
         + 0 * LENGTH(@snowmint_changed := CONCAT(@snowmint_changed, name, '=', {new}, ' ')) \
         WHERE {names} AND {filter} AND {fence}; \
         SELECT ROW_COUNT(), @snowmint_changed"
    )
}

/// The list counts only if it has as many rows as the server says that it changed.
pub(super) fn changed_rows(reply: &Reply) -> Result<HashMap<String, i64>, Fault> {
    let (affected, rows) = listed_rows(reply)?;
    (affected == rows.len()).then_some(rows).ok_or_else(unlisted)
}

/// The server's count of rows, and the variable's list.
pub(super) fn listed_rows(reply: &Reply) -> Result<(usize, HashMap<String, i64>), Fault> {
    let parse = |entry: &str| {
        let (name, number) = entry.split_once('=')?;
        Some((name.to_owned(), number.parse().ok()?))
    };
    let read = reply.rows.first().and_then(|row| {
        row.text(0).parse().ok().zip(row.text(1).split_whitespace().map(parse).collect())
    });
    read.ok_or_else(unlisted)
}

fn unlisted() -> Fault {
    FaultKind::Other.seen("it did not list the rows that a batch changed")
}
