//! From a table's rows to the store's counters, and back.
//!
//! Nodes on the old table have no heartbeat and cannot be stopped from here. So the counter that
//! takes over starts a gap above the other, and `check` watches the gap.

use snowmint_core::{__private::DefinitionExt, Id, Origin, Result, error, refuse};

use super::{Import, Outcome, Progress::Settled, Step, find};
use crate::{
    Namespace,
    interop::{Row, SegmentTable, namespace_of},
    ledger::{Boundary, Counter, Ledger},
};

impl Import {
    pub(super) async fn import_counters(
        &self,
        ledger: &Ledger,
        table: &SegmentTable,
        tags: &[String],
    ) -> Vec<Step> {
        let tags = match tags {
            [] => match table.all_rows().await {
                Ok(rows) => rows.into_iter().map(|row| row.tag).collect(),
                Err(cause) => return vec![Step::new("segment-table".to_owned(), Err(cause))],
            },
            tags => tags.to_vec(),
        };
        let mut steps = Vec::new();
        for tag in tags {
            let outcome = self.import_counter(ledger, table, &tag).await;
            steps.push(Step::new(tag, outcome));
        }
        steps
    }

    async fn import_counter(&self, ledger: &Ledger, table: &SegmentTable, tag: &str) -> Outcome {
        let row = table.row(tag).await?;
        let name = namespace_of(tag).unwrap_or_default();
        let known = if name.is_empty() { None } else { find(ledger, &name).await? };
        let origin = Origin::Imported { place: table.place(), workers: None };
        match (known.map(|entry| entry.namespace), &row.problem) {
            (Some(known), _) if *known.definition.origin() != origin => refuse!(
                Conflict,
                "the store has a namespace `{name}` of its own ({}); rename the tag, or import \
                 into another store",
                known.definition
            ),
            (Some(known), _) if self.is_back => self.hand_back(ledger, table, &known, &row).await,
            (Some(known), _) => self.overtake(ledger, &known, &row).await,
            (None, _) if self.is_back => Ok((Settled, "it was never imported".to_owned())),
            (None, Some(problem)) => refuse!(Conflict, "{problem}"),
            (None, None) => {
                let start = self.above(row.max_id.unsigned_abs())?;
                let definition =
                    row.definition().with_start(start).with_origin(origin).checked()?;
                let action = format!(
                    "create segment `{name}` at {start}, which is {} above max_id {}",
                    self.gap, row.max_id
                );
                self.perform(action, async {
                    ledger.namespaces.create(&name, definition).await?;
                    ledger
                        .imports
                        .set_boundary(&name, Boundary { at: start, gap: self.gap, is_back: false })
                        .await
                })
                .await
            }
        }
    }

    /// While the table is below the first ID issued from the store, raising anything gains nothing.
    async fn overtake(&self, ledger: &Ledger, known: &Namespace, row: &Row) -> Outcome {
        let Namespace { name, definition, .. } = known;
        let (boundary, max_id) =
            (ledger.imports.boundary(name, definition).await?, row.max_id.max(0) as u64);
        if let Some(left) = boundary.at.checked_sub(max_id).filter(|_| !boundary.is_back) {
            let at = boundary.at;
            return Ok((Settled, format!("imported at {at}, which is still {left} above max_id")));
        }
        let counter = Counter::of_ids(name, definition);
        let next = ledger.counters.next_unreserved(&counter).await?;
        let start = self.above(max_id)?.max(next);
        let mut action = format!("raise `{name}` from {next} to {start}, above max_id {max_id}");
        if !boundary.is_back {
            action +=
                &format!("; IDs from {} to {} may have been issued twice", boundary.at, max_id - 1);
        }
        self.perform(action, async {
            ledger.counters.raise(&counter, start).await?;
            ledger
                .imports
                .set_boundary(name, Boundary { at: start, gap: self.gap, is_back: false })
                .await
        })
        .await
    }

    async fn hand_back(
        &self,
        ledger: &Ledger,
        table: &SegmentTable,
        known: &Namespace,
        row: &Row,
    ) -> Outcome {
        let Namespace { name, definition, .. } = known;
        let boundary = ledger.imports.boundary(name, definition).await?;
        let next = ledger.counters.next_unreserved(&Counter::of_ids(name, definition)).await?;
        if boundary.is_back && next <= boundary.at && boundary.at as i64 <= row.max_id {
            let (at, left) = (boundary.at, boundary.at - next);
            return Ok((
                Settled,
                format!("handed back at {at}, which is still {left} above `{name}`"),
            ));
        }
        let at = self.above(next)?;
        let action = format!(
            "raise max_id from {} to {}, at least {} above all that `{name}` has reserved",
            row.max_id,
            row.max_id.max(at as i64),
            self.gap
        );
        self.perform(action, async {
            table.raise_max_id(&row.tag, at as i64).await?;
            ledger.imports.set_boundary(name, Boundary { at, gap: self.gap, is_back: true }).await
        })
        .await
    }

    fn above(&self, value: u64) -> Result<u64> {
        value.checked_add(self.gap).filter(|&sum| sum < Id::MAX.as_u64()).ok_or_else(|| {
            error!(
                Exhausted,
                "{value} leaves no room for a gap of {}; choose a smaller one", self.gap
            )
        })
    }
}
