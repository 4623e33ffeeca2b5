use super::advance::confirm;
use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "Nodes recover from a fail-over by themselves. Run this after a restore \
    that they cannot notice, or when the policy is `refuse`. Each run makes every segment and \
    counter skip its failover-gap.")]
pub struct Args {}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let (compliance, store) =
            config.with_existing_mint(|mint| Ok((mint.recover()?, mint.store_status()?)))?;
        output::note(format_args!("store {} is at {}", store.id, store.address));
        let number = store.generation.map_or(0, |generation| generation.number);
        confirm(&format!("generation {number} has begun"), &compliance)
    }
}
