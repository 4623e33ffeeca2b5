//! A node's settings. One table gives each its builder method, its text form and its default.

mod idle;
mod resolve;
mod sources;
mod worker;

use std::{collections::BTreeMap, time::Duration};

use snowmint_core::{
    Result, error, refuse,
    rules::{OnExhaustion, OnRollback, SequenceStart},
    time::parse_duration,
};
use sources::Location;
pub use worker::Worker;
pub(crate) use worker::stable_hash;

/// One row of the table of settings.
#[derive(Clone, Copy, Debug)]
pub struct SettingInfo {
    /// As in a flag or a file, such as `max-lead`.
    pub key: &'static str,
    /// The default, in words.
    pub default: &'static str,
    /// One sentence on what it does.
    pub help: &'static str,
    /// Whether each namespace may have its own value.
    pub is_per_namespace: bool,
}

macro_rules! settings {
    ($(
        #[doc = $help:literal]
        $scope:ident $key:literal => $name:ident: $type:ty, $parse:expr,
            $(unset $unset:literal)? $(default $default:literal)?
            $(or $case:ident $other:literal $when:literal)?;
    )+ locations {$(
        #[doc = $place_help:literal]
        $place_scope:ident $place_key:literal => $place:ident;
    )+}) => {
        /// How a [`Mint`](crate::Mint) behaves. What is not set keeps its default.
        ///
        /// ```
        /// use snowmint::{Mint, Settings, Worker};
        ///
        /// let busy = Settings::new().worker_count(4);
        /// let settings = Settings::new().worker(Worker::Number(8)).for_namespace("events", busy);
        /// let mint = Mint::open_with("memory:", settings)?;
        /// # Ok::<(), snowmint::Error>(())
        /// ```
        #[derive(Clone, Debug, Default)]
        pub struct Settings {
            $($name: Option<$type>,)+
            $($place: Option<Location>,)+
            is_storeless: bool,
            must_exist: bool,
            namespaces: BTreeMap<String, Settings>,
        }

        /// Each default is read from the very text that the help shows, so the two cannot differ.
        mod default {
            use super::*;

            $(
                settings!(@default $name, $type, $parse $(, $default)?);
                settings!(@default $($case)?, $type, $parse $(, $other)?);
            )+
        }

        impl Settings {
            pub(crate) fn table() -> &'static [SettingInfo] {
                const { &[$(SettingInfo {
                key: $key,
                default: concat!($($unset)? $($default)? $(, "; ", $other, " ", $when)?),
                help: $help.trim_ascii(),
                is_per_namespace: settings!(@$scope),
            }),+, $(SettingInfo {
                key: $place_key,
                default: "none",
                help: $place_help.trim_ascii(),
                is_per_namespace: settings!(@$place_scope),
            }),+] }
            }

            $(
                #[doc = $place_help]
                #[doc = concat!("\n\nThe key is `", $place_key, "`, and the default none.")]
                #[must_use]
                pub fn $place(self, location: &str) -> Self {
                    Self { $place: Some(Location::new(location)), ..self }
                }
            )+

            $(
                #[doc = $help]
                #[doc = concat!("\n\nThe key is `", $key, "`, and the default ", $($unset)? $($default)? $(, "; ", $other, " ", $when)?, ".")]
                #[must_use]
                pub fn $name(self, value: $type) -> Self {
                    Self { $name: Some(value), ..self }
                }
            )+

            /// Sets one setting from text, as in `set("max-lead", "15m")`.
            pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
                let parsed = match key {
                    $($key => $parse(value).map(|value| self.$name = Some(value)),)+
                    $($place_key => Ok(self.$place = Some(Location::new(value))),)+
                    _ => refuse!(
                        InvalidInput,
                        "{key:?} is not a setting; choose among {}",
                        [$($key),+, $($place_key),+].join(", ")
                    ),
                };
                parsed.map_err(|cause| error!(InvalidInput, "{key}: {cause}"))
            }

            /// Takes what is not set here from `lower`, leaving the namespaces' own settings out.
            fn merged(&self, lower: &Self) -> Self {
                Self {
                    $($name: self.$name.or(lower.$name),)+
                    $($place: self.$place.clone().or_else(|| lower.$place.clone()),)+
                    is_storeless: self.is_storeless || lower.is_storeless,
                    must_exist: self.must_exist || lower.must_exist,
                    namespaces: BTreeMap::new(),
                }
            }

            /// The first setting given here that only a whole node can have.
            fn node_wide_key(&self) -> Option<&'static str> {
                let keys = [
                    $((self.$name.is_some() && !settings!(@$scope)).then_some($key),)+
                    $((self.$place.is_some() && !settings!(@$place_scope)).then_some($place_key),)+
                ];
                keys.into_iter().flatten().next()
            }
        }
    };
    (@default $name:ident, $type:ty, $parse:expr, $text:literal) => {
        pub fn $name() -> $type {
            $parse($text).expect("a default is a valid value")
        }
    };
    (@default $($name:ident)?, $type:ty, $parse:expr) => {};
    (@namespace) => { true };
    (@node) => { false };
}

settings! {
    /// Which worker to be: auto, a number, ordinal, hostname or ip.
    namespace "worker" => worker: Worker, str::parse, default "auto";
    /// The datacenter to take workers within, for layouts with that field.
    namespace "datacenter" => datacenter: u64, parse_number, unset "any";
    /// How many workers to hold at once, which multiplies a layout's IDs per tick.
    namespace "worker-count" => worker_count: u64, parse_number, default "1";
    /// How much time's worth of IDs to keep in hand against a store outage.
    namespace "reserve" => reserve: Duration, parse_duration, default "10m"
        or reserve_if_pinned "1m" "if pinned";
    /// What to do when a tick is full: borrow, wait, spin or error.
    namespace "on-exhaustion" => on_exhaustion: OnExhaustion, str::parse, default "borrow";
    /// How far load may move ID time ahead of the clock.
    namespace "max-borrow" => max_borrow: Duration, parse_duration, default "1s";
    /// The largest clock rollback that is absorbed with IDs still rising.
    namespace "max-lead" => max_lead: Duration, parse_duration, default "15m";
    /// What to do about a larger rollback: rebind, wait, reject or segment.
    namespace "on-rollback" => on_rollback: OnRollback, str::parse, default "rebind"
        or on_rollback_with_fallback "segment" "with a fallback";
    /// How far from the store's clock a node may start.
    node "max-skew" => max_skew: Duration, parse_duration, default "1m";
    /// The longest that a call for IDs blocks.
    namespace "max-wait" => max_wait: Duration, parse_duration, default "5s";
    /// The longest wait for opening the store, and for a namespace's first IDs; or forever.
    node "start-timeout" => start_timeout: Duration, parse_wait, default "30s";
    /// The longest wait for one store call.
    node "store-timeout" => store_timeout: Duration, parse_duration, default "1500ms";
    /// Where a tick's sequence starts: random, random:N, carry or zero.
    namespace "sequence-start" => sequence_start: SequenceStart, str::parse, default "random";
    /// How many Snowflake IDs to prepare ahead: off (0), on (65,536) or a number.
    namespace "cache" => cache: u64, parse_cache, default "off";
    /// The share of the cache, in percent, at which it is topped up.
    namespace "cache-refill" => cache_refill: u64, parse_percent, default "50%";
    /// How far from the clock a cached ID's time may be.
    namespace "cache-max-age" => cache_max_age: Duration, parse_duration, default "1s";
    locations {
        /// A table in Leaf's shape to take segments from: its URL, or its name in the store's database.
        node "segment-table" => segment_table;
        /// The URL of UidGenerator's table or Leaf's tree, to take Snowflake workers from.
        namespace "worker-source" => worker_source;
    }
}

impl Settings {
    /// Every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives one namespace settings of its own, which come before those set here for all.
    #[must_use]
    pub fn for_namespace(mut self, name: impl Into<String>, settings: Self) -> Self {
        let own = self.namespaces.entry(name.into()).or_default();
        *own = settings.merged(own);
        self
    }

    fn of_namespace(&self, name: &str) -> Self {
        self.namespaces.get(name).unwrap_or(self).merged(self)
    }
}

fn parse_number(text: &str) -> Result<u64> {
    let not_a_number = |_| error!(InvalidInput, "{text:?} is not a whole number from 0");
    text.trim().parse().map_err(not_a_number)
}

fn parse_wait(text: &str) -> Result<Duration> {
    if text.trim().eq_ignore_ascii_case("forever") {
        Ok(Duration::MAX)
    } else {
        parse_duration(text)
    }
}

fn parse_percent(text: &str) -> Result<u64> {
    parse_number(text.trim().trim_end_matches('%'))
}

fn parse_cache(text: &str) -> Result<u64> {
    match text.trim().to_ascii_lowercase().as_str() {
        "off" | "false" => Ok(0),
        "on" | "true" => Ok(65_536),
        number => parse_number(number)
            .map_err(|_| error!(InvalidInput, "{text:?} is not off, on or a number of IDs")),
    }
}
