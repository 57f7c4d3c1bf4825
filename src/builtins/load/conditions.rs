//! Conditional compilation: `if`, `elif`, `else` and `endif`.

use crate::syntax::Location;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BranchState {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    /// An earlier branch was taken, or the whole conditional is skipped.
    Over,
}

/// The conditionals that are open in one file, innermost last.
#[derive(Default)]
pub(super) struct ConditionalStack(Vec<(BranchState, Location)>);

impl ConditionalStack {
    pub fn skipping(&self) -> bool {
        self.0.last().is_some_and(|open| open.0 != BranchState::Taken)
    }

    /// Opens a conditional, before its first branch.
    pub fn open(&mut self, location: Location) {
        let state = if self.skipping() { BranchState::Over } else { BranchState::Waiting };
        self.0.push((state, location));
    }

    /// Starts a branch, and says whether its condition matters. `None` if nothing is open.
    pub fn next_branch(&mut self) -> Option<bool> {
        let (branch, _) = self.0.last_mut()?;
        if *branch == BranchState::Taken {
            *branch = BranchState::Over;
        }
        Some(*branch == BranchState::Waiting)
    }

    pub fn take_branch(&mut self) {
        if let Some((branch, _)) = self.0.last_mut() {
            *branch = BranchState::Taken;
        }
    }

    /// Closes the innermost conditional, and gives where it was opened.
    pub fn close(&mut self) -> Option<Location> {
        self.0.pop().map(|open| open.1)
    }
}
