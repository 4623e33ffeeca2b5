//! Reports for standard output, and messages for standard error.

use std::{
    collections::BTreeMap,
    fmt::{Debug, Display},
    io::{self, Write},
    time::Duration,
};

use serde::Serialize;
use snowmint::__private::{time::show_duration, with_exact_twins};
use tracing::{Event, Level, Subscriber, field::Field, level_filters::LevelFilter};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

use crate::failure::{Failure, Outcome};

/// The choice between a report for people and one for programs.
#[derive(clap::Args)]
pub struct Style {
    /// Print JSON, with IDs as strings
    #[arg(long)]
    pub json: bool,
}

impl Style {
    pub fn report<T: Serialize>(&self, report: &T, as_text: impl FnOnce(&T) -> String) -> Outcome {
        if self.json {
            let json = serde_json::to_string(report).map_err(Failure::of_output)?;
            print(&(with_exact_twins(json) + "\n"))
        } else {
            print(&as_text(report))
        }
    }

    /// In JSON the list stands under `key`, so that a later release can put more beside it.
    pub fn report_list<T: Serialize>(
        &self,
        key: &str,
        list: &[T],
        as_text: impl FnOnce(&[T]) -> String,
    ) -> Outcome {
        self.report(&BTreeMap::from([(key, list)]), |_| as_text(list))
    }
}

/// Prints a whole result. A closed pipe is ignored, so that `check | head` still exits 1 on a
/// failure.
pub fn print(text: &str) -> Outcome {
    match io::stdout().write_all(text.as_bytes()).map_err(Failure::of_output) {
        Err(Failure::ClosedPipe) => Ok(()),
        outcome => outcome,
    }
}

/// Tells the user something that is not a result.
pub fn note(message: impl Display) {
    // If standard error is closed, there is nowhere to report that.
    let _ = writeln!(io::stderr(), "{}", escape_controls(&message.to_string()));
}

/// Sends the library's announcements and warnings to standard error.
pub fn show_library_log(level: LevelFilter) {
    let only_ours = Targets::new().with_target("snowmint", level);
    tracing_subscriber::registry().with(Notes).with(only_ours).init();
}

/// Writes the log like the command's own messages, without times.
struct Notes;

impl<S: Subscriber> Layer<S> for Notes {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let is_warning = *event.metadata().level() <= Level::WARN;
        let mut line = if is_warning { "warning:" } else { "note:" }.to_owned();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            line += &match field.name() {
                "message" => format!(" {value:?}"),
                name => format!(" {name}={value:?}"),
            };
        });
        note(line);
    }
}

/// Escapes whatever in someone else's text could steer a terminal or reorder its line.
pub fn escape_controls(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A count with its noun, such as `1 ID` or `3 IDs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The size of a span of milliseconds, in whole seconds unless it is shorter than one.
pub fn span(ms: i64) -> String {
    let ms = ms.unsigned_abs();
    show_duration(Duration::from_millis(if ms < 1000 { ms } else { ms - ms % 1000 }))
}
