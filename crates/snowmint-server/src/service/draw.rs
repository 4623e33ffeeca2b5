//! Taking IDs.

use std::{fmt::Debug, time::Instant};

use smallvec::{SmallVec, smallvec};
use snowmint::{__private::GeneratorExt, Generator, Id, Shards};

use super::{Service, generators::Source, serials::has_no_ids};
use crate::{
    access::{Caller, Scope},
    limits::{MAX_COUNT, MAX_SPAN},
    metrics::Protocol,
    refusal::{Answer, Refusal},
};

/// How many IDs one request asks for, known to be within the limit.
#[derive(Clone, Copy)]
pub(crate) struct Count(u64);

impl Count {
    pub const ONE: Self = Self(1);

    pub fn new(count: u64) -> Answer<Self> {
        if (1..=MAX_COUNT).contains(&count) { Ok(Self(count)) } else { Err(Self::refusal(count)) }
    }

    pub fn parse(text: &str) -> Answer<Self> {
        Self::new(text.parse().map_err(|_| Self::refusal(format!("{text:.40}")))?)
    }

    pub fn get(self) -> usize {
        self.0 as usize
    }

    /// How many numbers routing skips. It takes the chosen shards in turn, from a random one, so it
    /// may pass over all the others each time round.
    fn skipped(self, shards: &Shards) -> Answer<u64> {
        let span = self.0.div_ceil(shards.chosen()).saturating_mul(shards.count());
        if span > MAX_SPAN {
            return Err(Refusal::invalid(format!(
                "this routing would use up {span} numbers, and one request may use {MAX_SPAN}; ask \
                 for fewer IDs, or use fewer shards"
            )));
        }
        Ok(span - self.0)
    }

    pub fn is_one(self) -> bool {
        self.0 == 1
    }

    fn refusal(seen: impl Debug) -> Refusal {
        Refusal::invalid(format!(
            "a count of {seen:?} cannot be served; ask for a whole number from 1 to {MAX_COUNT}"
        ))
    }
}

impl Service {
    /// `count` rising IDs, all of them in `shards` if those are given.
    pub async fn draw(
        &self,
        protocol: Protocol,
        caller: &Caller,
        namespace: &str,
        count: Count,
        shards: Option<Shards>,
    ) -> Answer<SmallVec<[Id; 1]>> {
        let started = Instant::now();
        let outcome = async {
            let skipped = shards.as_ref().map_or(Ok(0), |shards| count.skipped(shards))?;
            let generator = self.admit(caller, namespace, count, skipped).await?;
            let mut ids = smallvec![Id::default(); count.get()];
            match shards {
                Some(shards) => Box::pin(generator.routed(shards)?.fill_async(&mut ids)).await?,
                None if count.is_one() => ids[0] = generator.next_id_async().await?,
                None => generator.fill_async(&mut ids).await?,
            }
            Ok(ids)
        };
        self.metrics.count_draw(protocol, started, outcome.await)
    }

    /// The last of `count` consecutive IDs that are all the caller's.
    pub async fn draw_consecutive(
        &self,
        protocol: Protocol,
        caller: &Caller,
        namespace: &str,
        count: Count,
    ) -> Answer<Id> {
        let started = Instant::now();
        let outcome = async {
            Ok(self.admit(caller, namespace, count, 0).await?.consecutive_async(count.0).await?)
        };
        self.metrics.count_draw(protocol, started, outcome.await)
    }

    async fn admit(
        &self,
        caller: &Caller,
        namespace: &str,
        count: Count,
        skipped: u64,
    ) -> Answer<Generator> {
        caller.check_may(Scope::Draw, namespace)?;
        caller.spend(count.0, skipped)?;
        match self.source(caller, namespace).await? {
            Source::Ids(generator) => Ok(generator),
            Source::Serials(_) => {
                // An adapter may now draw its texts instead, which must not be paid for twice.
                caller.refund(count.0 + skipped);
                Err(has_no_ids(namespace))
            }
        }
    }

    pub(super) async fn source(&self, caller: &Caller, namespace: &str) -> Answer<Source> {
        match self.generators.for_draw(namespace) {
            Some(source) => Ok(source),
            None => Ok(Box::pin(self.first_source(caller, namespace)).await?),
        }
    }
}
