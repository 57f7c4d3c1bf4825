//! Counts the models of all the refinements of a body, in one pass over its own.
//!
//! Each example gives a line of counts: the lanes for no variable, those for each variable, and
//! those for each pair. The lines are then tallied together.

use multiversion::multiversion;

use super::models::{MOST_VARIABLES, ModelBuffers, PackedModel, VariableOrder};
use super::{AdjacencyGrid, CHUNK, MOST_OBJECTS};
use crate::learn::top_down::counts::WIDE;
use crate::learn::top_down::tally::{ClassSizes, add, summarise};
use crate::learn::top_down::vocabulary::{Var, Vocabulary};
use crate::learn::top_down::{ActiveExamples, ClauseDraft, ClauseStats, ExtraStats};

/// The most counts in all the lines for one draft.
const MOST_COUNTS: usize = 1 << 24;
/// The lowest bit of each byte.
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The models that give a variable each object. It is all zeros between lines.
type ObjectCounts = [i32; MOST_OBJECTS];

/// The bit for one of 64 lanes. Eight shifts spread such a word into bytes in the lanes' order.
pub fn bit_of(lane: usize) -> u64 {
    1 << (lane % 8 * 8 + lane / 8)
}

/// One thread's tallies of the refinements of one draft.
pub struct GridCounter<'g> {
    grid: &'g AdjacencyGrid,
    lists: ModelBuffers,
    line: Vec<f32>,
    weights: [ObjectCounts; MOST_VARIABLES],
    /// Each block of lanes of every line.
    blocks: Vec<[f32; WIDE]>,
    variables: usize,
    tallies: Vec<ClauseStats>,
    /// The draft's own examples and models.
    pub own: ClauseStats,
}

impl<'g> GridCounter<'g> {
    pub fn new(grid: &'g AdjacencyGrid) -> Self {
        let (lists, line, blocks, tallies, own) = Default::default();
        Self {
            grid,
            lists,
            line,
            weights: [[0; MOST_OBJECTS]; MOST_VARIABLES],
            blocks,
            variables: 0,
            tallies,
            own,
        }
    }

    /// Tallies the refinements of a draft. `None` if they are better counted in another way.
    pub fn count(
        &mut self,
        vocabulary: &Vocabulary<'_>,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
        measure: ExtraStats,
    ) -> Option<&mut Self> {
        let plan =
            VariableOrder::new(vocabulary, draft).filter(|_| measure != ExtraStats::Extended)?;
        count(self, &plan, scope, measure)?;
        Some(self)
    }

    /// The lanes that were tallied.
    pub fn lanes(&self) -> usize {
        self.tallies.len()
    }

    /// The tallies of a family on these slots.
    pub fn of(&self, vocabulary: &Vocabulary<'_>, family: usize, slots: &[Var]) -> &[ClauseStats] {
        let (lanes, named) = (self.grid.lanes[family], vocabulary.head.len());
        let mut objects = slots.iter().filter_map(|&var| usize::from(var).checked_sub(named));
        let first = match (objects.next(), objects.next()) {
            (None, _) => lanes[0],
            (Some(a), Some(b)) if a < b => self.pair_start(a, b) + lanes[2],
            (Some(a), Some(b)) if a > b => self.pair_start(b, a) + self.grid.widths[2] + lanes[2],
            (Some(a), _) => self.start(a) + lanes[1],
        };
        &self.tallies[first..][..vocabulary.families[family].len()]
    }

    /// Where the lanes of a variable begin.
    #[inline]
    fn start(&self, var: usize) -> usize {
        self.grid.widths[0] + var * self.grid.widths[1]
    }

    /// Where those of two begin, the lesser first.
    #[inline]
    fn pair_start(&self, a: usize, b: usize) -> usize {
        self.start(self.variables) + (b * b.saturating_sub(1) / 2 + a) * 2 * self.grid.widths[2]
    }
}

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512vl+avx512dq+popcnt+bmi1+bmi2",
    "x86_64+avx2+popcnt+bmi1+bmi2"
))]
fn count(
    counter: &mut GridCounter<'_>,
    plan: &VariableOrder,
    scope: &ActiveExamples,
    measure: ExtraStats,
) -> Option<()> {
    counter.variables = plan.variables();
    let (grid, examples) = (counter.grid, scope.listed.as_deref()?);
    let blocks = counter.pair_start(0, counter.variables).div_ceil(WIDE);
    if blocks * WIDE * examples.len() > MOST_COUNTS {
        return None;
    }
    // Lanes are written in whole vectors, and the next write puts right what spills over.
    counter.line.resize(blocks * WIDE + 64, 0.0);
    counter.blocks.resize(counter.blocks.len().max(blocks * examples.len()), [0.0; WIDE]);
    let (mut covered, mut totals) = ([0; 2], [0.0; 2]);
    for (at, &example) in examples.iter().enumerate() {
        let (class, example) = (usize::from(at >= scope.totals[0]), example as usize);
        let models = plan.models(grid, example, &mut counter.lists)?;
        if !models.is_empty() {
            let weights = &mut counter.weights[..counter.variables];
            write_line(grid, example, models, &mut counter.line, weights);
            for (block, counts) in counter.line.as_chunks().0[..blocks].iter().enumerate() {
                counter.blocks[block * examples.len() + covered[0] + covered[1]] = *counts;
            }
            covered[class] += 1;
            totals[class] += models.len() as f32;
        }
    }
    let ([positives, negatives], tallies) = (covered, &mut counter.tallies);
    counter.own = ClauseStats::of_models(covered, totals);
    tallies.clear();
    for block in 0..blocks {
        let models = &counter.blocks[block * examples.len()..][..positives + negatives];
        let classes = ClassSizes { positives, totals: scope.totals };
        tallies.extend(summarise(models, [0.0; WIDE], classes, measure));
    }
    Some(())
}

#[inline(always)]
fn write_line(
    grid: &AdjacencyGrid,
    example: usize,
    models: &[PackedModel],
    line: &mut [f32],
    weights: &mut [ObjectCounts],
) {
    let ([none, one, two], objects) = (grid.widths, &grid.objects[example]);
    for (count, &total) in line.iter_mut().zip(&grid.totals[example * none..][..none]) {
        *count = models.len() as f32 * f32::from(total);
    }
    let (chunks, squares, mut at) = (grid.chunks(), grid.square_count(), none);
    let degrees = &grid.degrees[objects.start * chunks..objects.end * chunks];
    let variables = weights.len();
    for model in models {
        for (weights, &object) in weights.iter_mut().zip(model) {
            weights[usize::from(object) % MOST_OBJECTS] += 1;
        }
    }
    for weights in weights {
        let weights = &mut weights[..objects.len()];
        for chunk in 0..chunks {
            let mut sum = [0.0; CHUNK];
            for (object, &weight) in weights.iter().enumerate() {
                let degrees = &degrees[object * chunks + chunk];
                add(&mut sum, degrees, |degree| weight as f32 * f32::from(degree));
            }
            line[at + chunk * CHUNK..][..CHUNK].copy_from_slice(&sum);
        }
        weights.fill(0);
        at += one;
    }
    for b in 1..variables.min(MOST_VARIABLES) {
        for a in 0..b {
            for (number, square) in grid.squares[example * squares..][..squares].iter().enumerate()
            {
                let word = |model: &PackedModel| {
                    square[usize::from(model[a]) * objects.len() + usize::from(model[b])]
                };
                line[at + 64 * number..][..64].copy_from_slice(&count_bits(models, word));
            }
            at += 2 * two;
        }
    }
}

/// How many models have each lane in their words.
#[inline(always)]
fn count_bits(models: &[PackedModel], word: impl Fn(&PackedModel) -> u64) -> [f32; 64] {
    let mut counts = [0.0; 64];
    for models in models.chunks(u8::MAX.into()) {
        let mut bytes = [0u64; 8];
        for model in models {
            let word = word(model);
            for (shift, bytes) in bytes.iter_mut().enumerate() {
                *bytes += word >> shift & ONES;
            }
        }
        add(&mut counts, &bytemuck::cast::<_, [u8; 64]>(bytes.map(u64::to_le)), f32::from);
    }
    counts
}
