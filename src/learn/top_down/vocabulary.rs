//! The literals that clauses with one head mode are made of.

use indexmap::IndexMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::constants::ModeConstants;
use crate::cover::{Arg, Coverer, Literal, Template};
use crate::task::mode::joined;
use crate::task::{Mode, Place, PlaceRole, Settings};
use crate::term::{Atom, Functor, Value};

/// A mode with more outputs than this gives an old variable to at most one of them.
const FEW_OUTPUTS: usize = 3;

/// A variable, by its number in the clause. The head's come first.
pub type Var = u16;
pub type ClauseVars = SmallVec<[Var; 8]>;

/// For each variable of a stem, its type if it is new.
type NewVarTypes = SmallVec<[Option<Value>; 4]>;
/// The places that old variables fill.
type Slots = SmallVec<[Place; 4]>;

/// What a clause knows of a variable.
#[derive(Clone, Copy)]
pub struct LayeredVar {
    pub kind: Value,
    /// Its layer. An output of the head has none until a literal gives it.
    pub depth: Option<u8>,
}

/// A literal with its constants, whatever its variables.
#[derive(PartialEq, Eq, Hash)]
pub struct LiteralStem {
    pub template: Template,
    /// The constant in each place that has one.
    pub constants: SmallVec<[Option<Value>; 4]>,
}

impl LiteralStem {
    /// The literal with these variables in its other places.
    pub fn literal(&self, vars: impl IntoIterator<Item = Var>) -> Literal {
        let mut vars = vars.into_iter();
        let mut var = || Arg::Var(vars.next().expect("a variable for each place").into());
        let args = self.constants.iter().map(|constant| constant.map_or_else(&mut var, Arg::Const));
        Literal { template: self.template, args: args.collect() }
    }
}

/// A stem with some variables new. The others are its *slots*, which old variables fill.
pub struct LiteralShape {
    pub stem: usize,
    pub news: NewVarTypes,
    pub family: usize,
    /// Its place among the family's shapes.
    pub lane: usize,
}

/// What decides whether a shape can join a clause, and on which variables.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LiteralFamily {
    pub slots: Slots,
    /// The number of new variables.
    pub fresh: usize,
    /// Whether it is `=`, which adds nothing to a clause's length.
    pub is_equality: bool,
    /// Whether it equates two of the head's variables, as a repeat in the head would.
    pub joins_head: bool,
    /// Whether only plain proof can call it.
    pub is_opaque: bool,
}

pub struct Vocabulary<'t> {
    pub settings: &'t Settings,
    /// The variables of the head.
    pub head: Vec<LayeredVar>,
    /// Each stem, with its shapes.
    pub stems: IndexMap<LiteralStem, Vec<usize>>,
    pub shapes: Vec<LiteralShape>,
    /// Each family, with its shapes.
    pub families: IndexMap<LiteralFamily, Vec<usize>>,
}

/// A shape before it has a family: its stem, its new variables and the types of its slots.
type ShapeKey = (usize, NewVarTypes, SmallVec<[Value; 4]>);

impl<'t> Vocabulary<'t> {
    pub fn new(
        settings: &'t Settings,
        head: &Mode,
        body: &[&Mode],
        constants: &[ModeConstants],
        coverer: &mut Coverer,
    ) -> Vocabulary<'t> {
        let variable =
            |place: Place| LayeredVar { kind: kind(place), depth: place.is_given().then_some(0) };
        let mut vocabulary = Vocabulary {
            settings,
            head: variables(head).map(variable).collect(),
            stems: IndexMap::new(),
            shapes: Vec::new(),
            families: IndexMap::new(),
        };
        let mut outlines: IndexMap<ShapeKey, Slots> = IndexMap::new();
        for (mode, constants) in body.iter().zip(constants) {
            let splits = splits(mode);
            for constants in constants {
                let stem = vocabulary.stem(stem_of(mode, constants.iter().copied()));
                for (news, slots) in &splits {
                    let kinds = slots.iter().copied().map(kind).collect();
                    let known =
                        outlines.entry((stem, news.clone(), kinds)).or_insert(slots.clone());
                    // Of two modes for one literal, that with fewer inputs allows all the other does.
                    if slots.iter().zip(&*known).all(|(new, old)| old.is_given() || !new.is_given())
                    {
                        known.clone_from(slots);
                    }
                }
            }
        }
        for ((stem, news, _), slots) in outlines {
            vocabulary.add(stem, news, slots, false, coverer);
        }
        vocabulary.add_head_equalities(coverer);
        vocabulary
    }

    fn stem(&mut self, stem: LiteralStem) -> usize {
        let entry = self.stems.entry(stem);
        let number = entry.index();
        entry.or_default();
        number
    }

    fn add(
        &mut self,
        stem: usize,
        news: NewVarTypes,
        slots: Slots,
        joins_head: bool,
        coverer: &mut Coverer,
    ) {
        let (LiteralStem { template, .. }, of_stem) =
            self.stems.get_index_mut(stem).expect("it was added");
        let entry = self.families.entry(LiteralFamily {
            fresh: news.len() - slots.len(),
            slots,
            is_equality: template.predicate == equality(),
            joins_head,
            is_opaque: coverer.is_opaque(*template),
        });
        let (family, of_family) = (entry.index(), entry.or_default());
        of_stem.push(self.shapes.len());
        of_family.push(self.shapes.len());
        self.shapes.push(LiteralShape { stem, news, family, lane: of_family.len() - 1 });
    }

    fn add_head_equalities(&mut self, coverer: &mut Coverer) {
        let kinds = self.head.iter().map(|variable| variable.kind);
        for kind in
            kinds.filter(|&kind| Some(kind) != Place::Free.kind()).duplicates().collect_vec()
        {
            let (template, constants) = (Template::flat(equality()), smallvec::smallvec![None; 2]);
            let stem = self.stem(LiteralStem { template, constants });
            let slots =
                [PlaceRole::Input, PlaceRole::Output].map(|role| Place::new(role, Some(kind)));
            self.add(stem, smallvec::smallvec![None; 2], slots[..].into(), true, coverer);
        }
    }

    pub fn stem_of(&self, shape: usize) -> &LiteralStem {
        self.stems.get_index(self.shapes[shape].stem).expect("a shape has a stem").0
    }

    pub fn family_of(&self, shape: usize) -> &LiteralFamily {
        self.families.get_index(self.shapes[shape].family).expect("a shape has a family").0
    }
}

fn equality() -> Functor {
    Functor::new(Atom::EQUALS, 2)
}

/// The stem of a mode, given the constant for each `#` place.
pub fn stem_of(mode: &Mode, mut constants: impl Iterator<Item = Value>) -> LiteralStem {
    let constant = |place: &Place| match *place {
        Place::Fixed(value) => Some(value),
        Place::Marked(PlaceRole::Constant, _) => constants.next(),
        _ => None,
    };
    LiteralStem { template: mode.template, constants: mode.places.iter().map(constant).collect() }
}

/// The places of a mode that hold variables.
fn variables(mode: &Mode) -> impl Iterator<Item = Place> {
    mode.places
        .iter()
        .copied()
        .filter(|it| matches!(it.role(), Some(PlaceRole::Input | PlaceRole::Output)))
}

/// The type of such a place.
pub fn kind(place: Place) -> Value {
    place.kind().expect("a mode's variables are typed")
}

/// The ways to give a mode's outputs new or old variables, old ones first.
fn splits(mode: &Mode) -> Vec<(NewVarTypes, Slots)> {
    let most = if mode.marked(PlaceRole::Output).count() <= FEW_OUTPUTS { FEW_OUTPUTS } else { 1 };
    let declared = variables(mode).collect_vec();
    let split = |places: Vec<Place>| -> (NewVarTypes, Slots) {
        let news = places.iter().map(|place| place.kind().filter(|_| !place.is_given()));
        let slots = declared.iter().zip(&places).filter(|(_, place)| place.is_given());
        (news.collect(), slots.map(|(&slot, _)| slot).collect())
    };
    let splits = joined(&declared, most, |it| matches!(it, Place::Marked(PlaceRole::Output, _)));
    splits
        .map(split)
        .sorted_by_cached_key(|(news, _)| news.iter().map(Option::is_some).collect_vec())
        .collect()
}
