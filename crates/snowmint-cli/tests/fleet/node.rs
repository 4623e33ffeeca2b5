use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use snowmint_rig::free_port;

use crate::PATIENCE;

/// `snowmint serve`, on ports that stay the same across restarts.
pub struct Node {
    pub port: u16,
    pub resp_port: u16,
    command: Command,
    process: Child,
}

impl Node {
    pub fn start(store: &str, tokens: &Path) -> Self {
        let (port, resp_port) = (free_port(), free_port());
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.env_clear().stdout(Stdio::piped()).args(["serve", "--store", store]);
        command.arg(format!("--listen=127.0.0.1:{port}"));
        command.arg(format!("--resp-listen=127.0.0.1:{resp_port}"));
        command.arg(format!("--max-wait={}s", PATIENCE.as_secs()));
        command.args(["--drain-delay=1s", "--log-level=error", "--tokens"]).arg(tokens);
        Self { port, resp_port, process: listening(&mut command), command }
    }

    pub fn restart(&mut self) {
        self.process = listening(&mut self.command);
    }

    pub fn stop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        assert!(self.process.wait().unwrap().success());
    }

    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
    }
}

fn listening(command: &mut Command) -> Child {
    let mut process = command.spawn().unwrap();
    let lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
    assert_eq!(lines.take(2).count(), 2, "the server did not start");
    process
}
