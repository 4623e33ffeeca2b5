//! What a Snowflake supply asks of the store, and what it makes of the replies.
//!
//! Invariant: a grant grows only in [`Ticks::confirm`], and an extension never asks for less than
//! is granted already, nor for a tick past the layout's end. It adds no tick beyond the horizon,
//! nor beyond a cap that lets a wrong clock put a slot only a bounded way into the future.

use super::{Grant, Mode, OnRollback, SlotRequest, Ticks, Vacancy, grant::Role};
use crate::{
    Result, error,
    rules::{EventKind, Fetch, Notice, Reading, Run, SECOND_US},
    time::{from_micros, show_micros, show_time},
};

const YEAR_US: i64 = 366 * 86_400 * SECOND_US;
/// Less than a successor waits for a dead node's slot, so that a crash adds nothing to the lead.
const REACH_PAST_RESERVE_US: i64 = 5 * SECOND_US;

/// What a Snowflake namespace needs the store to do next.
#[derive(Clone, Debug)]
pub enum StoreRequest {
    /// Find a slot.
    Claim(SlotRequest),
    /// Compare-and-set the grant's slot to end at `until`. The first time, this takes the slot.
    Extend { grant: Grant, until: u64 },
    /// Record a horizon of at least this span.
    RaiseHorizon { span_us: i64 },
    /// Hand the grant's slot back.
    Release(Grant),
    /// Reserve a range of the fallback counter.
    Fetch(Fetch),
}

impl Ticks {
    /// The next thing for the store to do. `latest_us` is an upper bound on the true time, from the
    /// store's clock. Carry out one request at a time, and report its outcome before the next.
    pub fn next_request(&mut self, now: Reading, latest_us: i64) -> Option<StoreRequest> {
        self.observe(now);
        self.warn_of_end(now);
        self.drop_unusable_grants(now);
        if let Some(grant) = self.leaving().next() {
            return Some(StoreRequest::Release(grant.clone()));
        }
        let next_tick = self.pacer.next_tick(&self.layout, now);
        let (role, tick, wanted) = match &self.mode {
            Mode::Fallback(fallback) => return fallback.wanted(now).map(StoreRequest::Fetch),
            Mode::Paused => return None,
            Mode::Rebinding => (Role::Spare, self.layout.tick_at(now.wall_us), 1),
            Mode::Normal | Mode::Masked => (Role::Held, next_tick, self.policy.worker_count),
        };
        if tick >= self.layout.ticks() {
            return None;
        }
        let extend = |grant: &Grant| self.extension(grant, tick, now, latest_us);
        self.grants.with_role(role).find_map(extend).or_else(|| {
            let is_short = (self.grants.with_role(role).count() as u64) < wanted;
            is_short.then(|| {
                StoreRequest::Claim(SlotRequest {
                    pool: self.pool,
                    tick: tick.max(self.claim_floor),
                    floor: self.claim_floor,
                    last_start: self.last_start(now).max(tick).min(self.layout.ticks() - 1),
                    held: self.grants.workers_in_store(),
                    is_crowded: self.has_lost_a_race,
                    is_for_rebind: role == Role::Spare,
                })
            })
        })
    }

    /// Tops a grant up once a tenth of its window is used.
    fn extension(
        &self,
        grant: &Grant,
        tick: u64,
        now: Reading,
        latest_us: i64,
    ) -> Option<StoreRequest> {
        let layout = &self.layout;
        let (from, cap) = (tick.max(grant.start), self.cap(latest_us.min(now.wall_us)));
        let window = (self.window_us(grant, from, now) / layout.tick_us()) as u64;
        // At least two ticks, so that a long tick does not end with the next one still ungranted.
        let mut until = (from + window.max(2)).min(cap).min(layout.ticks());
        if let Some(horizon) = self.horizon {
            let from_us = layout.unix_us_of(from);
            let until_us = layout.unix_us_of(until.saturating_sub(2));
            if let Some(span_us) =
                horizon.span_needed(from_us, until_us.max(from_us + 1)).filter(|_| until > from)
            {
                return Some(StoreRequest::RaiseHorizon { span_us });
            }
            until = until.min(self.first_tick_above(horizon.limit_us(from_us)));
        }
        let gain = until.saturating_sub(grant.until);
        // A small gain is still worth a write if the grant is used up, or no more will ever come.
        let is_urgent = until == layout.ticks() || (grant.until..until).contains(&from);
        let is_due = gain >= (window / 10).max(1) || (gain > 0 && is_urgent) || grant.needs_rewrite;
        let until = until.max(grant.until);
        debug_assert!(!is_due || until <= layout.ticks(), "{until} for {grant:?}");
        is_due.then(|| StoreRequest::Extend { grant: grant.clone(), until })
    }

    /// How far past tick `from` a grant reaches. An inherited lead counts against the reserve until
    /// it has had time to drain, or each crash would hand on a longer one.
    fn window_us(&self, grant: &Grant, from: u64, now: Reading) -> i64 {
        let (uptime_us, reserve_us) = (now.elapsed_us - self.started_at_us, self.policy.reserve_us);
        let window_us = self.policy.window_us(uptime_us);
        if !grant.has_inherited_lead || uptime_us >= reserve_us {
            return window_us;
        }
        let left_us = now.wall_us + reserve_us - self.layout.unix_us_of(from);
        window_us.min(left_us.max(REACH_PAST_RESERVE_US))
    }

    /// The highest `until` that may be asked for at `unix_us`: enough for a full reserve on top of
    /// the largest lead, and for a grant of two ticks however long a tick is.
    fn cap(&self, unix_us: i64) -> u64 {
        self.first_tick_above(unix_us + self.policy.max_lead_us + self.policy.reserve_us)
    }

    /// Whether the clock is so far ahead of the store's that its tick cannot be granted.
    pub fn has_outrun_store(&self, now: Reading, latest_us: i64) -> bool {
        !self.is_on_fallback() && self.layout.tick_at(now.wall_us) >= self.cap(latest_us)
    }

    fn drop_unusable_grants(&mut self, now: Reading) {
        let next_tick = self.pacer.next_tick(&self.layout, now);
        self.grants.forget_lost_before(next_tick);
        let (last_start, is_rebinding) =
            (self.last_start(now), matches!(self.mode, Mode::Rebinding));
        // A slot that was chosen before the clock fell may now lie too far ahead to be claimed.
        let is_unusable = |grant: &&mut Grant| match grant.role {
            Role::Spare => !is_rebinding || grant.start > last_start,
            Role::Held => !grant.is_confirmed() && grant.start > last_start.max(next_tick),
            Role::Lost | Role::Leaving => false,
        };
        self.grants.iter_mut().filter(is_unusable).for_each(|grant| grant.role = Role::Leaving);
    }

    fn warn_of_end(&mut self, now: Reading) {
        let left_us = self.layout.unix_us_of(self.layout.ticks()) - now.wall_us;
        if left_us <= YEAR_US && !std::mem::replace(&mut self.has_warned_of_end, true) {
            let message = format!(
                "layout `{}` runs out at {}; move to a new namespace before then",
                self.layout,
                show_time(self.layout.end_ms())
            );
            self.notices.push(Notice::sized(EventKind::NearEnd, left_us, message));
        }
    }

    /// Starts to claim the best slot that was found. No ID comes of it before [`Self::confirm`].
    pub fn begin_claim(
        &mut self,
        request: &SlotRequest,
        best: Vacancy,
        token: u128,
        now: Reading,
    ) -> Result<()> {
        let best = Vacancy { until: best.until.max(self.claim_floor), ..best };
        if best.until <= request.last_start {
            self.grants.add(Grant::unconfirmed(request, best, self.floor, token));
            return Ok(());
        }
        if best.until >= self.layout.ticks() {
            return Err(self.layout.ran_out());
        }
        // The best slot is past `max-lead`. Moving ID time up to it would shut the node out of any
        // better slot that comes free, so only a node that will not look for one does that.
        let has_no_choice = self.pool.is_pinned() || self.policy.on_rollback == OnRollback::Segment;
        if has_no_choice
            && self.grants.first_from(self.pacer.next_tick(&self.layout, now)).is_none()
        {
            // The clock is now behind ID time, so `on-rollback` applies: wait, refuse or fall back.
            self.pacer.skip_to(&self.layout, best.until);
            return Ok(());
        }
        let ahead_us = self.layout.unix_us_of(best.until - 1) - now.wall_us;
        let wait_us = ahead_us - self.policy.max_lead_us;
        let refusal = error!(
            ClockBehind,
            "the clock is {} behind the history of every free worker, and max-lead is {}; \
             service resumes in {}, or when the clock is corrected",
            show_micros(ahead_us),
            show_micros(self.policy.max_lead_us),
            show_micros(wait_us)
        );
        Err(refusal.with_retry_after(from_micros(wait_us)))
    }

    /// The store has durably set the slot of the grant with `token` to end at `until`.
    pub fn confirm(&mut self, token: u128, version: i64, until: u64, now: Reading) {
        let Some(grant) = self.grants.by_token(token) else { return };
        grant.confirm(version, until);
        let is_spare = grant.role == Role::Spare;
        self.has_lost_a_race = false;
        let behind_us = self.observe(now);
        if is_spare && matches!(self.mode, Mode::Rebinding) {
            self.rebind(token, behind_us, now);
        }
    }

    /// The slot of the grant with `token` is another node's.
    pub fn lose(&mut self, token: u128) {
        match self.grants.by_token(token) {
            Some(grant) if grant.role == Role::Held && grant.is_confirmed() => {
                grant.role = Role::Lost;
                let message = format!(
                    "another node took worker {}; finishing what was granted, and claiming again",
                    grant.worker
                );
                self.notices.push(Notice::new(EventKind::SlotLost, message));
            }
            _ => {
                self.grants.remove(token);
                self.has_lost_a_race = true;
            }
        }
    }

    /// The store has confirmed a range of the fallback counter.
    pub fn receive(&mut self, fetch: Fetch, values: Run, now: Reading) {
        if let Mode::Fallback(fallback) = &mut self.mode {
            fallback.receive(fetch, values, now);
        }
    }

    /// Makes every slot due to be written again, in case the store has lost it.
    pub fn doubt(&mut self) {
        self.grants.iter_mut().for_each(|grant| grant.needs_rewrite = grant.is_confirmed());
    }

    /// Drops the IDs in hand and closes every grant to draws, so that its slot can be released.
    pub fn leave(&mut self) {
        self.ring.clear();
        self.grants.leave_all();
    }

    /// The grants that are closed to draws and not yet released.
    pub fn leaving(&self) -> impl Iterator<Item = &Grant> {
        self.grants.with_role(Role::Leaving)
    }

    /// Forgets the grant with `token`, whose slot needs no more writes.
    pub fn released(&mut self, token: u128) {
        self.grants.remove(token);
    }
}
