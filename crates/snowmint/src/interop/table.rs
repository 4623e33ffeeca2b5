//! Another system's table, as both adapters use it: found by URL, and with every call timed out.

use std::time::Duration;

use snowmint_core::Result;

use super::within;
use crate::store::{
    Finding, Lineage,
    foreign::{self, Flavor, Rows},
};

pub(crate) struct Table {
    inner: Box<dyn foreign::Table>,
    limit: Duration,
}

impl Table {
    /// The account is expected to have `rights` on it.
    pub fn open(url: &str, rights: &'static str, limit: Duration) -> Result<Self> {
        Ok(Self { inner: foreign::open_table(url, rights)?, limit })
    }

    pub fn flavor(&self) -> Flavor {
        self.inner.flavor()
    }

    pub fn name(&self) -> &str {
        self.inner.name()
    }

    pub fn address(&self) -> &str {
        self.inner.address()
    }

    /// The last two parts of the address, which are the same on every node.
    pub fn place(&self) -> String {
        let address = self.address();
        let start = address.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
        format!("table {}", &address[start..])
    }

    pub fn literal(&self, text: &str) -> String {
        self.inner.literal(text)
    }

    pub async fn query(&self, sql: &str) -> Result<Rows> {
        within(self.limit, self.address(), self.inner.query(sql)).await
    }

    pub async fn change(&self, sql: &str) -> Result<Rows> {
        within(self.limit, self.address(), self.inner.change(sql)).await
    }

    pub async fn lineage(&self) -> Result<Option<Lineage>> {
        within(self.limit, self.address(), self.inner.lineage()).await
    }

    pub async fn change_on(&self, lineage: &str, update: &str, rest: &str) -> Result<Rows> {
        within(self.limit, self.address(), self.inner.change_on(lineage, update, rest)).await
    }

    pub async fn inspect(&self) -> Result<Vec<Finding>> {
        within(self.limit, self.address(), self.inner.inspect()).await
    }

    pub async fn close(&self) {
        self.inner.close().await;
    }
}

/// Whether two places that are reached through one database are the same table. A pooler may give
/// that database any name.
pub(super) fn is_same_in_database(place: &str, other: &str) -> bool {
    place.rsplit('/').next() == other.rsplit('/').next()
}

/// The URL of table `name` in the database at `database_url`.
pub fn table_url(database_url: &str, name: &str) -> String {
    let url = database_url.trim();
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    // Whatever would end the name early makes it invalid instead.
    format!("{}/{}{query}", path.trim_end_matches('/'), name.replace(['/', '?'], " "))
}
