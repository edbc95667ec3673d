//! Which benchmark of the base belongs with which of the head.

use std::collections::{HashMap, VecDeque};

use crate::timeline::{Identity, Mode};

/// The part of an identity that must be equal.
type Key = fn(&Identity) -> Identity;

/// By the whole identity first, then by less and less of it. JMH's table shortens packages and has no thread count, and
/// its CSV writes an empty parameter like a missing one. A changed mode is paired so that it can be reported.
const KEYS: [Key; 4] = [
    Identity::clone,
    |id| Identity { threads: 0, ..id.clone() },
    Identity::core,
    |id| Identity { threads: 0, mode: Mode::default(), ..id.clone() },
];

/// Whether two identities with the same key can be one benchmark.
fn is_namesake(one: &Identity, other: &Identity) -> bool {
    let is_shortened = |own: &Identity, whole| own.threads == 0 && own.may_stand_for(whole);
    one.name == other.name || is_shortened(one, other) || is_shortened(other, one)
}

/// Pairs places in the two lists.
pub fn pair(base: &[&Identity], head: &[&Identity]) -> Vec<(Option<usize>, Option<usize>)> {
    let mut partners = vec![None; head.len()];
    let mut is_taken = vec![false; base.len()];
    for key in KEYS {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (place, id) in base.iter().enumerate().filter(|&(place, _)| !is_taken[place]) {
            free.entry(key(id)).or_default().push_back(place);
        }
        for (partner, id) in partners.iter_mut().zip(head).filter(|(partner, _)| partner.is_none()) {
            let Some(places) = free.get_mut(&key(id)) else { continue };
            *partner = places.iter().position(|&it| is_namesake(base[it], id)).and_then(|at| places.remove(at));
            partner.iter().for_each(|&place| is_taken[place] = true);
        }
    }
    let removed = (0..base.len()).filter(|&place| !is_taken[place]).map(|place| (Some(place), None));
    partners.into_iter().zip((0..).map(Some)).chain(removed).collect()
}
