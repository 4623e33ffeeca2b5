//! The server's settings that each request makes for itself.
//!
//! A pooler may drop the start-up `options`, and keeps nothing for a session. The statements of one
//! request are one transaction, and these settings end with it.

use std::mem;

use crate::store::{Fault, FaultKind, sql::Reply};

/// Well within the default `store-timeout`, and above the wait for a row that many nodes add to.
const LOCK_TIMEOUT: &str = "500ms";

/// Those of `options` that decide which tables are meant, and how a change waits.
#[derive(Default)]
pub(super) struct Settings {
    /// Whether they are from `PGOPTIONS` alone, which is often set for another program's sake.
    pub is_inherited: bool,
    role: Option<String>,
    search_path: Option<String>,
    synchronous_commit: Option<String>,
    lock_timeout: Option<String>,
}

impl Settings {
    /// Reads `options` as the server does.
    pub fn of(options: &str) -> Self {
        let mut settings = Self::default();
        let mut words = words(options).into_iter();
        while let Some(word) = words.next() {
            let pair = match word.strip_prefix("-c").or_else(|| word.strip_prefix("--")) {
                Some("") => words.next().unwrap_or_default(),
                Some(pair) => pair.to_owned(),
                None => continue,
            };
            let Some((name, value)) = pair.split_once('=') else { continue };
            let setting = match &*name.to_ascii_lowercase().replace('-', "_") {
                "role" => &mut settings.role,
                "search_path" => &mut settings.search_path,
                "synchronous_commit" => &mut settings.synchronous_commit,
                "lock_timeout" => &mut settings.lock_timeout,
                _ => continue,
            };
            *setting = Some(value.to_owned());
        }
        settings
    }

    /// Those that decide which schema a table's name means.
    pub fn place(&self) -> [Option<&str>; 2] {
        [self.role.as_deref(), self.search_path.as_deref()]
    }

    /// What tells this store's address from that of another in the same database.
    pub fn address_suffix(&self) -> String {
        self.search_path.iter().map(|path| format!("?options=-csearch_path={path}")).collect()
    }

    /// The statements that make them, each with its semicolon. `set_config` would take the path as
    /// it is, but a `SELECT` costs the server several times a `SET`.
    pub fn statements(&self) -> String {
        let schemas = |path| schemas(path).iter().map(|it| literal(it)).collect::<Vec<_>>();
        let all = [
            ("lock_timeout", Some(literal(self.lock_timeout.as_deref().unwrap_or(LOCK_TIMEOUT)))),
            ("role", self.role.as_deref().map(literal)),
            ("search_path", self.search_path.as_deref().map(|path| schemas(path).join(", "))),
            ("synchronous_commit", self.synchronous_commit.as_deref().map(literal)),
        ];
        let set = |(name, value): (_, Option<_>)| Some(format!("SET LOCAL {name} = {}; ", value?));
        all.into_iter().filter_map(set).collect()
    }

    /// A request for the schema of `table` without these settings and with them, if they can move it.
    pub fn locate(&self, table: &str) -> Option<String> {
        let schema = format!(
            "SELECT relnamespace::regnamespace FROM pg_class WHERE oid = to_regclass('\"{table}\"')"
        );
        (self.place() != [None; 2]).then(|| format!("{schema}; {}{schema}", self.statements()))
    }
}

/// Takes the replies to [`Settings::locate`]. Release 0.1.0 relied on the start-up `options`, so
/// behind a pooler that drops them, its IDs came from the first of the two tables.
pub(super) fn ensure_one_place(table: &str, replies: &[Reply]) -> Result<(), Fault> {
    let [found, meant] =
        [replies.first(), replies.last()].map(|reply| Some(reply?.rows.first()?.text(0)));
    let Some(found) = found.filter(|&found| Some(found) != meant) else { return Ok(()) };
    let meant = meant.map_or("none".to_owned(), |schema| format!("{schema}.{table}"));
    Err(Fault {
        repair: Some(
            "if IDs came from the first, remove the schema from the URL, or stop all nodes and \
             move the tables with ALTER TABLE … SET SCHEMA; then, or if none did, give the account \
             that `search_path` with ALTER ROLE and restart the pooler; if they came from both, first \
             raise one above the other",
        ),
        ..FaultKind::Setting.seen(format!(
            "a pooler drops `options`, so release 0.1.0 would use {found}.{table}, while the URL's \
             `search_path` finds {meant}"
        ))
    })
}

pub(super) const UNUSABLE_SCHEMAS: &str = "SELECT nspname, current_setting('search_path') \
    FROM pg_namespace WHERE NOT has_schema_privilege(oid, 'USAGE')";

/// Takes the reply to [`UNUSABLE_SCHEMAS`]. The server passes over such a schema without a word, so
/// two accounts with one path would each have a store.
pub(super) fn ensure_path_is_usable(reply: &Reply) -> Result<(), Fault> {
    let mut in_path =
        reply.rows.iter().filter(|row| schemas(row.text(1)).iter().any(|it| it == row.text(0)));
    let Some(row) = in_path.next() else { return Ok(()) };
    Err(Fault {
        repair: Some(
            "GRANT USAGE ON SCHEMA to the account, or take the schema out of `search_path`",
        ),
        ..FaultKind::Rights.seen(format!(
            "it may not use schema `{}`, where others would find the store",
            row.text(0)
        ))
    })
}

/// The schemas of this database's stores that the path does not find, and whether each is on it.
pub(super) const STORES_OFF_THE_PATH: &str = "SELECT relnamespace::regnamespace, \
    nspname = ANY (current_schemas(false)) FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace \
    WHERE relname = 'snowmint_records' AND NOT pg_table_is_visible(pg_class.oid)";
/// A path that is the same for all accounts, or has `$user`, is not there to give this one a store.
/// Nor need an account's own be, if the account may use the other store: it may have, until the
/// path was changed.
pub(super) const NOBODY_CHOSE_THE_PATH: &str = "current_user = session_user AND \
    (SELECT strpos(setting, '$user') > 0 OR CASE WHEN source IN ('user', 'database user') \
    THEN has_table_privilege(pg_class.oid, 'UPDATE') ELSE source NOT IN ('client', 'session') END \
    FROM pg_settings WHERE name = 'search_path')";

pub(super) const PATH_AND_SCHEMA: &str = "SELECT current_setting('search_path'), current_schema()";

/// Takes the reply to [`PATH_AND_SCHEMA`]. The server passes over a mistyped name without a word.
pub(super) fn is_first_schema_missing(reply: Reply) -> bool {
    let row = reply.into_row();
    schemas(row.text(0)).first().is_some_and(|first| first != "$user" && first != row.text(1))
}

/// Takes the reply to [`STORES_OFF_THE_PATH`], where nobody chose it. The schema was most
/// likely left off, or mistyped.
pub(super) fn ensure_no_other_store(reply: &Reply) -> Result<(), Fault> {
    let Some(row) = reply.rows.first() else { return Ok(()) };
    Err(Fault {
        repair: Some(
            "name the schema that is meant, that one or another, as `options=-csearch_path=NAME` \
             in the URL",
        ),
        ..FaultKind::Setting.seen(format!(
            "schema `{}` holds a store, and this URL would create a second beside it",
            row.text(0)
        ))
    })
}

/// The names in a `search_path`, which are in lower case unless they are in quotes.
fn schemas(path: &str) -> Vec<String> {
    let mut is_quoted = false;
    let names = path.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let plain = |name: &str| match name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => name.to_ascii_lowercase(),
    };
    names.map(str::trim_ascii).map(plain).collect()
}

/// With `E`, it means the same whatever `standard_conforming_strings` is.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

/// Splits at white space, unless a backslash comes before it.
fn words(options: &str) -> Vec<String> {
    let (mut words, mut word, mut characters) = (Vec::new(), String::new(), options.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            _ if character.is_ascii_whitespace() => words.push(mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}
