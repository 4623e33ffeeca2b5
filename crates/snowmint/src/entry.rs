//! What a node knows of a namespace.

use snowmint_core::{Error, Result, error, refuse};

use crate::Namespace;

/// A namespace as of one of its edits.
#[derive(Clone)]
pub(crate) struct Entry {
    pub namespace: Namespace,
    pub edits: u64,
}

impl Entry {
    pub fn unknown(name: &str) -> Error {
        error!(
            UnknownNamespace,
            "there is no namespace `{name}`; names are case-sensitive, `snowmint list` shows them, \
             and `snowmint create {name}` makes it"
        )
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
