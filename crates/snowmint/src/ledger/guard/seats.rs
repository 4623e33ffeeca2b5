//! A token's `max-slots`, kept by all servers together.
//!
//! The token has that many seats in the store, and each slot that it holds needs one. A seat is
//! taken by compare-and-set before the slot is written, so servers that race cannot pass the limit.
//! It is never given back: it is free once its node is dead or its claim is over.

use serde::{Deserialize, Serialize};
use snowmint_core::{Result, refuse};

use super::Visit;
use crate::ledger::{line::Stored, records::Slot};

const PAGE: u64 = 64;

/// Under `seats/GUEST/NUMBER`.
#[derive(Serialize, Deserialize)]
pub(super) struct Seat {
    /// The slot's key.
    pub slot: String,
    /// The slot's version when the seat was taken. While it has it, the write may yet land.
    pub from_version: Option<i64>,
    pub node: String,
    /// The holder's token.
    pub claim: String,
}

impl Seat {
    fn is_for_same_claim(&self, other: &Self) -> bool {
        (&self.slot, &self.node, &self.claim) == (&other.slot, &other.node, &other.claim)
    }

    fn is_still_needed(&self, slot: Option<&Stored<Slot>>) -> bool {
        let holder = slot.and_then(|slot| slot.value.holder.as_ref());
        slot.map(|slot| slot.version) == self.from_version
            || holder.is_some_and(|holder| holder.token == self.claim)
    }
}

impl Visit<'_> {
    /// The number of the claim's seat, which is `last` unless that was given to another.
    pub(super) async fn take_seat(
        &self,
        wanted: &Seat,
        last: Option<u64>,
        limit: u64,
    ) -> Result<u64> {
        if let Some(last) = last.filter(|&last| last < limit)
            && let Some(seat) = self.line.read_one::<Seat>(&self.seat_key(last)).await?
            && seat.value.is_for_same_claim(wanted)
        {
            return Ok(last);
        }
        for first in (0..limit).step_by(PAGE as usize) {
            let numbers = first..limit.min(first.saturating_add(PAGE));
            let keys: Vec<_> = numbers.clone().map(|number| self.seat_key(number)).collect();
            let seats = self.line.read::<Seat>(&keys).await?;
            let is_own = |seat: &Stored<Seat>| seat.value.is_for_same_claim(wanted);
            if let Some(own) = seats.iter().position(|seat| seat.as_ref().is_some_and(is_own)) {
                return Ok(first + own as u64);
            }
            let taken = self.taken(&seats).await?;
            for ((number, key), seat) in numbers.zip(&keys).zip(&seats) {
                let is_free = seat.as_ref().is_none_or(|seat| !taken.contains(&&seat.value.claim));
                let version = seat.as_ref().map(|seat| seat.version);
                if is_free && self.line.write(key, version, wanted).await?.is_some() {
                    return Ok(number);
                }
            }
        }
        refuse!(
            WorkerUnavailable,
            "token {:?} holds all of its {limit} slots (max-slots); stop one of its nodes, or raise \
             the limit",
            self.guest.name
        )
    }

    /// The claims that still need their seats.
    async fn taken<'s>(&self, seats: &'s [Option<Stored<Seat>>]) -> Result<Vec<&'s String>> {
        let seats: Vec<_> = seats.iter().flatten().map(|seat| &seat.value).collect();
        let keys: Vec<_> = seats.iter().map(|seat| seat.slot.clone()).collect();
        let slots = self.line.read::<Slot>(&keys).await?;
        let live = self.live(seats.iter().map(|seat| seat.node.as_str()).collect()).await?;
        let mut claims = Vec::new();
        for (seat, slot) in seats.into_iter().zip(slots) {
            if live.contains(&*seat.node) && seat.is_still_needed(slot.as_ref()) {
                claims.push(&seat.claim);
            }
        }
        Ok(claims)
    }

    fn seat_key(&self, number: u64) -> String {
        format!("seats/{}/{number}", self.guest.id)
    }
}
