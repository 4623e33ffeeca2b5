use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::limits::{
    MAX_LOOKUPS_OF_TOKEN, MAX_REMOTE_CALLS_OF_TOKEN, MAX_REPORTS_OF_TOKEN,
    MAX_STORE_READS_OF_TOKEN, MAX_UNSENT_OF_TOKEN,
};

/// What one token may use at once. Its requests queue here first, and so never far ahead of
/// another's. Callers without a token have one share between them.
pub(crate) struct Share {
    pub unsent_bytes: Arc<Semaphore>,
    pub store_reads: Arc<Semaphore>,
    pub lookups: Arc<Semaphore>,
    pub remote_calls: Arc<Semaphore>,
    pub reports: Arc<Semaphore>,
}

impl Default for Share {
    fn default() -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self {
            unsent_bytes: permits(MAX_UNSENT_OF_TOKEN),
            store_reads: permits(MAX_STORE_READS_OF_TOKEN),
            lookups: permits(MAX_LOOKUPS_OF_TOKEN),
            remote_calls: permits(MAX_REMOTE_CALLS_OF_TOKEN),
            reports: permits(MAX_REPORTS_OF_TOKEN),
        }
    }
}
