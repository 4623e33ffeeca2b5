//! The commands that the server knows.

use std::borrow::Cow;

use super::public::PublicCommand;
use crate::{
    refusal::{Answer, Refusal},
    service::Count,
};

const PUBLIC: &[u8] = b"PUBLIC.";
/// A framework may add its own name after these.
const JAVASCRIPT: [&[u8]; 3] = [b"ioredis", b"iovalkey", b"node-redis"];

pub(super) enum Command<'a> {
    /// `INCR`, or `INCRBY`.
    Increment(Cow<'a, str>, Count),
    Public(PublicCommand<'a>),
    /// `SERIAL.NEXT`, with `NAME/SCOPE` or a name alone.
    Serial(Cow<'a, str>),
    /// Something that needs only a fixed answer, mostly from a client's handshake.
    Fixed(FixedReply<'a>),
    /// `CLIENT SETINFO LIB-NAME`, from a library that is or is not one of Node's.
    Library {
        is_javascript: bool,
    },
    Auth(&'a [u8]),
    Hello {
        version: Option<&'a [u8]>,
        secret: Option<&'a [u8]>,
    },
    Multi,
    Exec,
    Discard,
    Quit,
    /// A line of an HTTP request, which a web page can make a browser send to any port.
    Http,
}

pub(super) enum FixedReply<'a> {
    Ok,
    Pong,
    Echo(&'a [u8]),
    Info,
    EmptyList,
    EmptyMap,
}

impl<'a> Command<'a> {
    pub fn read(name: &'a [u8], arguments: &[&'a [u8]]) -> Answer<Self> {
        let text = String::from_utf8_lossy;
        let is = |word: &[u8], keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        let mut buffer = [0; 16];
        let upper = buffer.get_mut(..name.len()).unwrap_or_default();
        upper.iter_mut().zip(name).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
        Ok(match (&*upper, arguments) {
            (b"INCR", [namespace]) => Self::Increment(text(namespace), Count::ONE),
            (b"INCRBY", [namespace, count]) => {
                Self::Increment(text(namespace), Count::parse(&text(count))?)
            }
            (b"SERIAL.NEXT", [key]) => Self::Serial(text(key)),
            (b"SERIAL.NEXT", _) => return Err(Refusal::invalid("write SERIAL.NEXT name/scope")),
            (upper, _) if upper.starts_with(PUBLIC) => {
                Self::Public(PublicCommand::read(&upper[PUBLIC.len()..], arguments)?)
            }
            (b"AUTH", [secret] | [_, secret]) => Self::Auth(secret),
            (b"HELLO", [version, keyword, _, secret, ..] | [version, _, _, keyword, _, secret])
                if is(keyword, "AUTH") =>
            {
                Self::Hello { version: Some(version), secret: Some(secret) }
            }
            (b"HELLO", [] | [_] | [_, _, _]) => {
                Self::Hello { version: arguments.first().copied(), secret: None }
            }
            (b"MULTI", []) => Self::Multi,
            (b"EXEC", []) => Self::Exec,
            (b"DISCARD", []) => Self::Discard,
            (b"QUIT", _) => Self::Quit,
            (b"POST" | b"HOST:", _) => Self::Http,
            (b"PING", []) => Self::Fixed(FixedReply::Pong),
            (b"PING" | b"ECHO", [message]) => Self::Fixed(FixedReply::Echo(message)),
            (b"INFO", _) => Self::Fixed(FixedReply::Info),
            (b"CLIENT", [action, key, library]) if is(action, "SETINFO") && is(key, "LIB-NAME") => {
                let is_javascript = JAVASCRIPT.iter().any(|name| library.starts_with(name));
                Self::Library { is_javascript }
            }
            (b"CLIENT", [action, ..]) if is(action, "SETNAME") || is(action, "SETINFO") => {
                Self::Fixed(FixedReply::Ok)
            }
            (b"COMMAND" | b"CONFIG", [action, ..]) if is(action, "DOCS") || is(action, "GET") => {
                Self::Fixed(FixedReply::EmptyMap)
            }
            (b"COMMAND", _) => Self::Fixed(FixedReply::EmptyList),
            (b"SELECT", [b"0"]) => Self::Fixed(FixedReply::Ok),
            (b"SELECT", _) => {
                let advice = "there is only database 0; keep names apart with a prefix instead";
                return Err(Refusal::invalid(advice));
            }
            (b"INCR" | b"INCRBY" | b"AUTH" | b"HELLO" | b"MULTI" | b"EXEC" | b"ECHO", _) => {
                let name = text(name);
                return Err(Refusal::invalid(format!("wrong number of arguments for '{name}'")));
            }
            _ => {
                return Err(Refusal::invalid(format!(
                    "unknown command '{:.40}'; this server only issues IDs, with INCR and INCRBY",
                    text(name)
                )));
            }
        })
    }
}
