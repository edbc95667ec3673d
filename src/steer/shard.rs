//! Divides a suite among shards, each of which works its share out alone.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::timeline::{Identity, Shard};

/// Some builds declare their benchmarks one at a time, so the division cannot wait for the whole list.
/// Benchmarks with a known time are divided in advance, and the others dealt out as they are declared.
#[derive(Debug)]
pub struct Sharder {
    own: u32,
    assigned: HashMap<Identity, u32>,
    /// Each shard's milliseconds so far, the least on top.
    loads: BinaryHeap<Reverse<(u64, u32)>>,
    /// What a benchmark of unknown time is taken to cost.
    usual: u64,
}

impl Sharder {
    pub fn new(shard: Shard, timed: impl IntoIterator<Item = (Identity, f64)>) -> Self {
        let mut timed: Vec<_> = timed.into_iter().map(|(id, seconds)| (Reverse((seconds * 1e3) as u64), id)).collect();
        timed.sort();
        let usual = timed.get(timed.len() / 2).map_or(1, |(time, _)| time.0.max(1));
        let loads = (1..=shard.count).map(|index| Reverse((0, index))).collect();
        let mut sharder = Self { own: shard.index, assigned: HashMap::new(), loads, usual };
        // Graham's rule: the longest first, each to the shard that has least.
        for (time, id) in timed {
            sharder.assign(id, time.0);
        }
        sharder
    }

    pub fn takes(&mut self, id: &Identity) -> bool {
        self.shard_of(id) == self.own
    }

    fn shard_of(&mut self, id: &Identity) -> u32 {
        self.assigned.get(id).copied().unwrap_or_else(|| self.assign(id.clone(), self.usual))
    }

    fn assign(&mut self, id: Identity, time: u64) -> u32 {
        let mut least = self.loads.peek_mut().expect("there is at least one shard");
        least.0.0 += time;
        *self.assigned.entry(id).or_insert(least.0.1)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, LogNormal};

    use super::*;

    fn id(number: usize) -> Identity {
        Identity { name: format!("b{number}"), ..Identity::default() }
    }

    #[test]
    fn skewed_times_are_divided_within_five_percent_of_the_best_possible() {
        for seed in 0..10 {
            let times = LogNormal::new(3.0, 1.0 + seed as f64 / 10.0)
                .unwrap()
                .sample_iter(rand::rngs::StdRng::seed_from_u64(seed));
            let timed: Vec<(Identity, f64)> = (0..2000).map(id).zip(times).collect();
            let mut sharder = Sharder::new(Shard { index: 1, count: 50 }, timed.clone());
            let mut loads = [0.0; 50];
            for (id, seconds) in &timed {
                loads[sharder.shard_of(id) as usize - 1] += seconds;
            }
            let bound = timed.iter().map(|(_, seconds)| *seconds).fold(loads.iter().sum::<f64>() / 50.0, f64::max);
            let excess = loads.into_iter().fold(0.0, f64::max) / bound - 1.0;
            println!("seed {seed}: {:.3}% over the lower bound", 100.0 * excess);
            assert!(excess < 0.05);
        }
    }

    #[test]
    fn every_benchmark_goes_to_one_shard_and_counts_are_even() {
        let shares: Vec<Vec<usize>> = (1..=4)
            .map(|index| {
                let mut sharder = Sharder::new(Shard { index, count: 4 }, []);
                (0..10).filter(|&number| sharder.takes(&id(number))).collect()
            })
            .collect();
        assert_eq!(shares, [vec![0, 4, 8], vec![1, 5, 9], vec![2, 6], vec![3, 7]]);
    }
}
