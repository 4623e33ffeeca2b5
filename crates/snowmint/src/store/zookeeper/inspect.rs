//! Asks each server whether it syncs its log. ZooKeeper does not publish `forceSync`, but its
//! `mntr` command counts the syncs, and with `forceSync=no` the count stays at zero.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::store::{Finding, Severity};

/// One silent host must not use up the time of the whole call.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_REPORT_BYTES: u64 = 1 << 20;

pub(super) async fn force_sync(hosts: &[String]) -> Vec<Finding> {
    join_all(hosts.iter().map(|host| async move {
        match timeout(PATIENCE, count_syncs(host)).await.ok().flatten() {
            Some(0) => Finding::ok("forceSync", format!("no, on {host}")).flag(Severity::Failure,
                "remove `forceSync=no`, or a power loss can repeat IDs",
            ),
            Some(_) => Finding::ok("forceSync", format!("yes, on {host}")),
            None => Finding::ok("forceSync", format!("{host} is down, slow or does not tell")).flag(Severity::Warning,
                "make sure that `forceSync=no` is not set, or add `mntr` to `4lw.commands.whitelist`",
            ),
        }
    }))
    .await
}

async fn count_syncs(host: &str) -> Option<u64> {
    let mut stream = TcpStream::connect(host).await.ok()?;
    stream.write_all(b"mntr").await.ok()?;
    let mut report = String::new();
    stream.take(MAX_REPORT_BYTES).read_to_string(&mut report).await.ok()?;
    report.lines().find_map(|line| line.strip_prefix("zk_cnt_fsynctime\t")?.parse().ok())
}
