use snowmint::Namespace;

use crate::{config::Config, failure::Outcome, output::Style, table::Table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let listing = config.with_mint(|mint| Ok(mint.list_all()?))?;
        self.style.report(&listing, |listing| {
            let mut table = Table::default();
            for namespace in &listing.namespaces {
                table.row(&[&namespace.name, &describe(namespace)]);
            }
            for namespace in &listing.unreadable {
                table.row(&[&namespace.name, &format_args!("unreadable: {}", namespace.problem)]);
            }
            table.to_string()
        })
    }
}

pub fn describe(namespace: &Namespace) -> String {
    let state = if namespace.is_retired { " (retired)" } else { "" };
    format!("{}{state}", namespace.definition)
}
