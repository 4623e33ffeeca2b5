//! What an import leaves in the store.

use serde::{Deserialize, Serialize};
use snowmint_core::{__private::DefinitionExt, Definition, Id, Result, refuse};

use super::{
    Ledger,
    records::{NamespaceRecord, namespace_key},
};

/// Under `imports/NAME`: the first ID of the counter that took over, which the other must not reach.
#[derive(Serialize, Deserialize)]
pub(crate) struct Boundary {
    pub at: u64,
    /// How far below it the other counter was then.
    pub gap: u64,
    /// It was the old table that took over.
    pub is_back: bool,
}

impl Ledger {
    pub async fn border(&self, name: &str, definition: &Definition) -> Result<Boundary> {
        let stored = self.work.read_one(&border_key(name)).await?;
        // An import that ended just after it created the namespace has left none.
        let first = || Boundary { at: definition.start(), gap: 0, is_back: false };
        Ok(stored.map_or_else(first, |stored| stored.value))
    }

    pub async fn set_border(&self, name: &str, border: Boundary) -> Result<()> {
        let key = border_key(name);
        let version = self.work.read_one::<Boundary>(&key).await?.map(|stored| stored.version);
        if self.work.write(&key, version, &border).await?.is_none() {
            refuse!(Conflict, "another import of `{name}` is under way; let it end, and repeat");
        }
        Ok(())
    }

    /// Creates a Snowflake namespace, or changes its origin. The floor that makes the origin's
    /// workers safe comes in the same write.
    pub async fn take_over(&self, name: &str, new: &Definition, floor: Option<Id>) -> Result<()> {
        let record = NamespaceRecord { floor, ..NamespaceRecord::pending(new) };
        if self.work.write(&namespace_key(name), None, &record).await?.is_some() {
            return Ok(());
        }
        let known = self.namespace(name).await?.namespace.definition;
        if known.layout() != new.layout() || known.origin().place() != new.origin().place() {
            refuse!(Conflict, "namespace `{name}` was just created as ({known}); choose another");
        }
        let change = |record: &mut NamespaceRecord| {
            (record.origin, record.floor) = (new.origin().clone(), record.floor.max(floor));
        };
        self.edit(name, change).await.map(drop)
    }
}

fn border_key(name: &str) -> String {
    format!("imports/{name}")
}
