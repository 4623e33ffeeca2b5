//! A TOML file as people save it, with the line of whatever is wrong in it.

use std::{fmt::Display, io::Read};

use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use crate::{
    failure::{Failure, Outcome},
    input,
};

/// The table that holds a table for each namespace.
pub const NAMESPACE: &str = "namespace";
const MAX_BYTES: u64 = 16 << 20;

pub type Key<'a> = Spanned<DeString<'a>>;

pub struct TomlFile {
    path: String,
    text: String,
    line_ends: Vec<usize>,
}

impl TomlFile {
    /// `role` says in messages what kind of file it is.
    pub fn read(role: &str, path: &str, bytes: std::io::Result<impl Read>) -> Outcome<Self> {
        let mut text = String::new();
        bytes
            .and_then(|bytes| input::as_utf8(bytes).take(MAX_BYTES + 1).read_to_string(&mut text))
            .map_err(|cause| Failure::Misuse(format!("{role} {path} cannot be read: {cause}")))?;
        if text.len() as u64 > MAX_BYTES {
            return Err(Failure::Misuse(format!(
                "{role} {path} is over the limit of 16 MiB; check that it is the right file"
            )));
        }
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Ok(Self { path: path.to_owned(), text, line_ends })
    }

    /// `example` is a line that such a file could have.
    pub fn parse(&self, example: &str) -> Outcome<DeTable<'_>> {
        // The parser's full message would quote the line, and with it any password.
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|fault| {
            let place = self.place(fault.span().map_or(0, |span| span.start));
            Failure::Misuse(format!("{place}: {}; write TOML, like {example}", fault.message()))
        })
    }

    /// The tables under `[namespace]`, by name. None of them holds another.
    pub fn namespaces<'v, 't>(
        &self,
        key: &Key,
        value: &'v DeValue<'t>,
    ) -> Outcome<Vec<(&'v Key<'t>, &'v DeTable<'t>)>> {
        let misplaced = |key| self.refused(key, "is misplaced; write [namespace.NAME]");
        let mut tables = Vec::new();
        for (name, own) in value.as_table().ok_or_else(|| misplaced(key))? {
            snowmint::__private::check_name(name.get_ref()).map_err(|why| self.at(name, why))?;
            let own = own.get_ref().as_table().ok_or_else(|| misplaced(name))?;
            if let Some((inner, _)) = own.iter().find(|(_, value)| value.get_ref().is_table()) {
                let advice = "put a name with dots in quotes, as in [namespace.\"a.b\"]";
                return Err(self.refused(inner, &format!("is not a setting; {advice}")));
            }
            tables.push((name, own));
        }
        Ok(tables)
    }

    /// A value as it would be typed after a flag.
    pub fn text(&self, key: &Key, value: &DeValue) -> Outcome<String> {
        match value {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Float(number) => Ok(number.to_string()),
            DeValue::Boolean(switch) => Ok(switch.to_string()),
            DeValue::Datetime(time) => Ok(time.to_string()),
            _ => Err(self.refused(key, "takes one value; write it in quotes")),
        }
    }

    pub fn refused(&self, key: &Key, reason: &str) -> Failure {
        self.at(key, format_args!("`{:.60}` {reason}", key.get_ref()))
    }

    pub fn at(&self, key: &Key, problem: impl Display) -> Failure {
        Failure::Misuse(format!("{}: {problem}", self.place_of(key)))
    }

    pub fn place_of(&self, key: &Key) -> String {
        self.place(key.span().start)
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path, self.line_ends.partition_point(|&end| end < offset) + 1)
    }
}
