//! Layouts from text: a preset's name, or fields such as `time:41,worker:10,sequence:12`.

use std::str::FromStr;

use super::{
    Layout, SEQUENCE, TIME,
    presets::{DEFAULT_EPOCH_MS, PRESETS},
};
use crate::{Error, Result, refuse};

const EXAMPLE: &str = "time:41,worker:10,sequence:12";
const MAX_FIELD_NAME: usize = 32;

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if let Some(preset) = PRESETS.iter().find(|preset| preset.name == text) {
            return Ok(Self::from_preset(preset));
        }
        if !text.contains(':') {
            let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
            refuse!(
                InvalidInput,
                "{text:?} is not a layout; list its fields, as in {EXAMPLE}, or choose one of {}",
                names.join(", ")
            );
        }
        let fields = text.split(',').map(parse_field).collect::<Result<Vec<_>>>()?;
        check_fields(&text, &fields)?;
        Ok(Self::assemble(&fields, 1, DEFAULT_EPOCH_MS))
    }
}

fn parse_field(text: &str) -> Result<(&str, u32)> {
    let (name, bits) = text.split_once(':').unwrap_or((text, ""));
    let name = name.trim();
    let is_word = name.len() <= MAX_FIELD_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    match bits.trim().parse() {
        Ok(bits @ 1..=63) if is_word => Ok((name, bits)),
        _ => refuse!(
            InvalidInput,
            "{text:?} is not a layout field; write a word of up to {MAX_FIELD_NAME} characters, \
             a colon and 1 to 63 bits, as in {EXAMPLE}"
        ),
    }
}

fn check_fields(text: &str, fields: &[(&str, u32)]) -> Result<()> {
    let total: u64 = fields.iter().map(|&(_, bits)| u64::from(bits)).sum();
    if total > 64 {
        refuse!(
            InvalidInput,
            "layout `{text}` adds up to {total} bits, and an ID has 63 (64 with the sign bit); \
             narrow its fields"
        );
    }
    let position = |name| fields.iter().position(|field| field.0 == name);
    if let Some((_, (name, _))) = fields.iter().enumerate().find(|(i, f)| position(f.0) != Some(*i))
    {
        refuse!(
            InvalidInput,
            "layout `{text}` has two fields named `{name}`; rename or merge them"
        );
    }
    match (position(TIME), position(SEQUENCE)) {
        (Some(time), Some(sequence)) if time < sequence => Ok(()),
        _ => refuse!(
            InvalidInput,
            "layout `{text}` needs a `time` field and, after it, a `sequence` field, as in {EXAMPLE}"
        ),
    }
}
