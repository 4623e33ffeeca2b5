//! Work that callers take turns at, so that one token's flood holds up no other.

use std::{sync::Arc, time::Duration};

use snowmint::{
    __private::{error, time::show_duration},
    Error, Mint, Result,
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
    time::timeout,
};

use super::Service;
use crate::{
    access::{Caller, Share},
    limits::MAX_TURN_WAIT,
};

pub(super) async fn turn(queue: &Arc<Semaphore>, wait: Duration) -> Result<OwnedSemaphorePermit> {
    let permit = timeout(wait, queue.clone().acquire_owned()).await;
    permit.ok().and_then(Result::ok).ok_or_else(|| {
        let wait = show_duration(wait);
        error!(StoreUnavailable, "the store was busy with other requests for {wait}; try again")
    })
}

/// The store's work goes on when its caller gives up, so a task of its own keeps the turn till then.
pub(super) async fn keeping<T: Send + 'static>(
    turn: impl Send + 'static,
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T> {
    let task = tokio::spawn(async move {
        let _turn = turn;
        work.await
    });
    task.await.map_err(|_| stopping())
}

fn stopping() -> Error {
    error!(Closed, "this node is stopping; try another")
}

impl Service {
    pub(super) fn share_of<'a>(&'a self, caller: &'a Caller) -> &'a Share {
        caller.token().map_or(&self.tokenless_share, |token| &token.share)
    }

    /// Runs a read of the store for a caller, as one of a few at a time.
    pub async fn read_store<T, F>(&self, caller: &Caller, read: impl FnOnce(Mint) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let mint = self.mint().await?.clone();
        let own = turn(&self.share_of(caller).store_reads, MAX_TURN_WAIT).await?;
        let common = turn(&self.store_reads, MAX_TURN_WAIT).await?;
        keeping((own, common), read(mint)).await?
    }

    /// Writes what grows with the number of namespaces, off the threads that serve connections.
    pub async fn report<T: Send + 'static>(
        &self,
        caller: &Caller,
        write: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let turn = turn(&self.share_of(caller).reports, MAX_TURN_WAIT).await.map_err(|_| {
            error!(WouldBlock, "this token's earlier lists are still being written; try again")
        })?;
        let written = spawn_blocking(move || {
            let _turn = turn;
            write()
        });
        written.await.map_err(|_| stopping())
    }
}
