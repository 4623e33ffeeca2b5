//! What Snowmint is measured against, each at its fastest.

use std::{
    hint::spin_loop,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use ferroid::{
    define_snowflake_id,
    generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator},
    id::SnowflakeTwitterId,
    time::MonotonicClock,
};
use sonyflake::Sonyflake;
use uuid::{ContextV7, Timestamp, Uuid};

use crate::{
    measure::Contender,
    setup::{leak, unix_ms},
};

define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 37, machine_id: 2, sequence: 24);

/// The least that any shared generator must do.
pub fn fetch_add() -> Contender<'static> {
    #[repr(align(128))]
    struct Alone(AtomicU64);
    static COUNTER: Alone = Alone(AtomicU64::new(0));

    Contender::new("bare `fetch_add`", || || COUNTER.0.fetch_add(1, Relaxed))
}

/// The least that any unshared generator must do.
pub fn increment() -> Contender<'static> {
    Contender::new("bare increment", || {
        let mut numbers = 0_u64..;
        move || numbers.next().unwrap()
    })
}

pub fn ferroid_clock() -> MonotonicClock {
    MonotonicClock::with_epoch(Duration::from_millis(unix_ms() as u64 - 86_400_000))
}

pub fn ferroid_wide(clock: &MonotonicClock) -> Contender<'static> {
    let generator = leak(AtomicSnowflakeGenerator::<WideId, _>::new(1, clock.clone()));
    Contender::new("ferroid, atomic", move || move || generator.next_id(|_| spin_loop()))
}

pub fn ferroid_standard(clock: &MonotonicClock) -> Contender<'static> {
    let generator = leak(AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock.clone()));
    Contender::new("ferroid, atomic", move || move || generator.next_id(|_| spin_loop()))
}

pub fn ferroid_unshared(clock: &MonotonicClock) -> Contender<'_> {
    Contender::new("ferroid, unshared", move || {
        let generator = BasicSnowflakeGenerator::<WideId, _>::new(1, clock.clone());
        move || generator.next_id(|_| spin_loop())
    })
}

pub fn snowflaked() -> Contender<'static> {
    static GENERATOR: snowflaked::sync::Generator = snowflaked::sync::Generator::new(1);
    Contender::new("snowflaked", || || GENERATOR.generate::<u64>())
}

pub fn sonyflake() -> Contender<'static> {
    let generator = leak(Sonyflake::builder().machine_id(&|| Ok(1)).finalize().unwrap());
    Contender::new("sonyflake", move || move || generator.next_id().unwrap())
}

pub fn uuid_shared() -> Contender<'static> {
    Contender::new("UUIDv7, shared", || Uuid::now_v7)
}

/// Rising only within each thread, which spares it the process's lock.
pub fn uuid_unshared() -> Contender<'static> {
    Contender::new("UUIDv7, unshared", || {
        let context = ContextV7::new();
        move || Uuid::new_v7(Timestamp::now(&context))
    })
}
