//! The choices that a node makes for a Snowflake namespace.
//!
//! Invariant: no choice here can make an ID repeat. They decide only how long a call waits, how far
//! an ID's time may be from the clock, and how much is reserved ahead.

use std::str::FromStr;

use crate::{Error, Layout, Result, refuse, rules::SECOND_US};

/// What a call does when the current tick has no ID left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnExhaustion {
    /// Start the next tick early, by up to `max-borrow`, and after that wait.
    Borrow,
    /// Sleep until the next tick.
    Wait,
    /// Busy-wait until the next tick. Async calls sleep instead.
    Spin,
    /// Refuse.
    Error,
}

/// What a node does when its clock is more than `max-lead` behind the IDs that it has issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnRollback {
    /// Move to a worker whose history lies behind the new time. A pinned worker waits instead.
    Rebind,
    /// Wait if the clock will be back within `max-wait`, and otherwise refuse at once.
    Wait,
    /// Refuse.
    Reject,
    /// Issue from the namespace's fallback counter.
    Segment,
}

/// Where the sequence starts in a new tick. After a full tick it is always 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SequenceStart {
    /// Anywhere in the lowest quarter of the range, which keeps `id % N` even.
    Random,
    /// Anywhere below this number.
    RandomBelow(u64),
    /// Where the last tick left off.
    Carry,
    /// At 0.
    Zero,
}

fn choose<T: Copy>(text: &str, choices: &[(&str, T)], others: &str) -> Result<T> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
        Some(&(_, choice)) => Ok(choice),
        None => {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            refuse!(InvalidInput, "{text:?} is not one of {}{others}", names.join(", "))
        }
    }
}

impl FromStr for OnExhaustion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use OnExhaustion::{Borrow, Error, Spin, Wait};
        choose(text, &[("borrow", Borrow), ("wait", Wait), ("spin", Spin), ("error", Error)], "")
    }
}

impl FromStr for OnRollback {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use OnRollback::{Rebind, Reject, Segment, Wait};
        let choices =
            [("rebind", Rebind), ("wait", Wait), ("reject", Reject), ("segment", Segment)];
        choose(text, &choices, "")
    }
}

impl FromStr for SequenceStart {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use SequenceStart::{Carry, Random, RandomBelow, Zero};
        match text.trim().to_ascii_lowercase().strip_prefix("random:").map(str::parse) {
            Some(Ok(bound @ 1..)) => Ok(RandomBelow(bound)),
            _ => {
                let choices = [("random", Random), ("carry", Carry), ("zero", Zero)];
                choose(text, &choices, ", or random:N with N from 1")
            }
        }
    }
}

/// A node's settings for one Snowflake namespace, with every default filled in.
#[derive(Clone, Debug)]
pub struct Policy {
    pub worker_count: u64,
    pub reserve_us: i64,
    pub on_exhaustion: OnExhaustion,
    pub max_borrow_us: i64,
    pub max_lead_us: i64,
    pub on_rollback: OnRollback,
    pub sequence_start: SequenceStart,
    /// How many IDs are prepared ahead. 0 is the plain mode.
    pub cache: u64,
    /// The cache is topped up when it holds no more than this.
    pub cache_refill_at: u64,
    pub cache_max_age_us: i64,
}

impl Policy {
    /// How far load may move ID time beyond elapsed time.
    pub fn borrow_us(&self, layout: &Layout) -> i64 {
        let wanted_us = match self.on_exhaustion {
            _ if self.cache > 0 => self.max_borrow_us.min(self.cache_max_age_us),
            OnExhaustion::Borrow => self.max_borrow_us,
            _ => return 0,
        };
        // Less than a tick would not be enough to start the next one whenever this one is full.
        wanted_us.max(layout.tick_us())
    }

    /// Whether a call may wait for the next tick when this one has no ID left.
    pub fn waits_when_full(&self) -> bool {
        self.on_exhaustion != OnExhaustion::Error || self.cache > 0
    }

    /// A new tick's sequence starts below this, unless it carries on from the last tick's.
    pub(super) fn first_sequence_bound(&self, layout: &Layout) -> Option<u64> {
        let bound = match self.sequence_start {
            SequenceStart::Random => layout.ids_per_tick() / 4,
            SequenceStart::RandomBelow(bound) => bound.min(layout.ids_per_tick()),
            SequenceStart::Carry => return None,
            SequenceStart::Zero => 0,
        };
        Some(bound.max(1))
    }

    /// How many IDs the ticks that start within `span_us` hold.
    pub fn ids_within(&self, layout: &Layout, span_us: i64) -> u64 {
        let ticks = (span_us / layout.tick_us()) as u64;
        ticks.saturating_mul(layout.ids_per_tick()).saturating_mul(self.worker_count)
    }

    /// How far ahead a grant reaches. A node that crashes leaves its slot reserved that far, so
    /// this starts small and grows with uptime: a crash loop then ties up few slots.
    pub(super) fn window_us(&self, uptime_us: i64) -> i64 {
        uptime_us.saturating_mul(10).max(10 * SECOND_US).min(self.reserve_us)
    }
}
