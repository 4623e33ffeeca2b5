//! The manual's pages, parsed, and their Rust examples, compiled. The test `manual` runs them.

mod page;

use std::{env, error::Error};

pub use page::{Block, Page, Section, checkout};

type Outcome = Result<(), Box<dyn Error>>;

/// The Rust blocks of one page, in their order.
#[derive(Debug)]
pub struct Program {
    pub page: &'static str,
    /// The URLs in its strings. It takes the one to use for each from the process's arguments.
    pub urls: &'static [&'static str],
    pub run: fn() -> Outcome,
}

#[allow(unused_variables, reason = "an example may stop once it has its ID")]
pub const PROGRAMS: &[Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

fn argument(number: usize) -> &'static str {
    env::args().nth(number).expect("an argument for each URL").leak()
}

fn finish(program: impl Future<Output = Outcome>) -> Outcome {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(program)
}
