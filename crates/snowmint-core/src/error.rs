use std::{fmt, sync::Arc, time::Duration};

/// The result of a Snowmint call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal. Its text says what was seen, what the limit is and what to do.
///
/// Programs should match on [`kind`](Self::kind), since the wording may improve.
#[derive(Clone)]
pub struct Error(Arc<Details>);

// Behind a pointer, so that `Result<Id>` fits two registers on the hot path.
#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
}

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A name, layout, setting, count or other argument is not acceptable.
    InvalidInput,
    /// No namespace has that name.
    UnknownNamespace,
    /// The request clashes with what exists, such as a namespace with another definition.
    Conflict,
    /// The namespace was retired and issues nothing more.
    Retired,
    /// The namespace has reached its last tick, value or single-use worker.
    Exhausted,
    /// The wanted worker, or every worker, is held by a live node.
    WorkerUnavailable,
    /// The clock is further behind the IDs already issued than `max-lead` allows.
    ClockBehind,
    /// The clock is further from the store's than `max-skew` allows.
    ClockSkew,
    /// No ID is ready, and the call may not wait for one, or may wait no longer.
    WouldBlock,
    /// The store did not answer. Trying again may help.
    StoreUnavailable,
    /// The store cannot be used as it is: wrong password, read-only, full, corrupt or too new.
    StoreRefused,
    /// The `Mint` was closed.
    Closed,
    /// The generator was inherited across a `fork`.
    Forked,
}

impl ErrorKind {
    /// The stable name of this kind in logs and on the wire, such as `clock-behind`.
    pub const fn code(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid-input",
            Self::UnknownNamespace => "unknown-namespace",
            Self::Conflict => "conflict",
            Self::Retired => "retired",
            Self::Exhausted => "exhausted",
            Self::WorkerUnavailable => "worker-unavailable",
            Self::ClockBehind => "clock-behind",
            Self::ClockSkew => "clock-skew",
            Self::WouldBlock => "would-block",
            Self::StoreUnavailable => "store-unavailable",
            Self::StoreRefused => "store-refused",
            Self::Closed => "closed",
            Self::Forked => "forked",
        }
    }
}

impl Error {
    /// Builds an error, for instance in a test double of `IdGenerator`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, message: message.into(), retry_after: None }))
    }

    /// Adds how long it will be until the same call can succeed.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        Arc::make_mut(&mut self.0).retry_after = Some(wait);
        self
    }

    /// Why the call was refused.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// How long until the same call can succeed, where that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] from the name of its kind and a format string.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] built as by [`error!`].
#[macro_export]
macro_rules! refuse {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}
