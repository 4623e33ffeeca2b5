//! `apply`, `list --toml` and `delete`.

use crate::support::User;

const EVERY_OPTION: &str = r#"
[namespace.events]
layout = "time:40,worker:8,sequence:15"
tick = "1500ms"
epoch = 2024-02-03T04:05:06.007Z
fallback = true
worker-range = "250-255"
failover-gap = 70

[namespace.jobs]
once = true
js-safe = true

[namespace."shop.orders"]
kind = "segment"
start = 9_007_199_254_740_993
step = 50
public = "ord"

[namespace.tickets]
kind = "counter"
js-safe = true

[namespace."eu:invoices"]
kind = "serial"
pattern = 'R"{yyyy}-{n:6}'
zone = "Europe/Berlin"
step = 10
"#;

#[test]
fn what_list_prints_makes_the_same_namespaces_elsewhere() {
    let (user, other) = (User::new(), User::new());
    user.feed("apply -", EVERY_OPTION).ok().says("5 created, 0 altered, 0 as they were");
    assert_eq!(user.run("next shop.orders").ids(), [9_007_199_254_740_993]);
    user.feed("apply -", EVERY_OPTION).ok().says("0 created, 0 altered, 5 as they were");
    let file = user.run("list --toml").ok().out;
    other.feed("apply -", &file).ok();
    assert_eq!(other.run("list --json").json(), user.run("list --json").json());
    user.run("retire tickets").ok();
    let file = user.run("list --toml").ok().out;
    assert!(file.contains("# tickets: retired"), "{file}");
    user.feed("apply -", file).ok().says("0 created, 0 altered");
}

#[test]
fn a_dry_run_shows_what_a_run_then_does() {
    let user = User::new();
    user.run("create orders --kind segment --max-step 20000 --failover-gap 777777").ok();
    user.save(
        "ids.toml",
        "[namespace.orders]\nkind='segment'\nstep=5\npublic='ord'\n[namespace.web]",
    );
    let before = user.run("list").out;
    let dry = user.run("apply ids.toml --dry-run").ok();
    dry.prints(r#"step 10000 -> 5, public unset -> "ord""#).prints("create  web");
    assert_eq!(user.run("list").out, before);
    assert_eq!(user.run("apply ids.toml").ok().out, dry.out);
    user.run("list")
        .prints("step 5, max-step 20000, failover-gap 777777, public ord")
        .prints("web");
}

#[test]
fn one_conflict_stops_every_change() {
    let user = User::new();
    user.run("create orders --kind segment --public ord").ok();
    user.run("create old").ok();
    user.run("retire old").ok();
    let before = user.run("list").out;
    for (table, words) in [
        ("orders]", "kind segment -> snowflake"),
        ("orders]\nkind='segment'\nstart=5", "start 1 -> 5"),
        ("orders]\nkind='segment'\nstep=5\npublic='o'", "`ord`"),
        ("old]", "retired"),
        ("spent]\nlayout='time:20,worker:10,sequence:12'", "2026-01-01"),
    ] {
        let ran = user.feed("apply -", format!("[namespace.a]\n[namespace.{table}"));
        assert_eq!(ran.code, Some(1), "{ran:?}");
        ran.prints(words).says("1 conflict, so nothing was changed");
    }
    assert_eq!(user.run("list").out, before);
}

#[test]
fn a_file_is_read_as_it_is_saved_or_its_fault_is_named() {
    let user = User::new();
    let text = "\u{feff}# Our IDs\r\n\r\n[namespace.a]\r\nkind = \"Segment\"\r\nstart = \"7\"\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    user.feed("apply -", utf16).ok();
    user.feed("apply -", text).ok().says("1 as they were");
    assert_eq!(user.run("next a").ids(), [7]);
    for (text, words) in [
        ("", "no [namespace.NAME] table"),
        ("[namespace.b]\nkind = segment", "stdin:2:"),
        ("[namespace.b]\nMax_Step = 5", "max-step"),
        ("[namespace.b]\nworker = 5", "--config"),
        ("[namespace.b]\nonce = 'yes'", "stdin:2: once: write true or false"),
        ("[namespace.b]\nstep = 5", "stdin:1: `b` cannot be created: `step` does not apply"),
        ("[namespace.b.c]", "in quotes"),
        ("[namespaces.b]", "only [namespace.NAME] tables"),
    ] {
        user.feed("apply -", text).refused(2, words);
    }
    user.save("ids.toml", text);
    user.run("list --config ids.toml").refused(2, "snowmint apply");
}

#[test]
fn only_a_namespace_that_was_never_used_is_deleted() {
    let user = User::new();
    user.run("create ordres --kind counter").ok();
    user.run("delete ordres").ok();
    assert!(!user.run("list").out.contains("ordres"));
    user.run("next ordres").refused(1, "ordres");
    user.run("create ordres --kind segment --start 50").ok();
    assert_eq!(user.run("next ordres").ids(), [50]);
    user.run("delete ordres").refused(1, "IDs have been reserved");
    user.run("delete default").refused(1, "every store has it");
}
