//! The production window under loom, which tries every interleaving and every stale read.
//!
//! Its single-threaded tests are here too: `window.rs` is compiled into this file with loom's
//! atomics, which work only inside a model.

#[allow(dead_code, reason = "the library uses the rest of it")]
#[path = "../src/issuer/window.rs"]
mod window;

use std::collections::BTreeSet;

use loom::{
    sync::{Arc, Mutex, atomic::AtomicU64},
    thread,
};
use snowmint_core::{Layout, rules::Run};
use window::{MAX_LEN, Opened, Window, next_len};

/// A window and its lock, used as the library uses them.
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

/// Races two callers with a hand-over from `first` to `second`, or else to what is unused.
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

/// Runs `test` on a window that is open on five IDs from 100. It is not the first window, so that
/// tickets do not happen to equal positions in the run.
fn with_five_ids(stride: u64, test: fn(&Window, Opened)) {
    loom::model(move || {
        let window = Window::new(stride);
        window.close(window.open(Run { first: 0, len: 7 }));
        test(&window, window.open(Run { first: 100, len: 5 }));
    });
}

#[test]
fn window_gives_each_id_in_order_and_then_refuses() {
    with_five_ids(10, |window, opened| {
        assert_eq!((window.stride(), opened.len()), (10, 5));
        let drawn: Vec<_> = (0..7).map_while(|_| window.draw().ok()).collect();
        assert_eq!(drawn, [100, 110, 120, 130, 140]);
        assert_eq!(window.close(opened).len, 0);
    });
}

#[test]
fn closing_returns_what_was_not_drawn_and_ends_all_draws() {
    with_five_ids(10, |window, opened| {
        assert_eq!([window.draw().ok(), window.draw().ok()], [Some(100), Some(110)]);
        assert_eq!(window.close(opened), Run { first: 120, len: 3 });
        assert_eq!((window.draw_picked(|_| Some(0)), window.draw().ok()), (None, None));
    });
}

#[test]
fn named_id_is_drawn_only_if_it_is_left_and_skips_those_before_it() {
    with_five_ids(1, |window, _| {
        let drawn = [99, 105, 102, 102, 101].map(|id| window.draw_at(id));
        assert_eq!(drawn, [None, None, Some(102), None, None]);
        assert_eq!(window.draw().ok(), Some(103));
    });
}

#[test]
fn picked_id_is_drawn_only_if_it_is_left_and_skips_those_before_it() {
    with_five_ids(10, |window, _| {
        let pick = |expected: Run, skipped| {
            window.draw_picked(|left| {
                assert_eq!(left, expected);
                skipped
            })
        };
        let (all, rest) = (Run { first: 100, len: 5 }, Run { first: 130, len: 2 });
        assert_eq!([pick(all, None), pick(all, Some(5))], [None, None]);
        assert_eq!([pick(all, Some(2)), pick(rest, Some(1))], [Some(120), Some(140)]);
        assert_eq!(window.draw_picked(|_| panic!("nothing is left to pick from")), None);
    });
}

#[test]
fn refused_ticket_is_redeemed_only_by_a_window_that_it_lies_in() {
    with_five_ids(10, |window, opened| {
        // Only a race refuses a ticket of the open window. A second, closed one yields any ticket.
        let closed = Window::new(10);
        let tickets = (0..14).map(|_| closed.draw().unwrap_err());
        let redeemed: Vec<_> = tickets.map(|ticket| window.redeem(&opened, ticket)).collect();
        assert_eq!(redeemed[7..12], [100, 110, 120, 130, 140].map(Some));
        assert_eq!(redeemed.iter().flatten().count(), 5);
    });
}

#[test]
fn next_window_is_twice_what_was_used_within_its_limits() {
    assert_eq!([0, 3000, MAX_LEN].map(next_len), [1024, 6000, 1_048_576]);
}
