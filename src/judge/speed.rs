//! How much of a score is the speed of its core, which changes with a neighbour on the same physical core and with the clock.
//! No counter shows that, so each sample also times a fixed piece of code: the yardstick. Values are logarithms.

use super::activity::Activity;
use super::load::BUSY_HOST;
use crate::stats::{mean, t_cdf, variance};
use crate::timeline::{Benchmark, Fork, Window};

/// The chance with which a benchmark that does not follow the yardstick may seem to.
const CHANCE: f64 = 0.01;
const FEWEST_STEPS: usize = 4;
/// A neighbour takes cache too, which the yardstick does not feel, so a benchmark can lose more than it does.
const STEEPEST: f64 = 2.0;
/// A standard deviation of the score that is too small to allow for.
const NEGLIGIBLE: f64 = 0.01;

/// Neighbours differ in what they take, so scaling can be wrong by this part of what it changes.
pub const MISFIT: f64 = 0.2;

/// An iteration that ran the fork's final code.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub yardstick: f64,
    pub level: f64,
    /// The cores that the fork itself kept busy.
    own: f64,
}

impl Reading {
    pub fn all(activity: &Activity, indices: &[usize]) -> Vec<Self> {
        indices.iter().filter_map(|&index| Self::of(activity, index)).collect()
    }

    /// As it would have been at the core's usual speed.
    pub fn scaled(self, scaling: Scaling) -> Self {
        Self { level: self.level - scaling.excess(Some(self.yardstick)), ..self }
    }

    fn of(activity: &Activity, index: usize) -> Option<Self> {
        let window = &activity.fork.windows[index];
        let (cpu, samples, level) = (window.cpu?, window.cpu_samples.as_ref()?, activity.levels[index]);
        let sampled = (samples.count() + f64::from(samples.untimed)) * samples.period_seconds() / window.seconds();
        let own = sampled + (cpu.compilers as f64 + cpu.others as f64) / (cpu.to - cpu.from).max(1) as f64;
        let reading = Self { yardstick: window.yardstick()?, level, own };
        ((level + own).is_finite() && activity.loads[index].host < BUSY_HOST).then_some(reading)
    }
}

/// How a benchmark's level follows the yardstick.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    slope: f64,
    usual: f64,
    /// By how much that moved the level, from the fastest iteration to the slowest.
    pub range: f64,
}

impl Scaling {
    /// From the steps between successive iterations of each fork, in which neither a trend nor a difference
    /// between forks has a part. None unless the level clearly follows, and something outside the forks leads.
    pub fn fit(forks: &[&[Reading]]) -> Option<Self> {
        let pairs = forks.iter().flat_map(|fork| fork.array_windows());
        let steps: Vec<_> = pairs.map(|[a, b]| (b.yardstick - a.yardstick, b.level - a.level)).collect();
        let sum = |term: &dyn Fn(f64, f64) -> f64| steps.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
        let (squares, degrees_of_freedom) = (sum(&|x, _| x * x), steps.len() as f64 - 1.0);
        let slope = sum(&|x, y| x * y) / squares;
        let error = (sum(&|x, y| (y - slope * x).powi(2)) / degrees_of_freedom / squares).sqrt();
        if steps.len() < FEWEST_STEPS
            || !slope.is_finite()
            || slope <= 0.0
            || t_cdf(-slope / error, degrees_of_freedom) > CHANCE
        {
            return None;
        }
        let all = |part: fn(&Reading) -> f64| forks.iter().copied().flatten().map(part).collect::<Vec<_>>();
        let (yardsticks, slope) = (all(|it| it.yardstick), slope.min(STEEPEST));
        let deviation = variance(&yardsticks).sqrt();
        // A thread of the fork's own on the sibling halves the speed too, and that belongs to the score.
        let is_own = 2_f64.ln() * variance(&all(|it| it.own)).sqrt() > deviation / 2.0;
        let [low, high] = span(forks);
        (slope * deviation > NEGLIGIBLE && !is_own).then(|| Self {
            slope,
            usual: mean(&yardsticks),
            range: slope * (high - low),
        })
    }

    /// For two sets of forks, if they met some of the same speeds: what only one side has may be its code's doing.
    pub fn fit_both(one: &[&[Reading]], other: &[&[Reading]]) -> Option<Self> {
        let ([low, high], [other_low, other_high]) = (span(one), span(other));
        Self::fit(&[one, other].concat()).filter(|_| low.max(other_low) < high.min(other_high))
    }

    /// What a scaled level may still move by for the core's sake.
    pub fn doubt(self) -> f64 {
        MISFIT * self.range
    }

    /// How much higher a level is than at the core's usual speed.
    pub fn excess(self, yardstick: Option<f64>) -> f64 {
        yardstick.map_or(0.0, |yardstick| self.slope * (yardstick - self.usual))
    }
}

/// The level of each of a fork's iterations, at the core's usual speed where there is a scaling.
pub fn levels(benchmark: &Benchmark, fork: &Fork, scaling: Option<Scaling>) -> Vec<f64> {
    let excess =
        |index: usize| scaling.map_or(0.0, |it| it.excess(fork.windows.get(index).and_then(Window::yardstick)));
    (0..fork.scores.len()).map(|index| benchmark.cost(fork, index).ln() - excess(index)).collect()
}

/// The scores of some iterations at the core's usual speed, and the factor by which that changes their mean.
pub fn scaled(benchmark: &Benchmark, fork: &Fork, indices: &[usize], scaling: Scaling) -> (Vec<f64>, f64) {
    let at_usual_speed = |&index: &usize| {
        let excess = scaling.excess(fork.windows.get(index).and_then(Window::yardstick));
        benchmark.unit.score(benchmark.unit.cost(fork.scores[index]) / excess.exp())
    };
    let scores: Vec<f64> = indices.iter().map(at_usual_speed).collect();
    let factor = scores.iter().sum::<f64>() / indices.iter().map(|&index| fork.scores[index]).sum::<f64>();
    (scores, factor)
}

fn span(forks: &[&[Reading]]) -> [f64; 2] {
    let yardsticks = forks.iter().copied().flatten().map(|it| it.yardstick);
    yardsticks.fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it), high.max(it)])
}
