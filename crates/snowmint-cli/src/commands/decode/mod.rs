mod parse_uid;
mod text;

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use snowmint::{Decoded, Definition, Layout};

use super::now_ms;
use crate::{
    config::Config,
    failure::{Failure, Outcome},
    input::{Entry, IdReader, InputArgs},
    layout_args::LayoutSource,
    output::Style,
};

#[derive(clap::Args)]
pub struct Args {
    /// The IDs [default: those on standard input, as a list or a CSV export]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    #[command(flatten)]
    source: LayoutSource,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    style: Style,
    /// Print a line for each ID as UidGenerator's parseUID does, in this host's time zone
    #[arg(long, conflicts_with = "json")]
    parse_uid: bool,
}

/// Reads IDs by the layout that was named, or else by `standard`, saying which others would fit.
struct Decoder<'a> {
    definition: &'a Definition,
    layout: &'a Layout,
    /// Empty if a layout was named.
    presets: Vec<(&'static str, Layout)>,
    now_ms: i64,
}

#[derive(Serialize)]
struct Guess<'a> {
    #[serde(flatten)]
    decoded: Decoded<'a>,
    plausible: Vec<&'static str>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let named = self.source.definition(config)?;
        if self.parse_uid && named.is_none() {
            let advice = "--parse-uid needs the generator's --layout and --epoch, or a --namespace";
            return Err(Failure::Misuse(advice.to_owned()));
        }
        let presets = if named.is_some() { Vec::new() } else { Layout::presets().collect() };
        let definition = &named.unwrap_or_else(Definition::snowflake);
        let layout = self.source.layout_in(definition)?;
        let decoder = Decoder { definition, layout, presets, now_ms: now_ms() };
        let mut out = BufWriter::new(io::stdout().lock());
        if self.ids.is_empty() || self.ids == ["-"] {
            self.decode_stream(&decoder, &mut out)?;
        } else {
            self.decode_arguments(&decoder, &mut out)?;
        }
        out.flush().map_err(Failure::of_output)
    }

    fn decode_arguments(&self, decoder: &Decoder, out: &mut impl Write) -> Outcome {
        let ids = self.ids.iter().map(|text| self.input.format.parse(text.trim()));
        for (index, id) in ids.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
            let written = if self.style.json {
                decoder.write_json(id, out)
            } else if self.parse_uid {
                parse_uid::write(decoder.decode(id), out)
            } else {
                write!(out, "{}{}", if index > 0 { "\n" } else { "" }, text::in_full(decoder, id))
            };
            written.map_err(Failure::of_output)?;
        }
        Ok(())
    }

    fn decode_stream(&self, decoder: &Decoder, out: &mut impl Write) -> Outcome {
        let mut reader = IdReader::new("stdin", io::stdin().lock(), &self.input);
        let mut table = text::StreamTable::new(decoder);
        while let Some(entry) = reader.next_entry()? {
            let written = match entry {
                Entry::Id(id) if self.style.json => decoder.write_json(id, out),
                Entry::Id(id) if self.parse_uid => parse_uid::write(decoder.decode(id), out),
                Entry::Id(id) => table.write_row(id, out),
                Entry::Empty => Ok(()),
                Entry::Unreadable(reason) => return Err(reader.refused(&reason)),
            };
            // Whoever types or pipes IDs in sees each answer before the next is awaited.
            let flushed =
                written.and_then(|()| if reader.is_drained() { out.flush() } else { Ok(()) });
            flushed.map_err(Failure::of_output)?;
        }
        table.finish(out).map_err(Failure::of_output)
    }
}

impl Decoder<'_> {
    fn decode(&self, id: u64) -> Decoded<'_> {
        self.definition.decode(id).unwrap_or_else(|| self.layout.decode(id))
    }

    fn is_guessing(&self) -> bool {
        !self.presets.is_empty()
    }

    fn write_json(&self, id: u64, out: &mut impl Write) -> io::Result<()> {
        let decoded = self.decode(id);
        if self.is_guessing() {
            let fitting = self.presets.iter().filter(|(_, it)| it.is_plausible(id, self.now_ms));
            let plausible = fitting.map(|&(name, _)| name).collect();
            serde_json::to_writer(&mut *out, &Guess { decoded, plausible })?;
        } else {
            serde_json::to_writer(&mut *out, &decoded)?;
        }
        writeln!(out)
    }
}
