//! A tree's parts as Prolog terms, as the user would write them.

use foldhash::HashMap;

use super::{LeafDisplay, NodeStatistics, Tree, TreeSplit};
use crate::atom;
use crate::cover::Literal;
use crate::task::ace::models;
use crate::task::language::{HeadNotation, Target};
use crate::term::{Atom, Cell, Heap, Stored};

/// The head, the root and the tests on one heap. Each variable belongs to one node.
pub(super) struct TreeTerms {
    pub heap: Heap,
    /// The head's places.
    pub places: Vec<Cell>,
    pub root: Vec<Cell>,
    /// The goals of each node's test.
    pub tests: Vec<Vec<Cell>>,
}

/// The head that says a prediction, which has a cell for each label.
///
/// In ACE's notations, one label may have a cell for each class.
pub fn head(target: &Target, heap: &mut Heap, places: &[Cell], prediction: &[Cell]) -> Cell {
    if target.notation == HeadNotation::Models {
        let labels = heap.list(prediction);
        return heap.compound(atom!("class"), &[labels]);
    }
    let (mut places, width) = (places.to_vec(), prediction.len() / target.predicted.len().max(1));
    for (&at, label) in target.predicted.iter().zip(prediction.chunks(width.max(1))) {
        places[at] = if target.notation == HeadNotation::Key { heap.list(label) } else { label[0] };
    }
    target.head.template.fill(heap, &places)
}

/// The head of a leaf's clause, and the goals that follow its cut.
pub fn conclusion(
    target: &Target,
    heap: &mut Heap,
    places: &[Cell],
    prediction: &[Cell],
) -> (Cell, Vec<Cell>) {
    if target.notation != HeadNotation::Bare {
        return (head(target, heap, places, prediction), Vec::new());
    }
    // After the cut, so that a wrong label cannot fall through to a later clause.
    let pairs = target.predicted.iter().zip(prediction).map(|(&at, &it)| [places[at], it]);
    let mut last: Vec<Cell> = pairs.map(|pair| heap.compound(Atom::EQUALS, &pair)).collect();
    let is_denied = target.predicted.is_empty() && prediction != [atom!("pos").into()];
    last.extend(is_denied.then_some(Cell::from(atom!("fail"))));
    (head(target, heap, places, &[]), last)
}

impl Tree {
    pub(super) fn terms(&self) -> TreeTerms {
        let (mut heap, mut vars) = (Heap::default(), HashMap::default());
        let places = self.target.head.vars().map(|var| *vars.entry(var).or_insert(heap.var()));
        let places: Vec<Cell> = places.collect();
        let mut put = |literal: &Literal, vars: &mut HashMap<u32, Cell>| {
            let goal = literal.put(&mut heap, vars);
            models::unkeyed(&mut heap, goal)
        };
        let root = self.target.root.iter().map(|literal| put(literal, &mut vars)).collect();
        // For each test whose yes branch this is, its no branch and the variables that it brought.
        let (mut tests, mut open) = (Vec::new(), Vec::<(usize, Vec<u32>)>::new());
        for (at, node) in self.nodes.iter().enumerate() {
            if let Some((_, brought)) = open.pop_if(|(no, _)| *no == at) {
                brought.iter().for_each(|var| _ = vars.remove(var));
            }
            let test = node.split.iter().flat_map(|split| &split.test);
            let new = test.clone().flat_map(|it| it.vars()).filter(|var| !vars.contains_key(var));
            open.extend(node.split.as_ref().map(|split| (split.branches[1], new.collect())));
            tests.push(test.map(|literal| put(literal, &mut vars)).collect());
        }
        TreeTerms { heap, places, root, tests }
    }

    /// For each leaf, its node and the nodes whose yes branches lead to it.
    pub(in crate::model) fn paths(&self) -> Vec<(usize, Vec<usize>)> {
        let (mut paths, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
        for (at, node) in self.nodes.iter().enumerate() {
            open.pop_if(|&mut (_, no)| no == at);
            match node.split {
                Some(TreeSplit { branches: [_, no], .. }) => open.push((at, no)),
                None => paths.push((at, open.iter().map(|&(node, _)| node).collect())),
            }
        }
        paths
    }

    /// What a leaf predicts: its class, its numbers, or `Class:Probability` for each class.
    pub(super) fn predicted(
        &self,
        heap: &mut Heap,
        leaf: &NodeStatistics,
        leaves: LeafDisplay<'_>,
    ) -> Vec<Cell> {
        match (self.classes.get(leaf.class), leaves) {
            (None, _) => leaf.values.iter().map(|&mean| Cell::float(mean)).collect(),
            (Some(&class), LeafDisplay::Predictions) => vec![heap.value(class)],
            (_, LeafDisplay::Probabilities(it)) => {
                self.by_class(heap, &self.probabilities(leaf, it))
            }
        }
    }

    fn by_class(&self, heap: &mut Heap, numbers: &[f64]) -> Vec<Cell> {
        let pair = |(&class, &number)| {
            let class = heap.value(class);
            heap.compound(Atom::new(":"), &[class, Cell::float(number)])
        };
        self.classes.iter().zip(numbers).map(pair).collect()
    }

    /// The goals at the top: the head, unless the format has none, and the root.
    pub(super) fn top(&self, terms: &mut TreeTerms) -> Vec<Cell> {
        let head = self.target.head.template.fill(&mut terms.heap, &terms.places);
        let head = (self.target.notation != HeadNotation::Models).then_some(head);
        head.into_iter().chain(terms.root.iter().copied()).collect()
    }

    /// `tree(Root, Node)`, where a node is `inode(Test, Yes, No)` or `leaf(Prediction, Examples)`.
    ///
    /// `Prediction` is a list. `Examples` is a list of `Class:Count`, or for numbers one count.
    pub fn to_term(&self) -> Stored {
        let mut terms = self.terms();
        let (top, TreeTerms { mut heap, tests, .. }) = (self.top(&mut terms), terms);
        let mut built = vec![Cell::NIL; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            built[at] = if let Some(TreeSplit { branches: [yes, no], .. }) = node.split {
                let test = heap.conjunction(&tests[at]);
                heap.compound(atom!("inode"), &[test, built[yes], built[no]])
            } else {
                let prediction = self.predicted(&mut heap, &node.summary, LeafDisplay::Predictions);
                let counts = self.by_class(&mut heap, &node.summary.values);
                let examples = if counts.is_empty() {
                    Cell::float(node.summary.weight)
                } else {
                    heap.list(&counts)
                };
                let parts = [heap.list(&prediction), examples];
                heap.compound(atom!("leaf"), &parts)
            };
        }
        let root = heap.conjunction(&top);
        let tree = heap.compound(atom!("tree"), &[root, built[0]]);
        Stored::new(heap.term(tree))
    }
}
