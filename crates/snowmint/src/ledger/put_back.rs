//! Changes to namespaces can be among a store's lost writes. A node that knows of one repeats it.

use snowmint_core::{__private::DefinitionExt, ErrorKind, Result};

use super::{Ledger, Recovery, recovery::unless_forbidden};
use crate::{Namespace, entry::Entry};

/// Writes again each `create`, `alter`, `advance` and `retire` of `known` that the store has lost.
pub(crate) async fn put_back(ledger: &Ledger, known: &[Entry]) -> Result<()> {
    let known: Vec<_> = known.iter().filter(|entry| !entry.is_shared()).collect();
    ledger.namespaces.prefixes().put_back(&known).await?;
    let names: Vec<_> = known.iter().map(|entry| entry.namespace.name.clone()).collect();
    let mut has_changed = false;
    for (known, stored) in known.into_iter().zip(ledger.namespaces.get_many(&names).await?) {
        let is_lost = match &stored {
            Ok(stored) => {
                let (then, now) = (&known.namespace, &stored.namespace);
                // With other fixed options it was made anew, and is not this node's to repair.
                let is_same = now.definition.may_become(&then.definition)
                    || then.definition.may_become(&now.definition);
                let lacks_an_edit = (stored.edits <= known.edits && then != now)
                    || now.floor < then.floor
                    || (then.is_retired && !now.is_retired);
                if stored.deletions > known.deletions {
                    continue;
                }
                if stored.deletions < known.deletions && !is_same && !now.is_retired {
                    unless_forbidden(retire_revenant(ledger, &now.name).await)?;
                    has_changed = true;
                }
                is_same && (lacks_an_edit || stored.edits < known.edits)
            }
            Err(why) => {
                why.kind() == ErrorKind::UnknownNamespace
                    && ledger.namespaces.deletions(&known.namespace.name).await? <= known.deletions
            }
        };
        if is_lost {
            unless_forbidden(
                put_one_back(ledger, known, stored.ok().map(|it| it.namespace)).await,
            )?;
            has_changed = true;
        }
    }
    if has_changed { unless_forbidden(ledger.announce_change().await.map(drop)) } else { Ok(()) }
}

/// The store has lost a deletion, and the other namespace that then had the name. That one's IDs are
/// out, and no gap keeps those of another definition apart from them.
async fn retire_revenant(ledger: &Ledger, name: &str) -> Result<()> {
    tracing::warn!(
        "the store has lost the deletion of `{name}`, and its creation with another definition; it \
         is retired, so that no ID repeats. Create a namespace with another name"
    );
    ledger.namespaces.retire(name).await.map(drop)
}

/// `stored` is what the store has of the namespace, if anything.
async fn put_one_back(ledger: &Ledger, known: &Entry, stored: Option<Namespace>) -> Result<()> {
    if let Some(stored) = &stored {
        Recovery::skip_before_gap_shrinks(ledger, stored, &known.namespace.definition).await?;
        if let Some(recovery) =
            Recovery::of(ledger, stored).filter(|_| known.namespace.floor.is_some())
        {
            recovery.skip_before_advance().await?;
        }
    }
    ledger.namespaces.put_back(known).await?;
    let Some(recovery) = Recovery::of(ledger, &known.namespace) else { return Ok(()) };
    if let Some(stored) = &stored {
        recovery.widen_skip(&stored.definition).await?;
    }
    recovery.skip_past_floor().await
}
