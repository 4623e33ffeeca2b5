use snowmint::{__private::MintExt, Namespace};

use super::paging::{Paged, Paging};
use crate::{config::Config, failure::Outcome, namespace_file, output::Style, table::Table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    style: Style,
    /// Print them as a file for `apply`
    #[arg(long, conflicts_with = "json")]
    toml: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let page = config.with_mint(|mint| {
            let (names, next) = self.paging.names(mint)?;
            Ok(Paged { report: pollster::block_on(mint.list_of(names))?, next })
        })?;
        self.style.report(&page, |Paged { report: listing, .. }| {
            if self.toml {
                return namespace_file::write(listing);
            }
            let mut table = Table::default();
            for namespace in &listing.namespaces {
                table.row(&[&namespace.name, &describe(namespace)]);
            }
            for namespace in &listing.unreadable {
                table.row(&[&namespace.name, &format_args!("unreadable: {}", namespace.problem)]);
            }
            table.to_string()
        })?;
        page.note_next();
        Ok(())
    }
}

pub fn describe(namespace: &Namespace) -> String {
    let state = if namespace.is_retired { " (retired)" } else { "" };
    format!("{}{state}", namespace.definition)
}
