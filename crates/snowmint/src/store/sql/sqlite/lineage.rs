//! Keeps the store and its [`Mark`] in step, and starts a new lineage when they are not.

use std::{io, path::Path};

use sqlx::Executor;

use super::{
    Session, Sqlite,
    mark::{self, Mark, MarkFile},
};
use crate::store::{
    Fault, FaultKind, Lineage,
    sql::{Check, Demand, Dialect, RepeatedAdd, Reply, driver},
};

/// A lineage's first changes include its generation, without which no later loss can be noticed. So
/// they go into the store's own file at once, and outlast a log that is deleted.
const FIRST_CHANGES: i64 = 4;

/// It changes both rows or neither. One `UPDATE` of both, or a `RETURNING`, would make SQLite set up
/// temporary tables, which costs a busy counter a third of its rate.
const ADD_AND_COUNT: &str = "\
    BEGIN IMMEDIATE; \
    UPDATE snowmint_counters SET value = value + ?2 WHERE name = ?1 AND value <= ?3 \
    AND (SELECT value FROM snowmint_counters WHERE name = ?4) >= ?5 \
    AND (SELECT instr(body, ?7) FROM snowmint_records WHERE name = ?6) = 1; \
    UPDATE snowmint_counters SET value = value + 1 WHERE name = ?4 AND changes() > 0; \
    SELECT value, (SELECT value FROM snowmint_counters WHERE name = ?4) \
    FROM snowmint_counters WHERE name = ?1 AND changes() > 0; \
    COMMIT";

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
        Ok(match self.with_mark(Mark::read)? {
            Some(mark) if mark.lineage() == demand.lineage => {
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
        session.mark_file = self.with_mark(MarkFile::open)?;
        let Some(mark) = self.open_mark(session)? else {
            return self.query(session, sql).await;
        };
        let sql = format!("BEGIN IMMEDIATE; {sql}; {}; COMMIT", mark.count_sql());
        let replies = self.replies(session, |connection| driver::send(connection, &sql)).await?;
        let mut replies = replies.into_iter().rev().skip(1);
        if let Some(changes) = replies.next().unwrap_or_default().number()? {
            self.note_changes(session, mark, changes).await?;
        }
        Ok(replies.next().unwrap_or_default())
    }

    /// The same for a busy counter, in statements that are parsed only once, and with the mark's file
    /// still open. If that has been removed, the store's next process starts a new lineage in any case.
    pub(super) async fn add_and_count(
        &self,
        session: &mut Session,
        &RepeatedAdd { fence, counter, count, highest, .. }: &RepeatedAdd<'_>,
    ) -> Result<Option<i64>, Fault> {
        let is_expected = |mark: &Mark| Some(mark.lineage()) == fence.lineage;
        let Some(mark) = self.open_mark(session)?.filter(is_expected) else { return Ok(None) };
        let (row, changes) = mark.row();
        let replies = self.replies(session, |connection| {
            let add = sqlx::query(ADD_AND_COUNT).bind(counter.to_owned()).bind(count).bind(highest);
            let add = add.bind(row.clone()).bind(changes);
            connection.fetch_many(add.bind(fence.key.clone()).bind(fence.prefix.clone()))
        });
        let Some(values) = replies.await?.into_iter().flat_map(|reply| reply.rows).next() else {
            return Ok(None);
        };
        self.note_changes(session, mark, values.number(1)?).await?;
        values.number(0).map(Some)
    }

    async fn note_changes(
        &self,
        session: &mut Session,
        mark: Mark,
        changes: i64,
    ) -> Result<(), Fault> {
        if let Some(file) = &session.mark_file {
            self.with_mark(|_| file.advance(mark, changes))?;
        }
        if changes <= FIRST_CHANGES {
            self.query(session, "PRAGMA wal_checkpoint(PASSIVE)").await?;
        }
        Ok(())
    }

    fn open_mark(&self, session: &Session) -> Result<Option<Mark>, Fault> {
        session.mark_file.as_ref().map_or(Ok(None), |file| self.with_mark(|_| file.read()))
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
