//! What a seed picks before anything runs. Limits are tiny, so that they are met within seconds.

use std::time::Duration;

use fastrand::Rng;
use snowmint::{
    __private::LayoutExt, Definition, Id, Kind, Layout, OnExhaustion, OnRollback, SequenceStart,
    Settings, Worker,
};

use crate::START_MS;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn pick_ms(rng: &mut Rng, choices: &[u64]) -> Duration {
    Duration::from_millis(pick(rng, choices))
}

pub fn definition(rng: &mut Rng) -> Definition {
    let numbers = match rng.u8(..10) {
        0 => Definition::counter(),
        1 => Definition::segment().with_step(rng.u64(1..20)).with_max_step(rng.u64(20..200)),
        _ => return snowflake(rng),
    };
    match rng.u8(..8) {
        0 => numbers.with_js_safe(true).with_start(Id::MAX_JS_SAFE.as_u64() - rng.u64(..300)),
        1 => numbers.with_start(Id::MAX.as_u64() - rng.u64(..300)),
        2 => numbers.with_start(0),
        _ => numbers,
    }
}

fn snowflake(rng: &mut Rng) -> Definition {
    let (workers, sequence) = (pick(rng, &[0, 1, 1, 2, 2, 3, 6]), rng.u8(1..5));
    let fields = match (workers, rng.u8(..8)) {
        (0, _) => format!("time:36,sequence:{sequence}"),
        (_, 0) => format!("time:36,sequence:{sequence},worker:{workers}"),
        (_, 1) => format!("worker:{workers},time:36,sequence:{sequence}"),
        _ => format!("time:36,worker:{workers},sequence:{sequence}"),
    };
    let tick_ms = pick(rng, &[1, 1, 10, 100, 1000]);
    let (fields, epoch_ms) = match rng.u8(..12) {
        0 => {
            let end_ms = START_MS + rng.i64(2_000..40_000);
            (fields.replace("time:36", "time:20"), end_ms - (tick_ms << 20))
        }
        1 => (fields, START_MS - rng.i64(0..10_000)),
        _ => (fields, START_MS - rng.i64(100_000_000..1_000_000_000)),
    };
    let layout = fields
        .parse::<Layout>()
        .and_then(|layout| layout.with_tick(Duration::from_millis(tick_ms as u64)))
        .and_then(|layout| layout.with_epoch_ms(epoch_ms))
        .expect("a valid layout");
    Definition::snowflake()
        .with_layout(layout)
        .with_fallback(workers > 0 && rng.u8(..4) == 0)
        .with_once(workers > 1 && rng.u8(..8) == 0)
}

/// One node's settings, with those that the checks need spelt out.
#[derive(Clone, Debug)]
pub struct Role {
    pub settings: Settings,
    pub max_lead: Duration,
    pub max_borrow: Duration,
    pub worker_count: u64,
    pub is_pinned: bool,
}

/// How many workers nodes can take.
pub fn pool_size(definition: &Definition) -> u64 {
    definition.layout().map_or(0, |layout| layout.workers() - u64::from(definition.has_fallback()))
}

pub fn role(rng: &mut Rng, definition: &Definition) -> Role {
    use OnExhaustion::{Borrow, Error, Spin, Wait};
    use OnRollback::{Rebind, Reject, Segment};
    use SequenceStart::{Carry, Random, RandomBelow, Zero};

    let pool = pool_size(definition);
    let can_walk = definition.layout().is_some_and(|layout| {
        layout.stride() == 1 && layout.fields()[0].name() == "time" && pool >= 3
    });
    let worker_count = if can_walk { pick(rng, &[1, 1, 1, 2, 3]) } else { 1 };
    let is_pinned =
        definition.kind() == Kind::Snowflake && !definition.is_once() && rng.u8(..5) == 0;
    let worker =
        if is_pinned { Worker::Number(rng.u64(..=pool - worker_count)) } else { Worker::Auto };
    let usual = if definition.has_fallback() { Segment } else { Rebind };
    let max_lead = pick_ms(rng, &[0, 50, 3_000, 900_000, 900_000]);
    let max_borrow = pick_ms(rng, &[0, 20, 1_000]);
    // A counter has to wait for the store on every call.
    let least_wait_ms = if definition.kind() == Kind::Counter { 20 } else { 0 };
    let settings = Settings::new()
        .worker(worker)
        .worker_count(worker_count)
        .reserve(pick_ms(rng, &[1_000, 4_000, 15_000, 600_000]))
        .on_exhaustion(pick(rng, &[Borrow, Borrow, Borrow, Wait, Spin, Error]))
        .max_borrow(max_borrow)
        .max_lead(max_lead)
        .on_rollback(pick(rng, &[usual, usual, usual, Rebind, OnRollback::Wait, Reject]))
        .max_skew(pick_ms(rng, &[2_000, 60_000, 86_400_000]))
        .max_wait(pick_ms(rng, &[least_wait_ms, 300, 5_000]))
        .start_timeout(pick_ms(rng, &[3_000, 30_000]))
        .sequence_start(pick(rng, &[Random, RandomBelow(16), Carry, Zero]))
        .cache(pick(rng, &[0, 0, 0, 8, 100]));
    Role { settings, max_lead, max_borrow, worker_count, is_pinned }
}
