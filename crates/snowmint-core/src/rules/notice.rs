//! What the rules have to tell an operator.
//!
//! Invariant: each kind of event has one name, which is the same in logs, metrics and stored
//! heartbeats. It never changes, because operators' alerts match on it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What sort of thing happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// The wall clock stepped back, or stands still.
    ClockSteppedBack,
    /// The wall clock jumped forward, and IDs do not follow it yet.
    ClockJumpHeld,
    /// IDs followed the wall clock forward.
    ClockJumpFollowed,
    /// The wall clock is further from the store's than `max-skew`.
    ClockSkew,
    /// The clock is behind the IDs, within `max-lead`, and they go on rising.
    Masked,
    /// The clock is behind the IDs, past `max-lead`, and callers wait or are refused.
    Paused,
    /// IDs are issued again after a pause.
    Resumed,
    /// The node moved to another worker, and IDs stepped back once.
    Rebound,
    /// IDs now come from the fallback counter.
    FallbackStarted,
    /// IDs come from the clock again.
    FallbackEnded,
    /// Another node took a slot that this one held.
    SlotLost,
    /// The store stopped answering, or refuses.
    StoreFailing,
    /// The store answers again.
    StoreRecovered,
    /// The store has lost writes that it confirmed.
    StoreWentBack,
    /// A namespace is near its last tick or its last single-use worker.
    NearEnd,
    /// The store may have lost writes, and all that it could have granted is skipped.
    NewGeneration,
    /// The database may have lost writes, and the store's policy is to trust it, or to refuse.
    LineageChanged,
    /// A recovery skipped less than this node had been granted, so duplicates are possible.
    GapTooSmall,
}

impl EventKind {
    /// Every kind, so that a metric can exist before its first event.
    pub(crate) fn all() -> &'static [Self] {
        &[
            Self::ClockSteppedBack,
            Self::ClockJumpHeld,
            Self::ClockJumpFollowed,
            Self::ClockSkew,
            Self::Masked,
            Self::Paused,
            Self::Resumed,
            Self::Rebound,
            Self::FallbackStarted,
            Self::FallbackEnded,
            Self::SlotLost,
            Self::StoreFailing,
            Self::StoreRecovered,
            Self::StoreWentBack,
            Self::NearEnd,
            Self::NewGeneration,
            Self::LineageChanged,
            Self::GapTooSmall,
        ]
    }

    /// The stable name of this kind in logs and metrics, such as `clock-stepped-back`.
    pub const fn code(self) -> &'static str {
        match self {
            Self::ClockSteppedBack => "clock-stepped-back",
            Self::ClockJumpHeld => "clock-jump-held",
            Self::ClockJumpFollowed => "clock-jump-followed",
            Self::ClockSkew => "clock-skew",
            Self::Masked => "masked",
            Self::Paused => "paused",
            Self::Resumed => "resumed",
            Self::Rebound => "rebound",
            Self::FallbackStarted => "fallback-started",
            Self::FallbackEnded => "fallback-ended",
            Self::SlotLost => "slot-lost",
            Self::StoreFailing => "store-failing",
            Self::StoreRecovered => "store-recovered",
            Self::StoreWentBack => "store-went-back",
            Self::NearEnd => "near-end",
            Self::NewGeneration => "new-generation",
            Self::LineageChanged => "lineage-changed",
            Self::GapTooSmall => "gap-too-small",
        }
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

/// An event, before it is given a time and a namespace.
#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: EventKind,
    pub size_us: Option<i64>,
    pub message: String,
}

impl Notice {
    pub fn new(kind: EventKind, message: impl Into<String>) -> Self {
        Self { kind, size_us: None, message: message.into() }
    }

    pub(super) fn sized(kind: EventKind, size_us: i64, message: String) -> Self {
        Self { kind, size_us: Some(size_us), message }
    }
}
