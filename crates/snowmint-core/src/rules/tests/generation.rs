use crate::rules::{
    FailoverPolicy::{self, Refuse, Skip, Trust},
    Generation, Sighting, Verdict,
};

const HOUR_MS: i64 = 3_600_000;

fn seen<'a>(
    stored: Option<&'a Generation>,
    own: Option<&'a Generation>,
    lineage: Option<&'a str>,
) -> Sighting<'a> {
    Sighting { stored, own, lineage, timeline: 0, loss: None }
}

/// The first generation, on server `a`.
fn first(policy: FailoverPolicy) -> Generation {
    Generation { policy, ..seen(None, None, Some("a")).first("0".into(), 0) }
}

/// The one after `last`, on server `b`.
fn after(last: &Generation, now_ms: i64) -> Generation {
    let token = (last.number + 1).to_string();
    seen(Some(last), None, Some("b")).successor(token, now_ms, "a test".into())
}

fn recovers(sighting: Sighting) -> bool {
    matches!(sighting.verdict(), Verdict::Recover(_))
}

#[test]
fn policy_decides_what_another_lineage_or_none_does() {
    let verdict = |policy, lineage| seen(Some(&first(policy)), None, lineage).verdict();
    for policy in [Skip, Refuse, Trust] {
        assert_eq!(verdict(policy, Some("a")), Verdict::Adopt);
        assert_eq!(policy.to_string().to_uppercase().parse::<FailoverPolicy>().unwrap(), policy);
    }
    assert!(recovers(seen(Some(&first(Skip)), None, Some("b"))));
    assert_eq!([Refuse, Trust].map(|it| verdict(it, Some("b"))), [Verdict::Refuse, Verdict::Note]);
    assert_eq!(
        [Skip, Refuse, Trust].map(|it| verdict(it, None)),
        [Verdict::NoLineage, Verdict::NoLineage, Verdict::Adopt]
    );
}

#[test]
fn store_that_never_had_a_generation_or_a_lineage_skips_nothing() {
    assert_eq!(seen(None, None, Some("a")).verdict(), Verdict::Begin);
    let unprotected = Generation { lineage: None, ..first(Refuse) };
    assert_eq!(seen(Some(&unprotected), None, None).verdict(), Verdict::Adopt);
    assert_eq!(seen(Some(&unprotected), None, Some("a")).verdict(), Verdict::Note);
}

#[test]
fn node_follows_a_successor_and_makes_up_for_a_generation_or_a_write_that_is_lost() {
    let zero = first(Skip);
    let one = after(&zero, 0);
    let with_loss =
        |own| Sighting { loss: Some("a write"), ..seen(Some(&one), Some(own), Some("b")) };
    assert_eq!(with_loss(&zero).verdict(), Verdict::Adopt);
    assert_eq!(with_loss(&one).verdict(), Verdict::Recover("a write".into()));
    assert_eq!(seen(Some(&one), Some(&one), Some("b")).verdict(), Verdict::Adopt);
    assert!(recovers(seen(None, Some(&one), Some("b"))));

    let lost = seen(Some(&zero), Some(&one), Some("a"));
    assert!(recovers(lost));
    let two = lost.successor("2".into(), 0, String::new());
    assert_eq!((two.number, two.gaps, two.ancestors), (2, 2, vec!["1".into(), "0".into()]));
}

#[test]
fn each_promotion_counts_as_a_gap() {
    let zero = Generation { timeline: 2, ..first(Trust) };
    let sighting = Sighting { timeline: 5, ..seen(Some(&zero), None, Some("b")) };
    let next = sighting.successor("1".into(), 7, String::new());
    assert_eq!((next.gaps, next.timeline, next.started_ms, next.policy), (3, 5, 7, Trust));
}

#[test]
fn generation_that_counted_a_later_promotion_makes_up_for_one_that_was_lost() {
    let own = Generation { token: "lost".into(), timeline: 1, ..after(&first(Skip), 5) };
    let stored = Generation { timeline: 2, gaps: 2, ..after(&first(Skip), 5) };
    assert_eq!(seen(Some(&stored), Some(&own), Some("b")).verdict(), Verdict::Adopt);
    for short in [
        Generation { timeline: 1, ..stored.clone() },
        Generation { gaps: 1, ..stored.clone() },
        Generation { started_ms: 4, ..stored.clone() },
    ] {
        assert!(recovers(seen(Some(&short), Some(&own), Some("b"))));
    }
}

#[test]
fn new_namespace_skips_the_gaps_of_recoveries_that_each_followed_within_an_hour() {
    let one = after(&first(Skip), 0);
    let three = after(&after(&one, HOUR_MS), 2 * HOUR_MS - 1);
    assert_eq!(three.gaps_of_namespace_created_at(3 * HOUR_MS - 2), 1);
    assert_eq!(three.gaps_of_namespace_created_at(3 * HOUR_MS - 1), 3);
}

#[test]
fn only_the_latest_ancestors_are_kept() {
    let last = (0..70).fold(first(Skip), |last, _| after(&last, 0));
    assert_eq!((last.ancestors.len(), &*last.ancestors[0]), (64, "6"));
}

#[test]
fn server_that_was_left_is_the_old_primary_for_thirty_seconds() {
    let zero = first(Skip);
    let one = after(&zero, 1000);
    let left = seen(Some(&zero), Some(&one), Some("a"));
    assert!(left.is_old_primary(30_999) && !left.is_old_primary(31_000));
    let stranger = Generation { token: "other".into(), ..zero.clone() };
    let in_place = Generation { lineage: Some("a".into()), ..one.clone() };
    for other in [
        Sighting { lineage: Some("c"), ..left },
        Sighting { stored: Some(&stranger), ..left },
        Sighting { own: Some(&in_place), ..left },
    ] {
        assert!(!other.is_old_primary(1000));
    }
}
