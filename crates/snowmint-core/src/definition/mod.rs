//! What a namespace is: its kind, and that kind's options.
//!
//! Each kind has a file, with its [`Spec`] and the options that it brings. To add one, write that
//! file and name it in [`Kind`].

mod counter;
pub mod creation;
mod doubts;
mod name;
mod origin;
mod public;
mod report;
pub mod request;
mod segment;
mod serial;
mod snowflake;

use std::{fmt, str::FromStr};

pub use doubts::likely_presets;
pub use name::{DEFAULT_NAMESPACE, check_name};
pub use origin::Origin;
#[cfg(feature = "__openapi")]
pub(crate) use report::Report;
use serde::{Deserialize, Serialize};

use crate::{Error, Id, Layout, Result, error, refuse};

/// How a namespace makes its IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub enum Kind {
    /// Time, worker and sequence, packed by a [`Layout`].
    Snowflake,
    /// Dense numbers from ranges that each node reserves ahead.
    Segment,
    /// Numbers that rise strictly across all nodes, at one store call a request.
    Counter,
    /// Texts for people, whose number starts again in each period, for each scope.
    Serial,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Snowflake, Self::Segment, Self::Counter, Self::Serial];

    fn spec(self) -> &'static Spec {
        match self {
            Self::Snowflake => &snowflake::SPEC,
            Self::Segment => &segment::SPEC,
            Self::Counter => &counter::SPEC,
            Self::Serial => &serial::SPEC,
        }
    }
}

/// All that a definition needs to know of a kind.
struct Spec {
    name: &'static str,
    /// The options that apply. Any other is refused.
    options: &'static [KindOption],
    /// Unsets the options that may change once the namespace exists. All others are fixed.
    unset_changeable: fn(&mut Definition),
    /// Refuses what could never work, and spells out the defaults.
    complete: fn(Definition) -> Result<Definition>,
    /// How much a recovery skips unless told otherwise. `None` if there is no counter to skip in.
    default_gap: fn(&Definition) -> Option<u64>,
}

/// An option that only some kinds have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KindOption {
    Layout,
    Fallback,
    Once,
    WorkerRange,
    Start,
    Step,
    MaxStep,
    Pattern,
    Zone,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spec().name)
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |kind: &Self| kind.spec().name.eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let [others @ .., last] = Self::ALL.map(|kind| kind.spec().name);
            error!(InvalidInput, "{text:?} is not a kind; choose {} or {last}", others.join(", "))
        })
    }
}

/// What a namespace issues. It is kept in the store, so nodes cannot disagree on it.
///
/// ```
/// # use snowmint_core::Definition;
/// let events = Definition::snowflake().with_layout("js".parse()?);
/// let orders = Definition::segment().with_start(1_000_000).with_step(500);
/// # Ok::<(), snowmint_core::Error>(())
/// ```
///
/// An option that does not belong to the kind is refused when the namespace is created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    kind: Kind,
    layout: Option<Layout>,
    fallback: bool,
    once: bool,
    worker_range: Option<(u64, u64)>,
    start: Option<u64>,
    step: Option<u64>,
    max_step: Option<u64>,
    pattern: Option<String>,
    zone: Option<String>,
    js_safe: bool,
    /// Unset unless it was stated, so that `create` can leave it out of its comparison.
    failover_gap: Option<u64>,
    public_prefix: Option<String>,
    origin: Origin,
}

impl Definition {
    /// A namespace of `kind`, with its defaults.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            layout: kind.spec().options.contains(&KindOption::Layout).then(Layout::standard),
            fallback: false,
            once: false,
            worker_range: None,
            start: None,
            step: None,
            max_step: None,
            pattern: None,
            zone: None,
            js_safe: false,
            failover_gap: None,
            public_prefix: None,
            origin: Origin::Own,
        }
    }

    /// How the IDs are made.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Stops at 2^53 − 1, the highest number that JavaScript holds exactly.
    #[must_use]
    pub fn with_js_safe(self, js_safe: bool) -> Self {
        Self { js_safe, ..self }
    }

    /// Whether no ID can pass 2^53 − 1.
    pub fn is_js_safe(&self) -> bool {
        self.pattern.is_none() && self.last_id() <= Id::MAX_JS_SAFE
    }

    /// The highest ID that the namespace could ever issue. For a serial, a period's highest number.
    pub fn last_id(&self) -> Id {
        if self.pattern.is_some()
            && let Ok(pattern) = self.parsed_pattern()
        {
            return Id::from_granted(pattern.stride() - 1);
        }
        match &self.layout {
            Some(layout) => {
                let bits: u32 = layout.fields().iter().map(|field| field.bits()).sum();
                Id::from_granted((1 << bits.min(63)) - 1)
            }
            None if self.js_safe => Id::MAX_JS_SAFE,
            None => Id::MAX,
        }
    }

    /// How many numbers to skip when the store may have lost writes. No ID repeats if the lost
    /// writes reserved fewer. It can be changed later.
    ///
    /// For a Snowflake it counts single-use workers, or else fallback IDs. Other Snowflakes need none.
    #[must_use]
    pub fn with_failover_gap(self, gap: u64) -> Self {
        Self { failover_gap: Some(gap), ..self }
    }

    /// How many numbers are skipped when the store may have lost writes, if any need to be.
    pub fn failover_gap(&self) -> Option<u64> {
        self.failover_gap.or_else(|| (self.kind.spec().default_gap)(self))
    }

    /// Whether nothing keeps its workers from those of a generator whose IDs it seems to continue,
    /// which is the usual reason for an epoch other than Snowmint's own.
    pub(crate) fn may_meet_another_generator(&self) -> bool {
        let is_foreign = |layout: &Layout| layout.epoch_ms() != Layout::standard().epoch_ms();
        self.origin.is_own() && self.worker_range.is_none() && self.layout().is_some_and(is_foreign)
    }

    /// The gap, unless it was left at its default.
    pub(crate) fn stated_gap(&self) -> Option<u64> {
        self.failover_gap
    }

    pub(crate) fn with_stated_gap(self, failover_gap: Option<u64>) -> Self {
        Self { failover_gap, ..self }
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// Where the numbers come from.
    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Whether `option` applies to this kind.
    pub(crate) fn takes(&self, option: KindOption) -> bool {
        self.kind.spec().options.contains(&option)
    }

    /// Refuses what could never work, and spells out the defaults so that equal means the same.
    pub(crate) fn checked(self) -> Result<Self> {
        for (option, name, is_given) in [
            (KindOption::Layout, "layout", self.layout.is_some()),
            (KindOption::Fallback, "fallback", self.fallback),
            (KindOption::Once, "once", self.once),
            (KindOption::WorkerRange, "worker-range", self.worker_range.is_some()),
            (KindOption::Start, "start", self.start.is_some()),
            (KindOption::Step, "step", self.step.is_some()),
            (KindOption::MaxStep, "max-step", self.max_step.is_some()),
            (KindOption::Pattern, "pattern", self.pattern.is_some()),
            (KindOption::Zone, "zone", self.zone.is_some()),
        ] {
            if is_given && !self.takes(option) {
                refuse!(
                    InvalidInput,
                    "`{name}` does not apply to a {} namespace; leave it out, or choose another kind",
                    self.kind
                );
            }
        }
        self.check_gap()?;
        self.check_public()?;
        (self.kind.spec().complete)(self)
    }

    fn check_gap(&self) -> Result<()> {
        let Some(gap) = self.failover_gap else { return Ok(()) };
        if (self.kind.spec().default_gap)(self).is_none() {
            refuse!(
                InvalidInput,
                "`failover-gap` does not apply to a snowflake namespace without `once` or \
                 `fallback`, which is safe however much the store loses; leave it out"
            );
        }
        let last = self.last_id().as_u64();
        if !(1..=last).contains(&gap) {
            refuse!(InvalidInput, "failover-gap is {gap}; choose from 1 to {last}");
        }
        Ok(())
    }

    /// Whether the two differ only in their gap, their prefix and what their kind allows to change.
    pub(crate) fn may_be_altered_to(&self, new: &Self) -> bool {
        let fixed = |definition: &Self| {
            let mut fixed = definition.clone().with_stated_gap(None).with_stated_prefix(None);
            (definition.kind.spec().unset_changeable)(&mut fixed);
            fixed
        };
        fixed(self) == fixed(new)
    }

    /// The same, but an import may also have given it a new origin, and a counter to go with that.
    pub(crate) fn may_become(&self, new: &Self) -> bool {
        if self.origin == new.origin || self.origin.is_own() {
            return self.may_be_altered_to(new);
        }
        Self { origin: new.origin.clone(), start: new.start, ..self.clone() }.may_be_altered_to(new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_segments_steps_may_be_altered() {
        let (segment, snowflake) = (Definition::segment, Definition::snowflake);
        assert!(segment().may_be_altered_to(&segment().with_step(5).with_max_step(50)));
        for (old, new) in [
            (segment(), Definition::counter()),
            (segment(), segment().with_start(7)),
            (segment(), segment().with_js_safe(true)),
            (snowflake(), snowflake().with_layout("js".parse().unwrap())),
            (snowflake(), snowflake().with_fallback(true)),
            (snowflake(), snowflake().with_once(true)),
            (snowflake().with_worker_range(4..=7), snowflake()),
        ] {
            assert!(!old.may_be_altered_to(&new) && !old.may_become(&new), "{old} to {new}");
        }
    }

    #[test]
    fn import_may_move_the_origin_and_the_start_and_nothing_else() {
        let place = || "table leaf/leaf_alloc".to_owned();
        let row = Definition::segment().with_origin(Origin::SharedCounter { place: place() });
        let origin = Origin::Imported { place: place(), workers: None };
        let imported = Definition::segment().with_start(100_001).with_origin(origin);
        assert!(row.may_become(&imported) && !row.may_be_altered_to(&imported));
        assert!(!row.may_become(&imported.clone().with_js_safe(true)));
        assert!(!Definition::segment().may_become(&imported));
    }
}
