//! From the options that a user gives, as flags or in a request, to a definition.

use std::{ops::RangeInclusive, time::Duration};

use crate::{Definition, Id, Kind, Layout, Result, error};

/// As flags and files name them.
pub const OPTIONS: [&str; 15] = [
    "kind",
    "layout",
    "tick",
    "epoch",
    "fallback",
    "once",
    "worker-range",
    "start",
    "step",
    "max-step",
    "pattern",
    "zone",
    "failover-gap",
    "public",
    "js-safe",
];

/// A layout, and what replaces its own tick and epoch.
#[derive(Clone, Default)]
pub struct LayoutOptions {
    pub layout: Option<Layout>,
    pub tick: Option<Duration>,
    pub epoch_ms: Option<i64>,
}

#[derive(Clone)]
pub struct Creation {
    pub kind: Kind,
    pub layout: LayoutOptions,
    pub fallback: bool,
    pub once: bool,
    pub worker_range: Option<RangeInclusive<u64>>,
    pub start: Option<u64>,
    pub step: Option<u64>,
    pub max_step: Option<u64>,
    pub pattern: Option<String>,
    pub zone: Option<String>,
    pub js_safe: bool,
    pub failover_gap: Option<u64>,
    pub public: Option<String>,
}

impl LayoutOptions {
    /// The layout that the options describe, if any of them was given.
    pub fn given(self) -> Result<Option<Layout>> {
        let mut layout = self.layout;
        if let Some(tick) = self.tick {
            layout = Some(layout.unwrap_or_default().with_tick(tick)?);
        }
        if let Some(epoch_ms) = self.epoch_ms {
            layout = Some(layout.unwrap_or_default().with_epoch_ms(epoch_ms)?);
        }
        Ok(layout)
    }
}

impl Default for Creation {
    fn default() -> Self {
        Self {
            kind: Kind::Snowflake,
            layout: LayoutOptions::default(),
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
            public: None,
        }
    }
}

impl Creation {
    /// A js-safe Snowflake namespace gets the layout `js`, unless another is named.
    pub fn definition(mut self) -> Result<Definition> {
        if self.js_safe && self.kind == Kind::Snowflake {
            self.layout.layout.get_or_insert("js".parse()?);
        }
        let mut definition = Definition::new(self.kind)
            .with_fallback(self.fallback)
            .with_once(self.once)
            .with_js_safe(self.js_safe)
            .with_stated_prefix(self.public)
            .with_stated_gap(self.failover_gap);
        definition = self.layout.given()?.into_iter().fold(definition, Definition::with_layout);
        definition = self.worker_range.into_iter().fold(definition, Definition::with_worker_range);
        definition = self.pattern.as_deref().into_iter().fold(definition, Definition::with_pattern);
        definition = self.zone.as_deref().into_iter().fold(definition, Definition::with_zone);
        definition = self.start.into_iter().fold(definition, Definition::with_start);
        definition = self.step.into_iter().fold(definition, Definition::with_step);
        self.max_step.into_iter().fold(definition, Definition::with_max_step).checked()
    }
}

pub fn parse_number(text: &str) -> Result<u64> {
    text.parse()
        .map_err(|_| error!(InvalidInput, "give a whole number up to {}, in digits", Id::MAX))
}

/// Reads `512-1023`, or one worker alone. `..` is refused, since it may or may not include its end.
pub fn parse_workers(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let ends = first.trim().parse::<u64>().ok().zip(last.trim().parse().ok());
    ends.map(|(first, last)| first..=last).filter(|range| !range.is_empty()).ok_or_else(|| {
        error!(
            InvalidInput,
            "{text:?} is not a range of workers; write the first and the last, as in 512-1023"
        )
    })
}
