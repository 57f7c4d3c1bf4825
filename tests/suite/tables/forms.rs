//! A file as a spreadsheet saves it gives the clean file's task, or a message that names the cause.

use super::{output, refused};
use crate::folder::Folder;

const CLEAN: &str = "id,city,joined,spend,left
007,Liège,2024-01-25,1234.5,yes
008,Oslo,2024-02-03,-20.25,no
009,Liège,2023-11-30,,no
010,Oslo,2024-02-03,300,yes
";
const FACTS: &str = "t_city('007', 'Liège').\nt_city('008', 'Oslo').\nt_city('009', 'Liège').
t_city('010', 'Oslo').\nt_joined('007', 19747).\nt_joined('008', 19756).
t_joined('009', 19691).\nt_joined('010', 19756).\nt_spend('007', 1234.5).
t_spend('008', -20.25).\nt_spend('010', 300).\n";
const IMPORT: &str = "import t.csv --target t.left -o task";

#[track_caller]
fn facts(text: impl AsRef<[u8]>, options: &str) -> String {
    let folder = Folder::new(&[]);
    folder.write("t.csv", text);
    output(&folder, &format!("{IMPORT} {options}"));
    folder.read("task.facts.pl")
}

fn with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(CLEAN.into(), |text: String, (old, new)| text.replace(old, new))
}

fn dated([first, second, third]: [&str; 3]) -> String {
    with(&[("2024-01-25", first), ("2024-02-03", second), ("2023-11-30", third)])
}

#[test]
fn spreadsheet_forms_give_the_same_facts() {
    let forms = [
        CLEAN.into(),
        format!("\u{feff}{}", with(&[("\n", "\r\n")])),
        with(&[("\n", "\r")]),
        with(&[(",", "\t")]),
        with(&[(",", " , ")]),
        with(&[("\n", ",\n")]),
        with(&[(",", ";"), (".", ","), ("1234", "1.234")]),
        with(&[(",", ";"), (".", ","), ("1234,5", "1\u{a0}234,50 €")]),
        with(&[("1234.5", "\"$1,234.50\""), ("-20.25", "(20.25)"), (",,", ",#DIV/0!,")]),
        with(&[("-20.25", "−2.025E+01"), ("300", "30000%"), (",,", ",n/a,")]),
        with(&[
            ("009,Liège", "009,Lie\u{300}ge"),
            ("010,Oslo", "010,oslo."),
            ("no\n009", "No\n009"),
        ]),
        with(&[("id,city", "ID,City"), ("no\n009", "no\n\n,,,,\n  \n009")]),
        format!("sep=|\n{}", with(&[(",", "|")])),
        format!(
            "Report,,,,\nExported:,2025-11-19,,,\n,,,,\nWho,,,What,\n{CLEAN}Total,,,1514.25,\n"
        ),
        format!("# Source: a shop, a bank\n{CLEAN}End of report\n"),
        dated(["25/01/2024", "03/02/2024", "30/11/2023"]),
        dated(["1/25/24", "2/3/24 12:00 AM", "11/30/23"]),
        dated(["25.01.2024", "03.02.2024", "30.11.2023"]),
        dated(["25-Jan-24", "\"February 3, 2024\"", "2023/11/30"]),
        dated(["2024-01-25T00:00:00Z", "2024-02-03 00:00", "2023-11-30"]),
    ];
    forms.iter().for_each(|form| assert_eq!(facts(form, ""), FACTS, "{form}"));
    let timed = facts(dated(["2024-01-25 14:30:05", "3 Feb 2024 2:30 pm", "2023-11-30"]), "");
    assert!(timed.contains("19747.604224537037).\nt_joined('008', 19756.604166666668)"), "{timed}");
}

#[test]
fn what_is_ambiguous_or_broken_is_named_with_its_line_and_remedy() {
    let unsure = dated(["01/02/2024", "03/02/2024", "04/04/2023"]);
    let grouped = with(&[(",", ";"), ("1234.5", "1.234"), ("-20.25", "20")]);
    let cases: [(String, &[&str]); 11] = [
        (unsure.clone(), &["t.csv, line 2", "\"01/02/2024\"", "--date-order"]),
        (grouped.clone(), &["t.csv, line 2", "\"1.234\"", "--decimal"]),
        (
            with(&[("300", "about 300"), ("\n", "\r\n\r\n")]),
            &["line 9", "spend", "--missing 'about 300'"],
        ),
        (
            with(&[("300", "\"3,5\"")]),
            &["line 5", "\"3,5\" in column spend is not written like \"1234.5\""],
        ),
        (with(&[("2023-11-30", "2023-02-30")]), &["line 4", "is not a date"]),
        (with(&[("300", "3,5")]), &["line 5", "6 cell(s)"]),
        (with(&[("008,Oslo", "008,\"Oslo")]), &["line 3", "never closed"]),
        (with(&[(",Oslo", ",\"Oslo")]), &["line 3", "closed only in a later row"]),
        (with(&[("spend", "city")]), &["line 1", "two columns"]),
        (CLEAN.split_once('\n').unwrap().1.into(), &["line 1", "names of the columns"]),
        ("\n\n".into(), &["t.csv is empty"]),
    ];
    for (text, pieces) in cases {
        refused(&Folder::new(&[("t.csv", &text)]), IMPORT, pieces);
    }
    assert!(facts(&unsure, "--date-order dmy").contains("t_joined('007', 19754)"));
    assert!(facts(&unsure, "--date-order mdy").contains("t_joined('007', 19724)"));
    assert!(facts(&grouped, "--decimal comma").contains("t_spend('007', 1234)"));
    assert!(facts(&grouped, "--decimal point").contains("t_spend('007', 1.234)"));
}

#[test]
fn another_encoding_must_be_named() {
    let (folder, latin) = (Folder::new(&[]), CLEAN.chars().map(|c| c as u8).collect::<Vec<u8>>());
    folder.write("t.csv", &latin);
    refused(&folder, IMPORT, &["t.csv, line 2", "--encoding latin1"]);
    assert_eq!(facts(latin, "--encoding latin1"), FACTS);
    let wide: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(facts(wide, "--encoding utf-16"), FACTS);
}
