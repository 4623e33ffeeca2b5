//! Tests of the Snowflake rules, a file for each, and the node that most of them drive.

mod fallback;
mod grant;
mod horizon;
mod pacer;
mod policy;
mod pool;
mod requests;
mod rollback;
mod sparse;
mod supply;

use Outcome::{Behind, Full, Ids, Refused, Store};

use crate::{
    Definition, ErrorKind, Layout,
    rules::{
        EventKind, Grant, OnExhaustion, OnRollback, Policy, Pool, Reading, Run, SequenceStart,
        SlotRequest, Stall, StoreRequest, Ticks, Vacancy,
    },
};

const MS: i64 = 1000;
/// The clock's tick when a test starts.
const T: u64 = 1_000_000;

/// Ticks of 1 ms, 8 workers and 16 IDs a tick.
fn layout() -> Layout {
    "time:41,worker:3,sequence:4".parse().unwrap()
}

fn pool() -> Pool {
    Pool::of(&Definition::snowflake(), &layout(), None).unwrap()
}

/// No borrowing, cache or random sequence, so that each test turns on only what it is about.
fn policy() -> Policy {
    Policy {
        worker_count: 1,
        reserve_us: 60_000 * MS,
        on_exhaustion: OnExhaustion::Wait,
        max_borrow_us: 3 * MS,
        max_lead_us: 100 * MS,
        on_rollback: OnRollback::Wait,
        sequence_start: SequenceStart::Zero,
        cache: 0,
        cache_refill_at: 0,
        cache_max_age_us: 5 * MS,
    }
}

/// The start of tick [`T`].
fn start() -> Reading {
    Reading { wall_us: layout().unix_us_of(T), elapsed_us: 7000 * MS }
}

fn vacancy(worker: u64, until: u64) -> Vacancy {
    Vacancy { worker, version: Some(1), until, was_pinned: false }
}

fn slot_request(pool: Pool) -> SlotRequest {
    let (held, is_crowded, is_for_rebind) = (Vec::new(), false, false);
    SlotRequest { pool, tick: T, floor: 0, last_start: T + 100, held, is_crowded, is_for_rebind }
}

/// A confirmed grant of `start..until`, whose token is its worker.
fn grant(worker: u64, start: u64, until: u64) -> Grant {
    let mut grant =
        Grant::unconfirmed(&slot_request(pool()), vacancy(worker, start), 0, worker.into());
    grant.confirm(2, until);
    grant
}

/// What a call for IDs gave, in a form that can be compared.
#[derive(Debug, PartialEq)]
enum Outcome {
    /// The first ID's tick and worker, and the sequences, which run on if the run leaves the tick.
    Ids(u64, u64, std::ops::Range<u64>),
    Store,
    /// The wait, in microseconds.
    Full(i64),
    /// How far the clock is behind, and the wait, in microseconds.
    Behind(i64, i64),
    Refused(ErrorKind),
}

impl Outcome {
    fn of(layout: &Layout, result: Result<Run, Stall>) -> Self {
        match result {
            Ok(Run { first, len }) => {
                let id = layout.decode(first);
                Ids(id.tick(), id.worker(), id.sequence()..id.sequence() + len)
            }
            Err(Stall::Store) => Store,
            Err(Stall::Full { wait_us }) => Full(wait_us),
            Err(Stall::Behind { by_us, wait_us }) => Behind(by_us, wait_us),
            Err(Stall::Refused(error)) => Refused(error.kind()),
        }
    }
}

/// A supply with a clock that the test moves. The test also plays the store.
struct Node {
    ticks: Ticks,
    now: Reading,
}

impl Node {
    fn new(policy: Policy) -> Self {
        Self::with(layout(), policy, pool(), true)
    }

    fn with(layout: Layout, policy: Policy, pool: Pool, reuses_workers: bool) -> Self {
        let now = start();
        Self {
            ticks: Ticks::new(layout, policy, pool, reuses_workers, now.elapsed_us, now, 1),
            now,
        }
    }

    /// A node that has been granted worker 2, up to `T + 10_000`.
    fn running(policy: Policy) -> Self {
        let mut node = Self::new(policy);
        node.acquire(2, 0);
        node
    }

    /// A running node that used up tick `T`, and whose clock then stepped back.
    fn rolled_back(policy: Policy, by_us: i64) -> Self {
        let mut node = Self::running(policy);
        assert_eq!(node.take(16), Ids(T, 2, 0..16));
        node.step(-by_us);
        node
    }

    /// Lets time pass.
    fn pass(&mut self, micros: i64) {
        self.now.elapsed_us += micros;
        self.step(micros);
    }

    /// Moves only the wall clock.
    fn step(&mut self, micros: i64) {
        self.now.wall_us += micros;
    }

    fn step_to(&mut self, tick: u64) {
        self.now.wall_us = self.ticks.layout().unix_us_of(tick);
    }

    fn take(&mut self, most: u64) -> Outcome {
        let result = self.ticks.take(self.now, most);
        Outcome::of(self.ticks.layout(), result)
    }

    /// Why the node is not ready, if it is not.
    fn stall(&mut self) -> Option<Outcome> {
        let stall = self.ticks.check_ready(self.now).err()?;
        Some(Outcome::of(self.ticks.layout(), Err(stall)))
    }

    fn request(&mut self) -> Option<StoreRequest> {
        self.ticks.next_request(self.now, self.now.wall_us)
    }

    #[track_caller]
    fn wanted_claim(&mut self) -> SlotRequest {
        match self.request() {
            Some(StoreRequest::Claim(request)) => request,
            other => panic!("expected a claim, and got {other:?}"),
        }
    }

    /// Answers the claim that is due with a slot that ends at `until`. The token is the worker.
    #[track_caller]
    fn offer(&mut self, worker: u64, until: u64) -> crate::Result<()> {
        let request = self.wanted_claim();
        self.ticks.begin_claim(&request, vacancy(worker, until), worker.into(), self.now)
    }

    /// Confirms the extension that is due, and returns its `until`.
    #[track_caller]
    fn extend(&mut self) -> u64 {
        match self.request() {
            Some(StoreRequest::Extend { grant, until }) => {
                self.ticks.confirm(grant.token, grant.version.unwrap() + 1, until, self.now);
                until
            }
            other => panic!("expected an extension, and got {other:?}"),
        }
    }

    #[track_caller]
    fn acquire(&mut self, worker: u64, until: u64) -> u64 {
        self.offer(worker, until).unwrap();
        self.extend()
    }

    /// Confirms the release that is due, and returns its worker and `until`.
    #[track_caller]
    fn release(&mut self) -> (u64, u64) {
        match self.request() {
            Some(StoreRequest::Release(grant)) => {
                self.ticks.released(grant.token);
                (grant.worker, grant.release_point())
            }
            other => panic!("expected a release, and got {other:?}"),
        }
    }

    fn events(&mut self) -> Vec<(EventKind, Option<i64>)> {
        self.ticks.take_notices().iter().map(|notice| (notice.kind, notice.size_us)).collect()
    }

    fn messages(&mut self) -> Vec<String> {
        self.ticks.take_notices().into_iter().map(|notice| notice.message).collect()
    }
}
