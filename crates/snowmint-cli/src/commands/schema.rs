use crate::{config::Config, failure::Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// sqlite, postgres, mysql or mariadb [default: that of the store, which is not contacted]
    dialect: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let dialect = self.dialect.as_deref().or(config.given_store()).unwrap_or("sqlite");
        output::print(&snowmint::__private::store::schema(dialect)?)
    }
}
