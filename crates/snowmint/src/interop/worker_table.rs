//! UidGenerator's `WORKER_NODE`, in which each new row's `ID` is a worker that nobody has had.
//!
//! An old row is never adopted: the cached generator may have used its times far ahead.

use std::time::Duration;

use snowmint_core::{ErrorKind, Result, error};

use super::{
    Table,
    registry::{OURS, SET_ASIDE},
};
use crate::{
    Finding,
    ledger::records::KnownServer,
    store::foreign::{Flavor, Rows},
};

/// `TYPE` for a machine, as opposed to a container with a port.
const MACHINE: u8 = 2;
const MAX_TEXT: usize = 64;

pub(crate) struct WorkerTable {
    table: Table,
}

impl WorkerTable {
    pub fn open(url: &str, limit: Duration) -> Result<Self> {
        Ok(Self { table: Table::open(url, "SELECT and INSERT", limit)? })
    }

    pub fn address(&self) -> &str {
        self.table.address()
    }

    pub fn place(&self) -> String {
        self.table.place()
    }

    /// Where it is: as this node names it, and as no other running server would.
    pub async fn server(&self) -> Result<KnownServer> {
        let sql = match self.table.flavor() {
            Flavor::Mysql => "SELECT '', CONCAT_WS(' ', @@hostname, @@port, @@datadir)".to_owned(),
            Flavor::Postgres => format!(
                "SELECT ' in schema ' || relnamespace::regnamespace, \
                 concat_ws(' ', oid, date_part('epoch', pg_postmaster_start_time())) \
                 FROM pg_class WHERE oid = '{}'::regclass",
                self.table.name()
            ),
        };
        let mut row = match self.table.query(&sql).await {
            // A look-alike that cannot say is known by its entries alone.
            Err(lack) if lack.kind() == ErrorKind::StoreRefused => Vec::new(),
            rows => rows?.concat(),
        };
        let (instance, schema) = (row.pop().unwrap_or_default(), row.pop().unwrap_or_default());
        Ok(KnownServer { addresses: vec![format!("{}{schema}", self.address())], instance })
    }

    /// Inserts a row. Its worker is this node's only if the reply arrives.
    pub async fn register(&self, host: &str, owner: &str) -> Result<u64> {
        let rows = self.add(host, owner, 1).await?;
        numbers(&rows).pop().filter(|&worker| worker > 0).ok_or_else(|| {
            let repair = "see that its ID is numbered by the database, and nothing else is unique";
            error!(StoreRefused, "{} gave no ID for a new row; {repair}", self.address())
        })
    }

    /// Inserts `count` rows in one statement.
    pub async fn register_many(&self, host: &str, owner: &str, count: u64) -> Result<()> {
        self.add(host, owner, count).await.map(drop)
    }

    /// MySQL numbers a row above all others. PostgreSQL's sequence is left behind by a copy of the
    /// rows, so there the statement divides by zero, and adds nothing, if it gets an old number.
    async fn add(&self, host: &str, owner: &str, count: u64) -> Result<Rows> {
        let (insert, flavor) = (self.insert(host, owner, count), self.table.flavor());
        if flavor == Flavor::Mysql {
            return self.table.change(&(insert + &flavor.returning("ID"))).await;
        }
        let highest = self.next().await? - 1;
        let if_new = flavor.returning(&format!("ID / (ID > {highest})::int"));
        self.table.change(&(insert + &if_new)).await.map_err(|why| match why.kind() {
            ErrorKind::StoreRefused if highest > 0 => error!(
                StoreRefused,
                "{why}. If its rows were copied, its sequence may be behind their highest ID, \
                 {highest}, and would repeat a worker; raise it with setval"
            ),
            _ => why,
        })
    }

    pub async fn workers_of(&self, owner: &str) -> Result<Vec<u64>> {
        let (name, owner) = (self.table.name(), self.text(owner));
        Ok(numbers(
            &self.table.query(&format!("SELECT ID FROM {name} WHERE PORT = {owner}")).await?,
        ))
    }

    /// The first row from `first` to `last` that another than `mark` has set aside for good.
    pub async fn set_aside_by_another(
        &self,
        mark: &str,
        first: u64,
        last: u64,
    ) -> Result<Option<u64>> {
        let sql = format!(
            "SELECT MIN(ID) FROM {} WHERE ID BETWEEN {first} AND {last} AND PORT <> {} \
             AND PORT LIKE '{OURS}%{SET_ASIDE}'",
            self.table.name(),
            self.text(mark)
        );
        Ok(numbers(&self.table.query(&sql).await?).pop())
    }

    /// Snowmint's marks that hold `word`, which needs no escaping.
    pub async fn marks_with(&self, word: &str) -> Result<Vec<String>> {
        let sql =
            format!("SELECT PORT FROM {} WHERE PORT LIKE '{OURS}%{word}%'", self.table.name());
        Ok(self
            .table
            .query(&sql)
            .await?
            .into_iter()
            .filter_map(|row| row.into_iter().next())
            .collect())
    }

    /// `owner` is a mark, which needs no escaping.
    pub async fn has_row_of(&self, owner: &str) -> Result<bool> {
        self.has_row(&format!("PORT LIKE '{owner}%'")).await
    }

    /// The latest rows are tried first, since ours are among them and `PORT` has no index.
    pub async fn has_row(&self, filter: &str) -> Result<bool> {
        let name = self.table.name();
        let sql = format!("SELECT ID FROM {name} WHERE {filter} ORDER BY ID DESC LIMIT 1");
        Ok(!self.table.query(&sql).await?.is_empty())
    }

    /// The worker after the highest in the table.
    pub async fn next(&self) -> Result<u64> {
        let rows = self.table.query(&format!("SELECT MAX(ID) FROM {}", self.table.name())).await?;
        Ok(numbers(&rows).pop().unwrap_or(0) + 1)
    }

    pub async fn inspect(&self) -> Result<Vec<Finding>> {
        self.table.inspect().await
    }

    pub async fn close(&self) {
        self.table.close().await;
    }

    fn insert(&self, host: &str, owner: &str, count: u64) -> String {
        let (host, owner) = (self.text(host), self.text(owner));
        let row = format!("({host}, {owner}, {MACHINE}, CURRENT_DATE, NOW(), NOW())");
        format!(
            "INSERT INTO {} (HOST_NAME, PORT, TYPE, LAUNCH_DATE, MODIFIED, CREATED) VALUES {}",
            self.table.name(),
            vec![row; count as usize].join(",")
        )
    }

    /// In ASCII, which every column's character set can hold.
    fn text(&self, text: &str) -> String {
        self.table.literal(&text.chars().filter(char::is_ascii).take(MAX_TEXT).collect::<String>())
    }
}

fn numbers(rows: &Rows) -> Vec<u64> {
    rows.iter().filter_map(|row| row.first()?.parse().ok()).collect()
}
