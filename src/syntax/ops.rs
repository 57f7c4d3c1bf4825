//! The operator table.

use std::sync::{Arc, LazyLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::term::Atom;

/// Where an operator stands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fixity {
    /// Before its operand.
    Prefix,
    /// Between its operands.
    Infix,
    /// After its operand.
    Postfix,
}

/// An operator's specifier: `f` is the operator, and a `y` operand may have its priority.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum OpKind {
    Fx,
    Fy,
    Xfx,
    Xfy,
    Yfx,
    Xf,
    Yf,
}

impl OpKind {
    /// The kind that `op/3` knows by this name.
    pub fn named(name: &str) -> Option<OpKind> {
        use OpKind::*;
        [Fx, Fy, Xfx, Xfy, Yfx, Xf, Yf].into_iter().find(|kind| kind.name() == name)
    }

    /// The name that `op/3` uses.
    pub fn name(self) -> &'static str {
        ["fx", "fy", "xfx", "xfy", "yfx", "xf", "yf"][self as usize]
    }

    /// Where such an operator stands.
    pub fn fixity(self) -> Fixity {
        match self {
            OpKind::Fx | OpKind::Fy => Fixity::Prefix,
            OpKind::Xfx | OpKind::Xfy | OpKind::Yfx => Fixity::Infix,
            OpKind::Xf | OpKind::Yf => Fixity::Postfix,
        }
    }
}

/// One definition of an operator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Op {
    /// From 1 to 1200; the lower binds tighter.
    pub priority: u16,
    /// Its position and associativity.
    pub kind: OpKind,
}

impl Op {
    /// The highest priority of an unbracketed left operand.
    pub fn left(self) -> u16 {
        self.priority - u16::from(!matches!(self.kind, OpKind::Yfx | OpKind::Yf))
    }

    /// The highest priority of an unbracketed right operand.
    pub fn right(self) -> u16 {
        self.priority - u16::from(!matches!(self.kind, OpKind::Xfy | OpKind::Fy))
    }
}

/// The operators in force. Clones share the table until one of them changes it.
#[derive(Clone, PartialEq, Eq)]
pub struct Ops(Arc<IndexMap<Atom, [Option<Op>; 3], RandomState>>);

const STANDARD: &[(u16, OpKind, &str)] = &[
    (1200, OpKind::Xfx, ":- --> =>"),
    (1200, OpKind::Fx, ":- ?-"),
    (1150, OpKind::Fx, "discontiguous dynamic initialization meta_predicate module_transparent"),
    (1150, OpKind::Fx, "multifile public table thread_initialization thread_local volatile"),
    (1105, OpKind::Xfy, "|"),
    (1100, OpKind::Xfy, ";"),
    (1050, OpKind::Xfy, "-> *->"),
    (1000, OpKind::Xfy, ","),
    (900, OpKind::Fy, r"\+"),
    (800, OpKind::Xfx, ":="),
    (700, OpKind::Xfx, r"< = =.. =:= =< == =@= =\= > >= @< @=< @> @>= \= \== \=@= as is :< >:<"),
    (600, OpKind::Xfy, ":"),
    (500, OpKind::Yfx, r"+ - /\ \/"),
    (400, OpKind::Yfx, "* / // << >> div mod rdiv rem xor"),
    (200, OpKind::Xfx, "**"),
    (200, OpKind::Xfy, "^"),
    (200, OpKind::Fy, r"+ - \"),
    (1, OpKind::Fx, "$"),
];

impl Default for Ops {
    /// SWI-Prolog's table.
    fn default() -> Ops {
        static OPS: LazyLock<Ops> = LazyLock::new(|| {
            let mut ops = Ops(Arc::default());
            for &(priority, kind, names) in STANDARD {
                names.split(' ').for_each(|name| ops.add(priority, kind, Atom::new(name)));
            }
            ops
        });
        OPS.clone()
    }
}

impl Ops {
    /// Defines an operator, or removes it when `priority` is 0.
    pub fn add(&mut self, priority: u16, kind: OpKind, name: Atom) {
        let definitions = Arc::make_mut(&mut self.0).entry(name).or_default();
        definitions[kind.fixity() as usize] = (priority > 0).then_some(Op { priority, kind });
    }

    /// The definition of `name` in one position.
    #[inline]
    pub fn get(&self, name: Atom, fixity: Fixity) -> Option<Op> {
        self.0.get(&name)?[fixity as usize]
    }

    /// Whether `name` is an operator of any kind.
    pub fn contains(&self, name: Atom) -> bool {
        self.0.get(&name).is_some_and(|definitions| definitions.iter().any(Option::is_some))
    }

    /// Every definition, oldest name first.
    pub fn iter(&self) -> impl Iterator<Item = (Atom, Op)> {
        self.0.iter().flat_map(|(&name, ops)| ops.iter().flatten().map(move |&op| (name, op)))
    }
}
