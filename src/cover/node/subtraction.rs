//! A node's profiles, as its larger child inherits them.
//!
//! The child takes away the examples that went the other way. If its test has narrowed the
//! bindings of a few that stayed, it counts those again. So a split that peels a few examples off
//! costs only those few.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::joins::{JoinCache, ProfileKey};
use super::profile::ValueProfile;
use super::{ExampleStats, NodeBindings, NodeJoiner};
use crate::cover::ProofResult;

/// A column that only plain proof can decide has `None`.
pub type Profiles = HashMap<ProfileKey, Option<Arc<ValueProfile>>>;

/// How a child differs from its parent.
pub struct ChildDifference {
    /// The examples that it lacks, under the parent's query.
    departed: NodeBindings,
    /// The variables whose bindings its test may have narrowed.
    narrowed: HashSet<u32>,
    /// The examples where it did, under the parent's query and the child's, if they are few.
    changed: Option<[NodeBindings; 2]>,
}

impl ChildDifference {
    /// The difference of a child, whose query is its parent's and perhaps more.
    pub fn new(parent: &NodeBindings, child: &NodeBindings) -> Arc<ChildDifference> {
        let test = &child.query()[parent.query().len()..];
        let narrowed = parent.linked(test.iter().flat_map(|literal| literal.vars()));
        let forests =
            parent.forest().ok().zip(child.forest().ok()).filter(|_| !narrowed.is_empty());
        let changed = forests.and_then(|(before, after)| before.changed(after, &narrowed));
        let changed = changed.filter(|changed| 4 * changed.len() < child.examples().len());
        let changed = changed.map(|changed| [parent, child].map(|it| it.select(changed.clone())));
        Arc::new(ChildDifference { departed: parent.without(child), narrowed, changed })
    }
}

/// The parent's profiles that a child has not yet asked for.
pub struct ParentProfiles {
    profiles: Profiles,
    difference: Arc<ChildDifference>,
    /// Those on the departed examples, and on the changed ones before and after.
    joins: [JoinCache; 3],
}

impl ParentProfiles {
    pub fn new(profiles: Profiles, difference: Arc<ChildDifference>) -> Self {
        Self { profiles, difference, joins: Default::default() }
    }

    /// The child's profile, if it follows from the parent's.
    pub fn inherit(
        &mut self,
        key: &ProfileKey,
        amounts: &ExampleStats,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Option<Arc<ValueProfile>>> {
        let ChildDifference { departed, narrowed, changed } = &*self.difference;
        let is_narrowed = !narrowed.is_empty() && key.vars().any(|var| narrowed.contains(&var));
        let whole = self.profiles.remove(key).flatten();
        let Some(mut whole) = whole.filter(|_| !is_narrowed || changed.is_some()) else {
            return Ok(None);
        };
        let changed =
            changed.iter().flatten().filter(|it| is_narrowed && !it.examples().is_empty());
        let steps = [ValueProfile::subtract, ValueProfile::subtract, ValueProfile::add];
        for ((part, joins), step) in
            [departed].into_iter().chain(changed).zip(&mut self.joins).zip(steps)
        {
            let Some(part) = joins.profile(part, key, amounts, reader)? else { return Ok(None) };
            step(Arc::make_mut(&mut whole), &part, amounts.width);
        }
        Ok(Some(whole))
    }
}
