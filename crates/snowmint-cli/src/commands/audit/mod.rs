mod collection;
mod report;
mod text;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use collection::Collection;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::{Auditor, Report};
use snowmint::Definition;

use super::now_ms;
use crate::{
    config::Config,
    failure::{Failure, Outcome},
    input::{IdReader, InputArgs},
    layout_args::LayoutSource,
    notation,
    output::{Style, counted},
};

const MAX_SHARDS: u64 = 65_536;

#[derive(clap::Args)]
pub struct Args {
    /// Lists of IDs, or CSV exports; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    source: LayoutSource,
    #[command(flatten)]
    input: InputArgs,
    /// How many shards the histogram of `id % N` has
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_SHARDS))]
    shards: u64,
    /// How many examples of each problem to list; all are counted
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let definition = self.source.definition(config)?.unwrap_or_else(Definition::snowflake);
        let notation =
            &notation::open(config, self.source.namespace.as_deref(), self.input.format)?;
        let progress = self.progress_bar();
        let mut collection = Collection::new(self.limit);
        for path in &self.files {
            let name = if is_stdin(path) { "stdin".into() } else { path.to_string_lossy() };
            let bytes = progress.wrap_read(open(path)?);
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
        let report = auditor.report(self.shards, now_ms());
        progress.finish_and_clear();
        self.style.report(&report, text::render)?;
        verdict(&report)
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

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    match File::open(path) {
        Ok(file) => Ok(Box::new(file)),
        Err(cause) => Err(Failure::Misuse(format!("{} cannot be read: {cause}", path.display()))),
    }
}

fn verdict(report: &Report) -> Outcome {
    match (report.duplicates.count, report.unreadable.count) {
        (0, 0) if report.looks_rounded => Err(Failure::Misuse(text::ROUNDED.to_owned())),
        (0, 0) => Ok(()),
        (0, unreadable) => Err(Failure::Misuse(format!(
            "the audit is incomplete: {} could not be read{}",
            counted(unreadable, "value"),
            report.unreadable.examples.first().map_or_else(String::new, |first| format!(
                ", first at {}: {}",
                first.place, first.reason
            ))
        ))),
        (duplicates, _) => {
            Err(Failure::Failed(format!("found {}", counted(duplicates, "duplicate"))))
        }
    }
}
