//! What a node knows of a namespace.

use snowmint_core::{__private::DefinitionExt, Error, Id, Origin, Result, error, refuse};

use crate::Namespace;

/// What the server calls the Snowflake IDs of Leaf's route.
pub(crate) const LEAF_SNOWFLAKE: &str = "leaf-snowflake";

/// A namespace as of one of its edits.
#[derive(Clone)]
pub(crate) struct Entry {
    pub namespace: Namespace,
    /// Rises with each change, so that a late reply cannot undo a later one.
    pub edits: u64,
    /// How often its name had been deleted before it was created.
    pub deletions: u64,
}

impl Entry {
    /// It would go into the place where such a node keeps its grants, which no import carries over.
    pub fn has_no_store(name: &str) -> Error {
        error!(
            Conflict,
            "`{name}` cannot be created, since this node serves another system's namespaces and has \
             no store of its own; insert a row into the table, or give it a store, with \
             segment-table as a whole URL"
        )
    }

    pub fn unknown(name: &str) -> Error {
        if name == LEAF_SNOWFLAKE {
            return error!(
                UnknownNamespace,
                "there is no namespace `{name}`; `snowmint import --leaf FILE` makes it, on workers \
                 that no Leaf node has. Do not create it"
            );
        }
        error!(
            UnknownNamespace,
            "there is no namespace `{name}`; names are case-sensitive, `snowmint list` shows them, \
             and `snowmint create {name}` makes it"
        )
    }

    pub fn deleted(name: &str) -> Error {
        error!(
            UnknownNamespace,
            "namespace `{name}` was deleted; once it is created again, ask for it anew"
        )
    }

    /// Whether it is in the range source, and not in the store.
    pub fn is_shared(&self) -> bool {
        matches!(self.namespace.definition.origin(), Origin::SharedCounter { .. })
    }

    /// Orders the entries of one name. An import is never undone, so the store's comes last. A floor
    /// only rises, so a higher one counts even in a store that has lost count of its edits.
    pub fn version(&self) -> (bool, Option<Id>, u64) {
        (!self.is_shared(), self.namespace.floor, self.edits)
    }

    pub fn check_active(&self) -> Result<()> {
        if self.namespace.is_retired {
            refuse!(
                Retired,
                "namespace `{}` was retired, and its name cannot be used again; choose another",
                self.namespace.name
            );
        }
        Ok(())
    }
}
