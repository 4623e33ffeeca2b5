//! Every ID that was read and where it stood, in nine bytes an ID.

use std::{fmt, ops::Range};

use serde::Serialize;

use crate::{
    failure::Outcome,
    input::{Entry, IdReader},
};

#[derive(Clone, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// How often something was found, with the first few cases.
#[derive(Clone, Serialize)]
pub struct Tally<T> {
    pub count: u64,
    pub examples: Vec<T>,
}

impl<T> Tally<T> {
    pub fn new() -> Self {
        Self { count: 0, examples: Vec::new() }
    }

    pub fn add(&mut self, limit: usize, example: impl FnOnce() -> T) {
        self.count += 1;
        if self.examples.len() < limit {
            self.examples.push(example());
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Unreadable {
    #[serde(flatten)]
    pub place: Place,
    pub reason: String,
}

/// Every so many IDs, a line is recorded in full.
const MILESTONE_EVERY: usize = 256;

pub struct Collection {
    limit: usize,
    /// In the order of reading.
    pub ids: Vec<u64>,
    /// Each file's name, and its part of `ids`.
    pub files: Vec<(String, Range<usize>)>,
    /// How many lines each ID stands below the one before it, unless it has a checkpoint.
    gaps: Vec<u8>,
    /// An index into `ids`, and that ID's line.
    checkpoints: Vec<(usize, u64)>,
    pub empty: u64,
    pub unreadable: Tally<Unreadable>,
}

impl Collection {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            ids: Vec::new(),
            files: Vec::new(),
            gaps: Vec::new(),
            checkpoints: Vec::new(),
            empty: 0,
            unreadable: Tally::new(),
        }
    }

    pub fn read(&mut self, file: &str, mut reader: IdReader) -> Outcome {
        let start = self.ids.len();
        let mut last_line = 0;
        while let Some(entry) = reader.next_entry()? {
            let line = reader.line();
            match entry {
                Entry::Id(id) => {
                    let index = self.ids.len();
                    let gap = u8::try_from(line - last_line);
                    if gap.is_err() || (index - start).is_multiple_of(MILESTONE_EVERY) {
                        self.checkpoints.push((index, line));
                    }
                    self.gaps.push(gap.unwrap_or(0));
                    self.ids.push(id);
                    last_line = line;
                }
                Entry::Empty => self.empty += 1,
                Entry::Unreadable(reason) => self.unreadable.add(self.limit, || Unreadable {
                    place: Place { file: file.to_owned(), line },
                    reason,
                }),
            }
        }
        self.files.push((file.to_owned(), start..self.ids.len()));
        Ok(())
    }

    /// Where the ID at `index` stood.
    pub fn place(&self, index: usize) -> Place {
        let (file, _) = &self.files[self.files.partition_point(|(_, part)| part.end <= index)];
        let passed = self.checkpoints.partition_point(|&(at, _)| at <= index);
        let (at, line) = self.checkpoints[passed - 1];
        let below: u64 = self.gaps[at + 1..=index].iter().copied().map(u64::from).sum();
        Place { file: file.clone(), line: line + below }
    }
}
