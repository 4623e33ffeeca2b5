//! Scopes that are known to exist, so that a token's `max-scopes` costs them no call to the store.

use std::{collections::HashSet, mem};

use crate::limits::MAX_ADMITTED_SCOPES;

/// When the newer half is full, the older is forgotten. A use moves a scope to the newer.
#[derive(Default)]
pub(super) struct Admitted {
    newer: HashSet<String>,
    older: HashSet<String>,
}

impl Admitted {
    pub fn knows(&mut self, key: &str) -> bool {
        self.newer.contains(key) || self.older.take(key).map(|key| self.add(key)).is_some()
    }

    pub fn add(&mut self, key: String) {
        if self.newer.len() >= MAX_ADMITTED_SCOPES / 2 {
            self.older = mem::take(&mut self.newer);
        }
        self.newer.insert(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scopes_that_are_not_used_are_forgotten() {
        let mut admitted = Admitted::default();
        for scope in 0..=MAX_ADMITTED_SCOPES {
            admitted.add(scope.to_string());
            assert!(admitted.knows("0"));
        }
        assert!(!admitted.knows("1"));
        assert!(admitted.newer.len() + admitted.older.len() <= MAX_ADMITTED_SCOPES);
    }
}
