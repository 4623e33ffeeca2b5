//! The `snowmint` command. Results go to standard output, and all else to standard error.

mod commands;
mod config;
mod failure;
mod input;
mod layout_args;
mod leaf;
mod man_pages;
mod namespace_file;
mod notation;
mod output;
mod signals;
mod table;
mod toml_file;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::{
    commands::{Cli, command_line},
    config::Config,
    failure::{Failure, Outcome},
};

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
    let (code, message) = match run() {
        Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::Failed(message)) => (1, message),
        Err(Failure::Misuse(message)) => (2, message),
    };
    output::note(format_args!("error: {message}"));
    ExitCode::from(code)
}
