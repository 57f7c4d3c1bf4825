//! The matcher against enumeration, plain proof and the textbook definition of subsumption.

use std::sync::Arc;

use hornbeam::internals::commands;
use hornbeam::internals::cover::matcher::{ConstraintNetwork, CspSolver};
use hornbeam::internals::cover::{BitSet, Clause, Coverer, Literal};
use hornbeam::internals::engine::Interrupt;
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::phase::{PhasePoint, RandomProblem};
use hornbeam::internals::syntax::{self, Ops};
use hornbeam::internals::task::Task;
use hornbeam::internals::term::Stored;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cases::load;
use crate::folder::Folder;

fn parse(text: &str) -> Stored {
    syntax::parse(text, &Ops::default()).unwrap()
}

fn assignments(vars: usize, values: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..values.pow(vars as u32))
        .map(move |code| (0..vars).map(|var| code / values.pow(var as u32) % values).collect())
}

#[test]
fn counts_and_models_agree_with_enumeration() {
    let (mut rng, interrupt) = (ChaCha8Rng::seed_from_u64(1), Interrupt::default());
    let mut outcomes = [0; 2];
    for round in 0..400 {
        // Wide domains take several words, and sparse tables on them do not become matrices.
        let (vars, values) = if round % 40 == 0 { (2, 300) } else { (rng.random_range(1..7), 4) };
        let mut scopes: Vec<Vec<usize>> = (0..vars).map(|var| vec![var]).collect();
        for _ in 0..rng.random_range(1..14) {
            let all: Vec<usize> = (0..vars).collect();
            let arity = rng.random_range(2..4);
            scopes.push(all.sample(&mut rng, arity).copied().collect());
        }
        scopes.shuffle(&mut rng);
        let (mut network, mut models) =
            (ConstraintNetwork::default(), Vec::from_iter(assignments(vars, values)));
        for scope in scopes {
            let density = [0.8, 0.8, if values > 4 { 0.002 } else { 0.4 }][rng.random_range(0..3)];
            let mut tuples = Vec::from_iter(assignments(scope.len(), values));
            tuples.retain(|_| rng.random_bool(if scope.len() == 1 { 0.9 } else { density }));
            network.constrain(&scope, &tuples.concat(), tuples.len());
            tuples.sort();
            models.retain(|model| {
                tuples.binary_search(&scope.iter().map(|&var| model[var]).collect()).is_ok()
            });
        }
        let mut search = CspSolver::new(&network, &interrupt);
        assert_eq!(search.count(u64::MAX).unwrap(), models.len() as u64);
        assert_eq!(search.count(3).unwrap(), models.len().min(3) as u64);
        let even = models.iter().any(|model| model[0] % 2 == 0);
        assert_eq!(search.holds_with(|var, value| var > 0 || value % 2 == 0).unwrap(), even);
        assert_eq!(search.sample(200, &mut rng).unwrap(), !models.is_empty());
        let model = search.random_model(&mut rng).unwrap();
        assert!(model.map_or(models.is_empty(), |model| models.contains(&model)));
        outcomes[usize::from(models.is_empty())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 40), "{outcomes:?}");
}

/// What the engine finds that a clause covers, and what plain proof does.
fn covers(task: &Task, clause: &str) -> [BitSet; 2] {
    let (clause, examples) = (Clause::of(parse(clause).term()).unwrap(), task.examples.all());
    let literals: Vec<&Literal> = clause.literals.iter().collect();
    let both = ProofContext::new(task).search(&task.background, |prover| {
        let mut coverer = Coverer::new(prover, Arc::clone(&examples), 1 << 26);
        let fast = coverer.cover(&clause, &BitSet::range(0..examples.len()))?;
        let plain = examples.iter().map(|example| coverer.prover().covers(&literals, example));
        Ok([fast, BitSet::from_flags(plain.collect::<Result<Vec<_>, _>>()?.into_iter())])
    });
    both.unwrap()
}

fn generated(point: PhasePoint, seed: u64, rules: &str) -> (RandomProblem, Task) {
    let problem = RandomProblem::new(point, 6, seed, &Interrupt::default()).unwrap();
    let mut machine = commands::machine();
    load(&mut machine, rules);
    let task = problem.load(&mut machine).unwrap().0;
    (problem, task)
}

#[test]
fn long_clauses_cover_what_plain_proof_covers() {
    let rules = "either(E, A, B) :- r1(E, A, B) ; r2(E, B, A).
                 path(E, A, B, C) :- r3(E, A, B), r4(E, B, C).
                 before(A, B) :- A @< B.";
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut covered = 0;
    for seed in 0..12 {
        let point = PhasePoint { variables: 6, literals: 11, constants: 8, pairs: 22 };
        let (problem, task) = generated(point, seed, rules);
        let concept = problem.concept.text();
        assert_eq!(covers(&task, &concept), [(); 2].map(|()| BitSet::range(0..6)), "{concept}");
        for _ in 0..4 {
            let mut body: Vec<&str> = concept.trim_end_matches(").").split("), ").collect();
            body.truncate(rng.random_range(7..11));
            let mut var = || rng.random_range(1..7);
            let extras = [
                format!("either(E, X{}, X{})", var(), var()),
                format!("path(E, X{}, Y, X{}), r5(E, Y, _)", var(), var()),
                format!("before(X{}, X{})", var(), var()),
                format!("r6(E, X{0}, X{0}), r7(E, o3, X{1})", var(), var()),
                format!("\\+ r8(E, X{}, X{})", var(), var()),
            ];
            let extras: Vec<&str> = extras.sample(&mut rng, 2).map(String::as_str).collect();
            let clause = format!("{}), {}", body.join("), "), extras.join(", "));
            let [fast, plain] = covers(&task, &clause);
            assert_eq!(fast, plain, "{clause}");
            covered += plain.count();
        }
    }
    assert!((50..500).contains(&covered), "{covered} of 576 tests succeed");
}

#[test]
fn an_error_that_plain_proof_never_meets_is_no_result() {
    let point = PhasePoint { variables: 7, literals: 14, constants: 8, pairs: 22 };
    let (problem, task) =
        generated(point, 1, "risky(A, B) :- A @> B, throw(reached).\nrisky(_, _).");
    let concept = problem.concept.text();
    // The matcher calls the last literal on pairs of values that no model of the rest has.
    let [fast, plain] = covers(&task, &concept.replace(").", "), X1 @=< X7, risky(X1, X7)"));
    assert_eq!(fast, plain);
    assert!(!plain.is_clear());
}

#[test]
fn sampling_only_misses_matches() {
    let point = PhasePoint { variables: 9, literals: 24, constants: 9, pairs: 36 };
    let problem = RandomProblem::new(point, 30, 1, &Interrupt::default()).unwrap();
    let mut task = problem.load(&mut commands::machine()).unwrap().0;
    let clause = Clause::of(parse(&problem.concept.text()).term()).unwrap();
    let mut found = |samples| {
        task.settings.match_samples = samples;
        let cover = |prover| {
            Coverer::new(prover, task.examples.all(), 1 << 26).cover(&clause, &BitSet::range(0..60))
        };
        let mut proving = ProofContext::new(&task);
        let exact = proving.run(&task.background, cover).unwrap();
        assert_eq!(exact, BitSet::range(0..30));
        Vec::from_iter(proving.search(&task.background, cover).unwrap().members())
    };
    let (few, again, many) = (found(Some(1)), found(Some(1)), found(Some(3000)));
    assert!(few == again && few.len() < 30 && few.iter().all(|&example| example < 30), "{few:?}");
    assert_eq!(many, found(None));
}

#[test]
fn subsumption_agrees_with_its_definition() {
    let program = "
        plainly(G, S) :- \\+ \\+ (copy_term(G, G1), numbervars(S, 0, _), within(G1, S)).
        within([], _).
        within([L|Ls], S) :- member(L, S), within(Ls, S).
        arg_of(Vars, A) :- random_member(V, Vars), random_member(A, [V, V, V, V, a, f(V)]).
        literal(Vars, L) :-
            random_member(L, [p(_), q(_, _), q(_, _), r(_, _, _)]),
            L =.. [_|Args], maplist(arg_of(Vars), Args).
        random_clause(Most, C) :-
            random_between(1, Most, N), length(C, N), maplist(literal([_, _, _, _]), C).
        agrees(Holds) :-
            random_clause(3, G), random_clause(14, S),
            ( theta_subsumes(G, S) -> plainly(G, S), Holds = 1 ; \\+ plainly(G, S), Holds = 0 ),
            reduce_clause(S, R), plainly(S, R), forall(member(L, R), (member(M, S), M == L)),
            \\+ (select(_, R, Fewer), plainly(R, Fewer)).
        main :-
            findall(H, (between(1, 1000, _), once(agrees(H))), Hs),
            length(Hs, 1000), sum_list(Hs, Sum), Sum > 100, Sum < 900, write(ok).";
    assert_eq!(Folder::new(&[("check.pl", program)]).output("check.pl", "main"), "ok");
}

#[test]
fn subsumption_tells_heads_from_bodies() {
    let folder = Folder::new(&[("empty.pl", "")]);
    for goal in [
        "theta_subsumes((p(X) :- q(X, Y)), (p(a) :- r(a), q(a, b))), var(X), var(Y)",
        "\\+ theta_subsumes((p(X) :- q(X)), (q(a) :- p(a)))",
        "theta_subsumes([p(X), q(X)], (q(a) :- p(a)))",
        "theta_subsumes(p(X, Y), p(Y, X)), \\+ theta_subsumes(p(X, X), p(X, Y))",
        "\\+ theta_subsumes(p(1), p(1.0)), theta_subsumes([], p)",
        "theta_subsumes((:- q(_)), (p :- q(a))), \\+ theta_subsumes((:- p), (p :- q))",
        "reduce_clause((p(X) :- q(X, Y), q(X, Z), r(Z), r(Z)), C), C == (p(X) :- q(X, Z), r(Z))",
        "reduce_clause((p(X) :- q(X, Y), q(X, _)), C), C == (p(X) :- q(X, Y))",
        "reduce_clause((p(X) :- p(X), p(_)), C), C == (p(X) :- p(X))",
        "reduce_clause((p :- q(Z, _), Z > 1, q(Z, V), r(V)), C), C == (p :- q(Z, V), Z > 1, r(V))",
        "catch((theta_subsumes(_, p), fail), error(instantiation_error, _), true)",
        "catch((reduce_clause((p :- 1), _), fail), error(type_error(callable, 1), _), true)",
    ] {
        folder.output("empty.pl", goal);
    }
}
