//! The TOML file: settings at the top, and a `[namespace.NAME]` table for each exception.

use std::{fs, io::Read};

use snowmint::{__private::SettingsExt, Settings};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{Value, Values, keys};
use crate::{
    failure::{Failure, Outcome},
    input,
};

const NAMESPACE: &str = "namespace";
const MAX_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct File {
    pub values: Values,
    pub namespaces: Vec<(String, Values)>,
}

pub(super) fn read(path: &str) -> Outcome<File> {
    let mut text = String::new();
    fs::File::open(path)
        .and_then(|file| input::as_utf8(file).take(MAX_BYTES + 1).read_to_string(&mut text))
        .map_err(|cause| {
            Failure::Misuse(format!("settings file {path} cannot be read: {cause}"))
        })?;
    if text.len() as u64 > MAX_BYTES {
        return Err(Failure::Misuse(format!(
            "settings file {path} is over the limit of 16 MiB; check that it is the right file"
        )));
    }
    let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
    Source { path, line_ends }.parse(&text)
}

type Name<'a> = Spanned<DeString<'a>>;

struct Source<'a> {
    path: &'a str,
    line_ends: Vec<usize>,
}

impl Source<'_> {
    fn parse(&self, text: &str) -> Outcome<File> {
        // The parser's full message would quote the line, and with it any password.
        let table = DeTable::parse(text).map_err(|fault| {
            let place = self.place(fault.span().map_or(0, |span| span.start));
            let fault = fault.message();
            Failure::Misuse(format!("{place}: {fault}; write TOML, like max-lead = \"15m\""))
        })?;
        let mut file = File::default();
        for (name, value) in table.get_ref() {
            if name.get_ref() == NAMESPACE {
                for (name, own) in self.table(name, value.get_ref())? {
                    let values = self.namespace(name, own.get_ref())?;
                    file.namespaces.push((name.get_ref().to_string(), values));
                }
            } else {
                file.values.extend([self.setting(name, value.get_ref())?]);
            }
        }
        Ok(file)
    }

    fn namespace(&self, name: &Name, own: &DeValue) -> Outcome<Values> {
        snowmint::__private::check_name(name.get_ref())
            .map_err(|refusal| Failure::Misuse(format!("{}: {refusal}", self.place_of(name))))?;
        let read = |(name, value): (&Name, &Spanned<DeValue>)| {
            if value.get_ref().is_table() {
                return Err(self.refused(
                    name,
                    "is not a setting; put a name with dots in quotes, as in [namespace.\"a.b\"]",
                ));
            }
            let (key, value) = self.setting(name, value.get_ref())?;
            if Settings::table().iter().any(|known| known.key == key && known.is_per_namespace) {
                Ok((key, value))
            } else {
                Err(self.refused(name, "applies to the whole process; move it above every table"))
            }
        };
        self.table(name, own)?.iter().map(read).collect()
    }

    fn table<'v, 't>(&self, name: &Name, value: &'v DeValue<'t>) -> Outcome<&'v DeTable<'t>> {
        value.as_table().ok_or_else(|| self.refused(name, "is misplaced; write [namespace.NAME]"))
    }

    fn setting(&self, name: &Name, value: &DeValue) -> Outcome<(&'static str, Value)> {
        let known = || keys::all().map(|key| key.name).filter(|&key| key != keys::CONFIG);
        let Some(key) = known().find(|key| key == name.get_ref()) else {
            let names = known().chain([NAMESPACE]).map(str::to_owned);
            let advice = keys::suggest(&name.get_ref().to_lowercase(), names);
            return Err(self.refused(name, &format!("is not a setting; {advice}")));
        };
        let text = match value {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(switch) => switch.to_string(),
            _ => return Err(self.refused(name, "takes one value; write it in quotes")),
        };
        Ok((key, Value { text, origin: format!("{}: {key}", self.place_of(name)) }))
    }

    fn refused(&self, name: &Name, reason: &str) -> Failure {
        Failure::Misuse(format!("{}: `{:.60}` {reason}", self.place_of(name), name.get_ref()))
    }

    fn place_of(&self, name: &Name) -> String {
        self.place(name.span().start)
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path, self.line_ends.partition_point(|&end| end < offset) + 1)
    }
}
