//! How far a run has come, and how long the rest will take.

use std::collections::HashMap;

use crate::timeline::Identity;

#[derive(Default)]
pub struct Progress {
    /// The seconds that each unfinished benchmark is expected to take, and their sum.
    expected: HashMap<Identity, f64>,
    ahead: f64,
    pub finished: usize,
    /// What the finished ones were expected to take, and took.
    behind: (f64, f64),
    /// When the current one began.
    began: Option<f64>,
}

impl Progress {
    pub fn admit(&mut self, id: &Identity, seconds: f64) {
        self.ahead += seconds - self.expected.insert(id.clone(), seconds).unwrap_or(0.0);
    }

    pub fn begin(&mut self, now: f64) {
        self.began.get_or_insert(now);
    }

    pub fn finish(&mut self, id: &Identity, now: f64) {
        let (Some(expected), began) = (self.expected.remove(id), self.began.take()) else { return };
        (self.ahead, self.finished) = (self.ahead - expected, self.finished + 1);
        if let Some(began) = began {
            self.behind = (self.behind.0 + expected, self.behind.1 + now - began);
        }
    }

    pub fn unfinished(&self) -> usize {
        self.expected.len()
    }

    /// The seconds left, at the pace of the finished benchmarks. None where `current` is the last and is overdue.
    pub fn left(&self, current: &Identity, now: f64) -> Option<f64> {
        let pace = if self.behind.0 > 0.0 { self.behind.1 / self.behind.0 } else { 1.0 };
        let spent = self.began.map_or(0.0, |began| now - began).min(pace * self.expected.get(current)?);
        Some(pace * self.ahead - spent).filter(|&left| left >= 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_pace_so_far_and_is_never_negative() {
        let ids = ["a", "b", "c"].map(|name| Identity { name: name.to_owned(), ..Identity::default() });
        let mut progress = Progress::default();
        ids.iter().for_each(|id| progress.admit(id, 10.0));
        progress.begin(5.0);
        assert_eq!(progress.left(&ids[0], 9.0), Some(26.0));
        assert_eq!(progress.left(&ids[0], 24.0), Some(20.0));
        progress.finish(&ids[0], 25.0);
        assert_eq!(progress.left(&ids[1], 25.0), Some(40.0));
        progress.finish(&ids[1], 25.0);
        progress.begin(25.0);
        assert_eq!(progress.left(&ids[2], 99.0), None);
    }
}
