//! What callers hold, and the path from a call to an ID.

mod local;
mod routed;
mod serials;

use std::{
    fmt,
    sync::{Arc, atomic::AtomicU64},
};

pub use local::Local;
pub use routed::Routed;
pub use serials::Serials;
use snowmint_core::{
    __private::{IdExt, LayoutExt},
    Definition, Id, Result, Shards, error, refuse,
    rules::Run,
};

use crate::{
    fork,
    issuer::{
        Issuer,
        draw::{self, Call},
        window::Ticket,
    },
};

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
/// It keeps its [`Mint`](crate::Mint) open. Clones, and all generators of one name from one `Mint`, are the
/// same generator.
#[derive(Clone)]
pub struct Generator {
    issuer: Arc<Issuer>,
    /// What must stay open for the issuer to be refilled.
    _mint: Arc<dyn Send + Sync>,
}

impl Generator {
    pub(crate) fn new(issuer: Arc<Issuer>, mint: Arc<dyn Send + Sync>) -> Self {
        Self { issuer, _mint: mint }
    }

    /// The namespace's name.
    pub fn name(&self) -> &str {
        &self.issuer.name
    }

    /// The namespace's definition, as it was when the generator started.
    pub fn definition(&self) -> &Definition {
        &self.issuer.definition
    }

    /// Whether its namespace was deleted, so that the name may have another by now.
    pub(crate) fn is_deleted(&self) -> bool {
        self.issuer.is_deleted()
    }

    /// The next ID. If none is in hand, it blocks for no longer than `max-wait`.
    #[inline]
    pub fn next_id(&self) -> Result<Id> {
        match self.draw() {
            Ok(id) => Ok(id),
            Err(ticket) => draw::next_id(&self.issuer, ticket, true),
        }
    }

    /// The next ID if one is in hand. A counter never has one.
    #[inline]
    pub fn try_next_id(&self) -> Result<Id> {
        match self.draw() {
            Ok(id) => Ok(id),
            Err(ticket) => draw::next_id(&self.issuer, ticket, false),
        }
    }

    /// [`next_id`](Self::next_id), waiting without blocking. It works on any runtime.
    #[inline]
    pub async fn next_id_async(&self) -> Result<Id> {
        match self.draw().or_else(|ticket| self.issuer.second_try(ticket).ok_or(())) {
            Ok(id) => Ok(id),
            Err(()) => Call::new(&self.issuer, true).wait(draw::one()).await,
        }
    }

    #[inline(always)]
    fn draw(&self) -> Result<Id, Option<Ticket>> {
        if fork::generation() != self.issuer.fork_generation {
            return Err(None);
        }
        self.issuer.window.draw().map(Id::from_granted).map_err(Some)
    }

    /// Fills `ids` with rising IDs, far faster than one at a time. After an error, `ids` is as it
    /// was. A count that could never be served within `max-wait` is refused at once.
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        let runs = Call::new(&self.issuer, true).block(draw::batch(ids.len() as u64))?;
        self.spell_out(&runs, ids);
        Ok(())
    }

    /// [`fill`](Self::fill), waiting without blocking.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        let request = draw::batch(ids.len() as u64);
        let runs = Call::new(&self.issuer, true).wait(request).await?;
        self.spell_out(&runs, ids);
        Ok(())
    }

    fn spell_out(&self, runs: &[Run], mut ids: &mut [Id]) {
        let stride = self.issuer.window.stride();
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

    /// The window's cursor, end and offset, and its stride, for drawing from another language.
    /// Such a caller does not notice a fork.
    pub(crate) fn window(&self) -> ([&AtomicU64; 3], u64) {
        (self.issuer.window.parts(), self.issuer.window.stride())
    }

    /// [`try_next_id`](Self::try_next_id), for such a caller whose own ticket lay past the end.
    pub(crate) fn try_redeem(&self, ticket: u64) -> Result<Id> {
        draw::next_id(&self.issuer, Some(Ticket(ticket)), false)
    }

    /// A count that [`fill`](Self::fill) serves even when the generator is at full load.
    pub(crate) fn max_batch(&self) -> u64 {
        self.issuer.limits.safe_batch.min(self.definition().last_id().as_u64())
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
        let run = Call::new(&self.issuer, true).wait(draw::consecutive(count)).await?;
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
