//! Chooses a store by the start of its URL.
//!
//! A URL may hold a password anywhere once it is mistyped, so no error repeats more than its scheme.

use std::sync::Arc;

use snowmint_core::{Error, Result, error, refuse};

use super::{Store, memory};

/// Reads what follows a scheme's colon, and contacts nothing.
type Open = fn(&str) -> Result<Arc<dyn Store>>;

struct Scheme {
    /// The cargo feature that serves it.
    feature: &'static str,
    spellings: &'static [&'static str],
    /// How a URL looks, for messages.
    form: &'static str,
    /// `None` if the feature is off.
    open: Option<Open>,
}

macro_rules! schemes {
    ($($feature:literal, $spellings:expr, $form:literal => $open:path;)+) => {
        &[
            $(Scheme {
                feature: $feature,
                spellings: &$spellings,
                form: $form,
                #[cfg(feature = $feature)]
                open: Some($open),
                #[cfg(not(feature = $feature))]
                open: None,
            },)+
            Scheme { feature: "memory", spellings: &["memory"], form: "memory:", open: Some(memory::open) },
        ]
    };
}

const SCHEMES: &[Scheme] = schemes! {
    "sqlite", ["sqlite", "sqlite3"], "sqlite://PATH" => super::sql::open::<super::sql::Sqlite>;
    "postgres", ["postgres", "postgresql"], "postgres://USER@HOST/DATABASE" => super::sql::open::<super::sql::Postgres>;
    "mysql", ["mysql", "mariadb"], "mysql://USER@HOST/DATABASE" => super::sql::open::<super::sql::Mysql>;
    "zookeeper", ["zk", "zookeeper"], "zk://HOSTS/ROOT" => super::zookeeper::open;
    "remote", ["https"], "https://TOKEN@HOSTS" => super::remote::open_https;
    "remote", ["http"], "http://HOSTS" => super::remote::open_http;
};

/// The store that `url` names. Nothing is contacted before its first operation.
pub async fn open(url: &str) -> Result<Arc<dyn Store>> {
    let wrong = match url.trim().split_once(':') {
        None => "the store's URL has no scheme".to_owned(),
        Some((name, rest)) => match find(name) {
            Some(scheme) => return scheme.open.ok_or_else(|| not_built(scheme.feature))?(rest),
            None if rest.starts_with("//") && is_word(name) => {
                format!("Snowmint knows no store of the scheme `{name}`")
            }
            None => "the store's URL starts with no known scheme".to_owned(),
        },
    };
    let forms: Vec<_> = SCHEMES.iter().map(|scheme| scheme.form).collect();
    refuse!(InvalidInput, "{wrong}; use one of {}", forms.join(", "))
}

/// The SQL that creates Snowmint's tables, for a dialect such as `postgres` or for a store's URL.
pub fn schema(dialect_or_url: &str) -> Result<String> {
    match feature_for(dialect_or_url) {
        #[cfg(feature = "sqlite")]
        Some("sqlite") => Ok(super::sql::schema::<super::sql::Sqlite>()),
        #[cfg(feature = "postgres")]
        Some("postgres") => Ok(super::sql::schema::<super::sql::Postgres>()),
        #[cfg(feature = "mysql")]
        Some("mysql") => Ok(super::sql::schema::<super::sql::Mysql>()),
        Some(feature) if ["sqlite", "postgres", "mysql"].contains(&feature) => {
            Err(not_built(feature))
        }
        _ => refuse!(
            InvalidInput,
            "only SQL stores have a schema; name sqlite, postgres, mysql or mariadb, or a URL of one"
        ),
    }
}

/// The cargo feature that serves a URL, or a scheme alone.
pub(super) fn feature_for(url: &str) -> Option<&'static str> {
    Some(find(url.trim().split(':').next()?)?.feature)
}

pub(super) fn not_built(feature: &str) -> Error {
    error!(
        InvalidInput,
        "this build has no {feature} store; turn on the `{feature}` feature of the snowmint crate, \
         or build the command with its default features"
    )
}

fn find(name: &str) -> Option<&'static Scheme> {
    SCHEMES.iter().find(|scheme| scheme.spellings.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

fn is_word(text: &str) -> bool {
    text.len() <= 32 && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}
