use snowmint::FailoverPolicy;

use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// skip (all that may have been granted), refuse (to grant until `recover`) or trust (the
    /// database's synchronous replication). Without it, the policy is printed
    policy: Option<FailoverPolicy>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        match self.policy {
            Some(policy) => set(config, policy),
            None => show(config),
        }
    }
}

fn set(config: &Config, policy: FailoverPolicy) -> Outcome {
    config.with_existing_mint(|mint| Ok(mint.set_failover_policy(policy)?))?;
    output::note(format_args!("the store's fail-over policy is now `{policy}`"));
    if policy == FailoverPolicy::Trust {
        output::note(
            "warning: IDs will repeat after a fail-over that loses writes, of the store's \
             database or a segment-table's, and after a restore unless you run `snowmint recover`",
        );
    }
    Ok(())
}

fn show(config: &Config) -> Outcome {
    let generation = config.with_mint(|mint| Ok(mint.store_status()?))?.generation;
    if generation.is_none() {
        output::note("note: the store is not protected yet; `snowmint check` says why");
    }
    output::print(&format!("{}\n", generation.map(|it| it.policy).unwrap_or_default()))
}
