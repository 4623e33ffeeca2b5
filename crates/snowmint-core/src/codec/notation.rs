//! What `--format` and `?format=` choose between: a [`Format`], or a namespace's public IDs.

use std::{fmt, str::FromStr};

use super::{Format, PublicCodec};
use crate::{Error, Id, Result, error};

const PUBLIC: &str = "public";

/// The choice, as a user names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain(Format),
    Public,
}

impl Default for Form {
    fn default() -> Self {
        Self::Plain(Format::Decimal)
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case(PUBLIC) {
            return Ok(Self::Public);
        }
        text.parse().map(Self::Plain).map_err(|why| error!(InvalidInput, "{why}, or {PUBLIC}"))
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain(format) => format.name(),
            Self::Public => PUBLIC,
        })
    }
}

/// The choice, with the key that it needs.
#[derive(Clone, Debug)]
pub enum Notation {
    Plain(Format),
    Public(PublicCodec),
}

impl Notation {
    pub fn form(&self) -> Form {
        match self {
            Self::Plain(format) => Form::Plain(*format),
            Self::Public(_) => Form::Public,
        }
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, Self::Plain(Format::Decimal))
    }

    pub fn parse(&self, text: &str) -> Result<u64> {
        match self {
            Self::Plain(format) => format.parse(text),
            Self::Public(codec) => codec.decode(text).map(Id::as_u64),
        }
    }

    /// [`parse`](Self::parse) without the cost of an error message.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<u64> {
        match self {
            Self::Plain(format) => format.read(text),
            Self::Public(codec) => codec.read(text).map(Id::as_u64),
        }
    }

    /// Only a value that is an ID has a public form.
    pub fn write(&self, value: u64) -> Result<String> {
        Ok(match self {
            Self::Plain(format) => format.encode(value).to_string(),
            Self::Public(codec) => codec.encode(value.try_into()?).to_string(),
        })
    }
}
