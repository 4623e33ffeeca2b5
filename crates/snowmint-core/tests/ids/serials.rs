//! Patterns of serial numbers.

use fastrand::Rng;
use snowmint_core::{
    __private::{DefinitionExt, Pattern},
    Definition,
};

const ORDERS: &str = "SO-{scope}-{yyyy}{MM}{dd}-{n:6}";

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: snowmint_core::Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn pattern_that_is_wrong_is_refused_with_the_place_and_an_example() {
    for (pattern, words) in [
        ("SO-{YYYY}{n:6}", "character 4: {YYYY} is no field (the year is {yyyy})"),
        ("{yyyy}{mm}{n:6}", "character 7: {mm} is no field (the month is {MM}"),
        ("{yyyy}{MM}{DD}{n:6}", "the day of the month is {dd}"),
        ("{yyyy}{MM}{dd}{hh}{n:6}", "is {HH}"),
        ("{yyyyMMdd}{n:6}", "each has its own braces"),
        ("订单-yyyyMMdd-{n:6}", "character 4: `yyyy` would be printed as it stands"),
        ("%Y%m-{n:6}", "`%Y` would be printed"),
        ("${yyyy}{n:6}", "no `$` before it"),
        ("{{yyyy}}{n:6}", "is no field"),
        ("｛yy｝{n:6}", "must be the ASCII"),
        ("{seq}", "the fields are"),
        ("A{n}", "character 2: the number needs its count of digits"),
        ("{n:06d}", "count of digits"),
        ("{n:19}", "from 1 to 18"),
        ("{yy}{n:13}", "up to 12 digits"),
        ("{n:6", "never closed"),
        ("n:6}", "closes nothing"),
        ("A\n{n:6}", "cannot be seen"),
        ("A\u{202e}{n:6}", "cannot be seen"),
        ("{n:6} ", "ends with a space"),
        ("{scope}{scope}{n:6}", "character 8: this field is there already"),
        ("{yyyy}{yy}{n:6}", "there already"),
        ("{MM}{dd}{n:6}", "no year"),
        ("{yyyy}{dd}{n:6}", "no {MM}"),
        ("{yyyy}{MM}{HH}{n:6}", "no {dd}"),
        ("{yyyy}", "no {n:DIGITS}"),
        ("", "no {n:DIGITS}"),
        (&"A".repeat(129), "longer than 128"),
    ] {
        assert_says(Definition::serial(pattern).checked(), words);
        assert_says(pattern.parse::<Pattern>(), ORDERS);
    }
}

#[test]
fn zone_scope_or_option_that_is_wrong_is_refused() {
    let orders = || Definition::serial(ORDERS);
    for (zone, like) in [
        ("+08:00", "Asia/Shanghai"),
        ("EST", "abbreviation"),
        ("new york", "America/New_York"),
        ("Asia/Berlin", "Europe/Berlin"),
        ("Etc/Unknown", "not known"),
    ] {
        assert_says(orders().with_zone(zone).checked(), like);
    }
    assert_says(Definition::serial("{n:3}").with_zone("Asia/Tokyo").checked(), "no date");
    assert_says(orders().with_step(1_000_000).checked(), "from 1 to 999999");
    assert_says(orders().with_start(5).checked(), "`start` does not apply");
    assert_says(Definition::counter().with_zone("UTC").checked(), "`zone` does not apply");
    let pattern: Pattern = ORDERS.parse().unwrap();
    assert_says(pattern.check_scope("shop 42"), "character 5");
    assert_says(pattern.check_scope(&"a".repeat(65)), "too long");
    assert_says(pattern.check_scope(""), "needs a scope");
    assert_says("{n:3}".parse::<Pattern>().unwrap().check_scope("a"), "has no {scope}");
}

#[test]
fn text_that_the_pattern_cannot_give_is_refused() {
    for (text, words) in [
        ("PO-shop42-20261229-000001", "from its character 1"),
        ("SO--20261229-000001", "from its character 4"),
        ("SO-shop42-20261229-+00001", "from its character 20"),
        ("SO-shop42-20260230-000001", "no date"),
        ("SO-shop42-20261229-000000", "start at 1"),
    ] {
        assert_says(Definition::serial(ORDERS).decode_serial(text), words);
    }
    assert_says(Definition::serial("{n:3}").decode_serial("0011"), "too long");
}

/// The other languages are tested on the same file.
#[test]
fn vectors_hold() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../sdk/vectors/serials.json");
    let vectors: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let list = |name: &str| vectors[name].as_array().filter(|list| !list.is_empty()).unwrap();
    for case in list("texts") {
        let text = |name: &str| case[name].as_str().unwrap_or_default();
        let definition =
            Definition::serial(text("pattern")).with_zone(text("zone")).checked().unwrap();
        let calendar = definition.calendar().unwrap();
        let period = calendar.period_at(case["unix_ms"].as_i64().unwrap() * 1000);
        let position = period * calendar.pattern.stride() + text("number").parse::<u64>().unwrap();
        assert_eq!(calendar.pattern.write(text("scope"), position), text("text"));
        let integer = calendar.pattern.integer(position).ok().map(|it| it.to_string());
        assert_eq!(integer.as_deref(), case["integer"].as_str(), "{case}");
        let parts = definition.decode_serial(text("text")).unwrap();
        assert_eq!(
            (parts.scope.as_deref(), parts.period.as_deref()),
            (case["scope"].as_str(), case["period"].as_str())
        );
        assert_eq!(parts.number.to_string(), text("number"));
    }
    for pattern in list("refused_patterns") {
        assert!(pattern.as_str().unwrap().parse::<Pattern>().is_err(), "{pattern}");
    }
    for case in list("refused_texts") {
        let [pattern, text] = ["pattern", "text"].map(|name| case[name].as_str().unwrap());
        assert!(Definition::serial(pattern).decode_serial(text).is_err(), "{case}");
    }
}

/// A text that reads back as what it was written from cannot also be another's.
#[test]
fn any_pattern_is_refused_or_reads_back_exactly_what_it_writes() {
    let pieces = [
        "{yyyy}", "{yy}{MM}", "{MM}", "{dd}", "{HH}", "{scope}", "{n:2}", "{n:12}", "1", "-", "é",
        "{", "}", "n:",
    ];
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..30_000 {
        let text: String = (0..rng.usize(..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let Ok(pattern) = text.parse::<Pattern>() else { continue };
        accepted += 1;
        let scope: String =
            (0..rng.usize(1..4)).filter(|_| pattern.has_scope()).map(|_| rng.digit(10)).collect();
        let calendar = Definition::serial(&text).calendar().unwrap();
        let period = calendar.period_at(rng.i64(0..4_000_000_000) * 1_000_000);
        let position = period * pattern.stride() + rng.u64(1..pattern.stride());
        let written = pattern.write(&scope, position);
        assert_eq!(pattern.read(&written).unwrap(), (&*scope, position), "{text}");

        let mut damaged: Vec<_> = written.chars().collect();
        let at = rng.usize(..damaged.len());
        damaged.splice(
            at..at + rng.usize(..2),
            rng.choice([None, Some('9'), Some('é'), Some('+')]).flatten(),
        );
        let damaged = String::from_iter(damaged);
        if let Ok((scope, position)) = pattern.read(&damaged) {
            assert_eq!(pattern.write(scope, position), damaged, "{text}");
        }
    }
    assert!(accepted > 1000, "{accepted}");
}
