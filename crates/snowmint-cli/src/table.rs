use std::{fmt, io::Write};

use tabwriter::TabWriter;

use crate::output::escape_controls;

/// Rows of text in aligned columns. A cell may hold anyone's text: control codes are escaped.
#[derive(Default)]
pub struct Table {
    indent: &'static str,
    /// A line for each row, with tabs between its cells.
    rows: String,
}

impl Table {
    /// A table that stands under a heading.
    pub fn indented() -> Self {
        Self { indent: "  ", rows: String::new() }
    }

    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        let cells: Vec<_> = cells.iter().map(|cell| escape_controls(&cell.to_string())).collect();
        self.rows += &(cells.join("\t") + "\n");
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut aligned = Vec::new();
        let mut writer = TabWriter::new(&mut aligned).minwidth(0).padding(2);
        writer.write_all(self.rows.as_bytes()).and(writer.flush()).map_err(|_| fmt::Error)?;
        let aligned = String::from_utf8_lossy(&aligned);
        aligned.lines().try_for_each(|line| writeln!(f, "{}{}", self.indent, line.trim_end()))
    }
}
