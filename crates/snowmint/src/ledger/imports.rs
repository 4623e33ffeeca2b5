//! Where an import parted two counters of one namespace.

use serde::{Deserialize, Serialize};
use snowmint_core::{Definition, Result, refuse};

use super::{StoreClient, records::IMPORTS};

/// Under `imports/NAME`: the first ID of the counter that took over, which the other must not reach.
#[derive(Serialize, Deserialize)]
pub(crate) struct Boundary {
    pub at: u64,
    /// How far below it the other counter was then.
    pub gap: u64,
    /// It was the old table that took over.
    pub is_back: bool,
}

pub(crate) struct Imports {
    client: StoreClient,
}

impl Imports {
    pub(super) fn new(client: StoreClient) -> Self {
        Self { client }
    }

    pub async fn boundary(&self, name: &str, definition: &Definition) -> Result<Boundary> {
        let stored = self.client.read_one(&boundary_key(name)).await?;
        // An import that ended just after it created the namespace has left none.
        let first = || Boundary { at: definition.start(), gap: 0, is_back: false };
        Ok(stored.map_or_else(first, |stored| stored.value))
    }

    pub async fn set_boundary(&self, name: &str, boundary: Boundary) -> Result<()> {
        let key = boundary_key(name);
        let version = self.client.read_one::<Boundary>(&key).await?.map(|stored| stored.version);
        if self.client.write(&key, version, &boundary).await?.is_none() {
            refuse!(Conflict, "another import of `{name}` is under way; let it end, and repeat");
        }
        Ok(())
    }
}

fn boundary_key(name: &str) -> String {
    format!("{IMPORTS}/{name}")
}
