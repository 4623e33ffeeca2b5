//! PgBouncer in transaction mode, before a PostgreSQL server.

use std::{
    fs,
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use rustix::process::Signal;
use tempfile::TempDir;

use super::{START_PATIENCE, Server, give_to_server};
use crate::{backend::find_program, free_port, process::Process};

/// A running PgBouncer. Dropping it ends the process and removes its files.
pub struct PgBouncer {
    _process: Process,
    _folder: TempDir,
    port: u16,
}

impl PgBouncer {
    /// The Debian package that brings it.
    pub const PACKAGE: &str = "pgbouncer";

    pub fn is_installed() -> bool {
        find_program("pgbouncer").is_some()
    }

    /// Starts it with more `settings`, each a line of its file, and waits until it listens.
    pub fn before(server: &Server, settings: &[&str]) -> Self {
        let folder = TempDir::with_prefix("snowmint-pgbouncer-").expect("making a directory");
        give_to_server(folder.path());
        let (port, path) = (free_port(), folder.path().join("pgbouncer.ini"));
        let config = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=root\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\n{}\n",
            server.port(),
            settings.join("\n")
        );
        fs::write(&path, config).expect("writing PgBouncer's settings");
        give_to_server(&path);

        let mut command = server.command("pgbouncer");
        command.arg(path);
        let mut process = Process::spawn(command, folder.path(), Signal::KILL);
        let started = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let log = || fs::read_to_string(folder.path().join("log")).unwrap_or_default();
            let may_start = !process.has_exited() && started.elapsed() < START_PATIENCE;
            assert!(may_start, "PgBouncer did not start:\n{}", log());
            thread::sleep(Duration::from_millis(50));
        }
        Self { _process: process, _folder: folder, port }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The administrator's URL for the store called `name`.
    pub fn url(&self, name: &str) -> String {
        format!("postgres://root@127.0.0.1:{}/{name}", self.port)
    }
}
