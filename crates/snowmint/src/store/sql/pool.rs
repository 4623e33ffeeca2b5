//! A pool that trusts a connection only after a whole, good reply.
//!
//! A call owns its connection, so an error or a dropped future closes it, and the next call
//! connects afresh. sqlx's pool would instead wait on a silent connection to take it back, and
//! would hide why connecting fails behind a time-out.

use std::{
    mem,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sqlx::Connection;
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

    /// Sends a request once. It is never repeated here, since it may have taken effect.
    pub async fn run(&self, sql: &str) -> Result<Reply, Fault> {
        let _turn = self.turns.acquire().await;
        let mut connection = match self.take_idle() {
            Some(connection) => connection,
            None => self.dialect.connect().await?,
        };
        let reply = self.dialect.run(&mut connection, sql).await;
        let mut idle = self.idle.lock();
        if reply.is_ok() {
            idle.push((connection, Instant::now()));
        } else {
            // After a restart or a fail-over, the other connection is no better.
            idle.clear();
        }
        reply
    }

    pub async fn close(&self) {
        let idle = mem::take(&mut *self.idle.lock());
        for (connection, _) in idle {
            // Nothing is pending on it, so a failed goodbye loses nothing.
            let _ = connection.close().await;
        }
    }

    fn take_idle(&self) -> Option<D::Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }
}
