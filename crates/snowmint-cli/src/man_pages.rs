//! Writes the manual pages for packaging/archive.sh. It is no part of the promised command line,
//! so neither the help nor the completions know of it.

use std::path::PathBuf;

use crate::{
    commands::command_line,
    failure::{Failure, Outcome},
};

pub const NAME: &str = "write-man-pages";

#[derive(clap::Parser)]
#[command(name = NAME, hide = true)]
pub struct Args {
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Outcome {
        clap_mangen::generate_to(command_line(), &self.folder).map_err(|cause| {
            Failure::Failed(format!("cannot write into {}: {cause}", self.folder.display()))
        })
    }
}
