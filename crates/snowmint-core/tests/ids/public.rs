use proptest::prelude::*;
use serde_json::Value;
use snowmint_core::{
    __private::{PublicCodecExt, StoreKey, check_prefix},
    Format, Id, PublicCodec,
};

use crate::{assert_refused, seeded};

fn codec(name: &str) -> PublicCodec {
    PublicCodec::new("ord", StoreKey([7; 16]).for_namespace(name)).unwrap()
}

fn any_id() -> impl Strategy<Value = Id> {
    (any::<u64>(), 1..64).prop_map(|(bits, shift)| Id::new(bits >> shift).unwrap())
}

#[test]
fn vectors_for_other_languages_hold() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../sdk/vectors/public-ids.json");
    let vectors: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let each = |value: &Value| value.as_array().filter(|it| !it.is_empty()).unwrap().clone();
    let store_key = StoreKey(hex::FromHex::from_hex(text(&vectors["store_key"])).unwrap());
    assert_eq!(store_key.fingerprint(), vectors["fingerprint"]);
    for namespace in each(&vectors["namespaces"]) {
        let key = store_key.for_namespace(&text(&namespace["name"]));
        assert_eq!(hex::encode(key), namespace["key"]);
        let codec = PublicCodec::new(&text(&namespace["prefix"]), key).unwrap();
        for pair in each(&namespace["ids"]) {
            let (id, public) = (text(&pair["id"]).parse().unwrap(), text(&pair["public"]));
            assert_eq!(codec.encode(id).as_str(), public);
            assert_eq!(codec.decode(&public).unwrap(), id);
            assert_eq!(codec.decode(&public.to_uppercase()).unwrap(), id);
        }
        for case in each(&namespace["refused"]) {
            assert!(codec.decode(&text(&case["text"])).is_err(), "{case}");
        }
    }
    for prefix in each(&vectors["refused_prefixes"]) {
        assert!(check_prefix(&text(&prefix)).is_err(), "{prefix}");
    }
}

#[test]
fn no_single_typo_is_read_as_an_id() {
    let codec = codec("orders");
    let text = codec.encode(Id::new(48_211).unwrap());
    for (index, typed) in (0..text.len()).flat_map(|index| (0..128).map(move |c| (index, c))) {
        let mut typo = text.as_bytes().to_vec();
        typo[index] = typed;
        let typo = String::from_utf8(typo).unwrap();
        assert_eq!(codec.decode(&typo).is_ok(), typo.eq_ignore_ascii_case(&text), "{typo}");
    }
}

#[test]
fn refusals_show_the_place_and_an_example() {
    let (orders, id) = (codec("orders"), Id::new(1).unwrap());
    let text = orders.encode(id);
    assert_refused(orders.decode("48211"), "does not start with `ord_`");
    assert_refused(orders.decode("ord_5kO"), "character 7 is 'O'");
    assert_refused(orders.decode(&format!("{text}\n")), r"character 31 is '\n'");
    assert_refused(orders.decode(&text[..29]), "25 characters follow `ord_`");
    assert_refused(orders.decode(""), "as in ord_5k3v0c8w1r7m2x9b4n6t0q8hjd");
    assert_refused(orders.decode(&codec("users").encode(id)), "another namespace");
    assert_refused(Format::Decimal.parse(&text), "choose the format `public`");

    assert_refused(check_prefix("Ord"), "character 1 is 'O'");
    assert_refused(check_prefix("ord_"), "added for you");
    assert_refused(check_prefix("1st"), "character 1 is no letter");
    assert_refused(check_prefix(&"x".repeat(17)), "it has 17 characters");
    assert_refused(check_prefix(""), "such as `ord`");
}

#[test]
fn debug_output_holds_no_key() {
    assert_eq!(format!("{:?}", codec("orders")), r#"PublicCodec { prefix: "ord", .. }"#);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_id_comes_back_under_every_prefix(
        id in any_id(),
        key: [u8; 16],
        prefix in "[a-z]([a-z0-9_]{0,14}[a-z0-9])?",
    ) {
        let codec = PublicCodec::new(&prefix, key).unwrap();
        let text = codec.encode(id);
        prop_assert_eq!((codec.prefix(), text.len()), (&*prefix, prefix.len() + 27));
        prop_assert_eq!(codec.decode(&text).unwrap(), id);
        prop_assert_eq!(codec.decode(&text.to_uppercase()).unwrap(), id);
    }

    #[test]
    fn edited_text_is_refused_in_one_short_line(
        id in any_id(),
        (start, len) in (0..=30_usize, 0..4_usize),
        pasted in "(?s).{0,3}|[0-9a-z_-]{0,2}|.{50,90}",
    ) {
        let codec = codec("orders");
        let text = codec.encode(id);
        let edited = format!("{}{pasted}{}", &text[..start], &text[30.min(start + len)..]);
        match codec.decode(&edited) {
            Ok(read) => prop_assert!(read == id && edited.eq_ignore_ascii_case(&text)),
            Err(why) => {
                let why = why.to_string();
                prop_assert!(!why.contains(char::is_control) && why.len() < 700, "{}", why);
            }
        }
    }
}
