//! Finds settings for a tolerance. They lie on one path from short to long, which does not depend on the
//! tolerance and on which nothing ever shrinks, so a tighter tolerance never asks for less.

use std::sync::LazyLock;

use super::cost::{Pace, stage_seconds};
use super::model::{Chance, Error, Model};
use crate::timeline::{Settings, Stage};

/// The chance with which a tolerance is promised.
pub static PROMISE: LazyLock<Chance> = LazyLock::new(|| Chance::new(0.9));
/// A second fork shows what no measuring in the first can. It is spared only where a fork takes this
/// many seconds, and three or more have shown how forks differ.
const COSTLY_FORK: f64 = 20.0;
/// A measurement lasts at least this share of its warmup: less saves little, and one pause would spoil it.
const LEAST_MEASURED: f64 = 0.1;

/// The path ends where a second more would make the error smaller by less than this share. Once the tolerance is
/// promised, a second must do this much. Both were chosen on the public data of Traini et al. (EMSE 2023).
const WORTH_A_SECOND: f64 = 0.002;
const WORTH_A_SPARE_SECOND: f64 = 0.007;
/// Where this share of the error comes from the differences between forks, more forks are always worth their time.
const BY_FORKS: f64 = 0.8;

pub struct Search<'a> {
    pub model: &'a Model<'a>,
    /// Both lists go from short to long.
    pub warmups: &'a [Stage],
    pub measurements: &'a [Stage],
    pub pace: Pace,
    pub most_forks: u32,
    /// No time is spent on a better chance of landing within the tolerance than this.
    pub enough: Chance,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub settings: Settings,
    error: Error,
    seconds: f64,
    /// The logarithm of the precision that it can promise, which each step of the search asks of every candidate.
    promised: f64,
    /// Its places in the lists of stages.
    place: (usize, usize),
}

impl Candidate {
    fn new(settings: Settings, error: Error, seconds: f64, place: (usize, usize)) -> Self {
        Self { settings, error, seconds, promised: error.bound(settings.forks, *PROMISE).ln(), place }
    }

    /// How near the steady score it lands, with some chance.
    pub fn precision(&self, chance: Chance) -> f64 {
        self.error.bound(self.settings.forks, chance)
    }

    pub fn with_at_least(self, forks: u32) -> Self {
        Self::new(
            Settings { forks: self.settings.forks.max(forks), ..self.settings },
            self.error,
            self.seconds,
            self.place,
        )
    }

    /// The logarithm of the factor by which another is more precise.
    fn gain(&self, other: &Self) -> f64 {
        self.promised - other.promised
    }
}

impl Search<'_> {
    /// None if the record gives no finite cost.
    pub fn best(&self, tolerance: f64) -> Option<Candidate> {
        let mut candidates = self.candidates();
        let mut at = *candidates.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
        while let Some(next) = self.step(&mut candidates, at) {
            let is_cheap = at.gain(&next) / (next.seconds - at.seconds) >= WORTH_A_SPARE_SECOND;
            if at.precision(self.enough) <= tolerance || (at.precision(*PROMISE) <= tolerance && !is_cheap) {
                break;
            }
            at = next;
        }
        Some(at)
    }

    /// The longer settings that gain the most precision a second; none once even those gain next to nothing.
    /// Candidates that are not longer are dropped, since the path never comes back to them.
    fn step(&self, candidates: &mut Vec<Candidate>, at: Candidate) -> Option<Candidate> {
        candidates.retain(|next| {
            let forks = next.settings.forks >= at.settings.forks;
            forks && next.place.0 >= at.place.0 && next.place.1 >= at.place.1 && next.seconds > at.seconds
        });
        let rates = candidates.iter().map(|next| (at.gain(next) / (next.seconds - at.seconds), next));
        let is_for_forks = self.model.floor().bound(at.settings.forks, *PROMISE) >= BY_FORKS * at.precision(*PROMISE);
        let worth = rates.filter(|(rate, next)| *rate >= WORTH_A_SECOND || (is_for_forks && next.place == at.place));
        worth.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, next)| *next)
    }

    fn candidates(&self) -> Vec<Candidate> {
        let seconds = |warmup| stage_seconds(warmup, self.pace.warmup);
        let longest = stage_seconds(self.measurements[self.measurements.len() - 1], self.pace.measurement);
        let mut candidates = Vec::new();
        for (column, &measurement) in self.measurements.iter().enumerate() {
            let measured = stage_seconds(measurement, self.pace.measurement);
            let within = self.model.within(measured);
            let rows =
                self.warmups.partition_point(|&it| (LEAST_MEASURED * seconds(it)).min(longest) <= measured * 1.001);
            let replay = |&warmup: &Stage| self.model.replay(seconds(warmup), measured, within);
            let errors: Vec<Error> = self.warmups.iter().take(rows + 1).map(replay).collect();
            for (row, &warmup) in self.warmups[..rows].iter().enumerate() {
                // A warmup that does better than the next longer one only happened to fit the recorded forks.
                let error = errors.get(row + 1).map_or(errors[row], |&next| errors[row].worse(next));
                let is_costly = seconds(warmup) + measured >= COSTLY_FORK && self.model.levels.len() >= 3;
                for forks in fork_counts(if is_costly { 1 } else { 2 }, self.most_forks) {
                    let settings = Settings { forks, warmup, measurement };
                    candidates.push(Candidate::new(settings, error, self.pace.cost(settings), (row, column)));
                }
            }
        }
        candidates.retain(|it| it.seconds.is_finite() && it.promised.is_finite());
        candidates
    }
}

/// Every count up to ten, and then in steps of a tenth.
fn fork_counts(fewest: u32, most: u32) -> impl Iterator<Item = u32> {
    let next = move |&forks: &u32| (forks < most).then(|| forks.saturating_add((forks / 10).max(1)).min(most));
    std::iter::successors(Some(fewest.min(most)), next)
}
