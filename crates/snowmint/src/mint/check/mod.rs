//! Looks for what would stop IDs or endanger them, before it does.

mod damage;
mod failover;
mod public;

use pollster::block_on;
use snowmint_core::{
    __private::{DefinitionExt, Unit},
    Origin, Result,
    time::{show_micros, show_time},
};
use tokio::time::Instant;

use super::{Mint, status::usage};
use crate::{
    Finding, Namespace,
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
        Ok([self.check_store().await?, self.check_namespaces().await?].concat())
    }

    /// The part of a check whose work does not grow with the namespaces.
    pub(crate) async fn check_store(&self) -> Result<Vec<Finding>> {
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let asked = Instant::now();
            ledger.client.now_ms().await?;
            let (id, address) = (ledger.store_id(), ledger.address());
            let reach = format!("store {id} at {address} answered in {:.1?}", asked.elapsed());
            let mut findings = vec![Finding::ok("reach", reach), write_rights(&keeper).await];
            findings.extend(ledger.inspect().await?);
            findings.push(skew(&keeper));
            findings.extend(damage::of_heartbeats(ledger).await?);
            findings.extend(failover::of_store(&keeper).await);
            // What a close has cut short is no finding.
            keeper.directory.check_open().map(|()| findings)
        })
        .await
    }

    /// The rest of a check.
    pub(crate) async fn check_namespaces(&self) -> Result<Vec<Finding>> {
        let interop = self.0.interop.clone();
        self.run(|keeper| async move {
            let ledger = &keeper.ledger;
            let now_ms = ledger.client.now_ms().await?;
            let (names, entries): (Vec<_>, Vec<_>) =
                ledger.namespaces.all().await?.into_iter().unzip();
            let known: Vec<_> = entries.iter().flatten().map(|it| it.namespace.clone()).collect();
            let mut findings = interop::findings(ledger, &interop, &known, now_ms).await;
            findings.extend(of_settings(&keeper, &names, &known));
            findings.extend(failover::of_namespaces(ledger, &known).await);
            findings.extend(public::of_store(ledger).await?);
            for entry in entries {
                let status = match entry {
                    Ok(entry) if entry.namespace.is_retired => continue,
                    Ok(entry) => usage(ledger, entry.namespace).await,
                    Err(unreadable) => Err(unreadable),
                };
                match status {
                    Ok(status) => {
                        findings.extend(room_left(&status, now_ms));
                        findings.extend(damage::of_slots(&status));
                    }
                    Err(cause) => findings.push(failure("namespace", cause, "do as it says")),
                }
            }
            keeper.directory.check_open().map(|()| findings)
        })
        .await
    }
}

fn failure(subject: &str, seen: impl ToString, repair: &str) -> Finding {
    Finding::ok(subject, seen.to_string()).flag_if(true, Failure, repair)
}

/// Settings that do nothing in a namespace, or with which this node could not issue from it.
fn of_settings(keeper: &Keeper, names: &[String], known: &[Namespace]) -> Vec<Finding> {
    let (settings, host) = (&keeper.node.settings, &*keeper.node.host);
    let mut findings = settings.idle_among(names);
    for Namespace { name, definition, .. } in known.iter().filter(|it| !it.is_retired) {
        findings.extend(settings.idle_in(name, definition));
        if let Some(layout) = definition.layout()
            && let Err(refusal) = settings.for_snowflake(name, definition, layout, host)
        {
            let finding = Finding::ok(format!("{name}: settings"), refusal.to_string());
            findings.push(finding.flag(Warning, "do as it says, if this node is to issue from it"));
        }
    }
    findings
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
    [workers, time, ids, dates_left(&status.namespace, now_ms)].into_iter().flatten().collect()
}

fn dates_left(Namespace { name, definition, .. }: &Namespace, now_ms: i64) -> Option<Finding> {
    let calendar = definition.calendar().ok().filter(|it| it.pattern.unit() != Unit::Never)?;
    let has_ended =
        |unix_ms: i64| calendar.check_covers(calendar.period_at(unix_ms * 1000)).is_err();
    let seen = format!("the pattern's last year is {}", calendar.pattern.end_year() - 1);
    let repair = "move to a namespace whose pattern has {yyyy}";
    let finding = Finding::ok(format!("{name}: dates"), seen);
    Some(finding.flag_if(has_ended(now_ms + YEAR_MS), Warning, repair).flag_if(
        has_ended(now_ms),
        Failure,
        repair,
    ))
}
