//! Shows that the node is alive, and hears of the store's clock and of changed namespaces.

use std::time::Duration;

use futures_util::future::join;
use parking_lot::Mutex;
use snowmint_core::{
    Error, ErrorKind, Result,
    rules::{EventKind, Notice},
};
use tokio::{sync::Notify, time::sleep};

use super::{Backoff, Keeper};
use crate::ledger::{Heartbeat, InHand, OwnRecord};

const INTERVAL: Duration = Duration::from_secs(2);
/// A heartbeat stays one small write however many namespaces a node has.
const NAMESPACES_TOLD: usize = 64;
const EVENTS_TOLD: usize = 8;

/// The node's standing in the store.
pub(super) struct Presence {
    /// Held for a whole beat, so that there is one at a time.
    beating: tokio::sync::Mutex<Beating>,
    outage: Mutex<Option<Error>>,
    /// The version of the `tidy` record, when it is time to rewrite it.
    tidy_due: Mutex<Option<Option<i64>>>,
    tidy_bell: Notify,
}

#[derive(Default)]
struct Beating {
    own: OwnRecord,
    beats: u64,
    /// The store's revision that every source has obeyed.
    revision: u64,
    has_joined: bool,
    has_left: bool,
}

impl Presence {
    pub fn new(revision: u64) -> Self {
        Self {
            beating: Beating { revision, ..Beating::default() }.into(),
            outage: Mutex::default(),
            tidy_due: Mutex::default(),
            tidy_bell: Notify::new(),
        }
    }

    /// Why the last beat failed, if it did.
    pub fn outage(&self) -> Option<Error> {
        self.outage.lock().clone()
    }
}

impl Keeper {
    /// Sends the first heartbeat. A node that draws no IDs never does, and so writes nothing.
    pub(super) async fn join(&self) -> Result<()> {
        let mut beating = self.presence.beating.lock().await;
        if !beating.has_joined {
            self.beat(&mut beating).await?;
            beating.has_joined = true;
        }
        Ok(())
    }

    pub(super) async fn leave(&self) -> Result<()> {
        let mut beating = self.presence.beating.lock().await;
        beating.has_left = true;
        if beating.beats > 0 { self.ledger.leave().await } else { Ok(()) }
    }

    pub(super) async fn keep_beating(&self) {
        join(self.beat_at_intervals(), self.tidy_when_due()).await;
    }

    async fn beat_at_intervals(&self) {
        loop {
            sleep(INTERVAL).await;
            let mut backoff = Backoff::default();
            while !self.beat_if_joined().await {
                backoff.pause(&self.node).await;
            }
            self.presence.tidy_bell.notify_one();
        }
    }

    /// Apart from the beats, since a large fleet's records take long to read.
    async fn tidy_when_due(&self) {
        loop {
            self.presence.tidy_bell.notified().await;
            let due = self.presence.tidy_due.lock().take();
            if let Some(version) = due {
                // It only saves space, and another node will try in ten minutes.
                self.ledger.tidy(version).await.ok();
            }
        }
    }

    /// Returns whether all is well, or else tells of the outage once.
    async fn beat_if_joined(&self) -> bool {
        let mut beating = self.presence.beating.lock().await;
        if !beating.has_joined {
            return true;
        }
        let outage = self.beat(&mut beating).await.err();
        let last_outage = std::mem::replace(&mut *self.presence.outage.lock(), outage.clone());
        let news = match (&outage, last_outage) {
            (Some(outage), None) => Some(Notice::new(
                EventKind::StoreFailing,
                format!("issuing from what is in hand, and trying again: {outage}"),
            )),
            (None, Some(_)) => {
                Some(Notice::new(EventKind::StoreRecovered, "the store answers again"))
            }
            _ => None,
        };
        self.node.record(self.node.now(), None, news);
        outage.is_none()
    }

    /// Beats, and if the store has changed, obeys and beats again to say so.
    async fn beat(&self, beating: &mut Beating) -> Result<()> {
        while !beating.has_left {
            let heartbeat = self.describe(beating);
            beating.beats += 1;
            let pulse = self.ledger.beat(&mut beating.own, &heartbeat).await?;
            if let Err(replaced) = self.ledger.check_identity(pulse.identity.as_ref()) {
                // What is in hand was confirmed by a store that nobody asks any more.
                for source in self.directory.end(replaced.clone()) {
                    source.abandon(replaced.clone());
                }
                return Err(replaced);
            }
            if std::mem::take(&mut beating.own.was_lost) {
                self.doubt_everything();
            }
            *self.presence.tidy_due.lock() = pulse.tidy_due;
            let revision = pulse.identity.map_or(0, |identity| identity.revision);
            if revision == beating.revision {
                break;
            }
            self.read_again(&self.directory.names()).await?;
            beating.revision = revision;
        }
        Ok(())
    }

    pub(super) async fn read_again(&self, names: &[String]) -> Result<()> {
        for (name, entry) in names.iter().zip(self.ledger.namespaces_at_once(names).await?) {
            match (entry, self.directory.source(name)) {
                (Ok(entry), _) => self.directory.learn(&entry),
                (Err(outage), _) if outage.kind() == ErrorKind::StoreUnavailable => {
                    return Err(outage);
                }
                // It may have been retired or advanced, for all that this node can tell.
                (Err(_), Some(source)) => source.suspend(),
                (Err(_), None) => {}
            }
        }
        Ok(())
    }

    fn doubt_everything(&self) {
        for source in self.directory.sources_from(0, usize::MAX) {
            source.with_hand(|hand| {
                hand.state.supply.doubt();
                hand.call_keeper_if_due();
            });
        }
    }

    fn describe(&self, beating: &Beating) -> Heartbeat {
        let sources = self.directory.sources_from(0, NAMESPACES_TOLD);
        let healths = sources.iter().filter_map(|source| source.health(None));
        let events = self.node.events(EVENTS_TOLD);
        Heartbeat {
            label: self.node.label.clone(),
            beats: beating.beats,
            revision: beating.revision,
            in_hand: healths
                .filter(|health| !health.is_retired)
                .map(|h| (h.name, InHand { ms: h.time_in_hand_ms, ids: h.ids_in_hand }))
                .collect(),
            events: events.iter().filter_map(|event| serde_json::to_value(event).ok()).collect(),
        }
    }
}
