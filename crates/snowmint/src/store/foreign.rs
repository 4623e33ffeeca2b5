//! Other systems' tables and folders, reached with the stores' own drivers.

use async_trait::async_trait;
use snowmint_core::{Result, refuse};

use super::{
    Finding, Lineage,
    scheme::{feature_for, not_built},
};

/// Rows of values as text, in which `NULL` reads as empty.
pub(crate) type Rows = Vec<Vec<String>>;

/// Takes what follows the scheme's colon in the database's URL, the table's name and its rights.
type OpenTable = fn(&str, Flavor, &str, &'static str) -> Result<Box<dyn Table>>;

/// The SQL that a [`Table`] speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavor {
    Mysql,
    Postgres,
}

impl Flavor {
    /// An expression that stores `value`, and lets [`returning`](Self::returning) find it.
    pub fn noted(self, value: &str) -> String {
        match self {
            Self::Mysql => format!("LAST_INSERT_ID({value})"),
            Self::Postgres => value.to_owned(),
        }
    }

    /// Ends a change of one row, so that the reply is its `column`: a generated or a noted number.
    ///
    /// MySQL's own reply has a field for that, but it reads 0 if the table has a trigger. One
    /// request runs in one session, so no other statement can come between the two.
    pub fn returning(self, column: &str) -> String {
        self.returning_with(column, "")
    }

    /// [`returning`](Self::returning), with more values in `also`, each after a comma.
    pub fn returning_with(self, column: &str, also: &str) -> String {
        match self {
            Self::Mysql => {
                format!("; SELECT LAST_INSERT_ID(){also} FROM DUAL WHERE ROW_COUNT() = 1")
            }
            Self::Postgres => format!(" RETURNING {column}{also}"),
        }
    }
}

/// A table that Snowmint did not create. Each request is committed by itself, and sent only once.
#[async_trait]
pub(crate) trait Table: Send + Sync {
    fn flavor(&self) -> Flavor;

    /// The table's name, quoted for SQL.
    fn name(&self) -> &str;

    /// Where the table is, without any password. It ends in `DATABASE/TABLE`.
    fn address(&self) -> &str;

    /// An expression for `text`, which needs no escaping.
    fn literal(&self, text: &str) -> String;

    /// The rows of the request's last statement.
    async fn query(&self, sql: &str) -> Result<Rows>;

    /// [`query`](Self::query) for a change, which is durable if it returns `Ok`.
    async fn change(&self, sql: &str) -> Result<Rows>;

    /// As [`Store::lineage`](super::Store::lineage), for this table.
    async fn lineage(&self) -> Result<Option<Lineage>>;

    /// The change `update`, which ends in a condition, and then `rest`. It changes no row unless the
    /// table has this `lineage`.
    async fn change_on(&self, lineage: &str, update: &str, rest: &str) -> Result<Rows>;

    /// Reports on the settings that decide whether a confirmed write can be lost.
    async fn inspect(&self) -> Result<Vec<Finding>>;

    async fn close(&self);
}

/// A ZooKeeper node whose children are numbered as they are created.
#[async_trait]
pub(crate) trait Folder: Send + Sync {
    fn path(&self) -> &str;

    /// Where the folder is, without any password.
    fn address(&self) -> &str;

    /// The children's names, and the number that the next would get. A missing folder has none.
    async fn list(&self) -> Result<(Vec<String>, u64)>;

    /// A child's data and the time of its last write, for those of `children` that exist.
    async fn read(&self, children: &[String]) -> Result<Vec<Option<(Vec<u8>, i64)>>>;

    /// Creates `count` children in one burst, each named `prefix` and its number.
    async fn append(&self, prefix: &str, data: &str, count: u64) -> Result<()>;

    /// Returns whether the child exists.
    async fn rewrite(&self, child: &str, data: &str) -> Result<bool>;

    async fn close(&self);
}

pub(crate) fn is_folder(url: &str) -> bool {
    feature_for(url) == Some("zookeeper")
}

/// The folder at `zk://HOSTS/PATH`.
pub(crate) fn open_folder(url: &str) -> Result<Box<dyn Folder>> {
    match url.trim().split_once(':') {
        #[cfg(feature = "zookeeper")]
        Some((_, rest)) => Ok(Box::new(super::zookeeper::ForeignFolder::parse(rest)?)),
        _ => Err(not_built("zookeeper")),
    }
}

/// The table at `SCHEME://HOST/DATABASE/TABLE`. The account is expected to have `rights` on it.
pub(crate) fn open_table(url: &str, rights: &'static str) -> Result<Box<dyn Table>> {
    const FORM: &str = "write mysql://USER:PASSWORD@HOST/DATABASE/TABLE, or postgres://…";
    let (path, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
    let parts = path.split_once("://").and_then(|(scheme, rest)| {
        let (database, name) = rest.rsplit_once('/').filter(|(above, _)| above.contains('/'))?;
        Some((feature_for(scheme)?, format!("//{database}?{query}"), name))
    });
    let Some((feature @ ("mysql" | "postgres"), database, name)) = parts else {
        refuse!(InvalidInput, "the URL names no table of MySQL or PostgreSQL; {FORM}");
    };
    // The name is not repeated: in a mistyped URL it may be part of a password.
    let is_plain = |c: char| c.is_alphanumeric() || "_-$".contains(c);
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(is_plain) {
        refuse!(InvalidInput, "the table's name is not 1 to 64 letters, digits and `_-$`; {FORM}");
    }
    let (flavor, name) = match feature {
        "mysql" => (Flavor::Mysql, name.to_owned()),
        // As PostgreSQL does with a name that is not in quotes.
        _ => (Flavor::Postgres, name.to_lowercase()),
    };
    let open: Result<OpenTable> = match feature {
        #[cfg(feature = "mysql")]
        "mysql" => Ok(super::sql::open_table::<super::sql::Mysql>),
        #[cfg(feature = "postgres")]
        "postgres" => Ok(super::sql::open_table::<super::sql::Postgres>),
        _ => Err(not_built(feature)),
    };
    open?(&database, flavor, &name, rights)
}
