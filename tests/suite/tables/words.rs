//! Models over tables, in the tables' own words.

use std::collections::HashMap;

use hornbeam::Engine;
use hornbeam::internals::cover::Clause;
use hornbeam::internals::measure::{self, ColumnStore, MeasureReader, Precision, Ramp, words};
use hornbeam::internals::model::{self, ModelWords, RankingScore, sentence};
use hornbeam::internals::syntax;
use hornbeam::internals::task::{self, Task};
use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::{dated, json, label, output, table};
use crate::folder::Folder;

fn imported(cases: usize, options: &str) -> Folder {
    let folder = Folder::new(&[]);
    dated::write(&folder, "", &dated::tables(1, cases));
    output(&folder, &format!("import {} --target cases.y -o t {options}", dated::FILES));
    folder
}

fn store(folder: &Folder) -> ColumnStore {
    let mut engine = Engine::new();
    task::load(engine.machine(), &folder.path().join("t")).unwrap();
    let task = Task::declared_on(engine.machine());
    model::column_store(&task, &task.language().unwrap().target, |_, _| true).unwrap()
}

/// A rule about the example `A`, in which `INVOICE` stands for the goals that give each invoice `I`.
fn rule(words: &ModelWords, body: &str) -> Clause {
    let body = body.replace("INVOICE", "cases_customer(A,C), invoices_customer(I,C)");
    let text = format!("{}(A) :- {body}", words.schema.target.predicate);
    Clause::of(syntax::parse(&text, &Default::default()).unwrap().term()).unwrap()
}

/// Checks lines of goals, each followed by a line with what they say.
fn assert_says(words: &ModelWords, cases: &str) {
    let lines = cases.lines().map(str::trim).filter(|it| !it.is_empty());
    let wrong = lines.tuples().filter_map(|(body, expected)| {
        let found = sentence(&words.rule(&rule(words, body)));
        (found != expected).then(|| format!("{body}\n  gives {found}\n  and not {expected}"))
    });
    let wrong = wrong.collect_vec();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn tests_read_as_english() {
    let words = ModelWords { schema: store(&imported(40, dated::IMPORTS[1])).schema };
    assert_says(
        &words,
        r#"
        INVOICE, invoices_total(I,T), T < 0
        has invoices with total below 0
        \+ (INVOICE, invoices_placed_age(I,D), D =< 90)
        has no invoices in the last 90 days
        aggregate(count,(INVOICE, invoices_placed_age(I,D), D =< 0.25, invoices_kind(I,refund)),1,N), N > 11.5
        has 12 or more invoices with kind "refund" in the last 6 hours
        aggregate(count,(INVOICE),1,N), N >= 2, N =< 4
        has 2 or more invoices, but fewer than 5
        INVOICE, invoices_kind(I,sale), invoices_placed_age(I,D), D < 1
        has invoices with kind "sale" dated less than 1 day ago
        aggregate(min,(INVOICE, invoices_total(I,T)),T,M), M >= 25000
        the least invoices.total is at least 25,000
        aggregate(min,(INVOICE, invoices_placed_age(I,D)),D,M), M >= 1461
        the latest invoices.placed is at least 1461 days (4.0 years) ago
        aggregate(avg,(INVOICE, invoices_kind(I,sale), invoices_paid(I,P), invoices_placed(I,Q), G is P-Q),G,M), M > 3
        the mean time from placed to paid of invoices with kind "sale" is more than 3 days
        aggregate(count,(INVOICE, invoices_kind(I,refund)),1,N), aggregate(count,(cases_customer(A,E), invoices_customer(J,E)),1,W), W > 0, S is N/W, S >= 0.07
        the share of invoices that have kind "refund" is at least 7%
        aggregate(max,(INVOICE, invoices_total(I,T)),T,H), aggregate(min,(cases_customer(A,E), invoices_customer(J,E), invoices_total(J,U)),U,L), S is H-L, S < 2
        the range of invoices.total is below 2
        INVOICE, lines_invoice(L,I), lines_product(L,P), products_sort(P,tea)
        has lines with products.sort "tea"
        cases_customer(A,C), cases_customer(B,C), B \== A, cases_y_known(B,yes)
        has earlier cases of the same customer with y "yes"
        cases_date(A,D), D >= 19783, D < 19790.5
        cases.date is on or after 2024-03-01 and before 2024-03-08 12:00
        \+ (cases_customer(A,C), customers_region(C,north)), \+ cases_score(A,S)
        customers.region is not "north", and cases.score is missing
        cases_score(A,S), S =< 7, S > 1, S < 7, S >= 0
        cases.score is above 1 and below 7
        keen(A), cases_score(A,S), lteq(S,2.5)
        cases.score is at most 2.5, and keen(A)
        "#
        .replace("cases_y_known", words.schema.predicted().predicate.unwrap().as_str())
        .as_str(),
    );
}

#[test]
fn two_joins_to_one_table_are_told_apart() {
    let link = |at: usize| format!("{},{}", at % 40 + 1, (at * 7) % 39 + 1);
    let folder = Folder::new(&[
        ("papers.csv", &table("id,field,y", 40, |at| format!("{at},f{},{}", at % 3, label(at)))),
        ("cites.csv", &table("citing_id,cited_id", 90, link)),
    ]);
    let joins = "--join cites.citing_id=papers.id --join cites.cited_id=papers.id";
    output(&folder, &format!("import papers.csv cites.csv --target papers.y -o t {joins}"));
    let words = ModelWords { schema: store(&folder).schema };
    let [citing, cited] = [0, 1].map(|at| words.schema.joins[at].predicate.as_str());
    let cases = r#"
        CITED(L,A)
        has cites (by cited_id)
        CITING(L,A), CITED(L,P), P \== A, papers_field(P,f1)
        has cites (by citing_id) with cited.field "f1"
        CITING(L,A), CITED(L,P), P \== A, CITED(M,P)
        has cites (by cited_id, via cites.cited)
    "#;
    assert_says(&words, &cases.replace("CITING", citing).replace("CITED", cited));
}

#[test]
fn a_linear_term_counts_steps_from_an_origin() {
    let words = ModelWords { schema: store(&imported(40, dated::IMPORTS[0])).schema };
    let measure = |body: &str| {
        let goals = words.body(&rule(&words, &format!("{body}, M > 5"))).unwrap();
        words.tests(&goals).unwrap().remove(0).measure
    };
    let recency = measure("aggregate(min,(INVOICE, invoices_placed_age(I,D)),D,M)");
    let count = measure("aggregate(count,(INVOICE, invoices_kind(I,sale)),1,M)");
    let score = measure("cases_customer(A,C), customers_income(C,M)");
    let ramp = |low, high, centre| Ramp { low, high, centre };
    // The centre of a ramp with bounds is not the measure's average.
    let detail = |value, ramps: &[Ramp]| words::position(&count, value, ramps, &words.schema).1;
    let [line, bounded] = [None, Some(8.0)].map(|high| ramp(None, high, 2.5));
    assert_eq!(detail(9.0, &[bounded, line]).unwrap(), "on average 2.5");
    assert_eq!(detail(9.0, &[bounded]).unwrap(), "counted as 8; 2.5 would be neutral");
    assert_eq!(detail(3.0, &[bounded]).unwrap(), "2.5 would be neutral");
    for (measure, ramp, origin, says) in [
        (
            &recency,
            ramp(Some(30.0), Some(400.0), 250.0),
            30.0,
            "for each 100 days since the latest invoices.placed, from 30 days up to 400 days (if missing, take 250 days)",
        ),
        (
            &count,
            ramp(None, Some(8.0), 2.5),
            0.0,
            r#"for each of the invoices with kind "sale", up to 8"#,
        ),
        (
            &score,
            ramp(None, Some(-1.0), -4.0),
            -1.0,
            "for each unit of customers.income, below -1 (if missing, take -4)",
        ),
    ] {
        let line = words::line(measure, &ramp, &words.schema);
        assert_eq!(line.says, says);
        // One step from the origin adds one step, whichever way that leads.
        assert_eq!(ramp.at(origin + line.step), line.offset + line.step);
    }
    let narrow = words::line(&score, &ramp(Some(1994.61), Some(1994.78), 1994.669), &words.schema);
    assert!(narrow.says.contains("(if missing, take 1994."), "{}", narrow.says);
    let names = [recency, count].map(|it| words::name(&it, &words.schema));
    assert_eq!(names, ["days_since_latest_invoices_placed", "number_invoices_kind_sale"]);
}

#[test]
fn measures_that_read_alike_have_the_same_values() {
    for (seed, options) in (0..).zip(dated::IMPORTS) {
        let (store, random) = (store(&imported(40, options)), &mut ChaCha8Rng::seed_from_u64(seed));
        let reader =
            MeasureReader::new(&store, &Vec::from_iter(0..store.examples.len() as u32), 1 << 20);
        let mut seen = HashMap::<String, (measure::Measure, Vec<u64>)>::new();
        for _ in 0..2000 {
            let measure = dated::test(&store.schema, random).measure;
            let Some(values) = reader.columns(&[&measure], Precision::Exact).remove(0) else {
                continue;
            };
            let values = values
                .iter()
                .map(|it| if it.is_nan() { 1 } else { (it + 0.0).to_bits() })
                .collect_vec();
            let says = words::measure(&measure, &store.schema);
            let first =
                seen.entry(says.clone()).or_insert_with(|| (measure.clone(), values.clone()));
            assert!(first.1 == values, "{says} is both {:?} and {measure:?}", first.0);
        }
        assert!(seen.len() > 300, "{}", seen.len());
    }
}

#[test]
fn every_learner_reports_in_words_and_with_the_classes_names() {
    let folder = loans();
    for learner in ["scorecard", "weighted", "tree", "foil", "boost --set trees=3"] {
        let line = format!("learn t --learner {learner} -o m.pl");
        let page =
            |folder| output(folder, "export m.pl").split("<details>").next().unwrap().to_owned();
        for text in [output(&folder, &line), output(&folder, "test m.pl"), page(&folder)] {
            assert!(text.contains("loans.state is") && text.contains("bad"), "{text}");
            let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            assert!(!words.any(|it| ["pos", "neg", "loans_state"].contains(&it)), "{text}");
        }
        let report = json(&folder, &line);
        let clauses = report["clauses"].as_array().unwrap();
        assert!(!clauses.is_empty() && clauses.iter().all(|it| it["says"].is_string()), "{report}");
        assert!(output(&folder, &format!("{line} --prolog")).contains("loans_state("));
        let tested = &json(&folder, "test m.pl")["test"];
        assert_eq!(tested["classes"], serde_json::json!(["bad", "good"]));
        assert!(tested["average_precision"].is_f64(), "{tested}");
    }
}

/// Every fifth loan is overdrawn and bad, and every fourth has a guarantor.
fn loans() -> Folder {
    let loan = |at: usize| {
        let is_bad =
            at.is_multiple_of(5) || !at.is_multiple_of(4) && at.is_multiple_of(3) && at % 7 < 5;
        format!("{at},2024-06-01,{}", if is_bad { "bad" } else { "good" })
    };
    let payment = |at: usize| {
        let (loan, date) = ((at - 1) / 3 + 1, ["2024-05-01", "2024-05-20", "2024-06-01"][at % 3]);
        let balance =
            if loan % 5 == 0 && !at.is_multiple_of(3) { -40 } else { 10 + at as i32 % 50 };
        format!("{at},{loan},{date},{balance}")
    };
    let folder = Folder::new(&[
        ("loans.csv", &table("id,date,state", 600, loan)),
        ("payments.csv", &table("id,loan_id,date,balance", 1800, payment)),
        ("guarantors.csv", &table("id,loan_id", 150, |at| format!("{at},{}", 4 * at))),
    ]);
    let files = "loans.csv payments.csv guarantors.csv";
    output(&folder, &format!("import {files} --target loans.state --as-of loans.date -o t"));
    folder
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn a_protective_rule_is_a_reason_where_it_fails() {
    let folder = loans();
    let clauses = "hornbeam_tree(1,[A],[4.0,0.0]) :- payments_loan(B,A), payments_balance(B,C), C<0, !.\n\
                   hornbeam_tree(2,[A],[-2.0,0.0]) :- guarantors_loan(_,A), !.\n";
    output(&folder, "learn t --learner weighted --set max_rules=2 -o m.pl");
    let saved = folder.read("m.pl");
    let is_rule = |it: &&str| it.starts_with("hornbeam_tree(");
    let mut parts = saved.split_inclusive(".\n").collect_vec();
    let at = parts.iter().position(is_rule).unwrap();
    parts.retain(|it| !is_rule(it));
    parts.insert(at, clauses);
    folder.write("m.pl", parts.concat());

    let why = json(&folder, "explain m.pl 5");
    let reasons = items(&why["reasons"]).map(|it| {
        (
            it["says"].as_str().unwrap(),
            it["holds"] == true,
            (it["contribution"][0].as_f64().unwrap() * 1e6).round(),
        )
    });
    // A fifth of the loans pass the first rule, and a quarter the second.
    let expected =
        [("has payments with balance below 0", true, 3.2e6), ("has no guarantors", false, 0.5e6)];
    assert_eq!(reasons.collect_vec(), expected);
    // Payment 14 is overdrawn too, but is from the loan's own day.
    let text = output(&folder, "explain m.pl 5");
    assert!(text.contains("payments: id 13, date 2024-05-20, balance -40\n   +0.50"), "{text}");
    let listed = output(&folder, "test m.pl").split_whitespace().join(" ");
    assert!(listed.contains("120 100% +4.00 has payments with balance below 0"), "{listed}");
}

#[test]
fn reasons_add_up_and_cite_only_earlier_rows() {
    let (folder, cases) = (imported(200, dated::IMPORTS[0]), &dated::tables(1, 200)[0].2);
    let mut cited = 0;
    for learner in ["scorecard", "tree"] {
        output(&folder, &format!("learn t --learner {learner} -o m.pl"));
        for case in cases.iter().filter(|it| !it[2].is_empty()).take(4) {
            let why = json(&folder, &format!("explain m.pl {}", case[0]));
            let rows = items(&why["reasons"])
                .flat_map(|it| items(&it["findings"]))
                .flat_map(|it| items(&it["rows"]));
            let cells = rows.flat_map(|it| items(&it["cells"])).map(|it| it[1].as_str().unwrap());
            for date in cells.filter(|it| it.starts_with("2024-")) {
                assert!(*date < *case[2], "{why}");
                cited += 1;
            }
            let Some(start) = why["start"][0].as_f64() else { continue };
            let parts = items(&why["reasons"])
                .map(|it| it["contribution"][0].as_f64().unwrap())
                .collect_vec();
            let sum = start + why["others"][0].as_f64().unwrap() + parts.iter().sum::<f64>();
            let positive = why["probabilities"]["yes"].as_f64().unwrap();
            assert!((sum - (positive / (1.0 - positive)).ln()).abs() < 1e-6, "{why}");
            assert!(!parts.contains(&0.0), "{why}");
        }
    }
    assert!(cited > 5, "{cited}");
}

#[test]
fn a_number_gets_a_line_that_explains_it() {
    let row = |at: usize| format!("{at},{},{}", at % 97, 3 * (at % 97) + 50 + at % 2);
    let folder = Folder::new(&[("flats.csv", &table("id,area,rent", 400, row))]);
    output(&folder, "import flats.csv --target rent -o t");
    let report = json(&folder, "learn t -o m.pl");
    let line = items(&report["clauses"]).find(|it| it["linear"] == true).unwrap();
    assert!(line["says"].as_str().unwrap().starts_with("for each 10 of flats.area"), "{report}");
    assert!((line["points"][0].as_f64().unwrap() - 30.0).abs() < 1.0, "{report}");
    assert!(report["train"]["r2"].as_f64().unwrap() > 0.99, "{report}");
    let why = json(&folder, "explain m.pl 90");
    assert_eq!(why["reasons"][0]["says"], "flats.area is 90");
    let parts =
        items(&why["reasons"]).map(|it| &it["contribution"]).chain([&why["start"], &why["others"]]);
    let sum: f64 = parts.map(|it| it[0].as_f64().unwrap()).sum();
    assert!((sum - why["prediction"].as_f64().unwrap()).abs() < 1e-9, "{why}");
}

#[test]
fn a_row_is_cited_with_what_was_read_of_its_parent() {
    let (size, shop) = (|at: usize| at % 40 * 5, |at: usize| at * 7 % 40);
    let spend = |at| format!("{at},{}", 3 * size(shop(at)).min(60) + at % 2);
    let folder = Folder::new(&[
        ("people.csv", &table("id,spend", 400, spend)),
        ("visits.csv", &table("people_id,shop_id", 400, |at| format!("{at},s{}", shop(at)))),
        ("shop.csv", &table("id,size", 40, |at| format!("s{},{}", at % 40, size(at)))),
    ]);
    output(&folder, "import people.csv visits.csv shop.csv --target spend -o t");
    output(&folder, "learn t -o m.pl");
    let text = output(&folder, "explain m.pl 5");
    assert!(text.contains("shop_id s35, shop.size 175"), "{text}");
}

#[test]
fn average_precision_counts_a_tie_as_one_step() {
    let scored = vec![(0.9, true), (0.5, false), (0.5, true), (0.2, false), (0.1, true)];
    let RankingScore { auc, average_precision } = RankingScore::of(scored).unwrap();
    assert_eq!(auc, 3.5 / 6.0);
    assert!((average_precision - (1.0 + 2.0 / 3.0 + 3.0 / 5.0) / 3.0).abs() < 1e-15);
}
