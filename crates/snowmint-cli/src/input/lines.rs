use std::io::{BufRead, BufReader, ErrorKind, Read};

/// The longest line or CSV row, in bytes.
pub const MAX_ROW: usize = 1 << 20;

pub fn too_long() -> String {
    "this row is over the limit of 1 MiB; give one ID a line, or a CSV export with its quotes closed"
        .to_owned()
}

/// Lines that end in LF, CRLF or CR. An overlong one is refused before it is read to its end.
pub struct Lines<'a> {
    bytes: BufReader<Box<dyn Read + 'a>>,
    follows_cr: bool,
    pub text: Vec<u8>,
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: Box<dyn Read + 'a>) -> Self {
        let bytes = BufReader::with_capacity(1 << 16, bytes);
        Self { bytes, follows_cr: false, text: Vec::new(), number: 0 }
    }

    pub fn is_drained(&self) -> bool {
        !self.bytes.buffer().iter().skip(1).any(|byte| b"\r\n".contains(byte))
    }

    /// Reads the next line into `text`, unless the input has ended.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, String> {
        self.text.clear();
        loop {
            let buffer = match self.bytes.fill_buf() {
                Ok(buffer) => buffer,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(cause) => return Err(format!("reading failed: {cause}")),
            };
            if std::mem::take(&mut self.follows_cr) && buffer.first() == Some(&b'\n') {
                self.bytes.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            self.text.extend_from_slice(&buffer[..length]);
            self.follows_cr = buffer.get(length) == Some(&b'\r');
            self.bytes.consume(length + usize::from(end.is_some()));
            if self.text.len() > MAX_ROW {
                return Err(too_long());
            }
            if end.is_some() || length == 0 {
                self.number += 1;
                return Ok(end.is_some() || !self.text.is_empty());
            }
        }
    }
}
