use serde_json::json;

use crate::support::User;

const RECOVER: &str = "recover --store sqlite://.local/state/snowmint/snowmint.db";

fn with_tickets(options: &str) -> User {
    let user = User::new();
    user.run(&format!("create no --kind serial --pattern T-{{scope}}-{{n:3}} {options}")).ok();
    user
}

#[test]
fn next_reserves_exactly_its_count_even_with_a_step() {
    for options in ["", "--step 100"] {
        let user = with_tickets(options);
        assert_eq!(user.run("next no --scope a -n 2").ok().out, "T-a-001\nT-a-002\n");
        user.run("next no --scope a -n 998").refused(1, "997 of its 999 numbers left");
        assert_eq!(user.run("next no --scope a").ok().out, "T-a-003\n");
        let all: String = (1..1000).map(|number| format!("T-A-{number:03}\n")).collect();
        assert_eq!(user.run("next no --scope A -n 999").ok().out, all);
    }
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let user = with_tickets("");
    for (line, cause) in [
        ("next no", "--scope shop42"),
        ("next no --scope a/b", "character 2"),
        ("next no --scope a -n 1000", "end at 999"),
        ("next no --scope a --format public", "--format does not apply"),
        ("next no --scope a --shards 2 --into 1", "--shards does not apply"),
        ("next --scope a", "leave out --scope"),
        ("status default --scope a", "no serial numbers"),
        ("advance no --past 7", "gives texts such as"),
        ("advance default --past-file -", "no serial numbers"),
        ("audit --namespace no --shards 4", "--shards does not apply"),
        ("decode T-a-001 --namespace no --format hex", "--format does not apply"),
        ("encode 1 --namespace no", "no public form"),
        ("alter no --public no", "no public form"),
        ("alter no --max-step 5", "does not apply"),
        ("create p --kind serial --pattern {n:3} --public no", "no public form"),
        ("plan --serials 5 --nodes 3", "cannot be used with"),
        ("plan --serials 0", "give 1 to"),
    ] {
        user.run(line).refused(2, cause);
    }
    user.run("alter no --step 5").refused(1, "strictly ordered");
    assert_eq!(user.run("next no --scope a").ok().out, "T-a-001\n");
}

#[test]
fn a_file_advances_every_scope_or_none() {
    let user = with_tickets("--step 10");
    let rows: String = (0..300).map(|shop| format!("{shop};T-s{shop}-041;9,50\r\n")).collect();
    let next = |scope| user.run(&format!("next no --scope {scope}")).ok().out;
    for (bad, place) in [
        (format!("shop;last;sum\n7;T-x-41;1\n{rows}"), "stdin:2: "),
        (format!("shop;last;sum\n7;unknown;1\n{rows}"), "stdin:2: "),
        (format!("{rows}7;T-x-41;1\n"), "stdin:301: "),
        ("last\n41\n".to_owned(), "no serial numbers were found"),
        ("T-s0-041,T-s1-041\n".to_owned(), "--column"),
        ("no,replaces\n,T-s0-007\nT-s0-041,\n".to_owned(), "stdin:3: several columns"),
        ("T-s0-001\t\"Pro\nT-s0-041\tnail 6\"\n".to_owned(), "stdin:1: a quote here"),
        (String::new(), "holds no serial numbers"),
    ] {
        user.feed("advance no --past-file -", bad).refused(2, place);
    }
    assert_eq!(next("s0"), "T-s0-001\n");

    user.save(
        "last.csv",
        format!("\u{feff}Export of 29 Dec\r\nshop;last;sum\r\n{rows}0;T-s0-007;1\r\nTotal;;5\r\n"),
    );
    user.run("advance no --past-file last.csv").ok().says("300 scopes");
    assert_eq!([next("s0"), next("s299")], ["T-s0-042\n", "T-s299-042\n"]);
    user.run("advance no --past T-s0-500").ok().says("past T-s0-500");
    assert_eq!(
        user.run("status no --scope s0 --json").json()["scope"],
        json!({"scope": "s0", "next_unreserved": "T-s0-501", "numbers_left": "499"})
    );
}

#[test]
fn a_pattern_with_commas_and_quotes_is_read_from_a_list_and_from_csv() {
    let user = User::new();
    user.run(r#"create odd --kind serial --pattern <&,"\{scope}/{yyyy}-{n:2}"#).ok();
    user.run("list").ok().prints(r#"pattern <&,"\{scope}/{yyyy}-{n:2}"#);
    user.save("list", "<&,\"\\a/2026-01\n<&,\"\\A/2026-01\n<&,\"\\a/2025-01\n");
    user.save("csv", "sum,Order No\n1,NULL\n2,\"<&,\"\"\\a/2026-01\"\n");
    user.run("audit --namespace odd list").ok().prints("3 serial numbers in 2 scopes");
    user.run("audit --namespace odd csv --column order_no").ok().prints("1 empty cell");
    let audit = user.run("audit --namespace odd list csv");
    audit.prints(r#"<&,"\a/2026-01  at list:1, csv:3"#).says("found 1 duplicate");
    assert_eq!(audit.code, Some(1));

    let text = r#"<&,"\a/2026-07"#;
    let parts = json!({"id": text, "scope": "a", "period": "2026", "number": "7"});
    assert_eq!(user.run(&format!("decode {text} --namespace odd --json")).json(), parts);
    assert_eq!(user.feed("decode --namespace odd --json", text).json(), parts);
}

#[test]
fn a_recovery_skips_in_every_scope_and_status_says_so() {
    let user = with_tickets("--step 10");
    user.run("alter no --step 20 --failover-gap 50").ok().says("step 20, failover-gap 50");
    user.run("next no --scope a").ok();
    user.run(RECOVER).ok();
    user.run("next no --scope a").ok().prints("T-a-052");
    user.run("status no --scope b").ok().prints("50 numbers in each scope").prints("T-b-051");
}

#[test]
fn a_smaller_step_shrinks_no_skip_that_is_due() {
    let user = User::new();
    user.run("create no --kind serial --pattern {n:12} --step 50000").ok();
    user.run(RECOVER).ok();
    user.run("alter no --step 10").ok();
    assert_eq!(user.run("next no").ids(), [50_000_001]);
}

#[test]
fn a_planned_pattern_holds_ten_times_the_volume() {
    let user = User::new();
    for (needs, pattern) in [
        ("1000 --scoped", "{scope}-{yyyy}{MM}{dd}-{n:4}"),
        ("1001 --per month", "{yyyy}{MM}-{n:5}"),
        ("100000000000000000 --per ever", "{n:18}"),
    ] {
        user.run(&format!("plan --serials {needs}")).ok().prints(&format!("--pattern '{pattern}'"));
    }
    user.run("create no --kind serial --pattern {yy}{n:4} --zone Asia/Tokyo").ok();
    user.run("plan no").ok().prints("Asia/Tokyo").prints("9,999 numbers each year");
}

#[test]
fn a_row_that_starts_like_a_comment_counts() {
    let user = with_tickets("--step 10");
    let rows = "# Export, weekly\nnote,no\n# 5 gift,T-a-004\nplain,T-a-002\n";
    user.feed("advance no --past-file -", rows).ok().says("past T-a-004");
    let ids = "note,id\n# 5 gift,41\n# checked, twice\nplain,41\n";
    user.feed("audit", ids).prints("at stdin:2, stdin:4");
}

#[test]
fn a_note_of_two_lines_in_the_first_row_hides_no_serial() {
    let rows = "note,no\n\"two\nlines\",T-a-004\nplain,T-a-002\n";
    with_tickets("--step 10").feed("advance no --past-file -", rows).ok().says("past T-a-004");
}
