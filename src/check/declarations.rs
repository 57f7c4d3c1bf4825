//! Whether modes, determinations, definitions and examples name the same predicates.
//!
//! One slip makes several of them disagree. It is reported once, where it was made.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::{Findings, Flaw};
use crate::builtins::{brief, did_you_mean, indicator, typing_errors};
use crate::engine::{Definition, Program, clause_parts, is_control};
use crate::model::ProofContext;
use crate::syntax::Location;
use crate::task::settings::{Refine, declared};
use crate::task::{Mode, Place, PlaceRole, PredicateProperties, Task};
use crate::term::{Atom, Functor, Stored, Term};

/// More facts than this are data, whatever their name.
const MOST_DECLARATIONS: usize = 10_000;

struct DeclarationChecker<'a> {
    task: &'a Task,
    program: &'a Program,
    findings: &'a mut Findings,
    /// Each name that is a slip, and the predicate that was meant.
    meant: IndexMap<Functor, Functor>,
    /// The predicates that have a body mode, and those that a determination allows.
    moded: HashSet<Functor>,
    allowed: HashSet<Functor>,
}

/// Gives the predicates whose examples fit no head mode because of a fault that has been reported.
pub fn check(task: &Task, hyphenated: Vec<Functor>, findings: &mut Findings) -> Vec<Functor> {
    let (program, bias) = (task.background.program(), &task.bias);
    let moded = bias.body_modes.iter().map(Mode::predicate).collect();
    let allowed = bias.determinations.values().flatten().copied().collect();
    let mut checker =
        DeclarationChecker { task, program, findings, meant: IndexMap::new(), moded, allowed };
    checker.facts();
    // Until those are mended, nothing agrees with anything.
    if !hyphenated.is_empty() {
        return [hyphenated, vec![Functor::new(Atom::MINUS, 2)]].concat();
    }
    checker.heads();
    let explained = checker.meant.values().copied().collect();
    bias.head_modes.union(&bias.body_modes).for_each(|mode| checker.signs(mode));
    bias.body_modes.iter().for_each(|mode| checker.definition(mode));
    checker.traits();
    // A refinement operator of the user's needs neither.
    if task.settings.rules.refine != Refine::User {
        let determined = checker.determinations();
        checker.undetermined(&determined);
    }
    explained
}

/// The targets whose rules can have no body, unless an error has shown why.
pub fn bodiless(task: &Task, findings: &mut Findings) {
    if findings.errors().next().is_some()
        || task.settings.rules.refine == Refine::User
        || task.settings.rules.abduce
    {
        return;
    }
    let bias = &task.bias;
    for target in task.example_predicates() {
        // A head such as `member(+x, [+x|-rest])` can be a rule by itself.
        let is_plain =
            |mode: &&Mode| mode.pattern.term().args().all(|it| Place::marked_by(it).is_some());
        let head = bias.head_modes.iter().filter(is_plain).find(|it| it.predicate() == target);
        let Some(head) = head.filter(|_| bias.modes_for(target).next().is_none()) else { continue };
        let name = indicator(task.background.program(), target);
        let (flaw, lack, fix) = match bias.body_modes.is_empty() {
            true => (Flaw::NoMode, "there are no body modes", "a modeb and a determination"),
            false => (Flaw::NoDetermination, "it has no determinations", "a determination"),
        };
        let message = format!("a rule for {name} can have no body, since {lack}");
        let fix = format!("add {fix} for each predicate that it may call");
        findings.error(flaw, bias.location(head), message, fix);
    }
}

/// The one among some predicates that another is most likely a slip for.
pub fn nearest(typed: Functor, known: impl IntoIterator<Item = Functor>) -> Option<Functor> {
    let distance = |known: Functor| {
        // One slip is in the name or in the arity, not in both.
        let is_near = (known.name == typed.name) != (known.arity == typed.arity);
        let edits = is_near.then(|| typing_errors(typed.name.as_str(), known.name.as_str()))??;
        Some((edits, known))
    };
    known.into_iter().filter_map(distance).min_by_key(|it| it.0).map(|it| it.1)
}

/// Whether other systems wrap an example in this predicate to give its sign.
pub fn is_label(predicate: Functor) -> bool {
    predicate.arity == 1 && ["pos", "neg", "not", "\\+"].contains(&predicate.name.as_str())
}

fn flaw_of(typed: Functor, meant: Option<Functor>, otherwise: Flaw) -> Flaw {
    if meant.is_some_and(|meant| meant.name == typed.name) { Flaw::WrongArity } else { otherwise }
}

/// The goal of a mode, and the goals inside it if it is a negation or the like.
fn goals<'a>(pattern: Term<'a>) -> Vec<Term<'a>> {
    let is_wrapper = |it: Functor| is_control(it) || it.arity == 1 && it.name.as_str() == "not";
    let (mut all, mut next) = (vec![pattern], 0);
    while let Some(&goal) = all.get(next) {
        let inner =
            goal.args().filter(|arg| arg.functor().is_some() && Place::marked_by(*arg).is_none());
        all.extend(inner.filter(|_| goal.functor().is_some_and(is_wrapper)));
        next += 1;
    }
    all
}

impl DeclarationChecker<'_> {
    fn name(&self, predicate: Functor) -> String {
        indicator(self.program, predicate)
    }

    fn intended(&self, predicate: Functor) -> Functor {
        self.meant.get(&predicate).copied().unwrap_or(predicate)
    }

    /// Without its `:-`, a declaration is a fact that nothing reads.
    fn facts(&mut self) {
        for name in ["modeh", "modeb", "mode", "determination", "set", "aleph_set"] {
            let predicate = Functor::new(Atom::new(name), 2);
            // The data may have a relation of such a name.
            let declares = |fact: &Stored| match fact.term().matching(predicate.name) {
                Some([setting, _]) if name.ends_with("set") => {
                    declared().any(|it| setting.as_atom() == Some(Atom::new(it.name)))
                }
                Some([_, last]) => last.subterms().any(|term| {
                    Place::marked_by(term).is_some() || term.matching::<2>(Atom::SLASH).is_some()
                }),
                None => false,
            };
            let is_few = (1..MOST_DECLARATIONS).contains(&self.program.clause_count(predicate));
            let facts = if is_few { self.program.clauses(predicate) } else { Vec::new() };
            if let Some(first) = facts.first().filter(|_| facts.iter().all(declares)) {
                let fact = brief(self.program, first.term());
                let message = format!("{fact} is a fact, so it declares nothing");
                let fix = format!("write :- before each {name}");
                self.findings.error(
                    Flaw::NotADirective,
                    self.program.location(predicate),
                    message,
                    fix,
                );
            }
        }
    }

    /// A head mode that has no examples, while examples of much the same name have no mode.
    fn heads(&mut self) {
        let (bias, mut examples) = (&self.task.bias, self.task.example_predicates());
        let lacks_examples = |mode: &&Mode| !examples.contains(&mode.predicate());
        let idle: Vec<&Mode> = bias.head_modes.iter().filter(lacks_examples).collect();
        examples.retain(|&it| bias.head_modes.iter().all(|mode| mode.predicate() != it));
        examples.retain(|&it| !is_label(it));
        for mode in idle {
            let typed = mode.predicate();
            let only = examples.first().filter(|_| bias.head_modes.len() == 1).copied();
            let Some(meant) = nearest(typed, examples.iter().copied()).or(only) else { continue };
            self.meant.insert(typed, meant);
            let flaw = flaw_of(typed, Some(meant), Flaw::NoHeadMode);
            let [typed, meant] = [typed, meant].map(|it| self.name(it));
            let message = format!("the head mode is for {typed}, but the examples are of {meant}");
            let fix = format!("declare it for {meant}");
            self.findings.error(flaw, self.task.bias.location(mode), message, fix);
        }
    }

    /// A trait of a predicate that has no mode, while one of much the same name has.
    fn traits(&mut self) {
        let Task { bias, .. } = self.task;
        let PredicateProperties { lazy, positive_only, commutative, .. } = &bias.traits;
        let declared = [
            ("lazy_evaluate", lazy),
            ("positive_only", positive_only),
            ("commutative", commutative),
        ];
        for (declaration, predicates) in declared {
            for &typed in predicates.iter().filter(|&&it| self.program.is_undefined(it)) {
                let others = bias.body_modes.iter().map(Mode::predicate);
                let meant = nearest(typed, others).filter(|_| !self.moded.contains(&typed));
                let Some(meant) = meant else { continue };
                let mode = bias.body_modes.iter().find(|mode| mode.predicate() == meant);
                let flaw = flaw_of(typed, Some(meant), Flaw::UndefinedPredicate);
                let message =
                    format!("{declaration} names {}, which is undefined", self.name(typed));
                let fix = format!("did you mean {}?", self.name(meant));
                self.findings.error(
                    flaw,
                    mode.and_then(|it| self.task.bias.location(it)),
                    message,
                    fix,
                );
            }
        }
    }

    /// `+Car` is a sign on a variable, which marks no place.
    fn signs(&mut self, mode: &Mode) {
        let is_malformed = |term: &Term<'_>| {
            let is_sign =
                |it: Functor| it.arity == 1 && ["+", "-", "#"].contains(&it.name.as_str());
            term.functor().is_some_and(is_sign) && term.args().all(|arg| arg.as_var().is_some())
        };
        if mode.pattern.term().subterms().any(|term| is_malformed(&term)) {
            let message =
                format!("the mode of {} has a variable for a type", self.name(mode.predicate()));
            let fix = "begin the type's name with a small letter";
            self.findings.error(Flaw::MalformedMode, self.task.bias.location(mode), message, fix);
        }
    }

    fn definition(&mut self, mode: &Mode) {
        for typed in goals(mode.pattern.term()).into_iter().filter_map(Term::functor) {
            if self.program.is_undefined(typed) {
                self.undefined("mode", typed, self.task.bias.location(mode));
            }
        }
    }

    fn undefined(&mut self, declaration: &str, typed: Functor, location: Option<Location>) {
        let DeclarationChecker { program, moded, allowed, .. } = self;
        // One that is half declared is likeliest. Two that are declared in full are both meant.
        let is_half = |it: &Functor| moded.contains(it) != allowed.contains(it);
        let is_whole = |it: &Functor| moded.contains(it) && allowed.contains(it);
        let (program, is_declared) = (*program, is_whole(&typed));
        let may_be_meant = |it: &Functor| it.name == typed.name || !is_declared || !is_whole(it);
        let meant = nearest(typed, program.predicates().filter(is_half))
            .or_else(|| nearest(typed, program.predicates().filter(may_be_meant)));
        self.meant.extend(meant.map(|meant| (typed, meant)));
        let (flaw, name) = (flaw_of(typed, meant, Flaw::UndefinedPredicate), self.name(typed));
        let fix = match meant {
            Some(meant) => format!("did you mean {}?", self.name(meant)),
            None => (!is_declared)
                .then(|| did_you_mean(program, typed))
                .flatten()
                .unwrap_or(format!("define it, or remove the {declaration}")),
        };
        let fault = match meant {
            Some(meant) if flaw == Flaw::WrongArity => {
                let arguments = super::counted(meant.arity as usize, "argument");
                format!("has the wrong arity: it is defined with {arguments}")
            }
            _ => "is undefined".into(),
        };
        let message = format!("the {declaration} names {name}, which {fault}");
        self.findings.error(flaw, location, message, fix);
    }

    /// Gives the predicates that determinations allow, or were meant to.
    fn determinations(&mut self) -> IndexSet<Functor> {
        let bias = &self.task.bias;
        let heads = bias.head_modes.iter().map(|mode| self.intended(mode.predicate()));
        let heads: IndexSet<Functor> = heads.chain(self.task.example_predicates()).collect();
        let moded: IndexSet<Functor> =
            bias.body_modes.iter().map(|mode| self.intended(mode.predicate())).collect();
        let mut determined = IndexSet::new();
        for (&target, allowed) in &bias.determinations {
            let is_known = heads.contains(&self.intended(target))
                || bias.traits.abducible.contains(&target)
                || ["false", "aleph_false"].contains(&target.name.as_str());
            for &callee in allowed {
                let location = bias.origins.determinations.get(&[target, callee]).copied();
                if !is_known && !heads.is_empty() {
                    self.unknown_target(target, &heads, location);
                } else if !moded.contains(&self.intended(callee))
                    && (callee != target || self.may_recur(target))
                {
                    self.modeless(callee, &moded, location);
                }
                determined.insert(self.intended(callee));
            }
        }
        determined
    }

    /// Many tasks let a target determine itself out of habit. It matters if a literal leads to
    /// something else that the target could be asked of.
    fn may_recur(&self, target: Functor) -> bool {
        let bias = &self.task.bias;
        let heads = bias.head_modes.iter().filter(|mode| mode.predicate() == target);
        let mut inputs = heads.flat_map(|mode| mode.kinds(PlaceRole::Input));
        inputs.any(|input| {
            bias.body_modes.iter().any(|it| it.kinds(PlaceRole::Output).any(|it| it == input))
        })
    }

    fn unknown_target(&mut self, typed: Functor, heads: &IndexSet<Functor>, at: Option<Location>) {
        let meant = nearest(typed, heads.iter().copied());
        let message = format!(
            "the determination is for {}, which has no head mode and no examples",
            self.name(typed)
        );
        let fix = format!("did you mean {}?", self.name(meant.unwrap_or(heads[0])));
        self.findings.error(flaw_of(typed, meant, Flaw::NoMode), at, message, fix);
    }

    fn modeless(&mut self, callee: Functor, moded: &IndexSet<Functor>, at: Option<Location>) {
        if self.program.is_undefined(callee) {
            return self.undefined("determination", callee, at);
        }
        let meant = nearest(callee, moded.iter().copied().filter(|it| !self.allowed.contains(it)));
        self.meant.extend(meant.map(|meant| (callee, meant)));
        let fix = match meant {
            Some(meant) => format!("did you mean {}?", self.name(meant)),
            None if moded.is_empty() => "add a modeb for it; induce_modes suggests some".into(),
            None => "add a modeb for it, or remove the determination".into(),
        };
        let message = format!(
            "the determination names {}, which has no body mode, so no rule can use it",
            self.name(callee)
        );
        self.findings.error(flaw_of(callee, meant, Flaw::NoMode), at, message, fix);
    }

    fn undetermined(&mut self, determined: &IndexSet<Functor>) {
        let bias = &self.task.bias;
        // Aleph wants a mode for a negated predicate, and mode/2 declares a head as a body too.
        let inner = bias.body_modes.iter().flat_map(|mode| goals(mode.pattern.term()).split_off(1));
        let mut excused: IndexSet<Functor> = inner.filter_map(Term::functor).collect();
        let (both, targets) = (bias.head_modes.intersection(&bias.body_modes), self.task.targets());
        excused
            .extend(both.map(Mode::predicate).filter(|&it| targets.contains(&self.intended(it))));
        // A body mode serves as the head of examples that have no other.
        let is_headless = |&it: &Functor| bias.head_modes.iter().all(|mode| mode.predicate() != it);
        excused.extend(self.task.example_predicates().into_iter().filter(is_headless));
        let heads = bias.head_modes.iter().map(|mode| self.intended(mode.predicate()));
        let target =
            heads.chain(self.task.targets()).next().map_or("Target".into(), |it| self.name(it));
        for mode in &bias.body_modes {
            let (predicate, location) = (mode.predicate(), self.task.bias.location(mode));
            if !determined.contains(&self.intended(predicate))
                && !self.findings.blames(location)
                && excused.insert(predicate)
            {
                let name = self.name(predicate);
                let message =
                    format!("{name} has a mode but no determination, so no rule can use it");
                let fix = format!("add :- determination({target}, {name}).");
                self.findings.error(Flaw::NoDetermination, location, message, fix);
            }
        }
    }
}

/// The predicates that the bias and the hooks call, directly or through background rules.
pub fn reached(task: &Task) -> Vec<Functor> {
    let (program, bias) = (task.background.program(), &task.bias);
    let literals = bias.language.iter().flat_map(|language| language.literals());
    let modes = bias.body_modes.iter().flat_map(|mode| goals(mode.pattern.term()));
    let used = modes.filter_map(Term::functor).chain(literals.map(|it| it.template.predicate));
    let used = used.chain(ProofContext::hooks().into_iter().filter(|_| bias.language.is_none()));
    let used: IndexSet<Functor> = used.filter(|&it| program.is_user_defined(it)).collect();
    let reach = program.reach_from(|heap| used.iter().map(|&it| heap.skeleton(it)).collect());
    reach.predicates.into_iter().collect()
}

/// The undefined predicates among those, with a rule that calls each.
pub fn undefined_callees(program: &Program, reached: &[Functor], findings: &mut Findings) {
    for &missing in reached.iter().filter(|&&it| program.is_undefined(it)) {
        let calls = |clause: &Term<'_>| {
            clause_parts(*clause).1.subterms().any(|term| term.functor() == Some(missing))
        };
        let caller = reached.iter().find_map(|&caller| match program.definition(caller) {
            Definition::Clauses(clauses) => Some((caller, clauses.terms().find(calls)?)),
            _ => None,
        });
        let Some((caller, clause)) = caller else { continue };
        let (head, name) = (brief(program, clause_parts(clause).0), indicator(program, missing));
        let location = program.location(caller);
        let message = format!("a rule for {head} calls {name}, which is undefined");
        let flaw =
            flaw_of(missing, nearest(missing, program.predicates()), Flaw::UndefinedPredicate);
        let fix =
            did_you_mean(program, missing).unwrap_or("define it, or declare it dynamic".into());
        findings.warn(flaw, location, message, fix);
    }
}
