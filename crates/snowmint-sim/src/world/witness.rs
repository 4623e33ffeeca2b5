//! Works out, from one process's traffic alone, which IDs the store has confirmed to it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use snowmint::{
    __private::{DefinitionExt, store::Fence},
    Definition, Id,
};
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep_until},
};

use super::{
    Database,
    server::{Change, Server, Slot},
};

/// The ticks of one claim on one slot.
struct Grant {
    namespace: String,
    worker: u64,
    token: String,
    /// Where the slot's history ended when the claim landed.
    start: u64,
    /// The highest end whose reply reached the process.
    confirmed_until: u64,
    released_at: u64,
}

pub(super) struct Witness {
    pub database: Arc<Database>,
    grants: Mutex<Vec<Grant>>,
    /// For each namespace, the first and last value of each range whose reply arrived.
    ranges: Mutex<BTreeMap<String, BTreeMap<u64, u64>>>,
}

/// The namespace and worker, if `key` is a slot's.
fn slot_of(key: &str) -> Option<(&str, u64)> {
    let (namespace, worker) = key.strip_prefix("slots/")?.split_once('/')?;
    Some((namespace, worker.parse().ok()?))
}

impl Witness {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, grants: Mutex::default(), ranges: Mutex::default() }
    }

    /// A request reaches the store.
    pub fn arrive(&self, server: &Server, change: &Change, fence: Option<&Fence>) -> Option<i64> {
        let Change::Write { key, body, .. } = change else { return server.apply(change, fence) };
        let Some((namespace, worker)) = slot_of(key) else { return server.apply(change, fence) };
        let before = server.slot(key);
        let version = server.apply(change, fence);
        let branch = match version {
            Some(_) => self.note_write(namespace, worker, before, Slot::parse(body)),
            None => "slot-write-lost-a-race",
        };
        self.database.reach(branch, 1);
        version
    }

    /// A request reaches the store after `delay`, whatever has become of its sender.
    pub fn arrive_after(
        self: &Arc<Self>,
        delay: Duration,
        change: &Change,
        fence: Option<Fence>,
    ) -> JoinHandle<Option<i64>> {
        let (witness, change) = (self.clone(), change.clone());
        let sent_to = self.database.primary();
        let arrival = Instant::now() + delay;
        let mut last_arrival = self.database.last_arrival.lock();
        *last_arrival = arrival.max(*last_arrival);
        tokio::spawn(async move {
            sleep_until(arrival).await;
            // After a fail-over, half of those on their way still reach the old server.
            let mut server = witness.database.primary();
            if server.lineage != sent_to.lineage && delay.as_millis().is_multiple_of(2) {
                witness.database.reach("late-request-reached-the-old-server", 1);
                server = sent_to;
            }
            let reply = witness.arrive(&server, &change, fence.as_ref());
            let Change::Write { key, .. } = &change else { return reply };
            let branch = match reply {
                Some(_) if slot_of(key).is_some() => "late-slot-write-landed",
                None if slot_of(key).is_some() => "late-slot-write-refused",

                _ => return reply,
            };
            witness.database.reach(branch, 1);
            reply
        })
    }

    fn note_write(&self, namespace: &str, worker: u64, before: Slot, after: Slot) -> &'static str {
        let mut grants = self.grants.lock();
        let was_held = before.holder.is_some();
        let Some(holder) = after.holder else {
            let token = before.holder.map(|holder| holder.token);
            let grant = grants.iter_mut().find(|grant| Some(&grant.token) == token.as_ref());
            return grant.map_or("release-of-a-claim-that-never-landed", |grant| {
                grant.released_at = after.until;
                "release"
            });
        };
        match grants.iter().find(|grant| grant.token == holder.token) {
            Some(grant) if grant.confirmed_until < before.until => "write-over-an-unconfirmed-one",
            Some(_) => "extension",
            None => {
                grants.push(Grant {
                    namespace: namespace.to_owned(),
                    worker,
                    token: holder.token,
                    start: before.until,
                    confirmed_until: 0,
                    released_at: u64::MAX,
                });
                if was_held { "claim-from-a-silent-holder" } else { "claim" }
            }
        }
    }

    /// The reply to a change that took effect reaches the process.
    pub fn confirm(&self, change: &Change, reply: i64) {
        match change {
            Change::Write { key, body, .. } if slot_of(key).is_some() => {
                let Slot { until, holder: Some(holder) } = Slot::parse(body) else { return };
                let mut grants = self.grants.lock();
                if let Some(grant) = grants.iter_mut().find(|grant| grant.token == holder.token) {
                    grant.confirmed_until = grant.confirmed_until.max(until);
                }
            }
            Change::Add { key, count, ceiling } => {
                // A recovery's skip grants nothing. Its ceiling is its own end, not the last ID.
                let is_skip = reply == *ceiling && !(*ceiling as u64 + 1).is_power_of_two();
                if let Some(namespace) = key.strip_prefix("ids/").filter(|_| !is_skip) {
                    let mut ranges = self.ranges.lock();
                    let ranges = ranges.entry(namespace.to_owned()).or_default();
                    ranges.insert((reply - (count - 1)) as u64, reply as u64);
                }
            }
            _ => {}
        }
    }

    pub fn has_confirmed(&self, namespace: &str, definition: &Definition, id: Id) -> bool {
        let Some(layout) = definition.layout() else { return self.holds(namespace, id.as_u64()) };
        let parts = layout.decode(id);
        let (tick, worker) = (parts.tick(), parts.worker());
        if definition.is_fallback_id(id) {
            return self.holds(namespace, tick * layout.ids_per_tick() + parts.sequence());
        }
        self.grants.lock().iter().rev().any(|grant| {
            let ticks = grant.start..grant.confirmed_until.min(grant.released_at);
            grant.worker == worker && ticks.contains(&tick) && grant.namespace == namespace
        })
    }

    fn holds(&self, namespace: &str, value: u64) -> bool {
        let ranges = self.ranges.lock();
        let below = ranges.get(namespace).and_then(|ranges| ranges.range(..=value).next_back());
        below.is_some_and(|(_, &last)| value <= last)
    }
}
