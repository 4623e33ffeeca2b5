//! A connection whose request outlives the call that sent it.
//!
//! A server does not notice that its client has gone while it waits for a lock or a standby. So the
//! end of a request is the only sign that the server has let the connection go.

use futures_util::future::BoxFuture;

use super::Reply;
use crate::store::{Fault, FaultKind};

/// The reply to each statement of a request.
pub(super) type Outcome = Result<Vec<Reply>, Fault>;

pub(super) struct Line<C> {
    connection: Option<C>,
    /// It has the connection meanwhile, since sqlx may lose its place in a reply that is dropped.
    request: Option<BoxFuture<'static, (C, Outcome)>>,
}

impl<C: sqlx::Connection> Line<C> {
    pub fn new(connection: C) -> Self {
        Self { connection: Some(connection), request: None }
    }

    pub async fn send<F>(&mut self, request: impl FnOnce(C) -> F) -> Outcome
    where
        F: Future<Output = (C, Outcome)> + Send + 'static,
    {
        let Some(connection) = self.connection.take() else {
            return Err(FaultKind::Busy.seen("the connection's last request has not ended"));
        };
        let (connection, outcome) = self.request.insert(Box::pin(request(connection))).await;
        *self = Self::new(connection);
        outcome
    }

    /// Waits for the end of a request whose call was dropped. Nobody is told its outcome.
    pub async fn finish(&mut self) {
        if let Some(request) = &mut self.request {
            *self = Self::new(request.await.0);
        }
    }

    pub async fn close(self) -> sqlx::Result<()> {
        match self.connection {
            Some(connection) => connection.close().await,
            None => Ok(()),
        }
    }
}
