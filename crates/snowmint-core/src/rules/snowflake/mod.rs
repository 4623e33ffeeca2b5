//! A Snowflake namespace's supply on one node: its grants, its ID time and the IDs in hand.
//!
//! Invariant: every ID given out was cut from a confirmed grant or a confirmed range of the
//! fallback counter, and its tick is not below the namespace's floor.
//!
//! *ID time* is the time written in the latest IDs, and the *lead* is how far that is ahead of the
//! clock. `grant` says which ticks may be used and `pacer` when. `requests` keeps the grants topped
//! up, `rollback` acts when the clock falls behind, and `sparse` is the short way for single calls.

mod fallback;
mod grant;
mod horizon;
mod pacer;
mod policy;
mod pool;
mod requests;
mod rollback;
mod sparse;
#[cfg(test)]
mod tests;

pub use grant::Grant;
use grant::{Grants, Role};
pub use horizon::{DEFAULT_HORIZON_US, Horizon};
use pacer::Pacer;
pub use policy::{OnExhaustion, OnRollback, Policy, SequenceStart};
pub use pool::{Pool, SlotRequest, Vacancy};
pub use requests::StoreRequest;
use rollback::Mode;
pub use sparse::{BUSY_CALLS, Sparse};

use super::{Notice, Reading, Run, SECOND_US, Stall, ring::Ring};
use crate::Layout;

/// Callers draw from a run without reading the clock. Runs are recalled at least this often, even
/// if their IDs are still fresh, so that a clock fault is noticed.
const CLOCK_CHECK_INTERVAL_US: i64 = SECOND_US;

/// Cuts runs of Snowflake IDs out of confirmed grants.
#[derive(Debug)]
pub struct Ticks {
    layout: Layout,
    policy: Policy,
    pool: Pool,
    grants: Grants,
    pacer: Pacer,
    /// The rest of the current tick, and in cached mode the ticks prepared after it.
    ring: Ring,
    mode: Mode,
    /// The lowest tick that may be issued, which `advance` raises.
    floor: u64,
    /// The lowest tick that a new grant may start at, which a recovery raises.
    claim_floor: u64,
    /// `None` if the store keeps no generations.
    horizon: Option<Horizon>,
    /// Just past the highest tick ever cut.
    cut_until: u64,
    started_at_us: i64,
    /// The `until` of each slot that a rebind gave up. It is unusable until the clock nears it.
    abandoned: Vec<u64>,
    /// Whether a released worker can be claimed again. If not, each change of worker uses one up.
    reuses_workers: bool,
    /// The clock's offset from elapsed time at the last rebind, until the clock returns.
    rebound_at_offset_us: Option<i64>,
    /// Whether [`Self::start_after`] has been called.
    has_checked_start: bool,
    /// What the clock last showed, to this node or to one before it.
    latest_wall_us: i64,
    /// The ID time while the clock is behind it for having stepped back.
    masked_time_us: Option<i64>,
    /// Whether another node won the last slot that this one tried to claim.
    has_lost_a_race: bool,
    has_warned_of_end: bool,
    notices: Vec<Notice>,
}

impl Ticks {
    /// A supply with no grant yet, on a node that started at elapsed time `started_at_us`.
    pub fn new(
        layout: Layout,
        policy: Policy,
        pool: Pool,
        reuses_workers: bool,
        started_at_us: i64,
        now: Reading,
        seed: u64,
    ) -> Self {
        Self {
            ring: Ring::new(layout.stride()),
            layout,
            policy,
            pool,
            grants: Grants::default(),
            pacer: Pacer::new(now, seed),
            mode: Mode::Normal,
            floor: 0,
            claim_floor: 0,
            horizon: None,
            cut_until: 0,
            started_at_us,
            abandoned: Vec::new(),
            reuses_workers,
            rebound_at_offset_us: None,
            has_checked_start: false,
            latest_wall_us: now.wall_us,
            masked_time_us: None,
            has_lost_a_race: false,
            has_warned_of_end: false,
            notices: Vec::new(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Up to `most` IDs. They are above all that went before, except across a rebind or a fallback,
    /// or a change of worker in a layout that puts the worker above the time.
    pub fn take(&mut self, now: Reading, most: u64) -> Result<Run, Stall> {
        self.drop_stale(now);
        if self.ring.len() == 0 {
            self.skip_to_first_grant(now);
        }
        self.check_clock(now)?;
        let run = if let Mode::Fallback(fallback) = &mut self.mode {
            fallback.take(&self.layout, most)?
        } else {
            if self.ring.len() == 0 {
                self.cut(now)?;
            }
            self.ring.take(most).ok_or(Stall::Store)?
        };
        debug_assert!(self.layout.decode(run.first).tick() >= self.floor, "{run:?} from {self:?}");
        Ok(run)
    }

    /// Returns the unused end of the last run. Nothing else may be called in between.
    pub fn give_back(&mut self, unused: Run) {
        match &mut self.mode {
            Mode::Fallback(fallback) => fallback.give_back(&self.layout, unused),
            _ => self.ring.push_front(unused),
        }
    }

    fn cut(&mut self, now: Reading) -> Result<(), Stall> {
        let run = self.pacer.cut(&self.layout, &self.policy, &mut self.grants, now)?;
        self.cut_until = self.cut_until.max(self.layout.decode(run.first).tick() + 1);
        self.ring.push_back(run);
        Ok(())
    }

    /// A grant starts ahead of the clock if the slot's last holder had reserved that far. The node
    /// then starts there, with a lead, so that callers need not wait for the clock.
    fn skip_to_first_grant(&mut self, now: Reading) {
        let next = self.pacer.next_tick(&self.layout, now);
        if let Some(first) = self.grants.first_from(next).filter(|&first| first > next) {
            self.pacer.skip_to(&self.layout, first);
        }
    }

    /// The wall time from which `id` is too old to issue.
    fn stale_from_us(&self, id: u64) -> i64 {
        let max_age_us = if self.policy.cache > 0 { self.policy.cache_max_age_us } else { 0 };
        let id_time_us = self.layout.unix_us_of(self.layout.decode(id).tick());
        id_time_us + max_age_us.max(self.layout.tick_us())
    }

    fn drop_stale(&mut self, now: Reading) {
        self.drop_while(|ticks, id| ticks.stale_from_us(id) <= now.wall_us);
    }

    /// Drops IDs from the front, the rest of one worker's tick at a time.
    fn drop_while(&mut self, should_drop: impl Fn(&Self, u64) -> bool) {
        while let Some(front) = self.ring.front().filter(|front| should_drop(self, front.first)) {
            let sequence = self.layout.decode(front.first).sequence();
            self.ring.take(self.layout.ids_per_tick() - sequence);
            if self.ring.len() == 0 {
                self.pacer.note_dropped(sequence);
            }
        }
    }

    /// The elapsed time at which a run that was just taken must be recalled.
    pub fn expiry_us(&self, run: Run, now: Reading) -> i64 {
        let fresh_for_us = match self.mode {
            Mode::Fallback(_) => CLOCK_CHECK_INTERVAL_US,
            _ => self.stale_from_us(run.first) - now.wall_us,
        };
        now.elapsed_us + fresh_for_us.min(CLOCK_CHECK_INTERVAL_US)
    }

    /// Whether the cache is due to be topped up, and the pace allows another tick.
    pub fn is_cache_low(&self, now: Reading) -> bool {
        self.policy.cache > 0
            && self.ring.len() <= self.policy.cache_refill_at
            && !self.is_on_fallback()
            && self.pacer.has_room(&self.layout, &self.policy, now)
    }

    /// Prepares IDs ahead, as far as the cache's size, the grants and the pace allow.
    pub fn fill_cache(&mut self, now: Reading) {
        self.drop_stale(now);
        if self.check_clock(now).is_ok() && !self.is_on_fallback() {
            while self.ring.len() < self.policy.cache && self.cut(now).is_ok() {}
        }
    }

    /// Issues nothing below `tick` from now on.
    pub fn raise_floor(&mut self, tick: u64) {
        if tick <= self.floor {
            return;
        }
        self.floor = tick;
        self.drop_while(|ticks, id| ticks.layout.decode(id).tick() < tick);
        self.pacer.skip_to(&self.layout, tick);
        if let Mode::Fallback(fallback) = &mut self.mode {
            fallback.raise_floor(&self.layout, tick);
        }
    }

    /// Just past the time of the highest tick that was ever drawn, or 0.
    pub fn drawn_until_us(&self) -> i64 {
        if self.cut_until == 0 { 0 } else { self.layout.unix_us_of(self.cut_until) }
    }

    /// The store is in another generation, in which no grant may start below `floor_us`.
    ///
    /// What was granted is still this node's, but after a loss only below that floor. Its slots' versions mean nothing now, so
    /// they are neither extended nor released, and others are claimed.
    pub fn enter_generation(&mut self, floor_us: i64, follows_a_loss: bool) {
        if floor_us > 0 {
            self.claim_floor = self.claim_floor.max(self.first_tick_above(floor_us));
        }
        self.grants.detach_all(if follows_a_loss { self.claim_floor } else { u64::MAX });
    }

    /// The first tick that no grant up to `limit_us` has. The two more let a grant hold two ticks,
    /// however long a tick is.
    fn first_tick_above(&self, limit_us: i64) -> u64 {
        self.layout.tick_at(limit_us) + 2
    }

    /// Sets the horizon that the next request must keep within.
    pub fn set_horizon(&mut self, horizon: Horizon) {
        self.horizon = Some(horizon);
    }

    /// Stalls unless the next ID needs nothing of the store or the clock.
    pub fn check_ready(&mut self, now: Reading) -> Result<(), Stall> {
        self.check_clock(now)?;
        let next = self.pacer.next_tick(&self.layout, now);
        let is_ready = match &self.mode {
            Mode::Fallback(fallback) => fallback.ranges.in_hand() > 0,
            _ if next >= self.layout.ticks() => return Err(Stall::Refused(self.layout.ran_out())),
            _ => self.grants.first_from(next).is_some(),
        };
        if is_ready { Ok(()) } else { Err(Stall::Store) }
    }

    /// Whether the node has as many slots as it wants, or needs none.
    pub fn has_all_workers(&self) -> bool {
        self.is_on_fallback() || self.workers().len() as u64 >= self.policy.worker_count
    }

    /// The slots that the node holds.
    pub fn workers(&self) -> Vec<u64> {
        let confirmed = self.grants.with_role(Role::Held).filter(|grant| grant.is_confirmed());
        confirmed.map(|grant| grant.worker).collect()
    }

    /// How far ID time is ahead of the clock.
    pub fn lead_us(&self, now: Reading) -> i64 {
        self.pacer.id_time_us(&self.layout).map_or(0, |time_us| (time_us - now.wall_us).max(0))
    }

    /// For how long the grants would last without the store.
    pub fn time_in_hand_us(&self, now: Reading) -> i64 {
        (self.layout.unix_us_of(self.grants.reach()) - now.wall_us - self.lead_us(now)).max(0)
    }

    pub fn is_on_fallback(&self) -> bool {
        matches!(self.mode, Mode::Fallback(_))
    }

    /// What has happened since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }
}
