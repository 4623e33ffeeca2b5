//! `snowmint move`.

use snowmint::__private::MintExt;

use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "Nodes may keep running. They issue what they hold until you restart them \
    with the new URL. If the move is interrupted, run it again.")]
pub struct Args {
    /// The URL of an empty database, of any type
    #[arg(long, value_name = "URL")]
    to: String,
    /// Do it. Without this, the steps are only shown
    #[arg(long)]
    yes: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        config.with_existing_mint(|mint| {
            let steps = mint.move_to(&self.to, false)?;
            if steps.is_empty() {
                output::note("the store was moved already");
                return Ok(());
            }
            let numbered = (1..).zip(steps).map(|(number, step)| format!("{number}. {step}\n"));
            output::print(&numbered.collect::<String>())?;
            if self.yes {
                mint.move_to(&self.to, true)?;
                output::note(
                    "the store was moved; restart every node with the new URL, since until then \
                     they hear of no `advance` or `retire`",
                );
            } else {
                output::note(
                    "nothing was moved, so give no node the new URL yet; add --yes to do this",
                );
            }
            Ok(())
        })
    }
}
