//! A running process. Dropping it is `kill -9`.

use std::sync::Arc;

use parking_lot::Mutex;
use snowmint::{__private::MintExt, EventKind, Generator, Id, Mint, NamespaceHealth, Result};

use super::{Audit, Link, Machine, Violation, Weather};

/// Its drawing methods panic on an ID that is a duplicate, or that the store had not confirmed.
pub struct Node {
    pub mint: Mint,
    pub machine: Arc<Machine>,
    pub link: Arc<Link>,
    audit: Arc<Mutex<Audit>>,
}

impl Node {
    pub(super) fn new(
        mint: Mint,
        machine: Arc<Machine>,
        link: Arc<Link>,
        audit: Arc<Mutex<Audit>>,
    ) -> Self {
        Self { mint, machine, link, audit }
    }

    /// The generator, with the ticker caught up.
    pub async fn generator(&self, name: &str) -> Result<Generator> {
        self.mint.tick();
        self.mint.generator_async(name).await
    }

    /// One ID, waiting up to `max-wait`.
    pub async fn draw(&self, name: &str) -> Result<Id> {
        let generator = self.generator(name).await?;
        generator.next_id_async().await.inspect(|&id| self.vouch(&generator, &[id]))
    }

    /// One ID, without waiting once the generator has started.
    pub async fn try_draw(&self, name: &str) -> Result<Id> {
        let generator = self.generator(name).await?;
        generator.try_next_id().inspect(|&id| self.vouch(&generator, &[id]))
    }

    pub async fn fill(&self, name: &str, count: usize) -> Result<Vec<Id>> {
        let (generator, mut ids) = (self.generator(name).await?, vec![Id::default(); count]);
        generator.fill_async(&mut ids).await?;
        self.vouch(&generator, &ids);
        Ok(ids)
    }

    /// Enters IDs in the audit, and panics if they fail it.
    pub fn vouch(&self, generator: &Generator, ids: &[Id]) {
        assert_eq!(self.audit(generator, ids).first(), None);
    }

    /// Enters IDs in the audit.
    pub fn audit(&self, generator: &Generator, ids: &[Id]) -> Vec<Violation> {
        self.audit.lock().check(&self.link, generator, ids)
    }

    pub fn health(&self, name: &str) -> NamespaceHealth {
        let mut namespaces = self.mint.snapshot().namespaces.into_iter();
        namespaces.find(|health| health.name == name).expect("the generator has started")
    }

    /// The latest events, each with its size in milliseconds.
    pub fn events(&self) -> Vec<(EventKind, Option<i64>)> {
        self.mint.snapshot().events.iter().map(|event| (event.kind, event.size_ms)).collect()
    }

    pub fn count_of(&self, kind: EventKind) -> u64 {
        self.mint.snapshot().event_counts.get(&kind).copied().unwrap_or(0)
    }

    /// A clean stop.
    pub async fn stop(self) {
        self.mint.close_async().await.expect("the slots are released");
    }

    /// `kill -9`.
    pub fn crash(self) {}
}

impl Drop for Node {
    fn drop(&mut self) {
        self.link.set_weather(Weather::Dead);
    }
}
