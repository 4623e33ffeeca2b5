//! What can go wrong with a store, named by its meaning, so that every store words it alike.

use std::fmt::Display;

use snowmint_core::{Error, ErrorKind, error};

/// The meaning of a driver's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// No connection, or one that was lost.
    Unreachable,
    /// A lock or a limit that will pass.
    Busy,
    /// The user or the password was refused.
    Login,
    /// A certificate or the TLS mode was refused.
    Tls,
    /// A setting of the connection was refused, or had no effect.
    Setting,
    /// The database in the URL does not exist.
    NoDatabase,
    /// What `prepare` creates is missing.
    NoTables,
    /// The account lacks a right.
    Rights,
    /// It takes no writes.
    ReadOnly,
    /// It would take writes, but it copies another server's.
    Replica,
    /// None of its hosts takes writes just now, as during a fail-over.
    NoPrimary,
    /// It made a change, but a replica that should have it may not.
    Unconfirmed,
    /// A [`Fence`](super::Fence) does not hold.
    Fenced,
    /// It has no room.
    Full,
    /// Its file cannot be read or written.
    Unreadable,
    /// It holds what Snowmint did not write.
    Corrupt,
    /// A file that this process had open is no longer the store's.
    FileReplaced,
    /// Its file was deleted while in use.
    FileGone,
    /// Its file can be opened without the files beside it.
    FileApart,
    /// Another copy of SQLite in this process may use its file.
    FileShared,
    /// It was inherited through a `fork`.
    Forked,
    /// Anything else.
    Other,
}

/// A [`FaultKind`], with the driver's or the server's own words.
#[derive(Debug)]
pub struct Fault {
    /// What it means.
    pub kind: FaultKind,
    /// The words, which hold no password.
    pub seen: String,
    /// What to do, where more is known than the kind tells.
    pub(super) repair: Option<&'static str>,
}

impl FaultKind {
    /// A fault of this kind, as shown by the words `seen`.
    pub fn seen(self, seen: impl Display) -> Fault {
        Fault { kind: self, seen: seen.to_string(), repair: None }
    }

    /// Whether the same call could succeed with nobody's help.
    pub(super) fn passes(self) -> bool {
        matches!(
            self,
            Self::Unreachable | Self::Busy | Self::NoPrimary | Self::Unconfirmed | Self::Fenced
        )
    }

    /// What is wrong, and what to do about it.
    fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::Unreachable => {
                ("cannot be reached", "check that it is running, and the URL's host and port")
            }
            Self::Busy => ("is busy", "try again, and if it lasts, find what is holding it"),
            Self::Login => (
                "refused the login",
                "check the URL's user name and password, and that the account may connect from here",
            ),
            Self::Tls => (
                "cannot be used over TLS",
                "check the server's certificate, and the URL's TLS mode and certificate files",
            ),
            Self::Setting => ("did not take a setting of the URL", "correct or remove it"),
            Self::NoDatabase => (
                "has no such database for this account",
                "correct the URL, or create the database and grant access to it",
            ),
            Self::NoTables => (
                "does not hold Snowmint's data",
                "if it did before, restore it and run `snowmint recover`",
            ),
            Self::Rights => (
                "denied this account a right",
                "let it read and change Snowmint's data; in SQL, an administrator can create the \
                 tables from `snowmint schema` and grant SELECT, INSERT, UPDATE and DELETE on them",
            ),
            Self::ReadOnly => {
                ("is read-only", "use a store that takes writes, not a replica or a read-only file")
            }
            Self::Replica => (
                "is a replica",
                "use the primary; if this is it, and no other server takes writes, add \
                 `allow-replica=true` to the URL",
            ),
            Self::NoPrimary => (
                "has no host that takes writes",
                "wait for the fail-over to end, and see that the URL names the primary",
            ),
            Self::Unconfirmed => (
                "committed with a warning, so its standby may lack the change",
                "see that the synchronous standby is up, and what cancels the wait for it",
            ),
            Self::Fenced => (
                "may have lost writes",
                "try again, once this node has caught up with the fail-over or the restore",
            ),
            Self::Full => ("is full", "free some space on its disk"),
            Self::Unreadable => (
                "cannot be read or written",
                "check the path, the disk, and the rights to both the file and its folder",
            ),
            Self::Corrupt => (
                "is corrupt, or is not a Snowmint store",
                "correct the URL, or restore it and run `snowmint recover`",
            ),
            Self::FileReplaced => (
                "is no longer what this process opened",
                "restart it, and change a store's files only while nothing is using them",
            ),
            Self::FileGone => (
                "was deleted while in use or emptied, and a new one would repeat its IDs",
                "remove the files that are left, and then restore a backup, or create each \
                 namespace and `advance` it past its IDs",
            ),
            Self::FileApart => (
                "can be opened without the log beside it, and so would repeat IDs",
                "stop its processes cleanly, and then mount the file's whole folder, or remove its \
                 other names",
            ),
            Self::FileShared => (
                "is the application's own database, and two copies of SQLite in one process break \
                 each other's locks",
                "give the store a file of its own",
            ),
            Self::Forked => (
                "was open in this process's parent at a `fork`",
                "open it only after forking, or close it before",
            ),
            Self::Other => {
                ("refused a request", "see the store's own log, and run `snowmint check`")
            }
        }
    }
}

impl Fault {
    /// The error that a user sees for this fault of the store at `address`.
    pub fn at(self, address: &str) -> Error {
        let kind = match self.kind {
            kind if kind.passes() => ErrorKind::StoreUnavailable,
            FaultKind::Forked => ErrorKind::Forked,
            _ => ErrorKind::StoreRefused,
        };
        let (wrong, usual_repair) = self.kind.explain();
        let repair = self.repair.unwrap_or(usual_repair);
        Error::new(kind, format!("the store {address} {wrong} ({}); {repair}", self.seen))
    }

    /// The error for this fault of another system's table or folder, which needs `rights`.
    pub fn at_foreign(self, address: &str, rights: &str) -> Error {
        let seen = &self.seen;
        match self.kind {
            FaultKind::NoTables => {
                error!(StoreRefused, "{address} does not exist ({seen}); correct its name")
            }
            FaultKind::Rights => {
                error!(StoreRefused, "{address} denied a right ({seen}); grant {rights} on it")
            }
            FaultKind::Corrupt => error!(
                StoreRefused,
                "{address} does not have the expected columns ({seen}); see that it is the right table"
            ),
            _ => self.at(address),
        }
    }
}
