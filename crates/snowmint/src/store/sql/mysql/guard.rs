//! A statement that goes first in a request, and fails it on a server that must not grant.
//!
//! Outside a stored program MySQL cannot raise an error, but it quotes a value that a variable
//! cannot take, and then skips the rest of the request. A condition inside the change would not
//! do: with a binary log of statements, each replica would judge it afresh.

use std::time::{Duration, Instant};

use sqlx::{error::DatabaseError, mysql::MySqlDatabaseError};

use super::server::{Cluster, Product, Server};
use crate::store::{Fault, FaultKind};

/// How long the costly conditions are taken to stay as they were.
const RECHECK_AFTER: Duration = Duration::from_millis(500);
const WRONG_VALUE_FOR_VARIABLE: u16 = 1231;

/// It binds no administrator by itself. Since MariaDB 12 it reads as a word.
pub(super) const IS_READ_ONLY: &str =
    "CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only";

const READ_ONLY: &str = "`read_only` is on";
const REPLICATING: &str = "it is replicating from another server";
const OUTSIDE_CLUSTER: &str = "it is not in touch with most of its cluster";
const REASONS: [(&str, FaultKind); 3] = [
    (READ_ONLY, FaultKind::ReadOnly),
    (REPLICATING, FaultKind::Replica),
    (OUTSIDE_CLUSTER, FaultKind::Unreachable),
];

/// One connection's guard.
pub(super) struct Guard {
    cheap: String,
    costly: String,
    last_costly: Option<Instant>,
}

impl Guard {
    /// `is_replicating` is the server's condition, if it is to be asked.
    pub fn new(server: Server, is_replicating: Option<String>) -> Self {
        let is_known = server.product != Product::LookAlike;
        let cheap = if is_known { case(IS_READ_ONLY, READ_ONLY) } else { String::new() };
        let mut costly = is_replicating.map(|it| case(&it, REPLICATING)).unwrap_or_default();
        if server.cluster == Some(Cluster::Galera) {
            costly += &case(&format!("{} <> 'ON'", server.status("WSREP_READY")), OUTSIDE_CLUSTER);
        }
        Self { cheap, costly, last_costly: None }
    }

    /// `sql`, with the guard before it.
    pub fn before(&mut self, sql: &str) -> String {
        let is_due = self.is_due();
        if is_due {
            self.last_costly = Some(Instant::now());
        }
        let costly = if is_due { &*self.costly } else { "" };
        statement(&format!("{}{costly}", self.cheap)) + sql
    }

    /// Whether the next request must check the costly conditions.
    pub fn is_due(&self) -> bool {
        self.last_costly.is_none_or(|last| last.elapsed() >= RECHECK_AFTER)
    }

    /// A request has failed, perhaps before its guard had an answer.
    pub fn doubt(&mut self) {
        self.last_costly = None;
    }
}

/// Why a guard failed a request, if this error says that one did.
pub(super) fn refusal(error: &dyn DatabaseError) -> Option<Fault> {
    let error = error.try_downcast_ref::<MySqlDatabaseError>()?;
    let (reason, kind) =
        REASONS.into_iter().find(|(reason, _)| error.message().contains(reason))?;
    (error.number() == WRONG_VALUE_FOR_VARIABLE).then(|| kind.seen(reason))
}

fn case(condition: &str, reason: &str) -> String {
    format!("WHEN {condition} THEN '{reason}' ")
}

fn statement(cases: &str) -> String {
    if cases.is_empty() {
        String::new()
    } else {
        format!("SET sql_notes = CASE {cases}ELSE 'ON' END; ")
    }
}
