//! The Snowflake kind's supply: grants of future ticks on a worker, claimed and extended ahead.

use std::{mem, sync::Arc};

use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    ErrorKind, Origin, Result,
    rules::{
        DEFAULT_HORIZON_US, Horizon, Notice, OnExhaustion, OnRollback, Reading, Run, SlotRequest,
        Sparse, Stall, StoreRequest, Ticks,
    },
    time::{from_micros, to_micros},
};
use tokio::time::sleep;

use super::supply::{Limits, Supply, SupplyEvent, SupplyLock, Wait};
use crate::{
    Namespace, NamespaceHealth,
    ledger::{Claim, Counter, Granted, Ledger, Raise, Recovery, Resumption, Search, SlotWrite},
    node::Node,
};

/// How far behind the store's last activity a start may be before it counts as a rollback. Two
/// clocks always differ a little, and even one clock is stored in whole milliseconds.
const SAME_CLOCK_SLACK_US: i64 = 5_000;
const OTHER_CLOCK_SLACK_US: i64 = 1_000_000;

pub(super) struct SnowflakeSupply {
    /// As it was at the start, when the node's pool of workers was worked out from it.
    namespace: Arc<Namespace>,
    node: Arc<Node>,
    ticks: Ticks,
    search: Search,
    /// Where it resumed in its generation, unless the store keeps none.
    resumed: Option<Resumption>,
    /// Just past the last range of the fallback counter.
    fallback_until: u64,
    is_closed: bool,
}

impl SnowflakeSupply {
    pub fn new(namespace: &Namespace, node: &Arc<Node>) -> Result<Self> {
        let Namespace { name, definition, .. } = namespace;
        let (layout, now) = (definition.layout_of(name)?, node.now());
        let (policy, pool) = node.settings.for_snowflake(name, definition, layout, &*node.host)?;
        layout.check_covers(now.wall_us / 1000)?;
        let is_shared = matches!(definition.origin(), Origin::SharedWorkers { .. });
        let (reuses_workers, seed) = (!definition.is_once() && !is_shared, node.rng.lock().u64(..));
        let started_at_us = node.started_at_us;
        Ok(Self {
            namespace: Arc::new(namespace.clone()),
            node: node.clone(),
            ticks: Ticks::new(
                layout.clone(),
                policy,
                pool,
                reuses_workers,
                started_at_us,
                now,
                seed,
            ),
            search: Search::default(),
            resumed: None,
            fallback_until: 0,
            is_closed: false,
        })
    }

    fn next_request(&mut self, now: Reading) -> Option<StoreRequest> {
        if self.is_closed {
            // The clock may have stepped back since the last call.
            self.ticks.observe(now);
            return self.ticks.leaving().next().cloned().map(StoreRequest::Release);
        }
        if let Some(Resumption { floor_ms, raise, .. }) = self.resumed {
            let store_us = self.node.store_time_us(now);
            let raise = raise.filter(|raise| store_us / 1000 < raise.usable_until_ms);
            let span_us = raise.map_or(0, |raise| raise.span_ms * 1000).max(DEFAULT_HORIZON_US);
            self.ticks.set_horizon(Horizon { store_us, span_us, floor_us: floor_ms * 1000 });
        }
        let latest_us = self.node.clock.lock().latest_us(now);
        self.ticks.next_request(now, latest_us)
    }

    /// Whether a raise of the horizon that this node knows of is due to be taken off the record.
    fn has_lapsed_raise(&self, now: Reading) -> bool {
        let raise = self.resumed.and_then(|resumed| resumed.raise).filter(|_| !self.is_closed);
        raise.is_some_and(|raise| raise.has_lapsed(self.node.store_time_us(now) / 1000))
    }

    fn set_raise(&mut self, raise: Option<Raise>) {
        self.resumed.iter_mut().for_each(|resumed| resumed.raise = raise);
    }

    /// It is no use waiting for the store to grant a tick that its own clock is nowhere near.
    #[cold]
    fn refuse_if_hopeless(&self, stall: Stall, now: Reading) -> Stall {
        let clock = self.node.clock.lock();
        match stall {
            Stall::Store if self.ticks.has_outrun_store(now, clock.latest_us(now)) => {
                Stall::Refused(clock.skew_refusal(now.elapsed_us))
            }
            stall => stall,
        }
    }
}

impl Supply for SnowflakeSupply {
    fn limits(&self) -> Limits {
        let (layout, policy) = (self.ticks.layout(), self.ticks.policy());
        let max_wait_us = self.node.settings.max_wait_us(&self.namespace.name);
        let how = if policy.on_exhaustion == OnExhaustion::Spin { Wait::Spin } else { Wait::Sleep };
        let when_full = policy.waits_when_full().then_some(how);
        let span_us = to_micros(layout.tick()) + policy.borrow_us(layout);
        Limits {
            holds_ids: true,
            max_batch: policy.ids_within(layout, span_us + when_full.map_or(0, |_| max_wait_us)),
            // Ticks that pass while the process does not run are lost, so most of the wait is spare.
            safe_batch: policy
                .ids_within(layout, max_wait_us / 20)
                .max(layout.ids_per_tick().div_ceil(2)),
            when_full,
            waits_for_clock: policy.on_rollback != OnRollback::Reject,
        }
    }

    fn take(&mut self, now: Reading, most: u64) -> Result<Run, Stall> {
        self.ticks.take(now, most).map_err(|stall| self.refuse_if_hopeless(stall, now))
    }

    fn give_back(&mut self, unused: Run) {
        self.ticks.give_back(unused);
    }

    fn begin_sparse(&mut self, now: Reading, until_us: i64) -> Option<Sparse> {
        self.ticks.begin_sparse(now, until_us)
    }

    fn end_sparse(&mut self, sparse: Sparse) {
        self.ticks.end_sparse(sparse);
    }

    fn check_ready(&mut self, now: Reading) -> Result<(), Stall> {
        self.ticks.check_ready(now).map_err(|stall| self.refuse_if_hopeless(stall, now))
    }

    fn check_started(&mut self, now: Reading) -> Result<(), Stall> {
        match self.ticks.check_ready(now) {
            // The clock has been put right already, and is about to be followed.
            Err(Stall::Behind { .. }) if self.node.clock.lock().hold_left_us(now).is_some() => {
                Err(Stall::Store)
            }
            Ok(()) if !self.ticks.has_all_workers() => Err(Stall::Store),
            outcome => outcome,
        }
    }

    fn expiry_us(&self, run: Run, now: Reading) -> Option<i64> {
        // Expiring at once is how a low cache gets the ticker to fill it.
        let is_cache_low = self.ticks.is_cache_low(now);
        Some(if is_cache_low { now.elapsed_us } else { self.ticks.expiry_us(run, now) })
    }

    fn prepare_ahead(&mut self, now: Reading) {
        self.ticks.fill_cache(now);
    }

    fn is_refill_due(&mut self, now: Reading) -> bool {
        self.next_request(now).is_some() || self.has_lapsed_raise(now)
    }

    fn has_unreleased(&self) -> bool {
        self.ticks.leaving().next().is_some()
    }

    async fn refill(supply: &impl SupplyLock<Self>, ledger: &Ledger) -> Result<()> {
        let (request, masked_us, namespace) = supply.with(|it, now| {
            (it.next_request(now), it.ticks.masked_time_us(), it.namespace.clone())
        });
        let masked_ms = masked_us.map(|us| us / 1000);
        let Namespace { name, definition, .. } = &*namespace;
        match request {
            Some(StoreRequest::Claim(request)) => {
                claim(supply, ledger, &namespace, &request).await?
            }
            Some(StoreRequest::Extend { grant, until }) => {
                let outcome = ledger.slots.extend(name, &grant, until, masked_ms).await?;
                // A node that is closing may have released the slot meanwhile.
                if matches!(outcome, SlotWrite::WentBack) && !supply.with(|it, _| it.is_closed) {
                    let seen = format!("worker {}'s slot ends before its last grant", grant.worker);
                    ledger.client.note_loss(name, &seen).map_or(Ok(()), Err)?;
                }
                supply.update(|it, now| match outcome {
                    SlotWrite::Confirmed { version } => {
                        it.ticks.confirm(grant.token, version, until, now);
                    }
                    SlotWrite::Lost | SlotWrite::WentBack => it.ticks.lose(grant.token),
                });
            }
            Some(StoreRequest::Release(grant)) => {
                ledger.slots.release(name, &grant, masked_ms).await?;
                supply.update(|it, _| it.ticks.released(grant.token));
            }
            Some(StoreRequest::Fetch(fetch)) => {
                let counter = Counter::of_ids(name, definition);
                let values = ledger.counters.reserve(&counter, fetch, 1).await?;
                supply.update(|it, now| {
                    it.fallback_until = it.fallback_until.max(values.first + values.len);
                    it.ticks.receive(fetch, values, now);
                });
            }
            Some(StoreRequest::RaiseHorizon { span_us }) => {
                if let Some(recovery) = Recovery::of(ledger, &namespace) {
                    let raise = recovery.raise_horizon(span_us / 1000).await?;
                    supply.update(|it, _| it.set_raise(Some(raise)));
                }
            }
            None => {
                let has_lapsed = supply.with(|it, now| it.has_lapsed_raise(now));
                if let Some(recovery) = Recovery::of(ledger, &namespace).filter(|_| has_lapsed) {
                    let raise = recovery.drop_lapsed_raises().await?;
                    supply.update(|it, _| it.set_raise(raise));
                }
            }
        }
        Ok(())
    }

    fn granted(&self) -> Granted {
        Granted {
            ids_until: self.fallback_until,
            ticks_until_ms: self.ticks.drawn_until_us() / 1000,
        }
    }

    fn handle(&mut self, event: SupplyEvent) {
        match event {
            SupplyEvent::Edited(Namespace { floor: Some(past), .. }) => {
                self.ticks.raise_floor(self.ticks.layout().decode(*past).tick() + 1);
            }
            SupplyEvent::NewGeneration(resumed) => {
                self.resumed = Some(resumed);
                self.ticks.enter_generation(resumed.floor_ms * 1000, resumed.follows_a_loss);
            }
            SupplyEvent::Doubted => self.ticks.doubt(),
            SupplyEvent::WorkersRevoked => self.ticks.leave(),
            // A holder that was seen to be alive long ago may have died since.
            SupplyEvent::RefillStarted => self.search = Search::default(),
            SupplyEvent::Closed => {
                self.is_closed = true;
                self.ticks.leave();
            }
            SupplyEvent::Abandoned => {
                let tokens: Vec<_> = self.ticks.leaving().map(|grant| grant.token).collect();
                tokens.into_iter().for_each(|token| self.ticks.released(token));
            }
            _ => {}
        }
    }

    fn describe(&self, now: Reading, health: &mut NamespaceHealth) {
        health.workers = self.ticks.workers();
        health.lead_ms = Some(self.ticks.lead_us(now) / 1000);
        health.time_in_hand_ms = Some(self.ticks.time_in_hand_us(now) / 1000);
        health.is_on_fallback = self.ticks.is_on_fallback();
        health.end_ms = Some(self.ticks.layout().end_ms());
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.ticks.take_notices()
    }
}

/// Chooses a slot. No ID comes of it until the extension that follows is confirmed.
async fn claim(
    supply: &impl SupplyLock<SnowflakeSupply>,
    ledger: &Ledger,
    Namespace { name, definition, .. }: &Namespace,
    request: &SlotRequest,
) -> Result<()> {
    check_clock(ledger).await?;
    let layout = definition.layout_of(name)?;
    let source = ledger.worker_sources.required(name, definition.origin())?;
    let mut search = supply.with(|it, _| mem::take(&mut it.search));
    let mut claim = Claim { ledger, name, layout, request, search: &mut search };
    let best = match source {
        Some(source) => source.find_vacancy(&mut claim).await,
        None => claim.find_vacancy(definition).await,
    };
    let activity_us = search.activity_ms.map(|unix_ms| unix_ms.clamp(0, 1 << 50) * 1000);
    supply.with(|it, _| it.search = search);
    let (best, token) = (best?, ledger.node.host.token()?);

    let shares_clock = ledger.store().shares_clock();
    let slack_us = if shares_clock { SAME_CLOCK_SLACK_US } else { OTHER_CLOCK_SLACK_US };
    let begun = supply.update(|it, now| {
        if it.is_closed {
            return Ok(());
        }
        it.ticks.start_after(activity_us.filter(|&us| us > now.wall_us + slack_us), now);
        it.ticks.begin_claim(request, best, token, now)
    });
    let now = ledger.node.now();
    let hold_left_us = ledger.node.clock.lock().hold_left_us(now);
    match (begun, hold_left_us) {
        // The clock has been put right already, and the next try will go by it.
        (Err(behind), Some(left_us)) if behind.kind() == ErrorKind::ClockBehind => {
            sleep(from_micros(left_us)).await;
            Ok(())
        }
        (begun, _) => begun,
    }
}

/// Either clock may have been corrected since the last heartbeat, so a refusal asks afresh.
async fn check_clock(ledger: &Ledger) -> Result<()> {
    let node = &ledger.node;
    if node.clock.lock().has_ever_agreed() {
        return Ok(());
    }
    ledger.client.now_ms().await?;
    let elapsed_us = node.now().elapsed_us;
    let clock = node.clock.lock();
    if clock.has_ever_agreed() { Ok(()) } else { Err(clock.skew_refusal(elapsed_us)) }
}
