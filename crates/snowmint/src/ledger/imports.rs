//! Stores an import's [`Boundary`], and keeps the store's counter to its side of it.

use std::sync::Arc;

use snowmint_core::{Result, refuse};

use super::{Counter, SharedCounters, StoreClient, records::IMPORTS};
use crate::{boundary::Boundary, node::Node};

pub(crate) struct Imports {
    client: StoreClient,
    node: Arc<Node>,
}

impl Imports {
    pub(super) fn new(client: StoreClient, node: Arc<Node>) -> Self {
        Self { client, node }
    }

    pub async fn boundary(&self, counter: &Counter) -> Result<Boundary> {
        let stored = self.client.read_one(&boundary_key(&counter.namespace)).await?;
        // An import that ended just after it created the namespace has left none.
        let first = || Boundary { at: counter.start, gap: 0, is_back: false };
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

    /// Puts back a hand-back that the store has lost. A later import would lie above it.
    async fn restored_boundary(&self, counter: &Counter) -> Result<Boundary> {
        let (name, stored) = (&counter.namespace, self.boundary(counter).await?);
        let known = self.node.boundaries.lock().get(name).copied();
        if let Some(lost) = known.filter(|it| it.is_back && !stored.is_back && stored.at < it.at) {
            return self.set_boundary(name, lost).await.map(|()| lost);
        }
        self.node.boundaries.lock().insert(name.clone(), stored);
        Ok(stored)
    }

    /// [`Store::add`](crate::store::Store::add) for a counter that was imported from `place`. It
    /// gives no value that the old table may give too.
    pub(super) async fn add(
        &self,
        counter: &Counter,
        count: i64,
        place: &str,
        table: Option<&SharedCounters>,
    ) -> Result<Option<i64>> {
        let (client, name) = (&self.client, &counter.namespace);
        loop {
            let boundary = self.restored_boundary(counter).await?;
            let verdict = match table {
                Some(table) => table.check_parted(name, place, &boundary).await,
                None => Ok(()),
            };
            let end = if boundary.is_back { boundary.at } else { u64::MAX };
            let last = end.min(counter.last + 1).wrapping_sub(1) as i64;
            let added = match verdict {
                Ok(()) => Ok(client.call(client.store().add(&counter.key, count, last)).await?),
                Err(refusal) => Err(refusal),
            };
            // An import that has moved the boundary meanwhile may not have seen this addition.
            if self.boundary(counter).await? != boundary {
                continue;
            }
            if boundary.is_back && matches!(added, Ok(None)) {
                refuse!(
                    Exhausted,
                    "`{name}` was handed back to {place}, which issues from {end} on, and {count} \
                     more IDs would reach that; draw from the table, or run `snowmint import` again"
                );
            }
            return added;
        }
    }
}

fn boundary_key(name: &str) -> String {
    format!("{IMPORTS}/{name}")
}
