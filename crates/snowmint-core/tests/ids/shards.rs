use proptest::{collection::btree_set, prelude::*};
use snowmint_core::{__private::ShardsExt, Shards};

use crate::{assert_refused, seeded};

#[test]
fn lists_are_sorted_and_merged() {
    let shards = Shards::new(8, " 5, 1,4 - 5,4,").unwrap();
    assert_eq!((shards.to_string().as_str(), shards.count(), shards.chosen()), ("1,4-5", 8, 3));
    assert_eq!(shards, Shards::from_numbers(8, [5, 4, 1]).unwrap());
}

#[test]
fn empty_and_out_of_range_choices_are_refused() {
    assert_refused(Shards::new(8, ""), "no shard is chosen");
    assert_refused(Shards::from_numbers(8, []), "no shard is chosen");
    assert_refused(Shards::new(8, "3-8"), "0 to 7");
    assert_refused(Shards::new(0, "0"), "at least 1");
    for list in ["6-3", "-1", "3-", "a", "1;2"] {
        assert_refused(Shards::new(8, list), "1,4-5");
    }
}

#[test]
fn half_of_a_huge_count_needs_no_table() {
    let shards = Shards::new(1 << 62, &format!("5,{}-{}", 1_u64 << 61, (1_u64 << 62) - 1)).unwrap();
    assert_eq!(shards.select(shards.rank(6)), 1 << 61);
    assert_eq!(shards.select(shards.rank(1 << 62)), (1 << 62) + 5);
}

#[test]
fn the_mapping_saturates_instead_of_wrapping() {
    let shards = Shards::new(8, "3-6").unwrap();
    assert_eq!(shards.select(u64::MAX), u64::MAX);
    let all = Shards::new(1, "0").unwrap();
    assert_eq!((all.rank(u64::MAX), all.select(u64::MAX)), (u64::MAX, u64::MAX));
    let widest = Shards::new(u64::MAX, &format!("1,3-{}", u64::MAX - 1)).unwrap();
    assert_eq!(widest.rank(u64::MAX - 1), u64::MAX - 3);
}

fn choices() -> impl Strategy<Value = (u64, Vec<u64>)> {
    let counts = prop_oneof![1..40_u64, Just(1024), Just(65_536), 65_537..1_u64 << 61];
    counts.prop_flat_map(|count| (Just(count), btree_set(0..count, 1..6).prop_map(Vec::from_iter)))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_mapping_agrees_with_plain_division((count, chosen) in choices(), value in 0..1_u64 << 63) {
        let shards = Shards::from_numbers(count, chosen.iter().copied()).unwrap();
        let rank = |value: u64| {
            let below = chosen.iter().filter(|&&shard| shard < value % count).count();
            value / count * chosen.len() as u64 + below as u64
        };
        let next = shards.select(rank(value));
        prop_assert_eq!(shards.contains(value), chosen.contains(&(value % count)));
        prop_assert!(next >= value && chosen.contains(&(next % count)) && shards.contains(next));
        prop_assert_eq!(rank(next), rank(value));
        prop_assert_eq!(shards.rank(value), rank(value));
        prop_assert_eq!(shards.select(rank(value) + 1), shards.select(shards.rank(next + 1)));
    }
}
