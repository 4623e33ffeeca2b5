use super::create::Steps;
use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, mut_group("Steps", |steps| steps.required(true)))]
pub struct Args {
    /// The segment namespace
    name: String,
    #[command(flatten)]
    steps: Steps,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let Steps { step, max_step } = self.steps;
        let definition = config.with_mint(|mint| Ok(mint.alter(&self.name, step, max_step)?))?;
        output::note(format_args!("`{}` is now: {definition}", self.name));
        Ok(())
    }
}
