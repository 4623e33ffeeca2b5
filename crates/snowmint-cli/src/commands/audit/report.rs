//! What is wrong with a collection of IDs.

use serde::Serialize;
use snowmint::{__private::DefinitionExt, __private::Notation, Decoded, Definition, Shards};

use super::collection::{Collection, Place, Tally, Unreadable};

/// How many of one duplicate's places are listed.
pub const MAX_PLACES: usize = 10;
/// Shards count as even while the fullest is this close to the mean.
const EVEN_ENOUGH: f64 = 1.02;
/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_DIGITS: u32 = 15;

#[derive(Serialize)]
pub struct Report<'a> {
    pub ids: usize,
    /// The layout by which times and workers were read.
    pub layout: Option<String>,
    pub empty: u64,
    pub unreadable: &'a Tally<Unreadable>,
    pub looks_rounded: bool,
    pub duplicates: Tally<Duplicate<'a>>,
    pub steps_backward: Tally<Step<'a>>,
    pub impossible_times: Tally<Found<'a>>,
    pub shards: Histogram,
}

/// An ID as it was written, and what it holds.
#[derive(Serialize)]
pub struct Described<'a> {
    pub id: String,
    pub decoded: Option<Decoded<'a>>,
}

#[derive(Serialize)]
pub struct Found<'a> {
    #[serde(flatten)]
    pub what: Described<'a>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
pub struct Duplicate<'a> {
    #[serde(flatten)]
    pub what: Described<'a>,
    pub copies: usize,
    pub places: Vec<Place>,
}

#[derive(Serialize)]
pub struct Step<'a> {
    #[serde(flatten)]
    pub found: Found<'a>,
    pub after: Described<'a>,
}

#[derive(Serialize)]
pub struct Histogram {
    pub counts: Vec<u64>,
    pub fullest_over_mean: f64,
    /// The shards below the mean, as `--into` takes them, if the shards are uneven.
    pub suggested_into: Option<String>,
}

pub struct Auditor<'a> {
    pub collection: &'a Collection,
    pub definition: &'a Definition,
    pub notation: &'a Notation,
    pub limit: usize,
}

impl<'a> Auditor<'a> {
    pub fn report(&self, shards: u64, now_ms: i64) -> Report<'a> {
        let ids = &self.collection.ids;
        Report {
            ids: ids.len(),
            layout: self.definition.layout().map(ToString::to_string),
            empty: self.collection.empty,
            unreadable: &self.collection.unreadable,
            looks_rounded: self.notation.is_decimal() && look_rounded(ids),
            duplicates: self.duplicates(),
            steps_backward: self.steps_backward(),
            impossible_times: self.impossible_times(now_ms),
            shards: histogram(ids, shards),
        }
    }

    fn duplicates(&self) -> Tally<Duplicate<'a>> {
        let ids = &self.collection.ids;
        let sorted_copy = (!ids.is_sorted()).then(|| {
            let mut copy = ids.clone();
            copy.sort_unstable();
            copy
        });
        let mut duplicates = Tally::new();
        let mut listed = Vec::new();
        let runs = sorted_copy.as_ref().unwrap_or(ids).chunk_by(|a, b| a == b);
        for run in runs.filter(|run| run.len() > 1) {
            duplicates.add(self.limit, || {
                listed.push(run[0]);
                Duplicate { what: self.describe(run[0]), copies: run.len(), places: Vec::new() }
            });
        }
        if !listed.is_empty() {
            for (index, id) in ids.iter().enumerate() {
                let Ok(which) = listed.binary_search(id) else { continue };
                let places = &mut duplicates.examples[which].places;
                if places.len() < MAX_PLACES {
                    places.push(self.collection.place(index));
                }
            }
        }
        duplicates
    }

    /// Each file is judged alone, since each may come from another node.
    fn steps_backward(&self) -> Tally<Step<'a>> {
        let ids = &self.collection.ids;
        let mut steps = Tally::new();
        let followers = self.collection.files.iter().flat_map(|(_, part)| part.start + 1..part.end);
        followers.filter(|&index| ids[index] < ids[index - 1]).for_each(|index| {
            let step = || Step { found: self.found(index), after: self.describe(ids[index - 1]) };
            steps.add(self.limit, step);
        });
        steps
    }

    fn impossible_times(&self, now_ms: i64) -> Tally<Found<'a>> {
        let mut impossible = Tally::new();
        let Some(layout) = self.definition.layout() else { return impossible };
        for (index, &id) in self.collection.ids.iter().enumerate() {
            if !layout.is_plausible(id, now_ms) && !self.definition.is_fallback_id(id) {
                impossible.add(self.limit, || self.found(index));
            }
        }
        impossible
    }

    fn found(&self, index: usize) -> Found<'a> {
        let what = self.describe(self.collection.ids[index]);
        Found { what, place: self.collection.place(index) }
    }

    fn describe(&self, id: u64) -> Described<'a> {
        // It was read in this notation, and so can be written in it.
        Described {
            id: self.notation.write(id).unwrap_or_default(),
            decoded: self.definition.decode(id),
        }
    }
}

/// Whether a spreadsheet has turned the last digits of every long ID into zeros, beyond what
/// chance could explain.
fn look_rounded(ids: &[u64]) -> bool {
    let mut zeros = 0;
    for &id in ids.iter().filter(|&&id| id >= 10_u64.pow(SPREADSHEET_DIGITS)) {
        let lost_digits = id.ilog10() + 1 - SPREADSHEET_DIGITS;
        if !id.is_multiple_of(10_u64.pow(lost_digits)) {
            return false;
        }
        zeros += u64::from(lost_digits);
    }
    zeros >= 9
}

fn histogram(ids: &[u64], shards: u64) -> Histogram {
    let mut counts = vec![0; shards as usize];
    for id in ids {
        counts[(id % shards) as usize] += 1;
    }
    let mean = ids.len() as f64 / shards as f64;
    let fullest = counts.iter().copied().max().unwrap_or(0) as f64;
    let emptier = (0..shards).filter(|&shard| (counts[shard as usize] as f64) < mean);
    let is_uneven = fullest > (mean * EVEN_ENOUGH).ceil();
    let into = Shards::from_numbers(shards, emptier).ok().filter(|_| is_uneven);
    Histogram {
        fullest_over_mean: if ids.is_empty() { 1.0 } else { fullest / mean },
        suggested_into: into.map(|into| into.to_string()),
        counts,
    }
}
