//! What came of one seed, and of many.

use std::{collections::BTreeMap, fmt, time::Duration};

use snowmint::Id;

use crate::{Branches, Promise, Violation};

/// A run of many seeds that misses one of these has not tested what it claims to.
pub const RARE_BRANCHES: &[&str] = &[
    // Events.
    "clock-stepped-back",
    "clock-jump-held",
    "clock-jump-followed",
    "clock-skew",
    "masked",
    "paused",
    "resumed",
    "rebound",
    "fallback-started",
    "fallback-ended",
    "slot-lost",
    "store-failing",
    "store-recovered",
    "near-end",
    "new-generation",
    // Refusals.
    "clock-behind",
    "exhausted",
    "store-unavailable",
    "worker-unavailable",
    "would-block",
    // Seen at the store.
    "claim-from-a-silent-holder",
    "slot-write-lost-a-race",
    "write-over-an-unconfirmed-one",
    "late-slot-write-landed",
    "late-slot-write-refused",
    "release",
    "release-of-a-claim-that-never-landed",
    "range-abandoned",
    "fail-over",
    "recovery-lost",
    "late-request-reached-the-old-server",
    // Seen by callers.
    "ids-stepped-back",
    "fallback-id",
    "id-without-the-store",
    "id-above-a-floor",
    "call-cancelled",
    "recovery-waited-for-a-stated-reason",
    "recovery-waited-for-a-jump-to-last",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub violations: Vec<Violation>,
    pub branches: Branches,
    pub ids: u64,
    pub faults: u64,
    /// The longest wait for an ID after healing, among nodes with no reason to refuse.
    pub slowest_recovery: Duration,
    /// Of every ID and its moment, to show that a replay is exact.
    pub digest: u64,
    pub lines: Vec<String>,
}

impl Outcome {
    pub(super) fn count(&mut self, ids: &[Id], at: Duration) {
        self.ids += ids.len() as u64;
        for value in ids.iter().map(|id| id.as_u64()).chain([at.as_micros() as u64]) {
            self.digest = (self.digest ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        }
    }
}

#[derive(Debug, Default)]
pub struct Summary {
    /// The branches that some seed must reach.
    pub rare: &'static [&'static str],
    pub seeds: u64,
    pub ids: u64,
    pub faults: u64,
    pub slowest_recovery: Duration,
    /// In how many seeds each branch was reached.
    pub branches: Branches,
    /// For each broken promise, the seeds that broke it and what each saw first.
    pub failures: BTreeMap<Promise, Vec<(u64, String)>>,
    pub panics: Vec<u64>,
}

impl Summary {
    pub(super) fn add(&mut self, seed: u64, outcome: Outcome) {
        self.seeds += 1;
        self.ids += outcome.ids;
        self.faults += outcome.faults;
        self.slowest_recovery = self.slowest_recovery.max(outcome.slowest_recovery);
        for branch in outcome.branches.into_keys() {
            *self.branches.entry(branch).or_default() += 1;
        }
        for Violation { promise, seen } in outcome.violations {
            let seeds = self.failures.entry(promise).or_default();
            if seeds.last().is_none_or(|&(last, _)| last != seed) {
                seeds.push((seed, seen));
            }
        }
    }

    pub fn unreached(&self) -> impl Iterator<Item = &'static str> {
        self.rare.iter().copied().filter(|branch| !self.branches.contains_key(branch))
    }

    pub fn has_passed(&self) -> bool {
        self.failures.is_empty() && self.panics.is_empty() && self.unreached().next().is_none()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>9}  rare branch", "seeds")?;
        for branch in self.rare {
            writeln!(f, "{:>9}  {branch}", self.branches.get(branch).unwrap_or(&0))?;
        }
        let Self { seeds, ids, faults, slowest_recovery, .. } = self;
        writeln!(
            f,
            "{seeds} seeds, {faults} faults, {ids} IDs; the slowest recovery took {} ms",
            slowest_recovery.as_millis()
        )?;
        for (promise, failures) in &self.failures {
            writeln!(f, "FAILED {promise:?} in {} seeds", failures.len())?;
            for (seed, seen) in failures.iter().take(20) {
                writeln!(f, "  seed {seed}: {seen}")?;
            }
        }
        self.panics
            .iter()
            .try_for_each(|seed| writeln!(f, "FAILED with a panic in seed {seed}"))?;
        self.unreached().try_for_each(|branch| writeln!(f, "FAILED to reach {branch}"))
    }
}
