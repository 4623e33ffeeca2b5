use snowmint_core::Id;

#[test]
fn an_id_is_written_as_a_string_and_read_from_either() {
    let id = Id::new(9_007_199_254_740_993).unwrap();
    assert_eq!(serde_json::to_string(&id).unwrap(), r#""9007199254740993""#);
    for json in [r#""9007199254740993""#, "9007199254740993"] {
        assert_eq!(serde_json::from_str::<Id>(json).unwrap(), id);
    }
}

#[test]
fn json_that_is_no_id_is_refused() {
    for json in ["-1", "1.5", "1.2e18", "9223372036854775808", r#""""#, r#""+1""#, "null"] {
        assert!(serde_json::from_str::<Id>(json).is_err(), "{json}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn helpers_choose_how_a_field_is_written_and_read_both_ways() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Row {
        #[serde(with = "snowmint_core::as_number")]
        id: Id,
        #[serde(with = "snowmint_core::as_string")]
        parent: i64,
    }

    let row = Row { id: Id::new(7).unwrap(), parent: 5 };
    assert_eq!(serde_json::to_string(&row).unwrap(), r#"{"id":7,"parent":"5"}"#);
    assert_eq!(serde_json::from_str::<Row>(r#"{"id":"7","parent":5}"#).unwrap(), row);
    assert!(serde_json::to_string(&Row { parent: -1, ..row }).is_err());
}
