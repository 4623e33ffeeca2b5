//! Asynchronous replicas of PostgreSQL and MariaDB, which can be made to lag and be promoted.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{START_PATIENCE, Server, dump::feed, run};
use crate::{Backend, Proxy};

const BINARY_LOG: [&str; 2] = ["log_bin=binlog", "sync_binlog=1"];

impl Server {
    /// Starts an asynchronous replica, with all of this server's stores and accounts.
    ///
    /// As by default, PostgreSQL's is read-only and MariaDB's is not. A MariaDB server without a
    /// binary log is first restarted with one.
    pub fn start_replica(&self) -> Self {
        let replica = match self.backend {
            Backend::Postgres => self.start_postgres_standby(),
            Backend::Mariadb => self.start_mariadb_replica(),
            Backend::Sqlite | Backend::Zookeeper => panic!("{} has no replicas here", self.backend),
        };
        replica.catch_up_with(self);
        Self { stores_made: self.stores_made.clone(), ..replica }
    }

    /// Makes this running MariaDB server a replica of what `primary` writes from now on.
    pub fn follow(&self, primary: &Self) {
        assert_eq!(self.backend, Backend::Mariadb, "a running PostgreSQL server cannot be demoted");
        let (file, offset) = primary.binlog_position();
        self.lead_to(primary);
        self.sql(
            "mysql",
            &format!("CHANGE MASTER TO master_log_file = '{file}', master_log_pos = {offset}; START SLAVE"),
        );
    }

    /// Waits until this replica has replayed all that `primary` has confirmed.
    pub fn catch_up_with(&self, primary: &Self) {
        let (database, has_caught_up) = if self.backend == Backend::Postgres {
            let position = primary.sql("postgres", "SELECT pg_current_wal_flush_lsn()");
            ("postgres", format!("SELECT (pg_last_wal_replay_lsn() >= '{position}')::int"))
        } else {
            let (file, offset) = primary.binlog_position();
            ("mysql", format!("SELECT MASTER_POS_WAIT('{file}', {offset}, 1) >= 0"))
        };
        let started = Instant::now();
        while self.sql(database, &has_caught_up) != "1" {
            assert!(started.elapsed() < START_PATIENCE, "the replica did not catch up");
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Makes this replica lag: nothing more reaches it, and neither server is told.
    pub fn cut_off(&self) {
        self.upstream.lock().as_ref().expect("it is no replica").black_hole();
    }

    /// Ends a [`cut_off`](Self::cut_off).
    pub fn reconnect(&self) {
        let upstream = self.upstream.lock();
        let upstream = upstream.as_ref().expect("it is no replica");
        upstream.heal();
        upstream.cut();
    }

    /// Makes this replica a primary, without what has not reached it. The old one is left running.
    pub fn promote(&self) {
        drop(self.upstream.lock().take().expect("it is no replica"));
        if self.backend == Backend::Postgres {
            let promote = format!("SELECT pg_promote(true, {})", START_PATIENCE.as_secs());
            assert_eq!(self.sql("postgres", &promote), "t", "the standby was not promoted");
        } else {
            self.sql("mysql", "STOP SLAVE; RESET SLAVE ALL; SET GLOBAL read_only = OFF");
        }
    }

    fn start_postgres_standby(&self) -> Self {
        let (standby, upstream) = (Self::stopped(self.backend), Proxy::to(self.port));
        run(standby
            .command("pg_basebackup")
            .args(["-D", "data", "-d", &upstream.reroute(&self.url("postgres")), "--no-sync"])
            .args(["--write-recovery-conf", "--checkpoint=fast"]));
        *standby.upstream.lock() = Some(upstream);
        // Otherwise it first syncs each file of the copy, one by one.
        standby.restart_with(&[
            "wal_retrieve_retry_interval=100ms",
            "recovery_init_sync_method=syncfs",
        ]);
        standby
    }

    fn start_mariadb_replica(&self) -> Self {
        if self.sql("mysql", "SELECT @@log_bin") == "0" {
            self.restart_with(&BINARY_LOG);
        }
        let replica = Self::installed(self.backend);
        replica.settings.lock().push(format!("server_id={}", replica.port));
        replica.restart_with(&BINARY_LOG);
        replica.lead_to(self);
        let (mut stores, mut accounts) = (self.mariadb_dump(), self.mariadb_dump());
        stores.args(["--master-data", "--single-transaction", "--all-databases"]);
        stores.args(["--ignore-database=mysql", "--ignore-database=sys"]);
        accounts.args([
            "--no-create-info",
            "--replace",
            "mysql",
            "global_priv",
            "db",
            "tables_priv",
        ]);
        let (stores, accounts) = (run(&mut stores), run(&mut accounts));
        let script = format!("{accounts}\nFLUSH PRIVILEGES;\n{stores}\nSTART SLAVE;");
        feed(replica.client("mysql"), &script);
        replica
    }

    fn lead_to(&self, primary: &Self) {
        let upstream = Proxy::to(primary.port);
        let change = format!(
            "CHANGE MASTER TO master_host = '127.0.0.1', master_port = {}, master_user = 'root', \
             master_connect_retry = 1, master_use_gtid = no",
            upstream.port()
        );
        self.sql("mysql", &change);
        *self.upstream.lock() = Some(upstream);
    }

    fn binlog_position(&self) -> (String, String) {
        let status = self.sql("mysql", "SHOW MASTER STATUS");
        let mut columns = status.split('\t').map(str::to_owned);
        columns.next().zip(columns.next()).expect("the primary has no binary log")
    }
}
