//! Keeps the store and its [`Mark`] in step, and starts a new lineage when they are not.

use std::{io, path::Path};

use super::{
    Session, Sqlite,
    mark::{self, Mark},
};
use crate::store::{
    Fault, FaultKind, Lineage,
    sql::{Check, Demand, Dialect, Reply},
};

/// A lineage's first changes include its generation, without which no later loss can be noticed. So
/// they go into the store's own file at once, and outlast a log that is deleted.
const FIRST_CHANGES: i64 = 4;

impl Sqlite {
    pub(super) async fn find_lineage(
        &self,
        session: &mut Session,
    ) -> Result<Option<Lineage>, Fault> {
        let mark = match self.current_mark(session).await? {
            Some(mark) => mark,
            None => self.renew_mark(session).await?,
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
        session: &mut Session,
        sql: &str,
    ) -> Result<Reply, Fault> {
        let Some(mark) = self.with_mark(Mark::read)? else {
            return self.query(session, sql).await;
        };
        let sql = format!("BEGIN IMMEDIATE; {sql}; {}; COMMIT", mark.count_sql());
        let mut replies = self.replies(session, &sql).await?.into_iter().rev().skip(1);
        if let Some(changes) = replies.next().unwrap_or_default().number()? {
            self.with_mark(|store| mark.advance(store, changes))?;
            if changes <= FIRST_CHANGES {
                self.query(session, "PRAGMA wal_checkpoint(PASSIVE)").await?;
            }
        }
        Ok(replies.next().unwrap_or_default())
    }

    /// The mark is read first: it follows each commit, so it is then never ahead by chance.
    async fn current_mark(&self, session: &mut Session) -> Result<Option<Mark>, Fault> {
        let Some(mark) = self.with_mark(Mark::read)? else { return Ok(None) };
        Ok(self.query(session, &mark.select_sql()).await?.number()?.map(|_| mark))
    }

    /// Under the store's lock, so that processes which start together agree on one lineage.
    async fn renew_mark(&self, session: &mut Session) -> Result<Mark, Fault> {
        self.query(session, "BEGIN IMMEDIATE").await?;
        let mark = match self.current_mark(session).await? {
            Some(mark) => mark,
            None => {
                let mark = self.with_mark(Mark::new)?;
                self.query(session, &mark.install_sql()).await?;
                self.with_mark(|store| mark.install(store))?;
                mark
            }
        };
        self.query(session, "COMMIT").await?;
        Ok(mark)
    }

    fn with_mark<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Fault> {
        let store = self.real_path.get().unwrap_or(&self.path);
        work(store).or_else(|cause| {
            self.check_files(None)?;
            Err(FaultKind::Unreadable.seen(format!("{}: {cause}", mark::path(store).display())))
        })
    }
}
