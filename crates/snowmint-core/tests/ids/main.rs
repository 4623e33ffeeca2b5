//! IDs, layouts, text forms, shards and planning, through the public API.

mod bounds;
mod dates;
mod formats;
mod json;
mod layouts;
mod plans;
mod public;
mod serials;
mod shards;

use proptest::test_runner::{Config, RngSeed};

fn ms(time: &str) -> i64 {
    snowmint_core::time::parse_time(time).unwrap()
}

fn layout(text: &str) -> snowmint_core::Layout {
    text.parse().unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7669), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: snowmint_core::Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message:?} does not say {expected:?}");
}
