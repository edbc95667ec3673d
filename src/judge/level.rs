//! The check that the score holds its level, over all forks together, and that the forks agree.
//! Values are logarithms of the cost, so differences are ratios.

use super::activity::Activity;
use super::finding::{Check, Finding};
use super::load::{BUSY_HOST, PAGING};
use super::rejection::Disturbances;
use super::speed::{Reading, Scaling};
use super::verdict::{Reason, ReasonCode};
use crate::config::Policy;
use crate::stats::trend::{Series, Trend, trend};
use crate::stats::{VarianceEstimate, mean, median, t_quantile};
use crate::words::{count, percent};

/// The chance of a false alarm that the trend of all forks may take, and that of one fork where others must join it.
const CHANCE: f64 = 0.001;
const CHANCE_OF_ONE: f64 = 0.02;
/// A neighbour on the host, which no counter shows, moves one fork's level by up to this much. It does not repeat
/// from fork to fork, so the allowance is divided among the forks that show a trend.
const WANDER: f64 = 0.1;
/// The part of the gap between forks that one fork must have wandered, for that to explain it.
const WANDER_EXPLAINS: f64 = 2.0 / 3.0;
/// A change of this much, by this many standard errors, counts although there are too few iterations to test it.
const PLAIN: (f64, f64) = (0.5, 5.0);
/// The same for a measurement that is slower than the warmup before it.
const SLOWER_THAN_WARMUP: (f64, f64) = (0.25, 5.0);
/// An iteration that is this much slower than both its neighbours was interrupted, and says nothing of the level.
const SPIKE: f64 = 0.25;
/// How many of the last warmup iterations show the level before measurement.
const WARMUPS: usize = 5;

/// What one fork gives to the check.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// The accepted iterations, by index, but for those that lost their core.
    measured: Vec<(usize, f64)>,
    /// The end of warmup, where it ran the same code.
    warmup: Vec<f64>,
    /// The level of the fork's score, and how much of that other programs may have caused.
    level: f64,
    host: f64,
    is_warm: bool,
    /// The most that the level rose while the code stayed the same. Warming up only lowers it.
    wander: f64,
    /// What shows how the level follows the core's speed.
    pub readings: Vec<Reading>,
    /// The yardstick in each of `measured`, and in each of `warmup`.
    yardsticks: [Vec<Option<f64>>; 2],
}

impl Levels {
    pub fn new(activity: &Activity, disturbances: &Disturbances, accepted: &[usize], is_warm: bool) -> Self {
        let had_its_core = |index: &usize| activity.loads.get(*index).is_none_or(|load| load.host < BUSY_HOST);
        let quiet: Vec<usize> = accepted.iter().copied().filter(had_its_core).collect();
        let kept = if 2 * quiet.len() >= accepted.len() { &quiet } else { accepted };
        let levels = activity.levels_of(kept);
        let is_spike = |at: usize| {
            let beside = levels.get(at.wrapping_sub(1)).zip(levels.get(at + 1)).map(|(left, right)| left.max(*right));
            levels.len() > 5 && beside.is_some_and(|beside| levels[at] - beside > SPIKE.ln_1p())
        };
        let measured: Vec<usize> =
            (0..kept.len()).filter(|&at| !is_spike(at) && levels[at].is_finite()).map(|at| kept[at]).collect();

        let start = accepted.first().copied().unwrap_or(0);
        let changed = |index: usize| disturbances.change_of_code(index).is_some();
        let mostly_ran_new_code = |index: usize| activity.moves[index].is_some_and(|moved| moved.stale < SPIKE);
        let warmup = (0..start).rev().take(WARMUPS).take_while(|&index| {
            let follows = index + 1 == start || !changed(index + 1);
            follows && (!changed(index) || mostly_ran_new_code(index))
        });
        let warmup: Vec<usize> = warmup.filter(|&index| activity.levels[index].is_finite()).collect();
        let yardstick = |&index: &usize| activity.fork.windows.get(index)?.yardstick();
        let calm = calm_in_final_code(activity, disturbances);
        let costs = accepted.iter().map(|&index| activity.levels[index].exp());
        let costs: Vec<f64> = costs.filter(|cost| cost.is_finite()).collect();
        Self {
            measured: measured.iter().map(|&index| (index, activity.levels[index])).collect(),
            warmup: activity.levels_of(&warmup),
            level: mean(&costs).ln(),
            host: -(1.0 - activity.mean_load(accepted, |load| load.host).min(0.9)).ln(),
            is_warm,
            wander: wander(&activity.levels_of(&calm)),
            readings: Reading::all(activity, &calm),
            yardsticks: [&measured, &warmup].map(|indices| indices.iter().map(yardstick).collect()),
        }
    }

    /// As it would have been at the core's usual speed.
    fn scaled(&self, scaling: Scaling) -> Self {
        let [of_measured, of_warmup] =
            self.yardsticks.each_ref().map(|all| all.iter().map(|&it| scaling.excess(it)).collect::<Vec<_>>());
        Self {
            measured: self.measured.iter().zip(&of_measured).map(|(&(index, it), by)| (index, it - by)).collect(),
            warmup: self.warmup.iter().zip(of_warmup).map(|(level, by)| level - by).collect(),
            level: self.level - mean(&of_measured.iter().map(|by| by.exp()).collect::<Vec<_>>()).ln(),
            ..self.clone()
        }
    }

    fn values(&self) -> Vec<f64> {
        self.measured.iter().map(|&(_, level)| level).collect()
    }

    /// The level of its last third.
    fn end(&self) -> f64 {
        median(&self.values()[self.measured.len() * 2 / 3..])
    }
}

/// The calm iterations since the code last changed, from the last one backwards.
pub fn calm_in_final_code(activity: &Activity, disturbances: &Disturbances) -> Vec<usize> {
    let end = if activity.is_sampled() { activity.fork.windows.len() } else { 0 };
    let same_code = (0..end).rev().take_while(|&index| disturbances.change_of_code(index).is_none());
    let is_quiet = |&index: &usize| disturbances.is_calm(index) && activity.loads[index].paging < PAGING;
    same_code.filter(is_quiet).collect()
}

fn wander(from_last: &[f64]) -> f64 {
    let rise =
        |(highest_later, most): (f64, f64), level: f64| (highest_later.max(level), most.max(highest_later - level));
    from_last.windows(3).map(median).fold((f64::MIN, 0.0), rise).1
}

pub fn check(forks: &[&Levels], policy: &Policy) -> Finding {
    let forks: Vec<&Levels> = forks.iter().copied().filter(|fork| !fork.measured.is_empty()).collect();
    let has_two = |fork: &&Levels| fork.measured.len() + fork.warmup.len() >= 2;
    if !forks.iter().any(has_two) {
        let message = "It takes two iterations of the same code to show a level; the last of warmup may be one.";
        return Check::Level.stops_at(ReasonCode::TooFewIterations.because(message));
    }
    let scaling = scaling(&forks);
    let scaled: Option<Vec<Levels>> = scaling.map(|it| forks.iter().map(|fork| fork.scaled(it)).collect());
    let forks = scaled.as_ref().map_or(forks, |scaled| scaled.iter().collect());
    let moving = movement(&forks, policy.tolerance, WANDER + scaling.map_or(0.0, Scaling::doubt))
        .or_else(|| slower_than_warmup(&forks));
    let busy = scaling.map(|it| it.range.exp_m1()).filter(|&range| range > 2.0 * policy.tolerance).map(|range| {
        ReasonCode::HostBusy
            .because(format!("The host was busy: the speed of the core moved iterations by up to {}.", percent(range)))
    });
    let evidence = format!("No trend or step shows in {}.", count(forks.len(), "fork"));
    Check::Level.holds(evidence).with([moving, disagreement(&forks, policy.fork_spread), busy].into_iter().flatten())
}

pub fn scaling(forks: &[&Levels]) -> Option<Scaling> {
    Scaling::fit(&forks.iter().map(|fork| &fork.readings[..]).collect::<Vec<_>>())
}

/// A change of level in one fork, with no allowance for a neighbour that the yardstick does not show.
pub fn own_movement(fork: &Levels, tolerance: f64) -> Option<Reason> {
    match scaling(&[fork]) {
        Some(scaling) => movement(&[&fork.scaled(scaling)], tolerance, scaling.doubt()),
        None => movement(&[fork], tolerance, 0.0),
    }
}

/// A change of level during measurement, in all forks together or in a third of them.
fn movement(forks: &[&Levels], tolerance: f64, wander: f64) -> Option<Reason> {
    let series: Vec<Series> = forks.iter().map(|fork| Series::new(&fork.measured)).collect();
    let counts = |trend: &Trend, chance: f64, forks: usize| {
        let is_plain = trend.change.abs() > PLAIN.0.ln_1p() && trend.strength > PLAIN.1;
        trend.change.abs() > (tolerance + wander / forks as f64).ln_1p() && (trend.chance < chance || is_plain)
    };
    let pooled = trend(&series).filter(|trend| counts(trend, CHANCE, forks.len())).map(|trend| trend.change);
    let own: Vec<Trend> = series.chunks(1).filter_map(trend).filter(|trend| counts(trend, CHANCE_OF_ONE, 2)).collect();
    let of_some = |sign: f64| {
        let changes: Vec<f64> = own.iter().map(|trend| trend.change).filter(|change| change * sign > 0.0).collect();
        (changes.len() >= 2 && 3 * changes.len() >= forks.len()).then(|| mean(&changes))
    };
    let change = pooled.or_else(|| of_some(-1.0)).or_else(|| of_some(1.0))?.exp_m1();
    let (code, verb) = if change > 0.0 {
        (ReasonCode::Drift, "got slower")
    } else {
        (ReasonCode::StillImproving, "was still getting faster")
    };
    Some(code.because(format!("It {verb} during measurement, by {}.", percent(change.abs()))))
}

fn slower_than_warmup(forks: &[&Levels]) -> Option<Reason> {
    let both = || forks.iter().filter(|fork| !fork.warmup.is_empty());
    let steps: Vec<f64> = both().map(|fork| median(&fork.values()) - median(&fork.warmup)).collect();
    let noise = both()
        .flat_map(|fork| [VarianceEstimate::of(&fork.values()), VarianceEstimate::of(&fork.warmup)])
        .reduce(VarianceEstimate::pool)?;
    let weight: f64 =
        both().map(|fork| 1.0 / (1.0 / fork.measured.len() as f64 + 1.0 / fork.warmup.len() as f64)).sum();
    let step = median(&steps) - both().map(|fork| fork.host).fold(0.0, f64::max);
    (step > SLOWER_THAN_WARMUP.0.ln_1p().max(SLOWER_THAN_WARMUP.1 * (noise.variance / weight).sqrt())).then(|| {
        ReasonCode::Drift
            .because(format!("It was {} slower in measurement than at the end of warmup.", percent(step.exp_m1())))
    })
}

/// Forks that are not warm differ for that reason, and are left out.
fn disagreement(forks: &[&Levels], most: f64) -> Option<Reason> {
    let warm = || forks.iter().filter(|fork| fork.is_warm);
    let fastest = warm().min_by(|a, b| a.level.total_cmp(&b.level))?;
    let slowest = warm().max_by(|a, b| (a.level - a.host).total_cmp(&(b.level - b.host)))?;
    let gap = slowest.level - slowest.host - fastest.level;
    // Where one process has gone most of that way by itself, the forks differ by their moments and not by their code.
    if gap <= most.ln_1p() || warm().any(|fork| fork.wander >= WANDER_EXPLAINS * gap) {
        return None;
    }
    let is_arriving = slowest.end() - fastest.level < gap / 3.0 && slowest.measured[0].1 > slowest.end() + gap / 2.0;
    let noise = warm().map(|fork| VarianceEstimate::of(&fork.values())).reduce(VarianceEstimate::pool)?;
    let error = (noise.variance * (1.0 / slowest.measured.len() as f64 + 1.0 / fastest.measured.len() as f64)).sqrt();
    let pairs = (forks.len() * (forks.len() - 1)) as f64;
    let is_plain = gap > PLAIN.0.ln_1p() && gap > PLAIN.1 * error;
    let is_beyond_noise = is_plain
        || noise.degrees_of_freedom < 1.0
        || gap > t_quantile(1.0 - CHANCE / pairs, noise.degrees_of_freedom) * error;
    let gap = percent(gap.exp_m1());
    if is_arriving && slowest.level - fastest.level > PLAIN.0.ln_1p().min(2.0 * most) {
        Some(
            ReasonCode::StillImproving
                .because(format!("One fork was still falling to the others' level, and scored {gap} slower.")),
        )
    } else {
        (is_beyond_noise && !is_arriving)
            .then(|| ReasonCode::ForksDisagree.because(format!("The slowest fork is {gap} slower than the fastest.")))
    }
}
