//! The report on all nodes, which costs the same however many namespaces there are.

use snowmint_core::Result;

use super::Mint;
use crate::{
    fleet::{Fleet, FleetFigures, FleetNode},
    ledger::{Stored, records::InHand},
};

impl Mint {
    pub(crate) async fn fleet(&self) -> Result<Fleet> {
        let (now_ms, recent) = self.run(|it| async move { it.ledger.nodes.recent().await }).await?;
        let figures = |(name, InHand { ms, ids, issued })| FleetFigures {
            name,
            issued: issued.map(|count| count.to_string()),
            ids_in_hand: ids.map(|count| count.to_string()),
            time_in_hand_ms: ms,
        };
        let mut nodes = Vec::new();
        for (id, Stored { written_ms, value, .. }, is_live) in recent {
            // `check` proves its right to write with a heartbeat of nobody's.
            if !value.label.is_empty() {
                nodes.push(FleetNode {
                    id,
                    label: value.label,
                    seen_ms: written_ms,
                    is_live,
                    is_complete: value.is_complete,
                    namespaces: value.in_hand.into_iter().map(figures).collect(),
                    events: value.events.into_iter().flat_map(serde_json::from_value).collect(),
                });
            }
        }
        nodes.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(Fleet { now_ms, nodes })
    }
}
