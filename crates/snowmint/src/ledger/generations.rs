//! Keeps a node in the store's current generation, and starts a new one when writes may be lost.
//!
//! Every reservation goes through [`Generations::current`], whose calls the store carries out only
//! while its lineage and generation are the expected ones. Any failure may be that check's, so
//! after one the node looks at the store afresh.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use snowmint_core::{
    Definition, Error, ErrorKind, Result, error, refuse,
    rules::{EventKind, FailoverPolicy, Generation, Notice, Sighting, Verdict},
};

use super::{
    Ledger, StoreClient,
    records::{GENERATION, Identity, STORE, generation_prefix},
};
use crate::{
    lock::Mutex,
    store::{Fence, Lineage},
};

/// How the cause of a generation starts, if no node began it by itself.
pub(super) const BY_OPERATOR: &str = "`recover` was run on ";

pub(crate) struct Generations {
    /// Its queue is the one that reservations share.
    main: Arc<Ledger>,
    /// With a queue of its own, since a heartbeat may be waiting for the answer.
    client: StoreClient,
    /// Held while the store is looked at, so that all who wait share one look.
    looking: tokio::sync::Mutex<Told>,
    known: Mutex<Option<Known>>,
    changes: AtomicU64,
    is_refused: AtomicBool,
}

/// The lineage that an operator was last told of.
type Told = Option<Option<Lineage>>;

struct Known {
    ledger: Arc<Ledger>,
    /// How many calls had failed when it was found good. `None` if it is in doubt.
    good_at_failures: Option<u64>,
}

/// The store's lineage and generation, as one server had both.
pub(crate) struct Look {
    pub lineage: Option<Lineage>,
    pub stored: Result<Option<Generation>>,
    version: Option<i64>,
    client: StoreClient,
}

impl Generations {
    pub fn new(main: Arc<Ledger>) -> Self {
        let client = main.client.with_own_queue();
        let (looking, known, changes, is_refused) = Default::default();
        Self { main, client, looking, known, changes, is_refused }
    }

    /// How often this node has moved from one generation to another.
    pub fn changes(&self) -> u64 {
        self.changes.load(Relaxed)
    }

    /// The generation that the node last reserved in.
    pub fn last_known(&self) -> Option<Generation> {
        self.known.lock().as_ref()?.ledger.client.generation().cloned()
    }

    /// Whether the store, when it was last asked, refused to let this node reserve.
    pub fn is_refused(&self) -> bool {
        self.is_refused.load(Relaxed)
    }

    /// Makes the next call to [`current`](Self::current) ask the store.
    pub fn doubt(&self) {
        self.known.lock().iter_mut().for_each(|known| known.good_at_failures = None);
    }

    /// The ledger to reserve through. It asks the store nothing while all is well.
    pub async fn current(&self) -> Result<Arc<Ledger>> {
        if !self.client.has_generations() {
            return Ok(self.main.clone());
        }
        if let Some(ledger) = self.if_good() {
            return Ok(ledger);
        }
        let mut told = self.looking.lock().await;
        if let Some(ledger) = self.if_good() {
            return Ok(ledger);
        }
        let settled = self.settle(&mut told, None).await;
        let is_refused = settled.as_ref().is_err_and(|why| why.kind() == ErrorKind::StoreRefused);
        self.is_refused.store(is_refused, Relaxed);
        settled
    }

    /// The ledger for a counter that is not in the store, and so in none of its generations.
    pub fn unfenced(&self) -> &Ledger {
        &self.main
    }

    /// [`current`](Self::current), for an operation that is tried only once.
    pub async fn afresh(&self) -> Result<Arc<Ledger>> {
        self.doubt();
        self.current().await
    }

    /// The same for a change that grants nothing, and so may be made while grants are refused.
    pub async fn for_administration(&self) -> Result<Arc<Ledger>> {
        match self.afresh().await {
            Err(refusal) if refusal.kind() != ErrorKind::StoreUnavailable => {
                self.look().await.map(|_| self.main.clone())
            }
            ledger => ledger,
        }
    }

    /// Refuses a smaller gap while grants are refused, since the skip that is due would count by it.
    pub async fn check_gap_change(&self, old: &Definition, new: &Definition) -> Result<()> {
        if new.failover_gap() < old.failover_gap() {
            self.current().await?;
        }
        Ok(())
    }

    /// Starts a new generation, whatever the store looks like.
    pub async fn recover(&self) -> Result<Arc<Ledger>> {
        self.check_supported()?;
        let cause = format!("{BY_OPERATOR}{}", self.main.node.host.name());
        self.settle(&mut *self.looking.lock().await, Some(cause)).await
    }

    pub async fn set_policy(&self, policy: FailoverPolicy) -> Result<()> {
        self.check_supported()?;
        loop {
            // A loss that has happened already is dealt with under the policy that held then.
            self.for_administration().await?;
            let look = self.look().await?;
            let stored = look.stored.clone()?.ok_or_else(|| {
                error!(
                    StoreRefused,
                    "the store's generation cannot be written; run `snowmint check`"
                )
            })?;
            if look.write(&Generation { policy, ..stored }).await? {
                self.doubt();
                return Ok(());
            }
        }
    }

    pub fn check_has_store(&self) -> Result<()> {
        if self.main.node.settings.is_storeless() {
            refuse!(
                InvalidInput,
                "this node has no store to keep a generation in; give the nodes' store, or if they \
                 have none, raise each row's max_id with SQL"
            );
        }
        Ok(())
    }

    fn check_supported(&self) -> Result<()> {
        self.check_has_store()?;
        self.client.has_generations().then_some(()).ok_or_else(|| {
            error!(
                StoreRefused,
                "the store at {} keeps no generations; upgrade its servers",
                self.client.address()
            )
        })
    }

    fn if_good(&self) -> Option<Arc<Ledger>> {
        let failures = Some(self.client.failures());
        let known = self.known.lock();
        let is_good =
            |it: &&Known| it.good_at_failures == failures && it.ledger.client.loss().is_none();
        known.as_ref().filter(is_good).map(|known| known.ledger.clone())
    }

    /// Changes nothing.
    pub async fn look(&self) -> Result<Look> {
        let lineage = self.client.call(self.client.store().lineage()).await?;
        // Two calls may reach two servers, so the second names the lineage that the first saw.
        let client = self.client.fenced(Fence::new(lineage.as_ref(), STORE, String::new()), None);
        let keys = [STORE.to_owned(), GENERATION.to_owned()];
        let mut records = client.read_text(&keys).await?.into_iter();
        let identity = client.parse::<Identity>(STORE, records.next().flatten())?;
        let identity = identity.map(|stored| stored.value);
        self.main.check_identity(identity.as_ref())?;
        self.main.check_not_sealed(identity.as_ref())?;
        let record = records.next().flatten();
        let version = record.as_ref().map(|record| record.version);
        let stored = client.parse(GENERATION, record).map(|it| it.map(|stored| stored.value));
        Ok(Look { lineage, stored, version, client })
    }

    /// Brings the node and the store into one generation. With a `cause`, that is a new one.
    async fn settle(&self, told: &mut Told, cause: Option<String>) -> Result<Arc<Ledger>> {
        let last = self.known.lock().as_ref().map(|known| known.ledger.clone());
        let own = last.as_ref().and_then(|ledger| ledger.client.generation());
        loop {
            let (failures, look) = (self.client.failures(), self.look().await?);
            let loss = last.as_ref().and_then(|ledger| ledger.client.loss());
            // `recover` also replaces a record that is damaged.
            let stored =
                look.stored.clone().or_else(|why| cause.as_ref().map(|_| None).ok_or(why))?;
            let sighting = Sighting {
                stored: stored.as_ref(),
                own,
                lineage: look.lineage.as_ref().map(|lineage| &*lineage.text),
                timeline: look.lineage.as_ref().map_or(0, |lineage| lineage.timeline),
                loss: loss.as_deref(),
            };
            let verdict = cause.clone().map_or_else(|| sighting.verdict(), Verdict::Recover);
            let token = || Ok(format!("{:016x}", self.main.node.host.token()? as u64));
            let generation = match (&verdict, &stored) {
                (Verdict::Adopt, Some(stored)) => stored.clone(),
                (Verdict::Note, Some(stored)) => Generation {
                    lineage: sighting.lineage.map(str::to_owned),
                    timeline: sighting.timeline,
                    ..stored.clone()
                },
                (Verdict::Recover(reason), _) => {
                    let now_ms = self.time_of_recovery().await?;
                    if let Some(last) = &last
                        && cause.is_none()
                        && sighting.is_old_primary(now_ms)
                    {
                        // The node's own fence fails there, which makes the next call connect afresh.
                        last.client.read_text(&[STORE.to_owned()]).await?;
                        continue;
                    }
                    sighting.successor(token()?, now_ms, reason.clone())
                }
                (Verdict::NoLineage, _) => refuse!(
                    StoreRefused,
                    "the database at {} does not tell this account its lineage, as it did before, so \
                     a loss of writes would pass unnoticed; give every node's account the same \
                     rights, or if the store is now on a server that cannot tell, run `snowmint recover`",
                    self.client.address()
                ),
                (Verdict::Refuse, _) => return Err(self.refusal(told, look.lineage)),
                _ => sighting.first(token()?, 0),
            };
            if verdict != Verdict::Adopt && !look.write(&generation).await? {
                continue;
            }
            let is_other = own.is_some_and(|own| own.token != generation.token);
            self.report(&verdict, is_other, stored.as_ref(), &generation);
            let fence =
                Fence::new(look.lineage.as_ref(), GENERATION, generation_prefix(&generation));
            let ledger = Arc::new(self.main.fenced(fence, Some(generation)));
            let known = Known { ledger: ledger.clone(), good_at_failures: Some(failures) };
            *self.known.lock() = Some(known);
            self.changes.fetch_add(u64::from(is_other), Relaxed);
            if is_other || matches!(verdict, Verdict::Recover(_)) {
                self.main.shared.iter().for_each(|shared| shared.doubt());
            }
            if let Verdict::Recover(_) = verdict {
                // This only tells idle nodes sooner. Any other finds out at its next reservation.
                ledger.announce_change().await.ok();
            }
            return Ok(ledger);
        }
    }

    /// Every later Snowflake grant starts above this time's horizon. One that is too early is
    /// unsafe, and one that is too late stops them for as long, so two clocks must agree on it.
    async fn time_of_recovery(&self) -> Result<i64> {
        let node = &self.main.node;
        if self.client.store().shares_clock() {
            return Ok(node.now().wall_us / 1000);
        }
        let now_ms = self.client.now_ms().await?;
        let elapsed_us = node.now().elapsed_us;
        let clock = node.clock.lock();
        if clock.skew_us().abs() > node.settings.max_skew_us() {
            return Err(clock.skew_refusal(elapsed_us));
        }
        Ok(now_ms)
    }

    fn refusal(&self, told: &mut Told, lineage: Option<Lineage>) -> Error {
        let refusal = error!(
            StoreRefused,
            "the database at {} was failed over, restored or copied, so it may have lost writes, \
             and the store's policy is `refuse`; run `snowmint recover`",
            self.client.address()
        );
        if told.replace(lineage.clone()) != Some(lineage) {
            self.main
                .node
                .report(None, Notice::new(EventKind::LineageChanged, refusal.to_string()));
        }
        refusal
    }

    fn report(
        &self,
        verdict: &Verdict,
        is_other: bool,
        old: Option<&Generation>,
        new: &Generation,
    ) {
        let notice = if is_other || matches!(verdict, Verdict::Recover(_)) {
            let message = format!(
                "the store is in generation {}, since {}; it goes on above all that may have been \
                 granted",
                new.number, new.cause
            );
            Notice::new(EventKind::NewGeneration, message)
        } else if *verdict == Verdict::Note && old.is_some_and(|old| old.lineage.is_some()) {
            let message = "the database was failed over, restored or copied; nothing is skipped, \
                           since the store's policy is `trust`";
            Notice::new(EventKind::LineageChanged, message)
        } else {
            return;
        };
        self.main.node.report(None, notice);
    }
}

impl Look {
    /// Returns whether the record was still as it had been seen.
    async fn write(&self, generation: &Generation) -> Result<bool> {
        Ok(self.client.write(GENERATION, self.version, generation).await?.is_some())
    }
}
