//! The two promises that hold for every ID, whatever has happened.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
};

use snowmint::{Generator, Id};

use super::Link;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    /// No ID comes twice.
    Unique,
    /// Every ID lies in a range that the store had confirmed to its process.
    Confirmed,
    /// IDs rise where the manual says that they do.
    Order,
    /// An ID's time is no further ahead than `max-lead` and `max-borrow` allow.
    Lead,
    /// An ID comes within two seconds of healing, or a refusal whose reason is true.
    Recovery,
    /// A store that lost nothing is not accused of it.
    NoFalseAlarm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub promise: Promise,
    pub seen: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.promise, self.seen)
    }
}

#[derive(Default)]
pub(super) struct Audit {
    issued: BTreeMap<String, HashSet<Id>>,
}

impl Audit {
    pub fn check(&mut self, link: &Link, generator: &Generator, ids: &[Id]) -> Vec<Violation> {
        let (name, definition) = (generator.name(), generator.definition());
        let issued = self.issued.entry(name.to_owned()).or_default();
        let mut violations = Vec::new();
        for &id in ids {
            if !issued.insert(id) {
                let seen = format!("{id} was issued twice");
                violations.push(Violation { promise: Promise::Unique, seen });
            }
            if !link.witness.has_confirmed(name, definition, id) {
                let seen = format!("{id} is in no range that the store confirmed to its process");
                violations.push(Violation { promise: Promise::Confirmed, seen });
            }
        }
        violations
    }
}
