//! Reusable atoms in place of the keys and the unseen categories of new tables.
//!
//! Atoms are never freed, so a process that kept predicting on new keys would keep growing. A model
//! that only compares names cannot tell them from the stand-ins `'$#0'`, `'$#1'` and so on.

use foldhash::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::facts::integer;
use super::schema::{ColumnKind, Schema};
use super::table::{Column, Table};
use crate::syntax::atom_text;
use crate::term::Term;

const PREFIX: &str = "$#";

/// The constants that a model and its background mention, which must keep their own names.
pub struct Constants {
    /// The atoms.
    pub atoms: HashSet<&'static str>,
    /// Whether there are lists, which may name composite keys or take them apart.
    pub has_lists: bool,
}

/// What each stand-in stands for: one text, or the parts of a composite key.
#[derive(Default, PartialEq, Debug)]
pub struct StandIns(IndexSet<Vec<String>>);

impl StandIns {
    /// Puts stand-ins in tables whose joins have been followed. Each key becomes one more column.
    pub(super) fn put_in(schema: &mut Schema, tables: &mut [Table], kept: &Constants) -> StandIns {
        let mut all = StandIns::default();
        if kept.atoms.iter().any(|atom| atom.starts_with(PREFIX)) {
            return all;
        }
        for (at, table) in tables.iter_mut().enumerate() {
            let (is_keyed, entity) = (schema.is_keyed(at), &mut schema.tables[at]);
            if is_keyed && (entity.key.len() == 1 || !kept.has_lists) {
                let mut keys = Column::default();
                for row in 0..table.rows() {
                    let parts = entity.key.iter().filter_map(|&at| table.columns[at].text(row));
                    keys.push(&all.name(parts.map_into().collect(), kept), &[]);
                }
                entity.key = vec![table.columns.len()];
                table.columns.push(keys);
            }
            for (field, column) in entity.fields.iter().zip(&mut table.columns) {
                if let (ColumnKind::Category(categories), Some(_)) = (&field.kind, field.predicate)
                {
                    let category = categories.namer();
                    let names = column.distinct().map(|text| all.name(vec![category(text)], kept));
                    *column = column.rewritten(&names.collect_vec(), &[]);
                }
            }
        }
        all
    }

    /// The text of a stand-in, unless the name can be used as it is.
    fn name(&mut self, parts: Vec<String>, kept: &Constants) -> String {
        match &parts[..] {
            [only] if integer(only).is_some() || kept.atoms.contains(&**only) => only.clone(),
            _ => format!("{PREFIX}{}", self.0.insert_full(parts).0),
        }
    }

    fn numbered(&self, number: &str) -> Option<&[String]> {
        self.0.get_index(number.parse().ok()?).map(Vec::as_slice)
    }

    /// What a term stands for, if it is a stand-in.
    pub fn original(&self, term: Term<'_>) -> Option<&[String]> {
        self.numbered(term.as_atom()?.as_str().strip_prefix(PREFIX)?)
    }

    /// A text in which terms are written with quotes, with the original of each stand-in.
    pub fn restore(&self, text: &str) -> String {
        let opening = format!("'{PREFIX}");
        let written =
            |part: &String| integer(part).map_or_else(|| atom_text(part), |_| part.clone());
        let restored = |piece: &str| {
            let (number, rest) = piece.split_once('\'')?;
            Some(match self.numbered(number)? {
                [only] => written(only) + rest,
                parts => format!("[{}]{rest}", parts.iter().map(written).join(",")),
            })
        };
        let mut pieces = text.split(&opening);
        let first = pieces.next().unwrap_or_default().to_owned();
        first + &pieces.map(|it| restored(it).unwrap_or_else(|| opening.clone() + it)).join("")
    }
}
