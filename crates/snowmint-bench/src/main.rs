//! Side-by-side benchmarks on real stores. `docs/performance.md` has the method and the figures.
//!
//! `cargo run --release -p snowmint-bench [SECTION...]` prints a table for each section, and
//! `snowmint-bench chart CSV SVG` draws the chart.

mod cache;
mod counter;
mod footprint;
mod hot_path;
mod idle_server;
mod keys;
mod many_counters;
mod measure;
mod node;
mod paced;
mod peers;
mod public;
mod segment;
mod serials;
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
    ("idle-server", idle_server::run),
    ("sustained", sustained::run),
    ("paced", paced::run),
    ("routing", hot_path::run_routing),
    ("cache", cache::run),
    ("segment", segment::run),
    ("counter", counter::run),
    ("many-counters", many_counters::run),
    ("keys", keys::run),
    ("public", public::run),
    ("serials", serials::run),
    ("generators", peers::generators::run),
    ("services", peers::services::run),
    // Last, since ferroid's clock thread runs until the process ends.
    ("hot-path", hot_path::run),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["service", ref rest @ ..] => return service::run(rest),
        ["generator", index, url] => peers::generators::run_child(index.parse().unwrap(), url),
        ["chart", csv, svg] => peers::chart::draw(csv, svg).unwrap(),
        ref sections => return run_sections(sections),
    }
    ExitCode::SUCCESS
}

fn run_sections(wanted: &[&str]) -> ExitCode {
    let names: Vec<_> = SECTIONS.iter().map(|section| section.0).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(name)) {
        eprintln!("{unknown:?} is not a section; choose among {}", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.contains(name) {
            println!("\n## {name}\n");
            run();
        }
    }
    ExitCode::SUCCESS
}
