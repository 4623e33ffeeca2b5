use std::{
    num::NonZero,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    limits::MAX_SKIPPED_SECONDS,
    refusal::{Answer, Reason, Refusal},
};

/// A bucket that holds one second's worth of IDs, and fills at the same rate.
pub(crate) struct Rate {
    pub ids_per_second: u64,
    /// The level in IDs, and when it was measured.
    bucket: Mutex<(f64, Instant)>,
}

impl Rate {
    pub fn new(ids_per_second: NonZero<u64>) -> Self {
        let ids_per_second = ids_per_second.get();
        Self { ids_per_second, bucket: Mutex::new((ids_per_second as f64, Instant::now())) }
    }

    /// The `ids` must be in the bucket. What is `skipped` may leave it in debt.
    pub fn spend(&self, ids: u64, skipped: u64) -> Answer<()> {
        self.spend_at(ids, skipped, Instant::now())
    }

    pub fn refund(&self, ids: u64) {
        self.bucket.lock().0 += ids as f64;
    }

    fn spend_at(&self, ids: u64, skipped: u64, now: Instant) -> Answer<()> {
        let limit = self.ids_per_second;
        if ids > limit {
            return Err(Refusal::invalid(format!(
                "{ids} IDs at once are more than this token's rate of {limit} a second; ask for fewer"
            )));
        }
        if skipped > limit.saturating_mul(MAX_SKIPPED_SECONDS) {
            return Err(Refusal::invalid(format!(
                "this routing skips {skipped} numbers, more than this token's rate of {limit} a \
                 second allows in {MAX_SKIPPED_SECONDS}s; ask for fewer IDs, or use fewer shards"
            )));
        }
        let (rate, wanted) = (limit as f64, ids as f64);
        let (level, measured) = &mut *self.bucket.lock();
        *level = rate.min(*level + rate * now.saturating_duration_since(*measured).as_secs_f64());
        *measured = now.max(*measured);
        if *level >= wanted {
            *level -= wanted + skipped as f64;
            return Ok(());
        }
        let message = format!("this token's rate of {limit} IDs a second is used up; slow down");
        let retry_after = Some(Duration::from_secs_f64((wanted - *level) / rate));
        Err(Refusal { retry_after, ..Reason::RateLimited.refusal(message) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_bucket_fills_at_its_rate_up_to_one_second() {
        let rate = Rate::new(NonZero::new(100).unwrap());
        let start = Instant::now();
        let after = |ms| start + Duration::from_millis(ms);
        rate.spend_at(100, 0, start).unwrap();

        let refusal = rate.spend_at(50, 0, after(250)).unwrap_err();
        assert_eq!(refusal.reason, Reason::RateLimited);
        assert_eq!(refusal.retry_after, Some(Duration::from_millis(250)));
        rate.spend_at(50, 0, after(500)).unwrap();

        rate.spend_at(100, 0, after(60_000)).unwrap();
        assert!(rate.spend_at(1, 0, after(60_000)).is_err());
    }

    #[test]
    fn skipped_numbers_are_paid_off_before_the_next_id() {
        let rate = Rate::new(NonZero::new(100).unwrap());
        let start = Instant::now();
        rate.spend_at(100, 900, start).unwrap();
        let refusal = rate.spend_at(100, 0, start + Duration::from_secs(6)).unwrap_err();
        assert_eq!(refusal.retry_after, Some(Duration::from_secs(4)));
        rate.spend_at(100, 0, start + Duration::from_secs(10)).unwrap();
    }
}
