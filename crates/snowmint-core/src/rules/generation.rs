//! When a store counts as having lost writes, and what follows a generation.
//!
//! Invariant: a node reserves only in a generation that is on the server's own lineage, and that is
//! its last one or makes up for it. Anything else starts a new generation, in which all that the
//! earlier ones could have granted counts as granted.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, refuse};

/// A node that has missed more generations than this starts one more, which costs only a gap.
const MAX_ANCESTORS: usize = 64;
/// A namespace that is created this soon after a recovery may be one whose creation was lost.
const RECENT_MS: i64 = 3_600_000;
/// For this long after a recovery, the server that was left may still be taking writes.
const OVERLAP_MS: i64 = 30_000;

/// What a store's nodes do when its database may have lost writes, as after a fail-over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub enum FailoverPolicy {
    /// Skip all that may have been granted, and go on.
    #[default]
    Skip,
    /// Grant nothing new until someone runs `recover`.
    Refuse,
    /// Only note it. This is safe with synchronous replication alone.
    Trust,
}

impl fmt::Display for FailoverPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skip => "skip",
            Self::Refuse => "refuse",
            Self::Trust => "trust",
        })
    }
}

impl FromStr for FailoverPolicy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |policy: &Self| policy.to_string().eq_ignore_ascii_case(text.trim());
        match [Self::Skip, Self::Refuse, Self::Trust].into_iter().find(is_named) {
            Some(policy) => Ok(policy),
            None => refuse!(InvalidInput, "{text:?} is not a policy; choose skip, refuse or trust"),
        }
    }
}

/// A span of a store's history in which it lost nothing. It is stored as it is here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generation {
    /// Random, since a number can come again after a loss. It is first, where a store can check it.
    pub token: String,
    pub number: u64,
    /// What the server said of itself, unless it cannot tell.
    pub lineage: Option<String>,
    /// PostgreSQL's count of promotions, and otherwise 0.
    pub timeline: u64,
    /// By the store's clock.
    pub started_ms: i64,
    /// How many gaps a counter that is as old as the store must have skipped.
    pub gaps: u64,
    /// How many of those came in recoveries that each followed the last within an hour.
    pub recent_gaps: u64,
    pub policy: FailoverPolicy,
    /// Why it began, for people.
    pub cause: String,
    /// The tokens of the generations that it makes up for, the latest last.
    pub ancestors: Vec<String>,
}

/// What a node sees when it looks at the store.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub stored: Option<&'a Generation>,
    /// The last one that the node reserved in.
    pub own: Option<&'a Generation>,
    pub lineage: Option<&'a str>,
    pub timeline: u64,
    /// A write that was confirmed in `own`, and that the node has since found missing.
    pub loss: Option<&'a str>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Reserve in the stored generation.
    Adopt,
    /// The store has never had one. Start the first, and skip nothing.
    Begin,
    /// Record the server's lineage in the stored generation.
    Note,
    /// Start a successor, for this reason.
    Recover(String),
    /// Reserve nothing until an operator has started a successor.
    Refuse,
    /// Reserve nothing, since the store relies on a lineage that this node is not told.
    NoLineage,
}

impl Sighting<'_> {
    pub fn verdict(&self) -> Verdict {
        let Some(stored) = self.stored else {
            let lost = |own: &Generation| format!("the store lost generation {}", own.number);
            return self.own.map_or(Verdict::Begin, |own| Verdict::Recover(lost(own)));
        };
        let is_own = self.own.is_some_and(|own| own.token == stored.token);
        // It may be a copy on a server that cannot tell, and a later loss would pass unnoticed.
        if self.lineage.is_none()
            && stored.lineage.is_some()
            && stored.policy != FailoverPolicy::Trust
        {
            return Verdict::NoLineage;
        }
        let is_moved = self.lineage.is_some() && stored.lineage.as_deref() != self.lineage;
        // A server that has only now learnt to tell its lineage need not be another.
        let is_suspect = is_moved && stored.lineage.is_some();
        if is_suspect && stored.policy == FailoverPolicy::Refuse {
            return Verdict::Refuse;
        }
        match (self.own, self.loss) {
            (Some(own), _) if !is_own && !stored.makes_up_for(own) => {
                Verdict::Recover(format!("the store lost generation {}", own.number))
            }
            _ if is_suspect && stored.policy == FailoverPolicy::Skip => {
                Verdict::Recover("the database was failed over, restored or copied".to_owned())
            }
            (_, Some(loss)) if is_own => Verdict::Recover(loss.to_owned()),
            _ if is_moved => Verdict::Note,
            _ => Verdict::Adopt,
        }
    }

    /// Whether this is the server that the node has just left. A recovery there would grant what the
    /// new primary is granting, so none may start until the old one has had time to stop.
    pub fn is_old_primary(&self, now_ms: i64) -> bool {
        self.own.zip(self.stored).is_some_and(|(own, stored)| {
            own.ancestors.contains(&stored.token)
                && stored.lineage.as_deref() == self.lineage
                && own.lineage.as_deref() != self.lineage
                && now_ms < own.started_ms.saturating_add(OVERLAP_MS)
        })
    }

    /// The first generation of a store, at store time `now_ms`.
    pub fn first(&self, token: String, now_ms: i64) -> Generation {
        let (lineage, timeline) = (self.lineage.map(str::to_owned), self.timeline);
        Generation { token, lineage, timeline, started_ms: now_ms, ..Generation::default() }
    }

    /// The generation that makes up for both the stored one and the node's own.
    pub fn successor(&self, token: String, now_ms: i64, cause: String) -> Generation {
        let mut next = Generation { number: 1, gaps: 1, cause, ..self.first(token, now_ms) };
        let mut gaps_before = None;
        for last in [self.own, self.stored].into_iter().flatten() {
            // Each promotion since may have had a recovery, whose record and skips are lost too.
            let promotions = self.timeline.saturating_sub(last.timeline).max(1);
            next.gaps = next.gaps.max(last.gaps.saturating_add(promotions));
            next.number = next.number.max(last.number.saturating_add(1));
            next.started_ms = next.started_ms.max(last.started_ms);
            next.policy = last.policy;
            next.ancestors.retain(|token| *token != last.token && !last.ancestors.contains(token));
            next.ancestors.extend(last.ancestors.iter().chain([&last.token]).cloned());
            gaps_before = Some(last.gaps_of_namespace_created_at(now_ms));
        }
        next.recent_gaps = next.gaps.saturating_sub(gaps_before.unwrap_or(0));
        next.ancestors.drain(..next.ancestors.len().saturating_sub(MAX_ANCESTORS));
        next
    }
}

impl Generation {
    /// One that counted a promotion since `other` has skipped for it, even if its record was lost.
    fn makes_up_for(&self, other: &Self) -> bool {
        self.ancestors.contains(&other.token)
            || (self.timeline > other.timeline
                && self.gaps > other.gaps
                && self.started_ms >= other.started_ms)
    }

    /// How many of the gaps a namespace that is created at `now_ms` need not skip.
    pub fn gaps_of_namespace_created_at(&self, now_ms: i64) -> u64 {
        self.gaps.saturating_sub(if self.is_recent(now_ms) { self.recent_gaps } else { 0 })
    }

    pub fn is_recent(&self, now_ms: i64) -> bool {
        now_ms.saturating_sub(self.started_ms) < RECENT_MS
    }
}
