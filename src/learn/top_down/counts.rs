//! How many answers each shape of a family has: a lane for each shape, and a row for each input.

/// Lanes are summed in blocks of one of these widths.
pub const NARROW: usize = 8;
pub const WIDE: usize = u32::BITS as usize;

/// Sums over rows wait mostly for memory, so rows are as small as they can be.
pub struct AnswerCounts {
    pub shapes: usize,
    /// The blocks in a row.
    pub blocks: usize,
    /// For each block of each row, the lanes that have an answer.
    pub masks: Vec<u32>,
    /// Each lane's answers, held at the most that fit. Shapes with no new variable need none.
    pub numbers: Option<Vec<u16>>,
}

impl AnswerCounts {
    pub fn new(shapes: usize, has_new_variables: bool) -> AnswerCounts {
        let numbers = has_new_variables.then(Vec::new);
        AnswerCounts { shapes, blocks: shapes.div_ceil(WIDE), masks: Vec::new(), numbers }
    }

    /// The lanes in a block.
    pub fn width(&self) -> usize {
        if self.shapes <= NARROW { NARROW } else { WIDE }
    }

    /// Appends a row, given the answers in each lane. Gives the bytes that it takes.
    pub fn push(&mut self, mut answers: impl FnMut(usize) -> usize) -> usize {
        let (first, lanes) = (self.masks.len(), self.blocks * self.width());
        self.masks.resize(first + self.blocks, 0);
        for lane in 0..lanes {
            let count = if lane < self.shapes { answers(lane) } else { 0 };
            self.masks[first + lane / WIDE] |= u32::from(count > 0) << (lane % WIDE);
            self.numbers.iter_mut().for_each(|all| all.push(count.min(u16::MAX.into()) as u16));
        }
        size_of::<u32>() * self.blocks
            + self.numbers.as_ref().map_or(0, |_| size_of::<u16>() * lanes)
    }

    /// Whether a lane has an answer in a row.
    #[inline]
    pub fn holds(&self, row: u32, lane: usize) -> bool {
        self.masks[row as usize * self.blocks + lane / WIDE] >> (lane % WIDE) & 1 == 1
    }
}
