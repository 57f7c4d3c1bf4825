//! Writes a model as a program that any standard Prolog can load after the background.

use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexSet;
use itertools::Itertools;

use super::header::{self, ModelKind};
use super::{DRIVER, counts, folder_of};
use crate::atom;
use crate::cover::Clause;
use crate::cover::node::LOCAL;
use crate::engine::{Program, clause_parts};
use crate::model::layout::full_stop;
use crate::model::tree::{conclusion, head};
use crate::model::{LinearTerm, Model, NodeStatistics, Tree};
use crate::syntax::{self, OpKind, Ops, WriteOptions};
use crate::task::ace::models::{self, Interpretations};
use crate::task::language::{HeadNotation, Target};
use crate::task::{Task, ace};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// The goals on each line.
const WIDTH: usize = 4;

/// ISO's operators, since the reader may have no others.
static OPS: LazyLock<Ops> = LazyLock::new(|| {
    let iso = r":- --> ?- ; -> , \+ = \= == \== @< @> @=< @>= =.. is =:= =\= < > =< >= + - /\ \/ * / // rem mod << >> ** ^ \";
    let mut ops = Ops::default();
    for (name, op) in Ops::default().iter().filter(|it| !iso.split(' ').contains(&it.0.as_str())) {
        ops.add(0, op.kind, name);
    }
    // Some read `- 3` as a number, and some as `-(3)`.
    [Atom::MINUS, Atom::PLUS].into_iter().for_each(|sign| ops.add(0, OpKind::Fy, sign));
    ops
});

/// The text of a model's file. It names its task if it is to be saved at `path`.
pub fn model_file(model: &Model, task: &Task, path: Option<&Path>) -> String {
    let (mut heap, program) = (Heap::default(), task.background.program());
    let options = header::options(model, task, path.map(folder_of).as_deref(), &mut heap);
    let options = options.iter().map(|&it| heap.term(it));
    let clauses = clauses(model, program);
    // The user's own definition is in the background.
    let is_aggregating = model.aggregates() && program.location(ace::aggregate()).is_none();
    let included =
        [(is_aggregating, ace::AGGREGATE), (matches!(model, Model::Ensemble(_)), DRIVER)];
    let included = included.into_iter().filter_map(|(is, text)| is.then_some(text)).collect_vec();
    let counts = counts::of(model).iter().map(counts_fact).collect_vec();
    let more = included.iter().flat_map(|text| ace::our_clauses(text)).collect_vec();
    let terms = clauses.iter().chain(&more).chain(&counts).map(Stored::term);
    let checksum = counts::checksum(counts::checked(options.clone()).chain(terms));
    let options = options.map(plain).join(",\n   ");
    let parts = [
        "% Learnt by Hornbeam. Load it after the background knowledge.\n".to_owned()
            + &format!("hornbeam_model([\n   {options}]).\n"),
        declarations(model, task, &clauses),
        clauses.iter().map(|clause| laid_out(clause.term(), "\n   ") + "\n").collect(),
        included.join("\n"),
        "% The training examples in each rule or leaf. If a clause is changed, they are counted again.\n"
            .to_owned()
            + &counts.iter().map(|fact| plain(fact.term()) + ".\n").join("")
            + &format!("hornbeam_end('{checksum}').\n"),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).join("\n")
}

/// The clause of each rule or leaf as the model's file has it, each on one line.
pub fn clause_lines(model: &Model, task: &Task) -> Vec<String> {
    let clauses = clauses(model, task.background.program());
    // An ensemble's first clause only asks the others.
    let own = clauses.iter().skip(usize::from(matches!(model, Model::Ensemble(_))));
    own.map(|clause| laid_out(clause.term(), " ")).collect()
}

fn counts_fact(rows: &counts::RuleOrLeafCounts) -> Stored {
    Stored::build(|heap| {
        let is_whole = |count: f64| count.fract() == 0.0 && count < 1e15;
        let count = |heap: &mut Heap, &it: &f64| {
            if is_whole(it) { heap.int(it as i64) } else { Cell::float(it) }
        };
        let rows = heap.list_of(rows, |heap, row| heap.list_of(row, count));
        heap.compound(atom!("hornbeam_counts"), &[rows])
    })
}

/// What other systems must be told before they load the clauses.
fn declarations(model: &Model, task: &Task, clauses: &[Stored]) -> String {
    let heads = clauses.iter().filter_map(|clause| clause_parts(clause.term()).0.functor());
    let runs = heads.dedup().collect_vec();
    let defined: IndexSet<Functor> = runs.iter().copied().collect();
    let empty: Vec<Functor> = match model {
        Model::Rules(_) => task.targets().into_iter().filter(|it| !defined.contains(it)).collect(),
        Model::Ensemble(_) if defined.len() == 1 => vec![Functor::new(atom!("hornbeam_tree"), 3)],
        _ => Vec::new(),
    };
    // A model need not have facts for every predicate that the others do.
    let locals = task.background.fork().state::<Interpretations>().predicates().collect_vec();
    let is_shared = |it: &Functor| task.background.program().clause_count(*it) > 0;
    let shared = defined.iter().copied().filter(|it| model.target().is_none() && is_shared(it));
    let declared = [
        ("dynamic", empty.into_iter().filter(|it| !is_shared(it)).chain(locals).collect_vec()),
        ("multifile", shared.collect()),
        ("discontiguous", runs.iter().copied().duplicates().collect()),
    ];
    let line = |name, Functor { name: it, arity }| {
        format!(":- {name}(({})/{arity}).\n", plain(Value::from(it).term()))
    };
    declared.iter().flat_map(|(name, all)| all.iter().map(move |&it| line(name, it))).collect()
}

fn clauses(model: &Model, program: &Program) -> Vec<Stored> {
    let kind = ModelKind::of(model);
    let clauses: Vec<Stored> = match model {
        Model::Rules(rules) => rules.theory.rules.iter().map(|it| it.clause.to_stored()).collect(),
        Model::Tree(tree) | Model::List(tree) => leaves(tree, kind, None),
        Model::Ensemble(ensemble) => {
            let members = ensemble.members.iter().zip(1..);
            let members = members.flat_map(|(tree, number)| {
                leaves(tree, kind, Some(number)).into_iter().take(ensemble.written_leaves(tree))
            });
            let terms = ensemble.terms.iter().zip(ensemble.members.len() as i64 + 1..);
            let terms = terms.map(|(term, number)| linear(term, &ensemble.target, number));
            [entry(&ensemble.target)].into_iter().chain(members).chain(terms).collect()
        }
    };
    match program.is_user_defined(Functor::new(atom!("not"), 1)) {
        true => clauses,
        false => clauses.into_iter().map(standard).collect(),
    }
}

/// Not every Prolog has `not/1`.
fn standard(clause: Stored) -> Stored {
    if clause.term().matching::<2>(Atom::NECK).is_none() {
        return clause;
    }
    Stored::build(|heap| {
        let copy = heap.copy(clause.term());
        let [head, body] = heap.term(copy).matching(Atom::NECK).expect("it is a copy");
        let head = head.cell();
        let goals = body.conjuncts().into_iter().map(Term::cell).collect_vec();
        let goals = goals.into_iter().map(|goal| match heap.term(goal).matching(atom!("not")) {
            Some([negated]) => {
                let negated = negated.cell();
                heap.compound(Atom::NEGATION, &[negated])
            }
            None => goal,
        });
        let goals = [head].into_iter().chain(goals).collect_vec();
        Clause::join(heap, &goals)
    })
}

/// The list of an example's inputs. A model has none: the goals run inside it.
fn inputs(target: &Target, heap: &mut Heap, places: &[Cell]) -> Cell {
    let inputs = target.inputs().filter(|_| target.notation != HeadNotation::Models);
    heap.list(&inputs.map(|at| places[at]).collect_vec())
}

/// The clause by which the target asks an ensemble.
pub fn entry(target: &Target) -> Stored {
    Stored::build(|heap| {
        let places = target.head.args.iter().map(|_| heap.var()).collect_vec();
        let labels = target.predicted.iter().map(|&at| places[at]).collect_vec();
        let prediction = if labels.is_empty() { vec![atom!("pos").into()] } else { labels.clone() };
        let args = [inputs(target, heap, &places), heap.list(&prediction)];
        let goals = [
            head(target, heap, &places, &labels),
            heap.compound(atom!("hornbeam_prediction"), &args),
        ];
        Clause::join(heap, &goals)
    })
}

/// A clause for each leaf of a tree, which has a number if it is one of an ensemble.
///
/// Its goals are the tests whose yes branches lead there, each in brackets of its own.
fn leaves(tree: &Tree, kind: ModelKind, number: Option<i64>) -> Vec<Stored> {
    let (target, paths) = (&tree.target, tree.paths());
    let clause = |heap: &mut Heap, leaf: &NodeStatistics, path: &[usize]| {
        let places = target.head.args.iter().map(|_| heap.var()).collect_vec();
        let (mut vars, mut body) = ((0..).zip(places.iter().copied()).collect(), Vec::new());
        for (depth, split) in path.iter().flat_map(|&at| &tree.nodes[at].split).enumerate() {
            let root = target.root.iter().filter(|_| depth == 0);
            let goals = root.chain(&split.test).map(|literal| {
                let goal = literal.put(heap, &mut vars);
                vars.retain(|&var, _| var < LOCAL);
                models::unkeyed(heap, goal)
            });
            let goals = goals.collect_vec();
            body.extend(if kind.is_flat() { goals } else { vec![heap.conjunction(&goals)] });
        }
        body.extend((!path.is_empty()).then_some(Cell::from(Atom::CUT)));
        let prediction = match tree.classes.get(leaf.class) {
            Some(&class) => vec![heap.value(class)],
            None => leaf.values.iter().copied().map(Cell::float).collect(),
        };
        let head = if let Some(number) = number {
            let args = [heap.int(number), inputs(target, heap, &places), heap.list(&prediction)];
            heap.compound(atom!("hornbeam_tree"), &args)
        } else {
            let (head, last) = conclusion(target, heap, &places, &prediction);
            body.extend(last);
            head
        };
        Clause::join(heap, &[vec![head], body].concat())
    };
    let built = |(leaf, path): &(usize, Vec<usize>)| {
        Stored::build(|heap| clause(heap, &tree.nodes[*leaf].summary, path))
    };
    paths.iter().map(built).collect()
}

/// The clause of a linear term, which works its scores out after the cut.
fn linear(term: &LinearTerm, target: &Target, number: i64) -> Stored {
    Stored::build(|heap| {
        let places = target.head.args.iter().map(|_| heap.var()).collect_vec();
        let (mut vars, mut body) = ((0..).zip(places.iter().copied()).collect(), Vec::new());
        for literal in &term.goals {
            let goal = literal.put(heap, &mut vars);
            vars.retain(|&var, _| var < LOCAL);
            body.push(models::unkeyed(heap, goal));
        }
        body.push(Atom::CUT.into());
        let score = |&weight: &f64| {
            if weight == 0.0 {
                return Cell::float(0.0);
            }
            let args =
                [heap.var(), heap.compound(atom!("*"), &[Cell::float(weight), vars[&term.value]])];
            body.push(heap.compound(atom!("is"), &args));
            args[0]
        };
        let scores = term.weights.iter().map(score).collect_vec();
        let args = [heap.int(number), inputs(target, heap, &places), heap.list(&scores)];
        let head = heap.compound(atom!("hornbeam_tree"), &args);
        Clause::join(heap, &[vec![head], body].concat())
    })
}

fn options(term: Term<'_>) -> WriteOptions {
    let variable_names = syntax::name_variables(term);
    WriteOptions { priority: 999, numbervars: false, variable_names, ..WriteOptions::quoted() }
}

fn plain(term: Term<'_>) -> String {
    syntax::write(term, &OPS, &options(term))
}

/// `gap` begins each line of the body.
fn laid_out(clause: Term<'_>, gap: &str) -> String {
    let options = options(clause);
    let text = |term: Term<'_>| syntax::write(term, &OPS, &options);
    let Some([head, body]) = clause.matching(Atom::NECK) else { return full_stop(text(clause)) };
    let goals = body.conjuncts().into_iter().map(text).collect_vec();
    let lines = goals.chunks(WIDTH).map(|line| format!("{gap}{}", line.join(", "))).join(",");
    full_stop(format!("{} :-{lines}", text(head)))
}
