//! As in a batch, a variable lists the rows that were there, with their old values. If the statement
//! ran at all, it has inserted the others.

use std::collections::HashMap;

use super::batch::listed_rows;
use crate::store::{
    Addition, Fault, FaultKind, Opening,
    sql::{
        Reply,
        opening::{count_and_limit, from_floor},
        quoted,
    },
};

pub(super) fn statement(openings: &[&Opening], fence: &str) -> Result<String, Fault> {
    let row = |it: &&Opening| {
        Ok(format!(
            "SELECT {} AS counter, {} AS least",
            quoted(&it.addition.counter)?,
            from_floor(it)
        ))
    };
    let rows = openings.iter().map(row).collect::<Result<Vec<_>, Fault>>()?.join(" UNION ALL ");
    let (count, limit) = count_and_limit(openings)?;
    Ok(format!(
        "SET @snowmint_changed = _binary ''; \
         INSERT INTO snowmint_counters (name, value) SELECT counter, least FROM ({rows}) AS wanted WHERE {fence} \
         ON DUPLICATE KEY UPDATE value = IF(value <= {limit}, GREATEST(value + {count}, least), value) \
         + 0 * LENGTH(@snowmint_changed := CONCAT(@snowmint_changed, name, '=', value, ' ')); \
         SELECT ROW_COUNT(), @snowmint_changed"
    ))
}

pub(super) fn opened_rows(
    reply: &Reply,
    openings: &[&Opening],
) -> Result<HashMap<String, i64>, Fault> {
    let (affected, before) = listed_rows(reply)?;
    if affected == 0 && before.is_empty() {
        return Ok(HashMap::new());
    }
    let (mut sums, mut expected, mut unchanged) = (HashMap::new(), 0, 0);
    for opening in openings {
        let Addition { counter, count, ceiling } = &opening.addition;
        let old = before.get(counter).copied();
        let sum =
            old.unwrap_or(0).max(opening.floor).checked_add(*count).filter(|sum| sum <= ceiling);
        match old {
            None => expected += 1,
            Some(_) if sum.is_some() && sum != old => expected += 2,
            Some(_) => unchanged += 1,
        }
        sums.extend(sum.map(|sum| (counter.clone(), sum)));
    }
    // Whether a row that stays as it was counts depends on a flag that a proxy may change.
    if affected != expected && affected != expected + unchanged {
        return Err(FaultKind::Other
            .seen("its count of the rows that a batch changed is not that of its list"));
    }
    Ok(sums)
}
