use snowmint::{__private::DefinitionExt, Definition, Mint};

use super::create::Changeable;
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
        let definition = config.with_mint(|mint| self.alter(mint))?;
        output::note(format_args!("`{}` is now: {definition}", self.name));
        Ok(())
    }

    /// A prefix cannot be taken back, so it is checked first and set last.
    fn alter(&self, mint: &Mint) -> Outcome<Definition> {
        let Changeable { step, max_step, failover_gap, public } = &self.changes;
        let Some(prefix) = public else { return self.alter_sizes(mint) };
        if step.or(*max_step).or(*failover_gap).is_some() {
            mint.definition(&self.name)?.check_may_take_prefix(&self.name, prefix)?;
            self.alter_sizes(mint)?;
        }
        Ok(mint.set_public_prefix(&self.name, prefix)?)
    }

    fn alter_sizes(&self, mint: &Mint) -> Outcome<Definition> {
        let (name, &Changeable { step, max_step, failover_gap, .. }) = (&self.name, &self.changes);
        let Some(gap) = failover_gap else { return Ok(mint.alter(name, step, max_step)?) };
        if step.or(max_step).is_some() {
            // These are two writes, so a bad gap must be refused before the first.
            mint.definition(name)?.with_failover_gap(gap).checked()?;
            mint.alter(name, step, max_step)?;
        }
        Ok(mint.set_failover_gap(name, gap)?)
    }
}
