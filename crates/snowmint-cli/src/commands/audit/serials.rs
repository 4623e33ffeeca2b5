//! The audit of serial numbers. They have no worker, time or shard, so it looks for duplicates.

use std::collections::BTreeMap;

use serde::Serialize;
use snowmint::{
    __private::{DefinitionExt, Form},
    Definition,
};

use super::{
    Args,
    collection::{Place, Tally, Unreadable},
    report::{Described, Duplicate, MAX_PLACES},
    text::{places, section},
    verdict,
};
use crate::{
    failure::{Outcome, refuse_for_serials},
    input::{
        self,
        serials::{Serial, for_each_entry},
    },
    output::counted,
};

#[derive(Serialize)]
struct Report {
    ids: u64,
    scopes: u64,
    empty: u64,
    unreadable: Tally<Unreadable>,
    duplicates: Tally<Duplicate<'static>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Seen {
    position: u64,
    file: usize,
    line: u64,
}

impl Args {
    pub(super) fn audit_serials(&self, definition: &Definition) -> Outcome {
        let has_format = self.input.format != Form::default();
        refuse_for_serials(&[("--format", has_format), ("--shards", self.shards.is_some())])?;
        let (pattern, column) = (definition.calendar()?.pattern, self.input.column.as_deref());
        let mut report = Report {
            ids: 0,
            scopes: 0,
            empty: 0,
            unreadable: Tally::new(),
            duplicates: Tally::new(),
        };
        let (mut scopes, mut names) = (BTreeMap::<String, Vec<Seen>>::new(), Vec::new());
        let progress = self.progress_bar();
        for (file, path) in self.files.iter().enumerate() {
            let (name, bytes) = input::open(path)?;
            for_each_entry(&name, progress.wrap_read(bytes), &pattern, column, |line, entry| {
                match entry {
                    Serial::Read(scope, position) => {
                        scopes.entry(scope).or_default().push(Seen { position, file, line })
                    }
                    Serial::Empty => report.empty += 1,
                    Serial::Unreadable(reason) => report.unreadable.add(self.limit, || {
                        Unreadable { place: Place { file: name.to_string(), line }, reason }
                    }),
                }
                Ok(())
            })?;
            names.push(name);
        }
        let place = |seen: &Seen| Place { file: names[seen.file].to_string(), line: seen.line };
        for (scope, mut all) in scopes {
            all.sort_unstable();
            (report.ids, report.scopes) = (report.ids + all.len() as u64, report.scopes + 1);
            for copies in all.chunk_by(|a, b| a.position == b.position).filter(|it| it.len() > 1) {
                report.duplicates.add(self.limit, || Duplicate {
                    what: Described {
                        id: pattern.write(&scope, copies[0].position),
                        decoded: None,
                    },
                    copies: copies.len(),
                    places: copies.iter().take(MAX_PLACES).map(place).collect(),
                });
            }
        }
        progress.finish_and_clear();
        self.style.report(&report, render)?;
        verdict(report.duplicates.count, &report.unreadable)
    }
}

fn render(report: &Report) -> String {
    let mut text =
        format!("{} in {}", counted(report.ids, "serial number"), counted(report.scopes, "scope"));
    if report.empty > 0 {
        text += &format!("; {} passed over", counted(report.empty, "empty cell"));
    }
    text += "\n\n";
    if report.unreadable.count > 0 {
        text += &section("Unreadable values", &report.unreadable, |table, value| {
            table.row(&[&value.place, &value.reason]);
        });
        text += "\n";
    }
    text + &section("Duplicates", &report.duplicates, |table, duplicate| {
        table.row(&[&duplicate.what.id, &places(duplicate)]);
    })
}
