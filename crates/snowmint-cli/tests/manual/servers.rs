//! The database servers that all sections share, each started when it is first needed.

use std::{collections::HashMap, fs, path::Path, process::Command, sync::OnceLock};

use snowmint_rig::{Backend, Server};

pub struct Servers(HashMap<Backend, OnceLock<Server>>);

impl Servers {
    pub fn new() -> Self {
        Self(Backend::SERVERS.map(|backend| (backend, OnceLock::new())).into())
    }

    pub fn get(&self, backend: Backend) -> &Server {
        self.0[&backend].get_or_init(|| start(backend))
    }
}

/// A SQL server also offers TLS, with `ca.pem` in its folder as the authority.
fn start(backend: Backend) -> Server {
    let server = Server::start(backend);
    if backend != Backend::Zookeeper {
        certify(server.folder());
        let [key, cert] = ["key.pem", "cert.pem"]
            .map(|name| server.add_file(name, &fs::read(server.folder().join(name)).unwrap()));
        let settings = match backend {
            Backend::Postgres => format!("ssl=on ssl_key_file={key} ssl_cert_file={cert}"),
            _ => format!("ssl_key={key} ssl_cert={cert}"),
        };
        server.restart_with(&settings.split(' ').collect::<Vec<_>>());
    }
    server
}

/// Writes `cert.pem` and `key.pem` for 127.0.0.1, and their authority's `ca.pem`.
pub fn certify(folder: &Path) {
    for arguments in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1",
    ] {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let mut openssl = Command::new("openssl");
        openssl.current_dir(folder).args(request.split(' ')).args(arguments.split(' '));
        let output = openssl.output().expect("running openssl");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
