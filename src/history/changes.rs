//! The changes of level in one metric of one benchmark, and whether its latest runs have regressed.

use std::ops::Range;

use super::track::{Forks, Metric, Night};
use crate::compare::metrics;
use crate::judge::Verdict;
use crate::stats::changes::{Level, Sums};
use crate::stats::{CONFIDENCE, VarianceEstimate, local_noise, mean, t_quantile};
use crate::timeline::{Difference, Part};

/// The chance that noise may have of showing as a change anywhere in a series.
const CHANCE: f64 = 0.005;
/// A change is reported from this part of the threshold, so that the steps of a creep are seen.
const SMALLEST: f64 = 0.5;
/// From this many runs, they show how much they differ beyond their forks.
const ENOUGH_RUNS: usize = 6;
/// A run that lies this many standard errors from both its neighbours is a stray.
const STRAY: f64 = 2.5;
/// A level of at most this many runs may be passing.
const PASSING: usize = 3;
/// Another host is new only if none of this many runs before had it, since CI's machines come from a pool.
const POOL: usize = 10;
/// Later runs can move a change by this many places, and it stays accepted.
const SHIFT: usize = 2;

pub struct Change<'a> {
    /// The last run that counts before it, and the first after.
    pub nights: [&'a Night; 2],
    pub levels: [Level; 2],
    pub interval: [f64; 2],
    /// What else changed between the two runs.
    pub coincides: Vec<Difference>,
    pub is_accepted: bool,
}

impl Change<'_> {
    /// Positive is worse.
    pub fn slowdown(&self) -> f64 {
        self.levels[0].to(self.levels[1]).mean.exp_m1()
    }

    /// Whether it came with another JVM, host, plan or meaning, so that the code is not blamed.
    pub fn is_external(&self) -> bool {
        self.coincides.iter().any(is_external)
    }

    fn is_excused(&self) -> bool {
        self.is_accepted || self.is_external()
    }
}

fn is_external(difference: &Difference) -> bool {
    difference.part.changes_meaning() || matches!(difference.part, Part::Jvm | Part::Host | Part::Iterations)
}

/// How a series is judged.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub metric: Metric,
    pub threshold: f64,
    /// The runs from which the user has accepted a new level.
    pub accepted: &'a [usize],
}

pub struct Series<'a> {
    /// The runs that count.
    nights: Vec<&'a Night>,
    pub changes: Vec<Change<'a>>,
    /// That of the first runs, and of the last.
    pub levels: [Level; 2],
    errors: f64,
}

impl<'a> Series<'a> {
    /// None where no run has the metric.
    pub fn new(nights: &'a [Night], method: Method) -> Option<Self> {
        let measured = nights.iter().filter(|night| night.counts());
        let (nights, forks): (Vec<&Night>, Vec<Forks>) =
            measured.filter_map(|night| Some((night, night.forks[method.metric as usize]?))).unzip();
        nights.first()?;
        let (points, degrees_of_freedom) = with_errors(&forks, metrics::prior(method.metric.name()));
        let kept = (0..points.len()).filter(|&at| !is_stray(&points, at));
        let mut runs: Vec<(&Night, Level)> = kept.map(|at| (nights[at], points[at])).collect();
        let strength = t_quantile(1.0 - CHANCE / (2 * runs.len()) as f64, degrees_of_freedom);
        let size = SMALLEST * method.threshold.ln_1p();
        let (sums, mut bounds) = loop {
            let sums = Sums::new(&runs.iter().map(|run| run.1).collect::<Vec<_>>());
            let bounds = [vec![0], sums.changes(strength, size), vec![runs.len()]].concat();
            let passing: Vec<_> = bounds.array_windows().filter_map(|bounds| passing(&runs, &sums, bounds)).collect();
            if passing.is_empty() {
                break (sums, bounds);
            }
            passing.into_iter().rev().for_each(|range| drop(runs.drain(range)));
        };
        let (end, (nights, points)): (_, (Vec<&Night>, Vec<Level>)) = (runs.len(), runs.into_iter().unzip());
        for place in 1..bounds.len() - 1 {
            bounds[place] = snapped(&nights, &points, &sums, bounds[place - 1]..bounds[place + 1], bounds[place]);
        }
        // Where the setup changed, the place was not searched for, so less evidence will do.
        let expected = t_quantile(1.0 - CHANCE / 2.0, degrees_of_freedom);
        for at in (1..end).filter(|&at| nights[at - 1].fingerprint != nights[at].fingerprint) {
            let Err(next) = bounds.binary_search(&at) else { continue };
            let step = sums.level(bounds[next - 1]..at).to(sums.level(at..bounds[next]));
            if step.strength() > expected && step.mean.abs() > size && news(&nights, at).iter().any(is_external) {
                bounds.insert(next, at);
            }
        }
        let errors = t_quantile(0.5 + CONFIDENCE / 2.0, degrees_of_freedom);
        let change = |&[from, at, to]: &[usize; 3]| {
            let levels = [sums.level(from..at), sums.level(at..to)];
            let step = levels[0].to(levels[1]);
            let near = nights[at.saturating_sub(SHIFT).max(from)].run + usize::from(at - from <= SHIFT)
                ..=nights[(at + SHIFT).min(to - 1)].run;
            Change {
                nights: [nights[at - 1], nights[at]],
                levels,
                interval: [-1.0, 1.0].map(|side| (step.mean + side * errors * step.variance.sqrt()).exp_m1()),
                coincides: news(&nights, at),
                is_accepted: method.accepted.iter().any(|run| near.contains(run)),
            }
        };
        let levels = [sums.level(0..bounds[1]), sums.level(bounds[bounds.len() - 2]..end)];
        Some(Self { changes: bounds.array_windows().map(change).collect(), nights, levels, errors })
    }

    fn has_regressed(&self, from: Level, to: Level, threshold: f64) -> bool {
        from.to(to).mean > threshold.ln_1p() && from.to(to).strength() > self.errors
    }

    /// The level that later runs are held to, and the run from which it stands. It is the best since the last
    /// change that was excused, or that has already failed the gate.
    fn reference(&self, threshold: f64) -> (Level, usize) {
        self.changes.iter().fold((self.levels[0], self.nights[0].run), |(level, since), change| {
            let new = change.levels[1];
            let is_reset = change.is_excused() || new.mean < level.mean || self.has_regressed(level, new, threshold);
            if is_reset { (new, change.nights[1].run) } else { (level, since) }
        })
    }

    /// The slowdown that shows now, and did not before the latest runs; with the run whose level it is from.
    pub fn new_regression(&self, before: &Self, threshold: f64) -> Option<(f64, usize)> {
        let known = before.reference(threshold);
        let later = || self.changes.iter().filter(|change| change.nights[1].run > known.1);
        let excused = later().rfind(|change| change.is_excused()).map(|it| (it.levels[1], it.nights[1].run));
        let (level, since) = excused.unwrap_or(known);
        (later().next().is_some() && self.has_regressed(level, self.levels[1], threshold))
            .then(|| (level.to(self.levels[1]).mean.exp_m1(), since))
    }
}

/// Each run's level with its error, and the degrees of freedom behind those. The error comes from the differences
/// between forks, and from what successive runs differ by beyond them.
fn with_errors(runs: &[Forks], prior: VarianceEstimate) -> (Vec<Level>, f64) {
    let count = |run: &Forks| run.spread.degrees_of_freedom + 1.0;
    let noise = local_noise(&runs.iter().map(|run| run.level).collect::<Vec<_>>());
    // A median of differences is worth about a third of the values.
    let of_runs = (runs.len() >= ENOUGH_RUNS)
        .then(|| VarianceEstimate { variance: noise * noise, degrees_of_freedom: runs.len() as f64 / 3.0 });
    let own =
        runs.iter().map(|run| run.spread).reduce(VarianceEstimate::pool).filter(|own| own.degrees_of_freedom > 0.0);
    let of_forks = own.or(of_runs).map_or(prior, |spread| spread.pool(prior));
    let usual = of_forks.variance * mean(&runs.iter().map(|run| 1.0 / count(run)).collect::<Vec<_>>());
    let beyond = of_runs.map_or(0.0, |spread| (spread.variance - usual).max(0.0));
    let level = |run: &Forks| Level {
        mean: run.level,
        variance: run.spread.variance.max(of_forks.variance) / count(run) + beyond,
    };
    let degrees_of_freedom = of_runs
        .filter(|_| beyond > usual)
        .map_or(of_forks.degrees_of_freedom, |spread| spread.degrees_of_freedom + prior.degrees_of_freedom);
    (runs.iter().map(level).collect(), degrees_of_freedom)
}

/// One odd run is no change of level. The last may be the start of one.
fn is_stray(points: &[Level], at: usize) -> bool {
    let beside = if at == 0 { [1, 2] } else { [at - 1, at + 1] };
    let [Some(&one), Some(&other)] = beside.map(|at| points.get(at)) else { return false };
    let [first, second] = [one, other].map(|point| point.to(points[at]));
    let is_apart = first.mean * second.mean > 0.0 && first.strength().min(second.strength()) > STRAY;
    is_apart && (at > 0 || points.len() >= ENOUGH_RUNS && one.to(other).strength() < STRAY)
}

/// The runs of a level that was soon left the way it came, unless they are proved warm. Timings do not show a cold plateau.
fn passing(runs: &[(&Night, Level)], sums: &Sums, &[before, from, to, after]: &[usize; 4]) -> Option<Range<usize>> {
    let [coming, going] = [before..from, to..after].map(|range| sums.level(range).to(sums.level(from..to)).mean);
    let is_unproved = || runs[from..to].iter().all(|(night, _)| night.verdict != Verdict::Stable);
    (to - from <= PASSING && coming * going > 0.0 && is_unproved()).then_some(from..to)
}

/// What is new in a run, apart from the code under test.
fn news(nights: &[&Night], at: usize) -> Vec<Difference> {
    let differences = |earlier: &Night| earlier.fingerprint.differences(&nights[at].fingerprint);
    let mut found = differences(nights[at - 1]);
    let is_new = |part: Part| {
        nights[at.saturating_sub(POOL)..at].iter().all(|it| differences(it).iter().any(|it| it.part == part))
    };
    found.retain(|it| it.part != Part::Host || is_new(it.part));
    found
}

/// A change lies at a neighbouring run instead, where something else changed there and the run between fits either level.
fn snapped(nights: &[&Night], points: &[Level], sums: &Sums, range: Range<usize>, at: usize) -> usize {
    let [before, after] = [sums.level(range.start..at), sums.level(at..range.end)];
    let fits = |point: usize, level: Level| level.to(points[point]).strength() < STRAY;
    let earlier = (at - 1 > range.start && fits(at - 1, after)).then(|| at - 1);
    let later = (at + 1 < range.end && fits(at, before)).then_some(at + 1);
    [Some(at), earlier, later].into_iter().flatten().find(|&place| !news(nights, place).is_empty()).unwrap_or(at)
}
