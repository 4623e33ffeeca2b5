//! A pool that trusts a connection only after a whole reply, and counts it while the server does.
//!
//! A call owns its connection. An error closes it, and the next call connects afresh. A dropped
//! call leaves it to [`Abandoned`]. sqlx's pool would instead wait on a silent connection to take it
//! back, and would hide why connecting fails behind a time-out.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use tokio::{
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
};

use super::{Dialect, Reply, abandoned::Abandoned};
use crate::{
    lock::Mutex,
    store::fault::{Fault, FaultKind},
};

/// Firewalls and servers forget connections that stay quiet for much longer.
const MAX_IDLE: Duration = Duration::from_secs(60);

pub(in crate::store) struct Pool<D: Dialect> {
    pub dialect: Arc<D>,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<(D::Connection, Instant)>>,
    last_connected: Mutex<Instant>,
    abandoned: Arc<Abandoned>,
    /// A task for each abandoned connection, which holds its turn.
    watchers: Mutex<JoinSet<()>>,
}

impl<D: Dialect> Pool<D> {
    pub fn new(dialect: D) -> Self {
        Self {
            dialect: Arc::new(dialect),
            turns: Arc::new(Semaphore::new(D::MAX_CONNECTIONS)),
            idle: Mutex::default(),
            last_connected: Mutex::new(Instant::now()),
            abandoned: Arc::default(),
            watchers: Mutex::default(),
        }
    }

    pub async fn query(&self, sql: &str) -> Result<Reply, Fault> {
        self.lend(&sql, |dialect, connection, sql| dialect.query(connection, sql)).await
    }

    /// Sends a change once. It is never repeated here, since it may have taken effect.
    pub async fn change(&self, sql: &str) -> Result<Reply, Fault> {
        self.lend(&sql, |dialect, connection, sql| dialect.change(connection, sql)).await
    }

    /// Gives `work` a connection, and the `input` that it borrows.
    pub async fn lend<I: Sync, T>(
        &self,
        input: &I,
        work: impl for<'a> FnOnce(
            &'a D,
            &'a mut D::Connection,
            &'a I,
        ) -> BoxFuture<'a, Result<T, Fault>>,
    ) -> Result<T, Fault> {
        if let Some(fault) = self.abandoned.blockage(D::MAX_CONNECTIONS) {
            return Err(fault);
        }
        let mut loan =
            Loan { pool: self, since: Some(Instant::now()), connection: None, turn: None };
        loan.turn = self.turns.clone().acquire_owned().await.ok();
        let connection = match self.take_idle() {
            Some(connection) => connection,
            None => self.connect().await.inspect_err(|_| loan.since = None)?,
        };
        let reply = work(&self.dialect, loan.connection.insert(connection), input).await;
        loan.since = None;
        let mut idle = self.idle.lock();
        match &reply {
            // After a restart or a fail-over, the other connection is no better.
            Err(fault) if fault.kind != FaultKind::Busy || !D::IS_CLEAN_AFTER_BUSY => idle.clear(),
            _ => idle.extend(loan.connection.take().map(|it| (it, Instant::now()))),
        }
        reply
    }

    /// If not, the server has not restarted since then, or every connection to it is broken.
    pub fn has_connected_since(&self, instant: Instant) -> bool {
        *self.last_connected.lock() >= instant
    }

    /// Makes the next call connect afresh.
    pub fn drop_idle(&self) {
        self.idle.lock().clear();
    }

    pub async fn close(&self) {
        self.watchers.lock().abort_all();
        let idle = mem::take(&mut *self.idle.lock());
        for (connection, _) in idle {
            // Nothing is pending on it, so a failed goodbye loses nothing.
            let _ = D::close(connection).await;
        }
    }

    async fn connect(&self) -> Result<D::Connection, Fault> {
        let connection = self.dialect.connect().await?;
        let mut last_connected = self.last_connected.lock();
        *last_connected = Instant::now();
        Ok(connection)
    }

    fn take_idle(&self) -> Option<D::Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }

    fn abandon(&self, mut connection: D::Connection, turn: OwnedSemaphorePermit) {
        let (Some(id), Ok(runtime)) = (D::id(&connection), Handle::try_current()) else { return };
        let (dialect, abandoned) = (self.dialect.clone(), self.abandoned.clone());
        let watcher = async move {
            abandoned.outlast(&*dialect, &mut connection, id).await;
            // It is not used again, since the store's address may lead elsewhere by now.
            drop((connection, turn));
        };
        let mut watchers = self.watchers.lock();
        while watchers.try_join_next().is_some() {}
        watchers.spawn_on(watcher, &runtime);
    }
}

/// What a call holds of the pool.
struct Loan<'a, D: Dialect> {
    pool: &'a Pool<D>,
    /// When the call began, until it has run to its end.
    since: Option<Instant>,
    // Declared before the turn, so that it is closed before another can be opened.
    connection: Option<D::Connection>,
    turn: Option<OwnedSemaphorePermit>,
}

impl<D: Dialect> Drop for Loan<'_, D> {
    fn drop(&mut self) {
        let Some(since) = self.since else { return };
        self.pool.abandoned.note_patience(since.elapsed());
        if let Some((connection, turn)) = self.connection.take().zip(self.turn.take()) {
            self.pool.abandon(connection, turn);
        }
    }
}
