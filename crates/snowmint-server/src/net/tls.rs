use std::sync::Arc;

use snowmint::Result;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::{TlsFiles, reloading::Reloading};

/// One certificate for both ports. Only the HTTP port negotiates a protocol with ALPN.
pub(crate) struct Tls {
    pub http: TlsAcceptor,
    pub resp: TlsAcceptor,
}

pub(crate) fn open(files: &TlsFiles) -> Result<Reloading<Tls>> {
    let paths = vec![files.certificate.clone(), files.key.clone()];
    Reloading::open(paths, |contents| parse(&contents[0], &contents[1]))
}

fn parse(certificate: &[u8], key: &[u8]) -> Result<Tls, String> {
    let chain = CertificateDer::pem_slice_iter(certificate).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain
        .filter(|chain| !chain.is_empty())
        .ok_or("the first holds no certificate; give a PEM file with `BEGIN CERTIFICATE`")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(
        |_| "the second holds no private key; give a PEM file with one that has no passphrase",
    )?;
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    let provider = Arc::new(ring::default_provider());
    let resp = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| format!("{error}; give a certificate with its own key"))?;
    let mut http = resp.clone();
    http.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Tls { http: Arc::new(http).into(), resp: Arc::new(resp).into() })
}
