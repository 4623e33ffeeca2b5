//! The `snowmint` command. Results go to standard output, and all else to standard error.

mod commands;
mod config;
mod failure;
mod input;
mod layout_args;
mod leaf;
mod output;
mod signals;
mod table;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::{commands::Command, config::Config, failure::Outcome};

/// Unique, ordered 64-bit IDs that no clock fault or crash can repeat
#[derive(Parser)]
#[command(name = "snowmint", version, max_term_width = 100)]
#[command(after_help = "Start with `snowmint next`; it needs no set-up.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// The whole command line, with a flag for each setting.
fn command_line() -> clap::Command {
    config::keys::add_flags(Cli::command())
}

fn run() -> Outcome {
    let matches = command_line().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|misuse| misuse.exit());
    cli.command.run(&Config::load(&matches)?)
}

fn main() -> ExitCode {
    run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
