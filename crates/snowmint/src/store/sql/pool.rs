//! A pool that trusts a connection only after a whole, good reply.
//!
//! A call owns its connection, so an error or a dropped future closes it, and the next call
//! connects afresh. sqlx's pool would instead wait on a silent connection to take it back, and
//! would hide why connecting fails behind a time-out.

use std::{
    mem,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Dialect, Reply};
use crate::store::fault::Fault;

/// Firewalls and servers forget connections that stay quiet for much longer.
const MAX_IDLE: Duration = Duration::from_secs(60);

pub(in crate::store) struct Pool<D: Dialect> {
    pub dialect: D,
    turns: Semaphore,
    idle: Mutex<Vec<(D::Connection, Instant)>>,
}

impl<D: Dialect> Pool<D> {
    pub fn new(dialect: D) -> Self {
        Self { dialect, turns: Semaphore::new(D::MAX_CONNECTIONS), idle: Mutex::default() }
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
        let _turn = self.turns.acquire().await;
        let mut connection = match self.take_idle() {
            Some(connection) => connection,
            None => self.dialect.connect().await?,
        };
        let reply = work(&self.dialect, &mut connection, input).await;
        let mut idle = self.idle.lock();
        if reply.is_ok() {
            idle.push((connection, Instant::now()));
        } else {
            // After a restart or a fail-over, the other connection is no better.
            idle.clear();
        }
        reply
    }

    /// Makes the next call connect afresh.
    pub fn drop_idle(&self) {
        self.idle.lock().clear();
    }

    pub async fn close(&self) {
        let idle = mem::take(&mut *self.idle.lock());
        for (connection, _) in idle {
            // Nothing is pending on it, so a failed goodbye loses nothing.
            let _ = D::close(connection).await;
        }
    }

    fn take_idle(&self) -> Option<D::Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }
}
