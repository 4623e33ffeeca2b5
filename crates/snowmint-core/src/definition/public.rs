//! The option that gives a namespace public IDs.

use super::Definition;
use crate::{
    Result,
    codec::{check_prefix, check_same_prefix},
    refuse,
};

impl Definition {
    /// Gives each ID a public form that starts with `prefix` and `_`.
    ///
    /// A prefix is 1 to 16 of `a-z`, `0-9` and `_`, and starts with a letter. It can be added later,
    /// but never changed, since URLs depend on it.
    #[must_use]
    pub fn with_public_prefix(self, prefix: impl Into<String>) -> Self {
        self.with_stated_prefix(Some(prefix.into()))
    }

    /// What its public IDs start with, if it has any.
    pub fn public_prefix(&self) -> Option<&str> {
        self.public_prefix.as_deref()
    }

    pub(crate) fn with_stated_prefix(self, public_prefix: Option<String>) -> Self {
        Self { public_prefix, ..self }
    }

    /// Refuses a prefix that namespace `name`, which has this definition, cannot be given.
    pub(crate) fn check_may_take_prefix(&self, name: &str, prefix: &str) -> Result<()> {
        self.clone().with_public_prefix(prefix).check_public()?;
        self.public_prefix().map_or(Ok(()), |old| check_same_prefix(name, old, prefix))
    }

    pub(super) fn check_public(&self) -> Result<()> {
        self.public_prefix()
            .map_or(Ok(()), |prefix| self.check_can_be_public().and(check_prefix(prefix)))
    }

    pub(crate) fn check_can_be_public(&self) -> Result<()> {
        if self.pattern.is_some() {
            refuse!(
                InvalidInput,
                "serial numbers have no public form; for URLs, give public IDs to the namespace of \
                 the row's key"
            );
        }
        Ok(())
    }
}
