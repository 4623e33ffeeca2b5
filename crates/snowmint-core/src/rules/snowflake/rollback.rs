//! What a node does while its clock is behind the IDs that it has issued.
//!
//! Invariant: IDs come from grants only while the clock is within `max-lead` of them. Beyond that
//! the node pauses, moves to another worker (a *rebind*) or uses the fallback counter. Its rebinds
//! never leave more than half of the pool's slots out of the clock's reach.

use super::{OnRollback, Ticks, fallback::Fallback, grant::Role};
use crate::{
    error,
    rules::{EventKind, Notice, Reading, Stall},
    time::{show_micros, show_time},
};

/// However large the pool, a node's rebinds leave no more slots than this in the future.
const MAX_ABANDONED: u64 = 512;
/// A clock that NTP is slowing keeps falling behind by less than this, which would flood the log.
const MIN_REPORTED_US: i64 = 1000;

#[derive(Debug)]
pub(super) enum Mode {
    /// The clock is not behind.
    Normal,
    /// It is behind within `max-lead`.
    Masked,
    /// It is behind past `max-lead`, and nothing is issued.
    Paused,
    /// It is behind past `max-lead`, and another slot is being claimed.
    Rebinding,
    /// It went behind past `max-lead`, and IDs come from the fallback counter.
    Fallback(Box<Fallback>),
}

impl Ticks {
    /// Takes in a reading, and stalls if the clock allows no ID.
    pub(super) fn check_clock(&mut self, now: Reading) -> Result<(), Stall> {
        let by_us = self.observe(now);
        match self.mode {
            Mode::Fallback(_) => Ok(()),
            Mode::Rebinding => Err(Stall::Store),
            Mode::Paused => Err(Stall::Behind { by_us, wait_us: self.resumes_in_us(now) }),
            _ if self.lead_us(now) == 0 && self.is_before_epoch(now) => {
                Err(Stall::Refused(error!(
                    ClockBehind,
                    "the clock reads {}, before the epoch of layout `{}`; correct it",
                    show_time(now.wall_us / 1000),
                    self.layout
                )))
            }
            _ => Ok(()),
        }
    }

    /// Moves to the mode that the clock calls for, and returns how far it is behind.
    pub fn observe(&mut self, now: Reading) -> i64 {
        self.release_if_clock_returned(now);
        let behind_us = self.pacer.observe(&self.layout, &self.policy, now);
        let is_within = behind_us <= self.policy.max_lead_us;
        if let Mode::Fallback(fallback) = &mut self.mode {
            if fallback.is_over(is_within, now) {
                self.mode = Mode::Normal;
                self.report(EventKind::FallbackEnded, behind_us, "IDs come from the clock again");
            }
        } else if is_within {
            self.continue_within_lead(behind_us, now);
        } else {
            self.apply_rollback_policy(behind_us, now);
        }
        debug_assert!(is_within || !matches!(self.mode, Mode::Normal | Mode::Masked), "{self:?}");
        let has_fallen = self.masked_time_us.is_some() || now.wall_us < self.latest_wall_us;
        self.masked_time_us = (has_fallen && behind_us > 0).then_some(now.wall_us + behind_us);
        self.latest_wall_us = now.wall_us;
        behind_us
    }

    /// The ID time, if the clock is behind it for having stepped back. A slot records it, since a
    /// store on the same clock dates the slot's last use too early.
    pub fn masked_time_us(&self) -> Option<i64> {
        self.masked_time_us
    }

    /// When the clock returns from a rollback, gives up the slot that the node had moved to, before
    /// it is used at the later time. Its `until` stays low, so it can serve in the next rollback,
    /// and a clock that swings between two times needs two slots, not one for each swing.
    fn release_if_clock_returned(&mut self, now: Reading) {
        let has_returned =
            |offset_us: &mut i64| now.offset_us() - *offset_us > self.policy.max_lead_us;
        if self.rebound_at_offset_us.take_if(has_returned).is_some() {
            self.grants.leave_all();
        }
    }

    fn continue_within_lead(&mut self, behind_us: i64, now: Reading) {
        match self.mode {
            Mode::Paused => self.report(EventKind::Resumed, behind_us, "IDs are issued again"),
            Mode::Normal if behind_us < MIN_REPORTED_US => return,
            // The clock is not to blame for a recovery's lead, which has an event of its own.
            Mode::Normal if now.wall_us + behind_us <= self.layout.unix_us_of(self.claim_floor) => {
            }
            Mode::Normal => {
                self.report(EventKind::Masked, behind_us, "they go on rising while it catches up");
            }
            _ => {}
        }
        self.mode = if behind_us > 0 { Mode::Masked } else { Mode::Normal };
    }

    fn apply_rollback_policy(&mut self, behind_us: i64, now: Reading) {
        match self.policy.on_rollback {
            OnRollback::Segment => {
                let tick = self.pacer.next_tick(&self.layout, now);
                self.mode = Mode::Fallback(Box::new(Fallback::from_tick(&self.layout, tick)));
                self.report(EventKind::FallbackStarted, behind_us, "issuing from the fallback");
            }
            OnRollback::Rebind if self.can_rebind(now) => self.mode = Mode::Rebinding,
            _ if matches!(self.mode, Mode::Paused) => {}
            _ => {
                self.mode = Mode::Paused;
                let action =
                    format!("none are issued for {}", show_micros(self.resumes_in_us(now)));
                self.report(EventKind::Paused, behind_us, &action);
            }
        }
    }

    /// Each rebind leaves slots that are unusable until the clock catches up. They are limited to
    /// half the pool, so that one clock that keeps falling cannot leave other nodes without any.
    fn can_rebind(&self, now: Reading) -> bool {
        let last_start = self.last_start(now);
        let abandoned = self.abandoned.iter().filter(|&&until| until > last_start).count() as u64;
        !self.pool.is_pinned()
            && abandoned + self.policy.worker_count <= MAX_ABANDONED.min(self.pool.size() / 2)
            && self.floor.max(self.claim_floor) <= last_start
            && !self.is_before_epoch(now)
    }

    /// Trades every grant for the spare one with `token`, which the store has just confirmed.
    pub(super) fn rebind(&mut self, token: u128, behind_us: i64, now: Reading) {
        let last_start = self.last_start(now);
        self.abandoned.retain(|&until| until > last_start);
        self.abandoned.extend(self.grants.with_role(Role::Held).map(|grant| grant.release_point()));
        debug_assert!(self.abandoned.len() as u64 <= self.pool.size() / 2, "{self:?}");
        self.grants.leave_all();
        self.ring.clear();
        self.pacer.restart(now);
        self.pacer.skip_to(&self.layout, self.floor);
        (self.mode, self.masked_time_us) = (Mode::Normal, None);
        self.rebound_at_offset_us = self.reuses_workers.then_some(now.offset_us());
        if let Some(spare) = self.grants.by_token(token) {
            spare.role = Role::Held;
            let action = format!("moved to worker {}, so IDs step back once", spare.worker);
            self.report(EventKind::Rebound, behind_us, &action);
        }
    }

    /// Handles a clock that stepped back while the node was down. `activity_us` is the store's last
    /// recorded activity, if that is ahead of the clock. IDs may have been issued up to then, so
    /// the node treats them as its own. Only the first call counts.
    pub fn start_after(&mut self, activity_us: Option<i64>, now: Reading) {
        let is_start = !std::mem::replace(&mut self.has_checked_start, true);
        let Some(activity_us) = activity_us.filter(|_| is_start) else { return };
        let behind_us = activity_us - now.wall_us;
        if behind_us > self.policy.max_lead_us && self.policy.on_rollback == OnRollback::Rebind {
            self.report(EventKind::Rebound, behind_us, "starting below them, on an unused range");
        } else {
            self.pacer.skip_to(&self.layout, self.layout.tick_at(activity_us) + 1);
            self.latest_wall_us = activity_us;
        }
    }

    /// The highest tick that a grant can start at without passing `max-lead`.
    pub(super) fn last_start(&self, now: Reading) -> u64 {
        self.layout.tick_at(now.wall_us + self.policy.max_lead_us) + 1
    }

    fn resumes_in_us(&self, now: Reading) -> i64 {
        self.lead_us(now) - self.policy.max_lead_us
    }

    fn is_before_epoch(&self, now: Reading) -> bool {
        now.wall_us < self.layout.unix_us_of(0)
    }

    fn report(&mut self, kind: EventKind, behind_us: i64, action: &str) {
        let message = match behind_us {
            0 => format!("the clock has caught up; {action}"),
            _ => format!("the clock is {} behind the IDs issued; {action}", show_micros(behind_us)),
        };
        self.notices.push(Notice::sized(kind, behind_us, message));
    }
}
