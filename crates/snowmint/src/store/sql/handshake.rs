//! Connects to a server, and names the cause and the cure where its own client would have got in.

use std::io::ErrorKind as Io;

use sqlx::{ConnectOptions, error::DatabaseError};

use super::driver;
use crate::store::{Fault, FaultKind, Finding, Severity::Warning};

/// How sqlx says that the server offers no TLS.
pub(super) const NO_TLS: &str = "server does not support TLS";

/// Words of rustls, sqlx or a server, which have no codes that reach us, and what they mean.
const CAUSES: &[(&[&str], FaultKind, &str)] = &[
    (&[NO_TLS], FaultKind::Tls, "turn TLS on in the server, or ask for less in the URL's TLS mode"),
    (
        &["UnsupportedCertVersion"],
        FaultKind::Tls,
        "the server's or the client's certificate is of X.509 version 1, as `openssl x509 -req` makes \
         them without extensions; issue it again with a subjectAltName, which makes it version 3",
    ),
    (
        &["CaUsedAsEndEntity"],
        FaultKind::Tls,
        "the server's certificate is marked as an authority's, as `openssl req -x509` does by \
         default; issue it again with `-addext basicConstraints=CA:FALSE` and a subjectAltName",
    ),
    (
        &["not valid for name", "NotValidForName"],
        FaultKind::Tls,
        "the URL's host must be in the certificate's subjectAltName, and its common name does not \
         count; use a name that is there, or issue it again with this one",
    ),
    (
        &["UnknownIssuer", "BadSignature"],
        FaultKind::Tls,
        "no trusted authority signed the server's certificate; name the PEM file of the one that \
         did in the URL's `sslrootcert` (PostgreSQL) or `ssl-ca` (MySQL, whose own is ca.pem in its \
         data folder)",
    ),
    (
        &["corrupt message", "HandshakeFailure", "ProtocolVersion", "peer is incompatible"],
        FaultKind::Tls,
        "Snowmint needs TLS 1.2 or 1.3 with an ECDHE cipher, which old servers such as MySQL 5.7 \
         lack; upgrade the server or put a TLS proxy before it, or on a trusted network write \
         `ssl-mode=disabled` (MySQL), `useSSL=false` (Leaf's file) or `sslmode=disable` (PostgreSQL)",
    ),
    (
        &["key and certs must be given together", "no keys found"],
        FaultKind::Tls,
        "give both a client certificate and its key, as PEM files with no passphrase",
    ),
    (
        &["requires a valid client certificate"],
        FaultKind::Login,
        "name the certificate and its key in the URL's `sslcert` and `sslkey`",
    ),
    (
        &["no pg_hba.conf entry", "pg_hba.conf rejects"],
        FaultKind::Login,
        "allow it in pg_hba.conf, or give the `sslmode` that it asks for: `require` for hostssl, \
         `disable` for hostnossl",
    ),
    (
        &["unknown authentication plugin", "mysql_cleartext_plugin"],
        FaultKind::Login,
        "Snowmint cannot log in with this account's plugin; give it an account with \
         mysql_native_password, caching_sha2_password or sha256_password",
    ),
    (
        &["unsupported authentication method", "unknown authentication method", "unsupported SASL"],
        FaultKind::Login,
        "Snowmint cannot log in by this method; in pg_hba.conf, give its account scram-sha-256, \
         cert or peer",
    ),
    (
        &["unsupported startup parameter"],
        FaultKind::Setting,
        "add the parameter to PgBouncer's `ignore_startup_parameters`, and Snowmint sets \
         `search_path` in each request; or set it with ALTER ROLE, and remove `options`, PGOPTIONS \
         or Leaf's `currentSchema`",
    ),
];

/// Connects over TCP, unless `has_socket`.
pub(super) async fn connect<O: ConnectOptions<Connection: Sized>>(
    options: &O,
    has_socket: bool,
    kind_of: fn(&dyn DatabaseError) -> FaultKind,
) -> Result<O::Connection, Fault> {
    options.connect().await.map_err(|error| match error {
        // Over TCP, the only files that it opens are certificates and keys.
        sqlx::Error::Io(error) if error.kind() == Io::NotFound && !has_socket => {
            FaultKind::Tls.seen("a certificate or key file does not exist")
        }
        sqlx::Error::Io(error) if error.kind() == Io::PermissionDenied => Fault {
            repair: Some("let this process open the socket, and any certificate and key files"),
            ..FaultKind::Unreachable.seen(error)
        },
        error => explain(driver::fault(error, kind_of)),
    })
}

fn explain(fault: Fault) -> Fault {
    match CAUSES.iter().find(|(words, ..)| words.iter().any(|it| fault.seen.contains(it))) {
        Some(&(_, kind, repair)) => Fault { kind, repair: Some(repair), ..fault },
        None => fault,
    }
}

/// What `check` says of a mode that ignores the host's name, since sqlx always adds the system's
/// authorities to the one that it is given.
pub(super) fn issuer_only(full_mode: &str) -> Finding {
    Finding::ok("TLS", "only the certificate's issuer is checked").flag(
        Warning,
        format!(
            "the system's authorities are trusted too, so any public site's certificate would \
             pass; use `{full_mode}`"
        ),
    )
}
