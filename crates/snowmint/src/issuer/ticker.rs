//! Calls IDs back when their tick is over, so that the hot path need not read a clock.
//!
//! The ticker never decides anything: it closes a window, and the next caller reads the time. With
//! no IDs out it has nothing to do, and sleeps.

use std::{collections::BTreeMap, sync::Weak};

use event_listener::{Event, Listener};
use snowmint_core::time::from_micros;

use super::Issuer;
use crate::{host::Host, lock::Mutex};

const MILLISECOND_US: i64 = 1000;
/// For this long after its last job the ticker wakes by itself, which saves callers a system call.
const LINGER_US: i64 = 10 * MILLISECOND_US;

#[derive(Default)]
pub(crate) struct Ticker {
    schedule: Mutex<Schedule>,
    alarm: Event,
}

#[derive(Default)]
struct Schedule {
    /// By elapsed time, then by order of arrival.
    jobs: BTreeMap<(i64, u64), Weak<Issuer>>,
    arrivals: u64,
    last_job_us: i64,
    /// When the thread will wake unprompted. Zero once it has been woken.
    wakes_at_us: i64,
    is_stopped: bool,
}

impl Ticker {
    pub(super) fn call_back(&self, issuer: Weak<Issuer>, at_us: i64) {
        let schedule = &mut *self.schedule.lock();
        schedule.arrivals += 1;
        schedule.jobs.insert((at_us, schedule.arrivals), issuer);
        if at_us < schedule.wakes_at_us {
            schedule.wakes_at_us = 0;
            self.alarm.notify(1);
        }
    }

    /// Does every job that is due at elapsed time `now_us`.
    pub fn catch_up(&self, now_us: i64) {
        while let Some((at_us, issuer)) = self.pop_due(now_us) {
            if let Some(issuer) = issuer.upgrade() {
                issuer.expire(at_us);
            }
        }
    }

    fn pop_due(&self, now_us: i64) -> Option<(i64, Weak<Issuer>)> {
        let schedule = &mut *self.schedule.lock();
        let job = schedule.jobs.first_entry().filter(|job| job.key().0 <= now_us)?;
        schedule.last_job_us = job.key().0;
        Some((job.key().0, job.remove()))
    }

    /// The thread's whole life.
    pub fn run(&self, host: &dyn Host) {
        loop {
            self.catch_up(host.clock().elapsed_us);
            let mut schedule = self.schedule.lock();
            if schedule.is_stopped {
                return;
            }
            let now_us = host.clock().elapsed_us;
            let idle_us = (now_us - schedule.last_job_us).max(0);
            let next_beat_us = now_us - idle_us % MILLISECOND_US + MILLISECOND_US;
            let next_job_us = schedule.jobs.first_key_value().map(|(key, _)| key.0);
            let wakes_at_us = next_job_us.or((idle_us < LINGER_US).then_some(next_beat_us));
            schedule.wakes_at_us = wakes_at_us.unwrap_or(i64::MAX);
            let alarm = self.alarm.listen();
            drop(schedule);
            match wakes_at_us {
                Some(at_us) => _ = alarm.wait_timeout(from_micros(at_us - now_us)),
                None => alarm.wait(),
            }
        }
    }

    pub fn stop(&self) {
        self.schedule.lock().is_stopped = true;
        self.alarm.notify(1);
    }
}
