//! Predictions as a table, with a row for each example.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Error, Model, ModelOutputs, Predictor, signs};
use crate::syntax::{self, Ops, WriteOptions, format_float};
use crate::tables::{Schema, StandIns};
use crate::task::Place;
use crate::term::{Stored, Term, View};

/// What a cell holds.
#[derive(Clone, PartialEq, Debug)]
pub enum OutputCell {
    /// A number, as it is written.
    Number(String),
    /// Anything else. An atom has no quotes.
    Text(String),
}

impl OutputCell {
    /// A term as a cell.
    pub fn of(term: Term<'_>) -> OutputCell {
        match term.view() {
            View::Int(_) | View::Big(_) | View::Float(_) => OutputCell::Number(written(term)),
            View::Atom(name) => OutputCell::Text(name.as_str().into()),
            View::String(text) => OutputCell::Text(text.into()),
            View::Var(_) => OutputCell::Text(String::new()),
            View::Compound(_) => OutputCell::Text(written(term)),
        }
    }

    /// What it says.
    pub fn text(&self) -> &str {
        let (OutputCell::Number(text) | OutputCell::Text(text)) = self;
        text
    }

    /// Its text for a CSV file, with a `'` before any that a spreadsheet would run as a formula.
    pub fn for_csv(&self) -> String {
        let is_formula = |text: &str| {
            text.starts_with(['\t', '\r', '\n'])
                || text.trim_start().starts_with(['=', '+', '-', '@'])
        };
        // A key too long for a small integer is an atom, and must still join. `-inf` is a formula.
        let is_number =
            |text: &str| text.parse::<f64>().is_ok() && !text.ends_with(char::is_alphabetic);
        match self {
            OutputCell::Text(text) if is_formula(text) && !is_number(text) => format!("'{text}"),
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
pub struct PredictionTable {
    /// The examples without their labels. A theory's first answer fills in any other variables.
    pub examples: Vec<Stored>,
    /// What tells them apart. With none, the whole example does.
    columns: Vec<ArgumentColumn>,
    /// The predictions. The classes of an imported task are as its table has them.
    pub outputs: ModelOutputs,
    /// The real names of any stand-ins in the examples.
    stand_ins: Arc<StandIns>,
}

/// An argument of the examples.
#[derive(Clone, PartialEq, Debug)]
struct ArgumentColumn {
    name: String,
    argument: usize,
    /// The place in its list, if the argument is a composite key.
    part: Option<usize>,
}

impl Predictor {
    /// Predicts the examples. Their labels are not read.
    pub fn predict(&mut self) -> Result<PredictionTable, Error> {
        self.check_examples()?;
        let mut outputs = self.model.outputs(&self.task, &mut self.proving)?;
        let mut examples: Vec<Stored> = self.examples().map(self.namer()).collect();
        if let Model::Rules(rules) = &self.model {
            let is_open = |&at: &usize| outputs.chosen[at] == 0 && !examples[at].term().is_ground();
            let open = (0..examples.len()).filter(is_open).collect_vec();
            let goals = open.iter().map(|&at| examples[at].clone()).collect_vec();
            let answers = rules.theory.answers(&self.task, &goals, &mut self.proving)?;
            let answers = open.into_iter().zip(answers).filter_map(|(at, it)| Some((at, it?)));
            answers.for_each(|(at, answer)| examples[at] = answer);
        }
        let stand_ins = self.stand_ins();
        let Some(schema) = self.schema()? else {
            return Ok(PredictionTable {
                columns: self.columns(&examples),
                examples,
                outputs,
                stand_ins,
            });
        };
        outputs.classes.iter_mut().for_each(|class| *class = schema.class(*class, signs()));
        Ok(PredictionTable {
            columns: self.imported_columns(&schema),
            examples,
            outputs,
            stand_ins,
        })
    }

    /// Predicts these examples in their place, each as [`Predictor::explain`] takes one.
    pub fn predict_each(&mut self, examples: &[Stored]) -> Result<PredictionTable, Error> {
        let examples = self.named(examples)?;
        let others = self.replace_examples(examples);
        let table = self.predict();
        self.task.examples = others;
        table
    }

    /// The key; and the target, if the model is a theory that fills that in.
    fn imported_columns(&self, schema: &Schema) -> Vec<ArgumentColumn> {
        let table = &schema.tables[schema.target.table];
        let names = table.names(&table.key).chain(table.key.is_empty().then_some("row"));
        let key = names.enumerate().map(|(at, name)| ArgumentColumn {
            name: name.into(),
            argument: 0,
            part: (table.key.len() > 1).then_some(at),
        });
        let is_filled = self.model.target().is_none() && schema.target.signs.is_none();
        let target =
            ArgumentColumn { name: schema.predicted().name.clone(), argument: 1, part: None };
        key.chain(is_filled.then_some(target)).collect()
    }

    /// An argument is named after its type.
    fn columns(&self, examples: &[Stored]) -> Vec<ArgumentColumn> {
        let Ok(Some(predicate)) = examples.iter().map(|it| it.term().functor()).all_equal_value()
        else {
            return Vec::new();
        };
        let (bias, labels) = (&self.task.bias, self.model.target().map(|it| &it.predicted));
        let is_flat = self.model.target().is_none_or(|it| it.head.template.is_flat());
        let mode = bias.head_modes.iter().find(|mode| mode.predicate() == predicate);
        let name = |at: usize| {
            let marked =
                mode.and_then(|mode| Place::marked_by(mode.pattern.term().args().nth(at)?)?.kind());
            let kind = marked.or_else(|| bias.language.as_ref()?.target.kind(at as u32));
            kind.map_or(predicate.name.as_str().into(), |kind| {
                OutputCell::of(kind.term()).text().to_owned()
            })
        };
        let is_input = |at: &usize| is_flat && labels.is_none_or(|labels| !labels.contains(at));
        let named =
            (0..predicate.arity as usize).filter(is_input).map(|at| (at, name(at))).collect_vec();
        let is_shared =
            |name: &str| name == "prediction" || named.iter().filter(|it| it.1 == name).count() > 1;
        let column = |&(argument, ref name): &(usize, String)| {
            let name =
                if is_shared(name) { format!("{name}_{}", argument + 1) } else { name.clone() };
            ArgumentColumn { name, argument, part: None }
        };
        named.iter().map(column).collect()
    }
}

impl PredictionTable {
    /// The name of each class.
    pub fn classes(&self) -> Vec<String> {
        self.outputs.classes.iter().map(|it| OutputCell::of(it.term()).text().into()).collect()
    }

    /// The class that is predicted for an example, unless the model predicts numbers.
    pub fn class(&self, example: usize) -> Option<OutputCell> {
        self.outputs.chosen.get(example).map(|&at| OutputCell::of(self.outputs.classes[at].term()))
    }

    /// What an example has in each column.
    pub fn arguments(&self, at: usize) -> impl Iterator<Item = OutputCell> {
        self.columns.iter().map(move |column| {
            let argument = self.examples[at].term().args().nth(column.argument);
            if let Some(parts) = argument.and_then(|it| self.stand_ins.original(it)) {
                return OutputCell::Text(parts[column.part.unwrap_or(0)].clone());
            }
            let part = |at: usize| argument?.as_list()?.get(at).copied();
            column
                .part
                .map_or(argument, part)
                .map_or(OutputCell::Text(String::new()), OutputCell::of)
        })
    }

    /// The examples' arguments; then `prediction` and `p_CLASS` for each class, or the numbers.
    pub fn to_csv(&self) -> String {
        let (mut csv, width) = (csv::Writer::from_writer(Vec::new()), self.outputs.width);
        let mut names = self.columns.iter().map(|column| column.name.clone()).collect_vec();
        names.extend(names.is_empty().then(|| "example".into()));
        match self.outputs.classes.is_empty() && width > 1 {
            true => names.extend((1..=width).map(|number| format!("prediction_{number}"))),
            false => names.push("prediction".into()),
        }
        names.extend(self.classes().iter().map(|class| format!("p_{class}")));
        let row = |at: usize| {
            let whole = self.columns.is_empty().then(|| OutputCell::of(self.examples[at].term()));
            let values =
                self.outputs.row(at).iter().map(|&it| OutputCell::Number(format_float(it)));
            self.arguments(at).chain(whole).chain(self.class(at)).chain(values).collect_vec()
        };
        let names = names.into_iter().map(OutputCell::Text).collect_vec();
        for row in [names].into_iter().chain((0..self.examples.len()).map(row)) {
            csv.write_record(row.iter().map(OutputCell::for_csv)).expect("the rows are alike");
        }
        String::from_utf8(csv.into_inner().expect("memory takes any text")).expect("it was text")
    }

    /// One `example`, with its `arguments`, its `prediction` and any `probabilities`.
    pub fn row_to_json(&self, at: usize) -> Json {
        let (names, values) = (self.columns.iter().map(|it| &it.name), self.outputs.row(at));
        let arguments = Json::from_iter(names.zip(self.arguments(at).map(|it| json!(it.text()))));
        let mut row =
            json!({"example": self.stand_ins.restore(&written(self.examples[at].term()))});
        row["arguments"] = arguments;
        row["prediction"] = match (self.class(at), values) {
            (None, [number]) => json!(number),
            (None, _) => json!(values),
            (Some(class), _) => {
                row["probabilities"] =
                    self.classes().into_iter().zip(values.iter().copied()).collect();
                json!(class.text())
            }
        };
        row
    }

    /// The classes and every row.
    pub fn to_json(&self) -> Json {
        let rows: Json = (0..self.examples.len()).map(|at| self.row_to_json(at)).collect();
        json!({"classes": self.classes(), "predictions": rows})
    }
}
