//! The real server, as a process of its own.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::measure::proc_number;

/// The command, unless it is not built.
pub fn binary() -> Option<PathBuf> {
    let beside = || env::current_exe().unwrap().with_file_name("snowmint");
    let binary = env::var_os("SNOWMINT").map_or_else(beside, PathBuf::from);
    if !binary.is_file() {
        eprintln!("left out, since {} is not built", binary.display());
        return None;
    }
    Some(binary)
}

/// `snowmint serve`, and one connection to it.
pub struct Node {
    process: Child,
    pub connection: Connection,
}

impl Node {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let stream =
            TcpStream::connect(line.strip_prefix("listening on http://").unwrap()).unwrap();
        Self { process, connection: Connection(BufReader::new(stream)) }
    }

    pub fn connect(&self) -> Connection {
        Connection(BufReader::new(
            TcpStream::connect(self.connection.0.get_ref().peer_addr().unwrap()).unwrap(),
        ))
    }

    pub fn resident_megabytes(&self) -> u64 {
        proc_number(&format!("{}/status", self.process.id()), "VmRSS:") / 1024
    }

    /// Of all its threads, from the scheduler, whose count is finer than that in `stat`.
    pub fn processor_time(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().flatten();
        let counts = threads.flat_map(|it| fs::read_to_string(it.path().join("schedstat")));
        let nanoseconds =
            counts.map(|text| text.split(' ').next().unwrap().parse::<u64>().unwrap());
        Duration::from_nanos(nanoseconds.sum())
    }

    pub fn stop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    /// Returns the length of the reply's body.
    pub fn call(&mut self, line: &str, body: &str) -> u64 {
        let headers = format!("Host: localhost\r\nContent-Length: {}", body.len());
        let request = format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let length = length.parse().unwrap();
        let reply = std::io::read_to_string((&mut self.0).take(length)).unwrap();
        assert!(head[0].starts_with("HTTP/1.1 2"), "{line}: {reply}");
        length
    }
}
