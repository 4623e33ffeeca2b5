//! A forked child holds a copy of its parent's grants, and must neither use nor release them.

#![cfg(all(unix, feature = "sqlite"))]

use std::panic::{AssertUnwindSafe, catch_unwind};

use snowmint::{Definition, ErrorKind, Id, Mint, Shards};

/// Runs `child` in a forked process, and returns whether it ended without a panic.
#[allow(unsafe_code)]
fn passes_in_a_child(child: impl FnOnce()) -> bool {
    let mut status = -1;
    // SAFETY: the fork is what is tested. This is the only test in its process, the child leaves
    // through `_exit`, and `status` outlives the call that writes it.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(catch_unwind(AssertUnwindSafe(child)).is_err().into()),
            pid => libc::waitpid(pid, &mut status, 0),
        };
    }
    status == 0
}

#[test]
fn child_is_refused_and_its_exit_leaves_the_parents_grant_alone() {
    let folder = tempfile::tempdir().unwrap();
    let mint = Mint::open(&format!("sqlite://{}/ids.db", folder.path().display())).unwrap();
    mint.create("orders", Definition::segment()).unwrap();
    let (events, orders) = (mint.generator("default").unwrap(), mint.generator("orders").unwrap());
    let before = events.next_id().unwrap();
    let mut local = orders.local();
    // The second block is larger than one ID, so the child inherits part of it.
    assert_eq!([local.next_id(), local.next_id()].map(|id| id.unwrap().as_u64()), [1, 2]);
    let routed = orders.routed(Shards::new(2, "0").unwrap()).unwrap();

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
        Mint::open("memory:").unwrap().generator("default").unwrap().next_id().unwrap();
    }));

    let (mint, events, _, mut local, _) = inherited.unwrap();
    assert!(mint.status("default").unwrap().slots[0].holder.is_some());
    assert!(events.next_id().unwrap() > before);
    assert_eq!(local.next_id().unwrap().as_u64(), 3);
}
