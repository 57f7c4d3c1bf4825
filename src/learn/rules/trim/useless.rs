//! `check_useless`: the literals that lead to an output of the head, and how soon.

use super::BottomLiteral;

/// Sets the distance of each literal that has one, and marks those literals.
pub fn measure(entries: &mut [BottomLiteral], vars: usize) -> Vec<bool> {
    let (mut sources, mut is_taken) = (vec![Vec::new(); vars], vec![false; vars]);
    for (at, entry) in entries.iter().enumerate() {
        entry.roles.outputs.iter().for_each(|&var| sources[var as usize].push(at));
        entry.roles.inputs.iter().for_each(|&var| is_taken[var as usize] |= at > 0);
    }
    let mut distances: Vec<Option<usize>> = vec![None; entries.len()];
    let mut wanted = entries[0].roles.inputs.to_vec();
    // For each variable, the least distance of a literal of the chains that outputs it.
    let mut nearest: Vec<Option<usize>> = vec![None; vars];
    for distance in 0..entries.len() {
        let found: Vec<usize> =
            wanted.drain(..).flat_map(|var| std::mem::take(&mut sources[var as usize])).collect();
        for at in found {
            if *distances[at].get_or_insert(distance) == distance {
                let roles = &entries[at].roles;
                wanted.extend(roles.inputs.iter().filter(|_| at > 0));
                roles
                    .outputs
                    .iter()
                    .for_each(|&var| _ = nearest[var as usize].get_or_insert(distance));
            }
        }
    }
    let (given, of_head) = (entries[0].roles.outputs.clone(), distances[0]);
    for (entry, distance) in entries.iter_mut().zip(&mut distances) {
        // A literal that nothing depends on is kept if it tests what the chains bind.
        let is_test = entry.roles.outputs.iter().all(|&var| !is_taken[var as usize]);
        if distance.is_none() && is_test {
            let inputs = || entry.roles.inputs.iter().map(|&var| (var, nearest[var as usize]));
            let mut inner = inputs().filter(|(var, _)| !given.contains(var)).map(|(_, at)| at);
            let first = inputs().filter_map(|(_, at)| at).min();
            let first = if entry.roles.inputs.is_empty() { of_head } else { first };
            *distance =
                first.and_then(|first| inner.try_fold(first, |most, at| Some(most.max(at?))));
        }
        entry.distance = distance.unwrap_or(0);
    }
    distances.iter().map(Option::is_some).collect()
}
