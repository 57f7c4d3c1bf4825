//! Random models of every kind: saved and read back, and run as plain programs.

use std::path::Path;
use std::sync::Arc;

use hornbeam::internals::commands;
use hornbeam::internals::cover::node::{Goals, LOCAL};
use hornbeam::internals::cover::{Clause, Literal};
use hornbeam::internals::model::{
    Ensemble, EnsembleKind, ExampleSource, LinkFunction, Model, NodeStatistics, Predictor,
    ProofContext, Rule, RuleSet, SavedModel, Theory, Tree, TreeNode, TreeSplit, model_file,
};
use hornbeam::internals::syntax::{self, Ops, Reader};
use hornbeam::internals::task::Task;
use hornbeam::internals::task::language::{HeadNotation, Target};
use hornbeam::internals::term::{Atom, Heap, Value};
use hornbeam::{Engine, Sign};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::assert_proves;

const EXAMPLES: i64 = 12;
/// Constants that a careless writer would not get back.
const CONSTANTS: [&str; 14] = [
    "red",
    "'Dark red'",
    "'it''s'",
    "été",
    "(table)",
    "(-)",
    "(:-)",
    "[]",
    "-3",
    "-(3)",
    "2.5e-7",
    "f('$VAR'(1),[a|b])",
    "\"text\"",
    "'a.\\n%b'",
];

fn value(text: &str) -> Value {
    Value::of(syntax::parse(text, &Ops::default()).unwrap().term()).unwrap()
}

/// A literal in which `Vn` is variable `n`, and `Ln` is a local one.
fn literal(text: &str) -> Arc<Literal> {
    let (mut heap, mut reader) = (Heap::default(), Reader::new(text.as_bytes(), Atom::NIL));
    let goal = reader.read_only(&mut heap, &Ops::default()).unwrap();
    let number = |var: hornbeam::internals::term::Term<'_>| {
        let name = reader.variables().find(|it| it.1.cell == var.cell()).unwrap().0;
        name[1..].parse::<u32>().unwrap() + if name.starts_with('L') { LOCAL } else { 0 }
    };
    Literal::of(heap.term(goal), number).unwrap().into()
}

struct Maker {
    random: ChaCha8Rng,
    target: Arc<Target>,
    classes: Vec<Value>,
}

impl Maker {
    fn new(seed: u64) -> Maker {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let classes =
            CONSTANTS[..8].sample(&mut random, 2 + seed as usize % 2).map(|it| value(it)).collect();
        let (head, predicted, classes) = match random.random_range(0..4) {
            0 => ("t(V0)", vec![], hornbeam::internals::model::signs().into()),
            1 => ("t(V0,V1)", vec![1], Vec::new()),
            _ => ("t(V0,V1)", vec![1], classes),
        };
        let is_key = !predicted.is_empty() && random.random();
        let notation = if is_key { HeadNotation::Key } else { HeadNotation::Bare };
        let root = Vec::from_iter(random.random_bool(0.2).then(|| literal("part(V0,V2)")));
        let head = Literal::clone(&literal(head));
        let target = Arc::new(Target { head, predicted, root, variables: Vec::new(), notation });
        Maker { random, target, classes }
    }

    fn background(&mut self) -> String {
        let mut facts = Vec::new();
        for part in 0..2 * EXAMPLES {
            let (owner, size) =
                (self.random.random_range(0..EXAMPLES), self.random.random_range(0..9));
            facts.push(format!("part({owner},p{part}). size(p{part},{size})."));
            facts.extend(
                CONSTANTS.sample(&mut self.random, 6).map(|it| format!("table(p{part},{it}).")),
            );
        }
        facts.join("\n")
    }

    /// A test that may use `parts`, and adds to them. New variables are numbered from `next`.
    fn test(&mut self, parts: &mut Vec<u32>, next: &mut u32) -> Goals {
        let (constant, number) =
            (CONSTANTS.choose(&mut self.random).unwrap(), self.random.random_range(0..6));
        let (new, other, mut goals) = (*next, *next + 1, Vec::new());
        *next += 2;
        let kind = self.random.random_range(0..6);
        if kind < 4 && (parts.is_empty() || self.random.random_bool(0.3)) {
            goals.push(format!("part(V0,V{new})"));
            parts.push(new);
        }
        let part = parts.choose(&mut self.random).unwrap_or(&0);
        goals.extend(match kind {
            0 => vec![format!("table(V{part},{constant})")],
            1 => vec![format!("table(V{part},V{other})"), format!("V{other} = {constant}")],
            2 => vec![format!("size(V{part},V{other})"), format!("V{other} > {number}")],
            3 => vec![format!("\\+ (size(V{part},L0), L0 > {number})")],
            4 => vec![format!("\\+ (part(V0,L0), table(L0,{constant}))")],
            _ => {
                let function =
                    ["count", "sum", "max", "avg", "mode"].choose(&mut self.random).unwrap();
                let aggregate =
                    format!("aggregate({function}, (part(V0,L0), size(L0,L1)), L1, V{new})");
                vec![aggregate, format!("V{new} >= {number}")]
            }
        });
        goals.iter().map(|goal| literal(goal)).collect()
    }

    fn numbers(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.random.random::<f64>() - 0.5).collect()
    }

    /// `classes` are empty for a member, whose leaves hold `width` values.
    fn leaf(&mut self, classes: usize, width: usize) -> TreeNode {
        let summary = if classes == 0 {
            let squares = vec![1.5; width];
            NodeStatistics { weight: 3.0, values: self.numbers(width), class: 0, squares }
        } else {
            let values =
                (0..classes).map(|_| self.random.random_range(0..9) as f64 / 2.0).collect_vec();
            let class = self.random.random_range(0..classes);
            NodeStatistics { weight: values.iter().sum(), values, class, squares: Vec::new() }
        };
        TreeNode { summary, split: None }
    }

    /// Yes branches have at most `depth` tests, and the chain of no branches `length`.
    fn tree(&mut self, classes: Vec<Value>, width: usize, [depth, length]: [usize; 2]) -> Tree {
        let mut nodes = vec![self.leaf(classes.len(), width)];
        let parts = self.target.root.iter().map(|_| 2).collect_vec();
        let mut waiting = vec![(0, parts, 3, depth, length)];
        while let Some((at, parts, next, depth, length)) = waiting.pop() {
            if depth == 0 || length == 0 || at > 0 && self.random.random_bool(0.2) {
                continue;
            }
            let (mut more, mut later, yes) = (parts.clone(), next, nodes.len());
            nodes[at].split = Some(TreeSplit {
                test: self.test(&mut more, &mut later),
                branches: [yes, yes + 1],
            });
            nodes.extend([(); 2].map(|()| self.leaf(classes.len(), width)));
            waiting.extend([
                (yes, more, later, depth - 1, length - 1),
                (yes + 1, parts, next, depth, length - 1),
            ]);
        }
        Tree::new(self.target.clone(), classes, &nodes)
    }

    fn ensemble(&mut self, family: EnsembleKind) -> Model {
        let (classes, width) = (self.classes.clone(), self.classes.len().max(1));
        let shape = if family == EnsembleKind::Weighted { [1, 1] } else { [3, 3] };
        let count = self.random.random_range(0..6);
        let mut members = (0..count).map(|_| self.tree(Vec::new(), width, shape)).collect_vec();
        let weighted = members.iter_mut().filter(|_| family == EnsembleKind::Weighted);
        weighted.for_each(|member| member.nodes[2].summary.values.fill(0.0));
        let link = if classes.is_empty() || family == EnsembleKind::Forest {
            LinkFunction::Identity
        } else {
            LinkFunction::Softmax
        };
        let cutoff = (classes.len() == 2 && self.random.random())
            .then(|| (self.random.random_range(0..2), 0.4));
        let (target, base) = (self.target.clone(), self.numbers(width));
        Model::Ensemble(Ensemble {
            terms: Vec::new(),
            family,
            target,
            classes,
            base,
            members,
            link,
            cutoff,
        })
    }

    fn rules(&mut self) -> Model {
        let mut rule = |number| {
            let body = self.test(&mut Vec::new(), &mut 1);
            let literals = [literal("t(V0)")].into_iter().chain(body).map(Arc::unwrap_or_clone);
            Rule { number, clause: Clause { literals: literals.collect() }.renumbered() }
        };
        let theory = Theory { rules: (1..4).map(&mut rule).collect() };
        Model::Rules(RuleSet { theory, covers: vec![(3, 1), (5, 0), (2, 2)], uncovered: (1, 7) })
    }

    fn model(&mut self, kind: u64) -> Model {
        match kind {
            0 => self.rules(),
            1 => Model::Tree(self.tree(self.classes.clone(), 1, [3, 4])),
            2 => Model::List(self.tree(self.classes.clone(), 1, [1, 5])),
            _ => self.ensemble(
                [EnsembleKind::Forest, EnsembleKind::Boost, EnsembleKind::Weighted]
                    [kind as usize - 3],
            ),
        }
    }
}

/// The task, and the goal for each example.
fn task(engine: &mut Engine, model: &Model) -> (Task, Vec<String>) {
    let target = model.target().filter(|target| !target.predicted.is_empty());
    let goal = |key| match target.map(|target| target.notation) {
        None => format!("t({key})"),
        Some(HeadNotation::Key) => format!("t({key},[L])"),
        Some(_) => format!("t({key},L)"),
    };
    for key in 0..EXAMPLES {
        engine.add_example(Sign::Positive, "t", vec![key; 1 + target.iter().len()]).unwrap();
    }
    (commands::task(engine.machine()).unwrap(), (0..EXAMPLES).map(goal).collect())
}

#[test]
fn a_model_is_read_back_whole_and_predicts_as_its_program_does() {
    for seed in 0..150 {
        let (mut maker, mut engine) = (Maker::new(seed), Engine::new());
        engine.consult_text(&maker.background()).unwrap();
        let model = maker.model(seed / 2 % 6);
        let (task, goals) = task(&mut engine, &model);
        let (text, outputs) = (
            model_file(&model, &task, None),
            model.outputs(&task, &mut ProofContext::new(&task)).unwrap(),
        );
        let saved = SavedModel::parse(text.as_bytes(), Path::new(""))
            .unwrap_or_else(|it| panic!("{it}\n{text}"));
        assert!(!saved.is_edited, "{text}");
        assert_eq!(model_file(&saved.model, &task, None), text);
        let shape = |tree: &Tree| tree.splits().map(|split| split.branches).collect_vec();
        assert!(
            saved.model.trees().iter().map(shape).eq(model.trees().iter().map(shape)),
            "{text}"
        );
        let source = ExampleSource { is_unlabelled: true, ..ExampleSource::default() };
        let check = |predictor: &mut Predictor| {
            assert_eq!(predictor.predict()?.outputs, outputs, "{text}");
            let explanation = predictor.explain(task.examples.positives[0].term())?;
            assert_eq!(explanation.prediction.outputs.row(0), outputs.row(0), "{text}");
            Ok(())
        };
        Predictor::using(saved, &task, source, &mut |problem| panic!("{problem}"), check).unwrap();
        engine.consult_text(&text).unwrap();
        goals
            .iter()
            .enumerate()
            .for_each(|(at, goal)| assert_proves(&mut engine, goal, &outputs, at, &text));
    }
}

#[test]
fn a_tree_with_clauses_moved_or_deleted_predicts_as_its_program_does() {
    for seed in 0..80 {
        let (mut maker, mut engine) = (Maker::new(seed), Engine::new());
        engine.consult_text(&maker.background()).unwrap();
        let model = maker.model([1, 4][seed as usize % 2]);
        let (task, goals) = task(&mut engine, &model);
        let text = model_file(&model, &task, None);
        let mut clauses = text.split_inclusive(".\n").map(str::trim_start).collect_vec();
        let is_leaf = |it: &&str| {
            (it.starts_with("t(") || it.starts_with("hornbeam_tree(")) && it.contains('!')
        };
        let leaves = clauses.iter().positions(is_leaf).collect_vec();
        let Some([a, b, gone]) = leaves.sample_array(&mut maker.random) else { continue };
        // The clauses of one member stay before its last.
        if seed % 2 == 0 {
            clauses.swap(a, b);
        }
        clauses.remove(gone);
        let text = clauses.concat();
        let saved = SavedModel::parse(text.as_bytes(), Path::new(""))
            .unwrap_or_else(|it| panic!("{it}\n{text}"));
        assert!(saved.is_edited);
        let source = ExampleSource { is_unlabelled: true, ..ExampleSource::default() };
        let table = Predictor::using(saved, &task, source, &mut drop, Predictor::predict).unwrap();
        engine.consult_text(&text).unwrap();
        goals
            .iter()
            .enumerate()
            .for_each(|(at, goal)| assert_proves(&mut engine, goal, &table.outputs, at, &text));
    }
}

#[test]
#[cfg(feature = "scryer")]
fn scryer_reads_the_file_and_predicts_the_same() {
    let mut scryer = scryer_prolog::MachineBuilder::default().build();
    for seed in 0..24 {
        let (mut maker, mut engine) = (Maker::new(seed), Engine::new());
        let facts = maker.background().replace(". ", ".\n").lines().sorted().join("\n") + "\n";
        engine.consult_text(&facts).unwrap();
        let model = maker.model(seed / 2 % 6);
        let (task, goals) = task(&mut engine, &model);
        let outputs = model.outputs(&task, &mut ProofContext::new(&task)).unwrap();
        // Each model's predicates replace those of the last, but an empty one would not.
        if model.size() == 0 {
            continue;
        }
        let text = model_file(&model, &task, None);
        scryer.consult_module_string("user", facts + &text);
        let check = |(at, goal): (usize, &String)| match outputs.chosen.get(at) {
            None => format!("\\+ \\+ ({goal}, abs(L - ({:.15})) < 1.0e-9)", outputs.row(at)[0]),
            Some(0) if !goal.contains('L') => format!("\\+ \\+ {goal}"),
            Some(_) if !goal.contains('L') => format!("\\+ {goal}"),
            Some(&class) => {
                let class = syntax::writeq(outputs.classes[class].term(), &Ops::default());
                format!("\\+ \\+ (once({goal}), L == ({class}))")
            }
        };
        let query = goals.iter().enumerate().map(check).join(", ") + ", Agrees = yes.";
        let answers = format!("{:?}", scryer.run_query(query).collect_vec());
        assert!(answers.contains("Atom(\"yes\")"), "{answers}\n{text}");
    }
}
