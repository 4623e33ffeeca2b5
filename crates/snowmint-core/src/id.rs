use std::fmt;

use crate::{Error, Result, error};

/// A unique ID. It is never above 2^63 − 1, so it converts to both `u64` and `i64`.
///
/// In JSON it is a string, since JavaScript rounds numbers above 2^53 − 1; reading accepts a number
/// too. The default is 0, as a filler for the buffer given to `fill`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Id(u64);

impl Id {
    /// The highest ID: 2^63 − 1.
    pub const MAX: Self = Self(i64::MAX as u64);

    /// The highest ID that a JavaScript number holds exactly: 2^53 − 1.
    pub const MAX_JS_SAFE: Self = Self((1 << 53) - 1);

    /// Wraps `value`, unless it is above [`Id::MAX`].
    pub const fn new(value: u64) -> Option<Self> {
        if value <= Self::MAX.0 { Some(Self(value)) } else { None }
    }

    /// Wraps a value out of a range whose bounds were checked when it was cut.
    #[inline]
    pub(crate) const fn from_granted(value: u64) -> Self {
        debug_assert!(value <= Self::MAX.0);
        Self(value)
    }

    /// The ID as an unsigned number.
    #[inline]
    pub const fn as_u64(self) -> u64 {
        self.0
    }

    /// The ID as a signed number, as SQL's `BIGINT` wants it. It is never negative.
    #[inline]
    pub const fn as_i64(self) -> i64 {
        self.0 as i64
    }
}

fn not_an_id(seen: impl fmt::Display) -> Error {
    error!(InvalidInput, "{seen} is not an ID; give a whole number from 0 to {}", Id::MAX)
}

impl From<Id> for u64 {
    fn from(id: Id) -> Self {
        id.as_u64()
    }
}

impl From<Id> for i64 {
    fn from(id: Id) -> Self {
        id.as_i64()
    }
}

impl TryFrom<u64> for Id {
    type Error = Error;

    fn try_from(value: u64) -> Result<Self> {
        Self::new(value).ok_or_else(|| not_an_id(value))
    }
}

impl TryFrom<i64> for Id {
    type Error = Error;

    fn try_from(value: i64) -> Result<Self> {
        u64::try_from(value).map(Self).map_err(|_| not_an_id(value))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
