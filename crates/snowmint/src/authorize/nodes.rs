//! A caller writes the heartbeats of its own nodes, and reads as much of others' as it may know.

use snowmint_core::Result;

use super::{Authorized, Owned, Request};
use crate::{
    ledger::{Stored, records::Heartbeat},
    store::Record,
};

impl Request<'_> {
    pub(super) fn show_node(&self, key: &str, record: Record) -> Result<Record> {
        let corrupt = |cause| self.ledger.client.corrupt(key, cause);
        let stored = serde_json::from_str(&record.body).unwrap_or_else(|_| Heartbeat::damaged(key));
        let heartbeat = self.covered_part(stored);
        Ok(Record { body: serde_json::to_string(&heartbeat).map_err(corrupt)?, ..record })
    }

    pub(super) async fn write_node(
        &self,
        key: &str,
        expected: Option<i64>,
        heartbeat: Heartbeat,
    ) -> Authorized<Option<i64>> {
        if self.own_node(key).await?.map(|stored| stored.version) != expected {
            return Ok(None);
        }
        let (record, owner) = (self.covered_part(heartbeat), Some(self.caller.id.clone()));
        Ok(self
            .ledger
            .client
            .write(key, expected, &Owned { record, owner, quota_entry: None, claimed_at: None })
            .await?)
    }

    pub(super) async fn delete_node(&self, key: &str) -> Authorized<()> {
        if self.own_node(key).await?.is_some() {
            self.ledger.client.delete(key).await?;
        }
        Ok(())
    }

    /// The heartbeat under `key`, if there is one. It is refused if it is another caller's. A
    /// damaged one names no owner, and its node must be able to write it anew.
    pub(super) async fn own_node(
        &self,
        key: &str,
    ) -> Authorized<Option<Stored<Option<Owned<Heartbeat>>>>> {
        let stored = self.ledger.client.read_each(&[key.to_owned()]).await?.pop().flatten();
        let heartbeat = stored.as_ref().and_then(|stored| stored.value.as_ref());
        self.caller.check(heartbeat.is_none_or(|heartbeat| self.owns(heartbeat)), || {
            format!("did not write `{key}`; after a change of the token's name, restart the node")
        })?;
        Ok(stored)
    }

    fn covered_part(&self, mut heartbeat: Heartbeat) -> Heartbeat {
        heartbeat.in_hand.retain(|name, _| self.caller.covers(name));
        let is_covered = |name| self.caller.covers(name);
        let events = std::mem::take(&mut heartbeat.events);
        let shown =
            events.iter().filter(|event| event["namespace"].as_str().is_none_or(is_covered));
        Heartbeat { events: shown.cloned().collect(), ..heartbeat }
    }
}
