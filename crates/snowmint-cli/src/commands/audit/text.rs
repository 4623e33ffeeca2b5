//! The audit's report, for people.

use snowmint::__private::time::show_time;

use super::{
    collection::Tally,
    report::{Described, Duplicate, Histogram, Report, Step},
};
use crate::{
    output::{counted, span},
    table::Table,
};

pub const ROUNDED: &str = "every long ID ends in zeros after its 15th digit, as if a spreadsheet \
                           had rounded it; export the IDs again as text";
/// With more shards than this, only the JSON lists each.
const MAX_BARS: usize = 64;
const BAR_WIDTH: u64 = 40;

pub fn render(report: &Report) -> String {
    let mut summary = counted(report.ids as u64, "ID");
    if let Some(layout) = &report.layout {
        summary += &format!(", read as layout {layout}");
    }
    if report.empty > 0 {
        summary += &format!("; {} passed over", counted(report.empty, "empty cell"));
    }
    if report.looks_rounded {
        summary += &format!("\nWarning: {ROUNDED}");
    }
    let mut sections = vec![summary + "\n"];
    if report.unreadable.count > 0 {
        sections.push(section("Unreadable values", report.unreadable, |table, value| {
            table.row(&[&value.place, &value.reason]);
        }));
    }
    sections.push(section("Duplicates", &report.duplicates, |table, duplicate| {
        table.row(&[&duplicate.what.id, &contents(&duplicate.what), &places(duplicate)]);
    }));
    sections.push(section("Steps backward", &report.steps_backward, |table, step| {
        table.row(&[&step.found.place, &step.found.what.id, &step_size(step)]);
    }));
    if report.layout.is_some() {
        sections.push(section("Impossible times", &report.impossible_times, |table, found| {
            table.row(&[&found.place, &found.what.id, &contents(&found.what)]);
        }));
    }
    if report.impossible_times.count > report.ids as u64 / 2 {
        sections.push("Is the layout right? Name it with --layout or --namespace.\n".to_owned());
    }
    if report.ids > 0 {
        sections.push(histogram(&report.shards));
    }
    sections.join("\n")
}

pub fn section<T>(title: &str, tally: &Tally<T>, add_row: impl Fn(&mut Table, &T)) -> String {
    let mut table = Table::indented();
    for example in &tally.examples {
        add_row(&mut table, example);
    }
    let more = match tally.count - tally.examples.len() as u64 {
        0 => String::new(),
        more => format!("  and {more} more; --limit lists more\n"),
    };
    format!("{title}: {}\n{table}{more}", tally.count)
}

fn contents(what: &Described) -> String {
    let Some(decoded) = what.decoded else { return String::new() };
    let time = if decoded.is_fallback() { "fallback".into() } else { show_time(decoded.unix_ms()) };
    decoded.fields().fold(time, |text, (name, value)| format!("{text}, {name} {value}"))
}

pub fn places(duplicate: &Duplicate) -> String {
    let mut places: Vec<_> = duplicate.places.iter().map(ToString::to_string).collect();
    if duplicate.copies > places.len() {
        places.push(format!("and {} more", duplicate.copies - places.len()));
    }
    format!("at {}", places.join(", "))
}

fn step_size(step: &Step) -> String {
    let Some((this, before)) = step.found.what.decoded.zip(step.after.decoded) else {
        return format!("after {}", step.after.id);
    };
    let workers = match (before.worker(), this.worker()) {
        (from, to) if from == to => format!("within worker {to}"),
        (from, to) => format!("from worker {from} to {to}"),
    };
    let distance = match before.unix_ms() - this.unix_ms() {
        0 => "in the same tick".to_owned(),
        ms => format!("{} apart", span(ms)),
    };
    format!("after {}: {distance}, {workers}", step.after.id)
}

fn histogram(shards: &Histogram) -> String {
    let count = shards.counts.len();
    let fullest = shards.counts.iter().copied().max().unwrap_or(0).max(1);
    let mut table = Table::indented();
    if count <= MAX_BARS {
        for (shard, ids) in shards.counts.iter().enumerate() {
            table.row(&[&shard, ids, &"█".repeat((ids * BAR_WIDTH).div_ceil(fullest) as usize)]);
        }
    }
    let excess = (shards.fullest_over_mean - 1.0) * 100.0;
    let advice = shards.suggested_into.as_ref().map_or_else(String::new, |into| {
        format!("To let the emptier shards catch up: --shards {count} --into {into}\n")
    });
    format!("Shards (id % {count}): the fullest is {excess:.1}% above the mean\n{table}{advice}")
}
