//! The server's settings that each request makes for itself.
//!
//! A pooler may drop the start-up `options`, and keeps nothing for a session. The statements of one
//! request are one transaction, and these settings end with it.

use super::Postgres;
use crate::store::{
    Fault, FaultKind,
    sql::{Dialect, Reply},
};

/// Well within the default `store-timeout`, and above the wait for a row that many nodes add to.
const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = 500; ";

/// Those of `options` that decide which tables are meant, and how a change waits.
#[derive(Default)]
pub(super) struct Settings {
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

    /// The statements that make them, each with its semicolon.
    pub fn statements(&self) -> String {
        let all = [
            ("role", &self.role),
            ("search_path", &self.search_path),
            ("synchronous_commit", &self.synchronous_commit),
            ("lock_timeout", &self.lock_timeout),
        ];
        let given = all.into_iter().filter_map(|(name, value)| {
            let value = Postgres::text_from_hex(&hex::encode(value.as_ref()?));
            Some(format!("set_config('{name}', {value}, true)"))
        });
        match &*given.collect::<Vec<_>>() {
            [] => LOCK_TIMEOUT.to_owned(),
            given => format!("{LOCK_TIMEOUT}SELECT {}; ", given.join(", ")),
        }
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
             move the tables with ALTER TABLE … SET SCHEMA; if none did, give the account that \
             `search_path` with ALTER ROLE; if they came from both, first raise one above the other",
        ),
        ..FaultKind::Setting.seen(format!(
            "a pooler drops `options`, so release 0.1.0 would use {found}.{table}, while the URL's \
             `search_path` finds {meant}"
        ))
    })
}

/// Splits at white space, unless a backslash comes before it.
fn words(options: &str) -> Vec<String> {
    let (mut words, mut word, mut characters) = (Vec::new(), String::new(), options.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            _ if character.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}
