use snowmint::{Compliance, Format, Id};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace
    name: String,
    /// The highest ID that exists already
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    past: String,
    /// How that ID is written: decimal, hex, base32, base36 or base62
    #[arg(long, value_name = "FORM", default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let past = Id::try_from(self.format.parse(&self.past)?)?;
        let compliance = config.with_mint(|mint| Ok(mint.advance(&self.name, past)?))?;
        confirm(&format!("`{}` is advanced past {past}", self.name), &compliance)
    }
}

/// Reports a change that running nodes must obey, and fails if some have not said that they do.
pub fn confirm(change: &str, compliance: &Compliance) -> Outcome {
    if compliance.lagging_nodes.is_empty() {
        output::note(change);
        return Ok(());
    }
    Err(Failure::Failed(format!(
        "{change} in the store, but these live nodes have not confirmed it, and may still issue \
         what they hold: {}; stop them, or run this command again",
        compliance.lagging_nodes.join(", ")
    )))
}
