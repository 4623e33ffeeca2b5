//! The stages of an issuer's life.
//!
//! IDs are issued only from a definition that was read after the node's first heartbeat. A change to
//! the namespace then either was read, or waits for this node to confirm it.

use snowmint_core::Error;

#[derive(Debug, Default)]
pub(super) enum Lifecycle {
    /// The definition has yet to be read.
    #[default]
    New,
    /// It has been read, and the first IDs are awaited.
    Starting,
    Running,
    /// The namespace could not be read, and may have changed. Calls wait until it has been.
    Suspended,
    /// For good.
    Ended {
        why: Error,
        had_started: bool,
    },
}

impl Lifecycle {
    pub fn is_running(&self) -> bool {
        matches!(self, Self::Running)
    }

    pub fn awaits_definition(&self) -> bool {
        matches!(self, Self::New | Self::Suspended)
    }

    /// Why nothing more will be issued.
    pub fn ended(&self) -> Option<&Error> {
        match self {
            Self::Ended { why, .. } => Some(why),
            _ => None,
        }
    }

    /// The definition has been read.
    pub fn resume(&mut self) {
        match self {
            Self::New => *self = Self::Starting,
            Self::Suspended => *self = Self::Running,
            _ => {}
        }
    }

    /// The first IDs are in hand.
    pub fn start(&mut self) {
        if let Self::Starting = self {
            *self = Self::Running;
        }
    }

    /// The definition must be read again.
    pub fn suspend(&mut self) {
        match self {
            Self::Starting => *self = Self::New,
            Self::Running => *self = Self::Suspended,
            _ => {}
        }
    }

    /// The first reason stands.
    pub fn end(&mut self, why: Error) {
        if self.ended().is_none() {
            let had_started = matches!(self, Self::Running | Self::Suspended);
            *self = Self::Ended { why, had_started };
        }
    }
}

#[cfg(test)]
mod tests {
    use snowmint_core::{ErrorKind, error};

    use super::*;

    #[test]
    fn nothing_runs_on_a_definition_that_is_unread() {
        let mut life = Lifecycle::default();
        life.start();
        assert!(life.awaits_definition());
        life.resume();
        life.suspend();
        life.start();
        assert!(life.awaits_definition());
        life.resume();
        assert!(!life.is_running(), "it has had no IDs yet");
        life.start();
        life.suspend();
        assert!(life.awaits_definition());
        life.resume();
        assert!(life.is_running());
    }

    #[test]
    fn end_is_for_good_and_keeps_its_first_reason() {
        let mut life = Lifecycle::Suspended;
        life.end(error!(Retired, "retired"));
        life.end(error!(Closed, "closed"));
        for step in [Lifecycle::suspend, Lifecycle::resume, Lifecycle::start] {
            step(&mut life);
            assert_eq!(life.ended().map(Error::kind), Some(ErrorKind::Retired));
        }
    }
}
