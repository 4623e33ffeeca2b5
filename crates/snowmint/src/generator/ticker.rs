//! Calls IDs back when their tick is over, so that the hot path need not read a clock.
//!
//! The ticker never decides anything: it closes a window, and the next caller reads the time. With
//! no IDs out it has nothing to do, and sleeps.

use std::{collections::BTreeMap, sync::Weak};

use event_listener::{Event, Listener};
use parking_lot::Mutex;
use snowmint_core::time::from_micros;

use super::Source;
use crate::host::Host;

const MILLISECOND_US: i64 = 1000;
/// For this long after its last job the ticker wakes by itself, which saves callers a system call.
const LINGER_US: i64 = 10 * MILLISECOND_US;

#[derive(Default)]
pub(crate) struct Ticker {
    agenda: Mutex<Agenda>,
    /// Not parking_lot's `Condvar`, whose sleepers wait in one table for the whole process. A
    /// forked child inherits that table without the threads, and crashes when its own use it.
    alarm: Event,
}

#[derive(Default)]
struct Agenda {
    /// By elapsed time, then by order of arrival.
    jobs: BTreeMap<(i64, u64), Weak<Source>>,
    arrivals: u64,
    last_job_us: i64,
    /// When the thread will wake unprompted. Zero once it has been woken.
    wakes_at_us: i64,
    is_stopped: bool,
}

impl Ticker {
    pub(super) fn call_back(&self, source: Weak<Source>, at_us: i64) {
        let agenda = &mut *self.agenda.lock();
        agenda.arrivals += 1;
        agenda.jobs.insert((at_us, agenda.arrivals), source);
        if at_us < agenda.wakes_at_us {
            agenda.wakes_at_us = 0;
            self.alarm.notify(1);
        }
    }

    /// Does every job that is due at elapsed time `now_us`.
    pub fn catch_up(&self, now_us: i64) {
        while let Some((at_us, source)) = self.pop_due(now_us) {
            if let Some(source) = source.upgrade() {
                source.expire(at_us);
            }
        }
    }

    fn pop_due(&self, now_us: i64) -> Option<(i64, Weak<Source>)> {
        let agenda = &mut *self.agenda.lock();
        let job = agenda.jobs.first_entry().filter(|job| job.key().0 <= now_us)?;
        agenda.last_job_us = job.key().0;
        Some((job.key().0, job.remove()))
    }

    /// The thread's whole life.
    pub fn run(&self, host: &dyn Host) {
        loop {
            self.catch_up(host.clock().elapsed_us);
            let mut agenda = self.agenda.lock();
            if agenda.is_stopped {
                return;
            }
            let now_us = host.clock().elapsed_us;
            let idle_us = (now_us - agenda.last_job_us).max(0);
            let next_beat_us = now_us - idle_us % MILLISECOND_US + MILLISECOND_US;
            let next_job_us = agenda.jobs.first_key_value().map(|(key, _)| key.0);
            let wakes_at_us = next_job_us.or((idle_us < LINGER_US).then_some(next_beat_us));
            agenda.wakes_at_us = wakes_at_us.unwrap_or(i64::MAX);
            let alarm = self.alarm.listen();
            drop(agenda);
            match wakes_at_us {
                Some(at_us) => _ = alarm.wait_timeout(from_micros(at_us - now_us)),
                None => alarm.wait(),
            }
        }
    }

    pub fn stop(&self) {
        self.agenda.lock().is_stopped = true;
        self.alarm.notify(1);
    }
}
