//! Exported SQL predicts as the model does, on seeded tables with gaps, quotes and odd names.

use std::path::PathBuf;

use hornbeam::internals::cover::Clause;
use hornbeam::internals::model::{
    self, Ensemble, EnsembleKind, LinkFunction, Model, NodeStatistics, ProofContext, Rule, RuleSet,
    Theory, Tree, TreeNode, TreeSplit,
};
use hornbeam::internals::syntax;
use hornbeam::internals::tables::{ImportOptions, NewTables, ReadOptions, Schema};
use hornbeam::internals::task::{Task, import};
use hornbeam::{Dialect, Engine, Learner, Tables};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use rusqlite::types::Value as Cell;

use super::databases::{self, CASELESS, TypedTable, as_text, in_each_dialect, quoted};
use crate::folder::Folder;

in_each_dialect!(
    rules_with_negation_and_aggregates,
    trees_and_lists,
    ensembles,
    an_ensemble_may_have_more_tests_than_a_table_has_columns,
    scores_that_round_to_one_probability_tie,
    an_aggregate_is_worked_out_once_for_all_its_thresholds,
    a_key_that_is_a_whole_number_can_be_compared
);

const COLOURS: [&str; 10] = [
    "O'Hara",
    "say \"hi\"",
    "'); DROP TABLE x; --",
    "a\nb",
    "007",
    "7",
    "7.0",
    " pad ",
    "é",
    "NULL",
];
const SIZES: [&str; 4] = ["S", "s", "big", "Big."];

struct Table {
    name: &'static str,
    columns: &'static [&'static str],
    rows: Vec<Vec<Cell>>,
}

/// People with bosses, their orders, which have a composite key, and parcels, which have no key.
fn tables(random: &mut ChaCha8Rng, style: u64, labels: usize) -> [Table; 3] {
    let cell = |random: &mut ChaCha8Rng, kind: char| {
        let (cents, [month, day]) = (
            random.random_range(-900..300_000) / 50 * 10,
            [13, 29].map(|end| random.random_range(1..end)),
        );
        let (whole, fraction, hour) =
            (i32::abs(cents) / 10, i32::abs(cents) % 10, random.random_range(1..13));
        Cell::Text(match (kind, style % 3) {
            _ if random.random_bool(0.05) => return Cell::Null,
            _ if random.random_bool(0.05) => ["", " ", "gone"].choose(random).unwrap().to_string(),
            ('c', _) => COLOURS.choose(random).unwrap().to_string(),
            ('s', _) => SIZES
                .choose_weighted(random, |it| if it.len() > 3 { 1 } else { 15 })
                .unwrap()
                .to_string(),
            ('w', _) => return Cell::Integer(hour),
            ('n' | 'd', _) if random.random_bool(0.03) => "N/A".into(),
            ('n', 0) => return Cell::Real(f64::from(cents) / 700.0),
            ('n', _) if cents < 0 => format!("({whole}{}5)", [',', '.'][style as usize % 3 - 1]),
            ('n', 1) => format!("{}.{:03},{fraction}{hour} €", whole / 1000 + 1, whole % 1000),
            ('n', _) => format!("{whole}.{fraction}%"),
            (_, 0) => format!(
                "2024-{month:02}-{day:02}{}",
                ["", " 09:30", "T23:59:01Z"].choose(random).unwrap()
            ),
            (_, 1) => format!("{day}/{month}/{}", ["99", "2024 7:05:09"].choose(random).unwrap()),
            _ => format!(
                "{} {day}, 24 {hour}:30 {}",
                ["Sept", "March", "dec"][month as usize % 3],
                ["AM", "pm"][day as usize % 2]
            ),
        })
    };
    let (mut people, mut orders, mut parcels) = (Vec::new(), Vec::new(), Vec::new());
    let key = |at: usize| {
        Cell::Text(if at.is_multiple_of(2) { format!("{at:03}") } else { format!("p'{at}") })
    };
    for at in 0..60 {
        let label = match labels {
            0 => Cell::Real(random.random_range(0.0..9.0)),
            _ => Cell::Text(["it's", "no", "3"][random.random_range(0..labels)].into()),
        };
        let boss =
            if random.random_bool(0.8) { key(random.random_range(0..66)) } else { Cell::Null };
        people.push(
            [key(at), boss, label]
                .into_iter()
                .chain("csnd".chars().map(|it| cell(random, it)))
                .collect(),
        );
        for line in 0..random.random_range(0..4) {
            orders.push(
                [key(at), Cell::Integer(line)]
                    .into_iter()
                    .chain("cn".chars().map(|it| cell(random, it)))
                    .collect(),
            );
            for _ in 0..random.random_range(0..3) {
                let line =
                    if random.random_bool(0.9) { Cell::Real(line as f64) } else { Cell::Null };
                parcels.push(vec![key(at), line, cell(random, 'w')]);
            }
        }
    }
    [
        Table {
            name: "my \"people\"",
            columns: &["id", "boss", "select", "col'our", "size", "n", "born on"],
            rows: people,
        },
        Table { name: "order", columns: &["who", "line", "colour", "sum"], rows: orders },
        Table { name: "order rows", columns: &["by", "of", "weight"], rows: parcels },
    ]
}

/// A table for a database with types. Where a column has one, a text of another is an empty cell.
fn with_types(Table { name, columns, rows }: &Table, is_typed: bool) -> TypedTable {
    let kind = |name| match name {
        _ if !is_typed => "text",
        "n" | "sum" => "float8",
        "of" => "numeric(5, 2)",
        "line" | "weight" => "integer",
        "born on" => "timestamptz",
        _ => CASELESS,
    };
    let cell = |(cell, &name)| match as_text(cell) {
        text if kind(name).starts_with("text") || text.contains(char::is_numeric) => text,
        _ => String::new(),
    };
    TypedTable {
        name: name.to_string(),
        columns: columns.iter().map(|&name| (name.into(), kind(name))).collect(),
        rows: rows.iter().map(|row| row.iter().zip(*columns).map(cell).collect()).collect(),
    }
}

/// Writes a database with the tables' own types, or else CSV files and the database that
/// `.import` makes of them. Gives the files for Hornbeam and the database for SQL.
fn store(
    folder: &Folder,
    name: &str,
    tables: &[Table],
    is_typed: bool,
) -> (Vec<PathBuf>, Connection) {
    folder.write(&format!("{name}/data.db"), "");
    let place = folder.path().join(name);
    let (database, mut files) = (Connection::open(place.join("data.db")).unwrap(), Vec::new());
    database.execute_batch("PRAGMA synchronous = OFF; BEGIN").unwrap();
    for Table { name, columns, rows } in tables {
        let declared = columns
            .iter()
            .map(|it| quoted(it) + if is_typed { " COLLATE NOCASE" } else { " TEXT" })
            .join(", ");
        database.execute(&format!("CREATE TABLE {}({declared})", quoted(name)), []).unwrap();
        let insert = format!(
            "INSERT INTO {} VALUES ({})",
            quoted(name),
            columns.iter().map(|_| "?").join(", ")
        );
        files.push(place.join(format!("{name}.csv")));
        let mut file = csv::Writer::from_path(files.last().unwrap()).unwrap();
        file.write_record(*columns).unwrap();
        for row in rows {
            file.write_record(row.iter().map(as_text)).unwrap();
            let cells = row
                .iter()
                .map(|cell| if is_typed { cell.clone() } else { Cell::Text(as_text(cell)) });
            database.execute(&insert, rusqlite::params_from_iter(cells)).unwrap();
        }
    }
    database.execute_batch("COMMIT").unwrap();
    (if is_typed { vec![place.join("data.db")] } else { files }, database)
}

/// An imported task, with its own tables and new ones.
struct World {
    engine: Engine,
    random: ChaCha8Rng,
    dialect: Dialect,
    data: [(Vec<PathBuf>, Connection, [TypedTable; 3]); 2],
    _folder: Folder,
}

impl World {
    /// The target has this many classes, or with none is a number.
    fn new(dialect: Dialect, seed: u64, labels: usize) -> World {
        let (folder, mut random, mut engine) =
            (Folder::new(&[]), ChaCha8Rng::seed_from_u64(seed), Engine::new());
        let data = [("old", 0), ("new", 1)].map(|(name, parity)| {
            // Only SQLite reads numbers and dates in every style.
            let style = if dialect == Dialect::Sqlite { seed } else { 0 };
            let (tables, is_typed) = (tables(&mut random, style, labels), seed % 2 == parity);
            let (files, database) = store(&folder, name, &tables, is_typed);
            (files, database, tables.each_ref().map(|it| with_types(it, is_typed)))
        });
        let joins = [
            "my people.boss=my people.id",
            "order.who=my people.id",
            "order rows.by,of=order.who,line",
        ];
        let options = ImportOptions {
            target: "select".into(),
            joins: joins.map(String::from).into(),
            no_joins: vec!["order rows.by".into()],
            reading: ReadOptions { missing: vec!["gone".into()], ..ReadOptions::default() },
            ..ImportOptions::default()
        };
        let stem = folder.path().join("task");
        engine.import(&data[0].0, &stem, &options).unwrap();
        engine.load_task(&stem).unwrap();
        engine.consult_text(RULES).unwrap();
        World { engine, random, dialect, data, _folder: folder }
    }

    /// A tree that follows the noise, and so has many kinds of test.
    fn tree(&mut self, cases: i64) -> Tree {
        self.engine
            .consult_text(
                ":- set(stopping_criterion, mincases), set(pruning, none), set(ftest, 1).",
            )
            .unwrap();
        self.engine.set("minimal_cases", cases).unwrap();
        self.engine.set("max_lookahead", 2).unwrap();
        self.engine.learn(Learner::Tree).unwrap().learnt().model.trees()[0].clone()
    }

    /// Checks a model on both sets of tables, and gives the number of its different predictions.
    #[track_caller]
    fn check(&mut self, model: &Model) -> usize {
        let mut task = Task::declared_on(self.engine.machine());
        let schema = Schema::of(task.background.program()).unwrap().unwrap();
        let (sql, mut all) = (model::sql::query(model, &task, self.dialect).unwrap(), Vec::new());
        for (files, database, typed) in &self.data {
            let fresh = NewTables::read(
                &schema,
                &Tables::from_files(files),
                &ReadOptions::default(),
                |_| true,
                false,
                None,
            )
            .unwrap();
            import::add_facts(&fresh.database, |_| true, task.background.program_mut());
            task.examples = import::examples(&fresh.database, false);
            let outputs = model.outputs(&task, &mut ProofContext::new(&task)).unwrap();
            let expected = (0..outputs.examples()).map(|at| match outputs.chosen.get(at) {
                Some(&class) => syntax::write(
                    schema.class(outputs.classes[class], model::signs()).term(),
                    &Default::default(),
                    &Default::default(),
                ),
                None => format!("{:.9}", outputs.values[at]),
            });
            let rows = match self.dialect {
                Dialect::Sqlite => databases::in_sqlite(database, &sql),
                dialect => databases::run(dialect, typed, &sql),
            };
            let rows = rows.unwrap_or_else(|error| panic!("{error}\n{sql}"));
            let found = rows.iter().map(|row| match outputs.classes.is_empty() {
                true => format!("{:.9}", row["prediction"].parse::<f64>().unwrap()),
                false => row["prediction"].clone(),
            });
            let (found, expected) = (found.collect_vec(), expected.collect_vec());
            assert_eq!(found, expected, "{sql}");
            all.extend(found);
            for (at, &class) in outputs.classes.iter().enumerate() {
                let name = format!("p_{}", model::class_name(schema.class(class, model::signs())));
                let found = rows.iter().map(|row| row[&name].parse::<f64>().unwrap());
                for (example, found) in found.enumerate() {
                    let expected = outputs.row(example)[at];
                    assert!((found - expected).abs() < 1e-14, "{found} for {expected} in {sql}");
                }
            }
        }
        all.iter().unique().count()
    }
}

/// Rules such as a user adds to a task.
const RULES: &str = "
    plain(7). plain('007').
    dull(P) :- my_people_col_our(P, C), plain(C).
    value(P, X) :- my_people_n(P, X).
    value(P, X) :- order_who(O, P), order_sum(O, Y), X is abs(Y) / 2 - 1.
";

/// Writes random goals about a row, with constants from the facts.
struct Goals<'a> {
    world: &'a mut World,
    variables: usize,
}

impl Goals<'_> {
    fn variable(&mut self) -> String {
        self.variables += 1;
        format!("V{}", self.variables)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.world.random).unwrap().clone()
    }

    /// A value that a variable takes in a goal.
    fn constant(&mut self, variable: &str, goal: &str) -> String {
        let goal = format!("limit(50, ({goal})), format(atom(Text), '~q', [{variable}])");
        let answers = self.world.engine.query(&goal).unwrap();
        let texts = answers
            .map(|answer| answer.unwrap()["Text"].as_text().unwrap().to_owned())
            .collect_vec();
        format!("({})", if texts.is_empty() { "1".into() } else { self.pick(&texts) })
    }

    fn amounts(table: usize) -> &'static [&'static str] {
        [
            &["my_people_n", "my_people_born_on", "my_people_order_count"][..],
            &["order_sum", "order_order_rows_count"],
            &["order_rows_weight"],
        ][table]
    }

    /// A join from a row, with the row and the table that it leads to.
    fn step(&mut self, row: &str, table: usize) -> (String, String, usize) {
        let other = self.variable();
        let joins =
            [("my_people_boss", [0, 0]), ("order_who", [1, 0]), ("order_rows_order", [2, 1])];
        let ups = joins
            .iter()
            .filter(|it| it.1[0] == table)
            .map(|(name, it)| (format!("{name}({row}, {other})"), it[1]));
        let downs = joins
            .iter()
            .filter(|it| it.1[1] == table)
            .map(|(name, it)| (format!("{name}({other}, {row})"), it[0]));
        let (goal, table) = self.pick(&ups.chain(downs).collect_vec());
        (goal, other, table)
    }

    fn about(&mut self, row: &str, table: usize, depth: usize) -> String {
        let (value, amount) = (self.variable(), self.pick(Self::amounts(table)));
        let operator = self.pick(&["<", "=<", ">", ">="]);
        match self.world.random.random_range(0..if depth == 0 { 3 } else { 10 }) {
            0 | 1 if table < 2 => {
                let name = self
                    .pick([&["my_people_col_our", "my_people_size"][..], &["order_colour"]][table]);
                let constant = self.constant("X", &format!("{name}(_, X)"));
                format!(
                    "{name}({row}, {value}), {value} {} {constant}",
                    self.pick(&["=", "==", "\\=="])
                )
            }
            0..=2 => {
                let (test, constant) = (
                    self.pick(&["lteq", "gteq", "<", "=:="]),
                    self.constant("X", &format!("{amount}(_, X)")),
                );
                format!("{amount}({row}, {value}), {test}({value}, {constant})")
            }
            3 => format!("\\+ ({})", self.about(row, table, depth - 1)),
            4 => format!(
                "{}, {}",
                self.about(row, table, depth - 1),
                self.about(row, table, depth - 1)
            ),
            5 | 6 => {
                let (step, other, next) = self.step(row, table);
                format!("{step}, {}", self.about(&other, next, depth - 1))
            }
            7 => {
                let ((step, other, next), theirs) = (self.step(row, table), self.variable());
                let test = if next == table {
                    format!("{other} \\= {row}")
                } else {
                    format!("{value} {operator} {theirs}")
                };
                format!(
                    "{amount}({row}, {value}), {step}, {}({other}, {theirs}), {test}",
                    self.pick(Self::amounts(next))
                )
            }
            _ => {
                let ((step, other, next), of) = (self.step(row, table), self.variable());
                let (condition, name) =
                    (self.about(&other, next, depth - 1), self.pick(Self::amounts(next)));
                let function =
                    self.pick(&["count", "count_dist", "min", "max", "avg", "sum", "mode"]);
                let goal = format!(
                    "aggregate({function}, ({step}, {condition}, {name}({other}, {of})), {of}, {value})"
                );
                let constant =
                    self.constant(&value, &format!("distinct({row}, {amount}({row}, _)), {goal}"));
                format!("{goal}, {value} {operator} {constant}")
            }
        }
    }
}

pub fn rules(clauses: &[&str]) -> Model {
    let rule = |(number, text): (usize, &&str)| {
        let term = syntax::parse(text, &Default::default()).unwrap();
        Rule { number, clause: Clause::of(term.term()).unwrap() }
    };
    let theory = Theory { rules: clauses.iter().enumerate().map(rule).collect() };
    // A later rule is surer.
    let covers = (1..=clauses.len()).map(|positives| (positives, 0)).collect();
    Model::Rules(RuleSet { theory, covers, uncovered: (0, 1) })
}

fn rules_with_negation_and_aggregates(dialect: Dialect) {
    // The other databases take long to start, and have one style of tables.
    let (mut telling, seeds) = (0, if dialect == Dialect::Sqlite { 6 } else { 2 });
    for seed in 0..seeds as u64 {
        let mut world = World::new(dialect, seed, 2);
        world.engine.consult_text(include_str!("../../../prolog/ace_aggregate.pl")).unwrap();
        for _ in 0..15 {
            let body = Goals { world: &mut world, variables: 0 }.about("A", 0, 3);
            telling += world.check(&rules(&[&format!("my_people_select(A) :- {body}")])) - 1;
        }
        let named = "my_people_select(A) :- my_people_boss(A, B), \\+ my_people_boss(B, '002'), \
                     aggregate(count, (order_who(_, A), my_people_size('004', _)), 1, N), N < 2";
        world.check(&rules(&[named]));
        let nested = "my_people_select(A) :- aggregate(count, \
                      (order_who(O, A), my_people_order_count(A, N), N > 1), O, C), C >= 3";
        assert_eq!(world.check(&rules(&[nested, "my_people_select(A) :- dull(A)"])), 2);
        let own = ["my_people_select('004')", "my_people_select(A) :- dull(A), value(A, X), X > 2"];
        assert_eq!([world.check(&rules(&own)), world.check(&rules(&[]))], [2, 1]);
    }
    assert!(6 * telling > 55 * seeds, "only {telling} rules told examples apart");
}

fn trees_and_lists(dialect: Dialect) {
    for (seed, labels) in (0..6).zip([2, 3, 0].into_iter().cycle()) {
        let mut world = World::new(dialect, seed, labels);
        let tree = world.tree(1);
        assert!(tree.leaves().count() > 5 && world.check(&Model::Tree(tree)) > 1);
        if labels == 3 {
            world.engine.consult_text(":- set(clauselength, 3), set(constants, 8).").unwrap();
            let list = world.engine.learn(Learner::Foil).unwrap().learnt().model.clone();
            assert!(matches!(list, Model::List(_)) && world.check(&list) > 1);
        }
    }
}

fn ensembles(dialect: Dialect) {
    let kinds = [
        (3, LinkFunction::Identity, None, 4),
        (3, LinkFunction::Softmax, None, 405),
        (2, LinkFunction::Softmax, Some((1, 0.3)), 5),
        (2, LinkFunction::Identity, Some((0, 0.5)), 3),
        (0, LinkFunction::Identity, None, 9),
    ];
    for (seed, (labels, link, cutoff, members)) in (0..).zip(kinds) {
        let mut world = World::new(dialect, seed, labels);
        let (trees, width) = ([4, 12, 20].map(|cases| world.tree(cases)), labels.max(1));
        let mut draw = || {
            let member = |mut tree: Tree| {
                // Halves add up exactly, so that some scores tie.
                let mut value = || f64::from(world.random.random_range(-2..3)) / 2.0;
                tree.nodes
                    .iter_mut()
                    .for_each(|node| node.summary.values = (0..width).map(|_| value()).collect());
                Tree { classes: Vec::new(), ..tree }
            };
            let members = trees.iter().cycle().take(members).cloned().map(member).collect();
            let Tree { target, classes, .. } = trees[0].clone();
            let ensemble = Ensemble {
                terms: Vec::new(),
                family: EnsembleKind::Boost,
                target,
                classes,
                base: vec![0.5; width],
                members,
                link,
                cutoff,
            };
            world.check(&Model::Ensemble(ensemble))
        };
        // Each draw is checked, and one must give more than one prediction.
        assert!((0..10).any(|_| draw() > 1), "seed {seed}");
    }
}

fn an_ensemble_may_have_more_tests_than_a_table_has_columns(dialect: Dialect) {
    let mut world = World::new(dialect, 0, 0);
    let target = world.tree(20).target;
    let leaf = |value| TreeNode {
        summary: NodeStatistics { values: vec![value], ..NodeStatistics::default() },
        split: None,
    };
    let step = |member: usize, at: usize| {
        let text =
            format!("t(A, _) :- my_people_n(A, X), X > {}", (member * 7 + 6 - at) as f64 / 30.0);
        let clause = Clause::of(syntax::parse(&text, &Default::default()).unwrap().term()).unwrap();
        let test = clause.body().iter().cloned().map(Into::into).collect();
        [
            TreeNode {
                split: Some(TreeSplit { test, branches: [2 * at + 1, 2 * at + 2] }),
                ..leaf(0.0)
            },
            leaf(1.0),
        ]
    };
    let member = |member| Tree {
        target: target.clone(),
        classes: Vec::new(),
        nodes: (0..7).flat_map(|at| step(member, at)).chain([leaf(0.0)]).collect(),
    };
    let (members, classes, base) = ((0..300).map(member).collect(), Vec::new(), vec![0.0]);
    let (family, link) = (EnsembleKind::Forest, LinkFunction::Identity);
    let ensemble =
        Ensemble { terms: Vec::new(), family, target, classes, base, members, link, cutoff: None };
    assert!(world.check(&Model::Ensemble(ensemble)) > 20);
}

fn scores_that_round_to_one_probability_tie(dialect: Dialect) {
    let mut world = World::new(dialect, 0, 3);
    let (Tree { target, classes, .. }, base) = (world.tree(20), vec![2e-17, 1e-17, 0.0]);
    let (family, link) = (EnsembleKind::Boost, LinkFunction::Softmax);
    let ensemble = Ensemble {
        terms: Vec::new(),
        family,
        target,
        classes,
        base,
        members: vec![],
        link,
        cutoff: None,
    };
    assert_eq!(world.check(&Model::Ensemble(ensemble)), 1);
}

fn an_aggregate_is_worked_out_once_for_all_its_thresholds(dialect: Dialect) {
    let rule = |least| {
        format!(
            "my_people_select(A) :- aggregate(max, (order_who(O, A), order_sum(O, S)), S, M), M > {least}"
        )
    };
    let (model, mut world) = (rules(&[&rule(30), &rule(60)]), World::new(dialect, 0, 2));
    let sql =
        model::sql::query(&model, &Task::declared_on(world.engine.machine()), dialect).unwrap();
    assert_eq!((sql.matches(" AS measure").count(), world.check(&model)), (1, 2));
}

#[test]
fn what_sql_cannot_say_is_refused() {
    let mut world = World::new(Dialect::Sqlite, 0, 2);
    world.engine.consult_text("above(P) :- my_people_boss(P, B), above(B).").unwrap();
    for (body, why) in
        [("above(A)", "recursive"), ("my_people_size(A, S), atom_length(S, 1)", "atom_length")]
    {
        let model = rules(&[&format!("my_people_select(A) :- {body}")]);
        let error =
            model::sql::query(&model, &Task::declared_on(world.engine.machine()), Dialect::Sqlite)
                .unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
}

fn a_key_that_is_a_whole_number_can_be_compared(dialect: Dialect) {
    let row = |at: usize| format!("{at},{},{}", at % 12 + 1, ["no", "yes"][at % 12 / 8]);
    let folder = Folder::new(&[
        ("sale.csv", &super::table("id,store_id,back", 48, row)),
        ("store.csv", &super::table("id,size", 12, |at| format!("{at},1"))),
    ]);
    super::output(&folder, "import sale.csv store.csv --target back -o task");
    let mut engine = Engine::new();
    engine.load_task(folder.path().join("task")).unwrap();
    let model = rules(&["sale_back(A) :- sale_store(A, S), S >= 9"]);
    let sql = model::sql::query(&model, &Task::declared_on(engine.machine()), dialect).unwrap();
    let table = |name: &str, columns: &[&str]| TypedTable {
        name: name.into(),
        columns: columns.iter().map(|&it| (it.into(), "text")).collect(),
        rows: ["8", "9", "10", "12b"].map(|key| vec![key.into(); columns.len()]).into(),
    };
    let tables = [table("store", &["id"]), table("sale", &["id", "store_id"])];
    let found = databases::run(dialect, &tables, &sql).unwrap();
    assert_eq!(found.iter().map(|it| &it["prediction"]).collect_vec(), ["no", "yes", "yes", "no"]);
}

/// A rule that reads every column of [`imported_sales`].
pub const ON_SALES: &str = "sale_back(A) :- sale_store(A, _), sale_day(A, _), \
                            sale_city(A, 'Paris'), sale_price(A, P), P > 1000";

pub fn imported_sales() -> Folder {
    let row = |at: usize| {
        let (city, back) = (["Évry", "Paris"][at % 2], ["no", "yes"][at % 12 / 8]);
        format!("{at},{},{}.5,2024-01-{:02},{city},{back}", at % 12 + 1, at * 7 % 13, at % 5 + 1)
    };
    let folder = Folder::new(&[
        ("sale.csv", &super::table("id,store_id,price,day,city,back", 48, row)),
        ("store.csv", &super::table("id,size", 12, |at| format!("{at},1"))),
    ]);
    super::output(&folder, "import sale.csv store.csv --target back -o task");
    folder
}

#[test]
fn what_predict_refuses_or_reads_otherwise_stops_the_query() {
    let (folder, mut engine, model) = (imported_sales(), Engine::new(), rules(&[ON_SALES]));
    engine.load_task(folder.path().join("task")).unwrap();
    let sql =
        model::sql::query(&model, &Task::declared_on(engine.machine()), Dialect::Sqlite).unwrap();
    let run = |change: &str| {
        let database = Connection::open_in_memory().unwrap();
        database.execute_batch(&format!(
            "CREATE TABLE store(id); CREATE TABLE sale(id, store_id, price, day, city);
             INSERT INTO store VALUES (8); INSERT INTO sale VALUES (1, 8, '1,250.00', '2024-01-31', 'PARIS');
             {change}; PRAGMA trusted_schema = OFF; CREATE VIEW scored AS {sql}"
        ))?;
        database
            .query_one("SELECT count(*) FROM scored WHERE prediction = 'yes'", [], |row| row.get(0))
    };
    assert_eq!(run("INSERT INTO sale(id, city) VALUES ('', NULL), (2, 'Zürich')"), Ok(1));
    assert_eq!(run("UPDATE sale SET price = 9e999"), Ok(0), "infinity is an empty cell");
    let faults = [
        ("UPDATE sale SET price = '1.250,00'", "sale.price has \"1.250,00\", which is not"),
        ("UPDATE sale SET price = x'3132'", "sale.price has the bytes 3132"),
        ("UPDATE sale SET price = '1' || char(0) || '2'", "sale.price has the bytes"),
        ("UPDATE sale SET day = '2023-02-29'", "sale.day has \"2023-02-29\""),
        ("UPDATE sale SET day = '31 Jan 2024'", "not a date written like 2024-01-31"),
        ("UPDATE sale SET day = 2460000.5", "sale.day has \"2460000.5\""),
        ("UPDATE sale SET city = CAST(x'C9767279' AS TEXT)", "sale.city has the bytes C9767279"),
        ("UPDATE sale SET city = 'Paris.'", "another spelling"),
        ("UPDATE sale SET city = 'E' || char(769) || 'vry'", "another spelling"),
        ("UPDATE store SET id = CAST(x'38A0' AS TEXT)", "store.id has the bytes 38A0"),
        ("UPDATE store SET id = 1e20", "store it as text"),
        ("UPDATE store SET id = '08'", "sale.store_id has \"8\", which has other leading zeros"),
        ("INSERT INTO store VALUES (' 8.0')", "store.id is a key, but repeats \"8\""),
        ("INSERT INTO sale(id) VALUES ('1')", "sale.id is a key, but repeats \"1\""),
        ("UPDATE sale SET id = ' '", "sale.id is the key, but is empty in row 1"),
    ];
    for (change, why) in faults {
        let error = run(change).unwrap_err().to_string();
        assert!(error.contains(why), "{change}: {error}");
    }
}
