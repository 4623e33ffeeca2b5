//! Public IDs, beside the usual other way to an ID for URLs: a UUIDv7.

use std::hint::black_box;

use snowmint::{Definition, Id, Mint};
use uuid::Uuid;

use crate::{
    ALLOCATOR,
    measure::{Contender, print_races},
};

pub fn run() {
    let mint = Mint::open("memory:").unwrap();
    mint.create("orders", Definition::segment().with_public_prefix("ord")).unwrap();
    let codec = &mint.public_codec("orders").unwrap();
    let ids = &Vec::from_iter((0..1024).filter_map(|index| Id::new((1 << 58) + index)));
    let texts = &Vec::from_iter(ids.iter().map(|&id| codec.encode(id).to_string()));
    let contenders = [
        Contender::new("make a UUIDv7 and format it", || {
            let mut buffer = Uuid::encode_buffer();
            move || black_box(Uuid::now_v7().hyphenated().encode_lower(&mut buffer)).len()
        }),
        Contender::new("encode a public ID", move || {
            let mut ids = ids.iter().cycle();
            move || black_box(codec.encode(*ids.next().unwrap()).as_str()).len()
        }),
        Contender::new("decode a public ID", move || {
            let mut texts = texts.iter().cycle();
            move || codec.decode(texts.next().unwrap()).unwrap()
        }),
    ];
    print_races(&contenders, &[1]);

    const COUNT: usize = 10_000_000;
    let before = ALLOCATOR.stats().allocations;
    for &id in ids.iter().cycle().take(COUNT) {
        assert_eq!(codec.decode(black_box(&codec.encode(id))).unwrap(), id);
    }
    let allocations = ALLOCATOR.stats().allocations - before;
    println!("\n{allocations} allocations in the whole process during {COUNT} round trips");
}
