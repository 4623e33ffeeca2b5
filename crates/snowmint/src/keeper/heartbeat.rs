//! Shows that the node is alive, and hears of the store's clock and of changed namespaces.

use std::{sync::Arc, time::Duration};

use futures_util::future::join;
use snowmint_core::{
    Error, ErrorKind, Result,
    rules::{EventKind, Notice},
};
use tokio::{sync::Notify, time::sleep};

use super::{busy::Busy, directory::Directory};
use crate::{
    backoff::Backoff,
    issuer::Drawn,
    ledger::{
        Generations, Ledger, OwnRecord, put_back,
        records::{Heartbeat, InHand},
    },
    lock::Mutex,
};

const INTERVAL: Duration = Duration::from_secs(2);
/// A heartbeat stays one small write however many namespaces a node has.
const NAMESPACES_TOLD: usize = 64;
const EVENTS_TOLD: usize = 8;

pub(super) struct Heartbeats {
    /// With a queue of its own, so that a busy node does not look dead.
    ledger: Ledger,
    generations: Arc<Generations>,
    directory: Arc<Directory>,
    drawn: Arc<Drawn>,
    /// Held for a whole beat, so that there is one at a time.
    state: tokio::sync::Mutex<State>,
    outage: Mutex<Option<Error>>,
    /// The version of the `tidy` record, when it is time to rewrite it.
    tidy_due: Mutex<Option<Option<i64>>>,
    has_beaten: Notify,
}

#[derive(Default)]
struct State {
    own: OwnRecord,
    beats: u64,
    /// The store's revision that every issuer has obeyed.
    revision: u64,
    /// How many changes of generation the node has put its namespaces back after.
    changes: u64,
    membership: Membership,
    busy: Busy,
}

#[derive(Default, PartialEq)]
enum Membership {
    /// A node that draws no IDs stays here, and so writes nothing.
    #[default]
    Outside,
    Joined,
    Left,
}

impl Heartbeats {
    pub fn new(
        ledger: &Ledger,
        generations: Arc<Generations>,
        directory: Arc<Directory>,
        drawn: Arc<Drawn>,
        revision: u64,
    ) -> Self {
        Self {
            ledger: ledger.with_own_queue(),
            generations,
            directory,
            drawn,
            state: State { revision, ..State::default() }.into(),
            outage: Mutex::default(),
            tidy_due: Mutex::default(),
            has_beaten: Notify::new(),
        }
    }

    /// Why the last beat failed, if it did.
    pub fn outage(&self) -> Option<Error> {
        self.outage.lock().clone()
    }

    /// Sends the first heartbeat, unless that was done.
    pub async fn join(&self) -> Result<()> {
        let mut state = self.state.lock().await;
        if state.membership == Membership::Outside {
            self.beat(&mut state).await?;
            state.membership = Membership::Joined;
        }
        Ok(())
    }

    pub async fn leave(&self) -> Result<()> {
        let mut state = self.state.lock().await;
        state.membership = Membership::Left;
        if state.beats > 0 { self.ledger.nodes.leave().await } else { Ok(()) }
    }

    /// Tidying goes through `main_ledger`, since a large fleet's records take long to read.
    pub async fn run(&self, main_ledger: &Ledger) {
        join(self.beat_at_intervals(), self.tidy_when_due(main_ledger)).await;
    }

    async fn beat_at_intervals(&self) {
        loop {
            sleep(INTERVAL).await;
            let mut backoff = Backoff::default();
            while !self.beat_if_joined().await {
                backoff.pause(&self.ledger.node).await;
            }
            self.has_beaten.notify_one();
        }
    }

    async fn tidy_when_due(&self, ledger: &Ledger) {
        loop {
            self.has_beaten.notified().await;
            let due = self.tidy_due.lock().take();
            if let Some(version) = due {
                // It only saves space, and another node will try in ten minutes.
                ledger.nodes.tidy(version).await.ok();
            }
        }
    }

    /// Returns whether all is well, or else tells of the outage once.
    async fn beat_if_joined(&self) -> bool {
        let mut state = self.state.lock().await;
        if state.membership != Membership::Joined {
            return true;
        }
        let outage = self.beat(&mut state).await.err();
        if let Err(replaced) = self.ledger.store().check_not_replaced() {
            self.directory.abandon(&replaced);
        }
        let last_outage = std::mem::replace(&mut *self.outage.lock(), outage.clone());
        let report = |kind, message| self.ledger.node.report(None, Notice::new(kind, message));
        match (&outage, last_outage) {
            (Some(outage), None) => report(
                EventKind::StoreFailing,
                format!("issuing from what is in hand, and trying again: {outage}"),
            ),
            (None, Some(_)) => report(EventKind::StoreRecovered, "the store answers again".into()),
            _ => {}
        }
        outage.is_none()
    }

    /// Beats, and if the store has changed, obeys and beats again to say so.
    async fn beat(&self, state: &mut State) -> Result<()> {
        let Self { ledger, directory, .. } = self;
        loop {
            let heartbeat = self.describe(state);
            state.beats += 1;
            let reply = ledger.nodes.beat(&mut state.own, &heartbeat).await?;
            if let Err(replaced) = ledger.check_identity(reply.identity.as_ref()) {
                // What is in hand was confirmed by a store that nobody asks any more.
                directory.abandon(&replaced);
                return Err(replaced);
            }
            *self.tidy_due.lock() = reply.tidy_due;
            let revision = reply.identity.map_or(0, |identity| identity.revision);
            let was_lost = std::mem::take(&mut state.own.was_lost);
            if was_lost || revision != state.revision {
                self.generations.doubt();
            }
            if was_lost {
                directory.issuers().iter().for_each(|issuer| issuer.doubt());
            }
            // While grants are refused, what is in hand must still obey an `advance` or a `retire`.
            let has_moved = match self.follow_generation(state).await {
                Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => return Err(outage),
                outcome => outcome,
            };
            if revision == state.revision && !matches!(has_moved, Ok(Some(_))) {
                return has_moved.map(drop);
            }
            directory.read_again(ledger, &directory.names()).await?;
            state.revision = revision;
            state.changes = has_moved.ok().flatten().unwrap_or(state.changes);
        }
    }

    /// After a recovery, puts back the changes to namespaces that this node knows and the store
    /// does not. Returns the new count of changes, if there was one.
    async fn follow_generation(&self, state: &State) -> Result<Option<u64>> {
        let (ledger, changes) = (self.generations.current().await?, self.generations.changes());
        if changes == state.changes {
            return Ok(None);
        }
        put_back(&ledger.with_own_queue(), &self.directory.entries()).await?;
        Ok(Some(changes))
    }

    fn describe(&self, state: &mut State) -> Heartbeat {
        let is_complete = Some(state.busy.update(self.drawn.take()));
        let mut issuers = self.directory.issuers_from(0, NAMESPACES_TOLD);
        issuers.extend_from_slice(state.busy.issuers());
        let healths = issuers.iter().filter_map(|issuer| issuer.health(None));
        let events = self.ledger.node.events(EVENTS_TOLD);
        Heartbeat {
            label: self.ledger.node.label.clone(),
            beats: state.beats,
            knows_generations: self.ledger.client.has_generations(),
            is_complete,
            revision: state.revision,
            in_hand: healths
                .filter(|health| !health.is_retired)
                .map(|h| {
                    (
                        h.name,
                        InHand {
                            ms: h.time_in_hand_ms,
                            ids: h.ids_in_hand,
                            issued: Some(h.issued),
                        },
                    )
                })
                .collect(),
            events: events.iter().filter_map(|event| serde_json::to_value(event).ok()).collect(),
        }
    }
}
