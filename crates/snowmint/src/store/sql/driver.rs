//! The one place that runs SQL through sqlx, and turns what comes back into plain values.

use std::{io::ErrorKind as Io, mem};

use futures_util::{Stream, TryStreamExt, stream::BoxStream};
use snowmint_core::Result;
use sqlx::{
    AssertSqlSafe, ColumnIndex, Database, Decode, Either, Executor, Row as _, error::DatabaseError,
};

use crate::store::fault::{Fault, FaultKind};

/// What a statement returned.
#[derive(Default)]
pub(in crate::store) struct Reply {
    pub rows: Vec<Row>,
    /// How many rows it changed.
    pub changed: u64,
    /// What it gave MySQL's `LAST_INSERT_ID`, or 0.
    #[cfg_attr(not(feature = "mysql"), expect(dead_code))]
    pub noted: u64,
}

/// A row's values as text. `NULL` reads as empty.
#[derive(Default)]
pub(in crate::store) struct Row(pub Vec<String>);

impl Reply {
    pub fn of_change(changed: u64) -> Self {
        Self { changed, ..Self::default() }
    }

    /// The first value of the first row, if there is a row.
    pub fn number(&self) -> Result<Option<i64>, Fault> {
        self.rows.first().map(|row| row.number(0)).transpose()
    }

    pub fn into_row(self) -> Row {
        self.rows.into_iter().next().unwrap_or_default()
    }
}

impl Row {
    pub fn text(&self, column: usize) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    pub fn number(&self, column: usize) -> Result<i64, Fault> {
        let text = self.text(column);
        text.parse().map_err(|_| FaultKind::Corrupt.seen(format!("{text:?} is not a whole number")))
    }
}

/// A row, or the summary that ends a statement.
pub(super) type Step<DB> = Either<<DB as Database>::QueryResult, <DB as Database>::Row>;

/// Sends `sql` as one request.
pub(super) fn send<'c, DB: Database>(
    connection: impl Executor<'c, Database = DB> + 'c,
    sql: &str,
) -> BoxStream<'c, sqlx::Result<Step<DB>>> {
    connection.fetch_many(sqlx::raw_sql(AssertSqlSafe(sql)))
}

/// The reply to each statement of a request.
///
/// It reads to the very end, since a commit can fail after the rows of a `RETURNING` were sent.
pub(super) async fn replies<DB>(
    mut steps: impl Stream<Item = sqlx::Result<Step<DB>>> + Unpin,
    summarize: fn(&DB::QueryResult) -> Reply,
) -> sqlx::Result<Vec<Reply>>
where
    DB: Database,
    usize: ColumnIndex<DB::Row>,
    for<'r> Option<String>: Decode<'r, DB>,
{
    let (mut rows, mut replies) = (Vec::new(), Vec::new());
    while let Some(step) = steps.try_next().await? {
        match step {
            Either::Left(summary) => {
                replies.push(Reply { rows: mem::take(&mut rows), ..summarize(&summary) });
            }
            Either::Right(row) => {
                let text = |i| row.try_get_unchecked::<Option<String>, _>(i);
                let values = (0..row.len()).map(|i| text(i).map(Option::unwrap_or_default));
                rows.push(Row(values.collect::<sqlx::Result<_>>()?));
            }
        }
    }
    Ok(replies)
}

/// Names a driver's error. Those that came from the database itself are named by `kind_of`.
pub(super) fn fault(error: sqlx::Error, kind_of: fn(&dyn DatabaseError) -> FaultKind) -> Fault {
    match error {
        sqlx::Error::Database(error) => kind_of(&*error).seen(error.message()),
        // This is how rustls reports a certificate that it does not trust.
        sqlx::Error::Io(error) if error.kind() == Io::InvalidData => FaultKind::Tls.seen(error),
        sqlx::Error::Io(error) if error.kind() == Io::UnexpectedEof => {
            FaultKind::Unreachable.seen("the connection was closed")
        }
        sqlx::Error::Io(error) => FaultKind::Unreachable.seen(error),
        sqlx::Error::Tls(error) => FaultKind::Tls.seen(error),
        sqlx::Error::Protocol(_) | sqlx::Error::WorkerCrashed => FaultKind::Unreachable.seen(error),
        sqlx::Error::ColumnDecode { .. } => FaultKind::Corrupt.seen(error),
        _ => FaultKind::Other.seen(error),
    }
}
