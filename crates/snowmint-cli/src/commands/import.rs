use std::ops::RangeInclusive;

use snowmint::{
    __private::{
        creation::parse_workers,
        interop::{Import, Progress, Step},
    },
    Id,
};

use crate::{
    config::{Config, keys},
    failure::{Failure, Outcome},
    layout_args::LayoutArgs,
    output::{self, Style, counted},
    table::Table,
};

#[derive(clap::Args)]
#[command(after_help = "It takes from --leaf FILE, --segment-table TABLE or --worker-source URL, \
                        and writes to --store URL.")]
pub struct Args {
    /// Only these tags, or the namespace that --worker-source is for [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Do it; without this, the steps are only shown
    #[arg(long)]
    yes: bool,
    /// Raise the old table above the store's counters, for the way back
    #[arg(long, conflicts_with_all = ["gone", "past", "new_workers"])]
    back: bool,
    /// How far above the old counter the new one starts
    #[arg(long, value_name = "N", default_value_t = 100_000_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    gap: u64,
    /// How many unused workers to set aside for the store's nodes
    #[arg(long, value_name = "N", default_value_t = 64)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1024))]
    new_workers: u64,
    /// Use these old workers instead, whose nodes you declare gone for good
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_workers)]
    #[arg(conflicts_with = "new_workers")]
    gone: Option<RangeInclusive<u64>>,
    /// The highest Snowflake ID in use
    #[arg(long, value_name = "ID")]
    past: Option<Id>,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let Some(store) = config.given_store() else {
            return Err(Failure::Misuse("give --store, which every node is to use".to_owned()));
        };
        if store.trim().to_ascii_lowercase().starts_with("memory:") {
            let reason = "`memory:` would forget the import at once; give a store that lasts";
            return Err(Failure::Misuse(reason.to_owned()));
        }
        let Self { names, gap, new_workers: workers, gone, past, back: is_back, .. } = self;
        let (layout, gone) = (self.layout.given()?, gone.map(RangeInclusive::into_inner));
        if config.is_set(keys::WORKER_SOURCE) && names.len() != 1 {
            return Err(Failure::Misuse("name the one namespace that worker-source is for".into()));
        }
        let plan = Import { names, gap, layout, workers, gone, past, is_back, is_confirmed: false };
        let mut steps = plan.run(store, config.settings(0))?;
        if steps.is_empty() {
            return Err(Failure::Misuse(
                "there is nothing to import; give --leaf, --worker-source, or a --segment-table \
                 that has rows"
                    .to_owned(),
            ));
        }
        let is_planned = steps.iter().any(|step| step.progress == Progress::Planned);
        if self.yes {
            if is_planned {
                as_text(&steps).lines().for_each(output::note);
            }
            steps = Import { is_confirmed: true, ..plan }.run(store, config.settings(0))?;
        }
        self.style.report_list("steps", &steps, as_text)?;
        if is_planned && !self.yes {
            output::note("nothing was changed; add --yes to do this");
        }
        match steps.iter().filter(|step| step.progress == Progress::Refused).count() {
            0 => Ok(()),
            count => Err(Failure::Failed(format!("{} refused", counted(count as u64, "step")))),
        }
    }
}

fn as_text(steps: &[Step]) -> String {
    let mut table = Table::default();
    for Step { subject, progress, action } in steps {
        let progress = match progress {
            Progress::Planned => "to do",
            Progress::Done => "done",
            Progress::Settled => "as it is",
            Progress::Refused => "REFUSED",
        };
        table.row(&[&progress, subject, action]);
    }
    table.to_string()
}
