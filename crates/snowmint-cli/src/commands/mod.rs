//! The command line, with a file for each command.

mod advance;
mod alter;
mod apply;
mod audit;
mod bounds;
mod check;
mod completions;
mod create;
mod decode;
mod delete;
mod encode;
mod import;
mod list;
mod next;
mod paging;
mod plan;
mod policy;
mod recover;
mod relocate;
mod retire;
mod schema;
#[cfg_attr(not(feature = "full"), path = "no_server.rs")]
mod serve;
mod status;

use clap::CommandFactory;

use crate::{
    config::{Config, keys},
    failure::Outcome,
    output,
};

/// Unique, ordered 64-bit IDs that no clock fault or crash can repeat
#[derive(clap::Parser)]
#[command(name = "snowmint", version, max_term_width = 100)]
#[command(after_help = "Start with `snowmint next`; it needs no set-up.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// The whole command line, with a flag for each setting.
pub fn command_line() -> clap::Command {
    keys::add_flags(Cli::command())
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print new IDs, one a line
    Next(next::Args),
    /// Serve IDs over HTTP, gRPC and the Redis protocol
    Serve(serve::Args),
    /// Create a namespace, unless it exists already, defined the same
    Create(create::Args),
    /// Change a namespace's step, max-step or failover-gap, or give it public IDs
    Alter(alter::Args),
    /// Create and alter namespaces until they are as a file says
    Apply(apply::Args),
    /// List the namespaces
    List(list::Args),
    /// Show the store, who holds which slot, what nodes have in hand, and clock events
    Status(status::Args),
    /// Move a namespace beyond IDs that exist already
    Advance(advance::Args),
    /// Stop a namespace for good
    Retire(retire::Args),
    /// Remove a namespace from which nothing was ever reserved
    Delete(delete::Args),
    /// Skip all that the store may have granted and forgotten, as after a restore
    Recover(recover::Args),
    /// Show or set what nodes do when the store may have lost writes
    Policy(policy::Args),
    /// Move the store to another database
    Move(relocate::Args),
    /// Check the store's reach, durability and clock, and what each namespace has left
    Check(check::Args),
    /// Move into the store from Leaf or UidGenerator, or prepare the way back
    Import(import::Args),
    /// Print the SQL that creates the store's tables
    Schema(schema::Args),
    /// Show the time, worker and sequence in IDs
    Decode(decode::Args),
    /// Write IDs in another form, such as their public one
    Encode(encode::Args),
    /// Give the lowest and highest ID of a period
    Bounds(bounds::Args),
    /// Recommend a kind and layout, or print a namespace's contract
    Plan(plan::Args),
    /// Search IDs for duplicates, steps backward, impossible times and uneven shards
    Audit(audit::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, config: &Config) -> Outcome {
        if !matches!(self, Self::Serve(_)) {
            output::show_library_log(config.log_level()?);
        }
        match self {
            Self::Next(args) => args.run(config),
            Self::Serve(args) => args.run(config),
            Self::Create(args) => args.run(config),
            Self::Alter(args) => args.run(config),
            Self::Apply(args) => args.run(config),
            Self::List(args) => args.run(config),
            Self::Status(args) => args.run(config),
            Self::Advance(args) => args.run(config),
            Self::Retire(args) => args.run(config),
            Self::Delete(args) => args.run(config),
            Self::Recover(args) => args.run(config),
            Self::Policy(args) => args.run(config),
            Self::Move(args) => args.run(config),
            Self::Check(args) => args.run(config),
            Self::Import(args) => args.run(config),
            Self::Schema(args) => args.run(config),
            Self::Decode(args) => args.run(config),
            Self::Encode(args) => args.run(config),
            Self::Bounds(args) => args.run(config),
            Self::Plan(args) => args.run(config),
            Self::Audit(args) => args.run(config),
            Self::Completions(args) => args.run(),
        }
    }
}

/// The wall clock, in Unix milliseconds.
fn now_ms() -> i64 {
    use snowmint::__private::host::{Host, SystemHost};

    SystemHost.clock().wall_us / 1000
}
