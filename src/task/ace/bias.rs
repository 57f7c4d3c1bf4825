//! The language that a settings file declares.

use std::sync::Arc;

use foldhash::HashSet;

use super::examples::LabelSource;
use super::facts::SettingsFacts;
use super::rmode::{RmodeCompiler, signs};
use super::source::{GeneratorSpec, KeyFinder};
use super::types::TypeDeclarations;
use super::{define_aggregate, error, models, warn};
use crate::atom;
use crate::builtins::{brief, did_you_mean};
use crate::cover::{Arg, Literal, Template};
use crate::engine::{Definition, Machine};
use crate::syntax::Location;
use crate::task::declare::notice;
use crate::task::kinds::count;
use crate::task::language::*;
use crate::task::{Finding, Flaw, Place, PlaceRole, PlaceType, sources};
use crate::term::{Atom, Cell, Functor, Stored, Term, Value};

struct BiasReader<'a> {
    m: &'a mut Machine,
    types: TypeDeclarations,
    is_typed: bool,
    examples: &'a [Stored],
    /// The predicates that hold the label.
    labels: Vec<Functor>,
    language: Language,
    /// The predicates that there has been a message about.
    mentioned: HashSet<Functor>,
    location: Option<Location>,
}

/// Reads every declaration of the bias. Problems are reported.
pub fn language(
    m: &mut Machine,
    facts: &SettingsFacts,
    labelling: &LabelSource,
    examples: &[Stored],
) -> Language {
    let (types, is_typed) = types(m, facts);
    let target = Arc::new(labelling.target(is_typed.then_some(&types)));
    let (rmodes, lookaheads, constraints, discretized) = Default::default();
    let language = Language { target, rmodes, lookaheads, depth: 1, constraints, discretized };
    let (mentioned, labels) = (HashSet::default(), labelling.predicates());
    let mut reader =
        BiasReader { m, types, is_typed, examples, labels, language, mentioned, location: None };
    let rounds: [&[&str]; 3] = [
        &["root"],
        &["rmode", "warmode", "aggcondition"],
        &["lookahead", "auto_lookahead", "constraint", "to_be_discretized"],
    ];
    for (fact, location) in rounds.into_iter().flat_map(|names| facts.named(names)) {
        reader.location = Some(location);
        let mark = reader.m.heap_mut().len();
        let copy = reader.m.heap_mut().copy(fact);
        if let Err(reason) = reader.declaration(copy) {
            let fact = brief(reader.m.program(), fact);
            error(reader.m, location, format!("cannot understand {fact}: {reason}"));
        }
        reader.m.heap_mut().truncate(mark);
    }
    let BiasReader { m, language, .. } = reader;
    if language.all_rmodes().any(|rmode| rmode.aggregates()) {
        let defined = define_aggregate(m.program_mut());
        sources::note_defined(m, defined);
    }
    if facts.named(rounds[1]).next().is_none() {
        warn(m, None, "the settings have no rmode, so a tree can make no test".into());
    }
    language
}

/// The declarations that are in force, and whether the language is typed.
fn types(m: &mut Machine, facts: &SettingsFacts) -> (TypeDeclarations, bool) {
    let (mut types, mut is_typed) = (TypeDeclarations::default(), false);
    for (answer, location) in facts.arguments("typed_language") {
        let answer = brief(m.program(), answer);
        is_typed = answer == "yes";
        if !is_typed && answer != "no" {
            error(m, location, format!("typed_language cannot be {answer}: expected yes or no"));
        }
    }
    for (warmode, _) in facts.arguments("warmode") {
        let literal = warmode.matching(Atom::new(":")).map_or(warmode, |[_, literal]| literal);
        let name = |arg| signs(arg).and_then(|(_, on)| on?.as_atom());
        if let Some(predicate) =
            literal.functor().filter(|_| literal.args().any(|it| name(it).is_some()))
        {
            let declaration = Stored::build(|heap| {
                let kind = |arg| name(arg).map_or_else(|| heap.var(), Cell::from);
                let kinds: Vec<Cell> = literal.args().map(kind).collect();
                heap.compound(predicate.name, &kinds)
            });
            types.declare(predicate, declaration);
            is_typed = true;
        }
    }
    for (declaration, _) in facts.arguments("type").filter(|_| is_typed) {
        declaration.functor().inspect(|&it| types.declare(it, Stored::new(declaration)));
    }
    (types, is_typed)
}

impl BiasReader<'_> {
    fn args(&self, term: Cell) -> Vec<Cell> {
        self.m.term(term).arg_cells()
    }

    fn matching<const N: usize>(&self, term: Cell, name: &str) -> Option<[Cell; N]> {
        self.m.term(term).matching(Atom::new(name)).map(|args| args.map(Term::cell))
    }

    fn list(&self, term: Cell) -> Result<Vec<Cell>, String> {
        let items = self.m.term(term).as_list().ok_or_else(|| {
            format!("expected a list, not {}", brief(self.m.program(), self.m.term(term)))
        })?;
        Ok(items.into_iter().map(Term::cell).collect())
    }

    fn declaration(&mut self, fact: Cell) -> Result<(), String> {
        let name = self.m.term(fact).name_and_arity().0;
        match (name, &self.args(fact)[..]) {
            ("root", &[conjunction]) => self.root(conjunction),
            ("rmode" | "warmode", goals) => {
                let conjunction = self.m.heap_mut().conjunction(goals);
                self.rmode(conjunction, name == "warmode")
            }
            ("aggcondition", &[functions, query, over, tests, values]) => {
                self.aggcondition([functions, query, over, tests, values])
            }
            ("lookahead", &[pattern, conjunction]) => self.lookahead(pattern, conjunction),
            ("auto_lookahead", &[pattern, vars]) => self.auto_lookahead(pattern, vars),
            ("constraint", &[pattern, test]) => self.constraint(pattern, test),
            ("to_be_discretized", &[goal, vars]) => self.discretized(goal, None, vars),
            ("to_be_discretized", &[goal, most, vars]) => {
                let most = count::<1>(self.m.term(most)).map_err(|it| format!("N is {it}"))?;
                self.discretized(goal, Some(most), vars)
            }
            _ => Err("it has the wrong number of arguments".into()),
        }
    }

    fn root(&mut self, conjunction: Cell) -> Result<(), String> {
        let mut compiler = RmodeCompiler::default();
        let mut target = Target::clone(&self.language.target);
        let mut literals = self.pattern(&mut compiler, conjunction)?;
        let mut numbers: Vec<Option<u32>> = vec![None; compiler.types.len()];
        if target.notation == HeadNotation::Key {
            let at = literals.iter().position(|it| it.template == target.head.template);
            let head = literals.remove(at.ok_or("it must include the predicted atom")?);
            for (place, arg) in (0..).zip(&head.args) {
                let var = arg.var().ok_or("the predicted atom must have only variables")?;
                numbers[var as usize] = Some(place);
            }
        }
        let keyed = literals.iter().filter(|it| models::written(it.template.predicate).is_some());
        keyed.filter_map(|it| it.args[0].var()).for_each(|key| numbers[key as usize] = Some(0));
        let types = self.types.typings(&literals, compiler.types).swap_remove(0);
        let mut next = target.head.args.len() as u32;
        for literal in &literals {
            let literal = literal.map_vars(|var| {
                Arg::Var(*numbers[var as usize].get_or_insert_with(|| {
                    target
                        .variables
                        .push(TypedVar { number: next, kind: types[var as usize].name() });
                    next += 1;
                    next - 1
                }))
            });
            if literal.vars().any(|var| target.predicted.contains(&(var as usize))) {
                return Err("only the predicted atom may mention what is predicted".into());
            }
            target.root.push(Arc::new(literal));
        }
        self.language.target = Arc::new(target);
        Ok(())
    }

    fn pattern(
        &mut self,
        compiler: &mut RmodeCompiler,
        pattern: Cell,
    ) -> Result<Vec<Literal>, String> {
        let pattern = models::keyed(self.m, pattern);
        let literals = compiler.pattern(self.m.term(pattern))?;
        // A pattern with a misspelt predicate would match nothing, and nobody would know.
        for Literal { template, .. } in &literals {
            let definition = self.m.program().definition(template.predicate);
            if matches!(definition, Definition::Undefined)
                && template.predicate != super::aggregate()
            {
                self.is_usable(*template, true);
            }
        }
        Ok(literals)
    }

    fn rmode(&mut self, mut conjunction: Cell, names_types: bool) -> Result<(), String> {
        let (mut limit, mut is_condition) = (usize::MAX, false);
        let mut goals: Vec<Cell> =
            self.m.term(conjunction).conjuncts().into_iter().map(Term::cell).collect();
        while let Some([prefix, rest]) = self.matching(goals[0], ":") {
            match self.m.term(prefix) {
                prefix if prefix.as_atom() == Some(atom!("agg")) => is_condition = true,
                prefix => limit = count::<0>(prefix).map_err(|it| format!("its limit is {it}"))?,
            }
            goals[0] = rest;
            conjunction = self.m.heap_mut().conjunction(&goals);
        }
        let mut compiler = RmodeCompiler::default();
        compiler.names_types = names_types;
        let rmode = self.compile(compiler, conjunction)?;
        let limited = |rmode| Arc::new(Rmode { limit, is_condition, ..rmode });
        self.language.rmodes.extend(rmode.map(limited));
        Ok(())
    }

    /// Nothing if it calls a predicate that is not defined.
    fn compile(
        &mut self,
        mut compiler: RmodeCompiler,
        mut term: Cell,
    ) -> Result<Option<Rmode>, String> {
        while self.m.term(term).functor().is_some_and(|it| it.name == atom!("#") && it.arity > 1) {
            let args = self.args(term);
            for generator in self.list(args[0]).unwrap_or(vec![args[0]]) {
                let written = GeneratorSpec::read(self.m.term(generator))?;
                let (vars, source) = (written.vars.clone(), self.source(written));
                compiler
                    .generate(&vars.iter().map(|&it| self.m.term(it)).collect::<Vec<_>>(), source);
            }
            term = self.m.heap_mut().conjunction(&args[1..]);
        }
        let term = models::keyed(self.m, term);
        compiler.finish(self.m.term(term))?;
        let RmodeCompiler { steps, mut types, roles, names_types, .. } = compiler;
        for step in steps.iter().filter(|_| self.is_typed) {
            if let RmodeStep::Aggregate { result: Arg::Var(result), .. } = *step {
                let declared = self.types.of(super::aggregate()).first();
                let kind = declared.and_then(|it| Value::of(it.term().args().last()?));
                types[result as usize] =
                    PlaceType::Named(kind.unwrap_or(atom!("aggresult").into()));
            }
        }
        let mut rmode = Rmode { location: self.location, ..Rmode::new(steps, Vec::new()) };
        let typings =
            if names_types { vec![types] } else { self.types.typings(rmode.literals(), types) };
        let place = |(role, kind): (&Option<PlaceRole>, PlaceType)| {
            Place::Marked(role.unwrap_or(PlaceRole::Input), kind)
        };
        rmode.places =
            typings.into_iter().map(|it| roles.iter().zip(it).map(place).collect()).collect();
        let undefined =
            rmode.literals().filter(|it| !self.is_usable(it.template, names_types)).count();
        Ok((undefined == 0).then_some(rmode))
    }

    fn source(&mut self, written: GeneratorSpec) -> ConstantQuery {
        let (target, types) = (&self.language.target, &self.types);
        let keys = KeyFinder { target, types, examples: self.examples };
        ConstantQuery { location: self.location, ..keys.source(self.m, written) }
    }

    /// Whether a predicate is defined. Says once if it is not, or if it lacks a type.
    fn is_usable(&mut self, template: Template, has_types: bool) -> bool {
        let (predicate, program) = (template.predicate, self.m.program());
        let is_defined = !matches!(program.definition(predicate), Definition::Undefined);
        let written = models::written(predicate).unwrap_or(predicate);
        let is_target = self.labels.contains(&written);
        let lacks_type = self.is_typed && !has_types && self.types.of(predicate).is_empty();
        let finding = if !is_defined {
            let has_name = program.predicates().any(|it| it.name == predicate.name);
            let flaw = if has_name { Flaw::WrongArity } else { Flaw::UndefinedPredicate };
            let fix =
                did_you_mean(program, predicate).unwrap_or("define it, or remove this".into());
            let message = format!("{predicate} is not defined, so no test uses it");
            Finding::error(flaw, self.location, message).fixed_by(fix)
        } else if is_target {
            let message = format!("{written} is what is predicted, so no test uses it");
            Finding::warning(Flaw::LabelLeak, self.location, message).fixed_by("remove this")
        } else if lacks_type && written.arity > 0 && template.is_flat() {
            let message =
                format!("{written} has no type declaration, so its arguments fit any type");
            let fix = format!("add a type for it with {} argument(s)", written.arity);
            Finding::warning(Flaw::NoType, self.location, message).fixed_by(fix)
        } else {
            return true;
        };
        if self.mentioned.insert(predicate) {
            notice(self.m, finding);
        }
        is_defined && !is_target
    }

    /// An rmode for each function and comparison.
    fn aggcondition(
        &mut self,
        [functions, query, over, tests, values]: [Cell; 5],
    ) -> Result<(), String> {
        let class = |function: Cell| match function.as_atom().map(Atom::as_str) {
            Some("count_class") => ["count", "count_dist"].map(|it| Atom::new(it).into()).into(),
            Some("avg_class") => ["max", "min", "avg"].map(|it| Atom::new(it).into()).into(),
            _ => vec![function],
        };
        let functions: Vec<Cell> = self.list(functions)?.into_iter().flat_map(class).collect();
        let values = match self.list(values).as_deref() {
            Ok(&[inner]) if self.m.term(inner).as_compound().is_some() => inner,
            _ => values,
        };
        let generated = self
            .matching::<2>(values, ":")
            .map(|_| GeneratorSpec::read(self.m.term(values)))
            .transpose()?;
        for function in functions {
            for test in self.list(tests)? {
                let test = test.as_atom().ok_or("a comparison is an atom")?;
                let heap = self.m.heap_mut();
                let result = heap.var();
                let bound = generated
                    .as_ref()
                    .map_or_else(|| heap.compound(atom!("#"), &[values]), |it| it.vars[0]);
                let aggregate = heap.compound(atom!("aggregate"), &[function, query, over, result]);
                let goals = [aggregate, heap.compound(test, &[result, bound])];
                let mut rmode = heap.conjunction(&goals);
                if generated.is_some() {
                    rmode = heap.compound(atom!("#"), &[values, rmode]);
                }
                self.rmode(rmode, false)?;
            }
        }
        Ok(())
    }

    fn lookahead(&mut self, pattern: Cell, conjunction: Cell) -> Result<(), String> {
        let mut compiler = RmodeCompiler::default();
        let pattern = self.pattern(&mut compiler, pattern)?.into();
        let links = (0..compiler.types.len() as u32).map(|var| (var, var)).collect();
        let rmode = self.compile(compiler, conjunction)?.map(Arc::new);
        self.language.lookaheads.extend(rmode.map(|rmode| Lookahead { pattern, links, rmode }));
        Ok(())
    }

    fn auto_lookahead(&mut self, pattern: Cell, vars: Cell) -> Result<(), String> {
        let mut compiler = RmodeCompiler::default();
        let pattern: Arc<[Literal]> = self.pattern(&mut compiler, pattern)?.into();
        let types = self.types.typings(&*pattern, compiler.types.clone()).swap_remove(0);
        for var in self.list(vars)? {
            let number = compiler.number(self.m.term(var));
            let kind = types.get(number as usize).ok_or("each variable must be in the pattern")?;
            let var = TypedVar { number, kind: kind.name() };
            let found = Lookahead::automatic(&pattern, var, &self.language.rmodes);
            self.language.lookaheads.extend(found);
        }
        Ok(())
    }

    fn constraint(&mut self, written: Cell, test: Cell) -> Result<(), String> {
        let mut compiler = RmodeCompiler::default();
        let pattern = self.pattern(&mut compiler, written)?;
        let mut vars: Vec<Cell> = compiler.types.iter().map(|_| self.m.heap_mut().var()).collect();
        for var in self.m.term(written).variables() {
            vars[compiler.number(self.m.term(var.cell())) as usize] = var.cell();
        }
        let vars = self.m.heap_mut().list(&vars);
        let test = self.m.heap_mut().compound(Atom::MINUS, &[vars, test]);
        self.language.constraints.push(RefinementConstraint {
            pattern,
            test: Stored::new(self.m.term(test)),
            location: self.location,
        });
        Ok(())
    }

    fn discretized(&mut self, goal: Cell, bounds: Option<usize>, vars: Cell) -> Result<(), String> {
        let (listed, known) = (self.list(vars)?, self.m.term(goal).variables());
        if listed.is_empty() || !listed.iter().all(|&it| known.iter().any(|var| var.cell() == it)) {
            return Err("its last argument is a list of variables of the goal".into());
        }
        let name = self.m.heap_mut().compound(Atom::MINUS, &[goal, vars]);
        let name = Stored::new(self.m.term(name));
        let source = Arc::new(self.source(GeneratorSpec::everywhere(listed, goal)));
        self.language.discretized.push(DiscretizedVariable { name, source, bounds });
        Ok(())
    }
}
