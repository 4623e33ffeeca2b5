//! Where a row must stop, for a node that was started before its table was imported.
//!
//! Such a node knows of no store. It can find one only in the table's own database.

use snowmint_core::Result;

use super::{Table, table::is_same_in_database};
use crate::{
    boundary::Boundary,
    ledger::records::{IMPORTS, NamespaceRecord, namespace_key},
    store::foreign::Flavor,
};

/// The first ID that the store's counter for `name` has, if the account can see that.
pub(super) async fn of_row(table: &Table, name: &str) -> Result<Option<u64>> {
    // Asked first, since a failed statement would fill the database's log.
    let is_readable = match table.flavor() {
        Flavor::Mysql => {
            "SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() \
             AND table_name = 'snowmint_records' AND column_name = 'body' \
             AND privileges LIKE '%select%'"
        }
        Flavor::Postgres => {
            "SELECT 1 WHERE has_table_privilege(to_regclass('snowmint_records'), 'SELECT')"
        }
    };
    if table.query(is_readable).await?.is_empty() {
        return Ok(None);
    }
    // A namespace's name holds nothing that could end a literal.
    let sql = format!(
        "SELECT namespace.body, boundary.body FROM snowmint_records namespace, snowmint_records \
         boundary WHERE namespace.name = '{}' AND boundary.name = '{IMPORTS}/{name}'",
        namespace_key(name)
    );
    let Some(Ok([namespace, boundary])) =
        table.query(&sql).await?.pop().map(<[String; 2]>::try_from)
    else {
        return Ok(None);
    };
    let is_from_here = |record: NamespaceRecord| {
        record.origin.place().is_some_and(|from| is_same_in_database(from, &table.place()))
    };
    let boundary = serde_json::from_str::<Boundary>(&boundary).ok().filter(|it| !it.is_back);
    Ok(boundary
        .filter(|_| serde_json::from_str(&namespace).is_ok_and(is_from_here))
        .map(|it| it.at))
}
