//! The mark: a small file beside the store that says how far the store has come.
//!
//! `cp backup.db ids.db` keeps the file's identity, so only something outside it can show the loss.
//! The store holds a row that is named after the lineage and counts changes, and the mark repeats
//! that count after each commit. The lineage lasts while the mark is for this file, and the row has
//! not fallen behind it. The first release changes neither, so its writes disturb nothing.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::files;
use crate::store::{Fault, FaultKind};

/// No counter's name has a `#`.
const ROW: &str = "#lineage/";
const MAX_LEN: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Mark {
    token: u64,
    file: Identity,
    changes: i64,
}

/// A mark's file, held open. It does not notice that its path has been given to another.
pub(super) struct MarkFile {
    file: File,
    store: Identity,
}

/// Each part is 0 where it is unknown. The device is left out, as a reboot may number it anew.
#[derive(Clone, Copy)]
struct Identity {
    inode: u64,
    born_ns: u64,
}

impl Mark {
    /// The start of a new lineage for the store at `store`.
    pub fn new(store: &Path) -> io::Result<Self> {
        let token = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self { token, file: Identity::of(&fs::metadata(store)?), changes: 0 })
    }

    /// The store's mark, unless it is missing, damaged or another file's.
    pub fn read(store: &Path) -> io::Result<Option<Self>> {
        MarkFile::open_with(OpenOptions::new().read(true), store)?.map_or(Ok(None), |it| it.read())
    }

    /// Makes this the store's mark, durably.
    pub fn install(self, store: &Path) -> io::Result<()> {
        let mut file =
            OpenOptions::new().write(true).create(true).truncate(true).open(path(store))?;
        // Whoever may use the store must be able to use its mark. Only an owner can arrange that.
        let metadata = fs::metadata(store)?;
        let _ = file.set_permissions(metadata.permissions());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, None, Some(metadata.gid()));
            let _ = fchown(&file, Some(metadata.uid()), None);
        }
        file.write_all(self.line().as_bytes())?;
        file.sync_all()?;
        // Not every system can sync a folder, and a lost mark only starts a new lineage.
        let _ = store.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }

    pub fn lineage(self) -> String {
        format!("{:016x}", self.token)
    }

    /// The name of the store's row, and the least that it must have counted.
    pub fn row(self) -> (String, i64) {
        (format!("{ROW}{}", self.lineage()), self.changes)
    }

    /// Finds a row if the store has all that this mark has seen.
    pub fn select_sql(self) -> String {
        format!("SELECT 1 FROM snowmint_counters WHERE {}", self.filter())
    }

    /// Counts the previous statement, if it changed anything. A row that is behind stays behind.
    pub fn count_sql(self) -> String {
        format!(
            "UPDATE snowmint_counters SET value = value + 1 WHERE {} AND changes() > 0 RETURNING value",
            self.filter()
        )
    }

    pub fn install_sql(self) -> String {
        format!(
            "DELETE FROM snowmint_counters WHERE name GLOB '{ROW}*'; \
             INSERT INTO snowmint_counters (name, value) VALUES ('{ROW}{}', 0)",
            self.lineage()
        )
    }

    fn filter(self) -> String {
        let (name, changes) = self.row();
        format!("name = '{name}' AND value >= {changes}")
    }

    /// Always of one length, so that it can be written in place.
    fn line(self) -> String {
        let Self { token, file: Identity { inode, born_ns }, changes } = self;
        format!("{token:016x} {inode:016x} {born_ns:016x} {changes:016x}\n")
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = str::from_utf8(bytes).ok()?.strip_suffix('\n')?.split(' ');
        let mut next = || u64::from_str_radix(fields.next()?, 16).ok();
        let (token, file) = (next()?, Identity { inode: next()?, born_ns: next()? });
        Some(Self { token, file, changes: next()?.try_into().ok()? })
    }
}

impl MarkFile {
    /// `None` if the store has no mark.
    pub fn open(store: &Path) -> io::Result<Option<Self>> {
        Self::open_with(OpenOptions::new().read(true).write(true), store)
    }

    fn open_with(options: &OpenOptions, store: &Path) -> io::Result<Option<Self>> {
        match options.open(path(store)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Ok(Some(Self { file: file?, store: Identity::of(&fs::metadata(store)?) })),
        }
    }

    /// The mark, unless it is damaged or another file's.
    pub fn read(&self) -> io::Result<Option<Mark>> {
        // Reading to the end would ask for its times, which slows the store's next sync. See `inode_at`.
        let (mut file, mut bytes) = (&self.file, [0; MAX_LEN]);
        file.rewind()?;
        let len = file.read(&mut bytes)?;
        Ok(Mark::parse(&bytes[..len]).filter(|mark| mark.file.may_be(self.store)))
    }

    /// Notes a committed count of changes. It is not synced: a mark that lags raises no false alarm.
    pub fn advance(&self, mark: Mark, changes: i64) -> io::Result<()> {
        // Another process may have gone further, or begun a new lineage.
        if self.read()?.is_some_and(|now| now.token == mark.token && now.changes < changes) {
            let mut file = &self.file;
            file.rewind()?;
            file.write_all(Mark { changes, ..mark }.line().as_bytes())?;
        }
        Ok(())
    }
}

impl Identity {
    fn of(file: &Metadata) -> Self {
        let born =
            file.created().ok().and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            inode: files::inode_of(file).unwrap_or(0),
            born_ns: born.map_or(0, |born| born.as_nanos() as u64),
        }
    }

    /// Inode numbers are used again, hence the birth time, which not every program can learn.
    fn may_be(self, other: Self) -> bool {
        self.inode == other.inode
            && (self.born_ns == other.born_ns || self.born_ns == 0 || other.born_ns == 0)
    }
}

/// Before a store is opened. Deleting its file is the usual way to start again, so that only warns.
pub(super) fn check_store_is_there(store: &Path) -> Result<(), Fault> {
    // In this order, since a process that is creating the store makes the mark last.
    if !path(store).exists() || fs::metadata(store).is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    if let Ok(Some(_)) = Mark::read(store) {
        return Err(FaultKind::FileGone.seen("its file is empty, as after a restore that failed"));
    }
    tracing::warn!(
        "the store that was at {} is gone, and a new one will repeat its IDs; if those are in use, \
         stop now and restore it or correct the URL",
        store.display()
    );
    Ok(())
}

pub(super) fn path(store: &Path) -> PathBuf {
    files::beside(store, "-mark")
}
