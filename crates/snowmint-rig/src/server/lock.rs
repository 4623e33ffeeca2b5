//! Another client's open transaction, with whatever it has locked.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
};

use super::Server;
use crate::Backend;

/// Dropping it ends the client, and so its locks.
pub struct Lock(Child);

impl Server {
    /// Runs `sql` in `database` as the administrator, in a transaction that stays open.
    pub fn lock(&self, database: &str, sql: &str) -> Lock {
        let mut command = self.client(database);
        if self.backend == Backend::Mariadb {
            command.arg("--unbuffered");
        }
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut client = spawned.expect("starting the server's client");
        let (input, output) = (client.stdin.as_mut(), client.stdout.as_mut());
        writeln!(input.expect("its input is a pipe"), "BEGIN; {sql}; SELECT 'held';")
            .expect("writing to the server's client");
        let mut lines = BufReader::new(output.expect("its output is a pipe")).lines();
        assert!(lines.any(|line| line.is_ok_and(|line| line == "held")), "{sql} failed");
        Lock(client)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
