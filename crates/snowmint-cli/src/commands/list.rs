use snowmint::Namespace;

use crate::{config::Config, failure::Outcome, output::Style, table::Table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let namespaces = config.with_mint(|mint| Ok(mint.list()?))?;
        self.style.report_list("namespaces", &namespaces, |namespaces| {
            let mut table = Table::default();
            for namespace in namespaces {
                table.row(&[&namespace.name, &describe(namespace)]);
            }
            table.to_string()
        })
    }
}

pub fn describe(namespace: &Namespace) -> String {
    let state = if namespace.is_retired { " (retired)" } else { "" };
    format!("{}{state}", namespace.definition)
}
