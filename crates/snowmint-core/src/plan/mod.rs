//! From what a team needs to the kind and layout that meet it.

mod choice;
mod contract;
mod needs;
mod serial;

use choice::Choice;
pub use contract::Contract;
pub use needs::{Needs, Order};
use serde::Serialize;
pub use serial::SerialNeeds;

use crate::{
    Definition, Kind, Layout, Result,
    time::{show_duration, show_time},
};

/// A mean Gregorian year.
const YEAR_MS: i64 = 31_556_952_000;

/// A recommended namespace, with the reasons for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The recommended kind.
    pub kind: Kind,
    /// A preset's name or a list of fields, for a Snowflake namespace.
    pub layout: Option<String>,
    /// The `worker-count` setting that each node needs for its peak rate.
    pub worker_count: u64,
    /// The command that creates the namespace, with `NAME` for its name.
    pub command: String,
    /// Why this kind and layout.
    pub reasons: Vec<String>,
    /// When something else would serve better.
    pub alternatives: Vec<String>,
    /// What the namespace would promise.
    pub contract: Contract,
    /// What to pass to `Mint::create`.
    #[serde(skip)]
    pub definition: Definition,
}

impl Needs {
    /// Recommends a namespace that meets these needs from `now_ms`, in Unix milliseconds, on.
    ///
    /// If none can, the error says which demand to relax, and how far.
    pub fn plan(&self, now_ms: i64) -> Result<Plan> {
        self.check()?;
        let Choice { definition, worker_count } = choice::choose_or_explain(self, now_ms)?;
        let layout = definition.layout();
        Ok(Plan {
            kind: definition.kind(),
            layout: layout.map(layout_argument),
            worker_count,
            command: create_command(&definition),
            reasons: match layout {
                Some(layout) => self.reasons_for_layout(layout, worker_count),
                None => self.reasons_for_numbers(&definition),
            },
            alternatives: self.alternatives(definition.kind()),
            contract: definition.contract_with(worker_count, now_ms),
            definition,
        })
    }

    fn reasons_for_layout(&self, layout: &Layout, worker_count: u64) -> Vec<String> {
        let mut reasons = vec![
            "Snowflake IDs sort by time, and a node makes them without waiting for the store."
                .to_owned(),
        ];
        reasons.push(match layout.preset_name() {
            Some("standard") => "The default layout meets every demand.",
            Some("high-throughput") => "The peak rate needs a wider sequence than the default's.",
            Some("many-workers") => "The fleet needs more workers than the default layout has.",
            Some("js") => "This layout fits JavaScript's numbers, by counting whole seconds.",
            Some("containers") => {
                "Under churn, killed containers leave their workers reserved for a while, and this \
                 layout has workers to spare. Add --once only if none may ever be used twice."
            }
            _ => "No preset meets every demand, so the fields are cut to measure.",
        }.to_owned());
        reasons.push(self.reason_for_workers(layout, worker_count));
        reasons.push(format!(
            "A worker issues {} IDs a second, for a peak of {} on each node.",
            grouped(ids_per_second(layout)),
            grouped(self.rate)
        ));
        if worker_count > 1 {
            reasons.push(format!(
                "Each node needs the setting worker-count = {worker_count}, so {} nodes fit.",
                grouped(layout.workers() / worker_count)
            ));
        }
        reasons.push(format!(
            "It lasts until {}, beyond the {} years asked for.",
            show_time(layout.end_ms()),
            self.years
        ));
        if self.shards > 1 {
            reasons.push(format!(
                "Each tick starts at a random sequence number below {}, so {} shards fill evenly.",
                grouped(layout.ids_per_tick() / 4),
                grouped(self.shards)
            ));
        }
        reasons
    }

    /// It shows how the need follows from the nodes that were asked for, where the two differ.
    fn reason_for_workers(&self, layout: &Layout, worker_count: u64) -> String {
        let need = self.workers().saturating_mul(worker_count);
        let mut reason = format!(
            "It has {} workers, for a need of {}",
            grouped(layout.workers()),
            grouped(need)
        );
        if need != self.nodes {
            reason += &format!(
                ": {} node{}",
                grouped(self.nodes),
                if self.nodes == 1 { "" } else { "s" }
            );
        }
        if worker_count > 1 {
            reason += &format!(", times {worker_count} workers each");
        }
        if self.churn {
            reason += &format!(", times {} for churn", self.workers() / self.nodes);
        }
        reason + "."
    }

    fn reasons_for_numbers(&self, definition: &Definition) -> Vec<String> {
        let mut reasons = vec![match (definition.kind(), self.order) {
            (Kind::Counter, Order::Strict) => "Only a counter rises strictly across all nodes.",
            (Kind::Counter, _) => "Only a counter orders all nodes' IDs without reading a clock.",
            _ if self.no_clock_risk => "Segments read no clock, so no clock fault can touch them.",
            _ => "No Snowflake layout has bits enough, and segments spend none on time or workers.",
        }];
        if definition.kind() == Kind::Counter {
            reasons.push(
                "Each request waits for the store, and fails while it is down; at a high rate, \
                 ask for IDs in batches.",
            );
        }
        if self.js_safe {
            reasons.push("With --js-safe it stops at 2^53 - 1, so JavaScript never rounds an ID.");
        }
        if self.shards > 1 {
            reasons.push("Consecutive numbers fill any number of shards evenly.");
        }
        let total = self.nodes.saturating_mul(self.rate);
        let room = format!(
            "Its IDs go up to {}, which outlasts {} years at {} a second over all nodes.",
            grouped(definition.last_id().as_u64()),
            self.years,
            grouped(total)
        );
        reasons.into_iter().map(str::to_owned).chain([room]).collect()
    }

    fn alternatives(&self, kind: Kind) -> Vec<String> {
        let mut alternatives = Vec::new();
        if self.shards == 1 {
            alternatives.push(if kind == Kind::Counter || self.nodes == 1 {
                "A database sequence is the better choice if every row goes to one database: it \
                 meets these needs with nothing more to run."
            } else {
                "A database sequence is the better choice if every row goes to one database, and \
                 an ID is not needed before the insert."
            });
        }
        if self.order != Order::Strict && !self.js_safe {
            alternatives.push(
                "UUIDv7 is the better choice if keys may take 128 bits, and either the nodes \
                 cannot share a store or IDs must be hard to guess.",
            );
        }
        if kind == Kind::Counter {
            alternatives.push("A segment namespace is far faster, if order within a node will do.");
        }
        if self.js_safe && kind == Kind::Snowflake {
            alternatives.push("Any layout suits JavaScript if IDs travel as strings.");
        }
        alternatives.into_iter().map(str::to_owned).collect()
    }
}

fn layout_argument(layout: &Layout) -> String {
    layout.preset_name().map_or_else(|| layout.field_list(), str::to_owned)
}

fn create_command(definition: &Definition) -> String {
    let options = match definition.layout() {
        Some(layout) if layout.preset_name().is_some() => format!(" --layout {layout}"),
        Some(layout) => format!(
            " --layout {} --tick {} --epoch {}",
            layout.field_list(),
            show_duration(layout.tick()),
            show_time(layout.epoch_ms())
        ),
        None if definition.is_js_safe() => " --js-safe".to_owned(),
        None => String::new(),
    };
    format!("snowmint create NAME --kind {}{options}", definition.kind())
}

/// What one worker can keep up.
fn ids_per_second(layout: &Layout) -> u64 {
    let rate = u128::from(layout.ids_per_tick()) * 1000 / layout.tick().as_millis();
    rate.try_into().unwrap_or(u64::MAX)
}

/// A number with commas between its thousands.
fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
