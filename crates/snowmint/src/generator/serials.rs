//! What callers of a serial namespace hold.

use std::{fmt, sync::Arc};

use snowmint_core::{
    __private::{DefinitionExt, Pattern},
    Definition, Result, refuse,
    rules::Run,
};

use crate::issuer::{
    Issuer,
    draw::{self, Call},
};

/// The most numbers in one batch.
const MAX_BATCH: usize = 100_000;

/// The numbers of one serial namespace, such as `SO-shop42-20261229-000001`.
///
/// ```
/// # use snowmint::{Definition, Mint};
/// # let mint = Mint::open("memory:")?;
/// mint.create("tickets", Definition::serial("{scope}/{n:4}"))?;
/// assert_eq!(mint.serials("tickets")?.next("shop42")?, "shop42/0001");
/// # Ok::<(), snowmint::Error>(())
/// ```
///
/// A scope needs no creating. Pass `""` if the pattern has none. Share it freely: it keeps its
/// [`Mint`](crate::Mint) open, and all of one name from one `Mint` are the same.
#[derive(Clone)]
pub struct Serials {
    issuer: Arc<Issuer>,
    pattern: Arc<Pattern>,
    /// What must stay open for the issuer to be refilled.
    _mint: Arc<dyn Send + Sync>,
}

impl Serials {
    pub(crate) fn new(issuer: Arc<Issuer>, mint: Arc<dyn Send + Sync>) -> Result<Self> {
        let pattern = match &issuer.pattern {
            Some(pattern) => pattern.clone(),
            None => Arc::new(issuer.definition.calendar()?.pattern),
        };
        Ok(Self { issuer, pattern, _mint: mint })
    }

    /// The namespace's definition, as it was when this started.
    pub fn definition(&self) -> &Definition {
        &self.issuer.definition
    }

    /// Whether its namespace was deleted, so that the name may have another by now.
    pub(crate) fn is_deleted(&self) -> bool {
        self.issuer.is_deleted()
    }

    /// The scope's next number. It blocks for no longer than `max-wait`.
    #[inline]
    pub fn next(&self, scope: &str) -> Result<String> {
        match self.issuer.text_in_hand(scope) {
            Some(text) => Ok(text),
            None => Ok(self.batch(scope, 1)?.pop().unwrap_or_default()),
        }
    }

    /// [`next`](Self::next), without blocking.
    pub async fn next_async(&self, scope: &str) -> Result<String> {
        match self.issuer.text_in_hand(scope) {
            Some(text) => Ok(text),
            None => Ok(self.batch_async(scope, 1).await?.pop().unwrap_or_default()),
        }
    }

    /// The scope's next `count` numbers, up to 100,000, in order.
    pub fn batch(&self, scope: &str, count: usize) -> Result<Vec<String>> {
        self.check(scope, count)?;
        let runs = Call::new(&self.issuer, true).block(draw::in_scope(scope, count as u64))?;
        Ok(self.texts(scope, runs))
    }

    /// [`batch`](Self::batch), without blocking.
    pub async fn batch_async(&self, scope: &str, count: usize) -> Result<Vec<String>> {
        Ok(self.texts(scope, self.runs(scope, count).await?))
    }

    /// The scope's next numbers, each as the date's digits and its own, if those fit one integer.
    pub(crate) async fn next_integers(&self, scope: &str, count: usize) -> Result<Vec<i64>> {
        // A refusal uses up no number.
        self.pattern.integer(1)?;
        let runs = self.runs(scope, count).await?;
        let positions = runs.into_iter().flat_map(|run| run.first..run.first + run.len);
        positions.map(|position| self.pattern.integer(position)).collect()
    }

    async fn runs(&self, scope: &str, count: usize) -> Result<Vec<Run>> {
        self.check(scope, count)?;
        Call::new(&self.issuer, true).wait(draw::in_scope(scope, count as u64)).await
    }

    fn check(&self, scope: &str, count: usize) -> Result<()> {
        let most = (MAX_BATCH as u64).min(self.pattern.stride() - 1);
        if count as u64 > most {
            refuse!(
                InvalidInput,
                "{count} numbers of `{}` cannot be drawn at once; ask for up to {most}",
                self.issuer.name
            );
        }
        self.pattern.check_scope(scope)
    }

    fn texts(&self, scope: &str, runs: Vec<Run>) -> Vec<String> {
        let texts = |Run { first, len }| {
            let (period, number) = (first / self.pattern.stride(), first % self.pattern.stride());
            let template = self.pattern.template(period);
            (number..number + len).map(move |number| template.write(scope, number))
        };
        runs.into_iter().flat_map(texts).collect()
    }
}

impl fmt::Debug for Serials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serials").field("name", &self.issuer.name).finish_non_exhaustive()
    }
}
