//! The segment kind: a counter that nodes reserve ranges of ahead. The size of the ranges may
//! change, since uniqueness does not depend on it.

use super::{Definition, Kind, KindOption, Spec, counter};
use crate::{Result, refuse};

const DEFAULT_STEP: u64 = 10_000;
const DEFAULT_MAX_STEP: u64 = 100_000_000;
/// How many of the largest ranges the default gap holds.
const RANGES_IN_GAP: u64 = 10;

pub(super) const SPEC: Spec = Spec {
    name: "segment",
    options: &[KindOption::Start, KindOption::Step, KindOption::MaxStep],
    unset_changeable: |definition| (definition.step, definition.max_step) = (None, None),
    complete,
    default_gap: |definition| Some(definition.max_step().saturating_mul(RANGES_IN_GAP)),
};

impl Definition {
    /// Dense numbers from 1, reserved at least 10,000 at a time.
    pub fn segment() -> Self {
        Self::new(Kind::Segment)
    }

    /// Segment: the smallest range that a node reserves. Serial: the range that it holds of a scope.
    #[must_use]
    pub fn with_step(self, step: u64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Segment: the largest range that a node reserves ahead of demand.
    #[must_use]
    pub fn with_max_step(self, max_step: u64) -> Self {
        Self { max_step: Some(max_step), ..self }
    }

    /// Segment: the smallest range that a node reserves.
    pub fn step(&self) -> u64 {
        self.step.unwrap_or(DEFAULT_STEP.min(self.max_step.unwrap_or(u64::MAX)))
    }

    /// Segment: the largest range that a node reserves ahead of demand.
    pub fn max_step(&self) -> u64 {
        self.max_step.unwrap_or(DEFAULT_MAX_STEP.max(self.step.unwrap_or(0)))
    }
}

fn complete(definition: Definition) -> Result<Definition> {
    let definition = counter::complete(definition)?;
    let (step, max_step) = (definition.step(), definition.max_step());
    let last = definition.last_id().as_u64();
    if step == 0 || step > max_step || max_step > last {
        refuse!(
            InvalidInput,
            "step {step} with max-step {max_step} cannot be used; choose them so that \
             1 <= step <= max-step <= {last}"
        );
    }
    Ok(definition.with_step(step).with_max_step(max_step))
}
