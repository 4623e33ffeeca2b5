use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::process::ExitStatusExt,
    thread,
    time::UNIX_EPOCH,
};

use rustix::process::Signal;
use snowmint::Format;

use crate::support::{User, worker_of};

#[test]
fn a_newcomer_gets_an_id_and_is_told_of_the_new_store() {
    let user = User::new();
    let first = user.run("next");
    first.says(".local/state/snowmint/snowmint.db");
    let second = user.run("next");
    assert_eq!(second.err, "");
    let ids = [first.ids(), second.ids()].concat();
    assert!(ids.len() == 2 && ids[0] != ids[1]);
}

#[test]
fn the_default_store_follows_xdg_state_home() {
    let user = User::new();
    user.command("next").env("XDG_STATE_HOME", user.path("state")).output().unwrap();
    assert!(user.path("state/snowmint/snowmint.db").exists());
}

#[test]
fn a_count_beyond_any_one_batch_streams_and_rises() {
    let user = User::new();
    user.run("create slow --layout time:45,worker:10,sequence:4").ok();
    for (arguments, count) in [("default", 300_000), ("slow --max-wait 2s --max-borrow 0", 40_000)]
    {
        let ids = user.run(&format!("next {arguments} -n {count}")).ids();
        assert_eq!(ids.len(), count);
        assert!(ids.is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn processes_that_create_the_store_together_never_repeat() {
    let user = User::new();
    let mut ids: Vec<u64> = thread::scope(|scope| {
        let runs: Vec<_> =
            (0..6).map(|_| scope.spawn(|| user.run("next -n 20000").ids())).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), 120_000);
}

#[test]
fn one_shot_commands_count_1_2_3() {
    let user = User::new();
    for kind in ["segment", "counter"] {
        user.run(&format!("create {kind} --kind {kind}")).ok();
        let next = |count| user.run(&format!("next {kind} -n {count}")).ids();
        assert_eq!([next(1), next(1), next(3), next(1)].concat(), [1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn every_text_form_is_printed_and_sorts() {
    let user = User::new();
    for &format in Format::ALL {
        let out = user.run(&format!("next -n 3000 --format {format}")).ok().out;
        assert!(out.lines().is_sorted_by(|a, b| a < b));
        assert_eq!(out.lines().filter_map(|line| format.parse(line).ok()).count(), 3000);
    }
}

#[test]
fn routed_ids_fill_only_the_chosen_shards_evenly() {
    let ids = User::new().run("next -n 30000 --shards 8 --into 1,4-5").ids();
    assert!(ids.is_sorted_by(|a, b| a < b));
    let count = |shard| ids.iter().filter(|&id| id % 8 == shard).count();
    assert_eq!(count(1) + count(4) + count(5), 30_000);
    assert!([1, 4, 5].iter().all(|&shard| count(shard).abs_diff(10_000) < 200));
}

#[test]
fn routed_one_shot_segments_take_turns_and_waste_nothing() {
    let user = User::new();
    user.run("create orders --kind segment").ok();
    let routed = |count| user.run(&format!("next orders -n {count} --shards 8 --into 3-4")).ids();
    assert_eq!([routed(1), routed(1), routed(3)].concat(), [3, 4, 11, 12, 19]);
    user.run("next orders --shards 1000000000000 --into 3").refused(2, "skip too many");
    assert_eq!(user.run("next orders").ids(), [20]);
}

#[test]
fn bad_counts_and_shards_are_misuse() {
    let user = User::new();
    for count in ["0", "-1", "abc", "1e3", "99999999999999999999"] {
        user.run(&format!("next -n {count}")).refused(2, "whole number from 1");
    }
    user.run("next --shards 8 --into 3-8").refused(2, "0 to 7");
    user.run("next --shards 8 --into ,").refused(2, "no shard is chosen");
    user.run("next --shards 8").refused(2, "--into");
    user.run("next --format base64").refused(2, "base62");
    user.run("create sony --layout sonyflake-2").ok();
    user.run("next sony --shards 8 --into 3-6").refused(2, "sonyflake-2");
}

#[test]
fn an_unknown_namespace_is_not_created_by_accident() {
    let user = User::new();
    user.run("next ordres").refused(1, "ordres");
    assert_eq!(user.run("list --json").json()["namespaces"].as_array().unwrap().len(), 1);
}

#[test]
fn a_closed_pipe_ends_quietly_and_releases() {
    let user = User::new();
    user.run("next").ok();
    let mut running = user.hold("");
    assert_eq!(user.holders().len(), 1);
    running.out = None;
    assert_eq!(running.child.wait().unwrap().code(), Some(0));
    assert_eq!(io::read_to_string(running.child.stderr.take().unwrap()).unwrap(), "");
    assert_eq!(user.holders(), [""; 0]);
}

#[test]
fn a_signal_releases_even_on_a_full_pipe_and_cuts_no_line() {
    let user = User::new();
    for signal in [Signal::TERM, Signal::INT] {
        let mut running = user.hold("");
        assert_eq!(user.holders().len(), 1);
        assert_eq!(running.stop(signal).signal(), Some(signal.as_raw()));
        assert_eq!(user.holders(), [""; 0]);

        let mut rest = String::new();
        running.out.take().unwrap().read_to_string(&mut rest).unwrap();
        assert!(rest.ends_with('\n'));
        let last: u64 = rest.lines().last().unwrap().parse().unwrap();
        let successor = user.run(&format!("next --worker {}", worker_of(last))).ids();
        assert!(successor[0] > last);
    }
}

#[test]
fn a_killed_process_leaves_its_slot_to_itself() {
    let user = User::new();
    user.hold("").stop(Signal::KILL);
    assert_eq!(worker_of(user.run("next").ids()[0]), 1);
}

#[test]
fn a_second_process_pinned_to_a_worker_is_told_who_holds_it() {
    let user = User::new();
    let _first = user.hold("--worker 7");
    user.run("next --worker 7").refused(1, &user.holders()[0]);
}

#[test]
fn ten_worker_bits_take_1023_but_not_1024_or_minus_one() {
    let user = User::new();
    assert_eq!(worker_of(user.run("next --worker 1023").ids()[0]), 1023);
    user.run("next --worker 1024").refused(2, "0 to 1023");
    user.run("next --worker -1").refused(2, "--worker");
}

#[test]
fn four_slots_serve_any_number_of_clean_restarts_but_no_fifth_live_node() {
    let user = User::new();
    user.run("create few --layout time:41,worker:2,sequence:12").ok();
    for _ in 0..50 {
        user.run("next few").ok();
    }
    let _live: Vec<_> = (0..4).map(|_| user.hold("few")).collect();
    user.run("next few --start-timeout 5s").refused(1, "no worker of the 4");
}

#[test]
fn a_layout_gives_ids_up_to_its_last_tick_and_then_an_error() {
    let user = User::new();
    user.run("next").ok();
    let epoch = UNIX_EPOCH.elapsed().unwrap().as_secs();
    user.run(&format!(
        "create brief --layout time:3,worker:1,sequence:2 --tick 1s --epoch {epoch}"
    ))
    .ok();
    let ran = user.run("next brief -n 1000");
    assert_eq!(ran.says("ran out").code, Some(1));
    let ids: Vec<u64> = ran.out.lines().map(|line| line.parse().unwrap()).collect();
    assert!(!ids.is_empty() && ids.is_sorted_by(|a, b| a < b) && ids.iter().all(|&id| id < 64));
}

#[test]
fn a_store_that_cannot_be_used_is_named() {
    let user = User::new();
    user.save("junk.db", "This is not a database. ".repeat(500));
    user.run("next --store sqlite://junk.db").refused(1, "junk.db");
    fs::create_dir(user.path("folder")).unwrap();
    user.run("next --store sqlite://folder").refused(1, "folder");
    user.run("next --store oracle://db").refused(2, "postgres://");
    user.run("SNOWMINT_STORE= next").refused(2, "sqlite://");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_the_output_is_a_failure() {
    let user = User::new();
    let full = File::create("/dev/full").unwrap();
    let output = user.command("next").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("could not be written"));
    assert_eq!(user.holders(), [""; 0]);
}

#[test]
fn a_running_next_obeys_advance_and_retire() {
    for kind in ["segment", "counter"] {
        let user = User::new();
        user.run(&format!("create orders --kind {kind}")).ok();
        let mut running = user.start("next orders -n 5000000");
        assert_eq!(running.line().trim(), "1");
        user.run("advance orders --past 9000000000").ok();
        // The pipe and one batch were full before.
        let is_above = |_: &u32| running.line().trim().parse::<u64>().unwrap() > 9_000_000_000;
        assert!((0..40_000).find(is_above).is_some(), "{kind}");
        user.run("retire orders").ok();
        assert!((0..40_000).any(|_| running.line().is_empty()), "{kind}");
    }
}
