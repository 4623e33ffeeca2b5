use serde::Serialize;
use snowmint::{
    __private::{DefinitionExt, MintExt, time::show_time},
    FailoverPolicy, GenerationStatus, Mint, Namespace, Skipped, SlotStatus, Status, StoreStatus,
    Unreadable,
};

use super::{
    list::describe,
    paging::{Paged, Paging},
};
use crate::{
    config::Config,
    failure::Outcome,
    output::{Style, counted, escape_controls, span},
    table::Table,
};

/// How many of the latest events the text shows; the JSON has them all.
const MAX_EVENTS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The namespace [default: all of them]
    #[arg(conflicts_with = "Paging")]
    name: Option<String>,
    /// Also show where this scope of a serial stands
    #[arg(long, value_name = "TEXT", requires = "name")]
    scope: Option<String>,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    style: Style,
}

#[derive(Serialize)]
struct Report {
    store: StoreStatus,
    namespaces: Vec<Status>,
    unreadable: Vec<Unreadable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<ScopeStatus>,
}

#[derive(Serialize)]
struct ScopeStatus {
    scope: String,
    next_unreserved: Option<String>,
    numbers_left: String,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let page = config.with_mint(|mint| {
            let ((namespaces, unreadable), next) = match &self.name {
                Some(name) => ((vec![mint.status(name)?], Vec::new()), None),
                None => {
                    let (names, next) = self.paging.names(mint)?;
                    (pollster::block_on(mint.status_of(names))?, next)
                }
            };
            let scope = match (&self.name, namespaces.first()) {
                (Some(_), Some(status)) => scope_status(mint, &status.namespace, self.scope)?,
                _ => None,
            };
            Ok(Paged {
                report: Report { store: mint.store_status()?, namespaces, unreadable, scope },
                next,
            })
        })?;
        self.style.report(&page, |page| {
            let Report { store, namespaces, unreadable, scope } = &page.report;
            let mut sections = vec![store_section(store)];
            sections.extend(namespaces.iter().map(|it| namespace_section(it, store.now_ms)));
            sections.extend(scope.iter().map(scope_section));
            sections.extend(unreadable.iter().map(unreadable_section));
            sections.extend(events_section(store, self.name.as_deref()));
            sections.join("\n")
        })?;
        page.note_next();
        Ok(())
    }
}

/// A serial whose pattern has no scope has one all the same, which is shown with its name.
fn scope_status(
    mint: &Mint,
    namespace: &Namespace,
    scope: Option<String>,
) -> Outcome<Option<ScopeStatus>> {
    let has_one = namespace.definition.calendar().is_ok_and(|it| !it.pattern.has_scope());
    let only = (has_one && !namespace.is_retired).then(String::new);
    let Some(scope) = scope.or(only) else { return Ok(None) };
    let (next_unreserved, left) = pollster::block_on(mint.scope_status(&namespace.name, &scope))?;
    Ok(Some(ScopeStatus { scope, next_unreserved, numbers_left: left.to_string() }))
}

fn scope_section(ScopeStatus { scope, next_unreserved, numbers_left }: &ScopeStatus) -> String {
    let mut table = Table::indented();
    table.row(&[&"next unreserved", &next_unreserved.as_deref().unwrap_or("none")]);
    table.row(&[&"numbers left", numbers_left]);
    if scope.is_empty() {
        format!("its numbers\n{table}")
    } else {
        format!("scope {scope}\n{table}")
    }
}

fn store_section(store: &StoreStatus) -> String {
    let mut table = Table::indented();
    table.row(&[&"identity", &store.id]);
    table.row(&[&"clock", &show_time(store.now_ms)]);
    match &store.generation {
        Some(generation) => generation_rows(&mut table, generation),
        None => table.row(&[&"generation", &"none yet"]),
    }
    for node in &store.nodes {
        let seen = relative(node.seen_ms, store.now_ms);
        table.row(&[&"node", &format_args!("{}, last seen {seen}", node.label)]);
    }
    format!("store {}\n{table}", escape_controls(&store.address))
}

fn generation_rows(table: &mut Table, generation: &GenerationStatus) {
    let GenerationStatus { number, policy, .. } = generation;
    let since = generation.started_ms.map(|ms| format!(", since {}", show_time(ms)));
    let cause = generation.cause.as_ref().map(|cause| format!(": {cause}"));
    let (since, cause) = (since.unwrap_or_default(), cause.unwrap_or_default());
    table.row(&[&"generation", &format_args!("{number}{since}{cause}")]);
    table.row(&[&"policy", policy]);
    if generation.awaits_recovery {
        let outcome = match policy {
            FailoverPolicy::Refuse => "nothing is granted until `snowmint recover`",
            FailoverPolicy::Trust => "nothing will be skipped",
            _ => "the next draw recovers",
        };
        let seen = "the database was failed over, restored or copied";
        table.row(&[&"warning", &format_args!("{seen}; {outcome}")]);
    } else if !generation.is_protected {
        table.row(&[&"warning", &"this database cannot tell of a fail-over or a restore"]);
    }
}

fn namespace_section(status: &Status, now_ms: i64) -> String {
    let mut table = Table::indented();
    if let Some(floor) = status.namespace.floor {
        table.row(&[&"floor", &floor]);
    }
    if let Some(end_ms) = status.end_ms {
        table.row(&[&"runs out", &show_time(end_ms)]);
    }
    if let Some(next) = status.next_unreserved {
        table.row(&[&"next unreserved", &next]);
    }
    if let Some(left) = status.ids_left {
        table.row(&[&"IDs left", &left]);
    }
    if let Some((used, workers)) = status.workers_used.zip(status.workers) {
        table.row(&[&"workers", &format_args!("{used} of {workers} used")]);
    }
    if let Some(gap) = status.namespace.definition.failover_gap() {
        table.row(&[&"failover-gap", &gap]);
    }
    if let Some(skipped) = &status.skipped {
        table.row(&[&"last skipped", &describe_skipped(skipped)]);
    }
    for slot in &status.slots {
        table.row(&[&format_args!("worker {}", slot.worker), &holder(slot, now_ms)]);
    }
    for holding in &status.nodes {
        let time = holding.time_in_hand_ms.map(|ms| span(ms.max(0)));
        let ids = holding.ids_in_hand.map(|ids| counted(ids, "ID"));
        let in_hand: Vec<_> = [ids, time].into_iter().flatten().collect();
        let in_hand = if in_hand.is_empty() { "nothing".to_owned() } else { in_hand.join(", ") };
        table.row(&[&"in hand", &format_args!("{in_hand} at {}", holding.node)]);
    }
    let heading = format!("{}: {}", status.namespace.name, describe(&status.namespace));
    format!("{}\n{table}", escape_controls(&heading))
}

fn describe_skipped(skipped: &Skipped) -> String {
    if let Some(numbers) = &skipped.numbers {
        let until = skipped.until_ms.map(|until_ms| format!(", until {}", show_time(until_ms)));
        return format!("{numbers} numbers in each scope{}", until.unwrap_or_default());
    }
    let ids = skipped.first_id.zip(skipped.last_id);
    let parts = [
        ids.map(|(first, last)| format!("{first} to {last}")),
        skipped.until_ms.map(|until_ms| format!("ID time up to {}", show_time(until_ms))),
        skipped.workers.map(|workers| counted(workers, "worker")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

fn unreadable_section(Unreadable { name, problem, .. }: &Unreadable) -> String {
    format!("{}: unreadable\n  {}\n", escape_controls(name), escape_controls(problem))
}

fn holder(slot: &SlotStatus, now_ms: i64) -> String {
    let until = format!("{} ({})", show_time(slot.until_ms), relative(slot.until_ms, now_ms));
    let held = if slot.is_pinned { "pinned" } else { "held" };
    match &slot.holder {
        _ if slot.is_damaged => "damaged, and never taken; see `snowmint check`".to_owned(),
        Some(label) if slot.is_live => format!("{held} by {label} until {until}"),
        Some(label) => format!("abandoned by {label}, reserved until {until}"),
        None => format!("free from {until}"),
    }
}

fn events_section(store: &StoreStatus, only: Option<&str>) -> Option<String> {
    let all = store.nodes.iter().flat_map(|node| node.events.iter().map(move |it| (node, it)));
    let concerns = |namespace: Option<&str>| only.zip(namespace).is_none_or(|(a, b)| a == b);
    let mut events: Vec<_> = all.filter(|(_, it)| concerns(it.namespace.as_deref())).collect();
    events.sort_by_key(|(_, event)| event.unix_ms);
    let mut table = Table::indented();
    for (node, event) in &events[events.len().saturating_sub(MAX_EVENTS)..] {
        table.row(&[&show_time(event.unix_ms), &node.label, &event.kind.code(), &event.message]);
    }
    (!events.is_empty()).then(|| format!("recent events\n{table}"))
}

fn relative(unix_ms: i64, now_ms: i64) -> String {
    match unix_ms.saturating_sub(now_ms) {
        ahead @ 1.. => format!("in {}", span(ahead)),
        behind => format!("{} ago", span(behind)),
    }
}
