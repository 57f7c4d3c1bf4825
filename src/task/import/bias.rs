//! The text of `STEM.b`: settings, modes, comparisons and the schema.

use std::fmt::Write;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::syntax::atom_text;
use crate::tables::facts::{self, Database, TargetRow};
use crate::tables::routes::{self, JoinStep};
use crate::tables::{ColumnKind, DateScale, Relation, names, value_text};
use crate::term::Atom;

/// A tree's test reaches through at most this many joins, unless the user edits the settings.
const MOST_HOPS: usize = 4;
/// An example's siblings are offered to rules only if it has no more than this many, on average.
const MOST_SIBLINGS: usize = 30;
/// A class with fewer examples than this does not make a tree's leaves smaller.
const FEWEST_LEARNT: usize = 10;
/// How many of an example's children, and of theirs at each further join, a bottom clause holds.
/// Rules cover them all.
const RECALLS: [&str; 5] = ["20", "5", "5", "5", "2"];

/// With no constant yet, a comparison offers the value itself, which is how saturation finds one.
pub const COMPARISONS: &str = "\
lteq(Value, Limit) :- ( var(Limit) -> Limit = Value ; Value =< Limit ).
gteq(Value, Limit) :- ( var(Limit) -> Limit = Value ; Value >= Limit ).
";

/// What `STEM.b` says of dates on the scale of days, and the rule by which users write one.
const DAYS: &str = "\
% A date is its days since the start of 1970 in UTC, so subtracting two gives days. A time is a fraction.
% Write one in a rule as in: day_number(2024-01-31, Limit), Date >= Limit.
day_number(Y-M-D, Days) :-
    Year is Y - (14 - M) // 12,
    Leaps is Year // 4 - Year // 100 + Year // 400,
    Days is 365 * Year + Leaps + (153 * ((M + 9) mod 12) + 2) // 5 + D - 719469.

";

/// The same on the scale of years.
const YEARS: &str = "\
% A date is its year in UTC, with the days before it in that year as a fraction of 366.
% Write one in a rule as in: day_number(2024-01-31, Limit), Date >= Limit.
day_number(Y-M-D, Years) :-
    ( Y mod 4 =:= 0, ( Y mod 100 =\\= 0 -> true ; Y mod 400 =:= 0 ) -> Short = 1 ; Short = 2 ),
    Years is Y + (275 * M // 9 - Short * ((M + 9) // 12) + D - 31) / 366.0.

";

/// The steps that rules may take. One more leads from an example's parent to its other children.
fn steps(database: &Database) -> Vec<JoinStep> {
    let (schema, start) = (&database.schema, database.schema.target.table);
    let joins = schema.joins.iter().map(|it| [&it.child, &it.parent]);
    let is_crowded = |join: usize| {
        let parents = database.tables[schema.joins[join].parent.table].rows();
        database.links[join].iter().flatten().count() > MOST_SIBLINGS * parents
    };
    let mut steps = routes::steps_avoiding(start, joins, is_crowded);
    let back = |(at, up): (usize, &JoinStep)| {
        let down =
            JoinStep { is_down: true, from: up.to, to: start, after: Some(at), hops: 2, ..*up };
        let parents = database.links[up.join].iter().flatten().counts();
        let siblings: usize = parents.values().map(|&children| children * (children - 1)).sum();
        let is_new = !steps.iter().any(|it| (it.join, it.is_down) == (up.join, true));
        (is_new && (1..=MOST_SIBLINGS * database.tables[start].rows()).contains(&siblings))
            .then_some(down)
    };
    let ups = steps.iter().enumerate().filter(|(_, step)| step.hops == 1 && !step.is_down);
    let backs: Vec<JoinStep> = ups.filter_map(back).collect();
    steps.extend(backs);
    steps
}

/// The type of each table's rows in modes.
fn types(database: &Database) -> Vec<String> {
    let predicates = database.schema.relations().map(|(predicate, _)| predicate.name.to_string());
    let mut taken: IndexSet<String> = predicates.collect();
    let name = |name: &str| {
        let mut name = names::words(name).join("_");
        while name.is_empty() || !taken.insert(name.clone()) {
            name += "_row";
        }
        operand(&name)
    };
    database.schema.tables.iter().map(|table| &*table.name).map(name).collect()
}

/// An atom as it may follow `+`, `-` or `#`. An operator, such as `table`, needs brackets.
fn operand(name: &str) -> String {
    let marked =
        crate::term::Stored::build(|heap| heap.compound(Atom::PLUS, &[Atom::new(name).into()]));
    crate::syntax::writeq(marked.term(), &Default::default())[1..].into()
}

fn settings(database: &Database, rows: &[TargetRow], hops: usize) -> String {
    let labels = rows.iter().filter_map(|row| row.label).counts();
    let (schema, examples) = (&database.schema, labels.values().sum::<usize>());
    let mut text = String::new();
    let mut set = |name: &str, value: String, why: &str| {
        _ = writeln!(text, "{:32} % {why}", format!(":- set({name}, {value})."));
    };
    let mut described = labels.values().copied().min().unwrap_or(0);
    match (&schema.target.signs, &schema.predicted().kind) {
        (Some([positive, _]), _) => described = labels[&facts::constant(positive)],
        (None, ColumnKind::Category(classes)) => {
            let classes = classes.names().map(|name| value_text(facts::constant(name))).join(", ");
            set("dependent", "2".into(), "the argument of the examples that is predicted");
            set("classes", format!("[{classes}]"), "what it may be");
        }
        _ => {
            set("dependent", "2".into(), "the argument of the examples that is predicted");
            set("tilde_mode", "regression".into(), "it is a number");
            set("ftest", "0.001".into(), "how significant a split must be");
        }
    }
    let mut leaf = (examples / 200).clamp((examples / 40).clamp(2, 5), 50);
    if matches!(schema.predicted().kind, ColumnKind::Category(_)) {
        // A rare class must be able to fill a few leaves, unless it is too rare to learn.
        let learnable = labels.values().filter(|&&count| count >= FEWEST_LEARNT);
        leaf = learnable.fold(leaf, |leaf, count| leaf.min(count / 5));
    }
    set("minimal_cases", leaf.to_string(), "the fewest examples in a leaf");
    set(
        "max_lookahead",
        (hops.min(MOST_HOPS) + 1).to_string(),
        "a test may follow this many literals with one more",
    );
    if matches!(schema.predicted().kind, ColumnKind::Category(_)) {
        let confidence = if examples < 100 { "0.25" } else { "0.05" };
        set("confidence_level", confidence.into(), "the lower, the more a tree is pruned");
        set("noise", "inf".into(), "a rule may cover negatives...");
        set("minacc", "0.7".into(), "...while this share of what it covers is positive");
        set(
            "minpos",
            (described / 30).max(2).to_string(),
            "the fewest positives that a rule covers",
        );
        set("i", (hops + 2).to_string(), "the longest chain of literals");
        set("clauselength", (hops + 5).to_string(), "the most literals in a rule, with its head");
        if schema.target.signs.is_some() {
            set("evalfn", "wracc".into(), "a rule's score allows for how common the class is");
        }
        set("search", "heuristic".into(), "the most promising rules are refined first");
        set("samplesize", "5".into(), "each rule is the best of those from this many examples");
        set("prune_rules", "true".into(), "a rule goes if the others cover all its positives");
    }
    text
}

fn modes(database: &Database, steps: &[JoinStep]) -> String {
    let (schema, types) = (&database.schema, types(database));
    let (mut text, mut called) = (String::new(), IndexSet::new());
    // Children that are too many to look at can still be counted.
    let joins = schema.joins.iter().map(|it| [&it.child, &it.parent]);
    let counted = [steps, &routes::steps(schema.target.table, joins)].concat();
    let (head, kind) = (atom_text(schema.target.predicate.as_str()), &types[schema.target.table]);
    let as_of = (schema.target.table, schema.as_of());
    let has_siblings = steps.iter().any(|step| step.to == schema.target.table);
    let label = schema.target.signs.is_none().then(|| format!(", -{head}"));
    _ = writeln!(text, ":- modeh(1, {head}(+{kind}{})).", label.as_deref().unwrap_or(""));
    let mut mode = |text: &mut String, recall: &str, name: &str, args: String| {
        _ = writeln!(text, ":- modeb({recall}, {name}({args})).");
        called.insert(name.to_owned());
    };
    for (at, row) in types.iter().enumerate() {
        text.push('\n');
        for (predicate, relation) in schema.relations() {
            let name = &atom_text(predicate.name.as_str());
            let is_ordered = match relation {
                // A date's age says what a threshold on the date would not, next year.
                Relation::Value(table, place)
                    if schema.is_time(table, place) && (table, Some(place)) != as_of =>
                {
                    continue;
                }
                Relation::Age(table, place)
                    if table == at && ((table, Some(place)) != as_of || has_siblings) =>
                {
                    true
                }
                Relation::Value(table, place) if table == at => {
                    !matches!(schema.tables[at].fields[place].kind, ColumnKind::Category(_))
                }
                Relation::Count(join)
                    if counted
                        .iter()
                        .any(|it| (it.join, it.from, it.is_down) == (join, at, true)) =>
                {
                    true
                }
                Relation::Parent(join) => {
                    for step in steps.iter().filter(|step| (step.join, step.from) == (join, at)) {
                        match (step.is_down, &types[step.to]) {
                            (true, child) => mode(
                                &mut text,
                                RECALLS[step.hops.min(RECALLS.len()) - 1],
                                name,
                                format!("-{child}, +{row}"),
                            ),
                            (false, parent) => {
                                mode(&mut text, "1", name, format!("+{row}, -{parent}"))
                            }
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            mode(
                &mut text,
                "1",
                name,
                format!("+{row}, {}{name}", if is_ordered { '-' } else { '#' }),
            );
            for comparison in ["lteq", "gteq"].into_iter().filter(|_| is_ordered) {
                mode(&mut text, "1", comparison, format!("+{name}, #{name}"));
            }
        }
    }
    let arity = 1 + usize::from(label.is_some());
    text.push('\n');
    called
        .iter()
        .for_each(|name| _ = writeln!(text, ":- determination({head}/{arity}, {name}/2)."));
    text
}

/// The whole file, which loads the facts from a file if one is named.
pub fn text(database: &Database, rows: &[TargetRow], facts: Option<&str>) -> String {
    let steps = steps(database);
    let nearest =
        steps.iter().filter(|step| step.to != database.schema.target.table || step.hops <= 2);
    let hops = nearest.unique_by(|step| step.to).map(|step| step.hops).max().unwrap_or(0);
    let dates = match database.schema.date_scale() {
        Some(DateScale::Days) => DAYS,
        Some(DateScale::Years) => YEARS,
        _ => "",
    };
    format!(
        "% Settings\n\n{}\n\
         % Modes: +type is a row or a value that a rule already has, -type a new one, #type a constant.\n\n{}\n\
         % Background\n\n\
         {COMPARISONS}\n{dates}{}\n\n\
         % The schema, by which new tables are read and SQL is written. To change it, import again.\n\n{}",
        settings(database, rows, hops),
        modes(database, &steps),
        facts.map(|it| format!(":- ensure_loaded({}).", atom_text(it))).unwrap_or_default(),
        database.schema.text(),
    )
}
