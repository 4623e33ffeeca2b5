use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

/// A user with an empty home, and so with a default store of their own.
pub struct User {
    home: TempDir,
    store_timeout: Option<&'static str>,
}

impl User {
    pub fn new() -> Self {
        // In memory if it can be, where no write outlasts `store-timeout`, as one to a busy disk may.
        let home = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir());
        Self { home: home.unwrap(), store_timeout: None }
    }

    /// For exact numbers from a database server, since a call that timed out would skip some.
    #[allow(dead_code, reason = "for the tests of Leaf and UidGenerator")]
    pub fn without_time_outs() -> Self {
        Self { store_timeout: Some("30s"), ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// `line` is split at spaces, and its leading `NAME=value` words are variables.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command
            .env_clear()
            .envs(self.store_timeout.map(|limit| ("SNOWMINT_STORE_TIMEOUT", limit)))
            // A call that times out is tried again, for as long as a loaded machine may need.
            .env("SNOWMINT_MAX_WAIT", "1m")
            .env("HOME", self.home.path())
            .current_dir(self.home.path());
        let mut words = line.split(' ').filter(|word| !word.is_empty()).peekable();
        while let Some(variable) = words.next_if(|word| word.starts_with(char::is_uppercase)) {
            command.envs(variable.split_once('='));
        }
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.feed(line, "")
    }

    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        self.feed_from(line, input.as_ref())
    }

    pub fn feed_from(&self, line: &str, mut input: impl Read + Send) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            // A refusal may come before all of the input is read.
            scope.spawn(move || std::io::copy(&mut input, &mut stdin).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub fn start(&self, line: &str) -> Running {
        let mut child = self.command(line).spawn().unwrap();
        Running { out: child.stdout.take().map(BufReader::new), child }
    }

    /// Starts a `next` that has printed an ID, and holds its slot while blocked on its pipe.
    pub fn hold(&self, arguments: &str) -> Running {
        let mut running = self.start(&format!("next -n 1000000000000 {arguments}"));
        running.line().trim().parse::<u64>().unwrap();
        running
    }

    /// The labels of those who hold a slot of `default`, dead or alive.
    pub fn holders(&self) -> Vec<String> {
        let status = self.run("status default --json").json();
        let slots = status["namespaces"][0]["slots"].as_array().unwrap();
        slots.iter().filter_map(|slot| slot["holder"].as_str().map(str::to_owned)).collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{:.2000}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn ids(self) -> Vec<u64> {
        self.ok().out.lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    pub fn prints(&self, expected: &str) -> &Self {
        assert!(self.out.contains(expected), "no {expected:?} in\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(&self, expected: &str) -> &Self {
        assert!(self.err.contains(expected), "no {expected:?} in\n{}{:.2000}", self.err, self.out);
        self
    }

    /// A refusal prints nothing that could be taken for a result.
    #[track_caller]
    pub fn refused(&self, code: i32, expected: &str) -> &Self {
        assert_eq!((self.code, self.out.as_str()), (Some(code), ""), "{}", self.err);
        self.says(expected)
    }
}

/// A command in the background. It is killed if a test leaves it behind.
pub struct Running {
    pub child: Child,
    pub out: Option<BufReader<ChildStdout>>,
}

impl Running {
    pub fn type_in(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.out.as_mut().unwrap().read_line(&mut line).unwrap();
        line
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn worker_of(id: u64) -> u64 {
    snowmint::Layout::standard().decode(id).worker()
}
