//! What callers hold, and the path from a call to an ID.

mod local;
mod needs;
mod rounds;
mod routed;
mod source;
mod supply;
mod ticker;
mod upkeep;
mod waiting;
mod window;

// The window takes its atomics from here, so that its loom test can supply others.
use std::{
    fmt,
    sync::{Arc, atomic::AtomicU64},
};

pub use local::Local;
pub use routed::Routed;
use snowmint_core::{
    __private::{IdExt, LayoutExt},
    Definition, Id, Result, Shards, error, refuse,
    rules::Run,
};
pub(crate) use source::{Bells, Source};
pub(crate) use ticker::Ticker;
use window::Ticket;

use crate::{Mint, fork};

/// Anything that hands out IDs. Implement it to give your own code fixed IDs in its tests.
pub trait IdGenerator: Send + Sync {
    /// The next ID. It blocks for no longer than `max-wait`.
    fn next_id(&self) -> Result<Id>;

    /// Fills `ids` with rising IDs. After an error, `ids` is as it was.
    fn fill(&self, ids: &mut [Id]) -> Result<()> {
        let drawn = ids.iter().map(|_| self.next_id()).collect::<Result<Vec<_>>>()?;
        ids.copy_from_slice(&drawn);
        Ok(())
    }
}

/// The IDs of one namespace. Share it freely: its IDs rise in the order of the calls.
///
/// It keeps its [`Mint`] open. Clones, and all generators of one name from one `Mint`, are the
/// same generator.
#[derive(Clone)]
pub struct Generator {
    source: Arc<Source>,
    _mint: Mint,
}

impl Generator {
    pub(crate) fn new(source: Arc<Source>, mint: Mint) -> Self {
        Self { source, _mint: mint }
    }

    /// The namespace's name.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The namespace's definition, as it was when the generator started.
    pub fn definition(&self) -> &Definition {
        &self.source.definition
    }

    /// The next ID. If none is in hand, it blocks for no longer than `max-wait`.
    #[inline]
    pub fn next_id(&self) -> Result<Id> {
        match self.draw() {
            Ok(id) => Ok(id),
            Err(ticket) => self.source.next_id_slowly(ticket, true),
        }
    }

    /// The next ID if one is in hand. A counter never has one.
    #[inline]
    pub fn try_next_id(&self) -> Result<Id> {
        match self.draw() {
            Ok(id) => Ok(id),
            Err(ticket) => self.source.next_id_slowly(ticket, false),
        }
    }

    /// [`next_id`](Self::next_id), waiting without blocking. It works on any runtime.
    #[inline]
    pub async fn next_id_async(&self) -> Result<Id> {
        match self.draw().or_else(|ticket| self.source.second_try(ticket).ok_or(())) {
            Ok(id) => Ok(id),
            Err(()) => self.source.wait_for(self.source.patience(), needs::one()).await,
        }
    }

    #[inline(always)]
    fn draw(&self) -> Result<Id, Option<Ticket>> {
        if fork::generation() != self.source.fork_generation {
            return Err(None);
        }
        self.source.window.draw().map(Id::from_granted).map_err(Some)
    }

    /// Fills `ids` with rising IDs, far faster than one at a time. After an error, `ids` is as it
    /// was. A count that could never be served within `max-wait` is refused at once.
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        let runs = self.source.block_for(self.source.patience(), needs::batch(ids.len() as u64))?;
        self.spell_out(&runs, ids);
        Ok(())
    }

    /// [`fill`](Self::fill), waiting without blocking.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        let need = needs::batch(ids.len() as u64);
        let runs = self.source.wait_for(self.source.patience(), need).await?;
        self.spell_out(&runs, ids);
        Ok(())
    }

    fn spell_out(&self, runs: &[Run], mut ids: &mut [Id]) {
        let stride = self.source.window.stride();
        for run in runs {
            let (part, rest) = ids.split_at_mut(run.len as usize);
            for (index, id) in part.iter_mut().enumerate() {
                *id = Id::from_granted(run.first + index as u64 * stride);
            }
            ids = rest;
        }
    }

    /// A handle for one thread, which draws from a block of its own without any atomic write.
    #[inline]
    pub fn local(&self) -> Local {
        Local::new(self.clone())
    }

    /// A view that issues only IDs in the chosen shards, taking them in turn.
    ///
    /// It only skips IDs, so it is safe beside every other caller. Shards that the namespace
    /// cannot reach are refused.
    ///
    /// ```
    /// # let mint = snowmint::Mint::open("memory:")?;
    /// let emptier = mint.generator("default")?.routed(snowmint::Shards::new(8, "3-6")?)?;
    /// assert!((3..=6).contains(&(emptier.next_id()?.as_u64() % 8)));
    /// # Ok::<(), snowmint::Error>(())
    /// ```
    pub fn routed(&self, shards: Shards) -> Result<Routed> {
        Routed::new(self.clone(), shards)
    }

    /// Skips IDs until `accepts` takes one, for shards that are not `id % N`.
    pub fn next_id_where(&self, max_tries: u32, mut accepts: impl FnMut(Id) -> bool) -> Result<Id> {
        for _ in 0..max_tries {
            let id = self.next_id()?;
            if accepts(id) {
                return Ok(id);
            }
        }
        refuse!(
            InvalidInput,
            "none of {max_tries} IDs from `{}` was accepted; allow more tries, or accept more IDs",
            self.name()
        )
    }

    /// A count that [`fill`](Self::fill) serves even when the generator is at full load.
    pub(crate) fn max_batch(&self) -> u64 {
        // Ticks that pass while the process does not run are lost, so most of the wait is spare.
        let within_us = self.source.max_wait_us / 20;
        self.source.with_hand(|hand| match hand.state.supply.ticks() {
            Some(ticks) => {
                let half_a_tick = ticks.layout().ids_per_tick().div_ceil(2);
                ticks.policy().ids_within(ticks.layout(), within_us).max(half_a_tick)
            }
            None => self.definition().last_id().as_u64(),
        })
    }

    /// The last of `count` IDs that follow one another with no gap, and are all the caller's.
    pub(crate) async fn consecutive_async(&self, count: u64) -> Result<Id> {
        let limit = match self.definition().layout() {
            Some(layout) if layout.stride() > 1 => 1,
            Some(layout) => layout.ids_per_tick(),
            None => routed::MAX_SPAN,
        };
        if !(1..=limit).contains(&count) {
            let name = self.name();
            return Err(error!(
                InvalidInput,
                "`{name}` gives 1 to {limit} consecutive IDs, not {count}"
            ));
        }
        let run = self.source.wait_for(self.source.patience(), needs::consecutive(count)).await?;
        Ok(Id::from_granted(run.first + count - 1))
    }
}

impl IdGenerator for Generator {
    #[inline]
    fn next_id(&self) -> Result<Id> {
        self.next_id()
    }

    fn fill(&self, ids: &mut [Id]) -> Result<()> {
        self.fill(ids)
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").field("name", &self.name()).finish_non_exhaustive()
    }
}
