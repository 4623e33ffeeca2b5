mod parse_uid;
mod serials;
mod text;

use std::{
    io::{self, BufWriter, Write},
    mem,
};

use serde::Serialize;
use snowmint::{
    __private::{Form, Notation, looks_public, unwrap_pasted},
    Decoded, Definition, Layout,
};

use super::now_ms;
use crate::{
    config::Config,
    failure::{Failure, Outcome},
    input::{self, InputArgs},
    layout_args::LayoutSource,
    notation,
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
        if let Some(definition) = named.as_ref().filter(|it| it.pattern().is_some()) {
            return self.decode_serials(definition);
        }
        if self.parse_uid && named.is_none() {
            let advice = "--parse-uid needs the generator's --layout and --epoch, or a --namespace";
            return Err(Failure::Misuse(advice.to_owned()));
        }
        let form = self.form(named.as_ref());
        let notation = &notation::open(config, self.source.namespace.as_deref(), form)?;
        let presets = if named.is_some() { Vec::new() } else { Layout::presets().collect() };
        let definition = &named.unwrap_or_else(Definition::snowflake);
        let mut out = BufWriter::new(io::stdout().lock());
        if definition.layout().is_none() && form == Form::Public && !self.parse_uid {
            return self.each(notation, &mut out, |id, out| match self.style.json {
                true => writeln!(out, r#"{{"id":"{id}"}}"#),
                false => writeln!(out, "{id}"),
            });
        }
        let layout = self.source.layout_in(definition)?;
        let decoder = &Decoder { definition, layout, presets, now_ms: now_ms() };
        if self.style.json {
            self.each(notation, &mut out, |id, out| decoder.write_json(id, out))
        } else if self.parse_uid {
            self.each(notation, &mut out, |id, out| parse_uid::write(decoder.decode(id), out))
        } else if input::means_stdin(&self.ids) {
            let mut table = text::StreamTable::new(decoder);
            self.each(notation, &mut out, |id, out| table.write_row(id, out))?;
            table.finish(&mut out).and_then(|()| out.flush()).map_err(Failure::of_output)
        } else {
            let mut gap = "";
            self.each(notation, &mut out, |id, out| {
                write!(out, "{}{}", mem::replace(&mut gap, "\n"), text::in_full(decoder, id))
            })
        }
    }

    /// A public ID needs no `--format`, if it could not have been meant as anything else.
    fn form(&self, named: Option<&Definition>) -> Form {
        let mut texts = self.ids.iter().map(|text| unwrap_pasted(text));
        let is_public = match named.filter(|definition| definition.public_prefix().is_some()) {
            Some(it) => {
                it.layout().is_none() || texts.any(|it| it.starts_with(char::is_alphabetic))
            }
            None => texts.any(|text| looks_public(text.as_bytes())),
        };
        match self.input.format {
            form if form == Form::default() && is_public => Form::Public,
            form => form,
        }
    }

    fn each<W: Write>(
        &self,
        notation: &Notation,
        out: &mut W,
        mut write: impl FnMut(u64, &mut W) -> io::Result<()>,
    ) -> Outcome {
        let write = |id, out: &mut W| write(id, out).map_err(Failure::of_output);
        input::for_each_id(&self.ids, notation, self.input.column.as_deref(), out, write)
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
