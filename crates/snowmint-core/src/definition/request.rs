//! The options of a creation as JSON, in which the server and other languages' packages get them.

use serde::Deserialize;

use super::creation;
use crate::{
    Definition, Id, Kind, Result,
    time::{parse_duration, parse_time},
};

/// The options of `snowmint create`. Each is refused if it does not belong to the kind.
#[derive(Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Creation {
    /// `snowflake` unless given.
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<Kind>))]
    kind: Option<String>,
    /// Snowflake: a preset's name, or fields such as `time:41,worker:10,sequence:12`.
    layout: Option<String>,
    /// Snowflake: the length of a tick, such as `10ms`.
    tick: Option<String>,
    /// Snowflake: the start of tick 0, such as `2026-01-01`. Without a zone it is UTC.
    epoch: Option<String>,
    /// Snowflake: sets the highest worker aside, for IDs issued while the clock is wrong.
    #[serde(default)]
    fallback: bool,
    /// Snowflake: never uses a worker number twice.
    #[serde(default)]
    once: bool,
    /// Snowflake: the first and last worker that nodes may use, such as `512-1023`.
    worker_range: Option<String>,
    /// Segment and counter: the first ID.
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<IdOrNumber>))]
    start: Option<Id>,
    /// Segment: the smallest range that a node reserves.
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<u64>))]
    step: Option<Id>,
    /// Segment: the largest range that a node reserves ahead of demand.
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<u64>))]
    max_step: Option<Id>,
    /// Serial: its text, such as `SO-{scope}-{yyyy}{MM}{dd}-{n:6}`. With `step`, nodes hold ranges.
    pattern: Option<String>,
    /// Serial: the IANA time zone of its dates. It is UTC unless given.
    zone: Option<String>,
    /// Stops at 2^53 - 1, the highest number that JavaScript holds exactly.
    #[serde(default)]
    js_safe: bool,
    /// How many numbers to skip when the store may have lost writes. A Snowflake namespace has one
    /// only with `once` or `fallback`.
    #[cfg_attr(feature = "__openapi", schema(value_type = Option<IdOrNumber>))]
    failover_gap: Option<Id>,
    /// Gives each ID a public form that starts with this, such as `ord`. It can never be changed.
    public: Option<String>,
}

impl Creation {
    pub fn definition(self) -> Result<Definition> {
        let kind = self.kind.map_or(Ok(Kind::Snowflake), |kind| kind.parse())?;
        let layout = creation::LayoutOptions {
            layout: self.layout.as_deref().map(str::parse).transpose()?,
            tick: self.tick.as_deref().map(parse_duration).transpose()?,
            epoch_ms: self.epoch.as_deref().map(parse_time).transpose()?,
        };
        let Self { fallback, once, js_safe, .. } = self;
        let [start, step, max_step, failover_gap] =
            [self.start, self.step, self.max_step, self.failover_gap].map(|it| it.map(Id::as_u64));
        creation::Creation {
            kind,
            layout,
            fallback,
            once,
            worker_range: self.worker_range.as_deref().map(creation::parse_workers).transpose()?,
            start,
            step,
            max_step,
            pattern: self.pattern,
            zone: self.zone,
            js_safe,
            failover_gap,
            public: self.public,
        }
        .definition()
    }
}

/// Digits in a string. A number is accepted too, but JavaScript rounds those above 2^53.
#[cfg(feature = "__openapi")]
#[derive(utoipa::ToSchema)]
#[serde(untagged)]
pub enum IdOrNumber {
    Id(String),
    Number(u64),
}
