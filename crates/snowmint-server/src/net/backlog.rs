//! Counts the bytes of replies that clients have yet to read.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits::{MAX_UNSENT_OF_CONNECTION, UNSENT_ALLOWANCE};

/// A count of bytes, and how high it may go.
pub(crate) type Budget<'a> = (&'a Arc<Semaphore>, usize);

/// One connection's own budgets.
pub(crate) struct Backlog {
    allowance: Arc<Semaphore>,
    beyond: Arc<Semaphore>,
}

/// Room for some bytes in each of several budgets, until it is dropped.
pub(crate) struct Room {
    _permits: [Option<OwnedSemaphorePermit>; 3],
}

impl Default for Backlog {
    fn default() -> Self {
        Self {
            allowance: Arc::new(Semaphore::new(UNSENT_ALLOWANCE)),
            beyond: Arc::new(Semaphore::new(MAX_UNSENT_OF_CONNECTION)),
        }
    }
}

impl Backlog {
    /// Room that no other connection can take away.
    pub fn within_allowance(&self, bytes: usize) -> Option<Room> {
        Room::now(&[(&self.allowance, usize::MAX)], bytes)
    }

    pub fn budget(&self) -> Budget<'_> {
        (&self.beyond, MAX_UNSENT_OF_CONNECTION)
    }
}

/// What is larger than a budget takes all of it.
fn permits(bytes: usize, most: usize) -> u32 {
    u32::try_from(bytes.min(most)).unwrap_or(u32::MAX)
}

impl Room {
    pub fn now(budgets: &[Budget], bytes: usize) -> Option<Self> {
        let mut taken = [const { None }; 3];
        for (permit, &(free, most)) in taken.iter_mut().zip(budgets) {
            *permit = Some(free.clone().try_acquire_many_owned(permits(bytes, most)).ok()?);
        }
        Some(Self { _permits: taken })
    }

    /// Waits at each budget in turn. Give the narrowest first, so that few wait at the widest.
    pub async fn wait(budgets: [Budget<'_>; 3], bytes: usize) -> Self {
        let mut taken = [const { None }; 3];
        for (permit, (free, most)) in taken.iter_mut().zip(budgets) {
            *permit = free.clone().acquire_many_owned(permits(bytes, most)).await.ok();
        }
        Self { _permits: taken }
    }
}
