//! Whether a test gives labels away. `check` asks that of literals, and `import` of columns.
//!
//! A test sorts the examples into *cells*, each given as its number of examples of each class. It
//! decides the labels if the cells are all but pure, and describe the labels in fewer bits than
//! chance would allow among so many tests.

/// A test may be wrong on one example in this many, and on one in the second of the rarest class.
const EXAMPLES_PER_ERROR: usize = 200;
const RAREST_PER_ERROR: usize = 20;
/// The bits that make a chance of one in a hundred.
const SURE: f64 = 6.64;
/// A cell of one class gives that class away if it has one in this many of its examples.
const CLASS_PER_MEMBER: usize = 4;

/// The number of examples of each class.
pub struct ClassTotals(pub Vec<usize>);

impl ClassTotals {
    fn all(&self) -> usize {
        self.0.iter().sum()
    }

    /// The bits that say which class some examples are of, with `count` of them in `class`.
    fn surprise(&self, class: usize, count: usize) -> f64 {
        count as f64 * (self.all() as f64 / self.0[class].max(1) as f64).log2()
    }

    /// Whether what a test tells outweighs its cost and that of listing its few errors.
    fn is_sure(&self, saved_bits: f64, errors: usize) -> bool {
        let all = self.all();
        let minority = all - self.0.iter().max().unwrap_or(&0);
        errors <= (all / EXAMPLES_PER_ERROR).min(minority / RAREST_PER_ERROR)
            && saved_bits - errors as f64 * (all as f64).log2() >= SURE
    }

    /// The two cells of the best threshold on some examples, each given as a number and a class.
    pub fn threshold(&self, mut numbers: Vec<(f64, usize)>) -> Option<Vec<Vec<usize>>> {
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut cells = vec![vec![0; self.0.len()]; 2];
        numbers.iter().for_each(|&(_, class)| cells[1][class] += 1);
        let splits = numbers.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            for &(_, class) in equal {
                (cells[0][class], cells[1][class]) = (cells[0][class] + 1, cells[1][class] - 1);
            }
            cells.clone()
        });
        splits.min_by_key(|cells| self.errors(cells))
    }

    /// The examples that are not of their cell's commonest class. Those in no cell make one more.
    pub fn errors(&self, cells: &[Vec<usize>]) -> usize {
        let rest = self.0.iter().enumerate();
        let rest = rest.map(|(class, all)| all - cells.iter().map(|it| it[class]).sum::<usize>());
        let right = cells.iter().map(|cell| cell.iter().copied().max()).chain([rest.max()]);
        self.all() - right.flatten().sum::<usize>()
    }

    /// The examples that a test gets right, if it decides the labels. `bits` say which test it is.
    pub fn decided_by(&self, cells: &[Vec<usize>], bits: f64) -> Option<usize> {
        let (errors, all) = (self.errors(cells), self.all());
        let labels: f64 = self.0.iter().enumerate().map(|(at, &it)| self.surprise(at, it)).sum();
        let cost = bits + cells.len() as f64 * (self.0.len() as f64).log2();
        // Cells of an example or two are pure whatever the labels.
        let is_coarse = 4 * cells.len() <= all;
        (is_coarse && self.is_sure(labels - cost, errors)).then_some(all - errors)
    }

    /// Whether a cell has examples of one class only, and many of them, though perhaps not all.
    pub fn is_confined(&self, cell: &[usize], bits: f64) -> bool {
        let (size, cost) = (cell.iter().sum::<usize>(), bits + (self.0.len() as f64).log2());
        cell.iter().enumerate().any(|(class, &count)| {
            CLASS_PER_MEMBER * count >= self.0[class]
                && self.is_sure(self.surprise(class, count) - cost, size - count)
        })
    }
}
