//! What kind of server a connection leads to, and the SQL in which that kind tells of itself.

use std::collections::HashMap;

use crate::store::sql::Reply;

pub(super) const DESCRIBE: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN \
    ('version', 'server_uuid', 'gtid_domain_id', 'wsrep_on', 'wsrep_provider', \
     'group_replication_group_name', 'group_replication_single_primary_mode', \
     'group_replication_consistency', 'binlog_format')";

/// They have MySQL's variables, but not its meaning for them.
const LOOK_ALIKES: [&str; 3] = ["TiDB", "OceanBase", "Vitess"];

/// The reply to a `SHOW VARIABLES` or a `SHOW STATUS`.
pub(super) struct Variables(HashMap<String, String>);

impl Variables {
    pub fn new(reply: &Reply) -> Self {
        Self(reply.rows.iter().map(|row| (row.text(0).into(), row.text(1).into())).collect())
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != "OFF")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    Mariadb,
    Mysql,
    LookAlike,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cluster {
    Galera,
    Group,
}

#[derive(Clone, Copy)]
pub(super) struct Server {
    pub product: Product,
    pub cluster: Option<Cluster>,
    /// Makes a session wait for what other members of the cluster have confirmed.
    pub read_fresh: Option<&'static str>,
    /// Its binary log holds statements rather than the rows that they changed.
    pub logs_statements: bool,
}

impl Server {
    /// Takes the reply to [`DESCRIBE`].
    pub fn new(variables: &Variables) -> Self {
        let has = |name| variables.get(name).is_some();
        let version = variables.get("version").unwrap_or_default();
        let product = if LOOK_ALIKES.iter().any(|name| version.contains(name)) {
            Product::LookAlike
        } else if has("gtid_domain_id") {
            Product::Mariadb
        } else if has("server_uuid") {
            Product::Mysql
        } else {
            Product::LookAlike
        };
        // In Percona's build `wsrep_on` is not global.
        let is_galera = variables.get("wsrep_provider").is_some_and(|path| path != "none")
            && variables.get("wsrep_on") != Some("OFF");
        let (cluster, read_fresh) = if is_galera {
            (Some(Cluster::Galera), Some("SET wsrep_sync_wait = 7"))
        } else if has("group_replication_group_name") {
            let has_one_primary = variables.is_on("group_replication_single_primary_mode");
            let read_fresh = match variables.get("group_replication_consistency") {
                Some("EVENTUAL") if has_one_primary => {
                    Some("SET group_replication_consistency = 'BEFORE_ON_PRIMARY_FAILOVER'")
                }
                Some(_) if !has_one_primary => Some("SET group_replication_consistency = 'BEFORE'"),
                _ => None,
            };
            (Some(Cluster::Group), read_fresh)
        } else {
            (None, None)
        };
        let logs_statements = variables.get("binlog_format") == Some("STATEMENT");
        Self { product, cluster, read_fresh, logs_statements }
    }

    /// An expression for a status variable. Any account may read it, but it costs a whole request.
    pub fn status(self, name: &str) -> String {
        let schema = match self.product {
            Product::Mariadb => "information_schema",
            _ => "performance_schema",
        };
        format!(
            "(SELECT variable_value FROM {schema}.global_status WHERE variable_name = '{name}')"
        )
    }

    /// A condition: it applies another server's changes, or waits for some to apply.
    ///
    /// MySQL shows that only to an account with a right on this table.
    pub fn is_replicating(self) -> Option<String> {
        match self.product {
            // Unlike `Slave_running`, it counts a replica that has lost touch with its primary.
            Product::Mariadb => Some(format!("{} > 0", self.status("SLAVES_RUNNING"))),
            Product::Mysql => Some(
                "EXISTS (SELECT 1 FROM performance_schema.replication_applier_status \
                 WHERE service_state = 'ON' AND channel_name NOT LIKE 'group_replication_%')"
                    .to_owned(),
            ),
            Product::LookAlike => None,
        }
    }
}
