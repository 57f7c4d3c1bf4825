//! What a background test such as `lteq(X, C)` amounts to on the values of a column.
//!
//! A guard that mentions no constant can see only the kinds of its two arguments and their order.
//! So its answers on a few specimens of each kind say what it does on all values.

use std::sync::LazyLock;

use super::column::number;
use crate::cover::guard::{Guard, Operand};
use crate::syntax::{self, Ops};
use crate::term::{Value, View};

/// A list for each kind but the last. Those of numbers have equals in each other.
const SPECIMENS: &str = r#"[[-1,0,1], [-1.0,0.0,1.0], [-0.0], [a,b], ["a","b"], [f(a),f(b)]]"#;
/// The kind of wide integers and of NaN, which only the machine compares.
const OTHER: u8 = 6;

/// A set of the kinds of value that a guard can tell apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct ValueKinds(u8);

impl ValueKinds {
    pub fn of(values: &[Value]) -> ValueKinds {
        ValueKinds(values.iter().fold(0, |kinds, &value| kinds | 1 << kind(value)))
    }

    fn specimens(self) -> Option<Vec<Value>> {
        static ALL: LazyLock<Vec<Value>> = LazyLock::new(|| {
            let lists = syntax::parse(SPECIMENS, &Ops::default()).expect("specimens are terms");
            let lists = lists.term().as_list().into_iter().flatten();
            lists.flat_map(|list| list.as_list()).flatten().filter_map(Value::of).collect()
        });
        let has = |kind: u8| self.0 >> kind & 1 == 1;
        (!has(OTHER)).then(|| ALL.iter().copied().filter(|&value| has(kind(value))).collect())
    }
}

fn kind(value: Value) -> u8 {
    match (value.term().view(), number(value)) {
        (View::Int(_), Some(_)) => 0,
        (_, Some(zero)) if zero == 0.0 && zero.is_sign_negative() => 2,
        (_, Some(_)) => 1,
        (View::Atom(_), _) => 3,
        (View::String(_), _) => 4,
        (View::Compound(_), _) => 5,
        _ => OTHER,
    }
}

/// How a value must stand to a constant. All but the first hold only between numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Comparison {
    Identical,
    Equal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

impl Comparison {
    /// The comparison that a guard makes of a value and a constant, which is in the given place.
    pub fn of(
        guard: &Guard,
        place: usize,
        values: ValueKinds,
        constants: ValueKinds,
    ) -> Option<Self> {
        use Comparison::*;
        let (values, constants) = (values.specimens()?, constants.specimens()?);
        let agrees = |comparison: &Comparison| {
            let mut pairs = values.iter().flat_map(|&v| constants.iter().map(move |&c| (v, c)));
            pairs.all(|(value, constant)| {
                let places = if place == 0 { [constant, value] } else { [value, constant] };
                guard.test(&places) == Some(comparison.holds(value, constant))
            })
        };
        [Identical, Equal, Below, AtMost, Above, AtLeast].into_iter().find(agrees)
    }

    fn holds(self, value: Value, constant: Value) -> bool {
        match (number(value), number(constant)) {
            _ if self == Comparison::Identical => value == constant,
            (Some(value), Some(constant)) => self.accepts(value, constant),
            _ => false,
        }
    }

    #[inline]
    pub fn accepts(self, value: f64, constant: f64) -> bool {
        match self {
            Comparison::Identical | Comparison::Equal => value == constant,
            Comparison::Below => value < constant,
            Comparison::AtMost => value <= constant,
            Comparison::Above => value > constant,
            Comparison::AtLeast => value >= constant,
        }
    }
}

/// Whether a guard looks at nothing but its places.
pub fn is_relative(guard: &Guard) -> bool {
    let is_place = |operand: &Operand| matches!(operand, Operand::Place(_));
    match guard {
        Guard::Always(_) | Guard::Undecided => true,
        Guard::Is(_, a) => is_place(a),
        Guard::Same(a, b) | Guard::Arithmetic(_, a, b) | Guard::Standard(_, a, b) => {
            is_place(a) && is_place(b)
        }
        Guard::If(parts) => parts.iter().all(is_relative),
    }
}
