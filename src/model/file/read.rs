//! Reads a model's file as data.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use itertools::Itertools;

use super::header::{ModelHeader, ModelKind, numbers, shown};
use super::leaves::{LeafClause, LeafReader};
use super::{DRIVER, SavedModel, counts, fault, folder_of, write};
use crate::atom;
use crate::builtins::args;
use crate::cover::Clause;
use crate::engine::clause_parts;
use crate::model::{
    Ensemble, EnsembleKind, LinkFunction, Model, NodeStatistics, Rule, RuleSet, Theory, Tree,
};
use crate::syntax::{Diagnostic, Location, Ops, Reader};
use crate::task::ace;
use crate::term::{Atom, Functor, Heap, Stored, Term};

/// The most goals in a clause. Each takes some of the Rust stack when it is proved.
const MOST_GOALS: usize = 1000;

type ReadResult<T> = Result<T, Box<Diagnostic>>;
type LocatedTerm = (Stored, Location);

/// What follows the header.
#[derive(Default)]
struct ModelFileBody {
    clauses: Vec<LocatedTerm>,
    counts: Vec<LocatedTerm>,
    checksum: Option<Atom>,
    declared: Vec<Functor>,
}

pub fn saved(text: &[u8], path: &Path) -> ReadResult<SavedModel> {
    let mut reader = Reader::new(text, Atom::new(&path.to_string_lossy()));
    let Some((first, start)) = next(&mut reader)? else {
        return fault(reader.location(), "this is not a model: the file has no clauses");
    };
    let (kind, header) = ModelHeader::read(first.term()).or_else(|why| fault(start, why))?;
    let (mut parts, mut last) = (ModelFileBody::default(), start);
    while let Some((term, at)) = next(&mut reader)? {
        parts.add(term, at).or_else(|why| fault(at, why))?;
        last = at;
    }
    let ModelFileBody { clauses, counts, checksum: Some(checksum), declared } = parts else {
        return fault(last, "the file is cut short after this: a model ends with hornbeam_end/1");
    };
    let terms = || clauses.iter().chain(&counts).map(|it| it.0.term());
    let options = counts::checked(first.term().args().filter_map(Term::as_list).flatten());
    // Of the header, the checksums of version 0.1 cover only the classes.
    let classes = header.classes.iter().map(|class| class.term());
    let is_edited = counts::checksum(options.chain(terms())) != checksum.as_str()
        && counts::checksum(classes.chain(terms())) != checksum.as_str();
    let (mut model, helpers) = model(kind, &header, start, &clauses)?;
    let rows = |(fact, _): &LocatedTerm| {
        fact.term().args().next()?.as_list()?.into_iter().map(numbers).collect()
    };
    let rows: Option<Vec<counts::RuleOrLeafCounts>> = counts.iter().map(rows).collect();
    if !is_edited && !rows.is_some_and(|rows| counts::replace(&mut model, &rows)) {
        return fault(counts.first().map_or(last, |it| it.1), "the counts do not fit the model");
    }
    let ModelHeader { task, encoding, settings, schema, .. } = header;
    let task = task.map(|task| folder_of(path).join(task));
    let called: HashSet<Functor> = helpers.iter().map(|it| predicate(&it.0)).collect();
    let own = clauses.into_iter().map(|it| it.0).filter(|it| !called.contains(&predicate(it)));
    let program = [first].into_iter().chain(own).collect();
    let path = path.to_owned();
    Ok(SavedModel {
        model,
        path,
        task,
        encoding,
        settings,
        schema,
        is_edited,
        program,
        helpers,
        declared,
    })
}

fn next(reader: &mut Reader<'_>) -> ReadResult<Option<LocatedTerm>> {
    let mut heap = Heap::default();
    let read = reader.read(&mut heap, &Ops::default()).transpose().map_err(|it| it.diagnostic())?;
    let read = read.filter(|&term| term != atom!("end_of_file").into());
    Ok(read.map(|term| (Stored::new(heap.term(term)), reader.location())))
}

fn predicate(clause: &Stored) -> Functor {
    clause_parts(clause.term()).0.functor().expect("a head is checked to be callable")
}

impl ModelFileBody {
    fn add(&mut self, stored: Stored, at: Location) -> Result<(), String> {
        let (term, (head, body)) = (stored.term(), clause_parts(stored.term()));
        let joins = |it: &Term<'_>| {
            let control = [Atom::COMMA, Atom::SEMICOLON, Atom::ARROW, Atom::NEGATION];
            it.functor().is_some_and(|it| {
                control.contains(&it.name) || matches!(it.name.as_str(), "not" | "aggregate")
            })
        };
        match head.name_and_arity() {
            (":-" | "?-", 1) => self.directive(head.args().next().unwrap_or(head))?,
            ("hornbeam_counts", 1) => self.counts.push((stored, at)),
            ("hornbeam_end", 1) if self.checksum.is_none() => {
                self.checksum = Some(head.args().find_map(Term::as_atom).unwrap_or(Atom::NIL));
            }
            ("hornbeam_model" | "hornbeam_end", 1) => return Err("a file holds one model".into()),
            ("" | "true", 0) | ("," | ";" | "->" | "-->" | "=>" | ":-", 2) => {
                return Err(format!("{} is not a clause", shown(term)));
            }
            _ if body.subterms().filter(joins).count() >= MOST_GOALS => {
                return Err(format!("a clause may have at most {MOST_GOALS} goals"));
            }
            _ => self.clauses.push((stored, at)),
        }
        Ok(())
    }

    fn directive(&mut self, goal: Term<'_>) -> Result<(), String> {
        let name = goal.functor().filter(|it| it.arity == 1).map_or("", |it| it.name.as_str());
        if !matches!(name, "dynamic" | "discontiguous" | "multifile") {
            return Err(format!(
                "a model may only declare predicates, so {} is not run",
                shown(goal)
            ));
        }
        for it in goal.args().flat_map(|all| all.as_list().unwrap_or_else(|| all.conjuncts())) {
            let declared =
                args::indicator(it).map_err(|_| format!("{} is not Name/Arity", shown(it)));
            self.declared.push(declared?);
        }
        Ok(())
    }
}

/// The model that the clauses make, and the clauses that it only calls.
fn model(
    kind: ModelKind,
    header: &ModelHeader,
    start: Location,
    clauses: &[LocatedTerm],
) -> ReadResult<(Model, Vec<LocatedTerm>)> {
    if kind == ModelKind::Rules {
        let ours = ace::our_clauses(ace::AGGREGATE).iter().map(predicate).collect_vec();
        let (helpers, own) = split(clauses, |it| ours.contains(&it));
        return Ok((rules(&own)?, helpers));
    }
    let target = &header.target().or_else(|why| fault(start, why))?;
    let form = LeafReader { target, classes: &header.classes, is_flat: kind.is_flat() };
    let ModelKind::Ensemble(family) = kind else {
        let (own, helpers) = split(clauses, |it| it == form.predicate());
        let leaf = |(it, at): &LocatedTerm| {
            Ok((form.leaf(it.term()).or_else(|why| fault(*at, why))?, *at))
        };
        // A goal that no clause answers is false.
        let otherwise = target.predicted.is_empty().then(|| form.of_class(1));
        let tree = tree(&form, own.iter().map(leaf).collect::<ReadResult<_>>()?, otherwise, start)?;
        let model = if kind == ModelKind::List { Model::List(tree) } else { Model::Tree(tree) };
        return Ok((model, helpers));
    };
    let driver = [vec![write::entry(target)], ace::our_clauses(DRIVER)].concat();
    let (found, rest) = split(clauses, |it| driver.iter().map(predicate).contains(&it));
    let differs = found.iter().zip(&driver).find(|(found, expected)| found.0 != **expected);
    if differs.is_some() || found.len() != driver.len() {
        let at = differs.map(|it| it.0).or(found.last()).map_or(start, |it| it.1);
        return fault(
            at,
            "the clauses that add up the trees have been changed; only those of hornbeam_tree/3 may be",
        );
    }
    let (own, helpers) = split(&rest, |it| it == Functor::new(atom!("hornbeam_tree"), 3));
    Ok((Model::Ensemble(ensemble(family, &form, header, start, &own)?), helpers))
}

/// The clauses of some predicates, and the others.
fn split(
    clauses: &[LocatedTerm],
    is_wanted: impl Fn(Functor) -> bool,
) -> (Vec<LocatedTerm>, Vec<LocatedTerm>) {
    clauses.iter().cloned().partition(|it| is_wanted(predicate(&it.0)))
}

fn rules(clauses: &[LocatedTerm]) -> ReadResult<Model> {
    let rule = |((stored, at), number): (&LocatedTerm, usize)| match Clause::of(stored.term()) {
        Some(clause) if clause.literals.len() <= Clause::MOST_LITERALS => {
            Ok(Rule { number, clause })
        }
        Some(_) => {
            fault(*at, format!("a rule may have at most {} literals", Clause::MOST_LITERALS))
        }
        None => fault(*at, "a part of this clause is no goal"),
    };
    let theory = Theory { rules: clauses.iter().zip(1..).map(rule).try_collect()? };
    Ok(Model::Rules(RuleSet { covers: vec![(0, 0); clauses.len()], uncovered: (0, 0), theory }))
}

/// `otherwise` is what is predicted if no clause holds, if that may happen.
fn tree(
    form: &LeafReader<'_>,
    leaves: Vec<(LeafClause, Location)>,
    otherwise: Option<NodeStatistics>,
    start: Location,
) -> ReadResult<Tree> {
    if let Some([(_, before), (_, at)]) =
        leaves.array_windows().find(|[it, _]| it.0.tests.is_empty())
    {
        let line = before.line;
        let why = format!("this clause is never reached: the one on line {line} has no tests");
        return fault(*at, why);
    }
    let (mut leaves, places): (Vec<LeafClause>, Vec<Location>) = leaves.into_iter().unzip();
    if leaves.last().is_none_or(|last| !last.tests.is_empty()) {
        let Some(summary) = otherwise else {
            let why = "the last clause must have no tests, so that every example gets a prediction";
            return fault(places.last().copied().unwrap_or(start), why);
        };
        leaves.push(LeafClause { tests: Vec::new(), summary });
    }
    Ok(form.tree(&leaves))
}

fn ensemble(
    family: EnsembleKind,
    form: &LeafReader<'_>,
    header: &ModelHeader,
    start: Location,
    clauses: &[LocatedTerm],
) -> ReadResult<Ensemble> {
    let (classes, base, count) = (header.classes.clone(), header.base.clone(), header.trees);
    let width = if classes.is_empty() { form.target.predicted.len() } else { classes.len() };
    if base.len() != width {
        return fault(start, format!("the header must have a base of {width} number(s)"));
    }
    let cutoff =
        header.cutoff.map(|(class, least)| match classes.iter().position(|&it| it == class) {
            Some(class) if classes.len() == 2 => Ok((class, least)),
            _ => fault(start, "a cutoff must name one of two classes"),
        });
    let mut trees = BTreeMap::<i64, Vec<(LeafClause, Location)>>::new();
    let (mut terms, mut term_numbers) = (Vec::new(), HashSet::default());
    for &(ref clause, at) in clauses {
        let number = clause_parts(clause.term()).0.args().next().and_then(Term::as_int);
        if let Some(number) = number.filter(|it| !(1..=count as i64).contains(it)) {
            let why = format!("the header says trees({count}), so there is no tree {number}");
            return fault(at, why);
        }
        let term = number.and_then(|_| form.term(clause.term(), width));
        let is_shared = number.is_some_and(|it| {
            term_numbers.contains(&it) || term.is_some() && trees.contains_key(&it)
        });
        if is_shared {
            return fault(at, "a linear term has a number of its own");
        }
        if let Some(term) = term {
            terms.push(term.or_else(|why| fault(at, why))?);
            term_numbers.extend(number);
            continue;
        }
        let (number, leaf) = form.member(clause.term(), width).or_else(|why| fault(at, why))?;
        let leaves = trees.entry(number).or_default();
        if family == EnsembleKind::Weighted && (!leaves.is_empty() || leaf.tests.is_empty()) {
            return fault(at, "a weighted rule has conditions, and a number of its own");
        }
        leaves.push((leaf, at));
    }
    let form = LeafReader { classes: &[], ..*form };
    let nothing = NodeStatistics { values: vec![0.0; width], ..NodeStatistics::default() };
    let members = trees.into_values().map(|it| tree(&form, it, Some(nothing.clone()), start));
    let (members, cutoff) = (members.try_collect()?, cutoff.transpose()?);
    let (target, link) = (form.target.clone(), header.link.unwrap_or(LinkFunction::Identity));
    Ok(Ensemble { family, target, classes, base, members, terms, link, cutoff })
}
