//! Whether the store still has the key that its public IDs were made with.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use snowmint_core::{ErrorKind, Result};

use super::failure;
use crate::{
    Finding,
    ledger::{Ledger, records::PUBLIC},
    store::MAX_READ,
};

const SUBJECT: &str = "public IDs";

/// A store without a prefix has nothing to report, unless its key is damaged.
pub(super) async fn of_store(ledger: &Ledger) -> Result<Vec<Finding>> {
    // Only its server can see the key.
    if ledger.store().is_remote() {
        return Ok(Vec::new());
    }
    let (prefixes, names) = (ledger.namespaces.prefixes(), ledger.client.list(PUBLIC).await?);
    let (mut fingerprints, mut problems) = (BTreeSet::new(), Vec::new());
    for names in names.chunks(MAX_READ) {
        for record in join_all(names.iter().map(|name| prefixes.get(name))).await {
            match record {
                Ok(record) => fingerprints.extend(record.map(|record| record.fingerprint)),
                Err(damage) => problems.push(damage),
            }
        }
    }
    if fingerprints.is_empty() {
        problems.extend(prefixes.secret().read().await.err());
    }
    for fingerprint in &fingerprints {
        problems.extend(prefixes.secret().stored(fingerprint).await.err());
    }
    if let Some(outage) = problems.iter().find(|it| it.kind() == ErrorKind::StoreUnavailable) {
        return Err(outage.clone());
    }
    if problems.is_empty() && !names.is_empty() {
        return Ok(vec![Finding::ok(SUBJECT, "the store has the key that they were made with")]);
    }
    Ok(problems.iter().map(|problem| failure(SUBJECT, problem, "do as it says")).collect())
}
