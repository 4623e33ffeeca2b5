//! The ways to write an ID as text.

use std::{fmt, ops::Deref, str::FromStr};

use super::looks_public;
use crate::{Error, Id, Result, error};

/// The digits of `u64::MAX` in decimal, the longest form.
const MAX_WIDTH: usize = 20;
/// How much of a bad input an error quotes.
const MAX_QUOTED: usize = 40;

/// A text form of IDs. All but `Decimal` have a fixed width, and sort as the numbers do.
///
/// ```
/// # use snowmint_core::Format;
/// assert_eq!(Format::Base62.encode(266_300_479_548_424_192_u64).as_str(), "0JferHIEYZk");
/// assert_eq!(Format::Base62.parse("JferHIEYZk")?, 266_300_479_548_424_192);
/// # Ok::<(), snowmint_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Decimal digits, without padding.
    #[default]
    Decimal,
    /// 16 hexadecimal digits, in lower case.
    Hex,
    /// 13 characters of Crockford's alphabet, in upper case.
    Base32,
    /// 13 digits and lower-case letters.
    Base36,
    /// 11 digits, upper-case and lower-case letters.
    Base62,
}

struct Alphabet {
    digits: &'static [u8],
    /// The value of each byte; a foreign byte's is above every radix.
    values: [u8; 256],
    width: usize,
    description: &'static str,
}

impl Alphabet {
    const fn new(digits: &'static [u8], width: usize, description: &'static str) -> Self {
        let mut values = [u8::MAX; 256];
        let mut value = 0;
        while value < digits.len() {
            let digit = digits[value];
            values[digit as usize] = value as u8;
            // Up to base 36 a letter's case means nothing.
            if digits.len() <= 36 {
                values[digit.to_ascii_lowercase() as usize] = value as u8;
                values[digit.to_ascii_uppercase() as usize] = value as u8;
            }
            value += 1;
        }
        Self { digits, values, width, description }
    }

    /// Inlined, so that each form divides by a constant.
    #[inline(always)]
    fn encode(&self, mut value: u64) -> Encoded {
        let radix = self.digits.len() as u64;
        let mut bytes = [0; MAX_WIDTH];
        for byte in bytes[..self.width].iter_mut().rev() {
            *byte = self.digits[(value % radix) as usize];
            value /= radix;
        }
        Encoded { bytes, len: self.width as u8 }
    }

    #[inline(always)]
    fn read(&self, text: &[u8]) -> Option<u64> {
        let radix = self.digits.len() as u64;
        let (last, leading) = text.split_last().filter(|_| text.len() <= self.width)?;
        let digit =
            |&byte: &u8| Some(u64::from(self.values[usize::from(byte)])).filter(|&d| d < radix);
        // One digit short of the full width always fits, so only the last can overflow.
        let value = leading.iter().try_fold(0, |value, byte| Some(value * radix + digit(byte)?))?;
        value.checked_mul(radix)?.checked_add(digit(last)?)
    }
}

const DECIMAL: &Alphabet = &Alphabet::new(b"0123456789", MAX_WIDTH, "0-9");
const HEX: &Alphabet = &Alphabet::new(b"0123456789abcdef", 16, "0-9 and a-f");
const BASE32: &Alphabet =
    &Alphabet::new(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ", 13, "0-9 and A-Z without I, L, O and U");
const BASE36: &Alphabet =
    &Alphabet::new(b"0123456789abcdefghijklmnopqrstuvwxyz", 13, "0-9 and a-z");
const BASE62: &Alphabet = &Alphabet::new(
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
    11,
    "0-9, A-Z and a-z",
);

impl Format {
    /// Every form, `Decimal` first.
    pub const ALL: &[Self] = &[Self::Decimal, Self::Hex, Self::Base32, Self::Base36, Self::Base62];

    /// The name by which the command and the server know this form, such as `base62`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Decimal => "decimal",
            Self::Hex => "hex",
            Self::Base32 => "base32",
            Self::Base36 => "base36",
            Self::Base62 => "base62",
        }
    }

    /// Writes an ID, or any `u64`, without allocating.
    #[inline]
    pub fn encode(self, id: impl Into<u64>) -> Encoded {
        let value = id.into();
        match self {
            Self::Decimal => Encoded::copy_of(itoa::Buffer::new().format(value)),
            Self::Hex => HEX.encode(value),
            Self::Base32 => BASE32.encode(value),
            Self::Base36 => BASE36.encode(value),
            Self::Base62 => BASE62.encode(value),
        }
    }

    /// Reads any `u64`; `Id::try_from` narrows it to an ID.
    ///
    /// Short text is read as if padded with zeros, and letter case matters only in `Base62`.
    /// Overflow and foreign characters, signs and spaces among them, are errors.
    pub fn parse(self, text: &str) -> Result<u64> {
        self.read(text.as_bytes()).ok_or_else(|| self.refusal(text))
    }

    /// [`parse`](Self::parse) without the cost of an error message.
    #[inline]
    pub(crate) fn read(self, text: &[u8]) -> Option<u64> {
        match self {
            Self::Decimal => read_decimal(text),
            _ => self.alphabet().read(text),
        }
    }

    fn alphabet(self) -> &'static Alphabet {
        match self {
            Self::Decimal => DECIMAL,
            Self::Hex => HEX,
            Self::Base32 => BASE32,
            Self::Base36 => BASE36,
            Self::Base62 => BASE62,
        }
    }

    #[cold]
    fn refusal(self, text: &str) -> Error {
        let Alphabet { width, description, .. } = self.alphabet();
        let seen = quote(text);
        if is_rounded(text) {
            return error!(
                InvalidInput,
                "{seen} is not an ID but a rounded number, as a spreadsheet or JavaScript leaves \
                 one; its last digits are lost, so export the IDs again as text"
            );
        }
        if looks_public(text.as_bytes()) {
            return error!(
                InvalidInput,
                "{seen} is not a {self} ID but a public one; choose the format `public`, and name \
                 its namespace"
            );
        }
        let is_foreign = |c: &char| self.read(c.encode_utf8(&mut [0; 4]).as_bytes()).is_none();
        match text.chars().take(MAX_QUOTED).find(is_foreign) {
            Some(foreign) => error!(
                InvalidInput,
                "{seen} is not a {self} ID, since it holds {foreign:?}; write only {description}, \
                 or choose another format"
            ),
            None => error!(
                InvalidInput,
                "{seen} is not a {self} ID; write 1 to {width} characters, up to {}",
                self.encode(u64::MAX)
            ),
        }
    }
}

/// Takes eight digits at a time, since an audit reads IDs by the hundred million.
#[inline]
fn read_decimal(text: &[u8]) -> Option<u64> {
    let (head, eights) = text.as_rchunks();
    if text.is_empty() || text.len() > MAX_WIDTH {
        return None;
    }
    let head = if head.is_empty() { 0 } else { DECIMAL.read(head)? };
    eights.iter().try_fold(head, |value, &eight| {
        value.checked_mul(100_000_000)?.checked_add(read_eight_digits(eight)?)
    })
}

#[inline]
fn read_eight_digits(text: [u8; 8]) -> Option<u64> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(text) ^ (EACH_BYTE * u64::from(b'0'));
    // A byte is a digit if it is below 16, and still is with 6 added.
    if (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours * 10_000 + (fours >> 32)) & 0xffff_ffff)
}

/// Whether `text` is a float that has lost digits, such as `1.2E+18` or `1200000000000000000.0`.
fn is_rounded(text: &str) -> bool {
    let is_inexact = |float: f64| text.contains(['e', 'E']) || float >= 1e15;
    text.len() <= MAX_QUOTED
        && (text.contains(['.', ',']) || text.trim_start_matches('+').contains('+'))
        && text.replace(',', ".").parse().is_ok_and(is_inexact)
}

/// Quotes the start of someone's text for a message, with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |format: &Self| text.trim().eq_ignore_ascii_case(format.name());
        Self::ALL.iter().copied().find(is_named).ok_or_else(|| {
            error!(
                InvalidInput,
                "{} is not a format; choose decimal, hex, base32, base36 or base62",
                quote(text)
            )
        })
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Format::Decimal.parse(text)?.try_into()
    }
}

/// An ID's text, held on the stack. It dereferences to `str`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoded {
    bytes: [u8; MAX_WIDTH],
    len: u8,
}

impl Encoded {
    #[inline]
    fn copy_of(text: &str) -> Self {
        let mut bytes = [0; MAX_WIDTH];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self { bytes, len: text.len() as u8 }
    }

    /// The text's bytes, which are all ASCII.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).unwrap_or_default()
    }
}

impl Deref for Encoded {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
