//! Decides which tick and worker the next IDs come from, and whether they must wait.
//!
//! Invariant: each run is cut at a later tick than the last, or at a higher worker in the same
//! tick, and never at a tick that the clock has passed. Only a rebind starts this order afresh.
//!
//! While the clock is behind the IDs, ticks are paced by elapsed time instead. So a rollback does
//! not lower the rate of IDs, and load adds no more to the lead than `max-borrow`.

use fastrand::Rng;

use super::{Policy, grant::Grants};
use crate::{
    Layout,
    rules::{Reading, Run, Stall},
};

/// Where in a tick the last run was cut.
#[derive(Clone, Copy, Debug)]
struct Position {
    tick: u64,
    worker: u64,
    /// How many workers have been used in this tick. `u64::MAX` closes the tick to all others.
    workers_used: u64,
}

#[derive(Debug)]
pub(super) struct Pacer {
    position: Option<Position>,
    /// The sequence at which IDs were last dropped unused, if none were cut since.
    dropped_from: Option<u64>,
    /// The latest time at which a tick may start without borrowing. It is the clock's time, unless
    /// the clock is behind the IDs: then it goes on from where it was, with elapsed time.
    allowed_us: i64,
    observed_at_us: i64,
    rng: Rng,
}

impl Pacer {
    pub fn new(now: Reading, seed: u64) -> Self {
        Self {
            position: None,
            dropped_from: None,
            allowed_us: now.wall_us,
            observed_at_us: now.elapsed_us,
            rng: Rng::with_seed(seed),
        }
    }

    pub fn last_tick(&self) -> Option<u64> {
        self.position.map(|position| position.tick)
    }

    /// The start of the last tick used.
    pub fn id_time_us(&self, layout: &Layout) -> Option<i64> {
        self.last_tick().map(|tick| layout.unix_us_of(tick))
    }

    /// The tick that would be started next.
    pub fn next_tick(&self, layout: &Layout, now: Reading) -> u64 {
        layout.tick_at(now.wall_us).max(self.position.map_or(0, |position| position.tick + 1))
    }

    /// Takes in a reading, and returns how far the clock is behind the IDs. Borrowed ticks are left
    /// out of that, so that heavy load is not mistaken for a rollback.
    pub fn observe(&mut self, layout: &Layout, policy: &Policy, now: Reading) -> i64 {
        let passed_us = (now.elapsed_us - self.observed_at_us).max(0);
        self.observed_at_us = now.elapsed_us;
        let id_time_us = self.id_time_us(layout).unwrap_or(now.wall_us);
        if id_time_us <= now.wall_us {
            self.allowed_us = now.wall_us;
            return 0;
        }
        // The allowance stops within the next tick. If it grew while the node was idle, a later
        // burst could spend it all, and the clock would never catch up with the IDs.
        let cap_us = id_time_us + 2 * layout.tick_us() - 1;
        self.allowed_us = (self.allowed_us + passed_us).min(cap_us).max(now.wall_us);
        let behind_us = self.allowed_us.min(id_time_us) - now.wall_us;
        if behind_us <= policy.max_lead_us {
            // The allowance can be nearly two ticks past the IDs. If that is beyond `max-lead`,
            // using it would count as a new rollback, and a node that had just resumed would pause.
            self.allowed_us = self.allowed_us.min(now.wall_us + policy.max_lead_us);
        }
        behind_us
    }

    /// Goes on from `tick`, as if this node had used the ticks before it.
    pub fn skip_to(&mut self, layout: &Layout, tick: u64) {
        let Some(last) = tick.checked_sub(1) else { return };
        if self.position.is_none_or(|position| position.tick <= last) {
            self.position = Some(Position { tick: last, worker: 0, workers_used: u64::MAX });
            // The skipped tick was not full, so `sequence-start` applies to the next.
            self.dropped_from.get_or_insert(0);
            self.allowed_us = self.allowed_us.max(layout.unix_us_of(tick));
        }
    }

    /// Forgets the lead, for a rebind.
    pub fn restart(&mut self, now: Reading) {
        *self = Self::new(now, self.rng.u64(..));
    }

    /// Notes that IDs from `sequence` on were dropped, so their tick was not full.
    pub fn note_dropped(&mut self, sequence: u64) {
        self.dropped_from.get_or_insert(sequence);
    }

    pub fn dropped_from(&self) -> Option<u64> {
        self.dropped_from
    }

    /// Notes that a new tick was started elsewhere.
    pub fn note_cut(&mut self, tick: u64, worker: u64) {
        (self.position, self.dropped_from) =
            (Some(Position { tick, worker, workers_used: 1 }), None);
    }

    pub fn fork_rng(&mut self) -> Rng {
        self.rng.fork()
    }

    /// The IDs of the next worker in this tick, or of the first worker in the next.
    pub fn cut(
        &mut self,
        layout: &Layout,
        policy: &Policy,
        grants: &mut Grants,
        now: Reading,
    ) -> Result<Run, Stall> {
        let position = match self.next_worker(layout, policy, grants, now) {
            Some(position) => position,
            None => self.next_tick_position(layout, policy, grants, now)?,
        };
        debug_assert!(position.tick >= layout.tick_at(now.wall_us), "{position:?} at {now:?}");
        debug_assert!(
            self.position.is_none_or(|p| (p.tick, p.worker) < (position.tick, position.worker)),
            "{position:?} after {self:?}"
        );
        // A varied first sequence keeps `id % N` even when ticks are mostly empty. After a full
        // tick there is no need, and it would waste IDs when they are scarce.
        let follows_full = self.dropped_from.is_none()
            && self.position.is_some_and(|last| position.tick <= last.tick + 1);
        let sequence = if follows_full { 0 } else { self.first_sequence(layout, policy) };
        (self.position, self.dropped_from) = (Some(position), None);
        let first = layout.compose(position.tick, position.worker, sequence);
        let first = first.map_err(Stall::Refused)?.as_u64();
        Ok(Run { first, len: layout.ids_per_tick() - sequence })
    }

    fn next_worker(
        &self,
        layout: &Layout,
        policy: &Policy,
        grants: &mut Grants,
        now: Reading,
    ) -> Option<Position> {
        let Position { tick, worker, workers_used } = self.position?;
        if tick < layout.tick_at(now.wall_us) || workers_used >= policy.worker_count {
            return None;
        }
        let worker = grants.draw(tick, worker + 1)?;
        Some(Position { tick, worker, workers_used: workers_used + 1 })
    }

    fn next_tick_position(
        &self,
        layout: &Layout,
        policy: &Policy,
        grants: &mut Grants,
        now: Reading,
    ) -> Result<Position, Stall> {
        let tick = self.next_tick(layout, now);
        if tick >= layout.ticks() {
            return Err(Stall::Refused(layout.ran_out()));
        }
        let wait_us = self.wait_us(layout, policy, tick);
        if wait_us > 0 {
            return Err(Stall::Full { wait_us });
        }
        let worker = grants.draw(tick, 0).ok_or(Stall::Store)?;
        Ok(Position { tick, worker, workers_used: 1 })
    }

    /// Whether the pace would let the next tick start now.
    pub fn has_room(&self, layout: &Layout, policy: &Policy, now: Reading) -> bool {
        self.wait_us(layout, policy, self.next_tick(layout, now)) <= 0
    }

    /// How long until `tick` may start. Zero or less means now.
    fn wait_us(&self, layout: &Layout, policy: &Policy, tick: u64) -> i64 {
        layout.unix_us_of(tick) - self.allowed_us - policy.borrow_us(layout)
    }

    fn first_sequence(&mut self, layout: &Layout, policy: &Policy) -> u64 {
        match policy.first_sequence_bound(layout) {
            Some(bound) => self.rng.u64(..bound),
            None => self.dropped_from.unwrap_or(0),
        }
    }
}
