//! Beside a generator that uses the low workers, and that the store knows nothing of.

use snowmint::{Layout, Mint};
use snowmint_rig::Server;

use crate::{Tests, named, peers::patient, support::User};

pub const TESTS: Tests = named![
    every_way_to_get_a_worker_keeps_to_the_range,
    single_use_workers_start_and_end_with_the_range,
    range_that_could_not_be_kept_is_refused,
];

fn worker_of(id: u64) -> u64 {
    "twitter".parse::<Layout>().unwrap().decode(id).worker()
}

fn every_way_to_get_a_worker_keeps_to_the_range(server: &Server) {
    let (user, store) = (User::without_time_outs(), server.fresh_url());
    let run = |line: &str| user.run(&format!("{line} --store {store}"));
    run("create events --layout twitter --worker-range 520-1023 --fallback")
        .ok()
        .says("layout twitter, worker-range 520-1023");
    let worker = |flags| worker_of(run(&format!("next events {flags}")).ids()[0]);
    let flags = ["", "--worker 600", "--datacenter 20", "--datacenter 16 --worker 9"];
    assert_eq!(flags.map(worker), [520, 600, 640, 521]);
    assert!(worker("--worker hostname") >= 520);
    for (flags, cause) in [
        ("--worker 5", "choose from 520 to 1022"),
        ("--worker 1023", "choose from 520 to 1022"),
        ("--worker 1022 --worker-count 2", "choose from 520 to 1021"),
        ("--datacenter 16 --worker 7", "choose from 8 to 31"),
        ("--datacenter 3", "datacenter 3 has none of the workers 520 to 1022"),
    ] {
        run(&format!("next events {flags}")).refused(2, cause);
    }
    run("check --worker 5").ok().prints("worker 5 does not fit worker-range");
    run("list").prints("worker-range 520-1023");
    run("status events").prints("0 of 503 used");
    run("create events --layout twitter --fallback").refused(1, "worker-range 520-1023");
    let definition = Mint::open_with(&store, patient()).unwrap().definition("events").unwrap();
    assert_eq!(definition.worker_range(), Some(520..=1023));
}

fn single_use_workers_start_and_end_with_the_range(server: &Server) {
    let (user, store) = (User::without_time_outs(), server.fresh_url());
    let run = |line: &str| user.run(&format!("{line} --store {store}"));
    run("create jobs --layout twitter --once --worker-range 40-42").ok();
    assert_eq!([(); 3].map(|()| worker_of(run("next jobs").ids()[0])), [40, 41, 42]);
    run("next jobs").refused(1, "all 3 are spent");
    run("status jobs").prints("3 of 3 used");
}

fn range_that_could_not_be_kept_is_refused(server: &Server) {
    let (user, store) = (User::without_time_outs(), server.fresh_url());
    let source = "--worker-source zk://127.0.0.1:1/snowflake/shop/forever";
    for (flags, cause) in [
        ("512-1024", "from 0 to 1023"),
        ("1023-512", "the first and the last"),
        ("512..1024", "as in 512-1023"),
        ("1-5 --kind segment", "does not apply to a segment"),
        ("0-511 --fallback", "the fallback's IDs carry worker 1023"),
        ("1023 --fallback", "nodes need another"),
        (&format!("0-511 {source}"), "chooses this namespace's workers"),
    ] {
        user.run(&format!("create a --store {store} --worker-range {flags}")).refused(2, cause);
    }
}
