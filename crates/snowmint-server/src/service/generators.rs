//! The generators that callers have drawn from, and which of them they have used lately.

use std::{
    collections::HashMap,
    mem,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use parking_lot::{Mutex, RwLock};
use snowmint::{
    __private::{GeneratorExt, SerialsExt},
    Generator, Serials,
};

/// What a namespace is drawn from.
#[derive(Clone)]
pub(super) enum Source {
    Ids(Generator),
    Serials(Serials),
}

impl Source {
    /// One whose namespace was deleted stays until the name's next namespace takes its place.
    fn is_current(&self) -> bool {
        !match self {
            Self::Ids(generator) => generator.is_deleted(),
            Self::Serials(serials) => serials.is_deleted(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Generators {
    /// Each with the last period in which it was drawn from.
    open: RwLock<HashMap<String, (Source, AtomicU64)>>,
    period: AtomicU64,
    /// The names that were drawn from in this period, and in the one before.
    used: Mutex<[Vec<String>; 2]>,
}

impl Generators {
    /// How often [`start_period`](Self::start_period) is to be called.
    pub const PERIOD: Duration = Duration::from_secs(60);

    pub fn get(&self, name: &str) -> Option<Generator> {
        match self.open.read().get(name).filter(|it| it.0.is_current())? {
            (Source::Ids(generator), _) => Some(generator.clone()),
            (Source::Serials(_), _) => None,
        }
    }

    /// A namespace that this node was never asked to draw from is not known to be one.
    pub fn is_serial(&self, name: &str) -> bool {
        matches!(self.open.read().get(name), Some((it @ Source::Serials(_), _)) if it.is_current())
    }

    /// It counts as a use.
    pub(super) fn for_draw(&self, name: &str) -> Option<Source> {
        let (open, period) = (self.open.read(), self.period.load(Relaxed));
        let (source, used_in) = open.get(name).filter(|it| it.0.is_current())?;
        if used_in.load(Relaxed) != period {
            used_in.store(period, Relaxed);
            self.note_use(name);
        }
        Some(source.clone())
    }

    pub(super) fn add(&self, name: &str, source: Source) {
        let period = self.period.load(Relaxed).into();
        if self.open.write().insert(name.to_owned(), (source, period)).is_none() {
            self.note_use(name);
        }
    }

    #[cold]
    fn note_use(&self, name: &str) {
        self.used.lock()[0].push(name.to_owned());
    }

    /// Those that were drawn from in the last period or two. A name may come twice.
    pub(super) fn busy(&self) -> Vec<String> {
        self.used.lock().concat()
    }

    pub fn start_period(&self) {
        let [current, last] = &mut *self.used.lock();
        *last = mem::take(current);
        self.period.fetch_add(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use snowmint::Mint;

    use super::*;

    #[test]
    fn a_namespace_is_idle_after_a_whole_period_without_a_draw() {
        let generator = Mint::open("memory:").unwrap().generator("default").unwrap();
        let generators = Generators::default();
        for name in ["drawn", "only-read"] {
            generators.add(name, Source::Ids(generator.clone()));
        }
        generators.start_period();
        assert_eq!(generators.busy(), ["drawn", "only-read"]);
        for _ in 0..3 {
            generators.for_draw("drawn").unwrap();
            generators.get("only-read").unwrap();
        }
        generators.start_period();
        assert_eq!(generators.busy(), ["drawn"]);
    }
}
