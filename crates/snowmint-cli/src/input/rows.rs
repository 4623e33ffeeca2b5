use std::io::Read;

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::lines::{Lines, MAX_ROW, too_long};

const MAX_CELLS: usize = 16_384;

/// Lines, which are split into cells only on request, since most input is a plain list.
pub struct Rows<'a> {
    lines: Lines<'a>,
    first_line: u64,
    csv: csv_core::Reader,
    /// The cells' bytes, end to end.
    text: Vec<u8>,
    /// Where in `text` each cell ends.
    ends: Vec<usize>,
    cell_count: usize,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: Box<dyn Read + 'a>) -> Self {
        Self {
            lines: Lines::new(bytes),
            first_line: 0,
            csv: csv_core::Reader::new(),
            text: vec![0; MAX_ROW],
            ends: vec![0; MAX_CELLS],
            cell_count: 0,
        }
    }

    pub fn set_separator(&mut self, separator: u8) {
        self.csv = ReaderBuilder::new().delimiter(separator).build();
    }

    /// Moves to the next row, unless the input has ended.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, String> {
        self.first_line = self.lines.number + 1;
        self.lines.advance()
    }

    pub fn first_line(&self) -> u64 {
        self.first_line
    }

    pub fn is_drained(&self) -> bool {
        self.lines.is_drained()
    }

    /// The row's first line, until the row is split.
    pub fn line(&self) -> &[u8] {
        &self.lines.text
    }

    /// Splits the row into cells, reading on while a quoted cell spans lines.
    pub fn split(&mut self) -> Result<(), String> {
        let mut length = 0;
        self.cell_count = 0;
        loop {
            self.lines.text.push(b'\n');
            let (text, ends) = (&mut self.text[length..], &mut self.ends[self.cell_count..]);
            let (result, _, written, ended) = self.csv.read_record(&self.lines.text, text, ends);
            length += written;
            self.cell_count += ended;
            match result {
                ReadRecordResult::Record | ReadRecordResult::End => return Ok(()),
                ReadRecordResult::OutputFull => return Err(too_long()),
                ReadRecordResult::OutputEndsFull => {
                    return Err(format!("this row has over {MAX_CELLS} cells; give one ID a line"));
                }
                ReadRecordResult::InputEmpty if self.lines.advance()? => {}
                ReadRecordResult::InputEmpty => {
                    return Err(
                        "a quote in this row is never closed; close or remove it".to_owned()
                    );
                }
            }
        }
    }

    pub fn cell_count(&self) -> usize {
        self.cell_count
    }

    /// A cell, without the spaces around it.
    pub fn cell(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text[start..self.ends[index]].trim_ascii()
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.cell_count).map(|index| self.cell(index))
    }
}
