//! Leaf's table as a source of ranges: each row is a segment namespace and its counter.

use std::collections::HashMap;

use async_trait::async_trait;
use snowmint_core::{
    __private::DefinitionExt, Definition, ErrorKind, Origin, Result, error, refuse,
};

use super::{Row, SegmentTable, namespace_of, tag_of};
use crate::{entry::Entry, ledger::RangeSource, store::Lineage};

// The ledger counts the highest value that is reserved. `max_id` is the lowest that is not.
#[async_trait]
impl RangeSource for SegmentTable {
    fn address(&self) -> &str {
        self.address()
    }

    fn place(&self) -> String {
        self.place()
    }

    async fn names(&self) -> Result<Vec<String>> {
        let rows = self.all_rows().await?;
        let usable = rows.iter().filter(|row| row.problem.is_none());
        Ok(usable.filter_map(|row| Some(namespace_of(&row.tag)?.into_owned())).collect())
    }

    async fn definitions(&self, names: &[String]) -> Result<HashMap<String, Result<Definition>>> {
        let tags: Vec<_> = names.iter().filter_map(|name| tag_of(name)).collect();
        let define = |row: Row| {
            let origin = Origin::SharedCounter { place: self.place() };
            let definition =
                row.refusal().map_or_else(|| row.definition().with_origin(origin).checked(), Err);
            Some((namespace_of(&row.tag)?.into_owned(), definition))
        };
        Ok(self.rows(&tags).await?.into_iter().filter_map(define).collect())
    }

    async fn add(
        &self,
        name: &str,
        count: i64,
        last: i64,
        lineage: Option<&str>,
    ) -> Result<Option<i64>> {
        let tag = tag(name)?;
        let boundary = self.boundary(name).await?.and_then(|at| i64::try_from(at).ok());
        let ceiling = last.saturating_add(1).min(boundary.unwrap_or(i64::MAX));
        match (self.add_to_max_id(&tag, count, ceiling, lineage).await, boundary) {
            (Err(spent), Some(at)) if spent.kind() == ErrorKind::Exhausted => refuse!(
                Exhausted,
                "tag {tag:?} of {} was imported into the store in that database, which issues from \
                 {at} on, and {count} more IDs would reach that; restart this node with that store",
                self.address()
            ),
            (max_id, _) => Ok(max_id?.map(|max_id| max_id - 1)),
        }
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.lineage().await
    }

    async fn raise(&self, name: &str, highest: i64) -> Result<()> {
        let tag = tag(name)?;
        let max_id = highest.checked_add(1).ok_or_else(|| error!(Exhausted, "{tag:?} is spent"))?;
        self.raise_max_id(&tag, max_id).await
    }

    async fn highest(&self, name: &str) -> Result<i64> {
        Ok(self.row(&tag(name)?).await?.max_id.max(0) - 1)
    }
}

fn tag(name: &str) -> Result<String> {
    tag_of(name).ok_or_else(|| Entry::unknown(name))
}
