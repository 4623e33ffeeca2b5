use serde_json::json;

use crate::support::User;

const TWEET: &str = "958316712847273984";

#[test]
fn json_has_the_promised_shape_and_needs_no_store() {
    let user = User::new();
    assert_eq!(
        user.run("decode 176181250 --layout standard --json").ok().json(),
        json!({"id": "176181250", "time": "2026-01-01T00:00:00.042Z", "unix_ms": 1_767_225_600_042_i64,
               "fields": {"worker": 5, "sequence": 2}})
    );
    assert!(!user.path(".local").exists());
}

#[test]
fn text_draws_the_bits_under_their_fields() {
    User::new()
        .run("decode 176181250")
        .ok()
        .prints("101010 0000000101 000000000010\n")
        .prints("─worker─");
}

#[test]
fn without_a_layout_the_plausible_presets_are_listed() {
    let user = User::new();
    user.run(&format!("decode {TWEET}")).prints("twitter          2018-01-30T12:31:23.663Z");
    user.feed("decode", TWEET).prints("plausible under: twitter");
    let plausible = user.run(&format!("decode {TWEET} --json")).json()["plausible"].to_string();
    assert!(plausible.contains("twitter") && !plausible.contains("\"js\""), "{plausible}");
}

#[test]
fn any_u64_decodes_in_any_text_form() {
    let user = User::new();
    let decoded = user.run("decode 0JferHIEYZk --format base62 --layout cosid --json").json();
    assert_eq!(decoded["unix_ms"], 1_640_694_181_948_i64);
    user.run("decode 18446744073709551615 --layout js").ok().prints("not plausible");
}

#[test]
fn a_namespace_gives_the_layout_and_marks_its_fallback_ids() {
    let user = User::new();
    user.run("create web --layout js --fallback").ok();
    let id = (42 << 22) | (1023 << 12);
    let decoded = user.run(&format!("decode {id} --namespace web --json")).json();
    assert_eq!(
        (&decoded["time"], &decoded["fallback"]),
        (&json!("2026-01-01T00:00:42.000Z"), &json!(true))
    );
    user.run(&format!("decode {id} --namespace web")).prints("fallback ID");
    user.run("create orders --kind segment").ok();
    user.run("decode 1 --namespace orders").refused(2, "`orders` is a segment namespace");
    user.run("decode 1 --namespace web --layout js").refused(2, "cannot be used with");
}

#[test]
fn ids_are_read_as_they_are_pasted() {
    let user = User::new();
    for text in [r#""123""#, r#""123","#, "123,", r#"["123"]"#, "0x7b", "123n"] {
        assert_eq!(user.run(&format!("decode --json {text}")).json()["id"], "123", "{text}");
        assert_eq!(user.feed("decode --json", text).json()["id"], "123", "{text}");
    }
    user.run("decode [123,456]").refused(2, "[123,456]");
    user.run("decode 123").prints("probably a segment's");
    user.run("decode 9000000000000000000 --layout standard").prints("in the future");
}

#[test]
fn a_stream_is_answered_line_by_line() {
    let mut running = User::new().start("decode --json");
    for id in ["176181250", "176185345"] {
        running.type_in(&format!("{id}\r\n"));
        assert!(running.line().contains(id));
    }
}

#[test]
fn what_is_no_id_is_refused_with_its_place() {
    let user = User::new();
    user.run("decode 1 18446744073709551616").refused(2, "up to 18446744073709551615");
    user.run("decode -5").refused(2, "'-'");
    user.run("decode 1.2E+18").refused(2, "spreadsheet");
    let ran = user.feed("decode --json", "1\n\n12x\n");
    assert_eq!((ran.code, ran.out.lines().count()), (Some(2), 1));
    ran.says("stdin:3: \"12x\"");
}
