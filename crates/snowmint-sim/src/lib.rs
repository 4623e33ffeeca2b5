//! Runs the real library on virtual clocks and a faulty store.
//!
//! A [`World`] lives on one tokio runtime with paused time, so an hour costs no waiting and a run
//! repeats exactly. The tests in this crate script one fault each. In [`seeded`], a seed picks them.

pub mod scale;
pub mod seeded;
pub mod shards;
mod world;

pub use world::{
    Branches, Database, Fate, Link, Machine, Node, Promise, Promotion, START_MS, Traffic,
    Violation, Weather, World, simulate,
};
