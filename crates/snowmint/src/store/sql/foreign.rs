//! Another system's table, over a pool of its own.

use async_trait::async_trait;
use snowmint_core::Result;

use super::{Check, Demand, Dialect, Pool, Reply, quoted};
use crate::store::{
    Fault, Finding, Lineage,
    foreign::{Flavor, Rows, Table},
};

struct ForeignTable<D: Dialect> {
    pool: Pool<D>,
    flavor: Flavor,
    plain_name: String,
    quoted_name: String,
    address: String,
    rights: &'static str,
}

/// `name` must hold no quote of any kind.
pub(in crate::store) fn open_table<D: Dialect>(
    rest: &str,
    flavor: Flavor,
    name: &str,
    rights: &'static str,
) -> Result<Box<dyn Table>> {
    let dialect = D::parse(rest)?.for_table(name);
    let quote = if flavor == Flavor::Mysql { '`' } else { '"' };
    Ok(Box::new(ForeignTable {
        address: format!("{}/{name}", dialect.address()),
        pool: Pool::new(dialect),
        flavor,
        plain_name: name.to_owned(),
        quoted_name: format!("{quote}{name}{quote}"),
        rights,
    }))
}

impl<D: Dialect> ForeignTable<D> {
    fn rows(&self, reply: Result<Reply, Fault>) -> Result<Rows> {
        let reply = reply.map_err(|fault| fault.at_foreign(&self.address, self.rights))?;
        Ok(reply.rows.into_iter().map(|row| row.0).collect())
    }
}

#[async_trait]
impl<D: Dialect> Table for ForeignTable<D> {
    fn flavor(&self) -> Flavor {
        self.flavor
    }

    fn name(&self) -> &str {
        &self.quoted_name
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn literal(&self, text: &str) -> String {
        D::text_from_hex(&hex::encode(text))
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        self.rows(self.pool.query(sql).await)
    }

    async fn change(&self, sql: &str) -> Result<Rows> {
        self.rows(self.pool.change(sql).await)
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        let lineage = D::lineage(&self.pool, &[&self.plain_name]).await;
        lineage.map_err(|fault| fault.at_foreign(&self.address, self.rights))
    }

    async fn change_on(&self, lineage: &str, update: &str, rest: &str) -> Result<Rows> {
        let input = (lineage, [&*self.plain_name], update, rest);
        let reply =
            self.pool.lend(&input, |dialect, connection, (lineage, tables, update, rest)| {
                Box::pin(async move {
                    quoted(lineage)?;
                    let Check { before, condition } =
                        dialect.check(connection, Demand { lineage, tables })?;
                    dialect
                        .change(connection, &format!("{before}{update} AND {condition}{rest}"))
                        .await
                })
            });
        self.rows(reply.await)
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        let findings = D::inspect(&self.pool, &format!("'{}'", self.plain_name)).await;
        findings.map_err(|fault| fault.at_foreign(&self.address, self.rights))
    }

    async fn close(&self) {
        self.pool.close().await;
    }
}
