//! One process's connection to the store, and all that a network can do to a call.

use std::{future::pending, sync::Arc, time::Duration};

use async_trait::async_trait;
use fastrand::Rng;
use parking_lot::Mutex;
use snowmint::{
    __private::{
        error,
        store::{Fence, Lineage, Record, Store},
    },
    Finding, Result,
};
use tokio::{sync::Notify, time::sleep};

use super::{
    Database,
    server::{Change, Server},
    witness::Witness,
};

/// What happens to every call, until the weather changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weather {
    Clear,
    /// This percentage of calls meets some [`Fate`].
    Flaky(u8),
    /// The store is down, and calls fail at once.
    Refusing,
    /// The network is parted, and calls vanish.
    Silent,
    /// The process is stopped: nothing leaves it or reaches it.
    Frozen,
    /// The process is gone. What it had sent may still arrive.
    Dead,
}

/// What happens to one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    OnTime,
    Refused,
    RequestLost,
    /// The store commits, and nothing comes back.
    ReplyLost,
    /// The store commits, and the connection breaks.
    CutAfterCommit,
    /// It arrives this much later, even if its sender has given up or died.
    RequestLate(Duration),
    ReplyLate(Duration),
    /// It is answered, and a copy arrives this much later.
    Echoed(Duration),
    /// It arrives twice, and the reply is the copy's.
    Resent,
}

impl Fate {
    fn any(rng: &mut Rng) -> Self {
        let longest_ms = [20, 3_000, 20_000][rng.usize(..3)];
        let delay = Duration::from_millis(rng.u64(1..longest_ms));
        match rng.u8(..9) {
            0 => Self::Refused,
            1 => Self::RequestLost,
            2 => Self::ReplyLost,
            3 => Self::CutAfterCommit,
            4 | 5 => Self::RequestLate(delay),
            6 => Self::ReplyLate(delay),
            7 => Self::Echoed(delay),
            _ => Self::Resent,
        }
    }
}

/// What a process has asked of the store.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub calls: u64,
    pub slots_read: u64,
    pub slot_writes: u64,
    /// Additions to a counter.
    pub additions: u64,
}

/// Clones are the same connection.
#[derive(Clone)]
pub struct Link {
    pub(super) witness: Arc<Witness>,
    state: Arc<Mutex<State>>,
    weather_changed: Arc<Notify>,
    fence: Option<Fence>,
}

struct State {
    weather: Weather,
    round_trip: Duration,
    next_reservation: Option<Fate>,
    /// The next raise is confirmed by some other server.
    misroutes_raise: bool,
    traffic: Traffic,
    rng: Rng,
}

impl Link {
    pub(super) fn new(database: Arc<Database>, rng: Rng) -> Self {
        let state = State {
            weather: Weather::Clear,
            round_trip: Duration::from_millis(1),
            next_reservation: None,
            misroutes_raise: false,
            traffic: Traffic::default(),
            rng,
        };
        let witness = Arc::new(Witness::new(database));
        Self {
            witness,
            state: Arc::new(Mutex::new(state)),
            weather_changed: Arc::default(),
            fence: None,
        }
    }

    pub fn weather(&self) -> Weather {
        self.state.lock().weather
    }

    pub fn set_weather(&self, weather: Weather) {
        self.state.lock().weather = weather;
        self.weather_changed.notify_waiters();
    }

    /// How long a call takes when all is well. It starts at 1 ms.
    pub fn set_round_trip(&self, round_trip: Duration) {
        self.state.lock().round_trip = round_trip;
    }

    /// Decides the fate of the next write to a slot or addition to a counter.
    pub fn doom_next_reservation(&self, fate: Fate) {
        self.state.lock().next_reservation = Some(fate);
    }

    pub fn misroute_next_raise(&self) {
        self.state.lock().misroutes_raise = true;
    }

    pub fn traffic(&self) -> Traffic {
        self.state.lock().traffic
    }

    fn database(&self) -> &Database {
        &self.witness.database
    }

    async fn thawed(&self) {
        while self.weather() == Weather::Frozen {
            self.weather_changed.notified().await;
        }
    }

    /// Sends a call off. It returns only with a fate that lets the request arrive.
    async fn send(&self, is_reservation: bool) -> Result<Fate> {
        self.thawed().await;
        let fate = {
            let state = &mut *self.state.lock();
            state.traffic.calls += 1;
            let doom = state.next_reservation.take_if(|_| is_reservation);
            doom.unwrap_or_else(|| match state.weather {
                Weather::Refusing | Weather::Dead => Fate::Refused,
                Weather::Silent => Fate::RequestLost,
                Weather::Flaky(share) if state.rng.u8(..100) < share => Fate::any(&mut state.rng),
                _ => Fate::OnTime,
            })
        };
        match fate {
            Fate::Refused => Err(error!(StoreUnavailable, "the store refused the connection")),
            Fate::RequestLost => pending().await,
            fate => Ok(fate),
        }
    }

    /// Carries the reply back.
    async fn receive(&self, fate: Fate) -> Result<()> {
        let delay = match fate {
            Fate::ReplyLost => pending().await,
            Fate::ReplyLate(delay) => delay,
            _ => self.state.lock().round_trip,
        };
        if !delay.is_zero() {
            sleep(delay).await;
        }
        self.thawed().await;
        if fate == Fate::CutAfterCommit || self.weather() == Weather::Dead {
            return Err(error!(StoreUnavailable, "the connection to the store broke"));
        }
        Ok(())
    }

    async fn ask<T>(&self, answer: impl Future<Output = Result<T>>) -> Result<T> {
        let fate = self.send(false).await?;
        if let Fate::RequestLate(delay) = fate {
            sleep(delay).await;
        }
        let answer = answer.await;
        self.receive(fate).await.and(answer)
    }

    /// The primary, if the fence holds there.
    fn checked_server(&self) -> Result<Arc<Server>> {
        let server = Some(self.database().primary()).filter(|it| it.holds(self.fence.as_ref()));
        server.ok_or_else(|| {
            error!(StoreUnavailable, "the store's lineage or generation has changed")
        })
    }

    async fn change(&self, change: Change, is_reservation: bool) -> Result<Option<i64>> {
        let fate = self.send(is_reservation).await?;
        let arrive =
            || self.witness.arrive(&self.database().primary(), &change, self.fence.as_ref());
        let reply = match fate {
            Fate::RequestLate(delay) => {
                self.witness.arrive_after(delay, &change, self.fence.clone()).await.ok().flatten()
            }
            Fate::Echoed(delay) => {
                drop(self.witness.arrive_after(delay, &change, self.fence.clone()));
                arrive()
            }
            Fate::Resent => {
                arrive();
                arrive()
            }
            _ => arrive(),
        };
        if reply.is_some() && matches!(fate, Fate::ReplyLost | Fate::CutAfterCommit) {
            let is_range = matches!(change, Change::Add { .. });
            self.database().reach(if is_range { "range-abandoned" } else { "write-unanswered" }, 1);
        }
        self.receive(fate).await?;
        Ok(reply.inspect(|&reply| self.witness.confirm(&change, reply)))
    }
}

fn is_slot(key: &str) -> bool {
    key.starts_with("slots/")
}

#[async_trait]
impl Store for Link {
    async fn prepare(&self) -> Result<()> {
        self.ask(async { Ok(()) }).await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        let slots = keys.iter().filter(|key| is_slot(key)).count() as u64;
        self.state.lock().traffic.slots_read += slots;
        self.ask(async { self.checked_server()?.store.read(keys).await }).await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        self.state.lock().traffic.slot_writes += u64::from(is_slot(key));
        let write = Change::Write { key: key.to_owned(), expected, body: body.to_owned() };
        self.change(write, is_slot(key)).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.change(Change::Delete { key: key.to_owned() }, false).await.map(drop)
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.ask(async { self.database().primary().store.list(folder).await }).await
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        self.state.lock().traffic.additions += 1;
        self.change(Change::Add { key: counter.to_owned(), count, ceiling }, true).await
    }

    /// Each change of a batch is a call with a fate of its own.
    fn max_batch(&self) -> usize {
        1024
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        if std::mem::take(&mut self.state.lock().misroutes_raise) {
            return Ok(());
        }
        self.change(Change::Raise { key: counter.to_owned(), value }, false).await.map(drop)
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.ask(async { Ok(self.checked_server()?.counter(counter)) }).await
    }

    async fn list_counters(&self, folder: &str, after: &str) -> Result<Vec<(String, i64)>> {
        self.ask(async { self.database().primary().store.list_counters(folder, after).await }).await
    }

    async fn now_ms(&self) -> Result<i64> {
        self.ask(async { self.database().primary().store.now_ms().await }).await
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.ask(async { Ok(Some(self.database().primary().lineage.clone())) }).await
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        Some(Arc::new(Self { fence: Some(fence), ..Self::clone(&self) }))
    }

    fn shares_clock(&self) -> bool {
        self.database().is_local()
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        self.ask(async { Ok(Vec::new()) }).await
    }

    fn address(&self) -> String {
        "sim:".to_owned()
    }
}
