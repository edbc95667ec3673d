//! How far from the steady score some settings will land.
//!
//! Each candidate warmup and measurement is replayed on the recorded forks. That gives its bias and
//! its variance within a fork; the forks' steady levels give the variance between them. As in Kalibera
//! and Jones, "Rigorous Benchmarking in Reasonable Time", only more forks reduce the latter.

use super::series::Series;
use crate::stats::forks::{PRIOR, count_required_forks};
use crate::stats::{VarianceEstimate, mean, normal_quantile, variance};

/// The error of one fork's score, relative to the steady one.
#[derive(Clone, Copy, Default)]
pub struct Error {
    bias: f64,
    variance: f64,
}

/// A chance of landing within some bound, as the normal distribution's quantiles for it.
#[derive(Clone, Copy)]
pub struct Chance {
    probability: f64,
    one_sided: f64,
    two_sided: f64,
}

impl Chance {
    pub fn new(chance: f64) -> Self {
        Self { probability: chance, one_sided: normal_quantile(chance), two_sided: normal_quantile(0.5 + chance / 2.0) }
    }
}

impl Error {
    /// What the error of the mean of some forks stays within, with some chance. This is the quantile of a folded
    /// normal distribution, which goes smoothly from the two-sided one to the one-sided one as the bias grows.
    pub fn bound(self, forks: u32, Chance { one_sided, two_sided, .. }: Chance) -> f64 {
        let deviation = (self.variance / f64::from(forks)).sqrt();
        let extra = (two_sided - one_sided) * deviation;
        self.bias + one_sided * deviation + extra * (-self.bias / extra).exp()
    }

    pub fn worse(self, other: Self) -> Self {
        Self { bias: self.bias.max(other.bias), variance: self.variance.max(other.variance) }
    }
}

/// The error of a score, relative to the steady one, as the recorded forks predict it.
pub struct Model<'a> {
    series: &'a [Series],
    steady: f64,
    /// Each fork's steady level, relative to the mean.
    pub levels: Vec<f64>,
    between: f64,
}

impl<'a> Model<'a> {
    pub fn new(series: &'a [Series]) -> Self {
        let costs: Vec<f64> = series.iter().map(Series::steady).collect();
        let steady = mean(&costs);
        let levels: Vec<f64> = costs.iter().map(|cost| cost / steady).collect();
        let between = VarianceEstimate::of(&levels).pool(PRIOR).variance;
        Self { series, steady, levels, between }
    }

    /// The variance of a measurement of some length within a warm fork.
    pub fn within(&self, length: f64) -> f64 {
        let of_fork = |series: &Series| {
            let (from, span) = (series.steady_from(), series.end() - series.steady_from());
            // Beyond the lengths that the record can show, take the noise to be white.
            let seen = length.min(span / 3.0).max(series.resolution().min(span / 2.0));
            let starts = (0..12).map(|step| from + (span - seen) * f64::from(step) / 11.0);
            variance(&starts.map(|start| series.mean(start, seen) / self.steady).collect::<Vec<_>>()) * seen / length
        };
        mean(&self.series.iter().map(of_fork).collect::<Vec<_>>())
    }

    pub fn replay(&self, warmup: f64, length: f64, within: f64) -> Error {
        let mut errors = Vec::new();
        for (series, level) in self.series.iter().zip(&self.levels) {
            // Another fork warms up somewhat faster or slower than this one did.
            let starts = [0.75, 1.0, 1.3].map(|pace| (warmup * pace).max(series.earliest));
            errors.extend(starts.map(|start| series.mean(start, length) / self.steady - level));
        }
        Error { bias: mean(&errors).abs(), variance: self.between + variance(&errors).max(within) }
    }

    /// By how much the level still falls from the third quarter of the record to the fourth.
    pub fn late_fall(&self) -> f64 {
        let fall = |series: &Series| {
            let quarter = (series.end() - series.earliest) / 4.0;
            (series.mean(series.end() - 2.0 * quarter, quarter) - series.mean(series.end() - quarter, quarter))
                / self.steady
        };
        mean(&self.series.iter().map(fall).collect::<Vec<_>>())
    }

    /// The error of a fork that is as long as need be.
    pub fn floor(&self) -> Error {
        Error { bias: 0.0, variance: self.between }
    }

    /// The forks that `tolerance` takes with probability `chance`, however long each of them is.
    pub fn forks_for(&self, tolerance: f64, chance: Chance) -> Option<u32> {
        let variance = VarianceEstimate { variance: self.between, degrees_of_freedom: f64::INFINITY };
        count_required_forks(variance, 1, 0.5 + chance.probability / 2.0, tolerance)
    }
}
