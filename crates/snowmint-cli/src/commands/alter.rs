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

    fn alter(&self, mint: &Mint) -> Outcome<Definition> {
        let (name, Changeable { step, max_step, failover_gap }) = (&self.name, self.changes);
        let Some(gap) = failover_gap else { return Ok(mint.alter(name, step, max_step)?) };
        if step.or(max_step).is_some() {
            // These are two writes, so a bad gap must be refused before the first.
            mint.definition(name)?.with_failover_gap(gap).checked()?;
            mint.alter(name, step, max_step)?;
        }
        Ok(mint.set_failover_gap(name, gap)?)
    }
}
