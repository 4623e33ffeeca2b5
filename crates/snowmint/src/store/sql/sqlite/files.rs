//! Sees that all who use a store have the same files.
//!
//! Recent commits are in `-wal`, and the locks are in `-shm`. SQLite finds both by the store's path.
//! Two processes that have one store and not the same two files each miss the other's commits.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

#[cfg(unix)]
use super::forks;
use crate::{
    fork,
    lock::Mutex,
    store::{Fault, FaultKind},
};

/// The store, its log and the log's index.
const SUFFIXES: [&str; 3] = ["", "-wal", "-shm"];

pub(super) fn beside(store: &Path, suffix: &str) -> PathBuf {
    let mut path = store.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Refuses a path, without symbolic links, under which a process would not have the others' log.
pub(super) fn check_place(store: &Path) -> Result<(), Fault> {
    // In this order, since a process that is creating the store makes the log last.
    let has_log = fs::metadata(beside(store, "-wal")).is_ok_and(|log| log.len() > 0);
    match fs::metadata(store) {
        Err(_) if has_log => Err(FaultKind::FileGone.seen("its `-wal` file is still there")),
        Ok(file) if file.is_file() && name_count(&file) > 1 => {
            Err(FaultKind::FileApart.seen("it has a hard link"))
        }
        Ok(file) if file.is_file() && Mount::of(store).is_some_and(|it| it.point == store) => {
            Err(FaultKind::FileApart.seen("it is mounted without its folder"))
        }
        _ => Ok(()),
    }
}

/// A file system, as Linux lists it.
pub(super) struct Mount {
    point: PathBuf,
    pub kind: String,
}

impl Mount {
    /// The one that holds `path`.
    pub fn of(path: &Path) -> Option<Self> {
        let table = fs::read("/proc/self/mounts").ok()?;
        Self::in_table(&String::from_utf8_lossy(&table), path)
    }

    fn in_table(table: &str, path: &Path) -> Option<Self> {
        let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
        let mounts = table.lines().filter_map(|line| {
            let mut fields = line.split(' ').skip(1);
            let point = escapes
                .iter()
                .fold(fields.next()?.to_owned(), |text, (from, to)| text.replace(from, to));
            Some(Self { point: point.into(), kind: fields.next()?.to_owned() })
        });
        mounts.filter(|it| path.starts_with(&it.point)).max_by_key(|it| it.point.as_os_str().len())
    }

    /// Whether other machines may have it too. They cannot share the log's index, which is memory.
    pub fn is_on_network(&self) -> bool {
        ["nfs", "cifs", "smb", "ceph", "9p", "virtiofs", "lustre", "gfs", "ocfs", "fuse."]
            .iter()
            .any(|kind| self.kind.starts_with(kind))
    }
}

/// The files that a connection has open.
pub(super) struct OpenFiles {
    store: PathBuf,
    /// Each stays its file's own, for as long as that is open.
    inodes: OnceLock<[Option<u64>; 3]>,
    /// A connection that closes in good order removes the log, which is no fault.
    is_abandoned: AtomicBool,
    fork_generation: u64,
}

impl OpenFiles {
    /// Before a connection is opened. It would share SQLite's notes on the files with every other in
    /// this process, so it is refused if those are wrong.
    pub fn register(store: &Path) -> Result<Arc<Self>, Fault> {
        let fork_generation = fork::watch();
        #[cfg(unix)]
        return forks::held_off(|| Self::add(store, fork_generation, forks::are_safe()));
        #[cfg(not(unix))]
        Self::add(store, fork_generation, false)
    }

    fn add(store: &Path, fork_generation: u64, are_forks_safe: bool) -> Result<Arc<Self>, Fault> {
        static ALL: Mutex<Vec<Weak<OpenFiles>>> = Mutex::new(Vec::new());

        let mut all = ALL.lock();
        all.retain(|other| other.strong_count() > 0);
        for other in all.iter().filter_map(Weak::upgrade).filter(|other| other.store == store) {
            if other.fork_generation != fork_generation {
                if are_forks_safe {
                    continue;
                }
                return Err(FaultKind::Forked.seen("SQLite's locks do not pass to a child"));
            }
            if other.is_abandoned() && other.inodes.get().is_some_and(|it| it[0] == inode_at(store))
            {
                other.check()?;
            }
        }
        let (inodes, is_abandoned) = Default::default();
        let files =
            Arc::new(Self { store: store.to_owned(), inodes, is_abandoned, fork_generation });
        all.push(Arc::downgrade(&files));
        Ok(files)
    }

    /// Fails if one of them is no longer at its path. The first call, after a read, notes them.
    pub fn check(&self) -> Result<(), Fault> {
        let now = SUFFIXES.map(|suffix| inode_at(&beside(&self.store, suffix)));
        let then = self.inodes.get_or_init(|| now);
        match (0..SUFFIXES.len()).find(|&file| now[file] != then[file]) {
            None => Ok(()),
            Some(file) => {
                self.is_abandoned.store(true, Relaxed);
                Err(replaced(&beside(&self.store, SUFFIXES[file])))
            }
        }
    }

    pub fn are_inherited(&self) -> bool {
        self.fork_generation != fork::generation()
    }

    fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed)
    }
}

pub(super) fn replaced(path: &Path) -> Fault {
    let name = path.file_name().unwrap_or_default().display();
    FaultKind::FileReplaced.seen(format!("`{name}` was deleted or replaced"))
}

/// Once a file's times have been asked for, Linux stamps its next write more finely, and the sync
/// after that takes half as long again. So this asks for the inode alone, where it can.
pub(super) fn inode_at(path: &Path) -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

        if let Ok(file) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
            return Some(file.stx_ino);
        }
    }
    inode_of(&fs::metadata(path).ok()?)
}

#[cfg(unix)]
pub(super) fn inode_of(file: &fs::Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

/// Elsewhere, a file cannot be deleted while it is open.
#[cfg(not(unix))]
pub(super) fn inode_of(_: &fs::Metadata) -> Option<u64> {
    None
}

#[cfg(unix)]
fn name_count(file: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::nlink(file)
}

#[cfg(not(unix))]
fn name_count(_: &fs::Metadata) -> u64 {
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn innermost_mount_is_found_whatever_its_name() {
        let table = "overlay / overlay rw 0 0\n\
                     nas:/ids /srv/my\\040ids nfs4 rw 0 0\n\
                     /dev/sda1 /srv/my\\040ids/one.db ext4 rw 0 0\n";
        let mount = |path: &str| Mount::in_table(table, Path::new(path)).unwrap();
        assert_eq!(mount("/srv/my ids/one.db").point, Path::new("/srv/my ids/one.db"));
        assert!(mount("/srv/my ids/two.db").is_on_network());
        assert!(!mount("/srv/my ids2/two.db").is_on_network());
    }
}
