//! The Snowflake kind: time, worker and sequence, packed by a layout. None of its options may change.

use std::ops::RangeInclusive;

use super::{Definition, Kind, KindOption, Spec};
use crate::{Decoded, Layout, Result, error, refuse};

pub(super) const SPEC: Spec = Spec {
    name: "snowflake",
    options: &[KindOption::Layout, KindOption::Fallback, KindOption::Once, KindOption::WorkerRange],
    unset_changeable: |_| {},
    complete,
    default_gap,
};

impl Definition {
    /// Snowflake IDs in the `standard` layout.
    pub fn snowflake() -> Self {
        Self::new(Kind::Snowflake)
    }

    /// Snowflake: uses another layout. It can never be changed afterwards.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Snowflake: sets the highest worker aside, for IDs that are issued while the clock is wrong.
    #[must_use]
    pub fn with_fallback(self, fallback: bool) -> Self {
        Self { fallback, ..self }
    }

    /// Snowflake: never uses a worker number twice.
    #[must_use]
    pub fn with_once(self, once: bool) -> Self {
        Self { once, ..self }
    }

    /// Snowflake: keeps every node to these workers, and so leaves the rest to another generator.
    /// It can never be changed afterwards.
    ///
    /// Where a layout has several worker fields, they are read as one number. In `twitter`,
    /// `512..=1023` is datacenters 16 to 31.
    #[must_use]
    pub fn with_worker_range(self, workers: RangeInclusive<u64>) -> Self {
        Self { worker_range: Some(workers.into_inner()), ..self }
    }

    /// The only workers that its IDs may carry, if it was created with such a range.
    pub fn worker_range(&self) -> Option<RangeInclusive<u64>> {
        self.worker_range.map(|(first, last)| first..=last)
    }

    /// The workers that nodes may claim: those of the range or the layout, but for the fallback's.
    pub(crate) fn claimable_workers(&self, layout: &Layout) -> RangeInclusive<u64> {
        let (first, last) = self.worker_range.unwrap_or((0, layout.workers() - 1));
        first..=last.saturating_sub(u64::from(self.fallback))
    }

    /// The layout of a Snowflake namespace.
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// Whether the highest worker is set aside for fallback IDs.
    pub fn has_fallback(&self) -> bool {
        self.fallback
    }

    /// Whether each worker number is used only once.
    pub fn is_once(&self) -> bool {
        self.once
    }

    /// Splits an ID of this namespace into its fields, unless its IDs are plain numbers.
    pub fn decode(&self, id: impl Into<u64>) -> Option<Decoded<'_>> {
        let value = id.into();
        Some(self.layout()?.decode(value).with_fallback(self.is_fallback_id(value)))
    }

    /// The layout of namespace `name`, or a refusal if its IDs are plain numbers.
    pub(crate) fn layout_of(&self, name: &str) -> Result<&Layout> {
        self.layout().ok_or_else(|| {
            error!(
                InvalidInput,
                "`{name}` is a {} namespace, so its IDs hold no time or worker; only a snowflake \
                 namespace's do",
                self.kind()
            )
        })
    }

    /// Whether `id` was issued by the fallback, and so holds a count rather than a time.
    pub(crate) fn is_fallback_id(&self, id: impl Into<u64>) -> bool {
        let is_highest = |layout: &Layout| layout.decode(id).worker() == layout.workers() - 1;
        self.fallback && self.layout.as_ref().is_some_and(is_highest)
    }
}

/// A recovery's floor already keeps a worker that comes again from repeating an ID, so few are
/// skipped, and a small pool is not used up by fail-overs.
fn default_gap(definition: &Definition) -> Option<u64> {
    let layout = definition.layout.as_ref()?;
    if definition.once {
        let (first, last) = definition.worker_range.unwrap_or((0, layout.workers() - 1));
        return Some(last.saturating_sub(first) / 1000 + 1);
    }
    definition.fallback.then(|| layout.default_fallback_gap())
}

impl Layout {
    /// Ten of the fallback's largest ranges, and at most a thousandth of all its IDs.
    pub(crate) fn default_fallback_gap(&self) -> u64 {
        (self.ticks() * self.ids_per_tick()).div_ceil(1000).min(1_000_000_000)
    }
}

fn complete(definition: Definition) -> Result<Definition> {
    let Definition { fallback, once, js_safe, ref origin, .. } = definition;
    let layout = definition.layout.clone().unwrap_or_default();
    if !origin.is_own() && (fallback || once || layout.worker_fields().count() != 1) {
        refuse!(
            InvalidInput,
            "a namespace with {origin} needs a layout with one worker field, and can have neither \
             fallback nor once"
        );
    }
    if fallback && layout.workers() < 2 {
        refuse!(
            InvalidInput,
            "fallback sets one worker aside, and layout `{layout}` has only one; choose a layout \
             with worker bits"
        );
    }
    check_worker_range(&definition, &layout)?;
    if js_safe && !definition.is_js_safe() {
        refuse!(
            InvalidInput,
            "layout `{layout}` passes 2^53 - 1, so it is not js-safe; choose layout `js`, or \
             another of at most 53 bits"
        );
    }
    // The layout alone decides it, so asking for it must not make two equal definitions differ.
    Ok(Definition { js_safe: false, ..definition })
}

fn check_worker_range(definition: &Definition, layout: &Layout) -> Result<()> {
    let Some((first, last)) = definition.worker_range else { return Ok(()) };
    let highest = layout.workers() - 1;
    if first > last || last > highest {
        refuse!(
            InvalidInput,
            "worker-range {first}-{last} does not fit layout `{layout}`; choose a first and a last \
             worker from 0 to {highest}, in that order"
        );
    }
    if let Some(place) = definition.origin.place() {
        refuse!(
            InvalidInput,
            "{place} chooses this namespace's workers, so it could not keep to worker-range; leave \
             out worker-range or worker-source"
        );
    }
    if definition.fallback && (last < highest || first == last) {
        refuse!(
            InvalidInput,
            "the fallback's IDs carry worker {highest}, and nodes need another, so worker-range \
             {first}-{last} cannot be used; choose several workers that end at {highest}, or leave \
             out fallback"
        );
    }
    Ok(())
}
