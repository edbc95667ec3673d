//! Reads a probe: an extra fork in which some callers' tier-up was brought forward. Forks differ by more than
//! the tolerance, so the levels before and after are taken from that one fork.

use super::activity::{Activity, NOTICEABLE};
use super::compiled::to_gain;
use super::rejection::Disturbances;
use crate::config::Policy;
use crate::stats::median;
use crate::timeline::event::Attempted;
use crate::timeline::{Benchmark, Fork, Site, Tier};

/// Callers from this share on are tried along with the others, since in another fork they may be noticeable.
pub const WORTH_TRYING: f64 = NOTICEABLE / 3.0;
/// A level takes this many seconds and iterations; and of a longer stretch, this many iterations count.
const LEVEL: (f64, usize) = (0.95, 2);
const MOST_ITERATIONS: usize = 15;
/// The callers have arrived once they are in none of this many samples, or once the level has clearly changed.
const ARRIVED: f64 = 15.0;
/// The logarithm of a change that needs no second look: a factor of 2.5. A neighbour on the same physical
/// core has been seen to cost a factor of 1.7.
const CLEAR: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// With the relative change of the time per operation.
    Harmless(f64),
    Changes(f64),
    Inconclusive,
}

/// What a probe has shown so far.
pub struct Reading {
    /// The levels while the callers were waiting, and since all have arrived.
    before: Vec<f64>,
    after: Vec<f64>,
    /// The logarithm of the change; NaN without a level before.
    step: f64,
    pub has_level_before: bool,
    pub has_level_after: bool,
    /// The call targets among them that the last iteration found in Truffle's first tier.
    pub waiting_guests: Vec<Attempted>,
}

impl Reading {
    /// `names` are the callers whose tier-up is asked about.
    pub fn new(benchmark: &Benchmark, probe: &Fork, names: &[&str], policy: &Policy) -> Self {
        let activity = Activity::new(benchmark, probe);
        let (disturbances, end) = (Disturbances::new(&activity, policy), probe.windows.len());
        let waiting = |index: usize| {
            let least = WORTH_TRYING * activity.whole(index);
            activity.callers(index).iter().filter(move |it| f64::from(it.samples) >= least).map(|it| &*it.site)
        };
        let last_seen = |name: &str| (0..end).rev().find(|&index| waiting(index).any(|site| site.name == name));
        let sightings: Vec<usize> = probe.attempted.iter().filter_map(|it| last_seen(&it.name)).collect();
        let first_arrival = names.iter().filter_map(|name| last_seen(name)).min();
        let is_warm = |&index: &usize| {
            disturbances.is_calm(index)
                && to_gain(&activity.profile(index..index + 1)) <= 2.0 * policy.tolerance
                && activity.loads[index].paging < policy.tolerance
        };
        // The warm iterations at the end of a range that all ran the same code.
        let stretch = |from: usize, to: usize| -> Vec<usize> {
            let same = (from..to).rev().skip_while(|index| !is_warm(index) && to < end);
            let same = same.take_while(|&index| disturbances.change_of_code(index).is_none());
            same.filter(is_warm).take(MOST_ITERATIONS).collect()
        };
        let is_level = |indices: &[usize]| {
            indices.iter().map(|&index| probe.windows[index].seconds()).sum::<f64>() >= LEVEL.0
                && indices.len() >= LEVEL.1
        };
        let before = stretch(0, first_arrival.map_or(0, |index| index + 1));
        let after = stretch(sightings.iter().max().map_or(0, |index| index + 1), end);
        let as_attempted = |site: &Site| {
            let attempted = probe.attempted.iter().find(|it| site.tier == Tier::GuestFirst && it.name == site.name)?;
            Some(Attempted { target: site.target, ..attempted.clone() })
        };
        let step = median(&activity.levels_of(&after)) - median(&activity.levels_of(&before));
        let have_arrived =
            after.iter().map(|&index| activity.whole(index)).sum::<f64>() >= ARRIVED || step.abs() > CLEAR;
        Self {
            step,
            has_level_before: is_level(&before),
            has_level_after: is_level(&after) && have_arrived && activity.missing_evidence().is_none(),
            before: activity.levels_of(&before),
            after: activity.levels_of(&after),
            waiting_guests: waiting(end.saturating_sub(1)).filter_map(as_attempted).collect(),
        }
    }

    /// The logarithm of what the tier-up changes for a fork of some level, if the probe shows that.
    fn change(&self, level: Option<f64>, policy: &Policy) -> Option<f64> {
        self.has_level_after.then_some(())?;
        let Some(off) = level.map(|level| median(&self.after) - level) else {
            return Some(self.step).filter(|step| step.is_finite());
        };
        // A small step that ends on the measured level leaves the score right. Without a level before, only that
        // shows anything, or a difference that forks do not have.
        let ends_level = off.abs() <= policy.tolerance.ln_1p();
        match self.before[..] {
            [] => (ends_level || off.abs() > CLEAR.max(policy.fork_spread)).then_some(off),
            _ if ends_level && (off.abs()..CLEAR).contains(&self.step.abs()) => Some(off),
            _ => Some(self.step),
        }
    }

    /// Whether more iterations could not change the outcome.
    pub fn is_decided(&self, tolerance: f64) -> bool {
        let is_borderline = (tolerance / 2.0..5.0 * tolerance).contains(&self.step.abs());
        self.has_level_after && (!is_borderline || self.after.len() >= MOST_ITERATIONS)
    }
}

/// What the tier-up of some callers means for a fork that measured some level. The host's wandering can fake a small
/// step, but does not repeat it, so such a step takes two probes that agree, or the median of three.
pub fn outcome(benchmark: &Benchmark, names: &[&str], level: Option<f64>, policy: &Policy) -> Outcome {
    let covers =
        |probe: &&Fork| names.iter().all(|name| probe.attempted.iter().any(|attempted| attempted.name == *name));
    let change = |probe| Reading::new(benchmark, probe, names, policy).change(level, policy);
    let steps: Vec<f64> = benchmark.probes.iter().filter(covers).filter_map(change).collect();
    let (tolerance, step) = (policy.tolerance.ln_1p(), median(&steps));
    let is_confirmed = match steps[..] {
        [] => return Outcome::Inconclusive,
        [only] => only.abs() <= tolerance || only.abs() > CLEAR,
        [first, second] => first * second > 0.0 && first.abs().min(second.abs()) > tolerance,
        _ => true,
    };
    match (is_confirmed, step.abs() <= tolerance) {
        (false, _) => Outcome::Inconclusive,
        (true, true) => Outcome::Harmless(step.exp_m1()),
        (true, false) => Outcome::Changes(step.exp_m1()),
    }
}
