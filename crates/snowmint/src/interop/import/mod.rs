//! Finishes a move: from then on the store alone gives a namespace its numbers.
//!
//! Each step can be repeated, and none lowers anything. One that is refused stops no other.

mod counters;
mod proposal;
mod workers;

use std::sync::Arc;

use serde::Serialize;
use snowmint_core::{ErrorKind, Id, Layout, Result, refuse};

use super::{Interop, Registry, SegmentTable, registry::SET_ASIDE};
use crate::{
    entry::Entry,
    ledger::{Generations, Ledger},
};

/// What to take over, from the `segment-table` and the `worker-source` of a node's settings.
#[derive(Clone)]
pub struct Import {
    /// Tags, and namespaces with a `worker-source`. None means all that the settings name.
    pub names: Vec<String>,
    /// How far one counter starts above the other.
    pub gap: u64,
    /// The layout of a Snowflake namespace that the store does not have yet.
    pub layout: Option<Layout>,
    /// How many workers to set aside in the old system.
    pub workers: u64,
    /// Instead, the first and last of workers whose nodes an operator declares gone for good.
    pub gone: Option<(u64, u64)>,
    /// The highest Snowflake ID in use.
    pub past: Option<Id>,
    /// Prepares the old system to take over again.
    pub is_back: bool,
    /// If not, the steps are only described.
    pub is_confirmed: bool,
}

/// One thing that an import does.
#[derive(Debug, Serialize)]
pub struct Step {
    /// A tag or a namespace.
    pub subject: String,
    /// How far it has come.
    pub progress: Progress,
    /// What is done, or why nothing is.
    pub action: String,
}

/// How far a [`Step`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// It would be done.
    Planned,
    /// It was done.
    Done,
    /// It needs no doing.
    Settled,
    /// It cannot be done.
    Refused,
}

type Outcome = Result<(Progress, String)>;

impl Import {
    pub(crate) async fn steps(
        &self,
        generations: &Generations,
        interop: &Interop,
        table: Option<Arc<SegmentTable>>,
    ) -> Result<Vec<Step>> {
        let ledger = generations.unfenced();
        if ledger.store().is_remote() {
            refuse!(InvalidInput, "a server takes no import; give its database as the store");
        }
        let settings = &interop.settings;
        let (snowflakes, tags): (Vec<_>, Vec<_>) = match &self.names[..] {
            [] => (settings.names_with_worker_source(), Vec::new()),
            names => names.iter().cloned().partition(|n| settings.worker_source_url(n).is_some()),
        };
        let is_for_workers = self.past.is_some() || self.gone.is_some() || self.layout.is_some();
        if is_for_workers && snowflakes.is_empty() {
            refuse!(
                InvalidInput,
                "--past, --gone and a layout apply only to a namespace with a worker-source, and \
                 this import has none; leave them out, and raise a tag with `snowmint advance`"
            );
        }
        let (mut steps, mut rival) = (Vec::new(), Ok(()));
        if let Some(table) = table.filter(|_| self.names.is_empty() || !tags.is_empty()) {
            rival = check_no_rival(ledger, interop).await;
            steps = self.import_counters(generations, &table, &tags, &rival).await;
            table.close().await;
        } else {
            let unknown = "it has no worker-source, and there is no segment-table";
            let refused = |tag| Step::new(tag, Ok((Progress::Refused, unknown.to_owned())));
            steps.extend(tags.into_iter().map(refused));
        }
        for name in snowflakes {
            // A mark of this store's in the tree would make the other store's next import look wrong.
            let outcome = match &rival {
                Err(refusal) if !self.is_back => Err(refusal.clone()),
                _ => self.import_workers(ledger, interop, &name).await,
            };
            steps.push(Step::new(name, outcome));
        }
        Ok(steps)
    }

    /// Runs `work` if the import is confirmed.
    async fn perform(&self, action: String, work: impl Future<Output = Result<()>>) -> Outcome {
        if !self.is_confirmed {
            return Ok((Progress::Planned, action));
        }
        work.await.map(|()| (Progress::Done, action))
    }
}

impl Step {
    fn new(subject: String, outcome: Outcome) -> Self {
        let (progress, action) = outcome.unwrap_or_else(|why| (Progress::Refused, why.to_string()));
        Self { subject, progress, action }
    }
}

/// An import leaves no trace in the table. But one that took a tree too has left its mark there.
async fn check_no_rival(ledger: &Ledger, interop: &Interop) -> Result<()> {
    for name in interop.settings.names_with_worker_source() {
        let owner = Registry::owner(ledger.store_id(), &name);
        // A tree that cannot be read is refused in its own step, and stops no tag.
        if let Ok(Some(registry)) = interop.registry(&name)
            && registry.is_imported_by_another(&owner).await.unwrap_or(false)
        {
            refuse!(
                Conflict,
                "{} was imported into another store, and two stores would issue the same IDs of \
                 each tag; use that one, or if it is never used again, remove the tree's children \
                 that have `{SET_ASIDE}` in their names",
                registry.address()
            );
        }
    }
    Ok(())
}

async fn find(ledger: &Ledger, name: &str) -> Result<Option<Entry>> {
    snowmint_core::check_name(name)?;
    match ledger.namespaces.get(name).await {
        Err(unknown) if unknown.kind() == ErrorKind::UnknownNamespace => Ok(None),
        entry => entry.and_then(|entry| entry.check_active().map(|()| Some(entry))),
    }
}
