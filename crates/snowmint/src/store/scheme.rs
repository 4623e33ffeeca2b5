//! Chooses a store by the start of its URL.
//!
//! A URL may hold a password anywhere once it is mistyped, so no error repeats more than its scheme.

use std::sync::Arc;

use snowmint_core::{Error, Result, error, refuse};

#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
use super::sql::{self, Dialect};
use super::{MemoryStore, Store};

const FORMS: &str = "use sqlite://PATH, postgres://USER@HOST/DATABASE, \
                     mysql://USER@HOST/DATABASE, zk://HOSTS/ROOT, https://TOKEN@HOSTS or memory:";

/// The store that `url` names. Nothing is contacted before its first operation.
pub async fn open(url: &str) -> Result<Arc<dyn Store>> {
    let Some((scheme, rest)) = url.trim().split_once(':') else {
        refuse!(InvalidInput, "the store's URL has no scheme; {FORMS}");
    };
    match feature_for(scheme) {
        Some("memory") if matches!(rest, "" | "//") => Ok(Arc::new(MemoryStore::default())),
        Some("memory") => refuse!(InvalidInput, "nothing may follow `memory:` in the store's URL"),
        #[cfg(feature = "sqlite")]
        Some("sqlite") => Ok(sql::Sqlite::parse(rest)?.into_store()),
        #[cfg(feature = "postgres")]
        Some("postgres") => Ok(sql::Postgres::parse(rest)?.into_store()),
        #[cfg(feature = "mysql")]
        Some("mysql") => Ok(sql::Mysql::parse(rest)?.into_store()),
        #[cfg(feature = "zookeeper")]
        Some("zookeeper") => Ok(Arc::new(super::zookeeper::Zookeeper::parse(rest)?)),
        #[cfg(feature = "remote")]
        Some("remote") => {
            Ok(Arc::new(super::remote::Remote::parse(scheme.eq_ignore_ascii_case("https"), rest)?))
        }
        Some(feature) => Err(not_built(feature)),
        None if rest.starts_with("//") && is_word(scheme) => {
            refuse!(InvalidInput, "Snowmint knows no store of the scheme `{scheme}`; {FORMS}")
        }
        None => refuse!(InvalidInput, "the store's URL starts with no known scheme; {FORMS}"),
    }
}

/// The SQL that creates Snowmint's tables, for a dialect such as `postgres` or for a store's URL.
pub fn schema(dialect_or_url: &str) -> Result<String> {
    match dialect_or_url.trim().split(':').next().and_then(feature_for) {
        #[cfg(feature = "sqlite")]
        Some("sqlite") => Ok(sql::Sqlite::SCHEMA.to_owned()),
        #[cfg(feature = "postgres")]
        Some("postgres") => Ok(sql::Postgres::SCHEMA.to_owned()),
        #[cfg(feature = "mysql")]
        Some("mysql") => Ok(sql::Mysql::SCHEMA.to_owned()),
        Some("memory" | "zookeeper" | "remote") | None => refuse!(
            InvalidInput,
            "only SQL stores have a schema; name sqlite, postgres, mysql or mariadb, or a URL of one"
        ),
        Some(feature) => Err(not_built(feature)),
    }
}

/// The cargo feature that serves a scheme, under any of its usual spellings.
pub(super) fn feature_for(scheme: &str) -> Option<&'static str> {
    match scheme.to_ascii_lowercase().as_str() {
        "memory" => Some("memory"),
        "sqlite" | "sqlite3" => Some("sqlite"),
        "postgres" | "postgresql" => Some("postgres"),
        "mysql" | "mariadb" => Some("mysql"),
        "zk" | "zookeeper" => Some("zookeeper"),
        "http" | "https" => Some("remote"),
        _ => None,
    }
}

fn is_word(text: &str) -> bool {
    text.len() <= 32 && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

pub(super) fn not_built(feature: &str) -> Error {
    error!(
        InvalidInput,
        "this build has no {feature} store; turn on the `{feature}` feature of the snowmint crate"
    )
}
