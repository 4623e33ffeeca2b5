//! What a call that got no result means, and whether another server may be asked.

use std::{io, time::Duration};

use hyper::{Response, StatusCode, body::Bytes};
use serde::Deserialize;
use snowmint_core::{Error, ErrorKind, error};

use super::server::{Server, Silence};

/// The refusals that mean the same to the caller as to the server.
const PASSED_ON: [ErrorKind; 5] = [
    ErrorKind::InvalidInput,
    ErrorKind::UnknownNamespace,
    ErrorKind::Retired,
    ErrorKind::WorkerUnavailable,
    ErrorKind::StoreRefused,
];

pub(super) enum Failure {
    /// The request never left, so another server may have it.
    Unsent(Error),
    /// The server is in trouble. A change may have been made all the same.
    Unknown(Error),
    /// The server is well and said no, as any other would.
    Refused(Error),
}

#[derive(Deserialize)]
struct Problem {
    code: String,
    detail: String,
}

impl Failure {
    pub fn of_silence(server: &Server, silence: Silence) -> Self {
        let host = &server.authority;
        match silence {
            // This is how rustls reports a certificate or a protocol that it does not accept.
            Silence::Unsent(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                Self::Unsent(error!(
                    StoreRefused,
                    "server {host} cannot be used over TLS ({cause}); see that it speaks TLS under \
                     that name, and give a private authority as ?ca-file=PATH"
                ))
            }
            Silence::Unsent(cause) => Self::Unsent(error!(
                StoreUnavailable,
                "server {host} cannot be reached ({cause}); check that it is running, and the URL's \
                 host and port"
            )),
            Silence::Cut(cause) => Self::Unknown(error!(
                StoreUnavailable,
                "server {host} did not answer ({cause}); if it lasts, check the URL's port and its \
                 choice of http or https"
            )),
        }
    }

    pub fn of_response(server: &Server, response: &Response<Bytes>) -> Self {
        let (host, status) = (&server.authority, response.status());
        let may_pass = status.is_server_error()
            || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
        let kind = if may_pass { ErrorKind::StoreUnavailable } else { ErrorKind::StoreRefused };
        let Ok(Problem { code, detail }) = serde_json::from_slice(response.body()) else {
            let message = format!(
                "{host} answered {status}, and not as a Snowmint server does; check the URL, and any \
                 proxy in between"
            );
            return Self::Unknown(Error::new(kind, message));
        };
        let kind = PASSED_ON.into_iter().find(|kind| kind.code() == code).unwrap_or(kind);
        let error = Error::new(kind, format!("server {host} refused: {detail}"));
        match kind {
            _ if status == StatusCode::UNAUTHORIZED => Self::Unknown(error!(
                StoreRefused,
                "server {host} needs a token that it knows; write the store's URL as \
                 https://TOKEN@HOST or https://HOST?token-file=PATH, with one that is not revoked"
            )),
            // A holder of the token's slots may have just died.
            ErrorKind::WorkerUnavailable => {
                Self::Refused(error.with_retry_after(Duration::from_secs(1)))
            }
            // A conflict says that this server has another store, which the next may not.
            _ if may_pass || code == ErrorKind::Conflict.code() => Self::Unknown(error),
            _ => Self::Refused(error),
        }
    }

    pub fn into_error(self) -> Error {
        let (Self::Unsent(error) | Self::Unknown(error) | Self::Refused(error)) = self;
        error
    }
}
