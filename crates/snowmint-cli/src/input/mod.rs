//! Reads IDs from a list or a CSV export, as a stream and in constant memory.

mod cell;
mod columns;
mod lines;
mod rows;
pub mod serials;

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use cell::Cell;
use columns::{Columns, Search, Verdict};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rows::Rows;
use snowmint::__private::{Form, Notation};

use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct InputArgs {
    /// How the IDs are written: decimal, hex, base32, base36, base62 or public
    #[arg(long, value_name = "FORM", default_value_t)]
    pub format: Form,
    /// The column of a CSV export that holds the IDs, by name or by number from 1 [default: id]
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
}

/// What stands where an ID should.
pub enum Entry {
    Id(u64),
    /// An empty cell, or a database's `NULL`.
    Empty,
    /// Something else, with the reason why it is no ID.
    Unreadable(String),
}

/// The name and the bytes of a file, or for `-` of standard input.
pub fn open(path: &Path) -> Outcome<(Cow<'_, str>, Box<dyn Read>)> {
    if path.as_os_str() == "-" {
        return Ok(("stdin".into(), Box::new(io::stdin())));
    }
    match File::open(path) {
        Ok(file) => Ok((path.to_string_lossy(), Box::new(file))),
        Err(cause) => Err(Failure::Misuse(format!("{} cannot be read: {cause}", path.display()))),
    }
}

/// Drops a byte-order mark, and decodes UTF-16 if the mark says so.
pub fn as_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Has `write` answer each ID of `arguments`, or else of standard input. One bad argument stops all.
pub fn for_each_id<W: Write>(
    arguments: &[String],
    notation: &Notation,
    column: Option<&str>,
    out: &mut W,
    mut write: impl FnMut(u64, &mut W) -> Outcome,
) -> Outcome {
    if means_stdin(arguments) {
        let mut reader = IdReader::new("stdin", io::stdin().lock(), notation, column);
        while let Some(entry) = reader.next_entry()? {
            match entry {
                Entry::Id(id) => write(id, out)?,
                Entry::Empty => {}
                Entry::Unreadable(reason) => return Err(reader.refused(&reason)),
            }
            // Whoever types or pipes IDs in sees each answer before the next is awaited.
            if reader.is_drained() {
                out.flush().map_err(Failure::of_output)?;
            }
        }
    } else {
        let ids = arguments.iter().map(|text| notation.parse_pasted(text));
        ids.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(|id| write(id, out))?;
    }
    out.flush().map_err(Failure::of_output)
}

pub fn means_stdin(arguments: &[String]) -> bool {
    arguments.is_empty() || arguments == ["-"]
}

pub struct IdReader<'a> {
    name: &'a str,
    notation: &'a Notation,
    rows: Rows<'a>,
    search: Search<'a>,
    columns: Option<Columns>,
}

impl<'a> IdReader<'a> {
    pub fn new(
        name: &'a str,
        bytes: impl Read + 'a,
        notation: &'a Notation,
        column: Option<&'a str>,
    ) -> Self {
        let rows = Rows::new(Box::new(as_utf8(bytes)));
        let search = Search::new(column, notation);
        Self { name, notation, rows, search, columns: None }
    }

    /// The line on which the last entry started.
    pub fn line(&self) -> u64 {
        self.rows.first_line()
    }

    /// Whether the next entry may have to wait for more input.
    pub fn is_drained(&self) -> bool {
        self.rows.is_drained()
    }

    /// The next entry, passing over titles, headers, rules and blank rows.
    #[inline]
    pub fn next_entry(&mut self) -> Outcome<Option<Entry>> {
        self.read().map_err(|reason| self.refused(&reason))
    }

    pub fn refused(&self, reason: &str) -> Failure {
        Failure::Misuse(format!("{}:{}: {reason}", self.name, self.line()))
    }

    #[inline]
    fn read(&mut self) -> Result<Option<Entry>, String> {
        while self.rows.advance()? {
            let is_list = self.columns.as_ref().is_some_and(|columns| columns.count == 1);
            if is_list && let Some(id) = self.notation.read(self.rows.line()) {
                return Ok(Some(Entry::Id(id)));
            }
            if let Some(entry) = self.read_row()? {
                return Ok(Some(entry));
            }
        }
        if self.columns.is_none() {
            self.search.finish()?;
        }
        Ok(None)
    }

    fn read_row(&mut self) -> Result<Option<Entry>, String> {
        let line = self.rows.line();
        if columns::is_decoration(line)
            && !self.columns.as_ref().is_some_and(|it| it.is_row_like_comment(line, self.notation))
        {
            return Ok(None);
        }
        let columns = match &self.columns {
            Some(columns) => {
                self.rows.split()?;
                columns
            }
            None => match self.search.consider(&mut self.rows)? {
                Verdict::Title => return Ok(None),
                Verdict::Header(columns) => {
                    self.columns = Some(columns);
                    return Ok(None);
                }
                Verdict::Data(columns) => self.columns.insert(columns),
            },
        };
        let cells = self.rows.cell_count();
        if cells <= columns.index || self.rows.cells().skip(columns.count).any(|c| !c.is_empty()) {
            return Ok(Some(Entry::Unreadable(format!(
                "this row has {cells} cells and the first has {}, so its ID cannot be told; put \
                 quotes around a cell that holds the separator",
                columns.count
            ))));
        }
        let text = self.rows.cell(columns.index);
        if self.rows.cell(0).eq_ignore_ascii_case(b"total") || columns.is_heading(text) {
            return Ok(None);
        }
        Ok(Some(Cell(text).read(self.notation)))
    }
}
