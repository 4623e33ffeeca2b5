//! A seed's fail-overs. They lose any number of writes, within the limits that the manual states.

use fastrand::Rng;
use snowmint::Definition;

use super::{NAME, plan::pick};
use crate::{Database, Promotion};

/// More than a seed can reserve.
const GAP: u64 = 100_000;
/// The horizon of a namespace that has never raised it.
const HORIZON_MS: i64 = 11 * 60_000;

pub struct Failovers {
    promotion: Promotion,
    /// Whether IDs come from a counter, so that a lost recovery matters.
    has_counter: bool,
}

impl Failovers {
    /// For one seed in three. It also gives the namespace a gap that is large enough.
    pub fn plan(rng: &mut Rng, definition: &mut Definition) -> Option<Self> {
        let promotion = pick(rng, &[Promotion::Counted, Promotion::Uncounted]);
        if rng.u8(..3) > 0 {
            return None;
        }
        if definition.layout().is_none() {
            *definition = definition.clone().with_failover_gap(GAP);
        }
        Some(Self {
            promotion,
            has_counter: definition.layout().is_none() || definition.has_fallback(),
        })
    }

    pub fn inflict(&self, database: &Database, rng: &mut Rng) {
        let counts_recoveries = self.promotion == Promotion::Counted || !self.has_counter;
        let earliest = database.after_last_write(|key, body| match key.split_once('/') {
            Some(("namespaces", _)) => body.contains("\"edits\":0"),
            Some(("failover", _)) => !body.contains("\"horizons\":{}"),
            _ => key == "generation" && !counts_recoveries,
        });
        let latest = database.back_up();
        let most = pick(rng, &[3, 20, latest]).min(latest - earliest);
        let lost = rng.usize(..=most);
        let before = database.record("generation")["number"].as_u64();
        database.fail_over(latest - lost, self.promotion);
        database.reach("fail-over", 1);
        if database.record("generation")["number"].as_u64() < before {
            database.reach("recovery-lost", 1);
        }
    }
}

/// The time that the last recovery has Snowflake grants start at, or 0.
pub fn floor_ms(database: &Database) -> i64 {
    let (generation, record) =
        (database.record("generation"), database.record(&format!("failover/{NAME}")));
    let raises = record["horizons"].as_object().into_iter().flat_map(|raises| raises.keys());
    let horizon_ms = raises.filter_map(|span| span.parse().ok()).fold(HORIZON_MS, i64::max);
    let is_due = generation["gaps"] != 0 && record["generation"] != generation["token"];
    let due_ms = generation["started_ms"].as_i64().filter(|_| is_due).map(|ms| ms + horizon_ms);
    due_ms.max(record["floor_ms"].as_i64()).unwrap_or(0)
}
