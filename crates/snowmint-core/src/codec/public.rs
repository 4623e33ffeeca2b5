//! Public IDs: an ID and eight zero bytes, as one AES block, in Crockford's base 32.
//!
//! A block cipher is a permutation, so two IDs never share a text. Any other text deciphers to
//! noise, in which the zero bytes are missing.

use std::{fmt, ops::Deref, sync::Arc};

use aes::{
    Aes128, Block,
    cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit},
};
use serde::{Serialize, Serializer};

use super::{
    check_prefix,
    prefix::{DIGITS, MAX_PREFIX},
    quote,
};
use crate::{Error, Id, Result, error};

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const FOREIGN: u8 = u8::MAX;
/// Each byte's value. Unlike Crockford's, `i`, `l` and `o` are foreign, so that an ID has one text.
const VALUES: [u8; 256] = {
    let mut values = [FOREIGN; 256];
    let mut value = 0;
    while value < ALPHABET.len() {
        values[ALPHABET[value] as usize] = value as u8;
        values[ALPHABET[value].to_ascii_uppercase() as usize] = value as u8;
        value += 1;
    }
    values
};
/// 26 digits hold 130 bits, so the first has only three.
const MAX_FIRST_DIGIT: u8 = 7;
const EXAMPLE: &str = "5k3v0c8w1r7m2x9b4n6t0q8hjd";

/// Converts between one namespace's IDs and their public form, such as
/// `ord_5k3v0c8w1r7m2x9b4n6t0q8hjd`. It does no I/O, and clones are cheap.
///
/// A public ID hides time and volume, and cannot be guessed. It does not authorise whoever shows it.
#[derive(Clone)]
pub struct PublicCodec {
    cipher: Arc<Aes128>,
    /// The prefix and its `_`, with room for the digits.
    template: PublicId,
}

impl PublicCodec {
    pub(crate) fn new(prefix: &str, key: [u8; 16]) -> Result<Self> {
        check_prefix(prefix)?;
        let mut bytes = [b'_'; PublicId::MAX_LEN];
        bytes[..prefix.len()].copy_from_slice(prefix.as_bytes());
        let template = PublicId { bytes, len: (prefix.len() + 1 + DIGITS) as u8 };
        Ok(Self { cipher: Arc::new(Aes128::new(&key.into())), template })
    }

    /// What every text starts with, without the `_`.
    pub fn prefix(&self) -> &str {
        &self.template[..self.head().len() - 1]
    }

    #[inline]
    fn head(&self) -> &[u8] {
        &self.template.bytes[..usize::from(self.template.len) - DIGITS]
    }

    /// Writes an ID's public form, without allocating.
    #[inline]
    pub fn encode(&self, id: Id) -> PublicId {
        let mut block = Block::from((u128::from(id.as_u64()) << 64).to_be_bytes());
        self.cipher.encrypt_block(&mut block);
        let value = u128::from_be_bytes(block.into());
        let mut text = self.template;
        for (place, digit) in text.bytes[self.head().len()..][..DIGITS].iter_mut().rev().enumerate()
        {
            *digit = ALPHABET[(value >> (5 * place)) as usize % 32];
        }
        text
    }

    /// Reads what [`encode`](Self::encode) wrote, in either case, and allocates only to refuse.
    ///
    /// All else is `InvalidInput`: a typo, a guess, a plain number or another namespace's text.
    #[inline]
    pub fn decode(&self, text: &str) -> Result<Id> {
        self.read(text.as_bytes()).ok_or_else(|| self.refusal(text))
    }

    /// [`decode`](Self::decode) without the cost of an error message.
    #[inline]
    pub(super) fn read(&self, text: &[u8]) -> Option<Id> {
        let (head, digits) = text.split_last_chunk::<DIGITS>()?;
        let (mut value, mut all_bits) = (0_u128, 0);
        for &digit in digits {
            value = value << 5 | u128::from(value_of(digit));
            all_bits |= value_of(digit);
        }
        if all_bits == FOREIGN
            || value_of(digits[0]) > MAX_FIRST_DIGIT
            || !head.eq_ignore_ascii_case(self.head())
        {
            return None;
        }
        let mut block = Block::from(value.to_be_bytes());
        self.cipher.decrypt_block(&mut block);
        let plain = u128::from_be_bytes(block.into());
        Id::new((plain >> 64) as u64).filter(|_| plain as u64 == 0)
    }

    #[cold]
    fn refusal(&self, text: &str) -> Error {
        let (prefix, start) = (self.prefix(), self.head().len());
        // Longer than others' quotes, so that the longest public ID shows whole.
        let seen = if text.len() <= 64 { format!("{text:?}") } else { quote(text) };
        let is_head = |head: &&str| head.as_bytes().eq_ignore_ascii_case(self.head());
        let digits = text.get(..start).filter(is_head).map(|_| &text[start..]);
        let is_foreign = |c: char| !c.is_ascii() || value_of(c as u8) == FOREIGN;
        let flaw = match digits.map(|digits| (digits, digits.find(is_foreign))) {
            None => format!("it does not start with `{prefix}_`"),
            Some((digits, Some(index))) => {
                let foreign = digits[index..].chars().next().unwrap_or_default();
                format!("character {} is {foreign:?}", start + index + 1)
            }
            Some((digits, None)) if digits.len() != DIGITS => {
                format!("{} characters follow `{prefix}_`", digits.len())
            }
            Some(_) => {
                return error!(
                    InvalidInput,
                    "{seen} is not a public ID of this namespace: it has a typo, or is from another \
                     namespace or store; copy it again"
                );
            }
        };
        error!(
            InvalidInput,
            "{seen} is not a public ID of this namespace, since {flaw}; write `{prefix}_` and {DIGITS} \
             of 0-9 and a-z without i, l, o and u, as in {prefix}_{EXAMPLE}"
        )
    }
}

#[inline]
fn value_of(digit: u8) -> u8 {
    VALUES[usize::from(digit)]
}

impl fmt::Debug for PublicCodec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicCodec").field("prefix", &self.prefix()).finish_non_exhaustive()
    }
}

/// An ID's public text, held on the stack. It dereferences to `str`, and is a string in JSON.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicId {
    bytes: [u8; Self::MAX_LEN],
    len: u8,
}

impl PublicId {
    /// The length with the longest prefix.
    pub const MAX_LEN: usize = MAX_PREFIX + 1 + DIGITS;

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

impl Deref for PublicId {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for PublicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for PublicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for PublicId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
