//! Reads serial numbers from a list or a CSV export. Their pattern shows which column they are in.

use std::io::Read;

use snowmint::__private::Pattern;

use super::{
    as_utf8,
    cell::{NULLS, unwrapped},
    columns::{
        MAX_TITLES, NOT_TEXT, cells_after_comment, is_decoration, likeliest_separator, simplified,
    },
    rows::Rows,
};
use crate::failure::{Failure, Outcome};

const STRAY_QUOTE: &str = "a quote here opens a cell that runs over other lines with serial numbers; \
    remove the quote, or export that column alone";
const SEVERAL_COLUMNS: &str = "several columns could be meant; choose one with --column NUMBER";

/// What stands where a serial number should.
pub enum Serial {
    /// Its scope, and its position in that.
    Read(String, u64),
    Empty,
    Unreadable(String),
}

/// Gives `take` each entry with its line, passing over titles, headers, rules and blank rows.
pub fn for_each_entry<'a>(
    name: &'a str,
    bytes: impl Read + 'a,
    pattern: &'a Pattern,
    wanted: Option<&'a str>,
    mut take: impl FnMut(u64, Serial) -> Outcome,
) -> Outcome {
    let rows = Rows::new(Box::new(as_utf8(bytes)));
    let mut reader =
        Reader { rows, pattern, wanted, column: None, heading: None, above: Vec::new() };
    let mut entries = Vec::new();
    loop {
        let has_more = reader.read_row(&mut entries);
        let has_more =
            has_more.map_err(|reason| refusal(name, reader.rows.first_line(), &reason))?;
        entries.drain(..).try_for_each(|(line, entry)| take(line, entry))?;
        if !has_more {
            return Ok(());
        }
    }
}

/// Gives `take` each scope and position, and stops at a value that has none.
pub fn for_each<'a>(
    name: &'a str,
    bytes: impl Read + 'a,
    pattern: &'a Pattern,
    wanted: Option<&'a str>,
    mut take: impl FnMut(String, u64) -> Outcome,
) -> Outcome {
    for_each_entry(name, bytes, pattern, wanted, |line, entry| match entry {
        Serial::Read(scope, position) => take(scope, position),
        Serial::Empty => Ok(()),
        Serial::Unreadable(reason) => Err(refusal(name, line, &reason)),
    })
}

fn refusal(name: &str, line: u64, reason: &str) -> Failure {
    Failure::Misuse(format!("{name}:{line}: {reason}"))
}

struct Reader<'a> {
    rows: Rows<'a>,
    pattern: &'a Pattern,
    wanted: Option<&'a str>,
    column: Option<usize>,
    heading: Option<String>,
    /// The rows that were read before the column was known, with their lines.
    above: Vec<(u64, Vec<String>)>,
}

impl Reader<'_> {
    /// Adds what the next row shows to `entries`, unless the input has ended.
    fn read_row(&mut self, entries: &mut Vec<(u64, Serial)>) -> Result<bool, String> {
        if !self.rows.advance()? {
            return if self.above.is_empty() { Ok(false) } else { Err(self.none_found()) };
        }
        let (line, text) = (self.rows.first_line(), String::from_utf8_lossy(self.rows.line()));
        // A pattern's own commas and quotes are no CSV.
        let cells = if self.pattern.read(text.trim()).is_ok() {
            vec![text.trim().to_owned()]
        } else if is_decoration(self.rows.line())
            && !cells_after_comment(self.rows.line())
                .any(|cell| self.fits(&String::from_utf8_lossy(cell)))
        {
            return Ok(true);
        } else {
            self.split()?
        };
        if self.column.is_none() {
            let Some(column) = self.find_column(&cells)? else {
                self.above.push((line, cells));
                return if self.above.len() > MAX_TITLES {
                    Err(self.none_found())
                } else {
                    Ok(true)
                };
            };
            self.settle_on(column, &cells, entries);
        } else if self.wanted.is_none() {
            // The right column may have been empty in the row that the choice was made by.
            let mut others = cells.iter().enumerate().filter(|it| Some(it.0) != self.column);
            if others.any(|(_, cell)| self.fits(cell)) {
                return Err(SEVERAL_COLUMNS.to_owned());
            }
        }
        let entry = match self.column.and_then(|column| cells.get(column)) {
            Some(cell) if self.heading.as_ref() == Some(cell) => return Ok(true),
            Some(cell) => self.read(cell),
            None => Serial::Unreadable("this row is too short to hold a serial number".to_owned()),
        };
        if matches!(entry, Serial::Read(..)) || !cells[0].eq_ignore_ascii_case("total") {
            entries.push((line, entry));
        }
        Ok(true)
    }

    fn split(&mut self) -> Result<Vec<String>, String> {
        if self.rows.line().contains(&0) {
            return Err(NOT_TEXT.to_owned());
        }
        // A line that ends within quotes may show no separator, so the header's stays.
        let ends_in_quotes = self.rows.line().iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        if self.column.is_none() && (self.above.is_empty() || !ends_in_quotes) {
            self.rows.set_separator(likeliest_separator(self.rows.line()));
        }
        self.rows.split()?;
        let hides_a_row = |cell: &[u8]| {
            let text = String::from_utf8_lossy(cell);
            text.contains('\n')
                && text.split(['\n', '\t', ',', ';', '|']).any(|it| self.fits(it.trim()))
        };
        if self.rows.cells().any(hides_a_row) {
            return Err(STRAY_QUOTE.to_owned());
        }
        Ok(self.rows.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect())
    }

    fn read(&self, cell: &str) -> Serial {
        match self.pattern.read(cell).or_else(|_| self.pattern.read(unwrapped(cell))) {
            Ok((scope, position)) => Serial::Read(scope.to_owned(), position),
            Err(_) if NULLS.contains(&unwrapped(cell)) => Serial::Empty,
            Err(refusal) => Serial::Unreadable(refusal.to_string()),
        }
    }

    fn fits(&self, cell: &str) -> bool {
        matches!(self.read(cell), Serial::Read(..))
    }

    fn find_column(&self, cells: &[String]) -> Result<Option<usize>, String> {
        let is_wanted = |&index: &usize| match self.wanted.map(|it| (it, it.parse::<usize>())) {
            None => self.fits(&cells[index]),
            Some((_, Ok(number))) => number == index + 1 && self.fits(&cells[index]),
            Some((name, Err(_))) => {
                simplified(name.as_bytes()) == simplified(cells[index].as_bytes())
            }
        };
        match Vec::from_iter((0..cells.len()).filter(is_wanted))[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            _ => Err(SEVERAL_COLUMNS.to_owned()),
        }
    }

    /// A mistyped number above the first good one must not pass for a title.
    fn settle_on(&mut self, column: usize, cells: &[String], entries: &mut Vec<(u64, Serial)>) {
        let (above, first) = (std::mem::take(&mut self.above), &cells[column]);
        self.column = Some(column);
        if !self.fits(first) {
            self.heading = Some(first.clone());
            return;
        }
        let words = |cell: &str| cell.split_whitespace().count();
        let mut is_below_header = false;
        for (line, row) in above {
            let Some(cell) = row.get(column) else { continue };
            let has_digits = cell.bytes().filter(u8::is_ascii_digit).count() > 1;
            if is_below_header || has_digits && words(cell) <= words(first) + 1 {
                entries.push((line, self.read(cell)));
            } else if !matches!(self.read(cell), Serial::Empty) {
                self.heading = Some(cell.clone());
                is_below_header = cells.len() > 1
                    && row.len() == cells.len()
                    && !row[1..].contains(&String::new());
            }
        }
    }

    fn none_found(&self) -> String {
        let last = self.above.last().into_iter().flat_map(|(_, cells)| cells);
        let likeliest = last.max_by_key(|cell| cell.bytes().filter(u8::is_ascii_digit).count());
        match (self.wanted, likeliest.map(|cell| self.read(cell))) {
            (Some(wanted), _) => format!("no column `{wanted}` with serial numbers was found"),
            (None, Some(Serial::Unreadable(why))) => format!("no serial numbers were found; {why}"),
            (None, _) => {
                "no serial numbers were found; give one a line, or a CSV export".to_owned()
            }
        }
    }
}
