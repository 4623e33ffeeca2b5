use std::str::FromStr;

use crate::{Error, Result, codec::quote, refuse};

/// Keeps every layout's end within the calendar.
const MAX_YEARS: u64 = 1000;
/// Under churn, how many workers each node may leave reserved behind it.
const CHURN_FACTOR: u64 = 8;

/// What a team asks of its IDs.
///
/// ```
/// # use snowmint_core::Needs;
/// # let now_ms = 1_800_000_000_000;
/// let mut needs = Needs::default();
/// needs.nodes = 5_000;
/// assert_eq!(needs.plan(now_ms)?.layout.as_deref(), Some("many-workers"));
/// # Ok::<(), snowmint_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// How many processes issue IDs at once. The default is 1.
    pub nodes: u64,
    /// The peak on one node, in IDs a second. The default is 1,000.
    pub rate: u64,
    /// How long the IDs must last. The default is 10.
    pub years: u64,
    /// How many shards `id % N` must fill evenly. The default is 1.
    pub shards: u64,
    /// Whether IDs must fit a JavaScript number.
    pub js_safe: bool,
    /// How the IDs of different nodes must be ordered.
    pub order: Order,
    /// Whether a wrong clock may not cost even a pause, or an ID that shows the wrong time.
    pub no_clock_risk: bool,
    /// Whether nodes are short-lived containers that are often killed.
    pub churn: bool,
}

/// How the IDs of different nodes must be ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// It does not matter.
    #[default]
    Any,
    /// By time, as nearly as the nodes' clocks agree.
    Time,
    /// A later request always gets a higher ID.
    Strict,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            nodes: 1,
            rate: 1000,
            years: 10,
            shards: 1,
            js_safe: false,
            order: Order::Any,
            no_clock_risk: false,
            churn: false,
        }
    }
}

impl Needs {
    pub(super) fn check(&self) -> Result<()> {
        let counts = [("nodes", self.nodes), ("rate", self.rate), ("shards", self.shards)];
        if let Some((key, _)) = counts.iter().find(|(_, count)| *count == 0) {
            refuse!(InvalidInput, "a plan cannot have {key} 0; give at least 1");
        }
        if !(1..=MAX_YEARS).contains(&self.years) {
            refuse!(InvalidInput, "a plan cannot span {} years; give 1 to {MAX_YEARS}", self.years);
        }
        Ok(())
    }

    /// The worker identities needed if each node holds one.
    pub(super) fn workers(&self) -> u64 {
        self.nodes.saturating_mul(if self.churn { CHURN_FACTOR } else { 1 })
    }

    pub(super) fn bits(&self) -> u32 {
        if self.js_safe { 53 } else { 63 }
    }
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "any" => Ok(Self::Any),
            "time" => Ok(Self::Time),
            "strict" => Ok(Self::Strict),
            _ => {
                refuse!(InvalidInput, "{} is not an order; choose any, time or strict", quote(text))
            }
        }
    }
}
