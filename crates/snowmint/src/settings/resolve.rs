//! From what was set to what the rules need: defaults filled in, and nonsense refused.

use std::time::Duration;

use snowmint_core::{
    __private::DefinitionExt,
    Definition, Layout, Origin, Result, check_name, refuse,
    rules::{OnRollback, Policy, Pool},
    time::{show_duration, to_micros},
};

use super::{Settings, Worker, default};
use crate::host::Host;

const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_secs(86_400);
const MAX_WORKER_COUNT: u64 = 1024;
const MAX_CACHE: u64 = 1 << 26;

impl Settings {
    /// Refuses values that no namespace could use.
    pub(crate) fn check(&self) -> Result<()> {
        for (name, own) in &self.namespaces {
            check_name(name)?;
            own.check()?;
            if let Some(key) = own.node_wide_key() {
                refuse!(
                    InvalidInput,
                    "{key} is set for namespace `{name}`, but belongs to the whole node; move it up"
                );
            }
        }
        let millisecond = Duration::from_millis(1);
        for (key, value, least, most) in [
            // A server lets a remote node reserve a day ahead, its lead included.
            ("reserve", self.reserve, SECOND, DAY / 2),
            ("max-borrow", self.max_borrow, Duration::ZERO, 366 * DAY),
            ("max-lead", self.max_lead, Duration::ZERO, 36_600 * DAY),
            ("max-skew", self.max_skew, SECOND, 36_600 * DAY),
            ("max-wait", self.max_wait, Duration::ZERO, DAY),
            (
                "start-timeout",
                self.start_timeout.filter(|&it| it != Duration::MAX),
                millisecond,
                DAY,
            ),
            ("store-timeout", self.store_timeout, millisecond, DAY),
            ("cache-max-age", self.cache_max_age, millisecond, DAY),
        ] {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                let [value, least, most] = [value, least, most].map(show_duration);
                refuse!(InvalidInput, "{key} is {value}; choose from {least} to {most}");
            }
        }
        for (key, value, least, most) in [
            ("worker-count", self.worker_count, 1, MAX_WORKER_COUNT),
            ("cache", self.cache, 0, MAX_CACHE),
            ("cache-refill", self.cache_refill, 1, 99),
        ] {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                refuse!(InvalidInput, "{key} is {value}; choose from {least} to {most}");
            }
        }
        Ok(())
    }

    pub(crate) fn max_skew_us(&self) -> i64 {
        to_micros(self.max_skew.unwrap_or_else(default::max_skew))
    }

    pub(crate) fn start_timeout_us(&self) -> i64 {
        to_micros(self.start_timeout.unwrap_or_else(default::start_timeout))
    }

    pub(crate) fn store_call_limit(&self) -> Duration {
        self.store_timeout.unwrap_or_else(default::store_timeout)
    }

    pub(crate) fn max_wait_us(&self, name: &str) -> i64 {
        to_micros(self.of_namespace(name).max_wait.unwrap_or_else(default::max_wait))
    }

    pub(crate) fn max_lead_us(&self, name: &str) -> i64 {
        to_micros(self.of_namespace(name).max_lead.unwrap_or_else(default::max_lead))
    }

    /// A pinned node reserves less, since after a crash it starts with all of that as its lead.
    pub(crate) fn reserve_us(&self, name: &str, is_pinned: bool) -> i64 {
        let default = if is_pinned { default::reserve_if_pinned } else { default::reserve };
        to_micros(self.of_namespace(name).reserve.unwrap_or_else(default))
    }

    /// How this node behaves in a Snowflake namespace, and which workers it may be.
    pub(crate) fn for_snowflake(
        &self,
        name: &str,
        definition: &Definition,
        layout: &Layout,
        host: &dyn Host,
    ) -> Result<(Policy, Pool)> {
        let own = self.of_namespace(name);
        let worker_count = own.worker_count.unwrap_or_else(default::worker_count);
        let pool = own.pool(name, definition, layout, worker_count, host)?;
        let has_fallback = definition.has_fallback();
        let usual =
            if has_fallback { default::on_rollback_with_fallback } else { default::on_rollback };
        let on_rollback = own.on_rollback.unwrap_or_else(usual);
        if on_rollback == OnRollback::Segment && !has_fallback {
            refuse!(
                InvalidInput,
                "on-rollback is `segment`, and namespace `{name}` was created without a fallback; \
                 choose rebind, wait or reject for it"
            );
        }
        let cache = own.cache.unwrap_or_else(default::cache);
        let policy = Policy {
            worker_count,
            reserve_us: self.reserve_us(name, pool.is_pinned() || pool.size() <= worker_count),
            on_exhaustion: own.on_exhaustion.unwrap_or_else(default::on_exhaustion),
            max_borrow_us: to_micros(own.max_borrow.unwrap_or_else(default::max_borrow)),
            max_lead_us: self.max_lead_us(name),
            on_rollback,
            sequence_start: own.sequence_start.unwrap_or_else(default::sequence_start),
            cache,
            cache_refill_at: cache * own.cache_refill.unwrap_or_else(default::cache_refill) / 100,
            cache_max_age_us: to_micros(own.cache_max_age.unwrap_or_else(default::cache_max_age)),
        };
        Ok((policy, pool))
    }

    fn pool(
        &self,
        name: &str,
        definition: &Definition,
        layout: &Layout,
        count: u64,
        host: &dyn Host,
    ) -> Result<Pool> {
        let worker = self.worker.unwrap_or_else(default::worker);
        let pool = Pool::of(definition, layout, self.datacenter)?;
        let is_narrowed = pool.size() < Pool::of(definition, layout, None)?.size();
        if definition.is_once() && (worker != Worker::Auto || is_narrowed) {
            refuse!(
                InvalidInput,
                "namespace `{name}` uses each worker once, so a node cannot choose its own; leave \
                 worker at auto and datacenter unset for it"
            );
        }
        pool.check_count(layout, count)?;
        if let Origin::SharedWorkers { place, is_kept } = definition.origin() {
            if worker != Worker::Auto || is_narrowed {
                refuse!(
                    InvalidInput,
                    "namespace `{name}` takes its workers from {place}, so a node cannot choose \
                     its own; leave worker at auto for it"
                );
            }
            return if *is_kept { pool.pinned(layout, 0, pool.size()) } else { Ok(pool) };
        }
        let first = match worker {
            Worker::Number(number) => Some(pool.index_of(definition, number, count)?),
            _ => worker.first(host, pool.size(), count)?,
        };
        match first {
            Some(first) => pool.pinned(layout, first, count),
            None => Ok(pool),
        }
    }
}
