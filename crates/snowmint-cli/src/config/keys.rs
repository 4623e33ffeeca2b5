//! The one list of keys from which flags, variables and the file's keys all come.

use clap::{Arg, ArgAction, ArgMatches, Command};
use snowmint::{__private::SettingsExt, Settings};

use super::{Value, Values};

pub const CONFIG: &str = "config";
pub const DATACENTER: &str = "datacenter";
pub const LEAF: &str = "leaf";
pub const LOG_FORMAT: &str = "log-format";
pub const LOG_LEVEL: &str = "log-level";
pub const SEGMENT_TABLE: &str = "segment-table";
pub const STORE: &str = "store";
pub const WORKER: &str = "worker";
pub const WORKER_SOURCE: &str = "worker-source";

/// A setting: the flag `--NAME`, the variable `SNOWMINT_NAME` and the TOML key `NAME`.
#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    /// What the help calls the value. `None` makes a switch, whose bare flag means `true`.
    pub value_name: Option<&'static str>,
    /// The default, in words for the help.
    pub default: &'static str,
    pub help: &'static str,
}

const COMMON: &[Key] = &[
    Key {
        name: STORE,
        value_name: Some("URL"),
        default: "SQLite in ~/.local/state/snowmint",
        help: "sqlite://PATH, postgres://…, mysql://…, zk://HOSTS/ROOT, https://TOKEN@HOSTS or memory:",
    },
    Key {
        name: CONFIG,
        value_name: Some("FILE"),
        default: "none",
        help: "A TOML file of settings; --help lists them all",
    },
    Key {
        name: LEAF,
        value_name: Some("FILE"),
        default: "none",
        help: "A leaf.properties, whose table and tree to share with Leaf",
    },
    Key {
        name: LOG_LEVEL,
        value_name: Some("LEVEL"),
        default: "info",
        help: "What to log on standard error: off, error, warn, info or debug",
    },
];

const fn key(
    name: &'static str,
    value: &'static str,
    default: &'static str,
    help: &'static str,
) -> Key {
    Key { name, value_name: if value.is_empty() { None } else { Some(value) }, default, help }
}

#[rustfmt::skip]
const SERVE: &[Key] = &[
    key("listen", "ADDR", "127.0.0.1:7669; with --leaf, 0.0.0.0:8080", "Where to serve HTTP and gRPC; port 0 picks a free one"),
    key("resp-listen", "ADDR", "off", "Where to serve the Redis protocol"),
    key("tokens", "FILE", "none", "A TOML file of the tokens that callers must show"),
    key("allow-anonymous", "", "off", "Listen beyond loopback without tokens"),
    key("tls-cert", "FILE", "none", "A certificate chain in PEM, to speak TLS on every port"),
    key("tls-key", "FILE", "none", "Its private key, in PEM"),
    key("max-connections", "N", "16384", "The most connections that are open at once"),
    key("client-timeout", "DURATION", "10s", "How long a client may take over a request or reply"),
    key("idle-timeout", "DURATION", "15m", "How long a connection may stay idle"),
    key("drain-delay", "DURATION", "5s, or 0 on loopback", "How long to serve on after SIGTERM"),
    key("threads", "N", "one for each core", "How many threads serve connections"),
    key(LOG_FORMAT, "FORM", "text", "text or json"),
];

/// The keys that are flags of one command alone, by its name. One file may serve every command, so
/// each command accepts them there and as variables.
const OF_ONE_COMMAND: &[(&str, &[Key])] = &[("serve", SERVE)];

fn of_library() -> impl Iterator<Item = Key> {
    Settings::table().iter().map(|setting| Key {
        name: setting.key,
        value_name: Some("VALUE"),
        default: setting.default,
        help: setting.help.trim_end_matches('.'),
    })
}

pub fn all() -> impl Iterator<Item = Key> {
    let of_commands = OF_ONE_COMMAND.iter().flat_map(|(_, keys)| *keys);
    COMMON.iter().chain(of_commands).copied().chain(of_library())
}

impl Key {
    pub(super) fn variable(&self) -> String {
        format!("SNOWMINT_{}", self.name.to_ascii_uppercase().replace('-', "_"))
    }

    /// Variables are not read through clap, whose help would show their values.
    fn described(&self) -> String {
        format!("{} [default: {}] [env: {}]", self.help, self.default, self.variable())
    }

    fn flag(&self) -> Arg {
        let flag = Arg::new(self.name).long(self.name).help(self.described());
        match self.value_name {
            Some(value_name) => flag.value_name(value_name).allow_negative_numbers(true),
            None => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        }
    }
}

pub fn add_flags(command: Command) -> Command {
    let common = COMMON.iter().map(Key::flag);
    let tuning =
        of_library().map(|key| key.flag().hide_short_help(true).long_help(key.described()));
    let global = common.chain(tuning).map(|flag| flag.global(true).help_heading("Settings"));
    OF_ONE_COMMAND.iter().fold(command.args(global), |command, (name, keys)| {
        command.mut_subcommand(name, |own| own.args(keys.iter().map(Key::flag)))
    })
}

pub(super) fn read_flags(matches: &ArgMatches) -> Values {
    let matches = matches.subcommand().map_or(matches, |(_, own)| own);
    let read = |key: Key| {
        let text = matches.try_get_one::<String>(key.name).ok()??.clone();
        Some((key.name, Value { text, origin: format!("--{}", key.name) }))
    };
    all().filter_map(read).collect()
}

/// Advice for a misspelt name: the nearest of `known`, or else where to find them all.
pub(super) fn suggest(misspelt: &str, known: impl Iterator<Item = String>) -> String {
    nearest(misspelt, known).unwrap_or_else(|| "`snowmint --help` lists the settings".to_owned())
}

pub fn nearest(misspelt: &str, known: impl Iterator<Item = String>) -> Option<String> {
    let scored = known.map(|name| (strsim::damerau_levenshtein(misspelt, &name), name));
    scored
        .min()
        .filter(|(distance, _)| *distance <= 3)
        .map(|(_, name)| format!("did you mean {name}?"))
}
