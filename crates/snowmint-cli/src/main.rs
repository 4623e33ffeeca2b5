//! The `snowmint` command. Results go to standard output, and all else to standard error.

mod commands;
mod config;
mod failure;
mod input;
mod layout_args;
mod leaf;
mod man_pages;
mod output;
mod signals;
mod table;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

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
    let matches = command_line().subcommand(man_pages::Args::command()).get_matches();
    match matches.subcommand_matches(man_pages::NAME) {
        Some(own) => read::<man_pages::Args>(own).run(),
        None => read::<Cli>(&matches).command.run(&Config::load(&matches)?),
    }
}

fn read<T: FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|misuse| misuse.exit())
}

fn main() -> ExitCode {
    run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
