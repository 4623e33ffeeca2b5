//! The production window under loom, which tries every interleaving and every stale read.

#[path = "../src/issuer/window.rs"]
mod window;

use std::collections::BTreeSet;

use loom::{
    sync::{Arc, Mutex, atomic::AtomicU64},
    thread,
};
use snowmint::Layout;
use snowmint_core::rules::Run;
use window::{Opened, Window, next_len};

/// A window and its lock, used as a source uses them.
struct Shared {
    window: Window,
    opened: Mutex<Option<Opened>>,
}

impl Shared {
    fn open_on(run: Run) -> Arc<Self> {
        let window = Window::new(1);
        let opened = Mutex::new(Some(window.open(run)));
        Arc::new(Self { window, opened })
    }

    fn draw(&self) -> Option<u64> {
        let ticket = match self.window.draw() {
            Ok(id) => return Some(id),
            Err(ticket) => ticket,
        };
        self.window.redeem(self.opened.lock().unwrap().as_ref()?, ticket)
    }

    fn draw_odd(&self) -> Option<u64> {
        self.window.draw_picked(|left| Some(1 - left.first % 2))
    }

    /// Closes the window, and opens one on what `next` makes of the unused IDs.
    fn hand_over(&self, next: impl FnOnce(Run) -> Option<Run>) {
        let mut opened = self.opened.lock().unwrap();
        let (len, unused) =
            (opened.as_ref().unwrap().len(), self.window.close(opened.take().unwrap()));
        assert!(unused.len <= len);
        *opened = next(unused).map(|run| self.window.open(run));
    }

    fn spell_out(&self, run: Run) -> impl Iterator<Item = u64> {
        (0..run.len).map(move |index| run.first + index * self.window.stride())
    }
}

/// The last IDs of a worker's tick, after which a sequence would carry into the worker's bits.
fn end_of_tick(tick: u64, worker: u64, len: u64) -> Run {
    assert!(len <= next_len(0));
    Run { first: Layout::standard().compose(tick, worker, 4096 - len).unwrap().as_u64(), len }
}

/// Races two callers with a hand-over from `first` to `second`, or with none to what is unused.
fn check(first: Run, second: Option<Run>, rival: fn(&Shared) -> Option<u64>) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let shared = Shared::open_on(first);
        let (one, other) = (shared.clone(), shared.clone());
        let callers = [
            thread::spawn(move || [one.draw(), one.draw()].into_iter().flatten().collect()),
            thread::spawn(move || Vec::from_iter(rival(&other))),
        ];
        let mut taken_back = Vec::new();
        shared.hand_over(|unused| second.inspect(|_| taken_back.push(unused)).or(Some(unused)));
        let drawn: [Vec<u64>; 2] = callers.map(|caller| caller.join().unwrap());
        shared.hand_over(|unused| {
            taken_back.push(unused);
            None
        });

        assert!(drawn[0].is_sorted(), "one caller's IDs fell: {drawn:?}");
        let runs = [first].into_iter().chain(second);
        let mut granted: BTreeSet<_> = runs.flat_map(|run| shared.spell_out(run)).collect();
        let unused = taken_back.iter().flat_map(|&run| shared.spell_out(run));
        for id in drawn.concat().into_iter().chain(unused) {
            assert!(
                granted.remove(&id),
                "{id} came twice or from nowhere: {drawn:?} {taken_back:?}"
            );
        }
    });
}

#[test]
fn hand_over_between_ticks_repeats_nothing_and_never_carries() {
    check(end_of_tick(7, 5, 2), Some(end_of_tick(8, 5, 2)), Shared::draw);
}

#[test]
fn position_in_one_grant_is_never_packed_with_the_next_grants_worker() {
    check(end_of_tick(7, 5, 1), Some(end_of_tick(7, 9, 3)), Shared::draw);
}

#[test]
fn ids_taken_back_and_offered_again_are_drawn_once() {
    check(end_of_tick(7, 5, 4), None, Shared::draw);
}

#[test]
fn routed_draw_never_collides_with_a_plain_one() {
    check(end_of_tick(7, 5, 2), Some(end_of_tick(8, 5, 4)), Shared::draw_odd);
}

#[test]
fn draw_of_a_named_id_never_collides_with_a_plain_one() {
    let (first, second) = (end_of_tick(7, 5, 2), Some(end_of_tick(8, 5, 2)));
    check(first, second, |shared| shared.window.draw_at(end_of_tick(7, 5, 1).first));
    check(first, second, |shared| shared.window.draw_at(end_of_tick(8, 5, 1).first));
}
