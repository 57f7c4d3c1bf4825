//! The first fact of a model's file: `hornbeam_model([format(1), kind(...), ...])`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::{FORMAT, SETTINGS};
use crate::atom;
use crate::cover::{Arg, Literal, Template};
use crate::model::dataset::{MOST_CLASSES, number};
use crate::model::{EnsembleKind, LinkFunction, Model, signs};
use crate::syntax::{self, Encoding, Ops, WriteOptions};
use crate::tables::Schema;
use crate::task::language::{HeadNotation, Target};
use crate::task::settings::SettingError;
use crate::task::{Settings, Task, sources};
use crate::term::{Atom, Cell, Heap, Stored, Term, Value};

/// A kind of model.
#[derive(Clone, Copy, PartialEq)]
pub enum ModelKind {
    Rules,
    Tree,
    List,
    Ensemble(EnsembleKind),
}

const KINDS: [(&str, ModelKind); 6] = [
    ("rules", ModelKind::Rules),
    ("tree", ModelKind::Tree),
    ("list", ModelKind::List),
    ("forest", ModelKind::Ensemble(EnsembleKind::Forest)),
    ("boost", ModelKind::Ensemble(EnsembleKind::Boost)),
    ("weighted", ModelKind::Ensemble(EnsembleKind::Weighted)),
];
const NOTATIONS: [(&str, HeadNotation); 3] =
    [("bare", HeadNotation::Bare), ("key", HeadNotation::Key), ("models", HeadNotation::Models)];
const LINKS: [(&str, LinkFunction); 2] =
    [("identity", LinkFunction::Identity), ("softmax", LinkFunction::Softmax)];

impl ModelKind {
    pub fn of(model: &Model) -> ModelKind {
        match model {
            Model::Rules(_) => ModelKind::Rules,
            Model::Tree(_) => ModelKind::Tree,
            Model::List(_) => ModelKind::List,
            Model::Ensemble(ensemble) => ModelKind::Ensemble(ensemble.family),
        }
    }

    /// Whether a clause has one test, however many goals that takes.
    pub fn is_flat(self) -> bool {
        matches!(self, ModelKind::List | ModelKind::Ensemble(EnsembleKind::Weighted))
    }
}

impl Model {
    /// The name of its kind, as in its file.
    pub fn kind(&self) -> &'static str {
        name_in(&KINDS, ModelKind::of(self)).as_str()
    }
}

fn name_in<T: PartialEq>(table: &[(&str, T)], value: T) -> Atom {
    Atom::new(table.iter().find(|it| it.1 == value).expect("each value has a name").0)
}

fn named_in<T: Copy>(table: &[(&str, T)], term: Term<'_>) -> Result<T, String> {
    let found = table.iter().find(|it| term.as_atom() == Some(Atom::new(it.0)));
    found.map(|it| it.1).ok_or_else(|| format!("one of {}", table.iter().map(|it| it.0).join(", ")))
}

/// The options that describe a model whose file is in `folder`.
pub fn options(model: &Model, task: &Task, folder: Option<&Path>, heap: &mut Heap) -> Vec<Cell> {
    let mut options =
        vec![("format", vec![heap.int(if model.terms().is_empty() { 1 } else { FORMAT })])];
    options.push(("kind", vec![Atom::new(model.kind()).into()]));
    let machine = &mut task.background.fork();
    let relative =
        sources::main_file(machine).zip(folder).and_then(|(file, it)| relative(&file, it));
    options.extend(relative.map(|path| ("task", vec![Atom::new(&path).into()])));
    let encoding = Some(*machine.state::<Encoding>()).filter(|&it| it != Encoding::default());
    options.extend(encoding.map(|it| ("encoding", vec![Atom::new(it.name()).into()])));
    if let Some(target) = model.target() {
        let role = |at| if target.predicted.contains(&at) { "label" } else { "input" };
        let places = (0..target.head.args.len()).map(|at| Atom::new(role(at)).into()).collect_vec();
        options.push(("target", vec![target.head.template.fill(heap, &places)]));
        options.push(("notation", vec![name_in(&NOTATIONS, target.notation).into()]));
        let classes = Some(model.classes()).filter(|it| !it.is_empty());
        options.extend(classes.map(|it| ("classes", vec![heap.list_of(it, Heap::value)])));
    }
    if let Model::Ensemble(ensemble) = model {
        let base = ensemble.base.iter().copied().map(Cell::float).collect_vec();
        options.push((
            "trees",
            vec![heap.int((ensemble.members.len() + ensemble.terms.len()) as i64)],
        ));
        options.push(("base", vec![heap.list(&base)]));
        options.push(("link", vec![name_in(&LINKS, ensemble.link).into()]));
        options.extend(ensemble.cutoff.map(|(class, least)| {
            ("cutoff", vec![heap.value(ensemble.classes[class]), Cell::float(least)])
        }));
    }
    let defaults = Settings::default();
    let changed = task.settings.values().filter(|it| !defaults.values().contains(it));
    for (name, value) in changed.filter(|(name, _)| SETTINGS.contains(&name.as_str())) {
        options.push((name.as_str(), vec![heap.put(value)]));
    }
    for fact in task.background.program().clauses(Schema::functor()) {
        let part = fact.term().matching(Schema::functor().name);
        options.extend(part.map(|[it]| ("schema", vec![heap.copy(it)])));
    }
    options.into_iter().map(|(name, args)| heap.compound(Atom::new(name), &args)).collect()
}

/// The way from a folder to a file, with `/` between its parts on any system.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    let real = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
    let path = pathdiff::diff_paths(real(file.parent()?)?.join(file.file_name()?), real(folder)?)?;
    Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// The options, as they are read.
#[derive(Default)]
pub struct ModelHeader {
    kind: Option<ModelKind>,
    pub task: Option<PathBuf>,
    pub encoding: Encoding,
    target: Option<(Template, Vec<usize>)>,
    notation: Option<HeadNotation>,
    pub classes: Vec<Value>,
    pub trees: usize,
    pub base: Vec<f64>,
    pub link: Option<LinkFunction>,
    pub cutoff: Option<(Value, f64)>,
    pub settings: Vec<(Atom, Option<Stored>)>,
    pub schema: Vec<Stored>,
}

/// A list of numbers.
pub fn numbers(term: Term<'_>) -> Option<Vec<f64>> {
    term.as_list()?.into_iter().map(number).collect()
}

/// The start of a term, for a message.
pub fn shown(term: Term<'_>) -> String {
    let variable_names = syntax::name_variables(term);
    let options = WriteOptions { variable_names, ..WriteOptions::quoted().abridged() };
    syntax::write(term, &Ops::default(), &options)
}

impl ModelHeader {
    /// Reads the first term of a file, or says what is wrong with it.
    pub fn read(fact: Term<'_>) -> Result<(ModelKind, ModelHeader), String> {
        let options = fact.matching(atom!("hornbeam_model")).and_then(|[it]| it.as_list());
        let options = options.ok_or(
            "this is not a model that Hornbeam has saved: one begins with hornbeam_model([...])",
        )?;
        let format = options.iter().find_map(|it| it.matching(atom!("format")));
        match format.and_then(|[format]| format.as_int()) {
            Some(1..=FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                return Err(format!(
                    "this model has format {newer}, and this Hornbeam reads only up to {FORMAT}: \
                     it needs a newer version"
                ));
            }
            _ => return Err("the header has no format(1)".into()),
        }
        let names = options.iter().filter_map(|option| option.functor());
        if let Some(twice) = names.filter(|it| it.name != atom!("schema")).duplicates().next() {
            return Err(format!("the header has {} twice", twice.name));
        }
        let settings = SETTINGS.map(|name| (Atom::new(name), None)).into();
        let mut header = ModelHeader { settings, ..ModelHeader::default() };
        for option in options {
            let read = header.option(option);
            read.map_err(|it| format!("cannot understand {}: expected {it}", shown(option)))?;
        }
        Ok((header.kind.ok_or("the header has no kind")?, header))
    }

    /// The error says what was expected.
    fn option(&mut self, option: Term<'_>) -> Result<(), String> {
        let name =
            option.functor().filter(|_| option.is_ground()).map_or("", |it| it.name.as_str());
        let text = |term: Term<'_>| term.as_atom().map(Atom::as_str).ok_or("an atom");
        match (name, &option.args().collect_vec()[..]) {
            ("format", [_]) => {}
            ("kind", &[kind]) => self.kind = Some(named_in(&KINDS, kind)?),
            ("task", &[path]) => self.task = Some(text(path)?.into()),
            ("encoding", &[name]) => {
                self.encoding = text(name)?.parse().map_err(|_| "an encoding")?
            }
            ("target", &[atom]) => {
                let expected = "an atom with input or label in each place";
                let (template, places) = Template::split(atom, |_| false).ok_or(expected)?;
                let roles = [("input", false), ("label", true)];
                let is_label = places.into_iter().map(|it| named_in(&roles, it));
                let is_label: Vec<bool> = is_label.try_collect().map_err(|_| expected)?;
                self.target = Some((template, is_label.into_iter().positions(|it| it).collect()));
            }
            ("notation", &[notation]) => self.notation = Some(named_in(&NOTATIONS, notation)?),
            ("classes", &[list]) => {
                let list = list.as_list().filter(|it| (1..=MOST_CLASSES).contains(&it.len()));
                self.classes = list.into_iter().flatten().filter_map(Value::of).collect();
                if self.classes.is_empty() || !self.classes.iter().all_unique() {
                    return Err(format!("a list of 1 to {MOST_CLASSES} different classes"));
                }
            }
            ("trees", &[count]) => {
                let count = count.as_int().and_then(|count| count.try_into().ok());
                self.trees = count.ok_or("a whole number")?;
            }
            ("base", &[list]) => self.base = numbers(list).ok_or("a list of numbers")?,
            ("link", &[link]) => self.link = Some(named_in(&LINKS, link)?),
            ("cutoff", &[class, least]) => {
                let cutoff = Value::of(class).zip(number(least));
                self.cutoff = Some(cutoff.ok_or("a class and a probability")?);
            }
            ("schema", &[it]) => self.schema.push(Stored::build(|heap| {
                let it = heap.copy(it);
                heap.compound(Schema::functor().name, &[it])
            })),
            (_, &[value]) if let Some(at) = SETTINGS.iter().position(|&it| it == name) => {
                if let Err(SettingError::Expected(kind)) =
                    Settings::default().set(Atom::new(name), value)
                {
                    return Err(kind);
                }
                self.settings[at].1 = Some(Stored::new(value));
            }
            _ => return Err("one of the options of format 1".into()),
        }
        Ok(())
    }

    /// What a model of trees predicts.
    pub fn target(&self) -> Result<Arc<Target>, String> {
        let (template, predicted) = self.target.clone().ok_or("the header has no target")?;
        let (notation, places) = (self.notation.unwrap_or(HeadNotation::Bare), template.places());
        let fits = match predicted.len() {
            0 => notation == HeadNotation::Bare && self.classes == signs(),
            1 => true,
            _ => self.classes.is_empty(),
        };
        if !fits || notation == HeadNotation::Models && !predicted.iter().copied().eq(1..places) {
            return Err("the target, the notation and the classes do not fit together".into());
        }
        let head = Literal { template, args: (0..places as u32).map(Arg::Var).collect() };
        Ok(Arc::new(Target { head, predicted, root: Vec::new(), variables: Vec::new(), notation }))
    }
}
