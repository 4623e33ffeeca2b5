//! TLS, against servers that accept nothing else.

use snowmint::{ErrorKind::StoreRefused, Severity};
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
    suite.on_private(Backend::Postgres, "certificates_of_the_manual_get_their_cure", |server| {
        block_on(certificates_of_the_manual_get_their_cure(server));
    });
    suite.on_private(Backend::Mariadb, "server_with_old_ciphers_gets_its_cure", |server| {
        block_on(server_with_old_ciphers_gets_its_cure(server));
    });
}

async fn tls_is_used_and_verified_as_the_url_asks(server: &Server) {
    let folder = server.folder();
    server.certify_all();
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
    } else {
        server.sql(&name, &format!("ALTER USER {name} REQUIRE SSL"));
    }
    server.present("server");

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
    let findings = prepared(&issuer_only).await.inspect().await.unwrap();
    assert!(findings.iter().any(|it| it.subject == "TLS" && it.severity == Severity::Warning));

    // An authority is checked in the weaker modes too.
    let key = if is_postgres { "sslrootcert" } else { "ssl-ca" };
    for mode in [required, ""] {
        let naming = |authority| format!("{url}?{mode}&{key}={}/{authority}.pem", folder.display());
        try_prepare(&naming("ours")).await.unwrap();
        refused(try_prepare(&naming("theirs")).await, StoreRefused, "no trusted authority");
        refused(try_prepare(&naming("absent")).await, StoreRefused, "does not exist");
    }
}

/// Those of the section "Creating Certificates" in PostgreSQL's manual.
async fn certificates_of_the_manual_get_their_cure(server: &Server) {
    let (folder, url) = (server.folder(), server.fresh_url());
    let verified = |authority: &str| {
        format!("{url}?sslmode=verify-full&sslrootcert={}/{authority}.pem", folder.display())
    };
    server.certify_all();

    server.certify("127.0.0.1", "");
    server.present("127.0.0.1");
    try_prepare(&format!("{url}?sslmode=require")).await.unwrap();
    refused(try_prepare(&verified("127.0.0.1")).await, StoreRefused, "basicConstraints=CA:FALSE");

    let cure = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    server.certify("127.0.0.1", cure);
    server.present("127.0.0.1");
    try_prepare(&verified("127.0.0.1")).await.unwrap();

    server.certify("127.0.0.1", "-CA ours.pem -CAkey ours.key -addext basicConstraints=CA:FALSE");
    server.present("127.0.0.1");
    refused(try_prepare(&verified("ours")).await, StoreRefused, "its common name does not count");

    server.openssl("req -new -newkey rsa:2048 -nodes -subj /CN=root -keyout old.key -out old.csr");
    server.openssl("x509 -req -in old.csr -CA ours.pem -CAkey ours.key -out old.pem");
    let as_client = format!("{url}?sslcert={0}/old.pem&sslkey={0}/old.key", folder.display());
    refused(try_prepare(&as_client).await, StoreRefused, "X.509 version 1");
    let keyless = format!("{url}?sslcert={}/server.pem", folder.display());
    refused(try_prepare(&keyless).await, StoreRefused, "both a client certificate and its key");
    server.present("old");
    refused(try_prepare(&url).await, StoreRefused, "X.509 version 1");
}

/// As MySQL 5.7 is with the certificates that it generates.
async fn server_with_old_ciphers_gets_its_cure(server: &Server) {
    let url = server.fresh_url();
    let files = "-keyout old.key -out old.pem";
    server.openssl(&format!("req -x509 -newkey rsa:2048 -nodes -subj /CN=old {files}"));
    server.present("old");
    server.restart_with(&["tls_version=TLSv1.2", "ssl_cipher=DHE-RSA-AES256-SHA:AES256-SHA"]);
    refused(try_prepare(&url).await, StoreRefused, "MySQL 5.7");
    try_prepare(&format!("{url}?ssl-mode=disabled")).await.unwrap();
}
