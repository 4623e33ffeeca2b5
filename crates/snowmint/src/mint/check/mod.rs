//! Looks for what would stop IDs or endanger them, before it does.

mod failover;

use pollster::block_on;
use snowmint_core::{
    __private::DefinitionExt,
    Origin, Result,
    time::{show_micros, show_time},
};
use tokio::time::Instant;

use super::{Mint, status::usage};
use crate::{
    Finding,
    Severity::{Failure, Warning},
    Status, interop,
    keeper::Keeper,
};

const YEAR_MS: i64 = 366 * 86_400_000;
const NOTICEABLE_SKEW_US: i64 = 1_000_000;

impl Mint {
    /// Reports on the store's reach, rights, durability and clock, and on what each namespace has
    /// left. Each problem comes with its repair.
    pub fn check(&self) -> Result<Vec<Finding>> {
        block_on(self.check_async())
    }

    /// [`check`](Self::check), without blocking.
    pub async fn check_async(&self) -> Result<Vec<Finding>> {
        let interop = self.0.interop.clone();
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let asked = Instant::now();
            let now_ms = ledger.client.now_ms().await?;
            let (id, address) = (ledger.store_id(), ledger.address());
            let reach = format!("store {id} at {address} answered in {:.1?}", asked.elapsed());
            let mut findings = vec![Finding::ok("reach", reach), write_rights(&keeper).await];
            findings.extend(ledger.inspect().await?);
            findings.push(skew(&keeper));
            findings.extend(failover::of_store(&keeper).await);
            let entries: Vec<_> =
                ledger.namespaces.all().await?.into_iter().map(|it| it.1).collect();
            let known: Vec<_> = entries.iter().flatten().map(|it| it.namespace.clone()).collect();
            findings.extend(interop::findings(ledger, &interop, &known, now_ms).await);
            findings.extend(failover::of_namespaces(ledger, &known).await);
            for entry in entries {
                let status = match entry {
                    Ok(entry) if entry.namespace.is_retired => continue,
                    Ok(entry) => usage(ledger, entry.namespace).await,
                    Err(unreadable) => Err(unreadable),
                };
                match status {
                    Ok(status) => findings.extend(room_left(&status, now_ms)),
                    Err(cause) => findings.push(failure("namespace", cause, "do as it says")),
                }
            }
            Ok(findings)
        })
        .await
    }
}

fn failure(subject: &str, seen: impl ToString, repair: &str) -> Finding {
    Finding::ok(subject, seen.to_string()).flag_if(true, Failure, repair)
}

async fn write_rights(keeper: &Keeper) -> Finding {
    match keeper.ledger.nodes.try_writing().await {
        Ok(()) => Finding::ok("write rights", "a record was written, changed and removed"),
        Err(cause) => failure(
            "write rights",
            cause,
            "use the primary server, and an account that may insert, update and delete",
        ),
    }
}

fn skew(keeper: &Keeper) -> Finding {
    if keeper.ledger.store().shares_clock() {
        return Finding::ok("clock", "the store goes by this host's clock");
    }
    let skew_us = keeper.node.clock.lock().skew_us();
    let direction = if skew_us < 0 { "behind" } else { "ahead of" };
    let repair = "synchronise both hosts' clocks, for instance with chrony";
    Finding::ok("clock", format!("this host is {} {direction} the store", show_micros(skew_us)))
        .flag_if(skew_us.abs() > NOTICEABLE_SKEW_US, Warning, repair)
        .flag_if(skew_us.abs() > keeper.node.settings.max_skew_us(), Failure, repair)
}

fn room_left(status: &Status, now_ms: i64) -> Vec<Finding> {
    let (name, definition) = (&status.namespace.name, &status.namespace.definition);
    let share = |what: &str, left: u64, all: u64, repair: &str| {
        Finding::ok(format!("{name}: {what}"), format!("{left} of {all} are left"))
            .flag_if(left <= all / 10, Warning, repair)
            .flag_if(left == 0, Failure, repair)
    };
    // How many another system has left to hand out is a finding of its own.
    let is_shared = matches!(definition.origin(), Origin::SharedWorkers { .. });
    let workers =
        status.workers.zip(status.workers_used).filter(|_| !is_shared).map(|(all, used)| {
            let repair = "run fewer nodes, or move to a namespace with more worker bits";
            share("workers", all.saturating_sub(used), all, repair)
        });
    let time = status.end_ms.map(|end_ms| {
        let repair = "move to a namespace with a later epoch or more time bits";
        Finding::ok(format!("{name}: time"), format!("the layout ends at {}", show_time(end_ms)))
            .flag_if(end_ms - now_ms <= YEAR_MS, Warning, repair)
            .flag_if(end_ms <= now_ms, Failure, repair)
    });
    let ids = status.ids_left.map(|left| {
        let all = definition.last_id().as_u64() - definition.start() + 1;
        share("IDs", left, all, "move to a new namespace")
    });
    [workers, time, ids].into_iter().flatten().collect()
}
