//! `sqlite://PATH`: a file that the processes of one machine share.

mod lineage;
mod mark;

use std::{
    fs,
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError, Weak},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use snowmint_core::{Result, error, refuse};
use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    error::DatabaseError,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteQueryResult, SqliteSynchronous},
};

use super::{Check, Demand, Dialect, Pool, Reply, driver};
use crate::{
    fork,
    store::{
        Finding, Lineage, Severity,
        fault::{Fault, FaultKind},
    },
};

/// How long to wait for another process's lock: less than a call is given, so that the cause is told.
const LOCK_PATIENCE: Duration = Duration::from_millis(1000);
/// Some locks, as when a file is first put in WAL mode, SQLite reports without waiting. Asking
/// again much sooner lets a crowd of processes take the processor from the one that has the lock.
const RETRY_PAUSE: Duration = Duration::from_millis(20);

pub(in crate::store) struct Sqlite {
    path: PathBuf,
    address: String,
    /// The file that the path led to at the first call.
    inode: OnceLock<Option<u64>>,
    /// That file's path, without symbolic links.
    real_path: OnceLock<PathBuf>,
}

impl Sqlite {
    /// Creates the file's folder, and returns a path that is the same under all of the file's names.
    fn make_room(&self) -> std::io::Result<PathBuf> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let name = self.path.file_name().unwrap_or_default();
        self.path.canonicalize().or_else(|_| Ok(folder.canonicalize()?.join(name)))
    }

    async fn replies(
        &self,
        connection: &mut SqliteConnection,
        sql: &str,
    ) -> Result<Vec<Reply>, Fault> {
        let started = Instant::now();
        loop {
            let steps = driver::send(&mut *connection, sql);
            match driver::replies::<sqlx::Sqlite>(steps, SqliteQueryResult::rows_affected).await {
                Ok(replies) => return self.ensure_same_file().map(|()| replies),
                Err(error) => wait_if_locked(error, started).await?,
            }
        }
    }

    /// SQLite would go on writing to a deleted file, while other processes began a new one.
    fn ensure_same_file(&self) -> Result<(), Fault> {
        let inode = fs::metadata(&self.path).ok().as_ref().and_then(inode_of);
        if *self.inode.get_or_init(|| inode) == inode {
            Ok(())
        } else {
            Err(FaultKind::NoTables
                .seen("its file was deleted or replaced since this process began"))
        }
    }
}

#[async_trait]
impl Dialect for Sqlite {
    type Connection = SqliteConnection;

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
        let has_login = path.split('/').next().is_some_and(|first| first.contains('@'));
        if path.is_empty() || path.contains('?') || has_login {
            refuse!(
                InvalidInput,
                "a SQLite URL takes a file's path, and no login or parameters; \
                 write sqlite://ids.db or sqlite:///var/lib/snowmint/ids.db"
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
        })
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn connect(&self) -> Result<SqliteConnection, Fault> {
        if self.inode.get().is_some() {
            self.ensure_same_file()?;
        }
        let path = self.make_room().map_err(|cause| FaultKind::Unreadable.seen(cause))?;
        let open_file = OpenFile::register(&path)?;
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("fullfsync", "ON")
            .busy_timeout(LOCK_PATIENCE)
            .statement_cache_capacity(0)
            .disable_statement_logging()
            // A dropped connection closes later, on its own thread. SQLite frees its collations
            // after its file, so an unused one keeps the registration for exactly long enough.
            .collation("snowmint_open_file", move |left, right| {
                let _kept = &open_file;
                left.cmp(right)
            });
        let started = Instant::now();
        loop {
            match options.connect().await {
                Ok(connection) => {
                    // Only now is it sure to exist, so that a link to it can be followed.
                    self.real_path.get_or_init(|| path.canonicalize().unwrap_or(path));
                    return Ok(connection);
                }
                Err(error) => wait_if_locked(error, started).await?,
            }
        }
    }

    async fn query(&self, connection: &mut SqliteConnection, sql: &str) -> Result<Reply, Fault> {
        Ok(self.replies(connection, sql).await?.pop().unwrap_or_default())
    }

    async fn change(&self, connection: &mut SqliteConnection, sql: &str) -> Result<Reply, Fault> {
        self.change_and_count(connection, sql).await
    }

    async fn close(connection: SqliteConnection) -> sqlx::Result<()> {
        connection.close().await
    }

    async fn lineage(pool: &Pool<Self>, _: &[&str]) -> Result<Option<Lineage>, Fault> {
        pool.lend(&(), |sqlite, connection, ()| Box::pin(sqlite.find_lineage(connection))).await
    }

    fn check(&self, _: &SqliteConnection, demand: Demand<'_>) -> Result<Check, Fault> {
        self.check_mark(demand)
    }

    async fn inspect(pool: &Pool<Self>, _: &str) -> Result<Vec<Finding>, Fault> {
        let sql = "SELECT journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
        let row = pool.query(sql).await?.into_row();
        let is_synced = row.number(1)? >= 2;
        Ok(vec![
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
        ])
    }

    fn text_from_hex(hex: &str) -> String {
        format!("CAST(X'{hex}' AS TEXT)")
    }
}

#[cfg(unix)]
fn inode_of(file: &fs::Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

/// Elsewhere, a file cannot be deleted while it is open.
#[cfg(not(unix))]
fn inode_of(_: &fs::Metadata) -> Option<u64> {
    None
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

/// A file that a connection has open.
///
/// A forked child inherits SQLite's notes on the locks that its parent holds, but not the locks.
/// Even a new connection there would write unprotected.
struct OpenFile {
    path: PathBuf,
    fork_generation: u64,
}

impl OpenFile {
    fn register(path: &Path) -> Result<Arc<Self>, Fault> {
        static ALL: Mutex<Vec<Weak<OpenFile>>> = Mutex::new(Vec::new());

        let file = Arc::new(Self { path: path.to_owned(), fork_generation: fork::watch() });
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|other| other.strong_count() > 0);
        let mut others = all.iter().filter_map(Weak::upgrade);
        if others.any(|other| other.path == path && other.fork_generation != file.fork_generation) {
            return Err(FaultKind::Forked.seen("SQLite's locks do not pass to a child"));
        }
        all.push(Arc::downgrade(&file));
        Ok(file)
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
