//! Where a series changes its level, by seeded binary segmentation (Kovács, Bühlmann, Li and Munk, Biometrika 2023).
//!
//! The best split is found in each of a fixed set of overlapping intervals, of every scale, which takes n log n
//! steps. The strongest splits are taken greedily. Each is then placed and tested again between its neighbours.

use std::ops::Range;

/// A value, or the mean of some, with the variance of its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub mean: f64,
    pub variance: f64,
}

impl Level {
    /// How far another lies above it.
    pub fn to(self, other: Self) -> Self {
        Self { mean: other.mean - self.mean, variance: self.variance + other.variance }
    }

    /// In standard errors.
    pub fn strength(self) -> f64 {
        self.mean.abs() / self.variance.sqrt()
    }
}

/// The running sums of a series' weights and weighted values.
pub struct Sums(Vec<(f64, f64)>);

impl Sums {
    pub fn new(series: &[Level]) -> Self {
        let mut sums = vec![(0.0, 0.0)];
        for (at, point) in series.iter().enumerate() {
            sums.push((sums[at].0 + 1.0 / point.variance, sums[at].1 + point.mean / point.variance));
        }
        Self(sums)
    }

    pub fn level(&self, range: Range<usize>) -> Level {
        let (from, to) = (self.0[range.start], self.0[range.end]);
        Level { mean: (to.1 - from.1) / (to.0 - from.0), variance: 1.0 / (to.0 - from.0) }
    }

    fn step(&self, range: &Range<usize>, at: usize) -> Level {
        self.level(range.start..at).to(self.level(at..range.end))
    }

    /// The first place after the strongest step in a range, and its strength.
    fn best(&self, range: &Range<usize>) -> Option<(usize, f64)> {
        (range.start + 1..range.end).map(|at| (at, self.step(range, at).strength())).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The first place of each new level. A step counts from a strength and from a size.
    pub fn changes(&self, strength: f64, size: f64) -> Vec<usize> {
        let end = self.0.len() - 1;
        let lengths = std::iter::successors(Some(end), |&length| (length > 2).then(|| (length * 7 / 10).max(2)));
        let seeded = lengths.flat_map(|length| {
            let starts = (0..end - length).step_by((length / 2).max(1)).chain([end - length]);
            starts.map(move |start| start..start + length)
        });
        let mut splits: Vec<_> =
            seeded.filter_map(|it| Some((self.best(&it).filter(|best| best.1 > strength)?, it))).collect();
        splits.sort_by(|a, b| b.0.1.total_cmp(&a.0.1));
        let mut bounds = vec![0, end];
        for ((at, _), range) in splits {
            let next = bounds.partition_point(|&bound| bound <= range.start);
            if bounds[next] >= range.end {
                bounds.insert(next, at);
            }
        }
        let around = |bounds: &[usize], place: usize| bounds[place - 1]..bounds[place + 1];
        let settle = |bounds: &mut [usize], places: Range<usize>| {
            for place in places.start.max(1)..places.end.min(bounds.len() - 1) {
                bounds[place] = self.best(&around(bounds, place)).map_or(bounds[place], |(at, _)| at);
            }
        };
        settle(&mut bounds, 1..end);
        loop {
            let margin = |place: usize| {
                let step = self.step(&around(&bounds, place), bounds[place]);
                (place, (step.strength() / strength).min(step.mean.abs() / size))
            };
            match (1..bounds.len() - 1).map(margin).min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((weakest, ..1.0)) => {
                    bounds.remove(weakest);
                    settle(&mut bounds, weakest - 1..weakest + 1);
                }
                _ => return bounds[1..bounds.len() - 1].to_vec(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn clear_steps_are_found_in_their_places_and_nothing_else(steps in prop::collection::vec((1..40_usize, 0.1..1.0_f64, any::<bool>()), 1..6)) {
            let (mut series, mut places, mut mean) = (Vec::new(), Vec::new(), 0.0);
            for (length, size, is_up) in steps {
                places.push(series.len());
                mean += if is_up { size } else { -size };
                series.extend((0..length).map(|at| Level { mean: mean + 0.005 * (at % 3) as f64, variance: 1e-4 }));
            }
            prop_assert_eq!(Sums::new(&series).changes(4.0, 0.02), &places[1..]);
        }
    }
}
