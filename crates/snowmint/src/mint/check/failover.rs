//! What `check` says of a store that may come back without its last writes.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use snowmint_core::{
    __private::DefinitionExt,
    Result,
    rules::{FailoverPolicy, Horizon},
    time::show_micros,
};
use tokio::time::{Instant, sleep};

use super::failure;
use crate::{
    Finding, Namespace,
    Severity::{Failure, Warning},
    keeper::Keeper,
    ledger::{Counter, Ledger},
    mint::recovery::generation_status,
};

const SUBJECT: &str = "fail-over";
/// A gap should hold what a namespace reserves in this long.
const GAP_COVERS: Duration = Duration::from_secs(600);
/// How long a counter is watched to learn its rate.
const SAMPLE: Duration = Duration::from_millis(500);

pub(super) async fn of_store(keeper: &Keeper) -> Option<Finding> {
    if keeper.node.settings.stores_nothing() {
        let seen = "not protected: this node uses no store, so `recover` does not reach it";
        let repair = "give it a store, with segment-table as a URL or from --leaf, or after a \
                      fail-over or a restore raise each row's max_id before any node starts";
        return Some(Finding::ok(SUBJECT, seen).flag(Warning, repair));
    }
    let after_each = "run `snowmint recover` after each, before any node starts";
    let generation = match generation_status(keeper).await {
        Ok(Some(generation)) => generation,
        Ok(None) if keeper.ledger.client.has_generations() => {
            let seen = "not protected yet: no node of this release has reserved from the store";
            return Some(Finding::ok(SUBJECT, seen).flag(Warning, "start one, or draw one ID"));
        }
        Ok(None) => {
            let seen = "not protected: the store's servers keep no generations";
            return Some(Finding::ok(SUBJECT, seen).flag(Warning, "upgrade the servers"));
        }
        Err(cause) => {
            return Some(failure(
                SUBJECT,
                cause,
                "do as it says; `snowmint recover` replaces a damaged generation",
            ));
        }
    };
    let (number, policy) = (generation.number, generation.policy);
    let finding =
        |seen| Finding::ok(SUBJECT, format!("{seen}; generation {number}, policy `{policy}`"));
    Some(match policy {
        FailoverPolicy::Refuse if generation.awaits_recovery => {
            finding("the database was failed over, restored or copied, and nothing is granted")
                .flag(Failure, "run `snowmint recover`")
        }
        _ if !generation.is_protected => {
            finding("not protected: this database cannot tell of a fail-over or a restore")
                .flag(Warning, after_each)
        }
        FailoverPolicy::Trust => finding("protected only by the database's own replication"),
        _ if generation.awaits_recovery => {
            finding("the database was failed over, restored or copied; the next draw recovers")
        }
        _ => finding("protected"),
    })
}

/// Only what needs attention. What cannot be read is left to the namespace's other findings.
pub(super) async fn of_namespaces(ledger: &Ledger, namespaces: &[Namespace]) -> Vec<Finding> {
    let active: Vec<_> = namespaces.iter().filter(|namespace| !namespace.is_retired).collect();
    let reserved = reserved_in_ten_minutes(ledger, &active).await.unwrap_or_default();
    let mut findings = Vec::new();
    for Namespace { name, definition, .. } in active {
        let subject = format!("{name}: {SUBJECT}");
        let mut warn = |seen: String, repair: &str| {
            findings.push(Finding::ok(&subject, seen).flag(Warning, repair));
        };
        if definition.layout().is_some() {
            let settings = &ledger.node.settings;
            let lead_us = Horizon::span_for_reserve(settings.reserve_us(name, false));
            let max_lead_us = settings.max_lead_us(name);
            if lead_us > max_lead_us {
                let seen = format!(
                    "after one, IDs lead the clock by {}, so with max-lead {} new nodes refuse for {}",
                    show_micros(lead_us),
                    show_micros(max_lead_us),
                    show_micros(lead_us - max_lead_us)
                );
                warn(seen, "raise max-lead, or lower reserve");
            }
            continue;
        }
        let counter = Counter::of_ids(name, definition);
        let gap = definition.failover_gap().unwrap_or(0);
        if definition.pattern().is_some() {
            // Each node holds up to two ranges of a scope.
            if let Some(step) =
                definition.step_in_use().filter(|step| step.saturating_mul(10) > gap)
            {
                warn(
                    format!("a few ranges of {step} would pass its gap of {gap}"),
                    "lower step, or raise failover-gap",
                );
            }
            if gap > counter.last / 2 {
                warn(
                    format!("its gap of {gap} is most of a period's {} numbers", counter.last),
                    "lower failover-gap",
                );
            }
            continue;
        }
        if counter.is_shared {
            continue;
        }
        if let Some(step) = definition.step_in_use().filter(|&step| step > gap) {
            let seen = format!("one range of {step} would pass its gap of {gap}");
            warn(seen, "lower step, or raise failover-gap");
        }
        if let Some(count) = reserved.get(name).filter(|&&count| count > gap) {
            let seen =
                format!("it reserves about {count} IDs in ten minutes, and its gap is {gap}");
            warn(
                seen,
                &format!("run `snowmint alter {name} --failover-gap {}`", count.saturating_mul(2)),
            );
        }
        if let Ok(next) = ledger.counters.next_unreserved(&counter).await
            && next.saturating_add(gap) > counter.last
        {
            let seen = format!("its gap of {gap} would pass its last ID, {}", counter.last);
            warn(seen, "lower failover-gap, or move to a new namespace");
        }
    }
    findings
}

/// A segment's nodes aim to hold about that much. A counter holds nothing, so it is watched.
async fn reserved_in_ten_minutes(
    ledger: &Ledger,
    namespaces: &[&Namespace],
) -> Result<HashMap<String, u64>> {
    let (mut reserved, mut watched) = (HashMap::<_, u64>::new(), HashSet::new());
    for node in ledger.nodes.all_live().await?.into_values() {
        for (name, in_hand) in node.value.in_hand {
            if let Some(ids) = in_hand.ids {
                let sum = reserved.entry(name).or_default();
                *sum = sum.saturating_add(ids);
            } else if in_hand.ms.is_none() {
                watched.insert(name);
            }
        }
    }
    let mut before = Vec::new();
    for Namespace { name, definition, .. } in namespaces {
        if watched.contains(name) && definition.pattern().is_none() {
            let counter = Counter::of_ids(name, definition);
            before.push((
                name,
                ledger.counters.next_unreserved(&counter).await?,
                Instant::now(),
                counter,
            ));
        }
    }
    if !before.is_empty() {
        sleep(SAMPLE).await;
    }
    for (name, first, since, counter) in before {
        let count = ledger.counters.next_unreserved(&counter).await?.saturating_sub(first);
        let rate = count as f64 / since.elapsed().as_secs_f64();
        reserved.insert(name.clone(), (rate * GAP_COVERS.as_secs_f64()) as u64);
    }
    Ok(reserved)
}
