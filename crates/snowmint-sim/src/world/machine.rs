//! True time, and each machine's faulty idea of it.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use fastrand::Rng;
use parking_lot::Mutex;
use snowmint::{
    __private::{Reading, host::Host, time::to_micros},
    Result,
};
use tokio::time::Instant;

/// When every world begins: 2027-01-15T08:00:00Z.
pub const START_MS: i64 = 1_800_000_000_000;

pub(super) struct Time {
    origin: Instant,
    skipped_us: AtomicI64,
}

impl Time {
    pub fn start() -> Self {
        Self { origin: Instant::now(), skipped_us: AtomicI64::new(0) }
    }

    pub fn elapsed_us(&self) -> i64 {
        to_micros(self.origin.elapsed()) + self.skipped_us.load(Relaxed)
    }

    pub fn true_wall_us(&self) -> i64 {
        START_MS * 1000 + self.elapsed_us()
    }

    pub fn skip(&self, span_us: i64) {
        self.skipped_us.fetch_add(span_us, Relaxed);
    }
}

/// A host with a wall clock that can step, drift, stand still or give one wrong reading.
pub struct Machine {
    name: String,
    time: Arc<Time>,
    /// Elapsed time counts from a different moment on each machine.
    uptime_at_start_us: i64,
    state: Mutex<State>,
}

struct State {
    /// What the wall clock read when it was last set.
    set: Reading,
    /// The microseconds that it counts in a true millisecond.
    speed: i64,
    glitch_us: i64,
    last_fell_at_us: Option<i64>,
    address: Ipv4Addr,
    rng: Rng,
}

impl State {
    fn wall_us(&self, elapsed_us: i64) -> i64 {
        self.set.wall_us + (elapsed_us - self.set.elapsed_us) * self.speed / 1000
    }
}

impl Machine {
    pub(super) fn new(name: &str, time: Arc<Time>, mut rng: Rng) -> Self {
        let uptime_at_start_us = rng.i64(0..1 << 40);
        let state = State {
            set: Reading { wall_us: START_MS * 1000, elapsed_us: 0 },
            speed: 1000,
            glitch_us: 0,
            last_fell_at_us: None,
            address: Ipv4Addr::LOCALHOST,
            rng,
        };
        Self { name: name.to_owned(), time, uptime_at_start_us, state: Mutex::new(state) }
    }

    /// What the wall clock reads, in Unix milliseconds.
    pub fn now_ms(&self) -> i64 {
        self.state.lock().wall_us(self.time.elapsed_us()) / 1000
    }

    pub fn step_back(&self, span: Duration) {
        self.set_clock(|wall_us| wall_us - to_micros(span));
    }

    pub fn step_forward(&self, span: Duration) {
        self.set_clock(|wall_us| wall_us + to_micros(span));
    }

    /// Makes the clock count `per_mille` of true time. At 0 it stands still.
    pub fn run_at(&self, per_mille: i64) {
        self.set_clock(|wall_us| wall_us);
        self.state.lock().speed = per_mille;
    }

    /// Makes the next reading, and no other, wrong by `error_ms`.
    pub fn misread_once(&self, error_ms: i64) {
        self.state.lock().glitch_us = error_ms * 1000;
    }

    pub fn correct_clock(&self) {
        self.set_clock(|_| self.time.true_wall_us());
        let mut state = self.state.lock();
        (state.speed, state.glitch_us) = (1000, 0);
    }

    /// When the clock last read less than before, as time since the world began.
    pub fn last_fell_at(&self) -> Option<Duration> {
        self.state.lock().last_fell_at_us.map(|at_us| Duration::from_micros(at_us as u64))
    }

    pub fn set_address(&self, address: Ipv4Addr) {
        self.state.lock().address = address;
    }

    fn set_clock(&self, change: impl FnOnce(i64) -> i64) {
        let (mut state, elapsed_us) = (self.state.lock(), self.time.elapsed_us());
        let before_us = state.wall_us(elapsed_us);
        state.set = Reading { wall_us: change(before_us), elapsed_us };
        if state.set.wall_us < before_us {
            state.last_fell_at_us = Some(elapsed_us);
        }
    }
}

impl Host for Machine {
    fn clock(&self) -> Reading {
        let (mut state, elapsed_us) = (self.state.lock(), self.time.elapsed_us());
        let glitch_us = std::mem::take(&mut state.glitch_us);
        if glitch_us != 0 {
            state.last_fell_at_us = Some(elapsed_us);
        }
        let wall_us = state.wall_us(elapsed_us) + glitch_us;
        Reading { wall_us, elapsed_us: elapsed_us + self.uptime_at_start_us }
    }

    fn token(&self) -> Result<u128> {
        Ok(self.state.lock().rng.u128(..))
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn address(&self) -> Result<IpAddr> {
        Ok(self.state.lock().address.into())
    }
}
