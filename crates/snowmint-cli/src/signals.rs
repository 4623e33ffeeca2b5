//! Releases the slot when the command is told to stop.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use snowmint::Mint;

use crate::failure::Outcome;

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Closes `mint` on SIGTERM or Ctrl-C, and then lets the signal end the process.
///
/// A thread of its own does so, since the main one may be blocked on a full pipe.
#[cfg(unix)]
pub fn close_on_signal(mint: Mint) -> Outcome {
    use std::time::Duration;

    use signal_hook::{
        consts::{SIGINT, SIGTERM},
        iterator::Signals,
        low_level::emulate_default_handler,
    };

    use crate::{failure::Failure, output};

    /// Lets a write to a file finish its line.
    const GRACE: Duration = Duration::from_millis(50);

    let cannot_watch = |cause| Failure::Failed(format!("signals cannot be watched: {cause}"));
    let mut signals = Signals::new([SIGTERM, SIGINT]).map_err(cannot_watch)?;
    let watch = move || {
        let Some(signal) = signals.forever().next() else { return };
        IS_STOPPING.store(true, Ordering::SeqCst);
        if let Err(refusal) = mint.close() {
            output::note(format_args!("warning: {refusal}"));
        }
        thread::sleep(GRACE);
        // For these signals it does not return.
        let _ = emulate_default_handler(signal);
    };
    thread::Builder::new().spawn(watch).map(drop).map_err(cannot_watch)
}

/// Elsewhere a stopped command's grant is left to run out, which is just as safe.
#[cfg(not(unix))]
pub fn close_on_signal(_: Mint) -> Outcome {
    Ok(())
}

/// Once a signal has come, keeps the caller from printing or exiting until the process ends.
pub fn halt_if_stopping() {
    while IS_STOPPING.load(Ordering::SeqCst) {
        thread::park();
    }
}
