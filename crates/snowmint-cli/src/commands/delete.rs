use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace. Its name is free again afterwards
    name: String,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        config.with_mint(|mint| Ok(mint.delete(&self.name)?))?;
        output::note(format_args!("`{}` was deleted", self.name));
        Ok(())
    }
}
