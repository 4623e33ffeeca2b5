//! Lists and exports as people save them, through the reader that `audit` and `decode` share.

use std::io::{self, Read};

use crate::support::User;

#[track_caller]
fn assert_reads_both_ids(arguments: &str, input: impl AsRef<[u8]>) {
    let ran = User::new().feed(&format!("decode --json {arguments}"), &input).ok();
    let ids: Vec<_> = ran.out.lines().filter_map(|line| line.split('"').nth(3)).collect();
    assert_eq!(ids, ["176181250", "176185345"], "{}", String::from_utf8_lossy(input.as_ref()));
}

fn with_ids(template: &str) -> String {
    template.replace("{1}", "176181250").replace("{2}", "176185345")
}

#[test]
fn lists_are_read_however_they_were_saved() {
    for template in [
        "{1}\n{2}",
        "\u{feff}{1}\r\n\r\n{2}\r\n",
        "{1}\r{2}\r",
        "  {1} \n\t\n\"{2}\"\n",
        "Orders, March\n\norder_no\n{1}\nNULL\n{2}\n",
        "{1},\n{2},\n",
        "=\"{1}\"\n'{2}\n",
        "\"176,181,250\"\n176 185 345\n",
        "{1}.0\n{2}.0\n",
    ] {
        assert_reads_both_ids("", with_ids(template));
    }
    let utf16 = with_ids("\u{feff}{1}\r\n{2}\r\n");
    assert_reads_both_ids("", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
}

#[test]
fn the_id_column_is_found_in_any_export() {
    for template in [
        "n,id\n7,{1}\n8,{2}\n",
        "sep=;\nAmount;ID\n1,5;{1}\n;\n2,5;{2}\nTotal;352366595\n",
        "Orders,,\nRows,2,\n,,\nnote,\"Id\",n\n\"a,\n\"\"b\"\"\",{1},7\nc,{2},8\n",
        "n\tid\n7\t{1}\n8\t\\N\nn\tid\n9\t{2}\n",
        " n |    id\n---+-----------\n 7 | {1}\n 8 | {2}\n(2 rows)\n",
        "+---+----+\n| n | id |\n+---+----+\n| 7 | {1} |\n| 8 | {2} |\n+---+----+\n",
    ] {
        assert_reads_both_ids("", with_ids(template));
    }
    assert_reads_both_ids("", [b"name,id\nZo\xeb,", with_ids("{1}\nAl,{2}").as_bytes()].concat());
}

#[test]
fn another_column_is_chosen_by_name_or_number() {
    let export = with_ids("id,Order ID\n1,{1}\n2,{2}\n");
    assert_reads_both_ids("--column order_id", &export);
    assert_reads_both_ids("--column 2", &export);
    assert_reads_both_ids("--column 2", with_ids("1;{1}\n2;{2}\n"));
}

#[test]
fn input_that_could_be_misread_is_refused_with_the_cause() {
    for (arguments, input, cause) in [
        ("", "order,customer\n1,2\n", "\"order\", \"customer\"; choose one with --column"),
        ("", "1,2\n3,4\n", "--column"),
        ("", "176,181,250\n5\n", "--column"),
        ("", "id,ID\n1,2\n", "several columns"),
        ("--column nope", "id,n\n1,2\n", "no column `nope`"),
        ("--column 3", "1,2\n", "no column `3`"),
        ("", "name,id\nSmith, 7,1\n", "3 cells"),
        ("", "id,note\n1,\"open\n2,b\n", "never closed"),
        ("", "1.2E+18\n5\n", "spreadsheet"),
        ("", "id\n1,16979E+18\n", "spreadsheet"),
        ("", "0JferHIEYZk\n", "--format"),
        ("", "PK\u{3}\u{4}\0\0", "save a spreadsheet as CSV"),
    ] {
        User::new().feed(&format!("decode {arguments}"), input).refused(2, cause);
    }
}

#[test]
fn an_endless_line_is_refused_without_reading_it_all() {
    let user = User::new();
    for command in ["audit", "decode"] {
        user.feed_from(command, io::repeat(b'7')).refused(2, "limit of 1 MiB");
        let open_quote = b"id,note\n1,\"".chain(io::repeat(b'\n'));
        user.feed_from(command, open_quote).refused(2, "stdin:2: this row is over the limit");
    }
}
