use std::net::TcpListener;

use snowmint::{__private::SettingsExt, Settings};

use crate::support::{User, worker_of};

fn worker(user: &User, line: &str) -> u64 {
    worker_of(user.run(line).ids()[0])
}

#[test]
fn worker_123_is_set_by_file_variable_and_flag_and_a_misspelt_key_is_an_error() {
    let user = User::new();
    user.save("good.toml", "worker = 123\n");
    user.save("bad.toml", "# The pool\n\nwroker = 123\n");
    for line in [
        "next --config good.toml",
        "SNOWMINT_CONFIG=good.toml next",
        "SNOWMINT_WORKER=123 next",
        "next --worker 123",
        "--worker 123 next",
    ] {
        assert_eq!(worker(&user, line), 123, "{line}");
    }
    user.run("next --config bad.toml").refused(2, "bad.toml:3: `wroker`").says("mean worker?");
    user.run("next --wroker 123").refused(2, "--worker");
}

#[test]
fn a_flag_beats_a_variable_beats_a_namespace_table_beats_the_files_top() {
    let user = User::new();
    user.run("create other").ok();
    user.save("s.toml", "worker = 1\n[namespace.default]\nworker = \"2\"\n");
    assert_eq!(worker(&user, "next other --config s.toml"), 1);
    assert_eq!(worker(&user, "next --config s.toml"), 2);
    assert_eq!(worker(&user, "SNOWMINT_WORKER=3 next --config s.toml"), 3);
    assert_eq!(worker(&user, "SNOWMINT_WORKER=3 next --config s.toml --worker 4"), 4);
}

#[test]
fn a_file_saved_on_windows_is_read_the_same() {
    let user = User::new();
    let text = "\u{feff}worker = 9\r\n";
    user.save("utf8.toml", text);
    user.save("utf16.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(worker(&user, "next --config utf8.toml"), 9);
    assert_eq!(worker(&user, "next --config utf16.toml"), 9);
}

#[test]
fn a_bad_setting_is_refused_with_where_it_was_written() {
    let user = User::new();
    user.run("next --max-lead soon").refused(2, "--max-lead: \"soon\"");
    user.run("SNOWMINT_ON_EXHAUSTION=panic next").refused(2, "SNOWMINT_ON_EXHAUSTION");
    user.run("next --config missing.toml").refused(2, "missing.toml cannot be read");
    for (text, reason) in [
        ("\nmax-lead = \"soon\"", "s.toml:2: max-lead: \"soon\""),
        ("max-lead = 15m", "like max-lead = \"15m\""),
        ("max_lead = \"15m\"", "mean max-lead?"),
        ("worker = [1]", "takes one value"),
        ("[namespace.a]\nstore = \"memory:\"", "whole process"),
        ("[namespace.a.b]\nworker = 1", "in quotes"),
        ("[namespace]\nworker = 1", "[namespace.NAME]"),
        ("[namespaces.a]\nworker = 1", "mean namespace?"),
    ] {
        user.save("s.toml", text);
        user.run("next --config s.toml").refused(2, reason);
    }
}

#[test]
fn an_unknown_variable_warns_and_those_of_kubernetes_do_not() {
    let user = User::new();
    user.run("SNOWMINT_MAX_LAED=1m next").ok().says("did you mean SNOWMINT_MAX_LEAD?");
    user.run("SNOWMINT_PORT=80 next").ok().says("SNOWMINT_PORT is not a setting");
    let injected = "SNOWMINT_SERVICE_HOST=127.0.0.1 SNOWMINT_SERVICE_PORT=7669 \
        SNOWMINT_SERVICE_PORT_HTTP=7669 SNOWMINT_PORT=tcp://127.0.0.1:7669 \
        SNOWMINT_PORT_7669_TCP=tcp://127.0.0.1:7669 SNOWMINT_PORT_7669_TCP_PROTO=tcp \
        SNOWMINT_PORT_7669_TCP_PORT=7669 SNOWMINT_PORT_7669_TCP_ADDR=127.0.0.1";
    assert_eq!(user.run(&format!("{injected} next")).ok().err, "");
}

#[test]
fn a_password_shows_in_no_help_and_no_error() {
    let user = User::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ids:hunter2@{}/ids", silent.local_addr().unwrap());
    user.save("unquoted.toml", format!("store = {url}"));
    user.save("misspelt.toml", format!("stor = \"{url}\""));
    for line in [
        format!("SNOWMINT_STORE={url} --help"),
        format!("SNOWMINT_STORE={url} next --help"),
        format!("SNOWMINT_STORE={url} next --start-timeout 200ms --store-timeout 200ms"),
        format!("SNOWMINT_STORE={url} check --start-timeout 200ms --store-timeout 200ms"),
        format!("SNOWMINT_STOR={url} next"),
        "next --config unquoted.toml".to_owned(),
        "next --config misspelt.toml".to_owned(),
    ] {
        let shown = format!("{:?}", user.run(&line));
        assert!(shown.len() > 60 && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_silent_store_is_given_the_default_store_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ids@{}/ids", silent.local_addr().unwrap());
    let ran = User::new().run(&format!("next --store {url} --start-timeout 1ms"));
    ran.refused(1, "did not answer within 1s 500ms (store-timeout)");
}

#[test]
fn the_help_and_the_manual_list_every_setting() {
    let help = User::new().run("--help").ok();
    let manual = include_str!("../../../../docs/command.md");
    for setting in Settings::table() {
        help.prints(&format!("--{} ", setting.key));
        assert!(manual.contains(&format!("| `{}` |", setting.key)), "{}", setting.key);
    }
}
