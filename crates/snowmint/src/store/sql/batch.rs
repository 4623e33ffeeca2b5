//! Many fenced changes in one statement.

use std::collections::BTreeMap;

use super::{
    Dialect, SqlStore,
    fence::{Request, demand, from_fence},
    locked_rows::Table,
    quoted,
};
use crate::store::{Addition, Fault, Fence, Outcomes, Rewrite, fence::Fenceable};

/// The parts of an `UPDATE` that raises a number in some of the rows with these names.
pub(in crate::store) struct Update {
    pub table: &'static str,
    /// A condition that picks the rows by name.
    pub names: String,
    pub column: &'static str,
    pub step: String,
    /// More assignments, each before a comma.
    pub also: String,
    pub filter: String,
}

impl<D: Dialect> SqlStore<D> {
    pub(super) async fn add_batch(&self, fence: &Fence, additions: &[Addition]) -> Outcomes {
        let send = async |free: Vec<&Addition>| {
            if let [one] = free[..] {
                return Ok(vec![
                    self.add_within(fence, &one.counter, one.count, one.ceiling).await?,
                ]);
            }
            let names: Vec<_> = free.iter().map(|it| &*it.counter).collect();
            self.naming_faults(async {
                let counts = by_name(free.iter().map(|it| (&*it.counter, it.count)))?;
                // Subtracting here keeps the database's own arithmetic from overflowing.
                let highest =
                    free.iter().map(|it| (&*it.counter, it.ceiling.saturating_sub(it.count)));
                let update = Update {
                    table: Table::Counters.name(),
                    names: is_named(&names)?,
                    column: "value",
                    step: counts,
                    also: String::new(),
                    filter: format!("value <= {}", by_name(highest)?),
                };
                self.update(fence, &update, &names).await
            })
            .await
        };
        self.around_locks(Table::Counters, additions, |it| &it.counter, send).await
    }

    pub(super) async fn write_batch(&self, fence: &Fence, rewrites: &[Rewrite]) -> Outcomes {
        let send = async |free: Vec<&Rewrite>| {
            if let [one] = free[..] {
                return Ok(vec![
                    self.write_within(fence, &one.key, Some(one.expected), &one.body).await?,
                ]);
            }
            let names: Vec<_> = free.iter().map(|it| &*it.key).collect();
            self.naming_faults(async {
                let bodies =
                    free.iter().map(|it| (&*it.key, D::text_from_hex(&hex::encode(&it.body))));
                let versions = by_name(free.iter().map(|it| (&*it.key, it.expected)))?;
                let update = Update {
                    table: Table::Records.name(),
                    names: is_named(&names)?,
                    column: "version",
                    step: "1".to_owned(),
                    also: format!("written_ms = {}, body = {}, ", D::NOW_MS, by_name(bodies)?),
                    filter: format!("version = {versions}"),
                };
                self.update(fence, &update, &names).await
            })
            .await
        };
        self.around_locks(Table::Records, rewrites, |it| &it.key, send).await
    }

    /// Returns the new number of each of `names` that was changed.
    async fn update(
        &self,
        fence: &Fence,
        update: &Update,
        names: &[&str],
    ) -> Result<Vec<Option<i64>>, Fault> {
        let from_fence = from_fence::<D>(fence)?;
        let sql = &|condition: &str| {
            // Only through a derived table does MySQL let a change read the table that it changes.
            let fence = format!("EXISTS (SELECT 1 FROM (SELECT 1 {from_fence} LIMIT 1) AS fence)");
            D::update_many(update, &format!("{fence} AND {condition}"))
        };
        let reply = self.send(Request { demand: demand(fence)?, is_change: true, sql }).await?;
        let changed = D::changed_rows(&reply)?;
        if changed.is_empty() {
            // Or else each caller would ask by itself why its change was not made.
            self.select_within(fence, &[]).await?;
        }
        Ok(names.iter().map(|&name| changed.get(name).copied()).collect())
    }
}

/// A condition on a row's name. Its lists are short, since MariaDB would turn a long one into a join.
pub(super) fn is_named(names: &[&str]) -> Result<String, Fault> {
    let list = |names: &[&str]| {
        let names = names.iter().map(|name| quoted(name)).collect::<Result<Vec<_>, _>>()?;
        Ok(format!("name IN ({})", names.join(",")))
    };
    Ok(format!(
        "({})",
        names.chunks(999).map(list).collect::<Result<Vec<_>, Fault>>()?.join(" OR ")
    ))
}

/// An expression for each row's own value. Most often, all have the same.
pub(super) fn by_name<'a, T: Ord + ToString>(
    values: impl Iterator<Item = (&'a str, T)>,
) -> Result<String, Fault> {
    let mut groups = BTreeMap::<T, Vec<&str>>::new();
    values.for_each(|(name, value)| groups.entry(value).or_default().push(name));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, names)| names.len());
    let commonest = groups.pop().map(|(value, _)| value.to_string()).unwrap_or_default();
    let mut cases = String::new();
    for (value, names) in groups {
        cases += &format!("WHEN {} THEN {} ", is_named(&names)?, value.to_string());
    }
    Ok(if cases.is_empty() { commonest } else { format!("CASE {cases}ELSE {commonest} END") })
}
