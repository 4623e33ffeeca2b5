//! `sqlite://PATH`: a file that the processes of one machine share.

mod files;
#[cfg(unix)]
mod forks;
mod lineage;
mod mark;

use std::{
    fs, mem,
    path::{self, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use snowmint_core::{Result, error, refuse};
use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    error::DatabaseError,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteQueryResult, SqliteSynchronous},
};

use self::{
    files::{Mount, OpenFiles},
    mark::MarkFile,
};
use super::{Check, Demand, Dialect, Pool, RepeatedAdd, Reply, driver};
use crate::store::{
    Finding, Lineage, Severity,
    fault::{Fault, FaultKind},
};

/// How long to wait for another process's lock: less than a call is given, so that the cause is told.
const LOCK_PATIENCE: Duration = Duration::from_millis(1000);
/// Some locks, as when a file is first put in WAL mode, SQLite reports without waiting. Asking
/// again much sooner lets a crowd of processes take the processor from the one that has the lock.
const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// Set where the application has a copy of SQLite of its own, as in Java and Python. Locks on a file
/// belong to the whole process, so two copies cannot keep each other out.
pub static HAS_OTHER_SQLITE: AtomicBool = AtomicBool::new(false);

type Steps<'c> = BoxStream<'c, sqlx::Result<driver::Step<sqlx::Sqlite>>>;

pub(in crate::store) struct Sqlite {
    path: PathBuf,
    address: String,
    /// The file that the path led to at the first call.
    inode: OnceLock<Option<u64>>,
    /// That file's path, without symbolic links.
    real_path: OnceLock<PathBuf>,
    /// Why the files that it had open are no longer the store's.
    replaced: OnceLock<String>,
}

pub(in crate::store) struct Session {
    /// `None` once it is closing.
    connection: Option<SqliteConnection>,
    files: Arc<OpenFiles>,
    /// Opened afresh for each change that checks the whole lineage.
    mark_file: Option<MarkFile>,
}

impl Session {
    /// Closing copies the log into the store, so a connection whose log is stale stays open for good.
    /// So does a parent's in its child, where closing any descriptor would drop the child's locks.
    fn take_if_sound(&mut self) -> Option<SqliteConnection> {
        let connection = self.connection.take();
        if self.files.are_inherited() || self.files.check().is_err() {
            mem::forget(connection);
            return None;
        }
        connection
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.connection.is_some() {
            self.take_if_sound();
        }
    }
}

impl Sqlite {
    /// Creates the file's folder, and returns a path that is the same under all of the file's names.
    fn make_room(&self) -> std::io::Result<PathBuf> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let name = self.path.file_name().unwrap_or_default();
        self.path.canonicalize().or_else(|_| Ok(folder.canonicalize()?.join(name)))
    }

    /// The files are checked before, lest it write into a log whose locks it no longer shares, and
    /// after, since only then is a commit known to be where others will find it.
    async fn replies(
        &self,
        session: &mut Session,
        send: impl for<'c> Fn(&'c mut SqliteConnection) -> Steps<'c>,
    ) -> Result<Vec<Reply>, Fault> {
        let Session { connection: Some(connection), files, .. } = session else {
            return Err(FaultKind::Unreachable.seen("the connection was closed"));
        };
        let started = Instant::now();
        loop {
            self.check_files(Some(files))?;
            let summarize = |it: &SqliteQueryResult| Reply::of_change(it.rows_affected());
            match driver::replies::<sqlx::Sqlite>(send(connection), summarize).await {
                Ok(replies) => return self.check_files(Some(files)).map(|()| replies),
                Err(error) => wait_if_locked(error, started).await?,
            }
        }
    }

    /// SQLite would go on writing to a deleted file, while other processes began a new one.
    fn check_files(&self, open: Option<&OpenFiles>) -> Result<(), Fault> {
        self.check_not_replaced()?;
        let inode = files::inode_at(&self.path);
        let outcome = if *self.inode.get_or_init(|| inode) == inode {
            open.map_or(Ok(()), OpenFiles::check)
        } else {
            Err(files::replaced(&self.path))
        };
        outcome.inspect_err(|fault| _ = self.replaced.set(fault.seen.clone()))
    }
}

#[async_trait]
impl Dialect for Sqlite {
    type Connection = Session;

    const SCHEMA: &str = "\
CREATE TABLE IF NOT EXISTS snowmint_records (
    name       TEXT PRIMARY KEY,
    version    INTEGER NOT NULL,
    written_ms INTEGER NOT NULL,
    body       TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS snowmint_counters (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;
";
    const NOW_MS: &str = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";
    // SQLite has one writer at a time, and a queue here is fairer than its lock.
    const MAX_CONNECTIONS: usize = 1;
    const SHARES_CLOCK: bool = true;
    const LOCKS_ROWS: bool = false;

    /// The path is taken as it is, with no percent-decoding.
    fn parse(rest: &str) -> Result<Self> {
        let path = rest.strip_prefix("//").unwrap_or(rest);
        // Each of these would quietly make a second store, in a file with an odd name.
        if path.trim_start_matches('/') == ":memory:" {
            refuse!(InvalidInput, "SQLite's `:memory:` is not a file; for tests, use `memory:`");
        }
        if path.starts_with('~') {
            refuse!(InvalidInput, "`~` in the store's URL is not expanded; write the whole path");
        }
        if path.split('/').any(|part| part.starts_with('$')) && fs::metadata(path).is_err() {
            refuse!(InvalidInput, "`$` in the store's URL is not expanded; write the whole path");
        }
        let has_login = path.split('/').next().is_some_and(|first| first.contains('@'));
        if path.is_empty() || path.contains('?') || has_login {
            refuse!(
                InvalidInput,
                "a SQLite URL takes a file's path, and no login or parameters; \
                 write sqlite://ids.db or sqlite:///var/lib/snowmint/ids.db"
            );
        }
        // Other libraries read these as a host and as a URI. A store that is there already stays.
        let meant = path.strip_prefix("localhost").filter(|rest| rest.starts_with('/'));
        if let Some(meant) = meant.or(path.strip_prefix("file:"))
            && fs::metadata(path).is_err()
        {
            refuse!(
                InvalidInput,
                "a SQLite URL has no host and no `file:`, and this one would start a new store in \
                 `{path}`; write sqlite://{meant}"
            );
        }
        let path = path::absolute(path).map_err(|cause| {
            error!(StoreRefused, "the store's path cannot be resolved ({cause}); give it in full")
        })?;
        Ok(Self {
            address: format!("sqlite://{}", path.display()),
            path,
            inode: OnceLock::new(),
            real_path: OnceLock::new(),
            replaced: OnceLock::new(),
        })
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn check_not_replaced(&self) -> Result<(), Fault> {
        self.replaced.get().map_or(Ok(()), |why| Err(FaultKind::FileReplaced.seen(why)))
    }

    async fn connect(&self) -> Result<Session, Fault> {
        if self.inode.get().is_some() {
            self.check_files(None)?;
        }
        let path = self.make_room().map_err(|cause| FaultKind::Unreadable.seen(cause))?;
        files::check_place(&path)?;
        mark::check_store_is_there(&path)?;
        let files = OpenFiles::register(&path)?;
        let registration = files.clone();
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("fullfsync", "ON")
            .busy_timeout(LOCK_PATIENCE)
            // For a busy counter's add, the one request that is prepared.
            .statement_cache_capacity(1)
            .disable_statement_logging()
            // A dropped connection closes later, on its own thread. SQLite frees its collations
            // after its file, so an unused one keeps the registration for exactly long enough.
            .collation("snowmint_open_file", move |left, right| {
                let _kept = &registration;
                left.cmp(right)
            });
        let open = async || {
            let mut connection = options.connect().await?;
            // The first read opens the log and its index.
            sqlx::raw_sql("PRAGMA schema_version").execute(&mut connection).await?;
            Ok(connection)
        };
        let started = Instant::now();
        loop {
            match open().await {
                Ok(connection) => {
                    // Only now is it sure to exist, so that a link to it can be followed.
                    let real_path = path.canonicalize().unwrap_or(path);
                    self.real_path.get_or_init(|| real_path);
                    self.check_files(Some(&files))?;
                    return Ok(Session { connection: Some(connection), files, mark_file: None });
                }
                Err(error) => wait_if_locked(error, started).await?,
            }
        }
    }

    async fn query(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        Ok(self
            .replies(session, |connection| driver::send(connection, sql))
            .await?
            .pop()
            .unwrap_or_default())
    }

    async fn change(&self, session: &mut Session, sql: &str) -> Result<Reply, Fault> {
        self.change_and_count(session, sql).await
    }

    async fn add_again(
        &self,
        session: &mut Session,
        add: &RepeatedAdd<'_>,
    ) -> Result<Option<i64>, Fault> {
        self.add_and_count(session, add).await
    }

    async fn close(mut session: Session) -> sqlx::Result<()> {
        match session.take_if_sound() {
            Some(connection) => connection.close().await,
            None => Ok(()),
        }
    }

    async fn check_before_creating(pool: &Pool<Self>) -> Result<(), Fault> {
        let others =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'snowmint_*'";
        if HAS_OTHER_SQLITE.load(Relaxed)
            && let Some(table) = pool.query(others).await?.rows.first()
        {
            return Err(FaultKind::FileShared.seen(format!("it has the table `{}`", table.text(0))));
        }
        Ok(())
    }

    async fn lineage(pool: &Pool<Self>, _: &[&str]) -> Result<Option<Lineage>, Fault> {
        pool.lend(&(), |sqlite, session, ()| Box::pin(sqlite.find_lineage(session))).await
    }

    fn check(&self, _: &Session, demand: Demand<'_>) -> Result<Check, Fault> {
        self.check_mark(demand)
    }

    async fn inspect(pool: &Pool<Self>, _: &str) -> Result<Vec<Finding>, Fault> {
        let sql = "SELECT journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
        let row = pool.query(sql).await?.into_row();
        let is_synced = row.number(1)? >= 2;
        let mount = pool.dialect.real_path.get().and_then(|path| Mount::of(path));
        let on_network = mount.filter(Mount::is_on_network).map(|mount| {
            Finding::ok("file system", mount.kind).flag_if(
                true,
                Severity::Warning,
                "move the file to a local disk; two machines that open it there repeat IDs",
            )
        });
        Ok([
            Finding::ok("journal_mode", row.text(0)).flag_if(
                row.text(0) != "wal",
                Severity::Warning,
                "move the file to a local disk, where SQLite can keep a write-ahead log",
            ),
            Finding::ok("synchronous", if is_synced { "full" } else { "less than full" }).flag_if(
                !is_synced,
                Severity::Failure,
                "link a build of SQLite that obeys `PRAGMA synchronous = FULL`",
            ),
        ]
        .into_iter()
        .chain(on_network)
        .collect())
    }

    fn text_from_hex(hex: &str) -> String {
        format!("CAST(X'{hex}' AS TEXT)")
    }
}

/// A statement that found the file locked changed nothing, so it may be sent again after a pause.
async fn wait_if_locked(error: sqlx::Error, started: Instant) -> Result<(), Fault> {
    let fault = driver::fault(error, kind_of);
    if fault.kind != FaultKind::Busy || started.elapsed() >= LOCK_PATIENCE {
        return Err(fault);
    }
    tokio::time::sleep(RETRY_PAUSE).await;
    Ok(())
}

fn kind_of(error: &dyn DatabaseError) -> FaultKind {
    let extended_code = error.code().and_then(|code| code.parse::<u32>().ok()).unwrap_or(0);
    match extended_code & 0xff {
        1 if error.message().starts_with("no such table") => FaultKind::NoTables,
        1 if error.message().starts_with("no such column") => FaultKind::Corrupt,
        // SCHEMA comes when another process creates the tables while a statement is prepared.
        5 | 6 | 15 | 17 => FaultKind::Busy, // BUSY, LOCKED, PROTOCOL, SCHEMA
        8 => FaultKind::ReadOnly,           // READONLY
        13 => FaultKind::Full,              // FULL
        3 | 10 | 14 => FaultKind::Unreadable, // PERM, IOERR, CANTOPEN
        11 | 26 => FaultKind::Corrupt,      // CORRUPT, NOTADB
        _ => FaultKind::Other,
    }
}

#[cfg(test)]
mod tests {
    use snowmint_core::ErrorKind;

    use super::*;
    use crate::store::{Store, sql::SqlStore};

    #[tokio::test]
    async fn full_file_is_named_and_keeps_what_it_had() {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = Sqlite::parse(folder.path().join("ids.db").to_str().unwrap()).unwrap();
        let store = SqlStore::new(sqlite);
        store.prepare().await.unwrap();
        store.raise("orders", 7).await.unwrap();
        store.pool.query("PRAGMA max_page_count = 1").await.unwrap();

        let error = store.write("large", None, &"x".repeat(60_000)).await.unwrap_err();

        assert_eq!(error.kind(), ErrorKind::StoreRefused);
        assert!(error.to_string().contains("is full"), "{error}");
        assert_eq!(store.counter("orders").await.unwrap(), Some(7));
    }
}
