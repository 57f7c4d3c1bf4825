//! Cells of PostgreSQL and DuckDB, which are read as the importer reads their texts.
//!
//! The query does not know a column's type, and only the cast to text compiles for all of them.

use itertools::Itertools;

use super::{categories, full_year, missing_spellings};
use crate::model::sql::Dialect;
use crate::tables::dates::released;
use crate::tables::numbers::{UNKNOWN, is_digits};
use crate::tables::{
    BLANKS, Categories, ColumnKind, DateDigits, DateFormat, DateOrder, DateScale, Decimal,
};

/// The words that programs write for a boolean, and that the databases read as one.
const TRUTHS: [[&str; 5]; 2] = [["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]];
const PLAIN_NUMBER: &str =
    "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?([0-2]?[0-9]?[0-9]|30[0-7]))?$";
/// A date as in ISO 8601. The offset of an old one may have seconds.
const ISO: &str = "^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)? ?\
                   (Z|UTC|[-+]([01][0-9]|2[0-3])(:?[0-5][0-9](:[0-5][0-9])?)?)?)?$";

pub struct TypedReader<'a> {
    pub dialect: Dialect,
    pub place: &'a str,
    pub missing: &'a [String],
}

/// The text that a cell has in a column of numbers or booleans, if it can be in one.
fn as_stored(text: &str) -> Option<String> {
    let truth = TRUTHS.iter().find(|words| words.iter().any(|it| it.eq_ignore_ascii_case(text)));
    let (sign, size) = text.strip_prefix('-').map_or(("", text), |size| ("-", size));
    let (whole, fraction) = size.split_once('.').unwrap_or((size, "0"));
    if !is_digits(whole) || !is_digits(fraction) {
        return truth.map(|words| words[0].into());
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    Some(format!("{sign}{whole:0>1}.{fraction}").trim_end_matches('.').into())
}

fn cast(value: &str, to: &str) -> String {
    format!("CAST({value} AS {to})")
}

fn epoch(moment: &str) -> String {
    cast(&format!("extract(epoch FROM {moment})"), "bigint")
}

impl TypedReader<'_> {
    pub fn read(&self, kind: &ColumnKind, cell: &str, first: &str) -> [String; 2] {
        match kind {
            ColumnKind::Number(format) => [
                self.number_text(cell, format.choice.unwrap_or(Decimal::Point)),
                self.number(first),
            ],
            &ColumnKind::Date(format) => [self.date_text(cell), self.date(first, format)],
            ColumnKind::Category(known) => {
                [self.category_text(cell, known), self.category(first, known)]
            }
            _ => [self.text(cell, &cast(cell, "text")), first.into()],
        }
    }

    /// Whether a cell's type is one of some, which are named without any precision.
    fn has_type(&self, cell: &str, postgresql: &str, duckdb: &str) -> String {
        match self.dialect {
            Dialect::Postgresql => {
                format!("pg_typeof({cell}) = ANY ('{{{postgresql}}}'::regtype[])")
            }
            _ => self.dialect.matches(&format!("typeof({cell})"), &format!("^({duckdb})([(].*)?$")),
        }
    }

    fn is_integer(&self, cell: &str) -> String {
        self.has_type(cell, "int2,int4,int8", "U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)")
    }

    fn is_fractional(&self, cell: &str) -> String {
        self.has_type(cell, "numeric,float4,float8", "DECIMAL|FLOAT|DOUBLE")
    }

    fn is_boolean(&self, cell: &str) -> String {
        self.has_type(cell, "bool", "BOOLEAN")
    }

    /// Stops the query at a text, unless that is NULL.
    fn fault(&self, t: &str, fault: &str, of_type: &str) -> String {
        let [before, after] = [format!("{} has \"", self.place), format!("\", which {fault}")]
            .map(|it| self.dialect.text(&it));
        self.dialect.raise(&format!("{before} || substr({t}, 1, 80) || {after}"), of_type)
    }

    /// The end of a `CASE`, for a text that is no number or no date.
    fn unknown_or_fault(&self, t: &str, fault: &str) -> String {
        format!(
            "WHEN {t} IS NULL OR lower({t}) IN ({}) OR {} THEN NULL\n        ELSE {} END",
            self.dialect.list(UNKNOWN),
            self.dialect.matches(t, "^#.*[!?]$"),
            self.fault(t, fault, "float8")
        )
    }

    /// A value that is NULL if a text stands for an empty cell.
    fn unless_missing(&self, t: &str, value: String, missing: Vec<String>) -> String {
        match self.dialect.list(missing.iter().unique()) {
            missing if missing.is_empty() => value,
            missing => format!("CASE WHEN {t} NOT IN ({missing}) THEN {value} END"),
        }
    }

    /// A cell's cleaned text, given the text that it has. Two are equal only if their bytes are.
    fn text(&self, cell: &str, written: &str) -> String {
        let (dialect, raw) = (self.dialect, format!("({written} COLLATE \"C\")"));
        let stored = |t: String| {
            let missing = self.missing.iter().filter_map(|it| as_stored(it)).collect();
            self.unless_missing(&t, t.clone(), missing)
        };
        let blanks = dialect.text(&String::from_iter(BLANKS));
        let function = if dialect == Dialect::Postgresql { "btrim" } else { "trim" };
        let t = format!("{function}({raw}, {blanks})");
        let whole = format!(
            "CASE WHEN {raw} LIKE '%.0%' AND {} THEN left({t}, -2) ELSE nullif({t}, '') END",
            dialect.matches(&t, "^[-0-9]*[0-9][.]0$")
        );
        let missing = missing_spellings(self.missing.iter());
        format!(
            "CASE WHEN {} THEN {}\n        WHEN {} THEN {}\n        ELSE {} END",
            self.is_integer(cell),
            stored(raw.clone()),
            self.is_fractional(cell),
            stored(format!(
                "CASE WHEN {raw} LIKE '%.%' AND {raw} NOT LIKE '%e%' THEN rtrim(rtrim({raw}, '0'), '.') \
                 ELSE nullif(nullif({raw}, 'NaN'), 'nan') END"
            )),
            self.unless_missing(&t, whole, missing.collect())
        )
    }

    /// A number's text, with a point for its decimal mark.
    fn number_text(&self, cell: &str, decimal: Decimal) -> String {
        let (raw, [mark, thousands]) = (cast(cell, "text"), decimal.marks());
        format!(
            "CASE WHEN {} THEN CASE {raw} WHEN 'true' THEN '1' WHEN 'false' THEN '0' END\n        ELSE {} END",
            self.is_boolean(cell),
            match (decimal, self.text(cell, &raw)) {
                (Decimal::Point, t) => t,
                (_, t) => format!(
                    "translate({t}, CASE WHEN {} THEN '' ELSE '{mark}{thousands}' END, '.,')",
                    self.is_fractional(cell)
                ),
            }
        )
    }

    fn number(&self, t: &str) -> String {
        format!(
            "CASE WHEN ltrim({t}, '0123456789') = '' OR {} THEN CAST({t} AS float8)\n      {}",
            self.dialect.matches(t, PLAIN_NUMBER),
            self.unknown_or_fault(t, "is not a plain number; store the column as numbers")
        )
    }

    /// The same as [`Self::text`], but `true` or `1.5` is `yes` or `1.50` if the training tables have that.
    fn category_text(&self, cell: &str, known: &Categories) -> String {
        let (dialect, t) = (self.dialect, self.text(cell, &cast(cell, "text")));
        let spellings = known.0.iter().flatten();
        let digits = [("true", "1"), ("false", "0")].map(|(word, digit)| (word.to_owned(), digit));
        let respelt = (spellings.clone().filter_map(|it| Some((as_stored(it)?, it.as_str()))))
            .chain(digits.into_iter().filter(|it| spellings.clone().contains(&it.1.to_owned())))
            .into_group_map();
        let whens = respelt.iter().sorted().filter(|(stored, all)| !all.contains(&stored.as_str()));
        let when = |(stored, all): (&String, &Vec<&str>)| {
            format!(" WHEN {} THEN {}", dialect.text(stored), dialect.text(all[0]))
        };
        match whens.map(when).join("") {
            whens if whens.is_empty() => t,
            whens => format!(
                "coalesce(CASE WHEN {} OR {} OR {}\n        THEN CASE {t}{whens} END END,\n        {t})",
                self.is_integer(cell),
                self.is_fractional(cell),
                self.is_boolean(cell)
            ),
        }
    }

    fn category(&self, t: &str, known: &Categories) -> String {
        let dialect = self.dialect;
        format!(
            "CASE WHEN {t} IS NULL OR {t} IN ({}) THEN {t}\n      WHEN {}\n      THEN {}\n      ELSE {} END COLLATE \"C\"",
            dialect.list(known.names().pad_using(1, |_| "")),
            categories::is_clear(dialect, t, known),
            categories::name(dialect, t, t, known),
            self.fault(t, categories::FAULT, "text")
        )
    }

    /// PostgreSQL writes a date as its settings say, except in JSON.
    fn date_text(&self, cell: &str) -> String {
        match self.dialect {
            Dialect::Postgresql => self.text(cell, &format!("(to_jsonb({cell}) #>> '{{}}')")),
            _ => self.text(cell, &cast(cell, "text")),
        }
    }

    fn date(&self, t: &str, format: DateFormat) -> String {
        let when = |(condition, seconds): (String, String)| {
            format!("WHEN {condition}\n      THEN {}\n      ", self.scaled(&seconds, format.scale))
        };
        let iso = (self.dialect.matches(t, ISO), iso_seconds(t, format.scale));
        let digits = format.digits.map(|digits| self.digit_seconds(t, digits, format));
        let fault =
            "is not a date written like 2024-01-31; store the column as dates or timestamps";
        let whens = [iso].into_iter().chain(digits).map(when).format("");
        format!("CASE {whens}{}", self.unknown_or_fault(t, fault))
    }

    /// Whether a text is a date with no separators, and if so its seconds.
    fn digit_seconds(&self, t: &str, digits: DateDigits, format: DateFormat) -> (String, String) {
        if let Some(per_second) = digits.per_second() {
            let most = (DateDigits::MOST_SECONDS.ilog10() + per_second.ilog10()).min(19);
            let count = cast(&format!("split_part({t}, '.', 1)"), "bigint");
            let division = if self.dialect == Dialect::Duckdb { "//" } else { "/" };
            let pattern = format!("^(-[0-9]{{1,{most}}}|[0-9]{{1,{most}}}([.][0-9]+)?)$");
            let borrow = cast(&format!("{count} % {per_second} < 0"), "integer");
            let seconds = format!("({count} {division} {per_second} - {borrow})");
            return (self.dialect.matches(t, &pattern), seconds);
        }
        let order = format.written.choice.unwrap_or(DateOrder::Ymd);
        let [width, least] = digits.widths(order);
        let [mut year, month, day] = digits.places(order).map(|(at, length)| {
            cast(&format!("substr(lpad({t}, {width}, '0'), {}, {length})", at + 1), "integer")
        });
        if digits == DateDigits::Short {
            year = full_year(&year, format);
        }
        let pattern = format!("^[0-9]{{{least},{width}}}$");
        (self.dialect.matches(t, &pattern), epoch(&format!("make_date({year}, {month}, {day})")))
    }

    /// The number for a moment, which is in seconds from the start of 1970 in UTC.
    fn scaled(&self, seconds: &str, scale: DateScale) -> String {
        let moment = format!("TIMESTAMP '1970-01-01' + {seconds} * INTERVAL '1 second'");
        let part = |name| format!("CAST(extract({name} FROM {moment}) AS float8)");
        match scale {
            DateScale::Days => format!("{seconds} / {}", self.dialect.float(86400.0)),
            DateScale::Years => format!("{} + ({} - 1) / 366", part("year"), part("doy")),
            DateScale::Released => released::sql_of_parts(
                ["year", "month", "day", "hour", "minute", "second"].map(part),
            ),
        }
    }
}

/// The whole seconds of a date as in ISO 8601. No setting of the session's zone changes them.
fn iso_seconds(t: &str, scale: DateScale) -> String {
    let clock = format!("left({t}, CASE substr({t}, 17, 1) WHEN ':' THEN 19 ELSE 16 END)");
    let local = epoch(&cast(&clock, "timestamp"));
    if scale == DateScale::Released {
        return local;
    }
    let zone = format!("ltrim(substr({t}, 17), '0123456789:. ZUTC')");
    let digits = format!("rpad(replace(substr({zone}, 2), ':', ''), 6, '0')");
    let [hours, minutes, seconds] =
        [1, 3, 5].map(|at| cast(&format!("substr({digits}, {at}, 2)"), "integer"));
    format!(
        "({local}\n        - CASE WHEN {zone} = '' THEN 0 ELSE CAST(left({zone}, 1) || '1' AS integer)\n        \
         * ({hours} * 3600\n        + {minutes} * 60\n        + {seconds}) END)"
    )
}
