//! Snowflake namespaces whose worker numbers another system hands out.
//!
//! Such a source only chooses the slot. The grant rules apply to that slot as to any other.

use std::sync::Arc;

use async_trait::async_trait;
use snowmint_core::{Error, Origin, Result, error, refuse, rules::Vacancy};

use super::{Claim, Ledger};

/// Where one namespace gets its workers.
#[async_trait]
pub(crate) trait WorkerSource: Send + Sync {
    /// Where it is, for people, without any password.
    fn address(&self) -> &str;

    /// What is stored with a namespace that uses it.
    fn origin(&self) -> Origin;

    /// The slot of a worker that the other system will not use.
    async fn find_vacancy(&self, claim: &mut Claim<'_>) -> Result<Vacancy>;

    /// Refuses with a `Conflict` if the other system may use a worker that `name` has imported.
    async fn check_set_aside(
        &self,
        ledger: &Ledger,
        name: &str,
        first: u64,
        last: u64,
    ) -> Result<()>;

    /// Shows the other system that `worker` is in use. Returns whether it is still set aside for us.
    async fn renew(&self, worker: u64, id_time_ms: i64) -> Result<bool>;
}

/// The sources that a node's settings name.
pub(crate) trait WorkerSources: Send + Sync {
    /// The source that is set for namespace `name`. Nothing is contacted.
    fn configured(&self, name: &str) -> Result<Option<Arc<dyn WorkerSource>>>;

    /// The source that must choose the workers of a namespace that was stored with `origin`.
    /// A node whose settings name another, or none, is refused.
    fn required(&self, name: &str, origin: &Origin) -> Result<Option<Arc<dyn WorkerSource>>> {
        if let Origin::Imported { place, .. } = origin {
            // Its workers were set aside in that one system, and in no other.
            let given = self.configured(name)?.map(|source| source.origin());
            return match given.as_ref().and_then(Origin::place) {
                Some(given) if given != place => Err(other_source(name, place, given)),
                _ => Ok(None),
            };
        }
        match (origin.place(), self.configured(name)?) {
            (None, None) => Ok(None),
            (_, Some(source)) if source.origin() == *origin => Ok(Some(source)),
            (Some(place), None) => refuse!(
                InvalidInput,
                "namespace `{name}` takes its workers from {place}; give this node that URL as \
                 worker-source"
            ),
            (_, Some(source)) => refuse!(
                InvalidInput,
                "worker-source is {}, and namespace `{name}` was created with {}, so IDs could \
                 repeat; correct the setting, or give it only to the namespace that it is for",
                source.address(),
                origin.place().map_or("none".to_owned(), |place| format!("workers from {place}"))
            ),
        }
    }
}

pub(super) fn other_source(name: &str, stored: &str, given: &str) -> Error {
    error!(
        Conflict,
        "`{name}` has its workers from {stored}, and this node is given {given}, which hands out \
         the same numbers, so IDs could repeat; correct leaf.name or worker-source, or give each \
         of the two its own store"
    )
}
