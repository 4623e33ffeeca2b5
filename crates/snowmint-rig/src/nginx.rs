//! nginx, as the balancer in front of some servers.

use std::{fs, net::TcpStream, path::Path, process::Command, thread, time::Duration};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::{backend::find_program, process::Process};

const STREAM_MODULE: &str = "/usr/lib/nginx/modules/ngx_stream_module.so";

/// A running nginx. Dropping it ends the process and removes its files.
pub struct Nginx {
    _process: Process,
    _folder: TempDir,
}

impl Nginx {
    /// The Debian package that brings nginx with its stream module.
    pub const PACKAGE: &str = "libnginx-mod-stream";

    pub fn is_installed() -> bool {
        find_program("nginx").is_some() && Path::new(STREAM_MODULE).exists()
    }

    /// Starts it with `config`, and waits until it listens on `port`.
    pub fn start(config: &str, port: u16) -> Self {
        let folder = TempDir::with_prefix("snowmint-nginx-").expect("making a directory");
        let home = folder.path().display();
        let private_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {home}/{kind};"))
            .concat();
        let config = config.replace("\nhttp {", &format!("\nhttp {{ {private_paths}"));
        let path = folder.path().join("nginx.conf");
        fs::write(&path, config).expect("writing nginx's settings");

        let mut command = Command::new(find_program("nginx").expect("finding nginx"));
        command.args(["-e", "stderr", "-c"]).arg(path).arg("-g");
        command.arg(format!("daemon off; master_process off; pid {home}/pid;"));
        let mut process = Process::spawn(command, folder.path(), Signal::KILL);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let log = || fs::read_to_string(folder.path().join("log")).unwrap_or_default();
            assert!(!process.has_exited(), "nginx did not start:\n{}", log());
            thread::sleep(Duration::from_millis(50));
        }
        Self { _process: process, _folder: folder }
    }
}
