//! The slow path of a call: try under the lock, and on a stall either wait or refuse.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    pin::pin,
    time::Instant,
};

use event_listener::{EventListener, Listener};
use futures_util::future::select;
use snowmint_core::{
    __private::IdExt,
    ErrorKind, Id, Result, error, refuse,
    rules::{Run, Stall},
    time::{from_micros, show_micros, to_micros},
};

use super::{Issuer, IssuerGuard, refill, supply::Wait, window::Ticket};
use crate::fork;

/// A clock that is put right wakes nobody, so a waiting caller looks again this often.
const LONGEST_PAUSE_US: i64 = 100_000;

/// What a caller wants. It is tried again after each stall, and keeps what it has got so far.
pub(crate) trait Request<T>: FnMut(&mut IssuerGuard) -> Result<T, Stall> {}

impl<T, F: FnMut(&mut IssuerGuard) -> Result<T, Stall>> Request<T> for F {}

/// One ID.
pub(crate) fn one() -> impl Request<Id> {
    let mut ticket = None;
    move |guard: &mut IssuerGuard| Ok(Id::from_granted(guard.take_for_batch(1, &mut ticket)?.first))
}

/// Runs that together hold `count` IDs.
pub(crate) fn batch(count: u64) -> impl Request<Vec<Run>> {
    let (mut runs, mut lacking, mut ticket) = (Vec::new(), count, None);
    move |guard: &mut IssuerGuard| {
        check_batch(guard.issuer, count)?;
        while lacking > 0 {
            let run = guard.take_for_batch(lacking, &mut ticket)?;
            lacking -= run.len;
            runs.push(run);
        }
        Ok(std::mem::take(&mut runs))
    }
}

/// Runs that together hold `count` positions of a serial's scope.
pub(crate) fn in_scope(scope: &str, count: u64) -> impl Request<Vec<Run>> {
    let (mut runs, mut lacking, mut ticket) = (Vec::new(), count, None);
    move |guard: &mut IssuerGuard| {
        while lacking > 0 {
            let run = guard.take_in_scope(scope, lacking, &mut ticket)?;
            lacking -= run.len;
            runs.push(run);
        }
        Ok(std::mem::take(&mut runs))
    }
}

/// `count` IDs that follow one another with no gap. Shorter runs before them are skipped.
pub(crate) fn consecutive(count: u64) -> impl Request<Run> {
    let mut ticket = None;
    move |guard: &mut IssuerGuard| {
        loop {
            let run = guard.take_for_batch(count, &mut ticket)?;
            if run.len == count {
                return Ok(run);
            }
        }
    }
}

/// Refuses a batch that could never be served in time, before it uses anything up.
pub(crate) fn check_batch(issuer: &Issuer, count: u64) -> Result<(), Stall> {
    let limit = issuer.limits.max_batch;
    if count > limit {
        return Err(Stall::Refused(error!(
            InvalidInput,
            "this would use up {count} IDs, and `{}` can issue {limit} within {}; ask for fewer at \
             a time, or raise worker-count or max-wait",
            issuer.name,
            show_micros(issuer.limits.when_full.map_or(0, |_| issuer.max_wait_us))
        )));
    }
    Ok(())
}

/// One ID, for a caller whose `ticket` lay past the window's end.
#[cold]
#[inline(never)]
pub(crate) fn next_id(issuer: &Issuer, ticket: Option<Ticket>, may_wait: bool) -> Result<Id> {
    if !may_wait && !issuer.limits.holds_ids {
        let (kind, name) = (issuer.definition.kind(), &issuer.name);
        refuse!(WouldBlock, "{kind} `{name}` has to wait for the store on every call");
    }
    match issuer.second_try(ticket) {
        Some(id) => Ok(id),
        None => Call::new(issuer, may_wait).block(one()),
    }
}

/// Waits, for up to `start-timeout`, until the first IDs are in hand.
pub(crate) async fn start(issuer: &Issuer) -> Result<()> {
    let timeout_us = issuer.node.settings.start_timeout_us();
    let call = Call { timeout_us, is_draw: false, ..Call::new(issuer, true) };
    call.wait(|guard: &mut IssuerGuard| {
        if guard.state.generation.is_none() {
            return Err(Stall::Store);
        }
        guard.state.supply.check_started(guard.now)?;
        guard.state.lifecycle.start();
        Ok(())
    })
    .await
}

/// One caller's stay on the slow path.
pub(crate) struct Call<'a> {
    issuer: &'a Issuer,
    timeout_us: i64,
    /// Set at the first stall, so that a call which has none pays nothing for it.
    deadline_us: Option<i64>,
    /// How many refills had failed at the first stall.
    failures_before: Option<u64>,
    /// If so, more draws are likely to follow, and the way is opened for them.
    is_draw: bool,
}

struct Pause {
    until_changed: EventListener,
    at_most_us: i64,
    how: Wait,
}

impl<'a> Call<'a> {
    /// A call that waits for up to `max-wait`, or not at all.
    pub fn new(issuer: &'a Issuer, may_wait: bool) -> Self {
        let timeout_us = if may_wait { issuer.max_wait_us } else { 0 };
        Self { issuer, timeout_us, deadline_us: None, failures_before: None, is_draw: true }
    }

    pub fn block<T>(mut self, mut request: impl Request<T>) -> Result<T> {
        loop {
            let pause = match self.attempt(&mut request) {
                Break(result) => return result,
                Continue(pause) => pause,
            };
            let until = Instant::now() + from_micros(pause.at_most_us);
            if pause.how == Wait::Spin {
                while Instant::now() < until {
                    std::hint::spin_loop();
                }
            } else {
                pause.until_changed.wait_deadline(until);
            }
        }
    }

    pub async fn wait<T>(mut self, mut request: impl Request<T>) -> Result<T> {
        loop {
            let pause = match self.attempt(&mut request) {
                Break(result) => return result,
                Continue(pause) => pause,
            };
            // The timer is the library's own, so the caller's runtime can be any.
            let timer = {
                let _ours = self.issuer.node.runtime.enter();
                tokio::task::unconstrained(tokio::time::sleep(from_micros(pause.at_most_us)))
            };
            select(pause.until_changed, pin!(timer)).await;
        }
    }

    fn attempt<T>(&mut self, request: &mut impl Request<T>) -> ControlFlow<Result<T>, Pause> {
        // Before any lock, which the fork may have copied while another thread held it.
        if let Err(forked) = fork::check(self.issuer.fork_generation) {
            return Break(Err(forked));
        }
        self.issuer.lock(|guard| {
            let lifecycle = &guard.state.lifecycle;
            if let Some(why) = lifecycle.ended() {
                return Break(Err(why.clone()));
            }
            let outcome =
                if lifecycle.awaits_definition() { Err(Stall::Store) } else { request(guard) };
            match outcome {
                Ok(value) => {
                    if self.is_draw {
                        refill::request_if_due(guard);
                        guard.open();
                    }
                    Break(Ok(value))
                }
                Err(stall) => {
                    refill::request_if_due(guard);
                    match self.pause_for(&stall, guard) {
                        Some(pause) => Continue(pause),
                        None => Break(Err(guard.refusal(stall))),
                    }
                }
            }
        })
    }

    /// How to wait, if the stall can end in the time that is left.
    fn pause_for(&mut self, stall: &Stall, guard: &mut IssuerGuard) -> Option<Pause> {
        let Issuer { limits, max_wait_us, changed, .. } = self.issuer;
        let now_us = guard.now.elapsed_us;
        let left_us = *self.deadline_us.get_or_insert(now_us + self.timeout_us) - now_us;
        // A clock is waited for no longer than max-wait, even at the start.
        let can_wait_for_clock = |us| limits.waits_for_clock && us <= left_us.min(*max_wait_us);
        let refill = &guard.state.refill;
        let has_seen_a_try = *self.failures_before.get_or_insert(refill.failures) < refill.failures;
        let (wait_us, how) = match *stall {
            Stall::Store => {
                let may_pass = refill.problem.as_ref().is_none_or(|problem| {
                    let retry_after_us = problem.retry_after().map(to_micros);
                    match problem.kind() {
                        ErrorKind::StoreUnavailable => true,
                        ErrorKind::WorkerUnavailable => retry_after_us.is_some(),
                        _ => retry_after_us.is_some_and(can_wait_for_clock),
                    }
                });
                // A caller with a ticket hears from its own round, whatever came of another.
                let has_ticket = guard.round_finished.is_some();
                // Whoever starts an issuer may just have put right what failed before.
                let deserves_a_try = !has_seen_a_try && !guard.state.lifecycle.is_running();
                ((may_pass || has_ticket || deserves_a_try) && left_us > 0)
                    .then_some((left_us, Wait::Sleep))?
            }
            Stall::Full { wait_us } => (wait_us, limits.when_full.filter(|_| wait_us <= left_us)?),
            Stall::Behind { wait_us, .. } if can_wait_for_clock(wait_us) => (wait_us, Wait::Sleep),
            Stall::Behind { .. } | Stall::Refused(_) => return None,
        };
        let until_changed = guard.round_finished.take().unwrap_or_else(|| changed.listen());
        Some(Pause { until_changed, at_most_us: wait_us.min(LONGEST_PAUSE_US), how })
    }
}
