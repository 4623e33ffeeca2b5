//! `serve`, in a build that leaves the server out.

use crate::{
    config::Config,
    failure::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _: &Config) -> Outcome {
        let why = "this build has no server; build it without --no-default-features";
        Err(Failure::Misuse(why.to_owned()))
    }
}
