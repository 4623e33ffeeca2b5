//! The slow path's loop: try under the lock, and on a stall either wait or refuse.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    pin::pin,
    time::Instant,
};

use event_listener::{EventListener, Listener};
use futures_util::future::select;
use snowmint_core::{
    Error, ErrorKind, Result, error,
    rules::{OnExhaustion, OnRollback, Stall},
    time::{from_micros, show_micros, show_time},
};

use super::{Source, source::Hand, supply::Supply};
use crate::fork;

/// A clock that is put right wakes nobody, so a waiting caller looks again this often.
const LONGEST_NAP_US: i64 = 100_000;

/// What a caller wants of a source. It may be tried many times, and keeps its progress.
pub(super) trait Need<T>: FnMut(&mut Hand) -> Result<T, Stall> {}

impl<T, F: FnMut(&mut Hand) -> Result<T, Stall>> Need<T> for F {}

/// How long a call may still wait.
pub(super) struct Patience {
    limit_us: i64,
    deadline_us: Option<i64>,
    /// How many chores had failed when the call began.
    failures_before: Option<u64>,
}

impl Patience {
    pub fn of(limit_us: i64) -> Self {
        Self { limit_us, deadline_us: None, failures_before: None }
    }

    fn left_us(&mut self, elapsed_us: i64) -> i64 {
        *self.deadline_us.get_or_insert(elapsed_us + self.limit_us) - elapsed_us
    }
}

struct Nap {
    until_changed: EventListener,
    at_most_us: i64,
    is_spin: bool,
}

impl Source {
    pub(super) fn block_for<T>(&self, mut patience: Patience, mut need: impl Need<T>) -> Result<T> {
        loop {
            let nap = match self.attempt(&mut patience, &mut need) {
                Break(result) => return result,
                Continue(nap) => nap,
            };
            let until = Instant::now() + from_micros(nap.at_most_us);
            if nap.is_spin {
                while Instant::now() < until {
                    std::hint::spin_loop();
                }
            } else {
                nap.until_changed.wait_deadline(until);
            }
        }
    }

    pub(super) async fn wait_for<T>(
        &self,
        mut patience: Patience,
        mut need: impl Need<T>,
    ) -> Result<T> {
        loop {
            let nap = match self.attempt(&mut patience, &mut need) {
                Break(result) => return result,
                Continue(nap) => nap,
            };
            // The timer is the library's own, so the caller's runtime can be any.
            let timer = {
                let _ours = self.node.runtime.enter();
                tokio::task::unconstrained(tokio::time::sleep(from_micros(nap.at_most_us)))
            };
            select(nap.until_changed, pin!(timer)).await;
        }
    }

    fn attempt<T>(
        &self,
        patience: &mut Patience,
        need: &mut impl Need<T>,
    ) -> ControlFlow<Result<T>, Nap> {
        // Before any lock, which the fork may have copied while another thread held it.
        if let Err(forked) = fork::check(self.fork_generation) {
            return Break(Err(forked));
        }
        self.with_hand(|hand| {
            if let Some(ended) = &hand.state.ended {
                return Break(Err(ended.clone()));
            }
            let outcome = if hand.state.is_current { need(hand) } else { Err(Stall::Store) };
            let stall = match outcome {
                Ok(value) => return Break(Ok(value)),
                Err(stall) => stall,
            };
            hand.call_keeper_if_due();
            let left_us = patience.left_us(hand.now.elapsed_us);
            // Whoever starts a source may just have put right what failed, so it is tried afresh.
            let failures = hand.state.upkeep.failures;
            let is_untried = *patience.failures_before.get_or_insert(failures) == failures;
            match hand.worth_waiting(&stall, left_us, is_untried && !self.is_running()) {
                Some((wait_us, is_spin)) => Continue(Nap {
                    until_changed: hand.wakes_on.take().unwrap_or_else(|| self.changed.listen()),
                    at_most_us: wait_us.min(LONGEST_NAP_US),
                    is_spin,
                }),
                None => Break(Err(hand.refusal(stall))),
            }
        })
    }
}

impl Hand<'_> {
    /// For how long to wait, and whether busily, if the stall can end within `left_us`.
    fn worth_waiting(
        &mut self,
        stall: &Stall,
        left_us: i64,
        wants_fresh_try: bool,
    ) -> Option<(i64, bool)> {
        let state = &mut *self.state;
        // A counter's caller hears from its own round, and not of a failure in someone else's.
        let is_counter = state.is_current && matches!(state.supply, Supply::Counter(_));
        let policy = state.supply.ticks().map(|ticks| ticks.policy());
        // A clock is waited for no longer than max-wait, even at the start.
        let clock_left_us = left_us.min(self.source.max_wait_us);
        let waits_for_clock = policy.is_some_and(|it| it.on_rollback != OnRollback::Reject);
        match (stall, policy) {
            (Stall::Store, _) => {
                let may_pass = state.upkeep.problem.as_ref().is_none_or(|problem| {
                    let soon = |wait| wait <= from_micros(clock_left_us.max(0));
                    match problem.kind() {
                        ErrorKind::StoreUnavailable => true,
                        ErrorKind::WorkerUnavailable => problem.retry_after().is_some(),
                        _ => waits_for_clock && problem.retry_after().is_some_and(soon),
                    }
                });
                ((may_pass || is_counter || wants_fresh_try) && left_us > 0)
                    .then_some((left_us, false))
            }
            (&Stall::Full { wait_us }, Some(policy)) => {
                let may_wait = policy.waits_when_full();
                let is_spin = policy.on_exhaustion == OnExhaustion::Spin;
                (may_wait && wait_us <= left_us).then_some((wait_us, is_spin))
            }
            (&Stall::Behind { wait_us, .. }, _) => {
                (waits_for_clock && wait_us <= clock_left_us).then_some((wait_us, false))
            }
            _ => None,
        }
    }

    pub(super) fn refusal(&mut self, stall: Stall) -> Error {
        let name = &self.source.name;
        match stall {
            Stall::Refused(refusal) => refusal,
            Stall::Store => self.state.upkeep.problem.clone().unwrap_or_else(|| {
                error!(
                    WouldBlock,
                    "`{name}` has no ID in hand, and the store has not confirmed more within the \
                     time that this call may wait; try again"
                )
            }),
            Stall::Full { wait_us } => error!(
                WouldBlock,
                "`{name}` has issued all that its layout allows for now, and the next tick is {} \
                 away; try again then, or raise worker-count",
                show_micros(wait_us.max(1000))
            )
            .with_retry_after(from_micros(wait_us)),
            Stall::Behind { by_us, wait_us } => error!(
                ClockBehind,
                "the clock is {} behind the IDs that `{name}` has issued, and max-lead is {}; \
                 service resumes in {}, at {} by this clock, or when the clock is corrected",
                show_micros(by_us),
                show_micros(self.source.node.settings.max_lead_us(name)),
                show_micros(wait_us),
                show_time((self.now.wall_us + wait_us) / 1000)
            )
            .with_retry_after(from_micros(wait_us)),
        }
    }
}
