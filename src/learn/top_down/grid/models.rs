//! Lists the models of a body in one example of a grid, a variable at a time.

use smallvec::SmallVec;

use super::{AdjacencyGrid, MOST_OBJECTS};
use crate::learn::top_down::ClauseDraft;
use crate::learn::top_down::vocabulary::Vocabulary;

/// A model has a byte for each of the body's variables.
pub type PackedModel = [u8; MOST_VARIABLES];
pub const MOST_VARIABLES: usize = 8;
/// With more models than this in an example, it is better to keep independent parts apart.
const MOST_MODELS: usize = 1 << 13;
/// So many values are written whether a variable has them or not, which saves most branches.
const AT_ONCE: usize = 4;

/// How one variable gets its values.
struct VariableStep {
    var: usize,
    /// The `partners` in which a value must be its own.
    loops: SmallVec<[usize; 4]>,
    /// Earlier variables, each with the `partners` that join it to this one.
    links: SmallVec<[(usize, SmallVec<[usize; 8]>); 4]>,
}

/// The variables of a body, the most constrained first.
pub struct VariableOrder(Vec<VariableStep>);

/// Room to list models in.
pub struct ModelBuffers {
    models: [Vec<u64>; 2],
    allowed: [[u64; MOST_OBJECTS]; MOST_VARIABLES],
}

impl Default for ModelBuffers {
    fn default() -> ModelBuffers {
        let models = [(); 2].map(|()| vec![0; MOST_MODELS + MOST_OBJECTS + AT_ONCE]);
        ModelBuffers { models, allowed: [[0; MOST_OBJECTS]; MOST_VARIABLES] }
    }
}

impl VariableOrder {
    /// `None` if the body has too many variables.
    pub fn new(vocabulary: &Vocabulary<'_>, draft: &ClauseDraft) -> Option<VariableOrder> {
        let (named, count) = (vocabulary.head.len(), draft.body_variables(vocabulary));
        let mut between: [[SmallVec<[usize; 8]>; MOST_VARIABLES]; MOST_VARIABLES] =
            (count <= MOST_VARIABLES).then(Default::default)?;
        for goal in &draft.goals {
            let mut objects =
                goal.vars.iter().filter_map(|&var| usize::from(var).checked_sub(named));
            let (stem, a) = (vocabulary.shapes[goal.shape].stem, objects.next()?);
            let b = objects.next().unwrap_or(a);
            between[a][b].push(2 * stem);
            between[b][a].extend((a != b).then_some(2 * stem + 1));
        }
        let (mut steps, mut left) = (Vec::<VariableStep>::new(), Vec::from_iter(0..count));
        let merit = |steps: &[VariableStep], var: usize| {
            let earlier: usize = steps.iter().map(|step| between[step.var][var].len()).sum();
            (earlier, between[var].iter().map(SmallVec::len).max())
        };
        while let Some(at) = (0..left.len()).max_by_key(|&at| merit(&steps, left[at])) {
            let var = left.remove(at);
            let links = steps.iter().map(|step| (step.var, between[step.var][var].clone()));
            let links = links.filter(|(_, partners)| !partners.is_empty()).collect();
            steps.push(VariableStep { var, loops: between[var][var][..].into(), links });
        }
        Some(VariableOrder(steps))
    }

    pub fn variables(&self) -> usize {
        self.0.len()
    }

    /// `None` if they are too many.
    #[inline(always)]
    pub fn models<'l>(
        &self,
        grid: &AdjacencyGrid,
        example: usize,
        ModelBuffers { models: [from, to], allowed }: &'l mut ModelBuffers,
    ) -> Option<&'l [PackedModel]> {
        let (objects, mut from, mut to) = (&grid.objects[example], &mut from[..], &mut to[..]);
        let partners = |number: usize| &grid.partners[number][objects.clone()];
        let mut count = 1;
        from[0] = 0;
        for VariableStep { var, loops, links } in &self.0 {
            let mut domain = u64::MAX.unbounded_shr((MOST_OBJECTS - objects.len()) as u32);
            for &number in loops {
                let rows = partners(number).iter().enumerate();
                domain &= rows.fold(0, |own, (object, row)| own | row & 1 << object);
            }
            for ((_, numbers), allowed) in links.iter().zip(&mut *allowed) {
                allowed[..objects.len()].copy_from_slice(partners(numbers[0]));
                for &number in &numbers[1..] {
                    allowed.iter_mut().zip(partners(number)).for_each(|(all, row)| *all &= row);
                }
            }
            let (mut len, shift) = (0, 8 * var);
            for &model in &from[..count] {
                let mut values = domain;
                for ((earlier, _), allowed) in links.iter().zip(&*allowed) {
                    values &= allowed[(model >> (8 * earlier)) as usize % MOST_OBJECTS];
                }
                let mut at = len;
                len += values.count_ones() as usize;
                loop {
                    for longer in &mut to[at..at + AT_ONCE] {
                        *longer = model | u64::from(values.trailing_zeros()) << shift;
                        values &= values.wrapping_sub(1);
                    }
                    at += AT_ONCE;
                    if values == 0 {
                        break;
                    }
                }
                if len > MOST_MODELS {
                    return None;
                }
            }
            (count, from, to) = (len, to, from);
        }
        from[..count].iter_mut().for_each(|model| *model = model.to_le());
        Some(bytemuck::cast_slice(&from[..count]))
    }
}
