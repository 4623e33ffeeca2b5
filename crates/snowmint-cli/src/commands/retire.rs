use super::advance::confirm;
use crate::{config::Config, failure::Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace. Its name can never be used again
    name: String,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let compliance = config.with_mint(|mint| Ok(mint.retire(&self.name)?))?;
        confirm(&format!("`{}` is retired", self.name), &compliance)
    }
}
