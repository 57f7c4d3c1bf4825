//! Predictions as a table, with a row for each example.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Error, Model, Outputs, Predictor};
use crate::syntax::{self, Ops, WriteOptions, format_float};
use crate::task::Marker;
use crate::term::{Stored, Term, View};

/// What a cell holds.
#[derive(Clone, PartialEq, Debug)]
pub enum Field {
    /// A number, as it is written.
    Number(String),
    /// Anything else. An atom has no quotes.
    Text(String),
}

impl Field {
    /// A term as a cell.
    pub fn of(term: Term<'_>) -> Field {
        match term.view() {
            View::Int(_) | View::Big(_) | View::Float(_) => Field::Number(written(term)),
            View::Atom(name) => Field::Text(name.as_str().into()),
            View::String(text) => Field::Text(text.into()),
            View::Var(_) => Field::Text(String::new()),
            View::Compound(_) => Field::Text(written(term)),
        }
    }

    /// What it says.
    pub fn text(&self) -> &str {
        let (Field::Number(text) | Field::Text(text)) = self;
        text
    }

    /// Its text for a CSV file, with a `'` before any that a spreadsheet would run as a formula.
    pub fn for_csv(&self) -> String {
        let is_formula = |text: &str| {
            text.starts_with(['\t', '\r', '\n'])
                || text.trim_start().starts_with(['=', '+', '-', '@'])
        };
        match self {
            Field::Text(text) if is_formula(text) => format!("'{text}"),
            _ => self.text().into(),
        }
    }
}

/// A term as it reads back.
pub(super) fn written(term: Term<'_>) -> String {
    let options =
        WriteOptions { variable_names: syntax::name_variables(term), ..WriteOptions::quoted() };
    syntax::write(term, &Ops::default(), &options)
}

/// What a model says of some examples.
#[derive(Clone, PartialEq, Debug)]
pub struct Table {
    /// The examples without their labels. A theory's first answer fills in any other variables.
    pub examples: Vec<Stored>,
    /// The arguments that tell them apart, each with a name. With none, the whole example does.
    pub columns: Vec<(usize, String)>,
    /// The columns of a composite key, if the one argument is the list of their values.
    pub key: Vec<String>,
    /// The name of each class.
    pub classes: Vec<Field>,
    /// The predictions.
    pub outputs: Outputs,
}

impl Predictor {
    /// Predicts the examples. Their labels are not read.
    pub fn predict(&mut self) -> Result<Table, Error> {
        self.check_examples()?;
        let outputs = self.model.outputs(&self.task, &mut self.proving)?;
        let mut examples: Vec<Stored> = self.examples().map(self.namer()).collect();
        if let Model::Rules(rules) = &self.model {
            let is_open = |&at: &usize| outputs.chosen[at] == 0 && !examples[at].term().is_ground();
            let open = (0..examples.len()).filter(is_open).collect_vec();
            let goals = open.iter().map(|&at| examples[at].clone()).collect_vec();
            let answers = rules.theory.answers(&self.task, &goals, &mut self.proving)?;
            let answers = open.into_iter().zip(answers).filter_map(|(at, it)| Some((at, it?)));
            answers.for_each(|(at, answer)| examples[at] = answer);
        }
        let (schema, mut columns, mut key) = (self.schema()?, self.columns(&examples), Vec::new());
        if let Some(table) = schema.as_ref().map(|it| &it.tables[it.target.table]) {
            key.extend(table.names(&table.key).map(String::from));
            columns = vec![(0, if key.len() == 1 { key.remove(0) } else { "row".into() })];
        }
        let named = |&class| schema.as_ref().map_or(class, |it| it.class(class, super::signs()));
        let classes = outputs.classes.iter().map(|class| Field::of(named(class).term())).collect();
        Ok(Table { columns, key, examples, classes, outputs })
    }

    /// Predicts these examples in their place, each as [`Predictor::explain`] takes one.
    pub fn predict_each(&mut self, examples: &[Stored]) -> Result<Table, Error> {
        let examples = examples.iter().map(|example| self.example(example.term())).try_collect()?;
        let others = self.replace_examples(examples);
        let table = self.predict();
        self.task.examples = others;
        table
    }

    /// An argument is named after its type.
    fn columns(&self, examples: &[Stored]) -> Vec<(usize, String)> {
        let Ok(Some(predicate)) = examples.iter().map(|it| it.term().functor()).all_equal_value()
        else {
            return Vec::new();
        };
        let (bias, labels) = (&self.task.bias, self.model.target().map(|it| &it.predicted));
        let is_flat = self.model.target().is_none_or(|it| it.head.template.is_flat());
        let mode = bias.head_modes.iter().find(|mode| mode.predicate() == predicate);
        let name = |at: usize| {
            let marked =
                mode.and_then(|mode| Some(Marker::of(mode.pattern.term().args().nth(at)?)?.kind));
            let mut typed = bias.language.iter().flat_map(|it| &it.target.variables);
            let kind = marked.or_else(|| typed.find(|it| it.0 as usize == at)?.1);
            kind.map_or(predicate.name.as_str().into(), |kind| {
                Field::of(kind.term()).text().to_owned()
            })
        };
        let is_input = |at: &usize| is_flat && labels.is_none_or(|labels| !labels.contains(at));
        let named =
            (0..predicate.arity as usize).filter(is_input).map(|at| (at, name(at))).collect_vec();
        let is_shared =
            |name: &str| name == "prediction" || named.iter().filter(|it| it.1 == name).count() > 1;
        let unique = |(at, name): &(usize, String)| match is_shared(name) {
            true => (*at, format!("{name}_{}", at + 1)),
            false => (*at, name.clone()),
        };
        named.iter().map(unique).collect()
    }
}

impl Table {
    /// The examples' arguments; then `prediction` and `p_CLASS` for each class, or the numbers.
    pub fn to_csv(&self) -> String {
        let (mut csv, width) =
            (csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()), self.outputs.width);
        let mut names = self.columns.iter().map(|column| column.1.clone()).collect_vec();
        if !self.key.is_empty() {
            names.clone_from(&self.key);
        }
        names.extend(names.is_empty().then(|| "example".into()));
        match self.classes.is_empty() && width > 1 {
            true => names.extend((1..=width).map(|number| format!("prediction_{number}"))),
            false => names.push("prediction".into()),
        }
        names.extend(self.classes.iter().map(|class| format!("p_{}", class.text())));
        let row = |(at, example): (usize, &Stored)| {
            let args = self.columns.iter().filter_map(|column| example.term().args().nth(column.0));
            let parts =
                |arg| Term::as_list(arg).filter(|it| it.len() == self.key.len() && !it.is_empty());
            let args = args.flat_map(|arg| parts(arg).unwrap_or(vec![arg]));
            let keys = args.chain(self.columns.is_empty().then(|| example.term())).map(Field::of);
            let class = self.outputs.chosen.get(at).map(|&class| self.classes[class].clone());
            let values = self.outputs.row(at).iter().map(|&it| Field::Number(format_float(it)));
            keys.chain(class).chain(values).collect_vec()
        };
        let names = names.into_iter().map(Field::Text).collect_vec();
        for row in [names].into_iter().chain(self.examples.iter().enumerate().map(row)) {
            csv.write_record(row.iter().map(Field::for_csv)).expect("memory takes any row");
        }
        String::from_utf8(csv.into_inner().expect("memory takes any text")).expect("it was text")
    }

    /// One example, with its `prediction` and any `probabilities`.
    pub fn row_to_json(&self, at: usize) -> Json {
        let (example, values) = (written(self.examples[at].term()), self.outputs.row(at));
        match (self.outputs.chosen.get(at), values) {
            (None, [number]) => json!({"example": example, "prediction": number}),
            (None, _) => json!({"example": example, "prediction": values}),
            (Some(&class), _) => {
                let pairs =
                    self.classes.iter().map(|class| class.text()).zip(values.iter().copied());
                let (prediction, probabilities) =
                    (self.classes[class].text(), Json::from_iter(pairs));
                json!({"example": example, "prediction": prediction, "probabilities": probabilities})
            }
        }
    }

    /// The classes and every row.
    pub fn to_json(&self) -> Json {
        let rows: Json = (0..self.examples.len()).map(|at| self.row_to_json(at)).collect();
        json!({"classes": self.classes.iter().map(Field::text).collect_vec(), "predictions": rows})
    }
}
