//! The grant rules: which ticks of which workers a node may use.
//!
//! Invariant: in every grant, `start <= drawn_until <= until`. Only the store's confirmation raises
//! `until`, and a tick is drawn only from `drawn_until..until`, which moves `drawn_until` past it.
//! So no tick of a worker is drawn twice, and none before the store has recorded it as taken.

use super::{SlotRequest, Vacancy};

/// The ticks `[start, until)` of one worker. It is empty until the store confirms the claim.
#[derive(Clone, Debug)]
pub struct Grant {
    pub worker: u64,
    /// A random number written with the slot. After a lost reply, it shows whose write landed.
    pub token: u128,
    /// The slot's version as last known, or `None` for a slot that was never written.
    pub version: Option<i64>,
    /// Whether the node asked for this very worker.
    pub is_pinned: bool,
    pub(super) start: u64,
    pub(super) until: u64,
    /// Just past the highest tick drawn, and never below `start`.
    drawn_until: u64,
    pub(super) role: Role,
    /// The store may have lost the last write, so the slot is due to be written again now.
    pub(super) needs_rewrite: bool,
    /// It starts ahead of the node's ID time, where the slot's last holder had reserved to.
    pub(super) has_inherited_lead: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Drawn from, and extended.
    Held,
    /// Being claimed for a rebind. It replaces the others once it is confirmed.
    Spare,
    /// Another node has the slot, or the store has lost it. What was granted is still ours, and no
    /// more will be.
    Lost,
    /// Closed to draws, and waiting to be released.
    Leaving,
}

impl Grant {
    pub(super) fn unconfirmed(
        request: &SlotRequest,
        vacancy: Vacancy,
        floor: u64,
        token: u128,
    ) -> Self {
        let start = vacancy.until.max(floor);
        Self {
            worker: vacancy.worker,
            token,
            version: vacancy.version,
            is_pinned: request.pool.is_pinned(),
            start,
            until: start,
            drawn_until: start,
            role: if request.is_for_rebind { Role::Spare } else { Role::Held },
            needs_rewrite: false,
            has_inherited_lead: vacancy.until > request.tick,
        }
    }

    /// The store has durably set the slot to end at `until`.
    pub(super) fn confirm(&mut self, version: i64, until: u64) {
        (self.version, self.until, self.needs_rewrite) = (Some(version), until, false);
        debug_assert!((self.start..=self.until).contains(&self.drawn_until), "{self:?}");
    }

    /// What the slot's `until` is lowered to on release, so that its next holder can use the ticks
    /// that this one did not.
    pub fn release_point(&self) -> u64 {
        self.drawn_until
    }

    /// Where the store has confirmed that the grant ends, if it has.
    pub fn confirmed_until(&self) -> Option<u64> {
        self.is_confirmed().then_some(self.until)
    }

    pub(super) fn is_confirmed(&self) -> bool {
        self.until > self.start
    }

    /// Uses up `tick`, and the ticks before it.
    pub(super) fn draw(&mut self, tick: u64) {
        debug_assert!((self.drawn_until..self.until).contains(&tick), "{tick} from {self:?}");
        self.drawn_until = tick + 1;
    }

    /// The first tick from `tick` on that may be drawn.
    fn first_from(&self, tick: u64) -> Option<u64> {
        let first = tick.max(self.drawn_until);
        (matches!(self.role, Role::Held | Role::Lost) && first < self.until).then_some(first)
    }
}

/// Every grant that a node has in one namespace.
#[derive(Debug, Default)]
pub(super) struct Grants(Vec<Grant>);

impl Grants {
    pub fn add(&mut self, grant: Grant) {
        self.0.push(grant);
    }

    pub fn remove(&mut self, token: u128) {
        self.0.retain(|grant| grant.token != token);
    }

    pub fn by_token(&mut self, token: u128) -> Option<&mut Grant> {
        self.0.iter_mut().find(|grant| grant.token == token)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Grant> {
        self.0.iter().filter(move |grant| grant.role == role)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Grant> {
        self.0.iter_mut()
    }

    /// The slots that the store has, or may have, under this node's name.
    pub fn workers_in_store(&self) -> Vec<u64> {
        self.0.iter().filter(|grant| grant.role != Role::Lost).map(|grant| grant.worker).collect()
    }

    /// The first tick from `tick` on that any grant covers.
    pub fn first_from(&self, tick: u64) -> Option<u64> {
        self.0.iter().filter_map(|grant| grant.first_from(tick)).min()
    }

    /// Just past the last tick that any grant covers.
    pub fn reach(&self) -> u64 {
        let usable = self.0.iter().filter(|grant| grant.first_from(0).is_some());
        usable.map(|grant| grant.until).max().unwrap_or(0)
    }

    /// The grant of the lowest worker from `lowest` on in which `tick` may be drawn.
    pub fn covering(&mut self, tick: u64, lowest: u64) -> Option<&mut Grant> {
        let covering = self.0.iter_mut().filter(|grant| grant.first_from(tick) == Some(tick));
        covering.filter(|grant| grant.worker >= lowest).min_by_key(|grant| grant.worker)
    }

    /// Uses up `tick` in that grant, and returns its worker.
    pub fn draw(&mut self, tick: u64, lowest: u64) -> Option<u64> {
        let grant = self.covering(tick, lowest)?;
        grant.draw(tick);
        Some(grant.worker)
    }

    /// Forgets lost grants that end at or before `tick`.
    pub fn forget_lost_before(&mut self, tick: u64) {
        self.0.retain(|grant| grant.role != Role::Lost || grant.until > tick);
    }

    /// Makes every grant lost, and drops what it has left from tick `end` on, which may be granted
    /// again. One that is not being drawn from is forgotten.
    pub fn detach_all(&mut self, end: u64) {
        self.0
            .retain(|grant| matches!(grant.role, Role::Held | Role::Lost) && grant.is_confirmed());
        for grant in &mut self.0 {
            (grant.role, grant.until) = (Role::Lost, grant.until.min(end).max(grant.drawn_until));
        }
    }

    /// Closes every grant to draws. Lost ones are forgotten: they are not ours to release.
    pub fn leave_all(&mut self) {
        self.forget_lost_before(u64::MAX);
        self.0.iter_mut().for_each(|grant| grant.role = Role::Leaving);
    }
}
