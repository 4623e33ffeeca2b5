//! The serial kind: texts with a number that starts again in each period, for each scope. Its step
//! may change, but not whether it has one, since callers rely on a strict serial's order.

use super::{Definition, Kind, KindOption, Spec};
use crate::{
    Result, SerialParts,
    calendar::Calendar,
    codec::pattern::{Pattern, Unit},
    error, refuse,
};

const DEFAULT_ZONE: &str = "UTC";
/// With no date, what a recovery skips is gone for good, so it skips no more than a counter's.
const MOST_SKIPPED_FOR_GOOD: u64 = 1_000_000;
const STEPS_IN_GAP: u64 = 1000;

pub(super) const SPEC: Spec = Spec {
    name: "serial",
    options: &[KindOption::Pattern, KindOption::Zone, KindOption::Step],
    unset_changeable: |definition| definition.step = definition.step.map(|_| 1),
    complete,
    default_gap,
};

impl Definition {
    /// Texts for people, such as `SO-{scope}-{yyyy}{MM}{dd}-{n:6}`. Draw them with `Mint::serials`.
    ///
    /// The fields are `{yyyy}`, `{yy}`, `{MM}`, `{dd}`, `{HH}`, `{scope}` and `{n:DIGITS}`. In each
    /// scope, `n` starts again at 1 when the finest date field changes. The numbers rise strictly
    /// across all nodes, unless [`with_step`](Self::with_step) lets each hold a range.
    pub fn serial(pattern: &str) -> Self {
        Self::new(Kind::Serial).with_pattern(pattern)
    }

    pub(crate) fn with_pattern(self, pattern: &str) -> Self {
        Self { pattern: Some(pattern.to_owned()), ..self }
    }

    /// Serial: the IANA time zone of its dates, such as `Asia/Shanghai`. It is UTC unless given.
    #[must_use]
    pub fn with_zone(self, zone: &str) -> Self {
        Self { zone: Some(zone.to_owned()), ..self }
    }

    /// Serial: its pattern.
    pub fn pattern(&self) -> Option<&str> {
        self.pattern.as_deref()
    }

    /// Serial: the time zone of its dates.
    pub fn zone(&self) -> Option<&str> {
        self.pattern.as_ref().map(|_| self.zone.as_deref().unwrap_or(DEFAULT_ZONE))
    }

    /// Serial: takes one of its texts apart.
    pub fn decode_serial(&self, text: &str) -> Result<SerialParts> {
        let pattern = self.parsed_pattern()?;
        pattern.read(text.trim()).map(|(scope, position)| pattern.parts_of(scope, position))
    }

    pub(crate) fn parsed_pattern(&self) -> Result<Pattern> {
        let missing = || match self.kind {
            Kind::Serial => error!(
                InvalidInput,
                "a serial namespace needs a pattern, such as SO-{{yyyy}}{{MM}}{{dd}}-{{n:6}}"
            ),
            kind => error!(InvalidInput, "a {kind} namespace has IDs, and no serial numbers"),
        };
        self.pattern().ok_or_else(missing)?.parse()
    }

    /// The pattern and the zone, ready for use. It is refused for any other kind.
    pub(crate) fn calendar(&self) -> Result<Calendar> {
        Calendar::new(self.parsed_pattern()?, self.zone().unwrap_or(DEFAULT_ZONE))
    }

    /// The step, unless the kind has none or the serial is strict.
    pub(crate) fn step_in_use(&self) -> Option<u64> {
        match self.kind {
            Kind::Serial => self.step,
            _ => self.takes(KindOption::Step).then(|| self.step()),
        }
    }
}

fn default_gap(definition: &Definition) -> Option<u64> {
    let Ok(pattern) = definition.parsed_pattern() else { return Some(1) };
    let for_good =
        MOST_SKIPPED_FOR_GOOD.max(definition.step.unwrap_or(0).saturating_mul(STEPS_IN_GAP));
    Some((pattern.stride() / 10).min(if pattern.unit() == Unit::Never {
        for_good
    } else {
        u64::MAX
    }))
}

fn complete(definition: Definition) -> Result<Definition> {
    let calendar = definition.calendar()?;
    let last = calendar.pattern.stride() - 1;
    if let Some(step) = definition.step.filter(|step| !(1..=last).contains(step)) {
        refuse!(
            InvalidInput,
            "step {step} does not fit the pattern's {{n}}; choose from 1 to {last}"
        );
    }
    if definition.js_safe {
        refuse!(
            InvalidInput,
            "`js-safe` does not apply to a serial namespace, whose numbers are text; leave it out"
        );
    }
    if calendar.pattern.unit() == Unit::Never && calendar.zone_name() != DEFAULT_ZONE {
        refuse!(
            InvalidInput,
            "the pattern has no date, so `zone` would have no effect; leave it out"
        );
    }
    Ok(definition.with_zone(calendar.zone_name()))
}
