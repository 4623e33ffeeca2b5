//! Creates counters, or raises them to their floors, and adds to them, all in one statement.

use super::{
    Dialect, SqlStore,
    batch::by_name,
    fence::{Request, demand, from_fence},
    locked_rows::Table,
    quoted,
};
use crate::store::{Fault, Fence, Opening, Outcomes};

/// Stands for the condition of the fence, which only a connection can word.
const FENCE: &str = "?";

impl<D: Dialect> SqlStore<D> {
    pub(super) async fn open_batch(&self, fence: &Fence, openings: &[Opening]) -> Outcomes {
        let send = async |free: Vec<&Opening>| {
            self.naming_faults(async {
                // Two nodes that locked rows in different orders would deadlock.
                let mut sorted = free.clone();
                sorted.sort_unstable_by_key(|it| &it.addition.counter);
                let statement = D::open_many(&sorted, FENCE)?;
                let holds = format!("EXISTS (SELECT 1 {})", from_fence::<D>(fence)?);
                let sql = &|condition: &str| {
                    statement.replacen(FENCE, &format!("{holds} AND {condition}"), 1)
                };
                let reply =
                    self.send(Request { demand: demand(fence)?, is_change: true, sql }).await?;
                let sums = D::opened_rows(&reply, &sorted)?;
                Ok(free.iter().map(|it| sums.get(&it.addition.counter).copied()).collect())
            })
            .await
        };
        self.around_locks(Table::Counters, openings, |it| &it.addition.counter, send).await
    }
}

/// What a counter that is missing, or below its floor, is left at.
pub(super) fn from_floor(opening: &Opening) -> i64 {
    opening.floor.saturating_add(opening.addition.count)
}

/// Expressions for each row's count, and for the most that its value may be before the addition.
pub(super) fn count_and_limit(openings: &[&Opening]) -> Result<(String, String), Fault> {
    let additions = || openings.iter().map(|it| &it.addition);
    Ok((
        by_name(additions().map(|it| (&*it.counter, it.count)))?,
        by_name(additions().map(|it| (&*it.counter, it.ceiling.saturating_sub(it.count))))?,
    ))
}

/// For PostgreSQL and SQLite.
pub(super) fn statement(openings: &[&Opening], fence: &str) -> Result<String, Fault> {
    let row = |it: &&Opening| Ok(format!("({},{})", quoted(&it.addition.counter)?, from_floor(it)));
    let rows = openings.iter().map(row).collect::<Result<Vec<_>, Fault>>()?.join(",");
    let (count, limit) = count_and_limit(openings)?;
    // No key has a space, so this finds the column alone.
    let [count, limit] = [count, limit].map(|case| case.replace("name IN ", "excluded.name IN "));
    let old = "snowmint_counters.value";
    Ok(format!(
        "INSERT INTO snowmint_counters (name, value) \
         SELECT column1, column2 FROM (VALUES {rows}) AS wanted WHERE {fence} \
         ON CONFLICT (name) DO UPDATE \
         SET value = CASE WHEN {old} + {count} > excluded.value THEN {old} + {count} ELSE excluded.value END \
         WHERE {old} <= {limit} RETURNING name, value"
    ))
}
