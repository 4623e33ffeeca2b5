use std::{
    thread,
    time::{Duration, UNIX_EPOCH},
};

use snowmint::Id;

use crate::support::User;

#[test]
fn creating_twice_is_harmless_but_another_epoch_is_refused_showing_both() {
    let user = User::new();
    user.run("create events --epoch 2020-01-01").ok().says("was created");
    user.run("create events --epoch 2020/1/1").ok().says("exists already");
    user.run("create events --epoch 2021-01-01").refused(1, "2020-01-01").says("2021-01-01");
}

#[test]
fn definitions_that_cannot_work_are_refused_with_the_reason() {
    let user = User::new();
    for (arguments, code, reason) in [
        ("x --layout time:42,worker:11,sequence:12", 2, "adds up to 65 bits"),
        ("x --layout time:31,worker:10,sequence:12 --epoch 2018", 1, "ran out at 2018-01-25"),
        ("x --layout uidgenerator", 1, "ran out at 2024-11-20"),
        ("x --epoch 2999-01-01", 2, "starts in the future"),
        ("x --epoch 01/02/2020", 2, "day or the month"),
        ("x --kind segment --step 0", 2, "step 0"),
        ("x --kind segment --step -1", 2, "whole number"),
        ("x --kind segment --start 9223372036854775808", 2, "9223372036854775807"),
        ("x --kind counter --layout js", 2, "does not apply"),
        ("x --layout standard --js-safe", 2, "not js-safe"),
        ("a/b", 2, "not a namespace name"),
    ] {
        user.run(&format!("create {arguments}")).refused(code, reason);
    }
    assert_eq!(user.run("list").ok().out, "default  snowflake, layout standard\n");
}

#[test]
fn a_counter_at_its_end_gives_its_last_id_and_then_says_so() {
    let user = User::new();
    for (name, flags, last) in [("wide", "", Id::MAX), ("js", "--js-safe", Id::MAX_JS_SAFE)] {
        user.run(&format!("create {name} --kind counter --start {last} {flags}")).ok();
        assert_eq!(user.run(&format!("next {name}")).ids(), [last.as_u64()]);
        user.run(&format!("next {name}")).refused(1, &last.to_string());
    }
}

#[test]
fn js_safe_alone_means_the_js_layout() {
    let user = User::new();
    user.run("create web --js-safe").ok().says("layout js");
    assert!(user.run("next web").ids()[0] <= Id::MAX_JS_SAFE.as_u64());
    user.run("create older --js-safe --epoch 2020-01-01").ok().says("time:31");
}

#[test]
fn a_segment_is_altered_advanced_and_retired_for_good() {
    let user = User::new();
    user.run("create orders --kind segment").ok();
    user.run("alter orders").refused(2, "--step");
    user.run("alter orders --step 500").ok();
    user.run("list").prints("step 500");
    user.run("advance orders --past 1.2E+18").refused(2, "spreadsheet");
    user.run("advance orders --past 7000").ok();
    assert_eq!(user.run("next orders").ids(), [7001]);
    user.run("status orders").prints("7002");
    user.run("retire orders").ok();
    user.run("list").prints("(retired)");
    user.run("next orders").refused(1, "retired");
    user.run("create orders --kind segment").refused(1, "retired");
}

#[test]
fn status_shows_the_stores_identity_and_who_holds_which_slot() {
    let user = User::new();
    let holder = user.hold("--worker 7");
    let identity = user.run("status --json").json()["store"]["id"].as_str().unwrap().to_owned();
    let label = user.holders().remove(0);
    assert!(label.contains(&holder.child.id().to_string()), "{label}");
    let status = user.run("status").ok();
    status.prints(&identity).prints("worker 7").prints(&format!("pinned by {label} until 20"));
    user.run("status nothing").refused(1, "nothing");
}

#[test]
fn a_layouts_last_year_is_warned_of_and_shows_among_the_events() {
    let user = User::new();
    let epoch = UNIX_EPOCH.elapsed().unwrap().as_secs();
    user.run(&format!("create brief --layout time:34,worker:10,sequence:12 --epoch {epoch}")).ok();
    user.run("next brief").ok().says("warning:");
    let _holder = user.hold("brief");
    let has_event = |_: &u32| {
        thread::sleep(Duration::from_millis(200));
        user.run("status brief").ok().out.contains("recent events")
    };
    (0..300).find(has_event).expect("a heartbeat should carry the event");
    assert!(!user.run("status default").ok().out.contains("recent events"));
}

#[test]
fn stored_text_cannot_steer_the_terminal() {
    let user = User::new();
    let store = "--store sqlite://a\u{1b}[2J\u{202e}.db";
    for command in ["status", "check"] {
        let ran = user.run(&format!("{command} {store}")).ok();
        assert!(
            !ran.out.contains(['\u{1b}', '\u{202e}']) && !ran.err.contains('\u{1b}'),
            "{ran:?}"
        );
    }
    user.run(&format!("status {store}")).prints("a\\u{1b}[2J");
}

#[test]
fn check_passes_a_sound_store_and_reports_a_broken_one() {
    let user = User::new();
    let findings = user.run("check --json").ok().json()["findings"].take();
    assert!(findings.as_array().unwrap().iter().any(|finding| finding["severity"] == "ok"));
    user.save("junk.db", "This is not a database. ".repeat(500));
    let broken = user.run("check --json --store sqlite://junk.db");
    assert_eq!(
        (broken.code, &broken.json()["findings"][0]["severity"]),
        (Some(1), &"failure".into())
    );
}

#[test]
fn schema_follows_the_dialect_or_the_store_without_contacting_it() {
    let user = User::new();
    let postgres = user.run("schema postgres").ok();
    postgres.prints("CREATE TABLE");
    assert_eq!(user.run("schema --store postgres://ids@127.0.0.1:1/ids").ok().out, postgres.out);
    assert_ne!(user.run("schema mysql").ok().out, postgres.out);
    user.run("schema zk").refused(2, "only SQL stores");
}

#[test]
fn completions_know_the_commands_and_the_settings() {
    for shell in ["bash", "zsh", "fish"] {
        User::new().run(&format!("completions {shell}")).ok().prints("audit").prints("max-lead");
    }
}

#[test]
fn list_and_status_take_a_filter_and_pages() {
    let user = User::new();
    for name in ["shop.a", "shop.b", "shop.c", "zoo"] {
        user.run(&format!("create {name} --kind counter")).ok();
    }
    for (command, name) in [("list", "/name"), ("status", "/namespace/name")] {
        let page = |flags: &str| {
            let page = user.run(&format!("{command} --json {flags}")).ok().json();
            let names = page["namespaces"].as_array().unwrap().iter();
            let names: Vec<_> = names.filter_map(|it| it.pointer(name)?.as_str()).collect();
            (names.join(" "), page.get("next").map(ToString::to_string))
        };
        assert_eq!(page(""), ("default shop.a shop.b shop.c zoo".into(), None));
        let first = ("shop.a shop.b".into(), Some(r#""shop.b""#.into()));
        assert_eq!(page("--prefix shop. --limit 2"), first);
        assert_eq!(page("--prefix shop. --limit 2 --after shop.b"), ("shop.c".into(), None));
        user.run(&format!("{command} --limit 2")).ok().says("--after shop.a");
    }
    user.run("status zoo --limit 2").refused(2, "cannot be used with");
}
