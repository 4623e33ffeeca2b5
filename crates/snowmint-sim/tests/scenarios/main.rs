//! The real library in a virtual world, one fault at a time.
//!
//! Every ID that a `Node` draws is checked to be unique, and to lie in a confirmed range.

mod admin;
mod clocks;
mod closing;
mod damage;
mod deletion;
mod failover;
mod fleets;
mod numbers;
mod pacing;
mod public;
mod rollback;
mod serials;
mod shards;
mod stores;
mod support;
mod workers;
