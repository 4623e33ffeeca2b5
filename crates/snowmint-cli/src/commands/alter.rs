use snowmint::{__private::DefinitionExt, Definition, Mint, Result};

use super::create::{Changeable, note_risks};
use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, mut_group("Changeable", |any| any.required(true)))]
pub struct Args {
    /// The namespace
    name: String,
    #[command(flatten)]
    changes: Changeable,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let definition = config.with_mint(|mint| Ok(alter(mint, &self.name, &self.changes)?))?;
        output::note(format_args!("`{}` is now: {definition}", self.name));
        note_risks(&self.name, &definition);
        Ok(())
    }
}

/// A prefix cannot be taken back, so it is checked first and set last.
pub fn alter(mint: &Mint, name: &str, changes: &Changeable) -> Result<Definition> {
    let Changeable { step, max_step, failover_gap, public } = changes;
    let Some(prefix) = public else { return alter_sizes(mint, name, changes) };
    if step.or(*max_step).or(*failover_gap).is_some() {
        mint.definition(name)?.check_may_take_prefix(name, prefix)?;
        alter_sizes(mint, name, changes)?;
    }
    mint.set_public_prefix(name, prefix)
}

fn alter_sizes(mint: &Mint, name: &str, changes: &Changeable) -> Result<Definition> {
    let &Changeable { step, max_step, failover_gap, .. } = changes;
    let Some(gap) = failover_gap else { return mint.alter(name, step, max_step) };
    if step.or(max_step).is_some() {
        // These are two writes, so a bad gap must be refused before the first.
        mint.definition(name)?.with_failover_gap(gap).checked()?;
        mint.alter(name, step, max_step)?;
    }
    mint.set_failover_gap(name, gap)
}
