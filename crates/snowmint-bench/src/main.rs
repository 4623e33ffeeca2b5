//! Side-by-side benchmarks on real stores. `docs/performance.md` has the method and the figures.
//!
//! `cargo run --release -p snowmint-bench [SECTION...]` prints a Markdown table for each section.

mod cache;
mod counter;
mod footprint;
mod hot_path;
mod measure;
mod peers;
mod segment;
mod service;
mod setup;
mod sustained;

use std::{alloc::System, process::ExitCode};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const SECTIONS: &[(&str, fn())] = &[
    ("idle", footprint::run_idle),
    ("namespaces", footprint::run_namespaces),
    ("sustained", sustained::run),
    ("routing", hot_path::run_routing),
    ("cache", cache::run),
    ("segment", segment::run),
    ("counter", counter::run),
    // Last, since ferroid's clock thread runs until the process ends.
    ("hot-path", hot_path::run),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(("service", arguments)) = wanted.split_first().map(|(first, rest)| (&**first, rest))
    {
        return service::run(arguments);
    }
    let names: Vec<_> = SECTIONS.iter().map(|section| section.0).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("{unknown:?} is not a section; choose among {}", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run();
        }
    }
    ExitCode::SUCCESS
}
