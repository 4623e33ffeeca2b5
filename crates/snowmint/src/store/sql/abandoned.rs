//! Keeps the connection of a dropped call counted for as long as the server works on its request.
//!
//! Silence cannot tell a server that waits from a connection that is dead, so the server is asked,
//! over one more connection. The request is never cancelled: it would only be sent again.

use std::{
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use futures_util::future::select;
use tokio::time::{sleep, timeout};

use super::Dialect;
use crate::{
    lock::Mutex,
    store::{Fault, FaultKind},
};

/// Comes before each question, so that the last one's connection has ended on the server too.
const BREATH: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Abandoned {
    /// Held while the one connection in passing is open.
    asking: tokio::sync::Mutex<()>,
    /// How long the last dropped call had waited. Only so does a store learn `store-timeout`.
    patience: Mutex<Duration>,
    /// What the server said of each request that it still has.
    activities: Mutex<Vec<Weak<String>>>,
}

impl Abandoned {
    pub fn note_patience(&self, waited: Duration) {
        *self.patience.lock() = waited;
    }

    /// Why no call can be sent, if the server is known to be at work on `all` connections.
    pub fn blockage(&self, all: usize) -> Option<Fault> {
        let activities: Vec<_> = self.activities.lock().iter().filter_map(Weak::upgrade).collect();
        let activity = activities.first().filter(|_| activities.len() >= all)?;
        Some(Fault {
            repair: Some(
                "no more connections are opened until they end; see that its synchronous standby \
                 or semi-synchronous replica is up, and that its disk answers",
            ),
            ..FaultKind::Busy.seen(format!("it is still at earlier requests: {activity}"))
        })
    }

    /// Returns once the request on `connection`, which the server knows by `id`, has ended or is lost.
    pub async fn outlast<D: Dialect>(&self, dialect: &D, connection: &mut D::Connection, id: u64) {
        select(D::finish(connection), pin!(self.until_lost(dialect, id))).await;
    }

    async fn until_lost<D: Dialect>(&self, dialect: &D, id: u64) {
        let mut pause = Duration::ZERO;
        let mut _shown;
        loop {
            sleep(pause).await;
            (_shown, pause) = match self.ask(dialect, id).await {
                Some(Ok(Some(activity))) => (Some(self.show(activity)), longer(pause)),
                Some(Err(fault)) if fault.kind == FaultKind::Busy => (None, longer(pause)),
                // An overloaded server is silent too, and so is a pooler that has no free connection.
                None => (None, Duration::ZERO),
                // Where no new connection can be made, none can pile up.
                Some(Ok(None) | Err(_)) => return,
            };
        }
    }

    /// [`Dialect::activity`] over a new connection, unless the server is silent.
    async fn ask<D: Dialect>(&self, dialect: &D, id: u64) -> Option<Result<Option<String>, Fault>> {
        let _asking = self.asking.lock().await;
        sleep(BREATH).await;
        let patience = LEAST_PATIENCE.max(*self.patience.lock());
        let question = async {
            let mut connection = dialect.connect().await?;
            let activity = dialect.activity(&mut connection, id).await;
            let _ = D::close(connection).await;
            activity
        };
        timeout(patience, question).await.ok()
    }

    /// [`blockage`](Self::blockage) counts it for as long as the result is kept.
    fn show(&self, activity: String) -> Arc<String> {
        let (activity, mut all) = (Arc::new(activity), self.activities.lock());
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&activity));
        activity
    }
}

fn longer(pause: Duration) -> Duration {
    (pause * 2 + BREATH).min(LONGEST_PAUSE)
}
