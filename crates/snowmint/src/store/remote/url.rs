//! `https://TOKEN@HOST:PORT,HOST:PORT/PREFIX?token-file=PATH&ca-file=PATH`.

use std::{fs, sync::Arc};

use hyper::header::HeaderValue;
use snowmint_core::{Result, error, refuse};
use tokio_rustls::{
    TlsConnector,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{CertificateDer, pem::PemObject},
    },
};

use super::{ROUTE, Remote, server::Server};
use crate::store::server_url::ServerUrl;

/// Where the token comes from.
// No `Debug`: it holds the secret.
pub(super) enum Token {
    None,
    Given(HeaderValue),
    /// Read for each call, so that it can be replaced under a running process.
    File(String),
}

impl Token {
    /// The value of the `Authorization` header.
    pub fn header(&self) -> Result<Option<HeaderValue>> {
        match self {
            Self::None => Ok(None),
            Self::Given(header) => Ok(Some(header.clone())),
            Self::File(path) => {
                // The path is not shown, since the token may have been put in its place.
                let secret = fs::read_to_string(path).map_err(|cause| {
                    error!(
                        StoreRefused,
                        "cannot read the store's `token-file` ({cause}); check its path"
                    )
                })?;
                bearer(&secret).map(Some)
            }
        }
    }
}

fn bearer(secret: &str) -> Result<HeaderValue> {
    let secret = secret.trim_start_matches('\u{feff}').trim();
    let is_plain = !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
    let header = HeaderValue::try_from(format!("Bearer {secret}")).ok().filter(|_| is_plain);
    let Some(mut header) = header else {
        refuse!(
            InvalidInput,
            "the store's token is empty, or is not one word of ASCII; give the token's secret and \
             nothing else"
        );
    };
    header.set_sensitive(true);
    Ok(header)
}

impl Remote {
    /// Reads `rest`, which is what follows the colon of `http:` or `https:`.
    pub fn parse(is_secure: bool, rest: &str) -> Result<Self> {
        // Tokens in base64 end in `=`, which in a database's user name would be a mistake.
        let rest = match rest.split_once('@') {
            Some((login, after)) if !login.contains('?') => {
                format!("{}@{after}", login.replace('=', "%3D"))
            }
            _ => rest.to_owned(),
        };
        let url = if is_secure {
            ServerUrl::parse("https", &rest, &["token-file", "ca-file"])?
        } else {
            ServerUrl::parse("http", &rest, &["token-file"])?
        };
        let token = match (url.login(), url.parameter("token-file")) {
            (None, None) => Token::None,
            (Some(secret), None) => Token::Given(bearer(&secret)?),
            (None, Some(path)) => Token::File(path),
            _ => refuse!(InvalidInput, "the store's URL has a token and a `token-file`; give one"),
        };
        let tls = is_secure.then(|| connector(url.parameter("ca-file"))).transpose()?;
        let path = if url.path.is_empty() { ROUTE.into() } else { format!("/{}{ROUTE}", url.path) };
        let servers = url.hosts.split(',').map(|host| Server::new(host.trim(), &path, tls.clone()));
        Ok(Self {
            servers: servers.collect::<Result<_>>()?,
            address: url.address().trim_end_matches('/').to_owned(),
            token,
            preferred: 0.into(),
            store_id: Default::default(),
            has_fences: Default::default(),
        })
    }
}

/// Trusts the authorities in `ca_file` alone, or else the system's.
fn connector(ca_file: Option<String>) -> Result<TlsConnector> {
    let certificates = match &ca_file {
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|cause| error!(InvalidInput, "cannot read `ca-file` {path}: {cause}"))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        refuse!(
            InvalidInput,
            "{} holds no certificate of an authority; add ?ca-file=PATH to the store's URL, with a \
             PEM file that has `BEGIN CERTIFICATE`",
            ca_file.as_deref().unwrap_or("this system")
        );
    }
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    let provider = Arc::new(ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| error!(StoreRefused, "TLS cannot be set up: {cause}"))?;
    Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into())
}
