//! A choice of shards, and the rising one-to-one mapping onto the values that fall in them.

use std::{fmt, ops::RangeInclusive, sync::Arc};

use crate::{Format, Result, codec::quote, error, refuse};

/// Up to this many shards, a scattered choice is looked up in tables rather than searched.
const MAX_TABLE: u64 = 1 << 16;

/// Some of `N` shards, as the target of routing. An ID's shard is `id % N`, counted from 0.
///
/// ```
/// # use snowmint_core::Shards;
/// let emptier = Shards::new(8, "1,4-5")?;
/// assert!(emptier.contains(12_u64));
/// assert!(!emptier.contains(14_u64));
/// # Ok::<(), snowmint_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Shards {
    count: Divisor,
    chosen: Divisor,
    /// In rising order, with a gap between any two.
    runs: Arc<[Run]>,
    /// For each shard, how many chosen ones lie below it. Empty where `runs` is searched.
    rank_table: Arc<[u16]>,
    /// The chosen shards. Empty where `runs` is searched.
    shard_table: Arc<[u16]>,
}

/// Neighbouring chosen shards.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Run {
    first: u64,
    last: u64,
    chosen_below: u64,
}

impl Shards {
    /// Chooses among `count` shards by a list of numbers and inclusive ranges, such as `1,4-5`.
    pub fn new(count: u64, into: &str) -> Result<Self> {
        let items = into.split(',').map(str::trim).filter(|item| !item.is_empty());
        Self::from_ranges(count, items.map(parse_range).collect::<Result<_>>()?)
    }

    /// Chooses among `count` shards by their numbers, in any order.
    pub fn from_numbers(count: u64, shards: impl IntoIterator<Item = u64>) -> Result<Self> {
        Self::from_ranges(count, shards.into_iter().map(|shard| shard..=shard).collect())
    }

    fn from_ranges(count: u64, mut ranges: Vec<RangeInclusive<u64>>) -> Result<Self> {
        let Some(highest) = count.checked_sub(1) else {
            refuse!(InvalidInput, "0 shards can hold no ID; give a shard count of at least 1");
        };
        ranges.sort_unstable_by_key(|range| *range.start());
        let mut runs: Vec<Run> = Vec::new();
        for (first, last) in ranges.into_iter().map(RangeInclusive::into_inner) {
            if last > highest {
                refuse!(
                    InvalidInput,
                    "shard {last} is not one of {count} shards; choose among 0 to {highest}"
                );
            }
            match runs.last_mut() {
                Some(run) if first <= run.last + 1 => run.last = run.last.max(last),
                run => {
                    let chosen_below = run.map_or(0, |run| run.chosen_through());
                    runs.push(Run { first, last, chosen_below });
                }
            }
        }
        let Some(chosen) = runs.last().map(Run::chosen_through) else {
            refuse!(InvalidInput, "no shard is chosen; name at least one of 0 to {highest}");
        };
        let shards = Self {
            count: Divisor::new(count),
            chosen: Divisor::new(chosen),
            runs: runs.into(),
            rank_table: Arc::default(),
            shard_table: Arc::default(),
        };
        Ok(if shards.runs.len() > 1 && count <= MAX_TABLE { shards.with_tables() } else { shards })
    }

    fn with_tables(self) -> Self {
        Self {
            rank_table: (0..self.count()).map(|shard| self.chosen_below(shard) as u16).collect(),
            shard_table: (0..self.chosen()).map(|rank| self.nth_chosen(rank) as u16).collect(),
            ..self
        }
    }

    /// How many shards there are: the `N` of `id % N`.
    #[inline]
    pub fn count(&self) -> u64 {
        self.count.value
    }

    /// How many of the shards are chosen.
    #[inline]
    pub fn chosen(&self) -> u64 {
        self.chosen.value
    }

    /// Whether `id` falls in a chosen shard.
    #[inline]
    pub fn contains(&self, id: impl Into<u64>) -> bool {
        let (_, shard) = self.count.divide(id.into());
        let rank = self.chosen_below(shard);
        rank < self.chosen() && self.nth_chosen(rank) == shard
    }

    /// How many values below `value` fall in a chosen shard.
    #[inline]
    pub(crate) fn rank(&self, value: u64) -> u64 {
        let (cycle, shard) = self.count.divide(value);
        cycle * self.chosen() + self.chosen_below(shard)
    }

    /// The value in a chosen shard that has `rank` such values below it, or else `u64::MAX`.
    #[inline]
    pub(crate) fn select(&self, rank: u64) -> u64 {
        let (cycle, rank) = self.chosen.divide(rank);
        cycle.saturating_mul(self.count()).saturating_add(self.nth_chosen(rank))
    }

    #[inline]
    fn chosen_below(&self, shard: u64) -> u64 {
        if !self.rank_table.is_empty() {
            return self.rank_table[shard as usize].into();
        }
        let run = self.last_run_where(|run| run.first <= shard);
        run.chosen_below + shard.min(run.last + 1).saturating_sub(run.first)
    }

    /// The chosen shard that has `rank` of them below it. `rank` is below [`Self::chosen`].
    #[inline]
    pub(crate) fn nth_chosen(&self, rank: u64) -> u64 {
        if let [only] = &*self.runs {
            return only.first + rank;
        }
        match self.shard_table.get(rank as usize) {
            Some(&shard) => shard.into(),
            None => self.search_nth_chosen(rank),
        }
    }

    fn search_nth_chosen(&self, rank: u64) -> u64 {
        let run = self.last_run_where(|run| run.chosen_below <= rank);
        run.first + (rank - run.chosen_below)
    }

    /// The last run that is low enough, or else the first. A single run needs no search.
    #[inline]
    fn last_run_where(&self, is_low_enough: impl Fn(&Run) -> bool) -> &Run {
        &self.runs[self.runs[1..].partition_point(is_low_enough)]
    }
}

impl Run {
    fn chosen_through(&self) -> u64 {
        self.chosen_below + (self.last - self.first) + 1
    }
}

fn parse_range(item: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    match [first, last].map(|end| Format::Decimal.read(end.trim().as_bytes())) {
        [Some(first), Some(last)] if first <= last => Ok(first..=last),
        _ => Err(error!(
            InvalidInput,
            "{} is not a shard or a rising range of shards; write a list like 3-6 or 1,4-5",
            quote(item)
        )),
    }
}

/// The chosen shards as [`Shards::new`] reads them, such as `1,4-5`.
impl fmt::Display for Shards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, run) in self.runs.iter().enumerate() {
            write!(f, "{}{}", if index > 0 { "," } else { "" }, run.first)?;
            if run.last > run.first {
                write!(f, "-{}", run.last)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Shards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shards({self} of {})", self.count())
    }
}

/// Divides by multiplying, since a hardware division costs more than a whole ID.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Divisor {
    value: u64,
    reciprocal: u64,
}

impl Divisor {
    fn new(value: u64) -> Self {
        Self { value, reciprocal: u64::MAX / value }
    }

    /// The quotient and the remainder.
    #[inline]
    fn divide(self, dividend: u64) -> (u64, u64) {
        // The reciprocal is rounded down, so the estimate is right or one too low.
        let estimate = ((u128::from(dividend) * u128::from(self.reciprocal)) >> 64) as u64;
        let rest = dividend - estimate * self.value;
        if rest < self.value { (estimate, rest) } else { (estimate + 1, rest - self.value) }
    }
}
