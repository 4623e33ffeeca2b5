//! The real binary on real stores, through crashes, freezes, outages and clock steps.
//!
//! `FAULT_RUN_IDS`, `FAULT_RUN_FAULTS` and `FAULT_RUN_SEED` set the size of the run on each store,
//! and `FAULT_RUN_BINARY` names another build to run.

mod crashes;
mod ids;
mod node;
mod outage;
mod run;

use std::{env, process::Command, process::ExitCode};

use snowmint_rig::{Backend, Suite};

fn main() -> ExitCode {
    let mut suite = Suite::default();
    suite.on_private(Backend::Sqlite, "killed_commands_on_one_file_repeat_nothing", crashes::run);
    for backend in Backend::SERVERS {
        suite.on_private(
            backend,
            "outage_shorter_than_what_is_in_hand_goes_unnoticed",
            outage::run,
        );
    }
    for backend in Backend::ALL {
        suite.on_private(backend, "no_fault_repeats_an_id_and_service_resumes", run::run);
        suite.last_also_needs("faketime", node::faketime_library().is_some());
    }
    suite.run()
}

fn snowmint(store: &str) -> Command {
    let binary = env::var("FAULT_RUN_BINARY");
    let mut command = Command::new(binary.as_deref().unwrap_or(env!("CARGO_BIN_EXE_snowmint")));
    command.env_clear().env("SNOWMINT_STORE", store);
    command
}

/// A command that a slow machine cannot make give up. The servers under faults keep the default
/// `store-timeout`, but a command fails as a whole if it cannot create, report or close in time.
fn patient(store: &str) -> Command {
    let mut command = snowmint(store);
    command.envs(
        ["STORE_TIMEOUT", "START_TIMEOUT", "MAX_WAIT"].map(|key| (format!("SNOWMINT_{key}"), "2m")),
    );
    command
}

/// Runs a command to its end, and returns what it printed.
fn output(store: &str, arguments: &str) -> String {
    let output = patient(store).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
