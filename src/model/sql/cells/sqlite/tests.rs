//! Each text is read as the importer reads it, or is a fault.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::model::sql::cells::SqlCellReader;
use crate::tables::{
    Categories, ColumnKind, DateDigits, DateFormat, DateOrder, DateScale, Decimal, ValueFormat,
    cleaned, numbers,
};

/// What the importer makes of a text, unless it refuses it.
fn imported(kind: &ColumnKind, text: &str) -> Option<Value> {
    match (kind, cleaned(text)) {
        (_, "") => Some(Value::Null),
        (ColumnKind::Category(categories), text) => Some(categories.namer()(text).into()),
        (_, text) if numbers::is_unknown(text) => Some(Value::Null),
        (ColumnKind::Number(format), text) => numbers::parse(text, format.choice?).map(Value::Real),
        (ColumnKind::Date(format), text) => format.value(text).map(Value::Real),
        _ => unreachable!("rules test no other kind"),
    }
}

/// Checks every text, and gives those that are no faults.
fn read(kind: &ColumnKind, texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let (reader, database) =
        (SqlCellReader { kind, missing: &[] }, Connection::open_in_memory().unwrap());
    let faults = reader.check().faults("SELECT 'here' AS place, ?1 AS x", &[]);
    let value = format!("SELECT {} FROM (SELECT {} AS v)", reader.value("v"), reader.cleaned("?1"));
    let [mut faults, mut value] = [faults, value].map(|sql| database.prepare(&sql).unwrap());
    let is_read = |text: &String| {
        let found = value.query_one([text], |row| row.get(0)).unwrap();
        let is_fault = faults.exists([text]).unwrap();
        assert!(is_fault || Some(&found) == imported(kind, text).as_ref(), "{text:?} as {found:?}");
        !is_fault
    };
    texts.into_iter().filter(is_read).collect()
}

/// The texts between bars are read, and so are some that are a few edits away from them.
fn check(kind: &ColumnKind, ordinary: &str, edits: &str) {
    let ordinary: Vec<String> = ordinary.split('|').map(String::from).collect();
    assert_eq!(read(kind, ordinary.clone()), ordinary);
    let (mut random, edits) = (ChaCha8Rng::seed_from_u64(0), Vec::from_iter(edits.chars()));
    let edited = |_| {
        let mut text: Vec<char> = ordinary.choose(&mut random).unwrap().chars().collect();
        for _ in 0..random.random_range(1..3) {
            let at = random.random_range(0..=text.len());
            let end = text.len().min(at + random.random_range(0..2));
            text.splice(
                at..end,
                edits.choose(&mut random).copied().filter(|_| random.random_bool(0.8)),
            );
        }
        String::from_iter(text)
    };
    assert!(read(kind, (0..4000).map(edited)).len() > 50);
}

#[test]
fn numbers_as_people_write_them() {
    let ordinary = "1,250.00|-7|17.0| 3.5\t|$1,234,567|(12.50)|5-|−4 €|+.5|5.|12.5%|-1.5E-7|1e+30|\
                    1'250.75|1\u{202f}000|£ (3)|N/A|#DIV/0!|-||0.484486|0.000|007";
    let edits = "0019.,,eE-−+()%$ '’\u{a0}\u{2003}\t#_x\0";
    let kind = |choice| ColumnKind::Number(ValueFormat { choice: Some(choice), is_plain: true });
    check(&kind(Decimal::Point), ordinary, edits);
    let swapped = ordinary.replace(',', ";").replace('.', ",").replace(';', ".");
    check(&kind(Decimal::Comma), &(swapped + "|17.0"), edits);
}

#[test]
fn a_decimal_becomes_the_nearest_float() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let decimal = |at: usize| {
        let (size, places) = (random.random_range(-1e4..1e4f64), random.random_range(0..25));
        match at % 3 {
            0 => format!("{size:.places$}"),
            1 => format!("{size}"),
            _ => format!("{size:.places$}e{}", random.random_range(-280..280)),
        }
    };
    let kind = ColumnKind::Number(ValueFormat { choice: Some(Decimal::Point), is_plain: true });
    assert_eq!(read(&kind, (0..3000).map(decimal)).len(), 3000);
}

#[test]
fn dates_as_people_write_them() {
    let iso =
        "2024-02-29|1999-12-31 23:59|2024-01-05T07:08:09.25+01:00|2024-01-05 07:08:09 UTC|NaT|#N/A";
    let others = "|10/11/12|01.02.03 7:05 pm|3 Sept 2024|March 1, 24 12:30:01AM|2024/1/5|5-jan-69";
    let edits = "00123369-/., :TtZamp+#\u{a0}é";
    let zoned = "|2024-01-01 01:30:00-0530|2023-12-31T23:59:59.9999-01|1969-01-05 07:08:09 +01:00";
    let worded = "|1/2/24 6:30 PM -05:00|2024-01-01 01:30 GMT+2|2024-01-01 01:30+2:30";
    let kind = |order, is_plain, first_year, scale| {
        let written = ValueFormat { choice: Some(order), is_plain };
        ColumnKind::Date(DateFormat { written, digits: None, first_year, scale })
    };
    for scale in [DateScale::Days, DateScale::Years, DateScale::Released] {
        check(&kind(DateOrder::Dmy, true, 1969, scale), &[iso, zoned].concat(), edits);
    }
    let all = [iso, others, zoned, worded].concat();
    check(&kind(DateOrder::Dmy, false, 1900, DateScale::Days), &all, edits);
    check(&kind(DateOrder::Mdy, false, 1927, DateScale::Years), &all, edits);
    for order in [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd] {
        check(&kind(order, false, 1969, DateScale::Released), &[iso, others].concat(), edits);
    }
}

#[test]
fn dates_with_no_separators() {
    use DateDigits::*;
    use DateOrder::*;
    for (digits, order, scale, ordinary) in [
        (
            Long,
            Ymd,
            DateScale::Days,
            "20240229|20230104.0|20230104123059|202301041230|20230104T123000Z|19691231T2359-0130|20230104 123000.5+02:00",
        ),
        (Long, Mdy, DateScale::Years, "02292024|1042023"),
        (Short, Ymd, DateScale::Days, "230104|110820|10104|104"),
        (Short, Dmy, DateScale::Days, "311299|10104"),
        (Seconds, Ymd, DateScale::Years, "1672835400|1672835400.75|-86401|0"),
        (Milliseconds, Ymd, DateScale::Days, "1672835400999|-1|1672835400000.0"),
        (Nanoseconds, Ymd, DateScale::Days, "1672835400999999999|-1000000000"),
    ] {
        let format =
            DateFormat { digits: Some(digits), first_year: 1911, scale, ..Default::default() };
        let kind = ColumnKind::Date(format.ordered(order));
        check(&kind, &format!("{ordinary}|NA|#N/A|-"), "00123369-. :TtZ+#é");
    }
}

#[test]
fn categories_in_other_spellings() {
    let kind = |names: &[&str]| {
        let spellings = |all: &&str| all.split('=').map(String::from).collect();
        ColumnKind::Category(Categories(names.iter().map(spellings).collect()))
    };
    let edits = "éÉeE\u{301}.0 \u{a0}|ｂBΣσςİ";
    let caseless = kind(&["Big.", "école=ÉCOLE", "a b", "17", "ος", "x|y"]);
    check(&caseless, "Big.|BIG.|éCOLE|ÉCOLE|A B|17.0|ος|x|Zürich|東京", edits);
    let new =
        "Ploiești|Việt|Pro €10|Pro®|20°|«x»|Bakı|Gəncə|Қазақ|Գյումրի|تهران|भारत|ไทย|a → b|★|👍";
    check(&kind(&["Iași", "Huế", "Pro"]), &format!("Iași|Huế|{new}"), "șȘếẾ\u{326}\u{301}™.");
    check(&kind(&["s", "S", "é", "a b"]), "s|S|É|é|a b|A B", edits);
}
