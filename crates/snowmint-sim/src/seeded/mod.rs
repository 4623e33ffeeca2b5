//! One seed picks a namespace, a fleet and a string of faults. Then all heals, and IDs must flow.

mod failover;
mod plan;
mod process;
mod recovery;
mod report;
pub mod serials;
mod story;

use std::panic::catch_unwind;

pub use report::{Outcome, RARE_BRANCHES, Summary};

use crate::simulate;

/// The namespace that every seed draws from.
const NAME: &str = "ids";

/// Runs one seed. With `is_told`, the outcome has a line for everything that happened.
pub fn run(seed: u64, is_told: bool) -> Outcome {
    simulate(story::tell(seed, is_told))
}

/// Runs many seeds, and sums up.
pub fn run_all(seeds: impl IntoIterator<Item = u64>) -> Summary {
    Summary { rare: RARE_BRANCHES, ..sum_up(seeds, |seed| run(seed, false)) }
}

fn sum_up(seeds: impl IntoIterator<Item = u64>, run: fn(u64) -> Outcome) -> Summary {
    let mut summary = Summary::default();
    for seed in seeds {
        match catch_unwind(|| run(seed)) {
            Ok(outcome) => summary.add(seed, outcome),
            Err(_) => summary.panics.push(seed),
        }
    }
    summary
}
