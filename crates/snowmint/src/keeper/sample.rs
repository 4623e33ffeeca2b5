//! A few namespaces that stand for all of a node's, so that a probe costs the same for any number.
//!
//! Whether a node is ready depends only on whether some namespace fails, and whether some other can
//! issue IDs, now or in an outage. So the sample keeps a few of each sort.

use std::sync::Arc;

use snowmint_core::Error;

use super::directory::Directory;
use crate::{NamespaceHealth, issuer::Issuer, lock::Mutex};

const OF_EACH_SORT: usize = 16;
/// Up to this many namespaces are their own sample.
const FEW: usize = 4 * OF_EACH_SORT;
/// How many namespaces each update considers. More than that take turns.
const CONSIDERED: usize = 1000;

#[derive(Default)]
pub(super) struct Sample {
    /// The members, and the place in the directory at which the next update goes on.
    state: Mutex<(Vec<Arc<Issuer>>, usize)>,
}

enum Sort {
    Failing,
    HasIdsInHand,
    NeedsStore,
}

impl Sort {
    fn of(health: NamespaceHealth) -> Option<Self> {
        let has_ids = health.ids_in_hand > Some(0) || health.time_in_hand_ms > Some(0);
        (!health.is_retired).then_some(match health.problem {
            Some(_) => Self::Failing,
            None if has_ids => Self::HasIdsInHand,
            None => Self::NeedsStore,
        })
    }
}

impl Sample {
    /// The node's first namespaces, and the members.
    pub fn issuers(&self, directory: &Directory) -> Vec<Arc<Issuer>> {
        let members = self.state.lock().0.clone();
        let first = if members.is_empty() { FEW } else { OF_EACH_SORT };
        let mut issuers = directory.issuers_from(0, first);
        extend(&mut issuers, members);
        issuers
    }

    /// Sorts the members anew, and fills the places that are free.
    pub fn update(&self, directory: &Directory, outage: Option<&Error>) {
        if directory.issuer_count() <= FEW {
            return;
        }
        let (members, next) = self.state.lock().clone();
        let mut sorts: [Vec<_>; 3] = Default::default();
        for issuer in members.into_iter().chain(directory.issuers_from(next, CONSIDERED)) {
            if let Some(sort) = issuer.health(outage).and_then(Sort::of) {
                let alike = &mut sorts[sort as usize];
                extend(alike, (alike.len() < OF_EACH_SORT).then_some(issuer));
            }
        }
        *self.state.lock() = (sorts.concat(), (next + CONSIDERED) % directory.issuer_count());
    }
}

/// Adds those that are not there yet.
fn extend(issuers: &mut Vec<Arc<Issuer>>, more: impl IntoIterator<Item = Arc<Issuer>>) {
    for issuer in more {
        if !issuers.iter().any(|other| Arc::ptr_eq(other, &issuer)) {
            issuers.push(issuer);
        }
    }
}
