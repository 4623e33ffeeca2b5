use std::fmt;

use crate::output::harmless;

/// Rows of text in aligned columns. A cell may hold anyone's text: control codes are escaped.
#[derive(Default)]
pub struct Table {
    indent: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table that stands under a heading.
    pub fn indented() -> Self {
        Self { indent: 2, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.rows.push(cells.iter().map(|cell| harmless(&cell.to_string())).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        for row in &self.rows {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            writeln!(f, "{}{}", " ".repeat(self.indent), cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}
