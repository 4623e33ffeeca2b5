//! What `check` says of a server's place among primaries and replicas.

use std::time::Duration;

use snowmint_core::time::show_duration;

use super::{
    Mysql,
    server::{Cluster, Product, Server, Variables},
};
use crate::store::{
    Fault, FaultKind, Finding,
    Severity::{Failure, Warning},
    sql::Pool,
};

const SEMI_SYNC_SETTINGS: &str = "SHOW GLOBAL VARIABLES LIKE 'rpl_semi_sync%'";
const SEMI_SYNC_STATUS: &str = "SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync%'";
// Without the PROCESS right this list holds only the account's own connections.
const REPLICAS: &str =
    "SELECT count(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'";

/// The two names of a primary and of its replica in the names of variables.
const SPELLINGS: [(&str, &str); 2] = [("source", "replica"), ("master", "slave")];
/// Nobody leaves a database stalled for this long, so such a time-out never comes.
const ENDLESS: Duration = Duration::from_secs(24 * 3600);

/// Whether the server is itself a replica.
pub(super) async fn role(pool: &Pool<Mysql>, server: Server) -> Result<Finding, Fault> {
    let seen = |seen| Finding::ok("role", seen);
    let Some(condition) = server.is_replicating() else {
        return Ok(seen("this kind of server does not tell whether it is a replica")
            .flag(Warning, "make sure that the URL leads only to the primary"));
    };
    let is_replicating = match pool.query(&format!("SELECT {condition}")).await {
        Ok(reply) => reply.into_row().text(0) == "1",
        Err(fault) if fault.kind.passes() => return Err(fault),
        Err(fault) => {
            let may_be_granted =
                server.product == Product::Mysql && fault.kind == FaultKind::Rights;
            let repair = if may_be_granted {
                "keep `read_only` on for each replica, or grant SELECT on \
                 performance_schema.replication_applier_status and restart the nodes"
            } else {
                "keep `read_only` on for each replica"
            };
            return Ok(
                seen("this account cannot tell whether it is a replica").flag(Warning, repair)
            );
        }
    };
    Ok(match (is_replicating, pool.dialect.allows_replica) {
        (false, _) => seen("not replicating from another server"),
        (true, false) => seen("replicating from another server").flag(
            Failure,
            "connect to the primary; if this is it, add `allow-replica=true` to the URL",
        ),
        (true, true) => seen("replicating from another server, which the URL allows").flag(
            Warning,
            "keep `read_only` on for the other server, or both can grant the same IDs",
        ),
    })
}

/// Whether its replicas have all that it has confirmed.
pub(super) async fn replicas(
    pool: &Pool<Mysql>,
    server: Server,
    has_binlog: bool,
) -> Result<Finding, Fault> {
    let seen = match server.cluster {
        Some(Cluster::Galera) => {
            "a Galera cluster, whose members all get a write before it is confirmed"
        }
        Some(Cluster::Group) => {
            "a replication group, most of which gets a write before it is confirmed"
        }
        None if !has_binlog => "none, as the binary log is off",
        None => return followers(pool).await,
    };
    Ok(Finding::ok("replicas", seen))
}

async fn followers(pool: &Pool<Mysql>) -> Result<Finding, Fault> {
    let settings = Variables::new(&pool.query(SEMI_SYNC_SETTINGS).await?);
    let is_enabled = |primary| settings.is_on(&format!("rpl_semi_sync_{primary}_enabled"));
    let Some((primary, replica)) = SPELLINGS.into_iter().find(|it| is_enabled(it.0)) else {
        let seen = match pool.query(REPLICAS).await?.into_row().number(0)? {
            0 => "none that this account can see, but any would be asynchronous".to_owned(),
            replicas => format!("{replicas} connected, all asynchronous"),
        };
        return Ok(lossy(
            seen,
            "turn on semi-synchronous replication with a time-out of a day or more",
        ));
    };
    let timeout_name = format!("rpl_semi_sync_{primary}_timeout");
    let waits_name = format!("rpl_semi_sync_{primary}_wait_no_{replica}");
    let timeout_ms = settings.get(&timeout_name).and_then(|text| text.parse().ok());
    let timeout = Duration::from_millis(timeout_ms.unwrap_or(0));
    let status = Variables::new(&pool.query(SEMI_SYNC_STATUS).await?);
    let repair = format!(
        "keep a replica connected, with `{timeout_name} = {}` and `{waits_name} = ON`",
        u32::MAX
    );
    let until =
        format!("semi-synchronous, until a replica is silent for {}", show_duration(timeout));
    Ok(if !status.is_on(&format!("Rpl_semi_sync_{primary}_status")) {
        lossy("semi-synchronous replication has turned asynchronous".to_owned(), &repair)
    } else if !settings.is_on(&waits_name) {
        lossy("semi-synchronous only while a replica is connected".to_owned(), &repair)
    } else if timeout < ENDLESS {
        lossy(format!("{until}; then asynchronous"), &repair)
    } else {
        Finding::ok("replicas", until)
    })
}

fn lossy(seen: String, repair: &str) -> Finding {
    Finding::ok("replicas", seen).flag(
        Warning,
        format!("a fail-over loses the last writes, and only a recovery's gap then keeps IDs apart; to lose none, {repair}"),
    )
}
