//! Sets of integers, as lists of intervals.

use itertools::Itertools;
use smallvec::SmallVec;

use super::bound::{Bound, MINUS_ONE, ONE, ZERO};
use crate::atom;
use crate::engine::Stop;
use crate::term::{Cell, Heap, Term};

/// The integers from `min` to `max`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Interval {
    pub min: Bound,
    pub max: Bound,
}

impl Interval {
    pub const ALL: Interval = Interval::new(Bound::Inf, Bound::Sup);
    pub const BOOLEAN: Interval = Interval::new(ZERO, ONE);
    pub const NEGATIVE: Interval = Interval::at_most(MINUS_ONE);
    pub const POSITIVE: Interval = Interval::at_least(ONE);

    pub const fn new(min: Bound, max: Bound) -> Interval {
        Interval { min, max }
    }

    pub const fn at_least(min: Bound) -> Interval {
        Interval { min, max: Bound::Sup }
    }

    pub const fn at_most(max: Bound) -> Interval {
        Interval { min: Bound::Inf, max }
    }

    pub fn point(value: Bound) -> Interval {
        Interval { min: value.clone(), max: value }
    }

    /// From `-radius` to `radius`.
    pub fn symmetric(radius: Bound) -> Interval {
        Interval { min: -&radius, max: radius }
    }

    pub fn is_empty(&self) -> bool {
        self.min > self.max || self.min == Bound::Sup || self.max == Bound::Inf
    }

    pub fn contains(&self, value: &Bound) -> bool {
        self.min <= *value && *value <= self.max
    }

    pub fn value(&self) -> Option<&Bound> {
        (self.min == self.max).then_some(&self.min)
    }

    pub fn intersection(&self, other: &Interval) -> Interval {
        Interval::new((&self.min).max(&other.min).clone(), (&self.max).min(&other.max).clone())
    }

    pub fn plus(&self, other: &Interval) -> Interval {
        Interval::new(&self.min + &other.min, &self.max + &other.max)
    }

    pub fn scaled(&self, factor: &Bound) -> Interval {
        let (a, b) = (&self.min * factor, &self.max * factor);
        if factor.signum() < 0 { Interval::new(b, a) } else { Interval::new(a, b) }
    }

    /// The greatest absolute value.
    pub fn magnitude(&self) -> Bound {
        self.min.abs().max(self.max.abs())
    }

    /// The range of a function that is monotone in each argument, on two intervals.
    pub fn image(&self, other: &Interval, function: impl Fn(&Bound, &Bound) -> Bound) -> Interval {
        let (a, b) = (self, other);
        let corners = [(&a.min, &b.min), (&a.min, &b.max), (&a.max, &b.min), (&a.max, &b.max)];
        let mut values = corners.map(|(x, y)| function(x, y));
        values.sort_unstable();
        let [min, _, _, max] = values;
        Interval { min, max }
    }

    /// Its negative part and its positive part, where it has them.
    pub fn signed_parts(&self) -> impl Iterator<Item = Interval> {
        let parts = [Interval::NEGATIVE, Interval::POSITIVE].map(|half| self.intersection(&half));
        parts.into_iter().filter(|part| !part.is_empty())
    }
}

/// Intervals in ascending order. None is empty, and no two touch.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Domain(SmallVec<[Interval; 4]>);

impl From<Interval> for Domain {
    fn from(interval: Interval) -> Domain {
        Domain([interval].into_iter().filter(|it| !it.is_empty()).collect())
    }
}

/// The union.
impl FromIterator<Interval> for Domain {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Domain {
        let mut all: SmallVec<[_; 4]> = intervals.into_iter().filter(|it| !it.is_empty()).collect();
        all.sort_unstable_by(|a, b| a.min.cmp(&b.min));
        all.dedup_by(|next, kept| {
            let touches = next.min <= &kept.max + &ONE;
            if touches && next.max > kept.max {
                kept.max = next.max.clone();
            }
            touches
        });
        Domain(all)
    }
}

impl Domain {
    /// From the ends of its intervals, in order.
    pub fn from_ends(ends: impl Iterator<Item = Bound>) -> Domain {
        Domain(ends.tuples().map(|(min, max)| Interval { min, max }).collect())
    }

    pub fn of_values(values: impl IntoIterator<Item = Bound>) -> Domain {
        values.into_iter().map(Interval::point).collect()
    }

    /// Reads a domain such as `1..3 \/ 7 \/ 10..sup`.
    pub fn read(whole: Term<'_>) -> Result<Domain, Stop> {
        let invalid = || Stop::domain_error("clpfd_domain", whole);
        if whole.is_cyclic() {
            return Err(invalid());
        } else if !whole.is_ground() {
            return Err(Stop::instantiation_error());
        }
        let (mut waiting, mut intervals) = (vec![whole], Vec::new());
        while let Some(term) = waiting.pop() {
            if let Some(parts) = term.matching::<2>(atom!("\\/")) {
                waiting.extend(parts);
                continue;
            }
            let ends = term.matching(atom!("..")).unwrap_or([term, term]).map(Bound::read);
            match ends {
                [Some(min), Some(max)] if min != Bound::Sup && max != Bound::Inf => {
                    intervals.push(Interval { min, max })
                }
                _ => return Err(invalid()),
            }
        }
        Ok(intervals.into_iter().collect())
    }

    /// The term that [`Domain::read`] reads.
    pub fn put(&self, heap: &mut Heap) -> Cell {
        let none = [Interval::new(ONE, ZERO)];
        let intervals = if self.is_empty() { &none } else { self.intervals() };
        let put = |it: &Interval| match [it.min.put(heap), it.max.put(heap)] {
            [value, _] if it.min == it.max && intervals.len() > 1 => value,
            ends => heap.compound(atom!(".."), &ends),
        };
        let parts = intervals.iter().map(put).collect_vec();
        parts[1..].iter().fold(parts[0], |left, &right| heap.compound(atom!("\\/"), &[left, right]))
    }

    pub fn intervals(&self) -> &[Interval] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least interval that holds it, unless it is empty.
    pub fn hull(&self) -> Option<Interval> {
        Some(Interval::new(self.0.first()?.min.clone(), self.0.last()?.max.clone()))
    }

    pub fn size(&self) -> Bound {
        self.0.iter().fold(ZERO, |size, it| &(&size + &ONE) + &(&it.max - &it.min))
    }

    pub fn contains(&self, value: &Bound) -> bool {
        self.0.get(self.0.partition_point(|it| it.max < *value)).is_some_and(|it| it.min <= *value)
    }

    /// The values of a finite domain.
    pub fn values(&self) -> impl Iterator<Item = Bound> + Clone {
        self.0.iter().flat_map(|it| {
            let next = |value: &Bound| (*value < it.max).then(|| value + &ONE);
            std::iter::successors(Some(it.min.clone()), next)
        })
    }

    pub fn intersection(&self, other: &Domain) -> Domain {
        let (mut common, mut ours, mut theirs) = (SmallVec::new(), &self.0[..], &other.0[..]);
        while let ([a, our_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) {
            common.extend(Some(a.intersection(b)).filter(|both| both.min <= both.max));
            if a.max < b.max { ours = our_rest } else { theirs = their_rest }
        }
        Domain(common)
    }

    pub fn union(&self, other: &Domain) -> Domain {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    pub fn complement(&self) -> Domain {
        let inner = self.0.iter().flat_map(|it| [&it.min - &ONE, &it.max + &ONE]);
        let mut gaps = Domain::from_ends([Bound::Inf].into_iter().chain(inner).chain([Bound::Sup]));
        gaps.0.retain(|gap| !gap.is_empty());
        gaps
    }

    /// Each value times `sign`, which is 1 or -1, plus `offset`.
    pub fn moved(&self, sign: &Bound, offset: &Bound) -> Domain {
        let offset = Interval::point(offset.clone());
        self.0.iter().map(|it| it.scaled(sign).plus(&offset)).collect()
    }

    /// The absolute values.
    pub fn magnitudes(&self) -> Domain {
        self.with_opposites().intersection(&Interval::at_least(ZERO).into())
    }

    pub fn with_opposites(&self) -> Domain {
        self.union(&self.moved(&MINUS_ONE, &ZERO))
    }
}
