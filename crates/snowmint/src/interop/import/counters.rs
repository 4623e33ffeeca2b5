//! From a table's rows to the store's counters, and back.
//!
//! Nodes on the old table have no heartbeat and cannot be stopped from here. So the counter that
//! takes over starts a gap above the other, and `check` watches the gap. The store's own nodes
//! keep to their side of it.

use std::sync::Arc;

use snowmint_core::{__private::DefinitionExt, Id, Origin, Result, error, refuse};

use super::{Import, Outcome, Progress::Settled, Step, find};
use crate::{
    boundary::Boundary,
    entry::Entry,
    interop::{Row, SegmentTable, namespace_of, segment_table::MAX_STEP},
    ledger::{Counter, Generations, Ledger, Recovery, SharedCounters, records::IMPORTS},
};

impl Import {
    pub(super) async fn import_counters(
        &self,
        generations: &Generations,
        table: &Arc<SegmentTable>,
        tags: &[String],
        rival: &Result<()>,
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
            let outcome = self.import_counter(generations, table, &tag, rival).await;
            steps.push(Step::new(tag, outcome));
        }
        steps
    }

    async fn import_counter(
        &self,
        generations: &Generations,
        table: &Arc<SegmentTable>,
        tag: &str,
        rival: &Result<()>,
    ) -> Outcome {
        let (ledger, row) = (generations.unfenced(), table.row(tag).await?);
        let name = namespace_of(tag).unwrap_or_default();
        let known = if name.is_empty() { None } else { find(ledger, &name).await? };
        let origin = Origin::Imported { place: table.place(), workers: None };
        match (known, &row.problem) {
            (Some(known), _) if *known.namespace.definition.origin() != origin => refuse!(
                Conflict,
                "the store has a namespace `{name}` of its own ({}). If both give the same keys, stop \
                 the table's nodes, `snowmint advance {name}` past max_id, which is {}, and delete the \
                 row; otherwise rename the tag",
                known.namespace.definition,
                row.max_id
            ),
            (Some(known), _) => {
                // Until a pending recovery has skipped, the counter is below what was issued.
                let ledger = generations.afresh().await?;
                if let Some(recovery) = Recovery::of(&ledger, &known.namespace) {
                    recovery.resume(None).await?;
                }
                if self.is_back {
                    self.hand_back(&ledger, table, &known, &row).await
                } else {
                    self.overtake(&ledger, &known, &row).await
                }
            }
            (None, _) if self.is_back && ledger.client.list(IMPORTS).await?.is_empty() => refuse!(
                Conflict,
                "no tag was ever imported into the store at {}; give the store that the nodes use",
                ledger.store().address()
            ),
            (None, _) if self.is_back => Ok((Settled, "it was never imported".to_owned())),
            (None, Some(problem)) => refuse!(Conflict, "{problem}"),
            (None, None) => {
                rival.clone()?;
                self.take_over(ledger, table, &name, row, origin).await
            }
        }
    }

    async fn take_over(
        &self,
        ledger: &Ledger,
        table: &Arc<SegmentTable>,
        name: &str,
        mut row: Row,
        origin: Origin,
    ) -> Outcome {
        if table.boundary(name).await?.is_some() {
            refuse!(
                Conflict,
                "it was imported into the store in the table's own database, and two stores would \
                 issue the same IDs; use that one, or take it here with `snowmint move`"
            );
        }
        if self.is_confirmed {
            // The same holds for a row whose table was restored.
            let shared = SharedCounters::new(table.clone(), ledger.node.clone());
            shared.catch_up(&ledger.client, &Counter::of_ids(name, &row.definition())).await?;
            row = table.row(&row.tag).await?;
        }
        let start = self.above(row.max_id.unsigned_abs(), &row)?;
        let definition = row.definition().with_start(start).with_origin(origin).checked()?;
        let action = format!(
            "create segment `{name}` at {start}, which is {} above max_id {}{}",
            self.gap,
            row.max_id,
            self.caution(&row)
        );
        let boundary = Boundary { at: start, gap: self.gap, is_back: false };
        self.perform(action, async {
            ledger.namespaces.create(name, definition).await?;
            ledger.imports.set_boundary(name, boundary).await
        })
        .await
    }

    /// While the table is below the first ID issued from the store, raising anything gains nothing.
    async fn overtake(&self, ledger: &Ledger, known: &Entry, row: &Row) -> Outcome {
        let name = &known.namespace.name;
        let counter = Counter::of_ids(name, &known.namespace.definition);
        let (boundary, max_id) =
            (ledger.imports.boundary(&counter).await?, row.max_id.max(0) as u64);
        if let Some(left) = boundary.at.checked_sub(max_id).filter(|_| !boundary.is_back) {
            let state = format!("imported at {}, which is still {left} above max_id", boundary.at);
            return self.settled(state, boundary);
        }
        if boundary.is_back && max_id < boundary.at {
            refuse!(
                Conflict,
                "it was handed back at {0}, and the table is at {max_id}, so it may have forgotten \
                 IDs; raise max_id to {0}, or past the highest ID in your data, and import again",
                boundary.at
            );
        }
        let next = ledger.counters.next_unreserved(&counter).await?;
        let start = self.above(max_id, row)?.max(next);
        let mut action = format!(
            "raise `{name}` from {next} to {start}, above max_id {max_id}{}",
            self.caution(row)
        );
        if !boundary.is_back {
            action +=
                &format!("; IDs from {} to {} may have been issued twice", boundary.at, max_id - 1);
        }
        let boundary = Boundary { at: start, gap: self.gap, is_back: false };
        self.perform(action, async {
            // The floor makes running nodes drop what they hold, which the table may now reach.
            let raised = ledger.namespaces.advance(known, Id::try_from(start - 1)?).await?;
            let recovery = Recovery::of(ledger, &raised.namespace);
            if let Some(recovery) = recovery.filter(Recovery::is_recent) {
                recovery.skip_past_floor().await?;
            }
            ledger.imports.set_boundary(name, boundary).await
        })
        .await
    }

    async fn hand_back(
        &self,
        ledger: &Ledger,
        table: &SegmentTable,
        known: &Entry,
        row: &Row,
    ) -> Outcome {
        let name = &known.namespace.name;
        let counter = Counter::of_ids(name, &known.namespace.definition);
        let (boundary, max_id) =
            (ledger.imports.boundary(&counter).await?, row.max_id.max(0) as u64);
        let next = ledger.counters.next_unreserved(&counter).await?;
        if boundary.is_back && (next..=max_id).contains(&boundary.at) {
            let (at, left) = (boundary.at, boundary.at - next);
            let state = format!("handed back at {at}, which is still {left} above `{name}`");
            return self.settled(state, boundary);
        }
        if max_id > boundary.at {
            refuse!(
                Conflict,
                "both the table and the store are past {}, and a boundary above them would not \
                 part what they hold; import without --back first, and then go back",
                boundary.at
            );
        }
        let mut at = self.above(next, row)?;
        let action = format!(
            "raise max_id from {max_id} to {}, at least {} above all that `{name}` has reserved; if the \
             store fails over or is restored, do this again",
            max_id.max(at),
            self.gap
        );
        self.perform(action, async {
            // Nodes keep to the boundary once it is written, and may have passed it just before.
            loop {
                let boundary = Boundary { at, gap: self.gap, is_back: true };
                ledger.imports.set_boundary(name, boundary).await?;
                match ledger.counters.next_unreserved(&counter).await? {
                    next if next > at => at = self.above(next, row)?,
                    _ => break table.raise_max_id(&row.tag, at as i64).await,
                }
            }
        })
        .await
    }

    /// IDs may have been issued just above a boundary, so a wider gap would hold them.
    fn settled(&self, mut state: String, boundary: Boundary) -> Outcome {
        if (1..self.gap).contains(&boundary.gap) {
            state += &format!("; its gap of {} cannot be widened", boundary.gap);
        }
        Ok((Settled, state))
    }

    fn above(&self, value: u64, row: &Row) -> Result<u64> {
        if self.gap < row.step.max(1).unsigned_abs() {
            refuse!(
                InvalidInput,
                "a gap of {} is below the row's step, {}, so the very next range would cross it; \
                 raise --gap to more than the old nodes can use during the move",
                self.gap,
                row.step
            );
        }
        value.checked_add(self.gap).filter(|&sum| sum < Id::MAX.as_u64()).ok_or_else(|| {
            error!(
                Exhausted,
                "{value} leaves no room for a gap of {}; choose a smaller one", self.gap
            )
        })
    }

    fn caution(&self, row: &Row) -> String {
        if self.gap < MAX_STEP {
            return format!(
                "; a busy old node takes up to {MAX_STEP} at once, so stop those first"
            );
        }
        match row.definition().failover_gap().filter(|&skip| skip >= self.gap / 2) {
            Some(skip) => format!(
                "; a row skips {skip} if its table fails over or is rebuilt, so stop the old nodes soon"
            ),
            None => String::new(),
        }
    }
}
