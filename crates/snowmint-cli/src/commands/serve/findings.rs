//! Logs, once at the start, whatever `check` would fail or warn of.

use std::{thread, time::Duration};

use pollster::block_on;
use snowmint::{
    __private::{FindingExt, MintExt},
    ErrorKind, Finding, Mint, Result, Severity,
};

use crate::{config::Config, leaf};

/// One cause may show in each of many thousands of namespaces.
const MOST_LOGGED: usize = 50;
const PAUSE: Duration = Duration::from_secs(2);

/// It returns at once. The store's own findings come first, since the rest may take long.
pub fn log_in_background(mint: &Mint, config: &Config) {
    let (mint, has_leaf) = (mint.clone(), config.leaf.is_some());
    let check = move || {
        log(|| block_on(mint.check_store()));
        log(|| block_on(mint.check_namespaces()));
        if has_leaf {
            log(|| leaf::tags::findings(&mint));
        }
    };
    if let Err(cause) = thread::Builder::new().name("snowmint-check".to_owned()).spawn(check) {
        tracing::warn!("the start-up check cannot run ({cause}); run `snowmint check`");
    }
}

fn log(check: impl Fn() -> Result<Vec<Finding>>) {
    let mut findings = loop {
        match check() {
            Ok(findings) => break findings,
            // An outage is logged where it is first met.
            Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => thread::sleep(PAUSE),
            Err(stopped) if stopped.kind() == ErrorKind::Closed => return,
            Err(cause) => return tracing::warn!("the start-up check could not finish: {cause}"),
        }
    };
    findings.retain(|finding| finding.severity != Severity::Ok);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings.iter().take(MOST_LOGGED).for_each(Finding::log);
    if let Some(more @ 1..) = findings.len().checked_sub(MOST_LOGGED) {
        tracing::warn!("`snowmint check` shows {more} more");
    }
}
