use std::time::Duration;

use snowmint::{
    __private::time::{parse_duration, parse_time_at, show_time},
    Definition, Format,
};

use super::now_ms;
use crate::{
    config::Config, failure::Outcome, layout_args::LayoutSource, output::Style, table::Table,
};

#[derive(clap::Args)]
pub struct Args {
    /// The start of the period, such as 2026-03-01 or yesterday; UTC unless it has an offset
    from: String,
    /// Its end, which is not included
    to: String,
    /// Widen the period by this much at both ends, to allow for clock skew and lead
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = parse_duration)]
    slack: Duration,
    #[command(flatten)]
    source: LayoutSource,
    /// How to write the IDs: decimal, hex, base32, base36 or base62
    #[arg(long, value_name = "FORM", default_value_t, conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let now_ms = now_ms();
        let (from_ms, to_ms) =
            (parse_time_at(&self.from, now_ms)?, parse_time_at(&self.to, now_ms)?);
        let definition = self.source.definition(config)?.unwrap_or_else(Definition::snowflake);
        let bounds = self.source.layout_in(&definition)?.bounds(from_ms, to_ms, self.slack)?;
        self.style.report(&bounds, |bounds| {
            let (from, to) = (show_time(bounds.from_ms), show_time(bounds.to_ms));
            let mut table = Table::default();
            table.row(&[&"lowest", &self.format.encode(bounds.lowest), &"from", &from]);
            table.row(&[&"highest", &self.format.encode(bounds.highest), &"before", &to]);
            table.to_string()
        })
    }
}
