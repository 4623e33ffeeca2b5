//! What all nodes last told the store. The server sends it as JSON, and these comments describe it.

use serde::Serialize;

use crate::Event;

/// Every node that has sent a heartbeat in the last ten minutes, and has not stopped cleanly.
#[derive(Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
pub struct Fleet {
    /// The store's clock, in Unix milliseconds.
    pub now_ms: i64,
    /// By label.
    pub nodes: Vec<FleetNode>,
}

/// One node's last heartbeat.
#[derive(Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
pub struct FleetNode {
    /// It is new with each process.
    pub id: String,
    /// Its host, process and start.
    pub label: String,
    /// When it was written, by the store's clock, in Unix milliseconds.
    pub seen_ms: i64,
    /// False after ten seconds of silence.
    pub is_live: bool,
    /// Whether `namespaces` has all that it drew from since the heartbeat before. Null for 0.1.0.
    pub is_complete: Option<bool>,
    /// Its first 64 namespaces, and the 96 that it drew from last.
    pub namespaces: Vec<FleetFigures>,
    /// Its latest events, the oldest first.
    pub events: Vec<Event>,
}

/// One namespace in one heartbeat.
#[derive(Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
pub struct FleetFigures {
    /// Its name.
    pub name: String,
    /// How many IDs the node has used up since it started, in decimal. Null for 0.1.0.
    pub issued: Option<String>,
    /// Segment: how many IDs its ranges hold, in decimal.
    pub ids_in_hand: Option<String>,
    /// Snowflake: for how long its grants last.
    pub time_in_hand_ms: Option<i64>,
}
