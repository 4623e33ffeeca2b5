//! Keeps the store and its [`Mark`] in step, and starts a new lineage when they are not.

use std::{io, path::Path};

use sqlx::SqliteConnection;

use super::{
    Sqlite,
    mark::{self, Mark},
};
use crate::store::{
    Fault, FaultKind, Lineage,
    sql::{Check, Demand, Dialect, Reply},
};

impl Sqlite {
    pub(super) async fn find_lineage(
        &self,
        connection: &mut SqliteConnection,
    ) -> Result<Option<Lineage>, Fault> {
        let mark = match self.current_mark(connection).await? {
            Some(mark) => mark,
            None => self.renew_mark(connection).await?,
        };
        Ok(Some(Lineage { text: mark.lineage(), timeline: 0 }))
    }

    pub(super) fn check_mark(&self, demand: Demand<'_>) -> Result<Check, Fault> {
        Ok(match (demand, self.with_mark(Mark::read)?) {
            (Demand::Lineage(text, _), Some(mark)) if mark.lineage() == text => {
                Check::that(format!("EXISTS ({})", mark.select_sql()))
            }
            _ => Check::that("1 = 0"),
        })
    }

    pub(super) async fn change_and_count(
        &self,
        connection: &mut SqliteConnection,
        sql: &str,
    ) -> Result<Reply, Fault> {
        let Some(mark) = self.with_mark(Mark::read)? else {
            return self.query(connection, sql).await;
        };
        let sql = format!("BEGIN IMMEDIATE; {sql}; {}; COMMIT", mark.count_sql());
        let mut replies = self.replies(connection, &sql).await?.into_iter().rev().skip(1);
        if let Some(changes) = replies.next().unwrap_or_default().number()? {
            self.with_mark(|store| mark.advance(store, changes))?;
        }
        Ok(replies.next().unwrap_or_default())
    }

    /// The mark is read first: it follows each commit, so it is then never ahead by chance.
    async fn current_mark(&self, connection: &mut SqliteConnection) -> Result<Option<Mark>, Fault> {
        let Some(mark) = self.with_mark(Mark::read)? else { return Ok(None) };
        Ok(self.query(connection, &mark.select_sql()).await?.number()?.map(|_| mark))
    }

    /// Under the store's lock, so that processes which start together agree on one lineage.
    async fn renew_mark(&self, connection: &mut SqliteConnection) -> Result<Mark, Fault> {
        self.query(connection, "BEGIN IMMEDIATE").await?;
        let mark = match self.current_mark(connection).await? {
            Some(mark) => mark,
            None => {
                let mark = self.with_mark(Mark::new)?;
                self.query(connection, &mark.install_sql()).await?;
                self.with_mark(|store| mark.install(store))?;
                mark
            }
        };
        self.query(connection, "COMMIT").await?;
        Ok(mark)
    }

    fn with_mark<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Fault> {
        let store = self.real_path.get().unwrap_or(&self.path);
        work(store).or_else(|cause| {
            self.ensure_same_file()?;
            Err(FaultKind::Unreadable.seen(format!("{}: {cause}", mark::path(store).display())))
        })
    }
}
