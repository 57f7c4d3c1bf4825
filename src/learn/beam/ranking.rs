//! The best candidates of one level by one score, none a variant of another.

use foldhash::HashSet;

use crate::learn::top_down::ScoredClause;

pub struct RankedClause {
    pub score: f32,
    /// How much of the width it takes.
    pub cost: f32,
    /// What the score has lost to better siblings, its own and its ancestors'.
    pub handicap: f32,
    pub candidate: ScoredClause,
}

pub struct BeamRanking {
    /// What the entries may cost in all.
    width: f64,
    /// So many are kept, whatever they cost.
    fewest: usize,
    #[expect(clippy::vec_box, reason = "entries are large, and are sorted often")]
    entries: Vec<Box<RankedClause>>,
    /// How many there were after the last cut.
    kept: usize,
    /// The score that a candidate must beat.
    pub floor: f32,
    /// Whether a cut has left no room.
    pub is_full: bool,
}

impl BeamRanking {
    pub fn new(width: usize, fewest: usize, floor: f32) -> Self {
        Self { width: width as f64, fewest, entries: Vec::new(), kept: 0, floor, is_full: false }
    }

    pub fn offer(&mut self, candidate: &ScoredClause, score: f32, cost: f32, handicap: f32) {
        if score > self.floor {
            let candidate = candidate.clone();
            self.entries.push(Box::new(RankedClause { score, cost, handicap, candidate }));
        }
    }

    /// Cuts once enough has been offered to pay for the sorting.
    pub fn tidy(&mut self) {
        if self.entries.len() > self.kept + self.kept / 4 {
            self.cut();
        }
    }

    /// Drops variants, and the entries that there is no room for.
    pub fn cut(&mut self) {
        self.entries.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (mut seen, mut spent, mut is_full) = (HashSet::default(), 0.0, false);
        self.entries.retain(|entry| {
            let is_kept = !is_full && seen.insert(entry.candidate.key);
            if is_kept {
                spent += f64::from(entry.cost);
                is_full = spent >= self.width && seen.len() >= self.fewest;
            }
            is_kept
        });
        self.kept = self.entries.len();
        if let Some(last) = self.entries.last().filter(|_| is_full) {
            (self.floor, self.is_full) = (last.score, true);
        }
    }

    /// Best first, as of the last cut.
    pub fn entries(&self) -> impl Iterator<Item = &RankedClause> {
        self.entries.iter().map(Box::as_ref)
    }

    pub fn into_entries(self) -> impl Iterator<Item = RankedClause> {
        self.entries.into_iter().map(|entry| *entry)
    }
}
