//! What the names of tables and columns say.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// Endings of words such as `prepaid`, which is not like `customerid`.
const NOT_IDS: [&str; 7] = ["aid", "oid", "valid", "hybrid", "liquid", "lipid", "acid"];

/// The words of `customerId`, `Customer ID` or `customer_id`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in name.nfkc() {
        spaced.extend((c.is_uppercase() && last.is_lowercase()).then_some(' '));
        spaced.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
        last = c;
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// A name's letters and digits, by which its spellings are the same.
pub fn compact(name: &str) -> String {
    words(name).concat()
}

/// The place of a name among others: as it is spelt, or else the only one that is spelt like it.
pub fn find<'a>(name: &str, mut among: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let wanted = compact(name);
    let alike = among.clone().positions(|it| !wanted.is_empty() && compact(it) == wanted);
    among.position(|it| it == name).or_else(|| alike.exactly_one().ok())
}

/// What one row of a table may be called: `categories` holds a `category`.
pub fn singulars(table: &str) -> Vec<String> {
    let (words, mut found) = (words(table), Vec::new());
    let whole = words.concat();
    for name in [&whole].into_iter().chain(words.iter().filter(|word| word.len() > 3)) {
        let endings =
            [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("n", ""), ("people", "person")];
        let singular = |(plural, one)| Some(format!("{}{one}", name.strip_suffix(plural)?));
        found.extend(endings.into_iter().filter_map(singular).filter(|it| !it.is_empty()));
    }
    found
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    words(name).last().is_some_and(|last| endings.contains(&&**last))
}

/// The name without its `id`, if it says that the column holds identifiers.
pub fn identified(name: &str) -> Option<String> {
    let is_id = |word: &str| ["id", "uuid", "guid", "pk", "fk"].contains(&word);
    match &words(name)[..] {
        [stem @ .., last] if is_id(last) || last == "key" && !stem.is_empty() => {
            Some(stem.concat())
        }
        [first, stem @ ..] if is_id(first) => Some(stem.concat()),
        [word] if word.len() > 5 && !NOT_IDS.iter().any(|it| word.ends_with(it)) => {
            word.strip_suffix("id").map(String::from)
        }
        _ => None,
    }
}

/// The words of a name, but for `id`.
pub fn without_id(name: &str) -> String {
    match &words(name)[..] {
        [word] => identified(name).unwrap_or(word.clone()),
        words => words.iter().filter(|it| !["id", "key", "fk"].contains(&&***it)).join(" "),
    }
}

/// The name without its `id`, `nr`, `code` or the like.
pub fn keyed(name: &str) -> Option<String> {
    let is_numbered = ends_in(name, &["no", "nr", "num", "number", "code", "ref"]);
    identified(name).or_else(|| Some(words(name).split_last()?.1.concat()).filter(|_| is_numbered))
}

/// Whether a column's whole numbers stand for kinds of thing.
pub fn is_classifying(name: &str) -> bool {
    ends_in(name, &["kind", "category", "status", "reason"]) || compact(name).ends_with("type")
}

/// Whether a column's numbers are amounts, even if they happen to be among the values of a key.
pub fn is_measure(name: &str) -> bool {
    ends_in(name, &["age", "amount", "count", "price", "qty", "quantity", "score", "total", "year"])
}

/// Whether any word of a name is of a measure, a unit or a time.
pub fn is_quantity(name: &str) -> bool {
    const WORDS: &str = "time timestamp date second sec ms minute min hour hr day week month quarter \
        year yr period epoch cycle step duration tenure age dose size length width height depth \
        distance area volume weight mass speed rpm temp temperature degree angle pressure load \
        voltage frequency level rank rate percent percentile pct cost income salary point \
        mm cm km mg kg ml kmh mph hz sqft celsius fahrenheit balance revenue sale value population \
        gdp cap byte limit fee bill charge";
    let is_listed =
        |word: &str| WORDS.split(' ').any(|it| word.strip_suffix('s') == Some(it) || word == it);
    is_measure(name) || words(name).iter().any(|word| is_listed(word))
}

/// Whether a name says that a column holds dates or moments.
pub fn is_time(name: &str) -> bool {
    const WORDS: &str = "ts dt day epoch unix unixtime utc when since until datum fecha created updated \
        modified deleted issued placed opened closed started ended joined registered expires expiry due";
    let is_listed = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_inside = |part| word.starts_with(part) || word.ends_with(part);
        WORDS.split(' ').contains(&word) || ["date", "time", "stamp"].into_iter().any(is_inside)
    };
    is_birth(name) || ends_in(name, &["at", "on"]) || words(name).iter().any(is_listed)
}

/// Whether a column's numbers are years, days or other periods.
pub fn is_period(name: &str) -> bool {
    ends_in(name, &["year", "season", "quarter", "month", "week", "period", "hour"])
        || is_time(name)
}

/// Whether a column is called what one with a word in each cell is.
pub fn is_vocabulary(name: &str) -> bool {
    ends_in(name, &["word", "term", "token", "tag", "keyword", "lemma", "hashtag"])
}

pub fn is_birth(name: &str) -> bool {
    const STEMS: [&str; 5] = ["birth", "geburt", "naissance", "nacimiento", "nascita"];
    let is_listed = |word: &String| ["dob", "born", "bday", "bdate"].contains(&&**word);
    words(name).iter().any(is_listed) || STEMS.iter().any(|stem| compact(name).contains(stem))
}

/// Whether a column's long numbers are those of accounts, cards or telephones.
pub fn is_account(name: &str) -> bool {
    const WORDS: &str = "account acct acc iban card pan konto routing passport barcode ean upc imei \
        phone telephone tel mobile cell fax msisdn contact caller callee";
    let is_listed = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem = ["number", "num", "no", "nr"].iter().find_map(|it| word.strip_suffix(it));
        WORDS.split(' ').any(|it| it == word || Some(it) == stem) || word.ends_with("phone")
    };
    let is_idle = |word: &&String| {
        ["number", "num", "no", "nr", "to", "from"].contains(&&***word)
            || word.parse::<u8>().is_ok()
    };
    words(name).iter().rfind(|word| !is_idle(word)).is_some_and(is_listed)
}

/// Whether a name ends in `number` or the like, after what is numbered.
pub fn is_numbered(name: &str) -> bool {
    words(name).len() > 1 && ends_in(name, &["number", "no", "nr", "ref"])
}

/// Whether a column's whole numbers name things, as those of flights and shirts do.
pub fn is_tag(name: &str) -> bool {
    const THINGS: [&str; 12] = [
        "flight", "route", "store", "shop", "branch", "shirt", "jersey", "car", "room", "part",
        "model", "product",
    ];
    compact(name) == "flight"
        || is_numbered(name) && keyed(name).is_some_and(|it| THINGS.contains(&&*it))
}

/// Whether a column is named after people or their visits, whom a model should not learn by heart.
pub fn is_individual(name: &str) -> bool {
    const WORDS: &str = "user customer cust client member person patient subject participant student \
        employee player visitor session account device";
    words(name).last().is_some_and(|last| WORDS.split(' ').contains(&&**last))
}

/// Whether a column is called what serial numbers are. `week_no` is a time.
pub fn is_serial(name: &str) -> bool {
    let endings = ["seq", "sequence", "ticket", "record", "case", "invoice", "receipt", "rownum"];
    let is_numbered = may_identify(name) || is_index(name) || ends_in(name, &endings);
    (identified(name).is_some() || is_numbered) && !is_quantity(name)
}

/// Whether a column's digits are labels, and no amounts.
pub fn is_code(name: &str) -> bool {
    ends_in(name, &["code", "zip", "zipcode", "postcode", "phone", "sku", "isbn", "ssn"])
}

/// Whether a column holds identifiers, should they differ from row to row.
pub fn may_identify(name: &str) -> bool {
    let is_unnamed = matches!(&words(name)[..], [first, ..] if first == "unnamed");
    let is_short = matches!(&words(name)[..], [word] if word.len() <= 4 && word.ends_with("id") && word != "paid" && word != "bid");
    let endings = ["no", "nr", "num", "number", "ref", "key", "row", "serial"];
    is_unnamed || is_short || is_code(name) || ends_in(name, &endings) || compact(name) == "index"
}

/// Whether a column is called what a data frame calls an index that has no name.
pub fn is_unnamed_index(name: &str, place: usize) -> bool {
    matches!(&words(name)[..], [first, second, ..] if first == "unnamed" && (place == 0 || second == "0"))
}

/// Whether a column is called what an index often is, though a measure may be too.
pub fn is_index(name: &str) -> bool {
    ["index", "idx", "level0", "indexlevel0", "row", "rowname", "rownames"]
        .contains(&&*compact(name))
}

/// Whether a column may refer to another row of its own table.
pub fn is_relative(name: &str) -> bool {
    const STEMS: [&str; 12] = [
        "parent", "manager", "mgr", "boss", "supervis", "reports", "refer", "mentor", "mother",
        "father", "spouse", "invited",
    ];
    words(name).iter().any(|word| STEMS.iter().any(|stem| word.starts_with(stem)))
}

/// Whether a column names the member of staff, or the user, who had some part in a row.
pub fn is_role(name: &str) -> bool {
    const ROLES: [&str; 12] = [
        "rep",
        "agent",
        "salesperson",
        "clerk",
        "manager",
        "supervisor",
        "approver",
        "assignee",
        "owner",
        "author",
        "creator",
        "editor",
    ];
    let role = without_id(name);
    ends_in(&role, &ROLES)
        || ends_in(name, &["by"])
        || ["reportsto", "assignedto"].contains(&&*compact(&role))
}

/// Whether a table's rows, in the singular, are those who have such parts.
pub fn is_staff(row: &str) -> bool {
    ["employee", "staff", "user"].contains(&row)
}

/// Whether a column says who someone is.
pub fn is_personal(name: &str) -> bool {
    words(name).first().is_some_and(|first| first == "name")
        || ends_in(
            name,
            &["name", "surname", "firstname", "lastname", "username", "email", "address"],
        )
}

/// Whether a column is for what people write.
pub fn is_remark(name: &str) -> bool {
    ends_in(
        name,
        &["comment", "comments", "note", "notes", "remark", "remarks", "description", "text"],
    )
}

/// A user's text in a message: in quotes, on one line, and not too long.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// A user's text in an option that a message suggests.
pub fn for_shell(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| quoted(text), String::from)
}
