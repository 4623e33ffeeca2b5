//! The simulator's long runs. `docs/guarantees.md` says what each shows.

use std::process::ExitCode;

use clap::Parser;
use snowmint::{Definition, Layout, SequenceStart, Settings};
use snowmint_sim::{
    scale, seeded,
    shards::{self, Comparison, Histogram, PATTERNS},
    simulate,
};

const SHARDS: u64 = 16;
/// In percent, for a million IDs.
const MAX_EXCESS: f64 = 2.0;

/// Runs the real library on virtual clocks and a faulty store.
#[derive(Parser)]
enum Command {
    /// Run seeds. Fails if a promise is broken, or a rare branch is never reached.
    Seeds {
        #[arg(long, default_value_t = 0)]
        from: u64,
        #[arg(long, default_value_t = 10_000)]
        count: u64,
    },
    /// Run the seeds of serial numbers.
    Serials {
        #[arg(long, default_value_t = 0)]
        from: u64,
        #[arg(long, default_value_t = 10_000)]
        count: u64,
    },
    /// Run one seed, and print all that happens.
    Replay { seed: u64 },
    /// Start a fleet at once, replace some of it, and count the store's work.
    Scale {
        #[arg(long, default_value = "standard")]
        layout: Layout,
        #[arg(long, default_value_t = 1024, value_parser = clap::value_parser!(u32).range(1..))]
        nodes: u32,
        /// Use each worker only once.
        #[arg(long)]
        once: bool,
    },
    /// Draw a million IDs in each pattern. Fails if one of 16 shards is 2% above the mean.
    Shards,
    /// Show 16 shards with `sequence-start = zero` beside the default, at one ID every 10 ms.
    Histogram,
}

fn main() -> ExitCode {
    let has_passed = match Command::parse() {
        Command::Seeds { from, count } => {
            let summary = seeded::run_all(from..from.saturating_add(count));
            print!("{summary}");
            summary.has_passed()
        }
        Command::Serials { from, count } => {
            let summary = seeded::serials::run_all(from..from.saturating_add(count));
            print!("{summary}");
            summary.has_passed()
        }
        Command::Replay { seed } => {
            let outcome = seeded::run(seed, true);
            outcome.lines.iter().for_each(|line| println!("{line}"));
            outcome.violations.is_empty()
        }
        Command::Scale { layout, nodes, once } => {
            let definition = Definition::snowflake().with_layout(layout).with_once(once);
            print!("{}", simulate(scale::run(definition, nodes as usize)));
            true
        }
        Command::Shards => are_shards_even(),
        Command::Histogram => {
            let [zero, random] = [SequenceStart::Zero, SequenceStart::Random].map(|start| {
                let settings = Settings::new().sequence_start(start);
                Histogram::of(&simulate(shards::draw(shards::TRICKLE, settings, 16_000)), SHARDS)
            });
            print!("{}", Comparison { zero, random });
            true
        }
    };
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn are_shards_even() -> bool {
    println!("| pattern | fullest of {SHARDS} shards, above the mean |\n|---|---|");
    let excesses = PATTERNS.iter().map(|&pattern| {
        let ids = simulate(shards::draw(pattern, Settings::new(), 1_000_000));
        let excess = Histogram::of(&ids, SHARDS).excess();
        println!("| {} | {excess:.2}% |", pattern.name);
        excess
    });
    excesses.fold(0.0, f64::max) <= MAX_EXCESS
}
