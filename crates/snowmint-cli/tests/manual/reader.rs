//! Someone with an empty home and a shell, who does as a section says.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use regex_lite::{Regex, escape};
use rustix::process::{Pid, Signal, kill_process};
use snowmint_manual::Program;
use snowmint_rig::Backend;
use tempfile::TempDir;

use crate::{
    AS_PROGRAM,
    addresses::Addresses,
    servers::Servers,
    steps::{self, Step},
};

/// The variables that each shell starts with, and that each leaves for the next.
const FIRST_VARIABLES: &str = "
    export SNOWMINT_LOG_LEVEL=error # the manual does not repeat the announcement of each new store
    export SNOWMINT_MAX_WAIT=60s SNOWMINT_START_TIMEOUT=120s";

pub struct Reader<'a> {
    pub addresses: Addresses<'a>,
    server: Option<Child>,
    printed: String,
    home: TempDir,
}

impl<'a> Reader<'a> {
    pub fn new(servers: &'a Servers) -> Self {
        // In memory if it can be, where no write outlasts `store-timeout`, as one to a busy disk may.
        let home = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let addresses = Addresses::new(servers, home.path());
        let reader = Self { addresses, server: None, printed: String::new(), home };
        reader.save(".variables", FIRST_VARIABLES);
        reader.save(".curlrc", "silent\nshow-error\nfail-with-body\n");
        reader
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.home.path().join(file)
    }

    pub fn save(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), contents).unwrap();
    }

    /// Runs commands that the page does not show, one a line.
    pub fn run(&mut self, script: &str) {
        script.lines().for_each(|command| self.follow(&steps::run(command, None)));
    }

    pub fn follow(&mut self, step: &Step) {
        match step {
            Step::Run { command, shown } => {
                assert!(
                    steps::is_known(command),
                    "`{command}` is in neither steps.rs nor unrun.rs"
                );
                let command = self.addresses.map(command).unwrap();
                let is_client = command.contains("curl ") || command.contains("redis-cli ");
                assert!(!is_client || command.contains("127.0.0.1:"), "`{command}` names no port");
                if steps::without_variables(&command).starts_with("snowmint serve") {
                    assert!(shown.is_none(), "put `{command}` in an `sh` block");
                    self.serve(&command);
                } else {
                    self.type_in(&command, shown.as_deref());
                }
            }
            Step::Save { file, text } => {
                let text = self.addresses.map(text).unwrap();
                self.save(file, text);
            }
            Step::Sql(backend, sql) => self.administer(*backend, sql),
            Step::Printed(text) => {
                self.stop_server();
                let printed = &self.printed;
                assert!(matches(&format!("…{text}…"), printed), "no\n{text}\nin\n{printed}");
            }
            Step::Rust(program) => self.run_program(program),
            Step::Unknown(what) => panic!("the test does not know {what}; teach it in steps.rs"),
        }
    }

    pub fn administer(&mut self, backend: Backend, sql: &str) {
        let (server, name) = self.addresses.ids_database(backend);
        server.sql(&name, &sql.replace(" ids.", &format!(" {name}.")));
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("source ~/.variables; {script}")]);
        let path = format!("{}:{}", steps::binaries().display(), env::var("PATH").unwrap());
        shell.env_clear().env("PATH", path).env("HOME", self.home.path());
        // Cargo stays the real user's.
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            shell.env(
                name,
                env::var_os(name).map_or(env::home_dir().unwrap().join(folder), PathBuf::from),
            );
        }
        shell.envs(env::vars().filter(|(name, _)| name == "RUSTUP_TOOLCHAIN"));
        shell.current_dir(self.home.path()).stdin(Stdio::null());
        shell
    }

    /// Returns what the command printed.
    pub fn type_in(&mut self, command: &str, shown: Option<&str>) -> String {
        let script = format!("trap 'export -p >~/.variables' EXIT; exec 2>&1; {command}");
        let output = self.shell(&script).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let should_fail = shown.is_some_and(|shown| shown.contains("error:"));
        let shown = shown.unwrap_or("…");
        assert!(
            output.status.success() != should_fail && matches(shown, printed.trim()),
            "$ {command}\n{printed}\n{}; the page shows\n{shown}",
            output.status
        );
        self.printed += &printed;
        printed
    }

    /// Starts a server in place of the last, as in another terminal, and waits until it listens.
    fn serve(&mut self, command: &str) {
        self.stop_server();
        let mut shell = self.shell(&format!("exec env {command} 2>~/.log"));
        shell.env("SNOWMINT_LISTEN", "127.0.0.1:0").stdout(Stdio::piped());
        let server = self.server.insert(shell.spawn().unwrap());
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let http = if command.contains("--leaf") { ":8080" } else { ":7669" };
        for port in [http].into_iter().chain(command.contains("--resp-listen").then_some(":7670")) {
            let Some(Ok(line)) = lines.next() else { panic!("$ {command}\n{}", self.log()) };
            self.addresses.snowmint.push((port, line.rsplit('/').take(1).collect()));
        }
    }

    pub fn stop_server(&mut self) {
        let Some(mut server) = self.server.take() else { return };
        self.addresses.snowmint.clear();
        kill_process(Pid::from_child(&server), Signal::TERM).unwrap();
        let (status, log) = (server.wait().unwrap(), self.log());
        // A server goes on without a mode that cannot start, and only logs it.
        assert!(status.success() && !log.contains("ERROR"), "{status}\n{log}");
        self.printed += &log;
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path(".log")).unwrap()
    }

    fn run_program(&mut self, program: &Program) {
        let page = program.page;
        let urls =
            program.urls.iter().map(|url| format!(" '{}'", self.addresses.map(url).unwrap()));
        let test = env::current_exe().unwrap();
        let command =
            format!("{AS_PROGRAM}={page} '{}'{}", test.display(), urls.collect::<String>());
        // The examples keep the default time-outs, which a loaded machine can trip.
        let timed_out = "grep -qE 'StoreUnavailable|WouldBlock' .try";
        let script = format!(
            "for _ in 1 2 3 4 5; do rm -f ids.db*; {command} >.try 2>&1 && exit; \
             {timed_out} || break; done; cat .try; false"
        );
        self.type_in(&script, None);
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            _ = server.kill();
            _ = server.wait();
        }
    }
}

fn matches(shown: &str, printed: &str) -> bool {
    let parts: Vec<_> = shown.split('…').map(escape).collect();
    Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap().is_match(printed)
}
