//! Lets a forked child open a file that its parent has open.
//!
//! SQLite keeps notes for the whole process on the locks that it holds, by each file's device and
//! inode. A child inherits the notes and not the locks, so it would go without any. Here each fork
//! changes the device that SQLite is told of, and the child starts notes of its own. The inherited
//! connections are never used or closed. Nor does a fork happen while one of SQLite's mutexes is held.

// Forks and SQLite's system calls have no safe interface.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_char, c_int},
    mem, ptr,
    sync::{
        Once, OnceLock,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
    thread,
};

use libsqlite3_sys as ffi;

type Stat = unsafe extern "C" fn(*const c_char, *mut libc::stat) -> c_int;
type Fstat = unsafe extern "C" fn(c_int, *mut libc::stat) -> c_int;
type SystemCall = unsafe extern "C" fn();

/// SQLite leaves this one to applications.
const OURS: c_int = ffi::SQLITE_MUTEX_STATIC_APP1;
const MUTEXES: [c_int; 8] = [
    OURS,
    ffi::SQLITE_MUTEX_STATIC_MASTER,
    ffi::SQLITE_MUTEX_STATIC_MEM,
    ffi::SQLITE_MUTEX_STATIC_OPEN,
    ffi::SQLITE_MUTEX_STATIC_PRNG,
    ffi::SQLITE_MUTEX_STATIC_LRU,
    ffi::SQLITE_MUTEX_STATIC_PMEM,
    ffi::SQLITE_MUTEX_STATIC_VFS1,
];

static FORKS: AtomicU16 = AtomicU16::new(0);
static ORIGINALS: OnceLock<(Stat, Fstat)> = OnceLock::new();

/// Runs `work`, during which no fork happens. From the first call on, forks are watched for.
pub(super) fn held_off<T>(work: impl FnOnce() -> T) -> T {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch);
    holding_ours(work)
}

fn watch() {
    // SAFETY: it may be called at any time, and more than once.
    unsafe { ffi::sqlite3_initialize() };
    let is_first = holding_ours(|| {
        replace_system_calls();
        claim_forks()
    });
    if is_first {
        // SAFETY: the handlers touch only an atomic and mutexes that the forking thread holds.
        unsafe { libc::pthread_atfork(Some(lock_all), Some(unlock_all), Some(start_child)) };
    }
}

/// Two releases in one program share one SQLite, and the second's handler would wait for ever for
/// the mutexes that the first's had taken. So the first leaves a sign: an unused file system.
fn claim_forks() -> bool {
    const SIGN: &CStr = c"snowmint-watches-forks";
    // SAFETY: the default file system lives for good, and so does its copy.
    unsafe {
        let is_first = ffi::sqlite3_vfs_find(SIGN.as_ptr()).is_null();
        if is_first && let Some(&default) = ffi::sqlite3_vfs_find(ptr::null()).as_ref() {
            let sign = ffi::sqlite3_vfs { zName: SIGN.as_ptr(), ..default };
            ffi::sqlite3_vfs_register(Box::leak(Box::new(sign)), 0);
        }
        is_first
    }
}

fn holding_ours<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: a static mutex lives for good.
    unsafe { ffi::sqlite3_mutex_enter(mutex(OURS)) };
    let outcome = work();
    unlock(&[OURS]);
    outcome
}

/// Whether a child gets notes of its own. The SQLite of some systems does not allow it.
pub(super) fn are_safe() -> bool {
    ORIGINALS.get().is_some()
}

fn mutex(id: c_int) -> *mut ffi::sqlite3_mutex {
    // SAFETY: for a static mutex this allocates nothing.
    unsafe { ffi::sqlite3_mutex_alloc(id) }
}

/// All or none, since SQLite's threads take them in an order of their own.
extern "C" fn lock_all() {
    // SAFETY: as in `holding_ours`.
    let is_busy = |&id: &c_int| unsafe { ffi::sqlite3_mutex_try(mutex(id)) } != ffi::SQLITE_OK;
    while let Some(taken) = MUTEXES.iter().position(is_busy) {
        unlock(&MUTEXES[..taken]);
        thread::yield_now();
    }
}

extern "C" fn unlock_all() {
    unlock(&MUTEXES);
}

extern "C" fn start_child() {
    FORKS.fetch_add(1, Relaxed);
    unlock_all();
}

fn unlock(ids: &[c_int]) {
    // SAFETY: every caller holds them.
    ids.iter().for_each(|&id| unsafe { ffi::sqlite3_mutex_leave(mutex(id)) });
}

fn replace_system_calls() -> Option<()> {
    // SAFETY: the default file system lives for good, and has these functions from version 3 on.
    // The two system calls have POSIX's signatures.
    unsafe {
        let vfs = ffi::sqlite3_vfs_find(ptr::null());
        let functions = vfs.as_ref().filter(|vfs| vfs.iVersion >= 3)?;
        let (get, set) = (functions.xGetSystemCall?, functions.xSetSystemCall?);
        let get = |name: &CStr| get(vfs, name.as_ptr());
        let originals = (
            mem::transmute::<SystemCall, Stat>(get(c"stat")?),
            mem::transmute::<SystemCall, Fstat>(get(c"fstat")?),
        );
        ORIGINALS.set(originals).ok()?;
        set(vfs, c"stat".as_ptr(), Some(mem::transmute::<Stat, SystemCall>(stat)));
        set(vfs, c"fstat".as_ptr(), Some(mem::transmute::<Fstat, SystemCall>(fstat)));
    }
    Some(())
}

unsafe extern "C" fn stat(path: *const c_char, file: *mut libc::stat) -> c_int {
    // SAFETY: the arguments are those that SQLite meant for the original.
    ORIGINALS.get().map_or(-1, |(stat, _)| unsafe { on_own_device(stat(path, file), file) })
}

unsafe extern "C" fn fstat(descriptor: c_int, file: *mut libc::stat) -> c_int {
    // SAFETY: as in `stat`.
    ORIGINALS.get().map_or(-1, |(_, fstat)| unsafe { on_own_device(fstat(descriptor, file), file) })
}

/// Before any fork it changes nothing.
unsafe fn on_own_device(status: c_int, file: *mut libc::stat) -> c_int {
    if status == 0 {
        // SAFETY: the call has filled `file` in.
        unsafe { (*file).st_dev ^= libc::dev_t::from(FORKS.load(Relaxed)).reverse_bits() };
    }
    status
}

#[cfg(test)]
mod tests {
    use std::{os::unix::process::CommandExt, process::Command, sync::mpsc, time::Duration};

    use super::*;

    #[test]
    fn fork_goes_through_with_a_second_release_watching() {
        held_off(|| ());
        watch();
        let mut command = Command::new("true");
        // SAFETY: it does nothing. Without it, the child would be spawned rather than forked.
        unsafe { command.pre_exec(|| Ok(())) };

        let (sender, status) = mpsc::channel();
        thread::spawn(move || sender.send(command.status().unwrap()));

        assert!(status.recv_timeout(Duration::from_secs(60)).expect("the fork hangs").success());
    }
}
