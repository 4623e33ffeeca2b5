//! Where a namespace's numbers come from, when another system has or had a hand in them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Part of a [`Definition`](crate::Definition), and stored as it is here. A place holds no host and
/// no login: each node brings its own, and must prove to mean the same place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Origin {
    /// The store alone.
    #[default]
    Own,
    /// The counter is a row of a table that another system also reserves from.
    SharedCounter { place: String },
    /// Another system's registry picks each worker. A node either keeps its own across restarts,
    /// or is given a new one each time.
    SharedWorkers { place: String, is_kept: bool },
    /// The store alone, since an import. A Snowflake may use only `workers`, both ends included.
    Imported { place: String, workers: Option<(u64, u64)> },
}

impl Origin {
    pub fn is_own(&self) -> bool {
        *self == Self::Own
    }

    pub fn place(&self) -> Option<&str> {
        match self {
            Self::Own => None,
            Self::SharedCounter { place }
            | Self::SharedWorkers { place, .. }
            | Self::Imported { place, .. } => Some(place),
        }
    }

    pub fn is_imported(&self) -> bool {
        matches!(self, Self::Imported { .. })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own => f.write_str("the store's own"),
            Self::SharedCounter { place } => write!(f, "a row of {place}"),
            Self::SharedWorkers { place, .. } => write!(f, "workers from {place}"),
            Self::Imported { place, workers: None } => write!(f, "imported from {place}"),
            Self::Imported { place, workers: Some((first, last)) } => {
                write!(f, "workers {first} to {last} imported from {place}")
            }
        }
    }
}
