use proptest::prelude::*;
use snowmint_core::{__private::FormatExt, Format, Id};

use crate::{assert_refused, seeded};

#[test]
fn text_forms_match_other_implementations() {
    for (format, value, text) in [
        (Format::Base62, 266_300_479_548_424_192_u64, "0JferHIEYZk"),
        (Format::Base62, 393_826_547_217_232_108, "0T5jFDIkmmy"),
        (Format::Base32, 393_826_547_217_232_108, "0AXS751X00W7C"),
        (Format::Base36, u64::MAX, "3w5e11264sgsf"),
        (Format::Hex, 176_181_250, "000000000a805002"),
        (Format::Decimal, 0, "0"),
    ] {
        assert_eq!(format.encode(value).as_str(), text);
        assert_eq!(format.parse(text).unwrap(), value);
    }
}

#[test]
fn short_text_is_padded_and_only_base62_minds_case() {
    assert_eq!(Format::Hex.parse("Ff").unwrap(), 255);
    assert_eq!(Format::Base32.parse("z").unwrap(), 31);
    assert_eq!(Format::Base36.parse("Z").unwrap(), 35);
    assert_eq!(Format::Base62.parse("Z").unwrap(), 35);
    assert_eq!(Format::Base62.parse("z").unwrap(), 61);
}

#[test]
fn overflow_is_refused_with_the_limit() {
    for (format, one_too_many) in [
        (Format::Decimal, "18446744073709551616"),
        (Format::Hex, "10000000000000000"),
        (Format::Base32, "G000000000000"),
        (Format::Base36, "3w5e11264sgsg"),
        (Format::Base62, "LygHa16AHYG"),
    ] {
        let highest = format.encode(u64::MAX);
        assert_eq!(format.parse(&highest).unwrap(), u64::MAX);
        assert_refused(format.parse(one_too_many), &highest);
    }
    assert_refused("9223372036854775808".parse::<Id>(), "0 to 9223372036854775807");
}

#[test]
fn foreign_characters_are_named() {
    for (format, text, foreign) in [
        (Format::Decimal, "+1", "'+'"),
        (Format::Decimal, "-1", "'-'"),
        (Format::Decimal, "1 ", "' '"),
        (Format::Decimal, "1\u{1b}", "'\\u{1b}'"),
        (Format::Hex, "0x1f", "'x'"),
        (Format::Base32, "0U", "'U'"),
        (Format::Base62, "é", "'é'"),
    ] {
        assert_refused(format.parse(text), foreign);
    }
    assert_refused(Format::Decimal.parse(""), "1 to 20 characters");
}

#[test]
fn decimal_text_is_read_only_if_every_byte_is_a_digit() {
    for (place, byte) in (0..20).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
        let mut text = *b"09999999999999999999";
        text[place] = byte;
        let by_std = str::from_utf8(&text).ok().and_then(|text| text.parse::<u64>().ok());
        assert_eq!(Format::Decimal.read(&text), by_std.filter(|_| byte != b'+'));
    }
}

#[test]
fn a_rounded_number_is_named_as_such() {
    for text in ["1.2E+18", "1,2E+18", "1.16978604279926e18", "1E+18", "1169786042799259000.0"] {
        assert_refused(Format::Decimal.parse(text), "spreadsheet");
    }
}

#[test]
fn a_refusal_quotes_only_the_start_of_long_text() {
    let refusal = Format::Decimal.parse(&"7".repeat(1 << 20)).unwrap_err();
    assert!(refusal.to_string().len() < 200);
}

#[test]
fn formats_are_found_by_name() {
    for &format in Format::ALL {
        assert_eq!(format.to_string().to_uppercase().parse::<Format>().unwrap(), format);
    }
    assert_refused("base64".parse::<Format>(), "base62");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_form_round_trips(bits: u64, shift in 0..64) {
        for &format in Format::ALL {
            prop_assert_eq!(format.parse(&format.encode(bits >> shift)).unwrap(), bits >> shift);
        }
    }

    #[test]
    fn fixed_width_text_sorts_as_the_numbers_do(a: u64, flipped: u64, shift in 0..64) {
        let b = a ^ (flipped >> shift);
        for &format in &Format::ALL[1..] {
            prop_assert_eq!(format.encode(a).as_str().cmp(&format.encode(b)), a.cmp(&b));
        }
    }
}
