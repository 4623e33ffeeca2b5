//! The server takes both sides of a deletion's race for its callers, who write no part of it.

use snowmint_core::{Error, ErrorKind};

use super::{Authorized, Request};
use crate::entry::Entry;

impl Request<'_> {
    pub(super) async fn mark_drawn(&self, name: &str, mark: u64) -> Authorized<Option<i64>> {
        self.caller.check_may_reserve()?;
        let entry = self.namespace(name).await?;
        if mark <= entry.deletions {
            Err(Entry::deleted(name))?;
        }
        // A caller cannot mark the namespaces that will have this name later.
        let deletions = entry.deletions;
        self.ledger.namespaces.mark_drawn(name, &entry.namespace.definition, deletions).await?;
        Ok(Some(0))
    }

    pub(super) async fn delete_namespace(&self, name: &str) -> Authorized<()> {
        self.caller.check_covers(name)?;
        self.caller.check_may_administer(&format!("delete namespace `{name}`"))?;
        let ledger = self.generations.afresh().await?.in_queue_of(self.ledger);
        ledger.namespaces.delete(name).await.map_err(|why| match why.kind() {
            // On the wire, a conflict would say that this server has another store.
            ErrorKind::Conflict => Error::new(ErrorKind::InvalidInput, why.to_string()),
            _ => why,
        })?;
        tracing::info!(by = self.caller.name, "deleted namespace `{name}`");
        Ok(())
    }
}
