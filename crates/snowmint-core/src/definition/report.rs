//! A definition as people and programs are shown it: only the options of its kind, with their
//! defaults spelt out.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Definition, Kind, KindOption};
use crate::{Layout, Result};

/// The kind, and those options that belong to it.
#[derive(Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
pub(crate) struct Report {
    kind: Kind,
    /// The layout's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<String>))]
    preset: Option<Option<&'static str>>,
    /// The fields, such as `time:41,worker:10,sequence:12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tick_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    epoch_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    once: Option<bool>,
    /// The first and last worker that its IDs may carry, such as `512-1023`.
    #[serde(skip_serializing_if = "Option::is_none")]
    worker_range: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_step: Option<u64>,
    /// A serial's text, such as `SO-{scope}-{yyyy}{MM}{dd}-{n:6}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<String>,
    /// The time zone of a serial's dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
    /// How many numbers a recovery skips, in decimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    failover_gap: Option<String>,
    /// What its public IDs start with.
    #[serde(skip_serializing_if = "Option::is_none")]
    public: Option<String>,
    /// Whether no ID can pass 2^53 - 1.
    js_safe: bool,
    /// In words, the other system that it shares its numbers with, or was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
}

impl Report {
    fn of(definition: &Definition) -> Self {
        let (layout, origin) = (definition.layout(), definition.origin());
        let takes = |option| definition.takes(option);
        Self {
            kind: definition.kind,
            preset: layout.map(Layout::preset_name),
            layout: layout.map(Layout::field_list),
            tick_ms: layout.map(|layout| layout.tick().as_millis() as u64),
            epoch_ms: layout.map(Layout::epoch_ms),
            fallback: takes(KindOption::Fallback).then_some(definition.fallback),
            once: takes(KindOption::Once).then_some(definition.once),
            worker_range: definition.worker_range.map(|(first, last)| format!("{first}-{last}")),
            start: takes(KindOption::Start).then(|| definition.start().to_string()),
            step: definition.step_in_use(),
            pattern: definition.pattern.clone(),
            zone: definition.zone().map(str::to_owned),
            max_step: takes(KindOption::MaxStep).then(|| definition.max_step()),
            failover_gap: definition.failover_gap().map(|gap| gap.to_string()),
            public: definition.public_prefix.clone(),
            js_safe: definition.is_js_safe(),
            origin: (!origin.is_own()).then(|| origin.to_string()),
        }
    }
}

impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Report::of(self).serialize(serializer)
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { kind, worker_range, start, step, max_step, origin, .. } = Report::of(self);
        let flag = |name: &str, is_set: bool| is_set.then(|| name.to_owned());
        let options = [
            self.layout().map(|layout| format!("layout {layout}")),
            self.pattern().map(|pattern| format!("pattern {pattern}")),
            self.zone().map(|zone| format!("zone {zone}")),
            worker_range.map(|workers| format!("worker-range {workers}")),
            start.map(|start| format!("start {start}")),
            step.map(|step| format!("step {step}")),
            max_step.map(|max_step| format!("max-step {max_step}")),
            self.failover_gap.map(|gap| format!("failover-gap {gap}")),
            self.public_prefix().map(|prefix| format!("public {prefix}")),
            origin,
            flag("fallback", self.fallback),
            flag("once", self.once),
            flag("js-safe", self.js_safe),
        ];
        write!(f, "{kind}")?;
        options.into_iter().flatten().try_for_each(|option| write!(f, ", {option}"))
    }
}
