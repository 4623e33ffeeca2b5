//! The properties of MySQL's and MariaDB's Connector/J.

use super::{Options, Properties};

/// Java's drivers pass over names that they do not know, so one file can hold Snowmint's too.
const FILES: &[(&str, &str)] = &[
    ("serverSslCert", "ssl-ca"),
    ("ssl-ca", "ssl-ca"),
    ("ssl-cert", "ssl-cert"),
    ("ssl-key", "ssl-key"),
];
const OTHER_WAYS_IN: &[&str] = &[
    "socketFactory",
    "socksProxyHost",
    "localSocket",
    "pipe",
    "propertiesTransform",
    "host",
    "port",
    "dbname",
];

pub fn options(properties: &Properties, is_mariadb: bool) -> Result<Options, String> {
    properties.refuse(OTHER_WAYS_IN, "remove it, and write the server's own HOST:PORT/DATABASE")?;
    properties.refuse(
        &["restrictedAuth", "disabledAuthenticationPlugins"],
        "remove it, and choose the plugin in the account",
    )?;
    let (mode, files) = (tls_mode(properties, is_mariadb)?, properties.carry_over(FILES)?);
    if matches!(&*mode, "disabled" | "preferred") {
        // Without TLS, sqlx takes whichever key the server sends, and encrypts the password with it.
        let repair = "with `requireSSL=true` no key is needed, or else remove it";
        properties.refuse(&["serverRSAPublicKeyFile"], repair)?;
        if properties.switch("allowPublicKeyRetrieval")? == Some(false) {
            properties.refuse(&["allowPublicKeyRetrieval"], repair)?;
        }
    }
    if mode != "disabled" {
        refuse_other_tls(properties, &files)?;
    }
    Ok([vec![("ssl-mode", mode)], files].concat())
}

/// The strictest that any version of the driver would be. In 5.1, which Leaf has, `useSSL=true` checks
/// the certificate unless it is told not to.
fn tls_mode(properties: &Properties, is_mariadb: bool) -> Result<String, String> {
    let is_on = |key| properties.switch(key).map(|switch| switch == Some(true));
    let mode = match properties.get("sslMode")?.map(|mode| mode.to_ascii_lowercase()).as_deref() {
        // MariaDB's driver has names of its own.
        Some("disable") => "disabled",
        Some("trust") => "required",
        Some("verify-ca") => "verify_ca",
        Some("verify-full") => "verify_identity",
        Some(mode) => return Ok(mode.to_owned()),
        None => match (properties.switch("useSSL")?, properties.switch("verifyServerCertificate")?)
        {
            (Some(false), _) => "disabled",
            (Some(true), _) if is_mariadb && is_on("trustServerCertificate")? => "required",
            (Some(true), _) if is_mariadb && !is_on("disableSslHostnameVerification")? => {
                "verify_identity"
            }
            (Some(true), Some(false)) => "required",
            (Some(true), _) | (None, Some(true)) => "verify_ca",
            (None, _) if is_on("requireSSL")? => "required",
            (None, _) => "preferred",
        },
    };
    Ok(mode.to_owned())
}

fn refuse_other_tls(properties: &Properties, files: &Options) -> Result<(), String> {
    let lacks = |name| files.iter().all(|(it, _)| *it != name);
    if lacks("ssl-ca") {
        properties.refuse(
            &["trustCertificateKeyStoreUrl", "trustStore"],
            "export the authority as PEM with `keytool -exportcert -rfc`, and add `ssl-ca=FILE`",
        )?;
    }
    if lacks("ssl-cert") {
        properties.refuse(
            &["clientCertificateKeyStoreUrl", "keyStore"],
            "export the certificate and its key as PEM, and add `ssl-cert=FILE&ssl-key=FILE`",
        )?;
    }
    for key in ["tlsVersions", "enabledTLSProtocols", "enabledSslProtocolSuites"] {
        if properties.get(key)?.is_some_and(|versions| versions == "TLSv1.3") {
            properties.refuse(&[key], "it also offers TLS 1.2, so turn that off in the server")?;
        }
    }
    properties.refuse(
        &["tlsCiphersuites", "enabledSSLCipherSuites"],
        "remove it, and choose the ciphers in the server",
    )
}
