//! Spares a busy counter the check of the whole lineage, which costs a server half a request or more.
//!
//! For a moment after an add has passed that check, the next ones to that counter check only that
//! they run on the same server, and that the counter is not below the last sum. To pass that, a
//! restore would have to be of a backup taken after that sum, and be complete within the moment.
//! A server can crash and start again that fast, so a new connection ends the moment too.
//! The fence's record is checked by every add, and each dialect sends these in its cheapest way.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use crate::{lock::Mutex, store::Fence};

const MOMENT: Duration = Duration::from_millis(250);

/// What was seen by an add that checked the whole lineage.
#[derive(Clone, Copy)]
pub(in crate::store) struct Proof {
    /// When that add was sent, or earlier.
    pub checked: Instant,
    #[cfg_attr(not(any(feature = "mysql", feature = "postgres")), expect(dead_code))]
    pub server: i64,
    /// The highest sum since.
    pub sum: i64,
}

impl Proof {
    pub fn is_recent(&self) -> bool {
        self.checked.elapsed() < MOMENT
    }
}

/// An add to a counter that has a proof. The counter's name is of the keys' alphabet.
pub(in crate::store) struct RepeatedAdd<'a> {
    pub fence: &'a Fence,
    pub counter: &'a str,
    pub count: i64,
    /// The highest value to which `count` may be added.
    pub highest: i64,
    pub proof: Proof,
}

/// For each counter, a lineage and its proof.
#[derive(Default)]
pub(super) struct BusyCounters(Mutex<HashMap<String, (String, Proof)>>);

impl BusyCounters {
    pub fn proof(&self, lineage: &str, counter: &str) -> Option<Proof> {
        let all = self.0.lock();
        let (proven, proof) = all.get(counter)?;
        (proven == lineage && proof.is_recent()).then_some(*proof)
    }

    pub fn note_proof(&self, lineage: &str, counter: &str, proof: Proof) {
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|_, (_, proof)| proof.is_recent());
        }
        all.insert(counter.to_owned(), (lineage.to_owned(), proof));
    }

    /// Takes the outcome of an add that relied on a proof.
    pub fn note_sum(&self, counter: &str, sum: Option<i64>) {
        let mut all = self.0.lock();
        match (all.get_mut(counter), sum) {
            (Some((_, proof)), Some(sum)) => proof.sum = proof.sum.max(sum),
            _ => drop(all.remove(counter)),
        }
    }
}
