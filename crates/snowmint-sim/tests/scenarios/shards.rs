//! Even shards, and routing to chosen ones.

use snowmint::Shards;
use snowmint_sim::shards::{Caller, Histogram, PATTERNS, Pattern, TRICKLE, draw};

use crate::support::*;

/// Pearson's test. Even draws pass it for every shard count, bar one time in millions.
#[track_caller]
fn assert_even(histogram: &Histogram, what: &str) {
    let (mean, freedom) = (histogram.mean(), (histogram.0.len() - 1) as f64);
    let spread: f64 = histogram.0.iter().map(|&count| (count as f64 - mean).powi(2) / mean).sum();
    assert!(spread <= freedom + 6.0 * (2.0 * freedom).sqrt() + 15.0, "{what}: {spread:.0}");
}

#[tokio::test(start_paused = true)]
async fn every_pattern_fills_up_to_1024_shards_about_evenly() {
    for &pattern in PATTERNS {
        let draws = if pattern.caller == Caller::OneShot { 2_000 } else { 8_000 };
        let ids = draw(pattern, Settings::new(), 200_000.min(draws * pattern.together)).await;
        for shards in [2, 3, 7, 10, 16, 100, 128, 641, 1000, 1023, 1024] {
            // IDs that are drawn together are neighbours, which widens chance by at most this.
            let together = if pattern.name == "100,000 a second" { 100 } else { pattern.together };
            let histogram = Histogram::of(&ids, shards);
            let per_draw = histogram.0.iter().map(|count| count.div_ceil(together as u64));
            assert_even(&Histogram(per_draw.collect()), &format!("{}, {shards}", pattern.name));
        }
    }
}

/// Time then never moves the shard, and 1,024 starts do not divide among 1,000.
#[tokio::test(start_paused = true)]
async fn draws_exactly_a_second_apart_favour_24_of_1000_shards() {
    let ids = draw(Pattern { pause: secs(1), ..TRICKLE }, Settings::new(), 20_000).await;
    let first_shard = (ids[0].as_u64() & !4095) % 1000;
    let is_favoured = |id: &&Id| (id.as_u64() - first_shard) % 1000 < 24;
    let share = ids.iter().filter(is_favoured).count() as f64 / ids.len() as f64;
    assert!((share - 48.0 / 1024.0).abs() < 0.005, "{share}");
}

#[tokio::test(start_paused = true)]
async fn million_ids_at_high_rates_fill_16_shards_within_two_percent() {
    for &pattern in PATTERNS.iter().filter(|pattern| pattern.together >= 1_000) {
        let ids = draw(pattern, Settings::new(), 1_000_000).await;
        assert!(Histogram::of(&ids, 16).excess() < 2.0, "{}", pattern.name);
    }
}

#[tokio::test(start_paused = true)]
async fn slow_ids_all_fall_in_one_shard_from_zero_and_spread_by_default() {
    let from_zero = draw(TRICKLE, settings("sequence-start=zero"), 1_600).await;
    assert_eq!(Histogram::of(&from_zero, 16).0[0], 1_600);
    assert_even(&Histogram::of(&draw(TRICKLE, Settings::new(), 16_000).await, 16), "default");
}

#[tokio::test(start_paused = true)]
async fn routed_ids_are_even_rising_and_unique_beside_unrouted_ones() {
    let small = snowflake("time:41,worker:4,sequence:5");
    for definition in [Definition::snowflake(), small, Definition::segment(), Definition::counter()]
    {
        for (count, into) in [(8, "3-6"), (8, "1,4-5"), (7, "0,6"), (1, "0"), (1001, "5,990-993")] {
            let (_world, node) = running("ids", definition.clone(), "").await;
            let (generator, shards) =
                (node.generator("ids").await.unwrap(), Shards::new(count, into).unwrap());
            let view = generator.routed(shards.clone()).unwrap();
            let (mut all, mut routed) = (Vec::new(), Vec::new());
            for round in 0..200 {
                all.extend(trickle(&node, "ids", round % 3, ms(round as u64 % 2)).await);
                let mut ids = vec![view.next_id_async().await.unwrap(); 1 + round % 4];
                view.fill_async(&mut ids[1..]).await.unwrap();
                node.vouch(&generator, &ids);
                all.extend(&ids);
                routed.extend(ids);
            }
            let what = format!("{definition}: {shards:?}");
            assert_eq!(steps_back(&all), 0, "{what}");
            assert!(routed.iter().all(|&id| shards.contains(id)), "{what}");
            let counts = Histogram::of(&routed, count).0.into_iter().zip(0_u64..);
            let chosen =
                counts.filter(|&(_, shard)| shards.contains(shard)).map(|(count, _)| count);
            assert_even(&Histogram(chosen.collect()), &what);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn views_that_issue_one_id_each_fill_their_shards_evenly() {
    let (_world, node, _) = issuing("").await;
    let mut ids = Vec::new();
    for _ in 0..3_000 {
        sleep(ms(1)).await;
        let view = node.generator(DEFAULT).await.unwrap().routed(Shards::new(8, "1,4-5").unwrap());
        ids.push(view.unwrap().next_id_async().await.unwrap());
    }
    let counts = Histogram::of(&ids, 8).0;
    assert_even(&Histogram(vec![counts[1], counts[4], counts[5]]), "one each");
}

#[tokio::test(start_paused = true)]
async fn shards_that_the_worker_decides_are_refused() {
    let (_world, node) = running("sony", snowflake("sonyflake"), "").await;
    let routed = node.generator("sony").await.unwrap().routed(Shards::new(8, "3").unwrap());
    assert_refused(routed, ErrorKind::InvalidInput, &["low bits"]);
}
