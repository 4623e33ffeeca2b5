//! Decoded IDs for people.

use std::io::{self, Write};

use snowmint::{
    __private::{
        DefinitionExt, likely_presets,
        time::{rfc3339, show_time},
    },
    Decoded, Layout,
};

use super::Decoder;
use crate::table::Table;

const NONE_PLAUSIBLE: &str = "No preset gives a plausible time; name the layout and its epoch.";

/// One ID's fields, a picture of its bits and, if no layout was named, the presets that fit it.
pub fn in_full(decoder: &Decoder, id: u64) -> String {
    let (layout, decoded) = (decoder.layout, decoder.decode(id));
    let mut table = Table::indented();
    table.row(&[&"time", &format_args!("{}{}", time(&decoded), caveat(decoder, &decoded))]);
    table.row(&[&"unix ms", &decoded.unix_ms()]);
    for (name, value) in decoded.fields() {
        table.row(&[&name, &value]);
    }
    let text = format!("{id} in layout {layout}\n{table}\n{}", picture(layout, id));
    if decoder.is_guessing() {
        return text + "\n" + &guesses(id, decoder.now_ms);
    }
    let doubts = decoder.definition.doubts(id, decoder.now_ms);
    doubts.iter().fold(text, |text, doubt| text + "\n" + doubt + "\n")
}

fn guesses(id: u64, now_ms: i64) -> String {
    let presets = match likely_presets(id, now_ms) {
        Ok(presets) => presets,
        Err(why) => return format!("{why}\n"),
    };
    let mut table = Table::indented();
    for (name, layout) in &presets {
        let decoded = layout.decode(id);
        let fields = decoded.fields().map(|(name, value)| format!("{name} {value}"));
        table.row(&[name, &time(&decoded), &fields.collect::<Vec<_>>().join(", ")]);
    }
    format!("No layout was named. The time is plausible under these presets:\n{table}")
}

fn time(decoded: &Decoded) -> String {
    rfc3339(decoded.unix_ms()).unwrap_or_else(|| show_time(decoded.unix_ms()))
}

fn caveat(decoder: &Decoder, decoded: &Decoded) -> &'static str {
    if decoded.is_fallback() {
        "  (fallback ID: a count, not a time)"
    } else if decoder.layout.is_plausible(decoded.value(), decoder.now_ms) {
        ""
    } else {
        "  (not plausible)"
    }
}

/// All 64 bits, grouped by field, over a line that names the fields.
fn picture(layout: &Layout, id: u64) -> String {
    let all = format!("{id:064b}");
    let used: usize = layout.fields().iter().map(|field| field.bits() as usize).sum();
    let (unused, mut rest) = all.split_at(64 - used);
    let gap = if unused.is_empty() { "" } else { " " };
    let mut bits = format!("  {unused}{gap}");
    let mut names = " ".repeat(bits.len());
    for field in layout.fields() {
        let own;
        (own, rest) = rest.split_at(field.bits() as usize);
        let width = own.len().max(field.name().len());
        bits += &format!("{own:width$} ");
        names += &format!("{:─^width$} ", field.name());
    }
    format!("{}\n{}\n", bits.trim_end(), names.trim_end())
}

/// A stream of IDs, a row each. Its columns' widths come from the layout, so nothing is held back.
pub struct StreamTable<'a> {
    decoder: &'a Decoder<'a>,
    widths: Vec<usize>,
    /// The presets under which every ID so far is plausible.
    fitting: Vec<(&'static str, Layout)>,
    has_rows: bool,
}

impl<'a> StreamTable<'a> {
    pub fn new(decoder: &'a Decoder<'a>) -> Self {
        let widest = decoder.layout.decode(u64::MAX).fields();
        let widths = widest.map(|(name, value)| name.len().max(value.to_string().len())).collect();
        Self { decoder, widths, fitting: decoder.presets.clone(), has_rows: false }
    }

    pub fn write_row(&mut self, id: u64, out: &mut impl Write) -> io::Result<()> {
        let decoded = self.decoder.decode(id);
        if !std::mem::replace(&mut self.has_rows, true) {
            write!(out, "{:20}  {:24}", "id", "time")?;
            for ((name, _), &width) in decoded.fields().zip(&self.widths) {
                write!(out, "  {name:>width$}")?;
            }
            writeln!(out)?;
        }
        self.fitting.retain(|(_, layout)| layout.is_plausible(id, self.decoder.now_ms));
        write!(out, "{id:<20}  {:24}", time(&decoded))?;
        for ((_, value), &width) in decoded.fields().zip(&self.widths) {
            write!(out, "  {value:width$}")?;
        }
        writeln!(out, "{}", caveat(self.decoder, &decoded))
    }

    pub fn finish(&self, out: &mut impl Write) -> io::Result<()> {
        if !self.has_rows || !self.decoder.is_guessing() {
            return Ok(());
        }
        writeln!(out, "\nNo layout was named, so these were read as `standard`.")?;
        let names: Vec<_> = self.fitting.iter().map(|&(name, _)| name).collect();
        if names.is_empty() {
            writeln!(out, "{NONE_PLAUSIBLE}")
        } else {
            writeln!(out, "Every time is plausible under: {}", names.join(", "))
        }
    }
}
