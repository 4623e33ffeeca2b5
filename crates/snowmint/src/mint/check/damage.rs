//! Slots and heartbeats that cannot be read. Nodes pass them over, so only this tells of them.

use snowmint_core::Result;

use crate::{
    Finding,
    Severity::Warning,
    Status,
    ledger::{Ledger, records::slot_key},
};

pub(super) async fn of_heartbeats(ledger: &Ledger) -> Result<Vec<Finding>> {
    let repair = "a running node writes it anew, and a dead one's is removed within 20 minutes; \
                  find out what else writes to the store";
    let keys = ledger.nodes.damaged().await?;
    Ok(keys.iter().map(|key| finding("heartbeat", key, repair)).collect())
}

pub(super) fn of_slots(status: &Status) -> Vec<Finding> {
    let name = &status.namespace.name;
    let repair = "no node takes that worker, so IDs stay unique. Never delete the record, or restore \
                  an older one. To use the worker again, stop its last holder and write \
                  {\"until\":TICK,\"pinned\":false}, with a tick above all that it has issued";
    let damaged = status.slots.iter().filter(|slot| slot.is_damaged);
    damaged
        .map(|it| finding(&format!("{name}: slot"), &slot_key(name, it.worker), repair))
        .collect()
}

fn finding(subject: &str, key: &str, repair: &str) -> Finding {
    Finding::ok(subject, format!("record `{key}` cannot be read")).flag_if(true, Warning, repair)
}
