use proptest::prelude::*;

use super::*;

fn days(text: &str) -> Option<f64> {
    DateFormat::default().value(text)
}

#[test]
fn subtraction_gives_days() {
    assert_eq!(days("1970-01-02"), Some(1.0));
    assert_eq!(days("1969-12-31 12:00:00.999"), Some(-0.5));
    assert_eq!(days("2 Jan 2024").unwrap() - days("31/12/2023").unwrap(), 2.0);
}

#[test]
fn an_instant_is_one_value_in_every_zone() {
    let zoned = "2024-01-01T01:30:00+02:00|2023-12-31 18:00-0530|2023-12-31T23:30:00.75Z|\
                 2024-01-01 00:30:00+01|31 Dec 2023 6:30 PM -05:00|2024-01-01 01:30 GMT+2|\
                 2023-12-31 23:30:00 +0000 UTC";
    zoned.split('|').for_each(|text| assert_eq!(days(text), days("2023-12-31 23:30"), "{text}"));
    for zone in ["+25:00", "+02:60", "+", "+02:0", "+02:00:00", " CET", " 5", "+é1"] {
        assert_eq!(days(&format!("2024-01-01 10:00{zone}")), None, "{zone}");
    }
}

#[test]
fn digits_are_read_as_the_column_says() {
    use DateDigits::*;
    use DateOrder::*;
    for (digits, order, text, iso) in [
        (Long, Ymd, "20230104", "2023-01-04"),
        (Long, Dmy, "4012023", "2023-01-04"),
        (Long, Ymd, "20230104123000", "2023-01-04 12:30"),
        (Long, Ymd, "20230104T143000+0200", "2023-01-04 12:30"),
        (Long, Ymd, "2023-01-04", "2023-01-04"),
        (Short, Ymd, "230104", "2023-01-04"),
        (Short, Ymd, "10104", "2001-01-04"),
        (Short, Mdy, "010499", "1999-01-04"),
        (Seconds, Ymd, "1672835400.9", "2023-01-04 12:30"),
        (Milliseconds, Ymd, "-1", "1969-12-31 23:59:59"),
        (Microseconds, Ymd, "1672835400999999", "2023-01-04 12:30"),
    ] {
        let format = DateFormat { digits: Some(digits), ..DateFormat::default() }.ordered(order);
        assert_eq!(format.value(text), Some(days(iso).unwrap()), "{text}");
    }
    assert_eq!(days("20230104"), None);
}

#[test]
fn thresholds_print_as_the_first_date_at_or_after_them() {
    use DateScale::*;
    for (scale, value, text) in [
        (Days, 19753.0, "2024-01-31"),
        (Days, 19753.5, "2024-01-31 12:00"),
        (Days, 19753.000001, "2024-01-31 00:00:01"),
        (Days, 1e9, "1000000000"),
        (Years, 2024.0, "2024-01-01"),
        (Years, 2023.999, "2024-01-01"),
        (Released, 20210610.0, "2021-06-10"),
        (Released, 20230570.0, "2023-06-01"),
        (Released, 20235666.0, "2024-01-01"),
        (Released, 20240131.143, "2024-01-31 14:30"),
        (Released, 20240131.5, "2024-02-01"),
    ] {
        assert_eq!(scale.text(value), text);
    }
    assert_eq!(Years.parse("2024-01-31"), Some(2024.0 + 30.0 / 366.0));
    assert_eq!(Released.parse("2024-01-31T14:30:00+02:00"), Some(20240131.143));
    assert_eq!(Days.parse("01/02/2024"), None);
}

proptest! {
    #[test]
    fn a_date_is_read_as_it_is_printed(seconds in -5_000_000_000..5_000_000_000i64) {
        for scale in [DateScale::Days, DateScale::Years, DateScale::Released] {
            let value = scale.of_seconds(seconds).unwrap();
            prop_assert_eq!(scale.parse(&scale.text(value)), Some(value));
        }
    }

    #[test]
    fn the_quick_way_agrees(text in "[0-9]{4}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-6][0-9]:[0-6][0-9])?") {
        let plain = WrittenDate::in_any_form(&text, &DateFormat::default());
        prop_assert_eq!(DateFormat::default().seconds(&text), plain.and_then(|it| it.seconds()));
    }
}
