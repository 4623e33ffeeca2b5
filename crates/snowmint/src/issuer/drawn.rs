//! The issuers that were drawn from since the last heartbeat, so that it need not look at all.

use std::sync::{Arc, Weak, atomic::Ordering::Relaxed};

use super::Issuer;
use crate::lock::Mutex;

#[derive(Default)]
pub(crate) struct Drawn(Mutex<Vec<Weak<Issuer>>>);

impl Drawn {
    pub(super) fn note(&self, issuer: &Issuer) {
        if !issuer.is_noted.load(Relaxed) && !issuer.is_noted.swap(true, Relaxed) {
            self.0.lock().push(issuer.this.clone());
        }
    }

    pub fn take(&self) -> Vec<Arc<Issuer>> {
        // The list keeps its room, so that a caller need not allocate.
        let noted: Vec<_> = self.0.lock().drain(..).collect();
        let issuers = noted.iter().filter_map(Weak::upgrade);
        issuers.inspect(|issuer| issuer.is_noted.store(false, Relaxed)).collect()
    }
}
