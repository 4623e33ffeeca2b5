//! What a serial namespace promises, and the pattern for a volume.

use std::str::FromStr;

use super::{Contract, Plan, grouped};
use crate::{
    Definition, Error, Kind, Result,
    codec::{
        pattern::{Pattern, Unit},
        quote,
    },
    error, refuse,
};

/// What a team asks of its serial numbers.
pub struct SerialNeeds {
    /// The most that one scope takes in one period.
    pub volume: u64,
    pub unit: Unit,
    pub has_scope: bool,
}

impl SerialNeeds {
    /// Ten times the volume fits, so that the default gap covers all that a period could lose.
    pub fn plan(&self) -> Result<Plan> {
        let Self { volume, unit, has_scope } = *self;
        let most = 10_u64.pow(unit.max_digits() as u32 - 1);
        if !(1..=most).contains(&volume) {
            refuse!(
                InvalidInput,
                "a plan cannot have {volume} serial numbers {}; give 1 to {most}",
                span(unit)
            );
        }
        let digits = (volume * 10 - 1).ilog10() + 1;
        let date = match unit {
            Unit::Never => "",
            Unit::Year => "{yyyy}-",
            Unit::Month => "{yyyy}{MM}-",
            Unit::Day => "{yyyy}{MM}{dd}-",
            Unit::Hour => "{yyyy}{MM}{dd}{HH}-",
        };
        let text = format!("{}{date}{{n:{digits}}}", if has_scope { "{scope}-" } else { "" });
        let definition = Definition::serial(&text).checked()?;
        let mut reasons = vec![
            format!(
                "{digits} digits hold {} numbers {}, for a need of {}. A number never gets wider.",
                grouped(definition.last_id().as_u64()),
                span(unit),
                grouped(volume)
            ),
            format!(
                "That leaves room for fail-overs, each of which skips {}.",
                grouped(definition.failover_gap().unwrap_or(0))
            ),
        ];
        if unit != Unit::Never {
            reasons.push("Its dates are in UTC, unless you add --zone.".to_owned());
        }
        let alternatives = [
            "With --step, nodes hold ranges: far faster, and able to ride out an outage, but with \
             more gaps and no order across nodes.",
            "A row in the application's own transaction is the better choice if there may be no gaps.",
        ];
        Ok(Plan {
            kind: Kind::Serial,
            layout: None,
            worker_count: 1,
            command: format!("snowmint create NAME --kind serial --pattern '{text}'"),
            reasons,
            alternatives: alternatives.map(str::to_owned).into(),
            contract: contract(&definition, &text.parse()?),
            definition,
        })
    }
}

pub(super) fn contract(definition: &Definition, pattern: &Pattern) -> Contract {
    let (unit, last) = (pattern.unit(), grouped(pattern.stride() - 1));
    let (workers, order, supply) = match definition.step_in_use() {
        Some(step) => (
            format!("None. Each node reserves ranges of {} numbers in each scope.", grouped(step)),
            "Within a process they rise; across nodes they interleave by range.",
            "While the store is out, a node goes on with what it holds, until the period ends.",
        ),
        None => (
            "None. Each request is a call to the store.".to_owned(),
            "A call that starts after another has returned gets a later number, on any node.",
            "Nothing is held in advance, so calls fail while the store is out.",
        ),
    };
    let (time, rollback, until, years) = match unit {
        Unit::Never => (
            "None. The number never starts again.".to_owned(),
            "No effect, since no number depends on a clock.",
            "for good",
            String::new(),
        ),
        _ => (
            format!(
                "The store's clock, in {}. The number starts again at 1 {}.",
                definition.zone().unwrap_or_default(),
                span(unit)
            ),
            "No text repeats. A scope's period never goes back, and a new one begins only if the \
             node's clock agrees with the store's within `max-skew`.",
            "until the next period",
            format!(", until the end of {}", pattern.end_year() - 1),
        ),
    };
    let scopes = if pattern.has_scope() { " in each of any number of scopes" } else { "" };
    Contract {
        time,
        workers,
        concurrency: format!(
            "Texts never repeat among nodes that share the store, but they can have gaps. {order}"
        ),
        exhaustion: format!("{supply} After number {last}, calls are refused {until}."),
        rollback: rollback.to_owned(),
        limits: format!("Any number of nodes, and {last} numbers {}{scopes}{years}.", span(unit)),
        max_nodes: None,
        max_rate: None,
        end_ms: None,
        years_left: None,
        last_id: definition.last_id(),
    }
}

fn span(unit: Unit) -> &'static str {
    match unit {
        Unit::Never => "in all",
        Unit::Year => "each year",
        Unit::Month => "each month",
        Unit::Day => "each day",
        Unit::Hour => "each hour",
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "hour" => Ok(Self::Hour),
            "day" => Ok(Self::Day),
            "month" => Ok(Self::Month),
            "year" => Ok(Self::Year),
            "ever" => Ok(Self::Never),
            _ => Err(error!(
                InvalidInput,
                "{} is not a period; choose hour, day, month, year or ever",
                quote(text)
            )),
        }
    }
}
