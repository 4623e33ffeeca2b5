//! Releases the workers of what is still open when the process exits.
//!
//! Not in a shutdown hook: Java runs those all at once, and the application's may still draw IDs.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use snowmint::Mint;
use snowmint_bridge::Object;

/// By the address of each one's object.
static OPEN: Mutex<BTreeMap<i64, Mint>> = Mutex::new(BTreeMap::new());

pub fn note(address: i64, object: &Object, is_open: bool) {
    #[cfg(unix)]
    {
        static WATCH: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler does not touch the JVM, and the library's threads outlive it. On
        // Windows they would not.
        WATCH.call_once(|| _ = unsafe { libc::atexit(close_all) });
    }
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    match object {
        Object::Mint(mint) if is_open => open.insert(address, mint.clone()),
        _ => open.remove(&address),
    };
}

/// On threads of their own, since the exiting one has lost its thread-local values by now.
#[cfg(unix)]
extern "C" fn close_all() {
    let open = std::mem::take(&mut *OPEN.lock().unwrap_or_else(PoisonError::into_inner));
    let close = |mint: Mint| std::thread::Builder::new().spawn(move || mint.close());
    let closing: Vec<_> = open.into_values().flat_map(close).collect();
    closing.into_iter().for_each(|thread| _ = thread.join());
}
