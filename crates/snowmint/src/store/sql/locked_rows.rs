//! Keeps a row that someone else has locked out of batches, which it would hold up and then fail.
//!
//! It does that once. The batch's rows are then suspects, and each is left out until it is seen free.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use snowmint_core::Result;

use super::{Dialect, SqlStore, batch::is_named};
use crate::{
    lock::Mutex,
    store::{Fault, FaultKind, Outcomes},
};

#[derive(Clone, Copy)]
pub(super) enum Table {
    Records,
    Counters,
}

impl Table {
    pub fn name(self) -> &'static str {
        super::TABLES[self as usize]
    }
}

#[derive(Default)]
pub(super) struct LockedRows {
    /// For each table.
    suspects: [Mutex<HashSet<String>>; 2],
    /// The server is too old to tell which rows are locked.
    is_unknowable: AtomicBool,
}

impl LockedRows {
    pub fn allow_batches(&self) -> bool {
        !self.is_unknowable.load(Relaxed)
    }
}

/// Makes suspects of the rows of a request that fails or is given up.
struct Sent<'a> {
    names: Vec<&'a str>,
    suspects: &'a Mutex<HashSet<String>>,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        self.suspects.lock().extend(self.names.iter().map(|&name| name.to_owned()));
    }
}

impl<D: Dialect> SqlStore<D> {
    /// Gives `send` the changes whose rows are not known to be locked. The others fail as busy.
    pub(super) async fn around_locks<'a, C: Sync, F>(
        &self,
        table: Table,
        changes: &'a [C],
        name: fn(&C) -> &str,
        send: impl FnOnce(Vec<&'a C>) -> F,
    ) -> Outcomes
    where
        F: Future<Output = Result<Vec<Option<i64>>>>,
    {
        let suspects = &self.locked.suspects[table as usize];
        let doubtful: Vec<_> = {
            let suspects = suspects.lock();
            changes.iter().map(name).filter(|name| suspects.contains(*name)).collect()
        };
        let locked = self.naming_faults(self.locked_among(table, &doubtful)).await?;
        for name in doubtful.into_iter().filter(|name| !locked.contains(*name)) {
            suspects.lock().remove(name);
        }

        let free: Vec<_> = changes.iter().filter(|it| !locked.contains(name(it))).collect();
        let mut sent = Sent { names: free.iter().map(|it| name(it)).collect(), suspects };
        let mut outcomes = if free.is_empty() { Vec::new() } else { send(free).await? }.into_iter();
        sent.names.clear();
        let outcome = |change| match name(change) {
            name if locked.contains(name) => Err(FaultKind::Busy
                .seen(format!("another session has locked the row `{name}`"))
                .at(self.pool.dialect.address())),
            _ => Ok(outcomes.next().flatten()),
        };
        Ok(changes.iter().map(outcome).collect())
    }

    async fn locked_among(&self, table: Table, names: &[&str]) -> Result<HashSet<String>, Fault> {
        if names.is_empty() || !D::LOCKS_ROWS {
            return Ok(HashSet::new());
        }
        let select = format!("SELECT name FROM {} WHERE {}", table.name(), is_named(names)?);
        let found = async |sql: &str| {
            let rows = self.pool.query(sql).await?.rows;
            Ok::<HashSet<_>, Fault>(rows.iter().map(|row| row.text(0).to_owned()).collect())
        };
        match found(&format!("{select} FOR UPDATE SKIP LOCKED")).await {
            Ok(free) if free.len() == names.len() => Ok(HashSet::new()),
            // A row that is missing is not locked.
            Ok(free) => Ok(&found(&select).await? - &free),
            Err(fault) if fault.kind == FaultKind::Other => {
                self.locked.is_unknowable.store(true, Relaxed);
                Ok(HashSet::new())
            }
            Err(fault) => Err(fault),
        }
    }
}
