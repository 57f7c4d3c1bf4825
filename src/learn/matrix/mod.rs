//! Examples with their features and labels, as other programs read them.

mod definitions;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::model::data::subject;
use crate::model::{Dataset, Error, Labels, OutputCell, ProofContext, namer, signs};
use crate::tables::Schema;
use crate::task::Task;
use crate::term::Stored;
use definitions::FeatureColumn;
pub use definitions::FeatureDefinitions;

/// A row for each example.
pub struct FeatureMatrix {
    /// The features.
    pub definitions: FeatureDefinitions,
    /// The examples, without their labels. Those of an imported task are their rows' keys.
    pub examples: Vec<Stored>,
    /// Their labels, if they have any.
    pub labels: Option<Labels>,
    columns: Vec<FeatureColumn>,
}

impl FeatureMatrix {
    /// The features of a task's examples.
    pub fn new(
        mut definitions: FeatureDefinitions,
        task: &Task,
        is_labelled: bool,
        proving: &mut ProofContext,
    ) -> Result<FeatureMatrix, Error> {
        let target = &definitions.target.clone();
        let data = is_labelled.then(|| Dataset::new(task, target, &[])).transpose()?;
        let keys =
            data.as_ref().map_or_else(|| Dataset::keys(task, target), |it| Ok(it.keys.clone()))?;
        let (columns, all) = (definitions.columns(task, &keys, proving)?, task.examples.all());
        let mut examples = all[..keys.len()].iter().map(namer(Some(target), task)).collect_vec();
        let mut labels = data.map(|data| data.labels);
        // A row of an imported table is to be joined to that table again.
        if let Some(schema) = Schema::of(task.background.program())? {
            examples = examples.iter().filter_map(subject).collect();
            if let Some(Labels::Classes { names, .. }) = &mut labels {
                names.iter_mut().for_each(|name| *name = schema.class(*name, signs()));
            }
        }
        Ok(FeatureMatrix { definitions, examples, labels, columns })
    }

    /// Each example's features. A missing value is NaN.
    pub fn rows(&self) -> impl Iterator<Item = Vec<f64>> {
        let mut cursors = vec![0; self.columns.len()];
        (0..self.examples.len() as u32).map(move |example| {
            let value = |(column, at): (&FeatureColumn, &mut usize)| match column {
                FeatureColumn::Dense(values) => values[example as usize],
                FeatureColumn::Sparse(column, absent) => {
                    let is_here = column.examples.get(*at) == Some(&example);
                    *at += usize::from(is_here);
                    if is_here { column.values[*at - 1] } else { *absent }
                }
            };
            self.columns.iter().zip(&mut cursors).map(value).collect()
        })
    }

    /// One example's class, or its numbers.
    fn label(&self, example: usize) -> Vec<OutputCell> {
        match &self.labels {
            Some(Labels::Classes { names, of }) => vec![OutputCell::of(names[of[example]].term())],
            Some(Labels::Numbers { width, values }) => {
                let numbers = values[example * width..][..*width].iter();
                numbers.map(|number| OutputCell::Number(number.to_string())).collect()
            }
            None => Vec::new(),
        }
    }

    /// `example`, the features and `label`. A missing value is an empty cell.
    pub fn to_csv(&self) -> String {
        let (mut csv, mut digits) = (csv::Writer::from_writer(Vec::new()), itoa::Buffer::new());
        let labels = match self.examples.first().map_or(0, |_| self.label(0).len()) {
            1 => vec!["label".into()],
            count => (1..=count).map(|number| format!("label_{number}")).collect_vec(),
        };
        let names = ["example".into()].into_iter().chain(self.definitions.named.keys().cloned());
        let mut write = || -> csv::Result<()> {
            csv.write_record(
                names.clone().chain(labels.clone()).map(|it| OutputCell::Text(it).for_csv()),
            )?;
            for (at, (example, row)) in self.examples.iter().zip(self.rows()).enumerate() {
                csv.write_field(OutputCell::of(example.term()).for_csv())?;
                for value in row {
                    match value as i64 {
                        _ if value.is_nan() => csv.write_field(""),
                        whole if whole as f64 == value => csv.write_field(digits.format(whole)),
                        _ => csv.write_field(value.to_string()),
                    }?;
                }
                csv.write_record(self.label(at).iter().map(OutputCell::for_csv))?;
            }
            Ok(())
        };
        write().expect("the rows are equally long");
        String::from_utf8(csv.into_inner().expect("memory takes any text")).expect("it was text")
    }

    /// The `features` with their definitions and, if they are wanted, the `rows`.
    pub fn to_json(&self, has_rows: bool) -> Json {
        let feature = |(name, definition)| json!({"name": name, "definition": definition});
        let features: Json = self.definitions.clauses().map(feature).collect();
        let mut result = json!({"examples": self.examples.len(), "features": features});
        let row = |(at, (example, values)): (usize, (&Stored, Vec<f64>))| {
            let label = self.label(at).iter().map(|field| field.text().to_owned()).collect_vec();
            json!({"example": OutputCell::of(example.term()).text(), "values": values, "label": label})
        };
        if has_rows {
            result["rows"] = self.examples.iter().zip(self.rows()).enumerate().map(row).collect();
        }
        result
    }
}
