//! A forked child holds a copy of its parent's grants, and must neither use nor release them.

#![cfg(all(unix, feature = "sqlite"))]

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread::sleep,
    time::Duration,
};

use snowmint::{Definition, ErrorKind, Id, Mint, Settings, Shards};

const HUNG_AFTER_SECONDS: u32 = 120;

/// Runs `child` in a forked process, and returns whether it ended without a panic or a crash.
#[allow(unsafe_code)]
fn passes_in_a_child(child: impl FnOnce()) -> bool {
    let mut status = -1;
    // SAFETY: the fork is what is tested. This is the only test in its process, the child leaves
    // through `_exit`, and `status` outlives the call that writes it.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(HUNG_AFTER_SECONDS);
                libc::_exit(catch_unwind(AssertUnwindSafe(child)).is_err().into())
            }
            pid => libc::waitpid(pid, &mut status, 0),
        };
    }
    status == 0
}

/// Mints that have issued, and whose threads have had time to fall asleep.
fn sleeping_mints() -> [Mint; 16] {
    let mints = [(); 16].map(|()| Mint::open("memory:").unwrap());
    for mint in &mints {
        mint.generator("default").unwrap().next_id().unwrap();
    }
    sleep(Duration::from_millis(20));
    mints
}

#[test]
fn child_is_refused_can_open_its_own_and_leaves_the_parents_grant_alone() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}/ids.db", folder.path().display());
    let minute = Duration::from_secs(60);
    let mint =
        Mint::open_with(&url, Settings::new().store_timeout(minute).max_wait(minute)).unwrap();
    mint.create("orders", Definition::segment()).unwrap();
    let (events, orders) = (mint.generator("default").unwrap(), mint.generator("orders").unwrap());
    let before = events.next_id().unwrap();
    let mut local = orders.local();
    // The second block is larger than one ID, so the child inherits part of it.
    assert_eq!([local.next_id(), local.next_id()].map(|id| id.unwrap().as_u64()), [1, 2]);
    let routed = orders.routed(Shards::new(2, "0").unwrap()).unwrap();

    let _others = sleeping_mints();
    let mut inherited = Some((mint, events, orders, local, routed));
    assert!(passes_in_a_child(|| {
        let (mint, events, orders, mut local, routed) = inherited.take().unwrap();
        let refusals = [
            events.next_id().err(),
            orders.try_next_id().err(),
            pollster::block_on(orders.next_id_async()).err(),
            orders.fill(&mut [Id::default(); 2]).err(),
            local.next_id().err(),
            routed.next_id().err(),
            mint.generator("default").err(),
            mint.close().err(),
        ];
        assert!(refusals.iter().all(|e| e.as_ref().is_some_and(|e| e.kind() == ErrorKind::Forked)));
        drop((mint, events, orders, local, routed));
        // These threads are given the stacks of the parent's, which were asleep at the fork.
        (0..10).for_each(|_| drop(sleeping_mints()));
    }));

    let (mint, events, _, mut local, _) = inherited.unwrap();
    assert!(mint.status("default").unwrap().slots[0].holder.is_some());
    assert!(events.next_id().unwrap() > before);
    assert_eq!(local.next_id().unwrap().as_u64(), 3);
}
