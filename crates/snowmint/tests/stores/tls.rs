//! TLS, against servers that accept nothing else.

use std::{fs, path::Path, process::Command};

use snowmint::ErrorKind::StoreRefused;
use snowmint_rig::{Backend, Server, Suite};

use crate::{
    accounts::limited_account,
    support::{block_on, prepared, refused, try_prepare},
};

pub fn add_to(suite: &mut Suite) {
    for backend in [Backend::Postgres, Backend::Mariadb] {
        suite.on_private(backend, "tls_is_used_and_verified_as_the_url_asks", |server| {
            block_on(tls_is_used_and_verified_as_the_url_asks(server));
        });
    }
}

/// Writes `NAME.key` and `NAME.pem`, a certificate that is self-signed unless `more` says otherwise.
fn certify(folder: &Path, name: &str, more: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
         -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
    );
    let mut openssl = Command::new("openssl");
    let output = openssl.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

async fn tls_is_used_and_verified_as_the_url_asks(server: &Server) {
    let folder = server.folder();
    certify(folder, "ours", "");
    certify(folder, "theirs", "");
    let signed = "-CA ours.pem -CAkey ours.key -addext basicConstraints=CA:FALSE \
                  -addext subjectAltName=IP:127.0.0.1";
    certify(folder, "server", signed);
    let [key, certificate] = ["server.key", "server.pem"]
        .map(|name| server.add_file(name, &fs::read(folder.join(name)).unwrap()));
    let is_postgres = server.backend() == Backend::Postgres;
    let [off, required, verified] = if is_postgres {
        ["sslmode=disable", "sslmode=require", "sslmode=verify-full&sslrootcert"]
    } else {
        ["ssl-mode=disabled", "ssl-mode=required", "ssl-mode=verify_identity&ssl-ca"]
    };
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await;
    let trusting = |authority| format!("{url}?{verified}={}/{authority}.pem", folder.display());

    refused(try_prepare(&format!("{url}?{required}")).await, StoreRefused, "over TLS");

    if is_postgres {
        let access = "host all root 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256";
        server.add_file("data/pg_hba.conf", access.as_bytes());
        server.restart_with(&[
            "ssl=on",
            &format!("ssl_key_file={key}"),
            &format!("ssl_cert_file={certificate}"),
        ]);
    } else {
        server.sql(&name, &format!("ALTER USER {name} REQUIRE SSL"));
        server.restart_with(&[&format!("ssl_key={key}"), &format!("ssl_cert={certificate}")]);
    }

    for url in [url.clone(), format!("{url}?{required}"), trusting("ours")] {
        let store = prepared(&url).await;
        store.raise("orders", 7).await.unwrap();
        assert_eq!(store.counter("orders").await.unwrap(), Some(7));
    }
    refused(try_prepare(&format!("{url}?{off}")).await, StoreRefused, "refused the login");
    refused(try_prepare(&trusting("theirs")).await, StoreRefused, "UnknownIssuer");
    refused(try_prepare(&trusting("absent")).await, StoreRefused, "over TLS");
    let other_name = trusting("ours").replace("@127.0.0.1", "@localhost");
    refused(try_prepare(&other_name).await, StoreRefused, "not valid for name");
    let issuer_only = other_name.replace("verify-full", "verify-ca").replace("_identity", "_ca");
    try_prepare(&issuer_only).await.unwrap();
}
