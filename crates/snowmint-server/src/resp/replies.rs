//! Writes replies in RESP2 or RESP3, which here differ only in maps.

use snowmint::{Format, Id};

use super::command::FixedReply;
use crate::{id_text, refusal::Refusal};

/// Clients enable features by version, and this is the first with RESP3 and `AUTH USER SECRET`.
const REDIS_VERSION: &str = "6.0.0";

#[derive(Default)]
pub(super) struct Replies {
    pub bytes: Vec<u8>,
    pub is_resp3: bool,
    /// Such a client would round a large integer, so it gets that as a string.
    pub is_for_javascript: bool,
    /// Past this length of `bytes`, an error has only its code, and so is no longer than an ID.
    pub terse_from: Option<usize>,
}

impl Replies {
    pub fn ids(&mut self, ids: &[Id]) {
        let is_exact = |id: &Id| *id <= Id::MAX_JS_SAFE;
        let exact = if self.is_for_javascript { ids.partition_point(is_exact) } else { ids.len() };
        id_text::append(&mut self.bytes, &ids[..exact], Format::Decimal, b":", b"\r\n");
        ids[exact..].iter().for_each(|id| self.text(Format::Decimal.encode(*id).as_bytes()));
    }

    pub fn status(&mut self, word: &str) {
        self.line(b'+', word);
    }

    pub fn begin_list(&mut self, len: usize) {
        self.number(b'*', len);
    }

    /// Clients choose an exception by `word` and the start of the text, so the code comes last.
    pub fn error(&mut self, word: &str, refusal: &Refusal) {
        if self.terse_from.is_some_and(|length| self.bytes.len() > length) {
            return self.line(b'-', &format!("{word} [{}]", refusal.reason.code()));
        }
        // The message may quote the client, and a line break in it would start another reply.
        let message = refusal.message.replace(char::is_control, " ");
        self.line(b'-', &format!("{word} {message} [{}]", refusal.reason.code()));
    }

    pub fn fixed(&mut self, fixed: FixedReply) {
        match fixed {
            FixedReply::Ok => self.status("OK"),
            FixedReply::Pong => self.status("PONG"),
            FixedReply::Echo(message) => self.text(message),
            FixedReply::EmptyList => self.begin_list(0),
            FixedReply::EmptyMap => self.begin_map(0),
            // What clients look for before they call a connection ready.
            FixedReply::Info => self.text(format!(
                "# Server\r\nredis_version:{REDIS_VERSION}\r\nredis_mode:standalone\r\n\
                 snowmint_version:{}\r\n\r\n# Persistence\r\nloading:0\r\n\r\n\
                 # Replication\r\nrole:master\r\n",
                env!("CARGO_PKG_VERSION")
            )),
        }
    }

    pub fn hello(&mut self) {
        let texts = [
            ("server", "snowmint"),
            ("version", REDIS_VERSION),
            ("mode", "standalone"),
            ("role", "master"),
        ];
        let numbers = [("proto", if self.is_resp3 { 3 } else { 2 }), ("id", 1)];
        self.begin_map(texts.len() + numbers.len() + 1);
        for (key, text) in texts {
            self.text(key);
            self.text(text);
        }
        for (key, number) in numbers {
            self.text(key);
            self.number(b':', number);
        }
        self.text("modules");
        self.begin_list(0);
    }

    fn begin_map(&mut self, pairs: usize) {
        if self.is_resp3 { self.number(b'%', pairs) } else { self.begin_list(pairs * 2) }
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.number(b'$', text.as_ref().len());
        self.bytes.extend(text.as_ref());
        self.bytes.extend(b"\r\n");
    }

    fn number(&mut self, marker: u8, number: usize) {
        self.line(marker, itoa::Buffer::new().format(number));
    }

    fn line(&mut self, marker: u8, text: &str) {
        self.bytes.push(marker);
        self.bytes.extend(text.as_bytes());
        self.bytes.extend(b"\r\n");
    }
}
