//! The groups that shared variables tie literals into.

use smallvec::SmallVec;

/// Groups the items that unbound variables connect, and keeps their order.
#[inline]
pub fn connected<T: Copy, V: Iterator<Item = u32>>(
    items: &[T],
    vars: impl Fn(T) -> V,
    bound: &[u32],
) -> SmallVec<[SmallVec<[T; 4]>; 4]> {
    let linked =
        |a: T, b: T| vars(a).any(|var| vars(b).any(|other| other == var) && !bound.contains(&var));
    // Each item is labelled with the first item of its group.
    let mut labels: SmallVec<[usize; 8]> = (0..items.len()).collect();
    for later in 1..items.len() {
        for earlier in 0..later {
            let (low, high) =
                (labels[earlier].min(labels[later]), labels[earlier].max(labels[later]));
            if low != high && linked(items[later], items[earlier]) {
                labels.iter_mut().filter(|label| **label == high).for_each(|label| *label = low);
            }
        }
    }
    let group = |first: usize| {
        items.iter().zip(&labels).filter(move |pair| *pair.1 == first).map(|pair| *pair.0)
    };
    (0..items.len()).filter(|&at| labels[at] == at).map(|first| group(first).collect()).collect()
}
