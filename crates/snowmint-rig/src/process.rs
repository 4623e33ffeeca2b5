//! A server's process, which cannot outlive the one that started it.

use std::{
    fs,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

/// Waits for its input to end, which happens even if our process is killed and runs no `Drop`.
const WATCHDOG: &str = r#"read -r _; kill -"$1" "$2"; sleep 2; rm -rf "$3""#;

pub(crate) struct Process {
    server: Child,
    watchdog: Child,
    stop_signal: Signal,
}

impl Process {
    /// Starts `command`, to be ended by `stop_signal`. Its output goes to `log` in `folder`.
    pub fn spawn(mut command: Command, folder: &Path, stop_signal: Signal) -> Self {
        let log = fs::File::create(folder.join("log")).expect("creating the server's log");
        command.stdin(Stdio::null()).stderr(log.try_clone().expect("sharing the log")).stdout(log);
        // In groups of their own, Ctrl-C reaches neither, and the watchdog ends things in order.
        let spawned = command.process_group(0).spawn();
        let server = spawned.unwrap_or_else(|cause| panic!("starting {command:?}: {cause}"));
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "watchdog"])
            .args([stop_signal.as_raw().to_string(), server.id().to_string()])
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .expect("starting the watchdog");
        Self { server, watchdog, stop_signal }
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.server.try_wait(), Ok(None))
    }

    /// Sends `kill -9` to the server and to its children, as PostgreSQL has one per connection.
    pub fn kill(mut self) {
        let id = self.server.id();
        // While it is stopped it can neither start a child nor free a child's process id.
        self.signal(Signal::STOP);
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children"));
        for child in children.unwrap_or_default().split_whitespace() {
            if let Some(child) = child.parse().ok().and_then(Pid::from_raw) {
                let _ = kill_process(child, Signal::KILL);
            }
        }
        self.stop_signal = Signal::KILL;
    }

    fn signal(&mut self, signal: Signal) {
        if !self.has_exited() {
            let _ = kill_process(Pid::from_child(&self.server), signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(self.stop_signal);
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
        let _ = self.server.wait();
    }
}
