//! Batches whose size the server chooses, so that a client need not know the kind or any limit.

use smallvec::SmallVec;
use snowmint::{__private::GeneratorExt, ErrorKind, Id, Kind};

use super::{Count, Service, generators::Source, serials::has_no_ids};
use crate::{
    access::{Caller, Scope},
    limits::MAX_COUNT,
    metrics::Protocol,
    refusal::{Answer, Reason, Refusal},
};

/// Such a reply is written before room is found for it.
const MAX_TEXTS: u64 = 1000;
/// One client's batch leaves most of a token's rate to the others.
const BATCHES_PER_SECOND: u64 = 10;

#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub count: Count,
    pub least: Count,
    pub ahead: u64,
}

impl Service {
    pub async fn batch(
        &self,
        caller: &Caller,
        name: &str,
        demand: Demand,
    ) -> Answer<(Kind, SmallVec<[Id; 1]>)> {
        caller.check_may(Scope::Draw, name)?;
        let Source::Ids(generator) = self.source(caller, name).await? else {
            return Err(has_no_ids(name));
        };
        let kind = generator.definition().kind();
        let demand =
            Demand { ahead: if kind == Kind::Counter { 0 } else { demand.ahead }, ..demand };
        let draw = |count| self.draw(Protocol::Http, caller, name, count, None);
        Ok((kind, demand.meet(caller, generator.max_batch(), draw).await?))
    }

    pub async fn batch_of_texts(
        &self,
        caller: &Caller,
        of: (&str, &str),
        demand: Demand,
    ) -> Answer<Vec<String>> {
        if demand.least.get() as u64 > MAX_TEXTS {
            return Err(Refusal::invalid(format!(
                "a batch has at most {MAX_TEXTS} serial numbers; lower `least`, or use /v1/ids"
            )));
        }
        let draw = |count| self.draw_texts(Protocol::Http, caller, of, count, None);
        Ok(Demand { ahead: 0, ..demand }.meet(caller, MAX_TEXTS, draw).await?.0)
    }
}

impl Demand {
    /// Draws up to `most`, and near the namespace's end only the least.
    async fn meet<T, F>(self, caller: &Caller, most: u64, draw: impl Fn(Count) -> F) -> Answer<T>
    where
        F: Future<Output = Answer<T>>,
    {
        let least = self.least.get() as u64;
        let most = caller.rate().map_or(most, |rate| most.min(rate / BATCHES_PER_SECOND));
        let count =
            self.ahead.saturating_add(self.count.get() as u64).min(most).clamp(least, MAX_COUNT);
        match draw(Count::new(count)?).await {
            Err(end) if count > least && end.reason == Reason::Library(ErrorKind::Exhausted) => {
                draw(self.least).await
            }
            drawn => drawn,
        }
    }
}
