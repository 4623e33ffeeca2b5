//! Starts, kills and restarts a store's server.

mod certificates;
mod dump;
mod lock;
mod pgbouncer;
mod replica;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    os::unix::{fs::chown, process::CommandExt},
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

pub use self::{lock::Lock, pgbouncer::PgBouncer};
use crate::{
    Backend, Proxy,
    backend::{ZOOKEEPER_JAR, find_program},
    free_port,
    process::Process,
};

const START_PATIENCE: Duration = Duration::from_secs(120);
/// PostgreSQL refuses to run as root, so under root all servers run as `nobody`.
const NOBODY: u32 = 65534;
/// The administrator needs no password. Accounts that tests create do.
const POSTGRES_ACCESS: &str = "host all,replication root 127.0.0.1/32 trust\n\
                               local all all scram-sha-256\n\
                               host all all 127.0.0.1/32 scram-sha-256\n";

/// A running store. Dropping it ends the server and removes its files.
pub struct Server {
    // Declared before the folder, so that it ends before its files go.
    process: Mutex<Option<Process>>,
    folder: TempDir,
    backend: Backend,
    port: u16,
    settings: Mutex<Vec<String>>,
    /// Shared with its replicas, which hold the same stores.
    stores_made: Arc<AtomicU32>,
    /// A replica's way to its primary.
    upstream: Mutex<Option<Proxy>>,
}

impl Server {
    /// Starts an empty server with durable settings, and waits until it answers.
    pub fn start(backend: Backend) -> Self {
        let server = Self::installed(backend);
        server.restart();
        server
    }

    fn installed(backend: Backend) -> Self {
        let server = Self::stopped(backend);
        match backend {
            Backend::Sqlite | Backend::Zookeeper => {}
            Backend::Postgres => {
                run(server
                    .command("initdb")
                    .args(["-D", "data", "-U", "root", "-A", "trust"])
                    .args(["--no-sync", "--encoding=UTF8", "--locale=C"]));
                server.add_file("data/pg_hba.conf", POSTGRES_ACCESS.as_bytes());
            }
            Backend::Mariadb => {
                run(server
                    .command("mariadb-install-db")
                    .args(server.mariadb_options())
                    .args(["--debug-no-sync", "--innodb-flush-log-at-trx-commit=0"])
                    .args(["--auth-root-authentication-method=normal", "--skip-test-db"]));
            }
        }
        server
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The port on 127.0.0.1. It stays the same across restarts.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The server's private directory.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The URL of a new, empty store: a file, a database or a root path.
    pub fn fresh_url(&self) -> String {
        self.url(&self.fresh_name())
    }

    /// The name of a new, empty store.
    pub fn fresh_name(&self) -> String {
        let name = format!("ids{}", self.stores_made.fetch_add(1, Relaxed));
        match self.backend {
            Backend::Sqlite | Backend::Zookeeper => {}
            Backend::Postgres => drop(self.sql("postgres", &format!("CREATE DATABASE {name}"))),
            Backend::Mariadb => drop(self.sql("mysql", &format!("CREATE DATABASE {name}"))),
        }
        name
    }

    /// The administrator's URL for the store called `name`.
    pub fn url(&self, name: &str) -> String {
        let port = self.port;
        match self.backend {
            Backend::Sqlite => format!("sqlite://{}/{name}.db", self.folder().display()),
            Backend::Postgres => format!("postgres://root@127.0.0.1:{port}/{name}"),
            Backend::Mariadb => format!("mysql://root@127.0.0.1:{port}/{name}"),
            Backend::Zookeeper => format!("zk://127.0.0.1:{port}/{name}"),
        }
    }

    /// Runs SQL as the administrator of PostgreSQL or MariaDB, and returns a line per row.
    pub fn sql(&self, database: &str, sql: &str) -> String {
        run(&mut self.sql_command(database, sql))
    }

    /// Writes a file that only the server may read, such as a key, and returns its whole path.
    pub fn add_file(&self, name: &str, contents: &[u8]) -> String {
        let path = self.folder().join(name);
        fs::write(&path, contents).expect("writing a server's file");
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .expect("making a server's file private");
        give_to_server(&path);
        path.display().to_string()
    }

    /// Ends the server with `kill -9`.
    pub fn kill(&self) {
        if let Some(process) = self.process.lock().take() {
            process.kill();
        }
    }

    /// Restarts with more settings, each `NAME=VALUE` as in the server's own configuration file.
    pub fn restart_with(&self, settings: &[&str]) {
        self.settings.lock().extend(settings.iter().map(ToString::to_string));
        self.restart();
    }

    /// Kills the server if it runs, starts it on the same files and port, and waits until it answers.
    pub fn restart(&self) {
        self.kill();
        let started = Instant::now();
        let mut exits = 0;
        while let Some(mut process) = self.spawn() {
            while !process.has_exited() && started.elapsed() < START_PATIENCE {
                if self.answers() {
                    *self.process.lock() = Some(process);
                    return;
                }
                thread::sleep(Duration::from_millis(100));
            }
            // For a moment, the last server's dying children may still hold its files.
            exits += 1;
            let log = fs::read_to_string(self.folder().join("log")).unwrap_or_default();
            assert!(exits < 20, "{} did not start:\n{log}", self.backend);
            thread::sleep(Duration::from_millis(250));
        }
    }

    fn stopped(backend: Backend) -> Self {
        if let Some(package) = backend.missing_package() {
            panic!("{backend} is not installed; install Debian's `{package}` package");
        }
        let folder =
            TempDir::with_prefix(format!("snowmint-{backend}-")).expect("making a directory");
        give_to_server(folder.path());
        let (process, settings, stores_made, upstream) = Default::default();
        Self { process, folder, backend, port: free_port(), settings, stores_made, upstream }
    }

    fn spawn(&self) -> Option<Process> {
        let (port, settings) = (self.port, self.settings.lock());
        let flags = settings.iter().map(|setting| format!("--{setting}"));
        let mut command;
        let stop_signal = match self.backend {
            Backend::Sqlite => return None,
            Backend::Postgres => {
                command = self.command("postgres");
                command.args(["-D", "data", "-h", "127.0.0.1", "-p", &port.to_string(), "-k", ""]);
                command.args(["--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"]);
                command.args(flags);
                // As quick as `kill -9`, but it also ends the children and frees shared memory.
                Signal::QUIT
            }
            Backend::Mariadb => {
                command = self.command("mariadbd");
                command.args(self.mariadb_options()).arg(format!("--port={port}"));
                command.args(["--bind-address=127.0.0.1", "--socket=socket", "--pid-file=pid"]);
                command.args(flags);
                Signal::KILL
            }
            Backend::Zookeeper => {
                let config = format!(
                    "dataDir={}/data\nclientPort={port}\nclientPortAddress=127.0.0.1\n\
                     admin.enableServer=false\nmaxClientCnxns=0\npreAllocSize=1024\n\
                     4lw.commands.whitelist=srvr,mntr\n{}\n",
                    self.folder().display(),
                    settings.join("\n")
                );
                command = self.command("java");
                command.args([
                    "-Xmx512m",
                    "-XX:+UseSerialGC",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:-UsePerfData",
                    "-cp",
                    ZOOKEEPER_JAR,
                ]);
                command.arg("org.apache.zookeeper.server.ZooKeeperServerMain");
                command.arg(self.add_file("zoo.cfg", config.as_bytes()));
                Signal::KILL
            }
        };
        Some(Process::spawn(command, self.folder(), stop_signal))
    }

    fn answers(&self) -> bool {
        let Ok(mut stream) = TcpStream::connect(("127.0.0.1", self.port)) else { return false };
        if self.backend == Backend::Zookeeper {
            let mut report = String::new();
            let _ = stream.set_read_timeout(Some(Duration::from_secs(1)));
            let _ = stream.write_all(b"srvr").and_then(|()| stream.read_to_string(&mut report));
            return report.contains("Mode:");
        }
        let database = if self.backend == Backend::Postgres { "postgres" } else { "mysql" };
        self.sql_command(database, "SELECT 1").output().is_ok_and(|output| output.status.success())
    }

    fn sql_command(&self, database: &str, sql: &str) -> Command {
        let mut command = self.client(database);
        command.args([if self.backend == Backend::Postgres { "-c" } else { "-e" }, sql]);
        command
    }

    fn client(&self, database: &str) -> Command {
        let mut command;
        match self.backend {
            Backend::Postgres => {
                command = self.command("psql");
                command.args(["-XAtq", "-vON_ERROR_STOP=1", "-d", &self.url(database)]);
            }
            Backend::Mariadb => {
                command = self.command("mariadb");
                command.args(["--no-defaults", "-BN", "-h127.0.0.1", "-uroot"]);
                command.args([&format!("-P{}", self.port), database]);
            }
            Backend::Sqlite | Backend::Zookeeper => panic!("{} takes no SQL here", self.backend),
        }
        command
    }

    fn mariadb_options(&self) -> [String; 6] {
        let folder = self.folder().display();
        [
            "--no-defaults".to_owned(),
            format!("--datadir={folder}/data"),
            format!("--tmpdir={folder}"),
            "--skip-name-resolve".to_owned(),
            "--innodb-log-file-size=8M".to_owned(),
            "--innodb-buffer-pool-size=32M".to_owned(),
        ]
    }

    /// A program to run in the server's directory, untouched by variables such as `PGHOST`.
    fn command(&self, name: &str) -> Command {
        let program = find_program(name).unwrap_or_else(|| panic!("`{name}` is not installed"));
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env_clear();
        command.env("PATH", "/usr/bin:/bin:/usr/sbin").env("HOME", self.folder());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

fn give_to_server(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).expect("giving a file to the server's user");
    }
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("running {command:?}: {cause}"));
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{out}{errors}");
    out.trim_end().to_owned()
}
