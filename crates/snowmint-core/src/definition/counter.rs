//! The counter kind: numbers that rise strictly across all nodes. None of its options may change.

use super::{Definition, Kind, KindOption, Spec};
use crate::{Result, refuse};

const DEFAULT_GAP: u64 = 1_000_000;

pub(super) const SPEC: Spec = Spec {
    name: "counter",
    options: &[KindOption::Start],
    unset_changeable: |_| {},
    complete,
    default_gap: |_| Some(DEFAULT_GAP),
};

impl Definition {
    /// Numbers from 1 that rise strictly across all nodes.
    pub fn counter() -> Self {
        Self::new(Kind::Counter)
    }

    /// Segment and counter: the first ID.
    #[must_use]
    pub fn with_start(self, start: u64) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Segment and counter: the first ID.
    pub fn start(&self) -> u64 {
        self.start.unwrap_or(1)
    }
}

pub(super) fn complete(definition: Definition) -> Result<Definition> {
    let (start, last) = (definition.start(), definition.last_id().as_u64());
    if start > last {
        refuse!(InvalidInput, "start {start} is past the highest ID, {last}; choose a lower one");
    }
    Ok(definition.with_start(start))
}
