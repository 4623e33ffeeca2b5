//! The hosts of a URL, and the search for the one that takes writes.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use snowmint_core::{Result, refuse};
use sqlx::ConnectOptions;
use tokio::time::timeout;

use crate::store::{Fault, FaultKind, ServerUrl};

/// How long a host may be silent before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

pub(super) struct Hosts<O> {
    /// Each host as it was written, and the driver's options for it. There is at least one.
    all: Vec<(String, O)>,
    seeks_primary: bool,
    /// The index of the host to try first.
    first: AtomicUsize,
}

impl<O: ConnectOptions> Hosts<O> {
    /// `options` gives the driver's options for one host, as it was written.
    pub fn parse(
        url: &ServerUrl,
        target_session_attrs: Option<&str>,
        options: impl Fn(&str) -> Result<O>,
    ) -> Result<Self> {
        let are_several = url.hosts.contains(',');
        let other_host = url.parameter("host").or_else(|| url.parameter("socket"));
        let is_list = |host: &String| host.contains(',') && !host.starts_with('/');
        if are_several && (other_host.is_some() || url.hosts.split(',').any(str::is_empty))
            || url.parameter("host").as_ref().is_some_and(is_list)
        {
            refuse!(
                InvalidInput,
                "the store's URL lists hosts wrongly; write USER@HOST:PORT,HOST:PORT/DATABASE, \
                 with no empty host, and no parameter that names one"
            );
        }
        let seeks_primary = match target_session_attrs {
            None | Some("any") => are_several,
            Some("read-write" | "primary") => true,
            Some(_) => refuse!(
                InvalidInput,
                "a store must take writes; in its URL, give read-write, primary or any as \
                 `target_session_attrs`"
            ),
        };
        let mut all = Vec::new();
        for host in url.hosts.split(',') {
            all.push((host.to_owned(), options(host)?.disable_statement_logging()));
        }
        Ok(Self { all, seeks_primary, first: AtomicUsize::new(0) })
    }

    pub fn options(&self) -> impl Iterator<Item = &O> {
        self.all.iter().map(|(_, options)| options)
    }

    /// Whether only a host that takes writes will do. If not, a read-only one can still be checked.
    pub fn seeks_primary(&self) -> bool {
        self.seeks_primary
    }

    /// Where the primary is expected to move, a host that takes no writes is a passing outage.
    pub fn judge(&self, fault: Fault) -> Fault {
        match fault.kind {
            FaultKind::ReadOnly | FaultKind::Replica if self.seeks_primary => {
                FaultKind::NoPrimary.seen(fault.seen)
            }
            _ => fault,
        }
    }

    /// The first connection that `open` gives, starting with the host that gave the last.
    pub async fn connect<'a, C, F>(&'a self, open: impl Fn(&'a O) -> F) -> Result<C, Fault>
    where
        F: Future<Output = Result<C, Fault>>,
    {
        let (first, count) = (self.first.load(Relaxed), self.all.len());
        // The caller may drop this call within the head start, and must not try one host for ever.
        let mut next_first = SetOnDrop { place: &self.first, value: (first + 1) % count };
        let mut untried = (first..count).chain(0..first);
        let (mut attempts, mut faults) = (FuturesUnordered::new(), Vec::new());
        loop {
            if let Some(index) = untried.next() {
                let attempt = open(&self.all[index].1);
                attempts.push(async move { (index, attempt.await) });
            }
            match timeout(HEAD_START, attempts.next()).await {
                Ok(Some((index, Ok(connection)))) => {
                    next_first.value = index;
                    return Ok(connection);
                }
                Ok(Some((index, Err(fault)))) => faults.push((index, self.judge(fault))),
                Ok(None) => return Err(self.sum_up(faults)),
                Err(_silence) => {}
            }
        }
    }

    /// A refusal is final only if every host gave one: a replica's says nothing of the primary.
    fn sum_up(&self, mut faults: Vec<(usize, Fault)>) -> Fault {
        if faults.len() == 1 {
            return faults.remove(0).1;
        }
        faults.sort_by_key(|&(index, _)| index);
        let kinds = || faults.iter().map(|(_, fault)| fault.kind);
        let kind = match kinds().next() {
            Some(first)
                if kinds().all(|kind| kind == first || !(kind.passes() || first.passes())) =>
            {
                first
            }
            _ => FaultKind::NoPrimary,
        };
        let each = faults.iter().map(|(index, it)| format!("{}: {}", self.all[*index].0, it.seen));
        let repair = faults.iter().find_map(|(_, it)| it.repair.filter(|_| it.kind == kind));
        Fault { repair, ..kind.seen(each.collect::<Vec<_>>().join("; ")) }
    }
}

/// Has the driver read `url`. Nothing of it gets into an error or a log.
pub(super) fn driver_options<O: ConnectOptions>(url: &str) -> Result<O> {
    // sqlx logs a malformed line of `.pgpass` whole, and quotes values in its errors.
    let silence = tracing::subscriber::NoSubscriber::new();
    let Ok(options) = tracing::subscriber::with_default(silence, || url.parse()) else {
        refuse!(
            InvalidInput,
            "the store's URL has a host, a port or a percent-escape that is not valid; \
             write USER:PASSWORD@HOST:PORT/DATABASE"
        );
    };
    Ok(options)
}

struct SetOnDrop<'a> {
    place: &'a AtomicUsize,
    value: usize,
}

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.place.store(self.value, Relaxed);
    }
}
