//! Collecting solutions (ISO 8.10).

use foldhash::{HashMap, HashSet};

use super::args;
use super::sorting::{SortOrder, sort_keyed};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop, grow, strip_module};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Var};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/solutions.pl"));
    table.pure("$open_bag", 3, open_bag);
    table.pure("$add_to_bag", 2, add_to_bag);
    table.pure("$close_bag", 3, close_bag);
    table.pure("$free_variables", 3, free_variables);
    table.pure("$group_variants", 2, group_variants);
}

/// The capacity that a closed bag keeps, to be used again.
const KEPT_CELLS: usize = 1 << 16;

/// The solutions of one `findall/3` so far, as a list that is open at its end.
#[derive(Default)]
struct SolutionBag {
    heap: Heap,
    /// Where the tail of the last list cell is.
    end: usize,
    /// The choice points that were there when the bag was opened.
    height: usize,
    /// How many bags were opened before it, which identifies it.
    serial: usize,
}

/// The open bags, oldest first, and then some whose memory is waiting to be used again.
#[derive(Default)]
struct BagStack {
    bags: Vec<SolutionBag>,
    open: usize,
    opened: usize,
}

/// A forked machine starts outside any `findall/3`.
impl Clone for BagStack {
    fn clone(&self) -> BagStack {
        BagStack::default()
    }
}

impl BagStack {
    /// Closes the newest bags while they are `stale`. An exception leaves such bags behind.
    #[inline]
    fn close_while(&mut self, stale: impl Fn(&SolutionBag) -> bool) {
        while let Some(bag) = self.bags[..self.open].last_mut().filter(|bag| stale(bag)) {
            bag.heap.truncate(0);
            bag.heap.cells.shrink_to(KEPT_CELLS);
            self.open -= 1;
        }
    }

    #[inline]
    fn get(&mut self, serial: Term<'_>) -> Result<&mut SolutionBag, Stop> {
        let serial = args::natural(serial)?;
        self.close_while(|bag| bag.serial > serial);
        let newest = self.bags[..self.open].last_mut().filter(|bag| bag.serial == serial);
        // Only a suspended call of a tabled predicate can come back to a bag that has been closed.
        let findall = || Functor::new(atom!("findall"), 3);
        newest.ok_or_else(|| Stop::procedure_error("call", "incomplete_table", findall()))
    }
}

/// `'$open_bag'(-Bag, ?List, ?Tail)`
fn open_bag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    if m.term(args[2]).cell() == Cell::NIL {
        args::partial_list(m.term(args[1]))?;
    }
    let height = m.height();
    let bags: &mut BagStack = m.state();
    bags.close_while(|bag| bag.height >= height);
    bags.bags.resize_with(bags.bags.len().max(bags.open + 1), SolutionBag::default);
    let (serial, bag) = (bags.opened, &mut bags.bags[bags.open]);
    bag.heap.var();
    (bag.end, bag.height, bag.serial) = (0, height, serial);
    (bags.open, bags.opened) = (bags.open + 1, serial + 1);
    Ok(m.unify(args[0], Cell::word(serial)))
}

/// `'$add_to_bag'(+Bag, +Solution)` fails, to get the next solution.
fn add_to_bag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let has_attributes = m.has_attributes(args[1]);
    let (bags, heap) = m.state_and_heap::<BagStack>();
    let bag = bags.get(heap.term(args[0]))?;
    let solution = match has_attributes {
        true => bag.heap.copy_attributed(heap.term(args[1])),
        false => bag.heap.copy(heap.term(args[1])),
    };
    let pair = bag.heap.compound(Atom::DOT, &[solution, Cell::NIL]);
    bag.heap.cells[std::mem::replace(&mut bag.end, pair.payload() + 1)] = pair;
    let size = bag.heap.len();
    if size > KEPT_CELLS && bag.heap.cells.capacity() - size < KEPT_CELLS {
        grow(&mut bag.heap.cells, KEPT_CELLS);
    }
    m.make_room(size).map(|()| false)
}

/// `'$close_bag'(+Bag, -List, ?Tail)`
fn close_bag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (bags, heap) = m.state_and_heap::<BagStack>();
    let bag = bags.get(heap.term(args[0]))?;
    let (start, serial) = (heap.len(), bag.serial);
    heap.append(&bag.heap.cells, Cell::NIL);
    heap.cells[start + bag.end] = args[2];
    let list = heap.cells[start];
    bags.close_while(|bag| bag.serial == serial);
    m.note_result(m.heap().len() - start);
    Ok(m.unify(args[1], list))
}

/// `'$free_variables'(+Template^Goal0, -Goal, -Witness)`: ISO 7.1.1.4. With none, it is `[]`.
fn free_variables(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (mut bound, mut goal) = (Vec::new(), m.term(args[0]));
    if goal.is_cyclic() {
        return Err(Stop::representation_error("acyclic_term"));
    }
    while let Some([variables, inner]) = goal.matching(Atom::CARET) {
        bound.push(variables);
        goal = strip_module(inner);
    }
    let bound = bound.iter().flat_map(|term| term.subterms()).filter_map(Term::as_var);
    let mut seen: HashSet<Var> = bound.collect();
    let free = goal.subterms().filter_map(Term::as_var).filter(|&var| seen.insert(var));
    let (goal, free) = (goal.cell(), Vec::from_iter(free.map(|var| var.cell())));
    let witness = if let [only] = free[..] { only } else { m.heap_mut().list(&free) };
    Ok(m.unify(args[1], goal) && m.unify(args[2], witness))
}

/// `'$group_variants'(+Pairs, -Groups)`: a `Witness-Values` for each witness, in standard order.
fn group_variants(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let pairs = args::list(m.term(args[0]))?.into_iter();
    let pairs = pairs.filter_map(|pair| pair.matching(Atom::MINUS));
    let mut pairs = pairs.map(|[witness, value]| (witness.cell(), value.cell())).collect();
    sort_keyed(m.heap(), &mut pairs, SortOrder::default());
    let mut groups: Vec<(Cell, Vec<Cell>)> = Vec::new();
    let mut open: HashMap<Stored, usize> = HashMap::default();
    for (witness, value) in pairs {
        let term = m.term(witness);
        let group = match groups.last() {
            Some(last) if m.term(last.0) == term => groups.len() - 1,
            _ if term.is_ground() => groups.len(),
            _ => *open.entry(Stored::new(term)).or_insert(groups.len()),
        };
        match groups.get_mut(group) {
            Some((first, values)) if m.unify(*first, witness) => values.push(value),
            _ => groups.push((witness, vec![value])),
        }
    }
    let heap = m.heap_mut();
    let as_pair = |(witness, values): (Cell, Vec<Cell>)| {
        let values = heap.list(&values);
        heap.compound(Atom::MINUS, &[witness, values])
    };
    let groups: Vec<Cell> = groups.into_iter().map(as_pair).collect();
    Ok(m.unify_with(args[1], |heap| heap.list(&groups)))
}
