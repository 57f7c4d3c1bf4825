//! Whether the facts of one import mean what those of another did, so that a model can run on them.

use foldhash::HashSet;

use super::categories::Categories;
use super::schema::{ColumnKind, ColumnSet, Relation, Schema, ValueFormat};
use super::{DateFormat, names};
use crate::term::Functor;

impl<T: PartialEq> ValueFormat<T> {
    fn contradicts(&self, other: &ValueFormat<T>) -> bool {
        self.choice.is_some() && other.choice.is_some() && self.choice != other.choice
    }
}

impl DateFormat {
    fn conflict(&self, other: &DateFormat) -> Option<&'static str> {
        if self.scale != other.scale {
            return Some("has its dates on another scale");
        }
        let is_plain = other.written.is_plain;
        (self.written.contradicts(&other.written) && !is_plain).then_some("has another date order")
    }
}

impl Categories {
    /// A spelling that the others name in another way, where one of the names is among these.
    fn renamed<'a>(&self, others: &'a Categories) -> Option<&'a String> {
        let (name, known) = (self.namer(), self.names().collect::<HashSet<_>>());
        others.0.iter().find_map(|spellings| {
            spellings.iter().find(|spelling| {
                let (own, theirs) = (name(spelling), &*spellings[0]);
                own != theirs && (known.contains(&*own) || known.contains(theirs))
            })
        })
    }
}

impl ColumnKind {
    /// How another kind reads the same column differently.
    fn conflict(&self, other: &ColumnKind) -> Option<String> {
        match (self, other) {
            (ColumnKind::Category(own), ColumnKind::Category(others)) => own
                .renamed(others)
                .map(|spelling| format!("has {} under another name", names::quoted(spelling))),
            (ColumnKind::Number(own), ColumnKind::Number(other)) => {
                own.contradicts(other).then(|| "has the other decimal mark".into())
            }
            (ColumnKind::Date(own), ColumnKind::Date(other)) => {
                own.conflict(other).map(String::from)
            }
            _ => Some(format!("has the type {}, not {}", other.word(), self.word())),
        }
    }
}

impl Schema {
    fn target_label(&self) -> String {
        self.meaning(Relation::Value(self.target.table, self.target.column))
    }

    /// What a relation stands for, in words that do not depend on the order of tables and columns.
    pub(super) fn meaning(&self, relation: Relation) -> String {
        match relation {
            Relation::Value(table, at) | Relation::Age(table, at) => {
                self.label(&ColumnSet { table, columns: vec![at] })
            }
            Relation::Parent(at) | Relation::Count(at) => {
                let join = &self.joins[at];
                format!("the join {} = {}", self.label(&join.child), self.label(&join.parent))
            }
        }
    }

    /// Whether another schema has the same target, with the other class as the positive one.
    pub fn is_reversed_in(&self, other: &Schema) -> bool {
        let reversed = other.target.signs.clone().map(|[positive, negative]| [negative, positive]);
        reversed.is_some()
            && self.target.signs == reversed
            && self.target_label() == other.target_label()
    }

    /// The first way in which another schema gives the target, or a predicate that is `called`,
    /// another meaning. The signs may be reversed.
    pub fn conflict(&self, other: &Schema, called: &dyn Fn(Functor) -> bool) -> Option<String> {
        let is_same = |own: &str, theirs: &str| names::find(own, [theirs].into_iter()).is_some();
        let [target, theirs] = [self, other].map(Schema::target_label);
        if !is_same(&target, &theirs) {
            return Some(format!("its target is {theirs}, not {target}"));
        }
        if let Some(conflict) = self.predicted().kind.conflict(&other.predicted().kind) {
            return Some(format!("{target} {conflict}"));
        }
        if self.target.signs != other.target.signs && !self.is_reversed_in(other) {
            return Some(format!("{target} has other classes"));
        }
        if let Some(text) = self.missing.iter().find(|text| !other.missing.contains(text)) {
            return Some(format!("it lacks --missing {}", names::for_shell(text)));
        }
        if self.knows_labels() != other.knows_labels()
            || self.target.horizon != other.target.horizon
        {
            return Some("it has other --known-labels or another --horizon".into());
        }
        let time = |schema: &Schema, name: &str| {
            schema.time_label(names::find(name, schema.tables.iter().map(|it| &*it.name))?)
        };
        let is_shared =
            |name: &&str| names::find(name, other.tables.iter().map(|it| &*it.name)).is_some();
        let mut shared = self.tables.iter().map(|it| &*it.name).filter(is_shared);
        if let Some(name) = shared.find(|name| time(self, name) != time(other, name)) {
            return Some(format!("{name} has another time or as-of"));
        }
        self.relations().filter(|it| called(it.0)).find_map(|(predicate, relation)| {
            let meaning = self.meaning(relation);
            let mut namesakes = other.relations().filter(|it| it.0 == predicate).map(|it| it.1);
            let conflict =
                match (relation, namesakes.find(|&it| is_same(&meaning, &other.meaning(it)))) {
                    (_, None) => format!("is not there as {predicate}"),
                    (Relation::Value(table, at), Some(Relation::Value(other_table, other_at))) => {
                        let theirs = &other.tables[other_table].fields[other_at].kind;
                        self.tables[table].fields[at].kind.conflict(theirs)?
                    }
                    _ => return None,
                };
            Some(format!("{meaning} {conflict}"))
        })
    }
}
