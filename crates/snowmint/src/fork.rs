//! Notices a `fork`, after which a child holds a copy of its parent's grants.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use snowmint_core::{Result, refuse};

static FORKS: AtomicU64 = AtomicU64::new(0);

/// How many forks lie between this process and the first that called [`watch`].
#[inline(always)]
pub fn generation() -> u64 {
    FORKS.load(Relaxed)
}

/// Refuses to go on with what was made in an earlier generation.
pub(crate) fn check(made_in: u64) -> Result<()> {
    if generation() != made_in {
        refuse!(
            Forked,
            "this was inherited across a fork, and its IDs are the parent's; open a new Mint in \
             the child"
        );
    }
    Ok(())
}

/// Starts counting forks, and returns the count so far.
pub fn watch() -> u64 {
    #[cfg(unix)]
    {
        extern "C" fn count() {
            FORKS.fetch_add(1, Relaxed);
            crate::recalls::raise();
        }

        static REGISTER: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only touches atomics, which is allowed in the child of a threaded
        // process. The safe way, comparing process ids, would cost a system call per ID.
        #[allow(unsafe_code)]
        REGISTER.call_once(|| unsafe {
            libc::pthread_atfork(None, None, Some(count));
        });
    }
    generation()
}
