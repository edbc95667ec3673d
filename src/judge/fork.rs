//! Puts one fork through the checks. Level and completeness are checked over all forks, in the parent module.

use super::activity::Activity;
use super::callers::{self, Pending};
use super::finding::{Check, Finding, State};
use super::level::Levels;
use super::load::{OVERLOADED_HOST, PAGING};
use super::rejection::{Cause, Disturbances};
use super::undisturbed::{self, Measurement};
use super::verdict::{Reason, Verdict};
use super::{compiled, complete, quiet};
use crate::config::Policy;
use crate::stats::{batch_means, mean};
use crate::timeline::{Benchmark, Fork, Mode, Phase};

#[derive(Clone, Debug, Default)]
pub struct ForkJudgement {
    /// The measurement iterations that are not accepted, in order.
    pub rejections: Vec<(usize, Cause)>,
    /// For each JIT event, whether it concerns hot code.
    pub material: Vec<bool>,
    pub findings: Vec<Finding>,
    pub measured: usize,
    /// The mean of the accepted iterations.
    pub score: Option<f64>,
    pub levels: Levels,
    /// The workers' share of time lost to other programs.
    pub host_load: f64,
    /// Seconds of iterations after which the JIT had done all that is material; none without evidence.
    pub jit_done: Option<f64>,
    /// The same, or those after which the heap had stopped growing if that took longer.
    pub settled: Option<f64>,
    /// The seconds that the kernel took to give a growing heap fresh pages.
    pub paged: f64,
    /// Seconds of iterations after which those pages no longer disturbed one.
    pub paged_until: f64,
    /// The callers whose tier-up may yet change the score.
    pub pending: Vec<Pending>,
}

impl ForkJudgement {
    pub fn cause(&self, index: usize) -> Option<&Cause> {
        self.rejections.binary_search_by_key(&index, |&(index, _)| index).ok().map(|found| &self.rejections[found].1)
    }

    pub fn reasons(&self) -> impl Iterator<Item = &Reason> {
        self.findings.iter().flat_map(|finding| &finding.reasons)
    }

    pub fn state(&self, check: Check) -> State {
        self.findings.iter().find(|finding| finding.check == check).map_or(State::Unknown, |finding| finding.state)
    }

    pub fn is_unwarmed(&self) -> bool {
        self.reasons().any(|reason| reason.code.verdict() == Verdict::Unwarmed)
    }

    pub fn is_overloaded(&self) -> bool {
        self.host_load >= OVERLOADED_HOST
    }

    /// The accepted scores as a few batch means, which stand in for independent samples.
    pub fn batches(&self, fork: &Fork) -> Vec<f64> {
        batch_means(&self.accepted(fork).iter().map(|&index| fork.scores[index]).collect::<Vec<_>>())
    }

    pub fn accepted(&self, fork: &Fork) -> Vec<usize> {
        fork.indices(Phase::Measurement).filter(|&index| self.cause(index).is_none()).collect()
    }
}

/// The mean of some iterations as JMH takes it: in sample mode, over all their samples.
pub fn jmh_mean<'a>(mode: Mode, iterations: impl Iterator<Item = (&'a Fork, usize)>) -> Option<f64> {
    let (sum, weights) = iterations.fold((0.0, 0.0), |(sum, weights), (fork, index)| {
        let weight = fork
            .windows
            .get(index)
            .filter(|_| mode == Mode::SampleTime)
            .map_or(1.0, |window| window.samples.max(1) as f64);
        (sum + weight * fork.scores[index], weights + weight)
    });
    Some(sum / weights).filter(|mean| mean.is_finite())
}

pub fn judge_fork(benchmark: &Benchmark, fork: &Fork, policy: &Policy) -> ForkJudgement {
    let measured: Vec<usize> = fork.indices(Phase::Measurement).collect();
    let mut judged = judge_iterations(&Activity::new(benchmark, fork), &measured, policy);
    judged.findings.push(complete::check_fork(fork, &measured));
    judged
}

/// Judges a fork as if these iterations, which run up to its last, were its measurement. A steered fork asks this as it goes.
pub fn judge_iterations(activity: &Activity, measured: &[usize], policy: &Policy) -> ForkJudgement {
    let (fork, disturbances) = (activity.fork, Disturbances::new(activity, policy));
    let rejections = disturbances.rejections(measured);
    let is_accepted = |index: &usize| rejections.binary_search_by_key(index, |&(index, _)| index).is_err();
    let accepted: Vec<usize> = measured.iter().copied().filter(is_accepted).collect();
    let measurement = Measurement { measured, accepted: &accepted, rejections: &rejections };
    let mut judged = ForkJudgement {
        measured: measured.len(),
        score: jmh_mean(activity.benchmark.id.mode, accepted.iter().map(|&index| (fork, index))),
        host_load: activity.mean_load(measured, |load| load.host),
        material: activity.material.clone(),
        ..ForkJudgement::default()
    };
    if let Some(missing) = activity.missing_evidence() {
        judged.findings.extend([Check::Compiled, Check::Final].map(|check| check.stops_at(missing.clone())));
    } else {
        let last = [fork.windows.len() - 1];
        let kept = if accepted.is_empty() { &last } else { &accepted[..] };
        let (is_final, pending) = callers::check(activity, &disturbances, mean(&activity.levels_of(kept)), policy);
        (judged.findings, judged.pending) =
            (vec![compiled::check(activity, kept, policy.tolerance), is_final], pending);
        judged.paged = activity.loads.iter().zip(&fork.windows).map(|(load, it)| load.paging * it.seconds()).sum();
        let jit_done = match judged.state(Check::Compiled) {
            State::Fails => activity.clock.total().elapsed,
            _ => jit_done(activity, &disturbances, policy.tolerance),
        };
        let paged_until = |share: f64| {
            let last = activity.loads.iter().rposition(|load| load.paging >= share);
            last.map_or(0.0, |index| activity.clock.before(index + 1).elapsed)
        };
        judged.paged_until = paged_until(PAGING);
        (judged.jit_done, judged.settled) = (Some(jit_done), Some(jit_done.max(paged_until(2.0 * PAGING))));
    }
    judged.findings.push(undisturbed::check(activity, &disturbances, &measurement, policy.tolerance));
    judged.findings.push(quiet::check(activity, measured, judged.host_load));
    judged.levels = Levels::new(activity, &disturbances, &accepted, !judged.is_unwarmed());
    ForkJudgement { rejections, ..judged }
}

/// When the last material work of the JIT ended, in seconds of iterations.
fn jit_done(activity: &Activity, disturbances: &Disturbances, tolerance: f64) -> f64 {
    let busy_until = |index: usize| {
        let is_cold = || compiled::to_gain(&activity.profile(index..index + 1)) > 2.0 * tolerance;
        let part = match (activity.moves[index], &disturbances.causes[index]) {
            (Some(moved), _) => moved.done,
            // One busy iteration among calm ones is a large program's trickle, or JMH's own code.
            (None, Some(Cause::CompilerLoad(..))) if index > 0 && disturbances.is_calm(index - 1) => return None,
            (None, Some(_)) => 1.0,
            (None, None) => is_cold().then_some(1.0)?,
        };
        Some(activity.clock.before(index).elapsed + part * activity.fork.windows[index].seconds())
    };
    (0..activity.fork.windows.len()).rev().find_map(busy_until).unwrap_or(0.0)
}
