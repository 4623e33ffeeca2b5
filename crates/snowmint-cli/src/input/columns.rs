//! Finds where the IDs start, and in which column.

use snowmint::__private::{Form, Notation, looks_public};

use super::{cell::Cell, rows::Rows};

/// In rising order of likelihood, since the last one wins a tie.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// How many rows of titles may stand above the IDs.
pub const MAX_TITLES: usize = 50;
pub const NOT_TEXT: &str = "this is not text; save a spreadsheet as CSV, and unpack an archive";

/// Where in each row the ID stands.
pub struct Columns {
    pub index: usize,
    pub count: usize,
    heading: Option<Vec<u8>>,
}

impl Columns {
    /// Whether `line` only looks like a comment, and is a whole row with an ID in its place.
    pub fn is_row_like_comment(&self, line: &[u8], notation: &Notation) -> bool {
        let cells: Vec<_> = cells_after_comment(line).collect();
        let cell = self.index.checked_sub(1).and_then(|index| cells.get(index));
        cells.len() + 1 == self.count && cell.is_some_and(|cell| Cell(cell).is_data(notation))
    }

    /// Whether `cell` is the header again, as in exports that were joined together.
    pub fn is_heading(&self, cell: &[u8]) -> bool {
        self.heading.as_deref() == Some(cell)
    }
}

/// What a row turned out to be.
pub enum Verdict {
    Title,
    Header(Columns),
    Data(Columns),
}

pub struct Search<'a> {
    wanted: Option<&'a str>,
    notation: &'a Notation,
    titles: usize,
    /// The cells of the widest row so far, which is most likely the header.
    widest: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(wanted: Option<&'a str>, notation: &'a Notation) -> Self {
        Self { wanted, notation, titles: 0, widest: Vec::new() }
    }

    /// Splits the current row by its own likeliest separator, and judges it.
    pub fn consider(&mut self, rows: &mut Rows) -> Result<Verdict, String> {
        if rows.line().contains(&0) {
            return Err(NOT_TEXT.into());
        }
        rows.set_separator(likeliest_separator(rows.line()));
        rows.split()?;
        let cells: Vec<_> = rows.cells().collect();
        let at = |index, heading| Columns { index, count: cells.len(), heading };
        let is_data = |cell: &&[u8]| Cell(cell).is_data(self.notation);
        let filled: Vec<_> = (0..cells.len()).filter(|&index| !cells[index].is_empty()).collect();

        let number = self.wanted.and_then(|wanted| wanted.parse::<usize>().ok()?.checked_sub(1));
        let name = simplified(self.wanted.unwrap_or("id").as_bytes());
        let named: Vec<_> = filled.iter().filter(|&&i| simplified(cells[i]) == name).collect();
        match (number, named.as_slice(), filled.as_slice()) {
            (Some(index), ..) if cells.get(index).is_some_and(is_data) => {
                return Ok(Verdict::Data(at(index, None)));
            }
            (Some(_), ..) => {}
            (None, [index], _) => {
                return Ok(Verdict::Header(at(**index, Some(cells[**index].to_vec()))));
            }
            (None, [_, _, ..], _) => {
                return Err(format!("several columns are named `{name}`; give --column NUMBER"));
            }
            (None, [], &[index]) if self.wanted.is_none() && is_data(&cells[index]) => {
                // One cell under a header of several is a row with empty cells, not a plain list.
                if self.widest.len() < 2 || cells.len() == 1 {
                    return Ok(Verdict::Data(at(index, None)));
                }
            }
            (None, [], _) => {}
        }
        if self.notation.form() != Form::Public && matches!(cells[..], [cell] if is_public_id(cell))
        {
            return Err("this is a public ID; add --format public and --namespace NAME".into());
        }
        if filled.len() > self.widest.len() {
            let text = |&index: &usize| format!("{:.30}", String::from_utf8_lossy(cells[index]));
            self.widest = filled.iter().map(text).collect();
        }
        self.titles += 1;
        let has_passed_data = cells.first().is_some_and(is_data) && self.notation.is_decimal();
        if has_passed_data || self.titles > MAX_TITLES {
            self.finish()?;
        }
        Ok(Verdict::Title)
    }

    /// Refuses input in which there were rows, but no IDs.
    pub fn finish(&self) -> Result<(), String> {
        let seen = self.widest.iter().take(20).map(|cell| format!("{cell:?}"));
        let seen = seen.collect::<Vec<_>>().join(", ");
        match (self.widest.len(), self.wanted) {
            (0, _) => Ok(()),
            (1, None) => Err(format!(
                "no {} IDs were found, only text such as {seen}; give one ID a line, or --format",
                self.notation.form()
            )),
            (_, wanted) => Err(format!(
                "no column `{}` with IDs was found among {seen}; choose one with --column NAME or \
                 --column NUMBER, counted from 1",
                wanted.unwrap_or("id")
            )),
        }
    }
}

/// Whether a line holds no data: it is blank, a comment, a rule, or a database shell's row count.
pub fn is_decoration(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.iter().all(|byte| b" \t,;|\"+-=:`".contains(byte))
        || line.starts_with(b"# ")
        || line.starts_with(b"sep=")
        || (line.starts_with(b"(") && (line.ends_with(b" rows)") || line.ends_with(b" row)")))
}

/// The cells after the first of a line that looks like a comment. A row's first cell may start so too.
pub fn cells_after_comment(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let separator = likeliest_separator(line);
    let rest = line.trim_ascii().strip_prefix(b"# ").unwrap_or_default();
    rest.split(move |&byte| byte == separator).skip(1).map(<[u8]>::trim_ascii)
}

/// A long title can look like one too, but has spaces or lacks digits.
fn is_public_id(cell: &[u8]) -> bool {
    looks_public(cell) && !cell.contains(&b' ') && cell.iter().any(u8::is_ascii_digit)
}

pub fn likeliest_separator(line: &[u8]) -> u8 {
    let unquoted = || line.split(|&byte| byte == b'"').step_by(2).flatten();
    let count = |separator: &u8| unquoted().filter(|&byte| byte == separator).count();
    SEPARATORS.into_iter().max_by_key(count).unwrap_or(b',')
}

/// Makes `Order ID` and `order_id` the same name.
pub fn simplified(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}
