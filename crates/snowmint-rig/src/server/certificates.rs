//! Certificates in a server's directory, made with `openssl`.

use std::{fs, process::Command};

use super::{Server, run};
use crate::Backend;

impl Server {
    /// Writes the authorities `ours.pem` and `theirs.pem`, and `server.pem`, which the first signs.
    pub fn certify_all(&self) {
        self.certify("ours", "");
        self.certify("theirs", "");
        self.certify(
            "server",
            "-CA ours.pem -CAkey ours.key -addext basicConstraints=CA:FALSE \
             -addext subjectAltName=IP:127.0.0.1",
        );
    }

    /// Writes `NAME.key` and `NAME.pem`, which is self-signed unless `more` says otherwise.
    pub fn certify(&self, name: &str, more: &str) {
        self.openssl(&format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
             -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        ));
    }

    /// Runs `openssl` in the server's directory. `arguments` is split at spaces.
    pub fn openssl(&self, arguments: &str) {
        run(Command::new("openssl").current_dir(self.folder()).args(arguments.split_whitespace()));
    }

    /// Restarts PostgreSQL or MariaDB with TLS, and the certificate called `name`.
    pub fn present(&self, name: &str) {
        let [key, certificate] = ["key", "pem"].map(|ending| {
            let file = format!("{name}.{ending}");
            self.add_file(&file, &fs::read(self.folder().join(&file)).expect("reading a PEM file"))
        });
        if self.backend == Backend::Postgres {
            let files = [format!("ssl_key_file={key}"), format!("ssl_cert_file={certificate}")];
            self.restart_with(&["ssl=on", &files[0], &files[1]]);
        } else {
            self.restart_with(&[&format!("ssl_key={key}"), &format!("ssl_cert={certificate}")]);
        }
    }
}
