//! A store that is copied or restored, and the commands for it.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::User;

const LIVE: &str = "SNOWMINT_STORE=sqlite://live.db";
const COPY: &str = "SNOWMINT_STORE=sqlite://copy.db";

/// The counter `tickets` has given 1 and 2 before the copy, and 3 to 5 after it.
fn with_stale_copy(policy: &str) -> User {
    let user = User::new();
    user.run(&format!("{LIVE} create tickets --kind counter --failover-gap 100")).ok();
    user.run(&format!("{LIVE} policy {policy}")).ok();
    assert_eq!(user.run(&format!("{LIVE} next tickets -n 2")).ids(), [1, 2]);
    fs::copy(user.path("live.db"), user.path("copy.db")).unwrap();
    assert_eq!(user.run(&format!("{LIVE} next tickets -n 3")).ids(), [3, 4, 5]);
    user
}

fn definition(user: &User, name: &str) -> Value {
    let mut status = user.run(&format!("status {name} --json")).json();
    status["namespaces"][0]["namespace"]["definition"].take()
}

#[test]
fn a_copy_skips_what_the_original_issued_and_status_says_so() {
    let user = with_stale_copy("skip");
    let original = user.run(&format!("{LIVE} next -n 3")).ids();
    user.run(&format!("{COPY} status")).prints("the next draw recovers");
    assert_eq!(user.run(&format!("{COPY} next tickets")).ids(), [103]);
    assert!(user.run(&format!("{COPY} next")).ids()[0] > original[2]);
    user.run(&format!("{COPY} status"))
        .prints("generation  1, since ")
        .prints(": the database was failed over, restored or copied\n  policy      skip\n")
        .prints("3 to 102")
        .prints("ID time up to");
    user.run(&format!("{LIVE} status")).prints("generation  0\n");
}

#[test]
fn under_refuse_a_copy_grants_nothing_until_it_is_recovered() {
    let user = with_stale_copy("refuse");
    user.run(&format!("{COPY} next tickets")).refused(1, "run `snowmint recover`");
    user.run(&format!("{COPY} status")).ok().prints("nothing is granted until");
    assert_eq!(user.run(&format!("{COPY} check")).prints("nothing is granted").code, Some(1));
    user.run(&format!("{COPY} recover")).ok().says("generation 1 has begun");
    assert_eq!(user.run(&format!("{COPY} next tickets")).ids(), [103]);
    assert_eq!(user.run(&format!("{COPY} policy")).ok().out, "refuse\n");
}

#[test]
fn the_policy_is_skip_until_another_is_set() {
    let user = User::new();
    assert_eq!(user.run("policy").ok().out, "skip\n");
    user.run("policy ignore").refused(2, "choose skip, refuse or trust");
    user.run(&format!("{LIVE} policy trust")).refused(1, "there is no store at");
    user.run(&format!("{LIVE} list")).ok();
    user.run(&format!("{LIVE} policy trust")).ok().says("is now `trust`").says("IDs will repeat");
    assert_eq!(user.run(&format!("{LIVE} policy")).ok().out, "trust\n");
}

#[test]
fn what_protects_a_store_is_never_done_to_the_default_one_by_omission() {
    for command in ["recover", "policy refuse", "move --to sqlite://new.db --yes"] {
        User::new().run(command).refused(2, "name the store that the nodes use");
    }
    let user = User::new();
    for command in ["recover", "move --to sqlite://new.db", "move --to sqlite://new.db --yes"] {
        user.run(&format!("{LIVE} {command}")).refused(1, "there is no store at");
    }
}

#[test]
fn recover_names_a_node_that_has_not_heard() {
    let user = User::new();
    let mut holder = user.hold("");
    let label = user.holders().remove(0);
    // It counts as live for ten seconds more.
    holder.stop(Signal::KILL);
    let store = user.run("status --json").json()["store"]["address"].take();
    user.run(&format!("--store {} recover", store.as_str().unwrap()))
        .refused(1, "generation 1 has begun in the store, but")
        .says(&label);
}

#[test]
fn an_alteration_with_one_bad_option_changes_nothing() {
    let user = User::new();
    user.run("create orders --kind segment --failover-gap 500").ok().says("failover-gap 500");
    user.run("create tickets --kind counter").ok();
    let before = ["orders", "tickets"].map(|name| definition(&user, name));
    user.run("alter orders --step 7 --failover-gap 0").refused(2, "failover-gap is 0");
    user.run("alter orders --step 0 --failover-gap 7").refused(2, "step");
    user.run("alter tickets --step 7 --failover-gap 7").refused(2, "step");
    user.run("alter orders --failover-gap -1").refused(2, "whole number");
    user.run("alter default --failover-gap 7").refused(2, "does not apply");
    user.run("create events --failover-gap 7").refused(2, "does not apply");
    assert_eq!(["orders", "tickets"].map(|name| definition(&user, name)), before);

    user.run("alter orders --step 7 --failover-gap 9").ok().says("step 7").says("failover-gap 9");
    user.run("alter tickets --failover-gap 9").ok().says("failover-gap 9");
    user.run("create tickets --kind counter").ok().says("exists already");
    user.run("create tickets --kind counter --failover-gap 8").refused(1, "failover-gap 9");
}

#[test]
fn move_shows_its_steps_and_with_yes_takes_them_once() {
    let user = with_stale_copy("skip");
    let command = format!("{LIVE} move --to sqlite://new.db");
    user.run(&command).ok().prints("1. seal ").prints("2. copy every namespace (2) to ");
    assert_eq!(user.run(&format!("{LIVE} next tickets")).ids(), [6]);
    user.run(&format!("{command} --yes")).ok().prints("3. open ");
    assert_eq!(user.run("--store sqlite://new.db next tickets").ids(), [7]);
    user.run(&format!("{command} --yes")).ok().says("moved already");
    assert_eq!(user.run("--store sqlite://new.db next tickets").ids(), [8]);
    user.run(&format!("{LIVE} next tickets")).refused(1, "was moved to sqlite://");
}

#[test]
fn emptied_store_is_refused_and_a_deleted_one_is_warned_of() {
    let user = User::without_time_outs();
    let run = |line| user.run(&format!("{line} --store sqlite://ids.db"));
    run("next").ok();
    user.save("ids.db", "");
    run("next").refused(1, "its file is empty");
    std::fs::remove_file(user.path("ids.db")).unwrap();
    run("next").ok().says("a new one will repeat its IDs");
    assert_eq!(run("next").ok().err, "");
}

#[test]
fn gap_below_the_step_is_warned_of_before_any_draw() {
    let user = User::without_time_outs();
    user.run("create orders --kind segment --failover-gap 1000").ok().says("can repeat IDs");
    user.run("check").ok().prints("one range of 10000 would pass its gap of 1000");
}

#[test]
fn gap_is_not_lowered_while_the_store_awaits_a_recovery() {
    let user = User::without_time_outs();
    let run = |line| user.run(&format!("{line} --store sqlite://ids.db"));
    for line in ["create tickets --kind counter", "next tickets", "policy refuse"] {
        run(line).ok();
    }
    // Without its mark, the file counts as restored.
    user.save("ids.db-mark", "");
    run("alter tickets --failover-gap 10").refused(1, "snowmint recover");
    run("alter tickets --failover-gap 2000000").ok();
    run("recover").ok();
    assert_eq!(run("next tickets").ids(), [2_000_002]);
}
