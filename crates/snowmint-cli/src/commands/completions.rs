use clap_complete::Shell;

use super::command_line;
use crate::{failure::Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Outcome {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line(), "snowmint", &mut script);
        output::print(&String::from_utf8_lossy(&script))
    }
}
