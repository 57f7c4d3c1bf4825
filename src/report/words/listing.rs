//! What a report says of a model over tables, whether as text or as a page.

use itertools::Itertools;

use crate::measure::words::rounded;
use crate::model::{
    Ensemble, EnsembleKind, LinkFunction, Model, ModelWords, NodeStatistics, RuleCovers, Tree,
    positive_class, sentence, signed,
};
use crate::term::Value;

/// A model in words.
pub struct ModelListing {
    /// Sentences on the target, and on how to read the rules.
    pub introduction: Vec<String>,
    /// The rules.
    pub tables: Vec<RuleTable>,
    /// A tree with a node to a line, which says the same as the tables.
    pub outline: Option<String>,
}

/// Some rules.
pub struct RuleTable {
    /// What they are for, unless they are all that there are.
    pub title: Option<String>,
    /// The name of each figure, and then that of the rules.
    pub heading: Vec<String>,
    /// Each rule's figures, and what it asks.
    pub rows: Vec<(Vec<String>, Vec<String>)>,
}

/// A share, which is 0% or 100% only if it is so exactly.
fn percent(share: f64) -> String {
    match 100.0 * share {
        small @ ..1.0 => format!("{}%", rounded(small, 1)),
        large @ 99.0..100.0 => format!("{:.1}%", large.min(99.9)),
        usual => format!("{usual:.0}%"),
    }
}

struct Lister<'a> {
    words: &'a ModelWords,
    covers: &'a RuleCovers,
    classes: Vec<Value>,
}

impl ModelListing {
    pub fn new(model: &Model, covers: &RuleCovers, words: &ModelWords) -> ModelListing {
        let lister = Lister { words, covers, classes: model.classes() };
        let (how, tables) = match model {
            Model::Rules(rules) => {
                let said = rules.theory.rules.iter().map(|it| words.rule(&it.clause));
                let count = rules.theory.rules.len();
                let outcome = |at: usize| lister.name(usize::from(at == count));
                let rules =
                    said.chain([Vec::new()]).enumerate().map(|(at, it)| (outcome(at), None, it));
                ("Any rule that holds decides.".into(), vec![lister.decisions(rules)])
            }
            Model::Tree(tree) | Model::List(tree) => {
                let rules = tree.leaves().zip(words.leaves(tree));
                let rules = rules.map(|(leaf, it)| (lister.outcome(leaf), Some(leaf.class), it));
                ("The first rule that holds decides.".into(), vec![lister.decisions(rules)])
            }
            Model::Ensemble(it) if it.family == EnsembleKind::Weighted => lister.points(it),
            Model::Ensemble(it) => (it.size_text(""), Vec::new()),
        };
        let cutoff = if let Model::Ensemble(it) = model { it.cutoff } else { None };
        let cutoff = cutoff.map(|(class, least)| {
            format!("It predicts {} from a probability of {least} up.", lister.quoted(class))
        });
        let outline = if let Model::Tree(tree) = model { Some(lister.outline(tree)) } else { None };
        let how = outline.is_none().then_some(how);
        let introduction = [lister.target()].into_iter().chain(how).chain(cutoff).collect();
        ModelListing { introduction, tables, outline }
    }
}

impl Lister<'_> {
    fn name(&self, class: usize) -> String {
        self.words.class(self.classes[class])
    }

    fn quoted(&self, class: usize) -> String {
        format!("{:?}", self.name(class))
    }

    fn outcome(&self, leaf: &NodeStatistics) -> String {
        if self.classes.is_empty() { rounded(leaf.values[0], 4) } else { self.name(leaf.class) }
    }

    /// The share of some examples that are of a class, or their mean, if that is known.
    fn rate(&self, examples: &NodeStatistics, class: usize) -> Option<String> {
        let &value = examples.values.get(class).filter(|_| examples.weight > 0.0)?;
        Some(if self.classes.is_empty() {
            rounded(value, 3)
        } else {
            percent(value / examples.weight)
        })
    }

    fn figures(&self, examples: &NodeStatistics, class: usize) -> Vec<String> {
        vec![rounded(examples.weight, 3), self.rate(examples, class).unwrap_or_default()]
    }

    fn heading(&self, class: Option<usize>, lead: &str) -> Vec<String> {
        let rate = match class {
            _ if self.classes.is_empty() => "Mean".into(),
            Some(class) => format!("% {}", self.name(class)),
            None => "% right".into(),
        };
        vec!["Examples".into(), rate, lead.into(), "Rule".into()]
    }

    /// What is predicted, and what it is usually like.
    fn target(&self) -> String {
        let (target, all) = (self.words.target(), &self.covers.all);
        let own = all.values.iter().take(self.classes.len());
        let class = positive_class(&self.classes).or(own.position_max_by(|a, b| a.total_cmp(b)));
        let examples = rounded(all.weight, 3);
        match (self.rate(all, class.unwrap_or(0)), class) {
            (None, _) => format!("The model predicts {target}."),
            (Some(mean), None) => {
                format!("{target} has a mean of {mean} over {examples} examples.")
            }
            (Some(rate), Some(class)) => {
                format!("{target} is {} for {rate} of {examples} examples.", self.quoted(class))
            }
        }
    }

    /// Rules that each give a prediction, which comes with its class if there may be many.
    fn decisions(
        &self,
        rules: impl Iterator<Item = (String, Option<usize>, Vec<String>)>,
    ) -> RuleTable {
        let positive = positive_class(&self.classes);
        let row = |((outcome, class, mut phrases), covered): ((_, _, Vec<String>), _)| {
            match phrases.first_mut() {
                Some(first) => {
                    first.insert_str(0, if first.starts_with("has ") { "if it " } else { "if " })
                }
                None => phrases.push("otherwise".into()),
            }
            (
                [self.figures(covered, positive.or(class).unwrap_or(0)), vec![outcome]].concat(),
                phrases,
            )
        };
        let rows = rules.zip(&self.covers.each).map(row).collect();
        RuleTable { title: None, heading: self.heading(positive, "Predict"), rows }
    }

    fn outline(&self, tree: &Tree) -> String {
        let asked =
            |query: &Vec<_>| format!("{}?", sentence(&self.words.query(&tree.target, query)));
        let (queries, mut covers) = (tree.queries(), self.covers.each.iter());
        let lines = tree.nodes.iter().zip(&queries).map(|(node, query)| {
            let Some(covered) = node.split.is_none().then(|| covers.next()).flatten() else {
                return asked(query);
            };
            let class = positive_class(&self.classes).unwrap_or(node.summary.class);
            let rate = self.rate(covered, class).map(|rate| match self.classes.is_empty() {
                true => format!(", mean {rate}"),
                false => format!(", {rate} {}", self.name(class)),
            });
            let (outcome, count) = (self.outcome(&node.summary), rounded(covered.weight, 3));
            format!("predict {outcome} (examples: {count}{})", rate.unwrap_or_default())
        });
        tree.branches(&lines.collect_vec())
    }

    /// How points add up, and those of each score.
    fn points(&self, ensemble: &Ensemble) -> (String, Vec<RuleTable>) {
        let (rules, base) = (ensemble.weighted_rules(), ensemble.shown(&ensemble.base));
        let lines = ensemble
            .terms
            .iter()
            .map(|it| (self.words.line(ensemble, it), ensemble.shown(&it.weights)));
        let (lines, favoured) = (lines.collect_vec(), ensemble.favoured());
        let table = |(score, base): (usize, &f64)| {
            let class = favoured.unwrap_or(score);
            let start = base + lines.iter().map(|(line, it)| line.offset * it[score]).sum::<f64>();
            let row = |figures: Vec<String>, points: f64, phrases: Vec<String>| {
                ([figures, vec![signed(points)]].concat(), phrases)
            };
            let blank = || vec![String::new(); 2];
            let mut rows = vec![row(blank(), start, vec!["to start with".into()])];
            for (rule, covered) in rules
                .iter()
                .filter(|it| it.weights[score] != 0.0)
                .map(|it| (it, &self.covers.each[it.member]))
            {
                let phrases = self.words.query(&ensemble.target, &rule.query);
                let phrases = if phrases.is_empty() { vec![sentence(&[])] } else { phrases };
                rows.push(row(self.figures(covered, class), rule.weights[score], phrases));
            }
            for (line, weights) in lines.iter().filter(|it| it.1[score] != 0.0) {
                rows.push(row(blank(), weights[score] * line.step, vec![line.says.clone()]));
            }
            let title = (favoured.is_none() && !self.classes.is_empty())
                .then(|| format!("Points for {}:", self.quoted(class)));
            RuleTable { title, heading: self.heading(Some(class), "Points"), rows }
        };
        let how = match (favoured, ensemble.link) {
            _ if self.classes.is_empty() => "The points add up to the prediction.".into(),
            (Some(class), _) => format!(
                "The points add up to the log odds of {}: -2.2 is 10%, 0 is 50% and +2.2 is 90%.",
                self.quoted(class)
            ),
            (None, LinkFunction::Softmax) => "The class with the most points is predicted.".into(),
            (None, LinkFunction::Identity) => {
                "Each class's points add up to its probability.".into()
            }
        };
        (how, base.iter().enumerate().map(table).collect())
    }
}
