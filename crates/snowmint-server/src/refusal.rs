//! Why a request was not served, and the code that each protocol gives for that.

use std::time::Duration;

use hyper::StatusCode;
use snowmint::{Error, ErrorKind};
use tonic::Code;

/// Where a refusal's code goes if its body has no place for one: in gRPC, and on Leaf's routes.
pub(crate) const CODE_HEADER: &str = "snowmint-code";

/// What the service answers, or else why it does not.
pub(crate) type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub reason: Reason,
    pub message: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Library(ErrorKind),
    Unauthenticated,
    Forbidden,
    RateLimited,
    UnknownRoute,
    WrongMethod,
    TooLarge,
    TooSlow,
    TooManyConnections,
}

impl Reason {
    pub fn refusal(self, message: impl Into<String>) -> Refusal {
        Refusal { reason: self, message: message.into(), retry_after: None }
    }

    /// The stable name, which is the same on every protocol.
    pub fn code(self) -> &'static str {
        match self {
            Self::Library(kind) => kind.code(),
            Self::Unauthenticated => "unauthenticated",
            Self::Forbidden => "forbidden",
            Self::RateLimited => "rate-limited",
            Self::UnknownRoute => "unknown-route",
            Self::WrongMethod => "wrong-method",
            Self::TooLarge => "too-large",
            Self::TooSlow => "too-slow",
            Self::TooManyConnections => "too-many-connections",
        }
    }

    pub fn status(self) -> StatusCode {
        use ErrorKind::{Conflict, Exhausted, InvalidInput, Retired, UnknownNamespace};
        match self {
            Self::Library(InvalidInput) => StatusCode::BAD_REQUEST,
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::Library(UnknownNamespace) | Self::UnknownRoute => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Library(Conflict | Retired | Exhausted) => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::Library(_) | Self::TooManyConnections => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn grpc_code(self) -> Code {
        use ErrorKind::{Conflict, Exhausted, InvalidInput, Retired, UnknownNamespace};
        match self {
            Self::Library(InvalidInput) => Code::InvalidArgument,
            Self::Library(UnknownNamespace) => Code::NotFound,
            Self::Library(Conflict | Retired | Exhausted) => Code::FailedPrecondition,
            Self::Library(_) | Self::TooManyConnections => Code::Unavailable,
            Self::Unauthenticated => Code::Unauthenticated,
            Self::Forbidden => Code::PermissionDenied,
            Self::RateLimited | Self::TooLarge => Code::ResourceExhausted,
            Self::UnknownRoute | Self::WrongMethod => Code::Unimplemented,
            Self::TooSlow => Code::DeadlineExceeded,
        }
    }

    /// The word that starts an error in the Redis protocol.
    pub fn redis_word(self) -> &'static str {
        match self {
            Self::Unauthenticated => "NOAUTH",
            Self::Forbidden => "NOPERM",
            _ if self.is_retryable() => "TRYAGAIN",
            _ => "ERR",
        }
    }

    /// Whether the fault is this node's, so that another node or a later try may succeed.
    pub fn is_unavailable(self) -> bool {
        self.status() == StatusCode::SERVICE_UNAVAILABLE
    }

    /// Whether the same request is worth sending again.
    pub fn is_retryable(self) -> bool {
        self.is_unavailable() || self == Self::RateLimited
    }
}

impl Refusal {
    pub fn invalid(message: impl Into<String>) -> Self {
        Reason::Library(ErrorKind::InvalidInput).refusal(message)
    }

    pub fn too_slow(limit: Duration) -> Self {
        let limit = snowmint::__private::time::show_duration(limit);
        Reason::TooSlow
            .refusal(format!("the request was not complete after {limit}; send it without pauses"))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let refusal = Reason::Library(error.kind()).refusal(error.to_string());
        Self { retry_after: error.retry_after(), ..refusal }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;

    use super::{ErrorKind::*, Reason::*};

    #[test]
    fn error_codes_match_their_snapshot() {
        let of_library = [
            InvalidInput,
            UnknownNamespace,
            Conflict,
            Retired,
            Exhausted,
            WorkerUnavailable,
            ClockBehind,
            ClockSkew,
            WouldBlock,
            StoreUnavailable,
            StoreRefused,
            Closed,
        ];
        let of_server = [
            Unauthenticated,
            Forbidden,
            RateLimited,
            UnknownRoute,
            WrongMethod,
            TooLarge,
            TooSlow,
            TooManyConnections,
        ];
        let mut table = String::from("code                  HTTP  Redis     gRPC\n");
        for reason in of_library.map(Library).into_iter().chain(of_server) {
            let (code, http) = (reason.code(), reason.status().as_u16());
            table +=
                &format!("{code:22}{http:<6}{:10}{:?}\n", reason.redis_word(), reason.grpc_code());
        }
        expect_file!["../tests/snapshots/error-codes.txt"].assert_eq(&table);
    }
}
