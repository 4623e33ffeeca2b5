//! Copies, dumps and restores, as an administrator would make them.

use std::{
    fs,
    io::{Seek, Write},
    process::Command,
};

use super::{Server, run};
use crate::Backend;

impl Server {
    /// The SQL that makes a store again, with its schema, from the database's own dump program.
    pub fn dump(&self, name: &str) -> String {
        let mut command;
        match self.backend {
            Backend::Sqlite => {
                command = self.sqlite_client(name);
                command.arg(".dump");
            }
            Backend::Postgres => {
                command = self.command("pg_dump");
                command.args(["--no-owner", "--inserts", &self.url(name)]);
            }
            Backend::Mariadb => {
                command = self.mariadb_dump();
                command.args(["--compact", "--skip-extended-insert", name]);
            }
            Backend::Zookeeper => panic!("{} has no dump program", self.backend),
        }
        // Comments, and orders to the program's own client.
        let is_noise = |line: &str| ["--", "/*", "\\"].iter().any(|start| line.starts_with(start));
        let text = run(&mut command);
        let lines = text.lines().filter(|line| !line.is_empty() && !is_noise(line));
        lines.map(|line| format!("{line}\n")).collect()
    }

    /// Replaces all tables of the store called `name`, which must exist, with those of a
    /// [`dump`](Self::dump). Clients stay connected.
    pub fn restore(&self, name: &str, dump: &str) {
        let (client, tables): (fn(&Self, &str) -> Command, _) = match self.backend {
            Backend::Sqlite => {
                (Self::sqlite_client, "SELECT name FROM sqlite_schema WHERE type = 'table';")
            }
            Backend::Postgres => {
                (Self::client, "SELECT tablename FROM pg_tables WHERE schemaname = 'public';")
            }
            Backend::Mariadb => (Self::client, "SHOW TABLES;"),
            Backend::Zookeeper => panic!("{} has no dump program", self.backend),
        };
        let tables = feed(client(self, name), tables);
        let drops: String = tables.lines().map(|table| format!("DROP TABLE {table};\n")).collect();
        feed(client(self, name), &(drops + dump));
    }

    /// Starts another server on a copy of this one's files. This one is killed for the copying,
    /// and started again.
    pub fn start_copy(&self) -> Self {
        let copy = Self { stores_made: self.stores_made.clone(), ..Self::stopped(self.backend) };
        copy.settings.lock().clone_from(&self.settings.lock());
        self.kill();
        run(Command::new("cp").arg("-a").arg(self.folder().join(".")).arg(copy.folder()));
        // It names the other server's process and shared memory.
        let _ = fs::remove_file(copy.folder().join("data/postmaster.pid"));
        self.restart();
        copy.restart();
        copy
    }

    pub(super) fn mariadb_dump(&self) -> Command {
        let mut command = self.command("mariadb-dump");
        command.args(["--no-defaults", "-uroot", "-h127.0.0.1", &format!("-P{}", self.port)]);
        command
    }

    /// It runs as the user who made the file.
    fn sqlite_client(&self, name: &str) -> Command {
        let mut command = Command::new("sqlite3");
        command.args(["-bail", "-cmd", ".timeout 60000"]);
        command.arg(self.folder().join(format!("{name}.db")));
        command
    }
}

/// Gives a client a script, which may be too long for an argument.
pub(super) fn feed(mut client: Command, script: &str) -> String {
    let mut file = tempfile::tempfile().expect("making a file for a script");
    file.write_all(script.as_bytes()).and_then(|()| file.rewind()).expect("writing a script");
    run(client.stdin(file))
}
