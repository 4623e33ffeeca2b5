//! A guest writes the heartbeats of its own nodes, and reads as much of others' as it may know.

use std::collections::BTreeSet;

use snowmint_core::Result;

use super::{Denial, Key, Stamped, Verdict, Visit};
use crate::{
    ledger::{Heartbeat, line::Stored, nodes::is_live, records::node_key},
    store::Record,
};

impl Visit<'_> {
    pub(super) fn show_node(&self, key: &str, record: Record) -> Result<Record> {
        let corrupt = |cause| self.line.corrupt(key, cause);
        let heartbeat = self.covered_part(serde_json::from_str(&record.body).map_err(corrupt)?);
        Ok(Record { body: serde_json::to_string(&heartbeat).map_err(corrupt)?, ..record })
    }

    pub(super) async fn write_node(
        &self,
        key: &str,
        expected: Option<i64>,
        heartbeat: Heartbeat,
    ) -> Verdict<Option<i64>> {
        if self.own_node(key).await?.map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let (record, owner) = (self.covered_part(heartbeat), Some(self.guest.id.clone()));
        Ok(self.line.write(key, expected, &Stamped { record, owner, seat: None }).await?)
    }

    pub(super) async fn delete_node(&self, key: &str) -> Verdict<()> {
        let Key::Node = Key::parse(key)? else { return Err(Denial::of_key(key)) };
        if self.own_node(key).await?.is_some() {
            self.line.delete(key).await?;
        }
        Ok(())
    }

    /// The heartbeat under `key`, if there is one. It is refused unless it is the guest's.
    pub(super) async fn own_node(&self, key: &str) -> Verdict<Option<Stored<Stamped<Heartbeat>>>> {
        let stored = self.line.read_one(key).await?;
        self.guest.check(stored.as_ref().is_none_or(|stored| self.owns(&stored.value)), || {
            format!("did not write `{key}`; after a change of the token's name, restart the node")
        })?;
        Ok(stored)
    }

    /// Those of the nodes that are alive.
    pub(super) async fn live<'n>(&self, ids: BTreeSet<&'n str>) -> Result<BTreeSet<&'n str>> {
        if ids.is_empty() {
            return Ok(ids);
        }
        let keys: Vec<_> = ids.iter().map(|id| node_key(id)).collect();
        let nodes = self.line.read::<Heartbeat>(&keys).await?;
        let now_ms = self.line.now_ms().await?;
        let is_alive = |node: &Option<_>| node.as_ref().is_some_and(|node| is_live(node, now_ms));
        Ok(ids
            .into_iter()
            .zip(nodes)
            .filter(|(_, node)| is_alive(node))
            .map(|(id, _)| id)
            .collect())
    }

    fn covered_part(&self, mut heartbeat: Heartbeat) -> Heartbeat {
        heartbeat.in_hand.retain(|name, _| self.guest.covers(name));
        let is_covered = |name| self.guest.covers(name);
        let events = std::mem::take(&mut heartbeat.events);
        let shown =
            events.iter().filter(|event| event["namespace"].as_str().is_none_or(is_covered));
        Heartbeat { events: shown.cloned().collect(), ..heartbeat }
    }
}
