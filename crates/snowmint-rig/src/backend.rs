//! The durable stores, and where Debian puts their programs.

use std::{env, fmt, fs, path::PathBuf};

pub(crate) const ZOOKEEPER_JAR: &str = "/usr/share/java/zookeeper.jar";

/// A kind of durable store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Files in a private directory. It has no server, so killing it does nothing.
    Sqlite,
    Postgres,
    Mariadb,
    Zookeeper,
}

impl Backend {
    pub const ALL: [Self; 4] = [Self::Sqlite, Self::Postgres, Self::Mariadb, Self::Zookeeper];
    /// Those that are reached over a network.
    pub const SERVERS: [Self; 3] = [Self::Postgres, Self::Mariadb, Self::Zookeeper];

    /// The Debian package that this machine lacks for it, if any.
    pub fn missing_package(self) -> Option<&'static str> {
        let has = |names: &[&str]| names.iter().all(|name| find_program(name).is_some());
        let (is_installed, package) = match self {
            Self::Sqlite => return None,
            Self::Postgres => (has(&["initdb", "postgres", "psql"]), "postgresql"),
            Self::Mariadb => {
                (has(&["mariadb-install-db", "mariadbd", "mariadb"]), "mariadb-server")
            }
            Self::Zookeeper => (has(&["java"]) && fs::metadata(ZOOKEEPER_JAR).is_ok(), "zookeeper"),
        };
        (!is_installed).then_some(package)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Looks on the `PATH`, and then where Debian keeps servers off it.
pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest_postgres = versions.map(|version| version.path().join("bin")).max();
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(newest_postgres).chain(["/usr/sbin".into()]);
    folders.map(|folder| folder.join(name)).find(|program| program.is_file())
}
