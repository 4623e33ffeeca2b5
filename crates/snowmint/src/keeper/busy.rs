//! Which namespaces a heartbeat tells of, besides the node's first: those drawn from last.

use std::sync::Arc;

use crate::issuer::Issuer;

/// With the first 64 and the longest names, a heartbeat still fits what a server takes.
const MOST: usize = 96;

/// The most recently drawn from come first.
#[derive(Default)]
pub(super) struct Busy(Vec<Arc<Issuer>>);

impl Busy {
    /// Takes in those that were drawn from since the last beat. Returns whether all had room.
    ///
    /// One that stays busy keeps its place, since a rate needs it in two beats running.
    pub fn update(&mut self, drawn: Vec<Arc<Issuer>>) -> bool {
        let is_in =
            |list: &[Arc<Issuer>], it: &Arc<Issuer>| list.iter().any(|x| Arc::ptr_eq(x, it));
        let (mut busy, idle): (Vec<_>, Vec<_>) = self.0.drain(..).partition(|it| is_in(&drawn, it));
        let new: Vec<_> = drawn.iter().filter(|it| !is_in(&busy, it)).take(MOST).cloned().collect();
        busy.extend(new.into_iter().chain(idle));
        busy.truncate(MOST);
        self.0 = busy;
        drawn.len() <= MOST
    }

    pub fn issuers(&self) -> &[Arc<Issuer>] {
        &self.0
    }
}
