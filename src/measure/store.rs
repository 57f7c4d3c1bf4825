//! An imported task's facts as columns of numbers, with a number for each row.

use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::cover::node::number;
use crate::engine::{Definition, Program};
use crate::tables::{ColumnKind, Relation, RowTime, Schema};
use crate::term::{Functor, Value};

/// The number of a row that is not there.
pub const NO_ROW: u32 = u32::MAX;

/// The keys of a table's rows, whose places are their numbers.
#[derive(Default)]
struct RowKeys {
    keys: Vec<Value>,
    /// Built only if a row has to be looked up, which those of large child tables never are.
    numbers: Option<HashMap<Value, u32>>,
}

impl RowKeys {
    fn numbers(&mut self) -> &mut HashMap<Value, u32> {
        self.numbers.get_or_insert_with(|| self.keys.iter().copied().zip(0..).collect())
    }

    fn number(&mut self, key: Value) -> u32 {
        let next = self.keys.len() as u32;
        let row = *self.numbers().entry(key).or_insert(next);
        self.keys.extend((row == next).then_some(key));
        row
    }

    /// The row of each of some keys. Facts are written in the order of their rows.
    fn rows(&mut self, keys: &[Value]) -> Vec<u32> {
        let mut known = self.keys.iter().zip(0..);
        let in_order = keys.iter().map(|key| Some(known.find(|it| it.0 == key)?.1));
        let in_order: Option<Vec<u32>> = in_order.collect();
        in_order.unwrap_or_else(|| keys.iter().map(|&key| self.number(key)).collect())
    }
}

/// Whether no key comes twice. Most are in order, or follow the order in which atoms were made.
fn are_distinct(keys: &[Value]) -> bool {
    let bits = || keys.iter().map(|key| key.bits());
    bits().is_sorted_by(|a, b| a < b)
        || bits().sorted_unstable().tuple_windows().all(|(a, b)| a != b)
}

/// What a relation says of each row.
pub struct StoredColumn {
    /// A number, a category's place among the `names`, or NaN.
    pub values: Vec<f64>,
    /// The categories.
    pub names: IndexSet<Value, RandomState>,
}

/// A join, both ways.
pub struct StoredJoin {
    /// That of each child, or [`NO_ROW`].
    pub parents: Vec<u32>,
    /// Where each parent's children start, and the children.
    children: OnceLock<(Vec<u32>, Vec<u32>)>,
    parent_rows: usize,
}

impl StoredJoin {
    /// The number of children that a child's parent has, on average.
    pub fn siblings(&self) -> f64 {
        let counts = (0..self.parent_rows as u32).map(|parent| self.children(parent).len() as f64);
        let (squares, sum) =
            counts.fold((0.0, 0.0), |(squares, sum), it| (squares + it * it, sum + it));
        squares / f64::max(sum, 1.0)
    }

    /// The children of a row.
    pub fn children(&self, parent: u32) -> &[u32] {
        let (starts, children) = self.children.get_or_init(|| {
            let mut starts = vec![0u32; self.parent_rows + 2];
            let linked = || self.parents.iter().zip(0..).filter(|it| *it.0 != NO_ROW);
            linked().for_each(|(&parent, _)| starts[parent as usize + 2] += 1);
            (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
            let mut children = vec![0; starts[starts.len() - 1] as usize];
            for (&parent, child) in linked() {
                children[starts[parent as usize + 1] as usize] = child;
                starts[parent as usize + 1] += 1;
            }
            (starts, children)
        });
        &children[starts[parent as usize] as usize..starts[parent as usize + 1] as usize]
    }
}

/// The tables of a task. A relation is left out if it is no longer one fact for each row, as it may
/// not be once the user has added clauses.
pub struct ColumnStore {
    /// What the tables are.
    pub schema: Schema,
    /// The row of each example.
    pub examples: Vec<u32>,
    keys: Vec<RowKeys>,
    columns: HashMap<Relation, StoredColumn>,
    joins: Vec<Option<StoredJoin>>,
    known: Vec<OnceLock<Option<Vec<f64>>>>,
}

/// The two columns of a relation's facts.
fn facts<'p>(
    program: &'p Program,
    schema: &Schema,
    predicate: Functor,
    relation: Relation,
) -> Option<[&'p [Value]; 2]> {
    let stored = schema.stored(predicate.name, relation)?;
    if stored != predicate && program.clause_count(predicate) != 1 {
        return None;
    }
    match program.definition(stored) {
        Definition::Table(table) => Some([table.column(0), table.column(1)]),
        _ => (program.is_user_defined(stored) && program.clause_count(stored) == 0)
            .then_some([&[], &[]]),
    }
}

/// A value for each row, unless some row has two.
fn spread<T: Copy>(
    rows: &[u32],
    values: impl Iterator<Item = Option<T>>,
    absent: T,
    count: usize,
) -> Option<Vec<T>> {
    let (mut all, mut is_filled) = (vec![absent; count], vec![false; count]);
    for (&row, value) in rows.iter().zip(values) {
        all[row as usize] =
            value.filter(|_| !std::mem::replace(&mut is_filled[row as usize], true))?;
    }
    Some(all)
}

impl ColumnStore {
    /// The relations that are `wanted`, and the examples with these keys.
    pub fn new(
        program: &Program,
        schema: Schema,
        examples: impl Iterator<Item = Value>,
        wanted: impl Fn(Relation) -> bool,
    ) -> ColumnStore {
        let found = schema.relations().filter(|it| wanted(it.1));
        let found = found
            .filter_map(|(it, relation)| Some((relation, facts(program, &schema, it, relation)?)));
        let found = found.collect_vec();
        let mut keys = (0..schema.tables.len()).map(|_| RowKeys::default()).collect_vec();
        for (table, keys) in keys.iter_mut().enumerate() {
            let own = found.iter().filter(|it| schema.subject(it.0) == table).map(|it| it.1[0]);
            keys.keys = own
                .max_by_key(|it| it.len())
                .filter(|it| are_distinct(it))
                .unwrap_or_default()
                .into();
        }
        let examples = examples.map(|key| keys[schema.target.table].number(key)).collect();
        // Every row must have its number before any column is laid out.
        let (mut columns, mut joins) =
            (HashMap::default(), schema.joins.iter().map(|_| None).collect_vec());
        for &(relation, [subjects, values]) in &found {
            keys[schema.subject(relation)].rows(subjects);
            if let Relation::Parent(at) = relation {
                let parents = &mut keys[schema.joins[at].parent.table];
                let parents = values.iter().map(|&key| parents.number(key)).collect();
                joins[at] = Some(StoredJoin { parents, children: OnceLock::new(), parent_rows: 0 });
            }
        }
        for (relation, [subjects, values]) in found {
            let own = &mut keys[schema.subject(relation)];
            let (rows, count) = (own.rows(subjects), own.keys.len());
            if let Relation::Parent(at) = relation {
                let parent_rows = keys[schema.joins[at].parent.table].keys.len();
                joins[at] = joins[at].take().and_then(|it: StoredJoin| {
                    let parents = spread(&rows, it.parents.into_iter().map(Some), NO_ROW, count)?;
                    Some(StoredJoin { parents, parent_rows, ..it })
                });
                continue;
            }
            let is_category = matches!(relation, Relation::Value(table, at) if matches!(schema.tables[table].fields[at].kind, ColumnKind::Category(_)));
            let mut names = IndexSet::default();
            let code = |&value: &Value| {
                if is_category { Some(names.insert_full(value).0 as f64) } else { number(value) }
            };
            let values = spread(&rows, values.iter().map(code), f64::NAN, count);
            columns.extend(values.map(|values| (relation, StoredColumn { values, names })));
        }
        let known = schema.tables.iter().map(|_| OnceLock::new()).collect();
        ColumnStore { schema, examples, keys, columns, joins, known }
    }

    /// The rows of all the tables.
    pub fn rows(&self) -> usize {
        self.keys.iter().map(|it| it.keys.len()).sum()
    }

    /// Whether it can tell what a relation says.
    pub fn has(&self, relation: Relation) -> bool {
        match relation {
            Relation::Age(table, at) => self.has(Relation::Value(table, at)),
            Relation::Count(join) if self.schema.hides_rows() => self.join(join).is_some(),
            Relation::Parent(join) => self.join(join).is_some(),
            _ => self.column(relation).is_some(),
        }
    }

    /// The keys of a table's rows.
    pub fn keys(&self, table: usize) -> &[Value] {
        &self.keys[table].keys
    }

    /// The row that has a key.
    pub fn row(&self, table: usize, key: Value) -> Option<u32> {
        let RowKeys { keys, numbers } = &self.keys[table];
        match numbers {
            Some(numbers) => numbers.get(&key).copied(),
            None => keys.iter().position(|&it| it == key).map(|it| it as u32),
        }
    }

    /// A column, or a count of children.
    pub fn column(&self, relation: Relation) -> Option<&StoredColumn> {
        self.columns.get(&relation)
    }

    /// A join.
    pub fn join(&self, join: usize) -> Option<&StoredJoin> {
        self.joins[join].as_ref()
    }

    /// When each row of a table became known, which is infinite if it never did. It is empty if they
    /// always were. The part that a row of the target's table plays in another's time is left out.
    pub fn known(&self, table: usize) -> Option<&[f64]> {
        let known = self.known[table].get_or_init(|| match &self.schema.tables[table].time {
            RowTime::Always => Some(Vec::new()),
            &RowTime::Column(at) => {
                let times = self.column(Relation::Value(table, at))?.values.iter();
                Some(times.map(|&it| if it.is_nan() { f64::INFINITY } else { it }).collect())
            }
            RowTime::Parents(joins) => {
                let mut known = vec![f64::NEG_INFINITY; self.keys(table).len()];
                for &join in joins {
                    let above = self.schema.joins[join].parent.table;
                    let times =
                        if above == self.schema.target.table { &[] } else { self.known(above)? };
                    for (known, &parent) in known.iter_mut().zip(&self.join(join)?.parents) {
                        *known = known.max(if parent == NO_ROW {
                            f64::INFINITY
                        } else {
                            time_of(times, parent)
                        });
                    }
                }
                Some(known)
            }
        });
        known.as_deref()
    }
}

/// A row's time among those that [`ColumnStore::known`] gives.
#[inline]
pub fn time_of(known: &[f64], row: u32) -> f64 {
    known.get(row as usize).copied().unwrap_or(f64::NEG_INFINITY)
}
