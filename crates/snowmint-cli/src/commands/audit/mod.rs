mod collection;
mod report;
mod serials;
mod text;

use std::{fs, path::PathBuf};

use collection::{Collection, Tally, Unreadable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::Auditor;
use snowmint::Definition;

use super::now_ms;
use crate::{
    config::Config,
    failure::{Failure, Outcome},
    input::{self, IdReader, InputArgs},
    layout_args::LayoutSource,
    notation,
    output::{Style, counted},
};

const MAX_SHARDS: u64 = 65_536;
const DEFAULT_SHARDS: u64 = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Lists of IDs, or CSV exports; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    source: LayoutSource,
    #[command(flatten)]
    input: InputArgs,
    /// How many shards the histogram of `id % N` has [default: 16]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_SHARDS))]
    shards: Option<u64>,
    /// How many examples of each problem to list; all are counted
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let definition = self.source.definition(config)?.unwrap_or_else(Definition::snowflake);
        if definition.pattern().is_some() {
            return self.audit_serials(&definition);
        }
        let notation =
            &notation::open(config, self.source.namespace.as_deref(), self.input.format)?;
        let progress = self.progress_bar();
        let mut collection = Collection::new(self.limit);
        for path in &self.files {
            let (name, bytes) = input::open(path)?;
            let bytes = progress.wrap_read(bytes);
            collection
                .read(&name, IdReader::new(&name, bytes, notation, self.input.column.as_deref()))?;
        }
        progress.set_message("sorting");
        let auditor = Auditor {
            collection: &collection,
            definition: &definition,
            notation,
            limit: self.limit,
        };
        let report = auditor.report(self.shards.unwrap_or(DEFAULT_SHARDS), now_ms());
        progress.finish_and_clear();
        self.style.report(&report, text::render)?;
        verdict(report.duplicates.count, report.unreadable)?;
        if report.looks_rounded { Err(Failure::Misuse(text::ROUNDED.to_owned())) } else { Ok(()) }
    }

    /// It is drawn only on a terminal.
    fn progress_bar(&self) -> ProgressBar {
        let size = |path: &PathBuf| Some(fs::metadata(path).ok().filter(|it| it.is_file())?.len());
        let (bar, template) = match self.files.iter().map(size).sum() {
            Some(total) => (ProgressBar::new(total), "{msg} {wide_bar} {bytes} of {total_bytes}"),
            None => (ProgressBar::no_length(), "{msg} {bytes}"),
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
        bar.with_style(style).with_message("reading").with_finish(ProgressFinish::AndClear)
    }
}

fn verdict(duplicates: u64, unreadable: &Tally<Unreadable>) -> Outcome {
    match (duplicates, unreadable.count) {
        (0, 0) => Ok(()),
        (0, count) => Err(Failure::Misuse(format!(
            "the audit is incomplete: {} could not be read{}",
            counted(count, "value"),
            unreadable.examples.first().map_or_else(String::new, |first| format!(
                ", first at {}: {}",
                first.place, first.reason
            ))
        ))),
        (duplicates, _) => {
            Err(Failure::Failed(format!("found {}", counted(duplicates, "duplicate"))))
        }
    }
}
