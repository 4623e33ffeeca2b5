use serde::Serialize;

use super::{YEAR_MS, grouped, ids_per_second};
use crate::{
    Definition, Id, Kind, Layout,
    time::{show_duration, show_time},
};

/// What a namespace promises, in words and figures. The words assume default settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Contract {
    /// What an ID's time measures, and how finely.
    pub time: String,
    /// How workers are assigned.
    pub workers: String,
    /// What callers on several threads and nodes can rely on.
    pub concurrency: String,
    /// What happens when IDs are asked for faster than they come, and at the very end.
    pub exhaustion: String,
    /// What happens when the clock goes back.
    pub rollback: String,
    /// The limits in nodes, rate and years.
    pub limits: String,
    /// How many nodes can issue at once, if that is limited.
    pub max_nodes: Option<u64>,
    /// How many IDs a second one worker can keep up, if that is limited.
    pub max_rate: Option<u64>,
    /// When the layout runs out, in Unix milliseconds.
    pub end_ms: Option<i64>,
    /// The whole years until then.
    pub years_left: Option<u64>,
    /// The highest ID that can be issued.
    pub last_id: Id,
}

impl Definition {
    /// What a namespace with this definition promises at `now_ms`, in Unix milliseconds.
    pub fn contract(&self, now_ms: i64) -> Contract {
        self.contract_with(1, now_ms)
    }

    /// The same, where each node holds `worker_count` workers.
    pub(crate) fn contract_with(&self, worker_count: u64, now_ms: i64) -> Contract {
        if let Ok(pattern) = self.parsed_pattern() {
            return super::serial::contract(self, &pattern);
        }
        match self.layout() {
            Some(layout) => snowflake(self, layout, worker_count.max(1), now_ms),
            None => numbers(self),
        }
    }
}

fn snowflake(definition: &Definition, layout: &Layout, worker_count: u64, now_ms: i64) -> Contract {
    let (first, last) = definition.claimable_workers(layout).into_inner();
    let nodes = last.saturating_sub(first).saturating_add(1) / worker_count;
    let each =
        if worker_count > 1 { format!(" with {worker_count} workers each") } else { String::new() };
    let years_left = (layout.end_ms().saturating_sub(now_ms) / YEAR_MS).max(0) as u64;
    let (reuse, when) = if definition.is_once() {
        ("No number is ever used twice.", "in all")
    } else {
        ("A number is used again only for times that its last holder was never granted.", "at once")
    };
    let past_max_lead = if definition.has_fallback() {
        "takes IDs from a counter on the highest worker until the clock is right"
    } else {
        "moves to another worker, and its IDs step back once"
    };
    let across_nodes = if layout.fields().first().is_some_and(|field| field.name() == "time") {
        "they are ordered to within a tick plus clock skew and lead"
    } else {
        "they sort by worker, not by time"
    };
    Contract {
        time: format!(
            "The issuing node's wall clock, in ticks of {} since {}. Load, a rollback or a crashed \
             predecessor can put it ahead of the clock, so it does not replace a created_at column.",
            show_duration(layout.tick()),
            show_time(layout.epoch_ms())
        ),
        workers: format!(
            "Each process claims a worker number from the store, unless `worker` pins one, and \
             reserves its future ticks before using them. {reuse}"
        ),
        concurrency: format!(
            "IDs never repeat among nodes that share the store. Within a process they rise; across \
             nodes {across_nodes}."
        ),
        exhaustion: format!(
            "After {} IDs in a tick a worker borrows later ticks, up to `max-borrow`, and then \
             callers wait; see `on-exhaustion`. After the last tick every call is an error.",
            grouped(layout.ids_per_tick())
        ),
        rollback: format!(
            "No ID repeats. Up to `max-lead`, IDs keep rising at the full rate. Past it the node \
             {past_max_lead}; see `on-rollback`."
        ),
        limits: format!(
            "{} nodes {when}{each}, {} IDs a second for each worker, and {years_left} more years, until {}.",
            grouped(nodes),
            grouped(ids_per_second(layout)),
            show_time(layout.end_ms())
        ),
        max_nodes: Some(nodes),
        max_rate: Some(ids_per_second(layout)),
        end_ms: Some(layout.end_ms()),
        years_left: Some(years_left),
        last_id: definition.last_id(),
    }
}

fn numbers(definition: &Definition) -> Contract {
    let (workers, concurrency, exhaustion) = if definition.kind() == Kind::Segment {
        (
            format!(
                "None. Each node reserves ranges of {} to {} numbers, as its demand requires.",
                grouped(definition.step()),
                grouped(definition.max_step())
            ),
            "Within a process they rise; across nodes they interleave by range, and a restart \
             leaves a gap.",
            "The next range is fetched early, so callers wait only if the store is out for longer \
             than the numbers in hand last.",
        )
    } else {
        (
            "None. Each request is a call to the store.".to_owned(),
            "A call that starts after another has returned gets a higher ID, on any node.",
            "Nothing is held in advance, so calls fail while the store is out.",
        )
    };
    let last_id = definition.last_id();
    let ids = last_id.as_u64().saturating_sub(definition.start());
    Contract {
        time: "None. IDs are plain numbers, which show volume but not time.".to_owned(),
        workers,
        concurrency: format!("IDs never repeat among nodes that share the store. {concurrency}"),
        exhaustion: format!("{exhaustion} After the last ID every call is an error."),
        rollback: "No effect, since no ID depends on a clock.".to_owned(),
        limits: format!(
            "Any number of nodes, and IDs from {} to {last_id}: {} years at a million a second.",
            definition.start(),
            grouped(ids / 1000 / YEAR_MS as u64)
        ),
        max_nodes: None,
        max_rate: None,
        end_ms: None,
        years_left: None,
        last_id,
    }
}
