use std::io::{self, Write};

use snowmint::{__private::Notation, Format, PublicCodec, PublicId};

use crate::{
    failure::{Failure, Outcome},
    signals,
};

/// A pipe takes this much whole or not at all, so no reader ever sees part of an ID.
pub const ATOMIC_WRITE: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
/// Room for any ID and its newline.
const MAX_LINE: usize = 24;

/// `000` to `999`, each with a newline.
const ENDINGS: [[u8; 4]; 1000] = {
    let mut endings = [*b"000\n"; 1000];
    let mut number = 0;
    while number < 1000 {
        endings[number][0] += (number / 100) as u8;
        endings[number][1] += (number / 10 % 10) as u8;
        endings[number][2] += (number % 10) as u8;
        number += 1;
    }
    endings
};

/// Writes IDs to standard output, a line each.
///
/// IDs come in runs, so a decimal line is mostly the one before with other last digits.
pub struct Printer {
    notation: Notation,
    line: [u8; MAX_LINE],
    length: usize,
    /// The multiple of 1,000 that shares all but its last digits with `line`, if that is decimal.
    thousand: Option<u64>,
}

impl Printer {
    pub fn new(notation: Notation) -> Self {
        Self { notation, line: [0; MAX_LINE], length: 0, thousand: None }
    }

    pub fn print(&mut self, ids: impl Iterator<Item = u64>) -> Outcome {
        let format = match &self.notation {
            Notation::Plain(format) => *format,
            Notation::Public(codec) => return print_public(codec, ids),
        };
        let mut page = [0; ATOMIC_WRITE];
        let mut filled = 0;
        for id in ids {
            if filled + MAX_LINE > page.len() {
                write(&page[..filled])?;
                filled = 0;
            }
            filled += self.put(format, id, &mut page[filled..filled + MAX_LINE]);
        }
        write(&page[..filled])
    }

    /// Writes the line of `id` at the start of `room`, and returns its length.
    #[inline]
    fn put(&mut self, format: Format, id: u64, room: &mut [u8]) -> usize {
        let rest = self.thousand.and_then(|thousand| id.checked_sub(thousand));
        if let Some(rest @ 0..1000) = rest {
            room.copy_from_slice(&self.line);
            room[self.length - 4..self.length].copy_from_slice(&ENDINGS[rest as usize]);
        } else {
            self.encode(format, id);
            room.copy_from_slice(&self.line);
        }
        self.length
    }

    fn encode(&mut self, format: Format, id: u64) {
        let text = format.encode(id);
        let text = text.as_bytes();
        self.line[..text.len()].copy_from_slice(text);
        self.line[text.len()] = b'\n';
        self.length = text.len() + 1;
        self.thousand = (format == Format::Decimal && id >= 1000).then(|| id - id % 1000);
    }
}

fn print_public(codec: &PublicCodec, ids: impl Iterator<Item = u64>) -> Outcome {
    let mut page = Vec::with_capacity(ATOMIC_WRITE);
    for id in ids {
        if page.len() + PublicId::MAX_LEN >= ATOMIC_WRITE {
            write(&page)?;
            page.clear();
        }
        page.extend_from_slice(codec.encode(id.try_into()?).as_bytes());
        page.push(b'\n');
    }
    write(&page)
}

pub fn write(lines: &[u8]) -> Outcome {
    signals::halt_if_stopping();
    io::stdout().write_all(lines).map_err(Failure::of_output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_right_across_every_carry_and_step_back() {
        let mut printer = Printer::new(Notation::Plain(Format::Decimal));
        let mut room = [0; MAX_LINE];
        let around_powers = (1..19).flat_map(|power| 10_u64.pow(power) - 3..10_u64.pow(power) + 3);
        for id in (0..2100).chain(around_powers).chain([5999, 5000, 4999, u64::MAX, 7]) {
            let length = printer.put(Format::Decimal, id, &mut room);
            assert_eq!(&room[..length], format!("{id}\n").as_bytes());
        }
    }
}
