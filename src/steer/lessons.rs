//! What a steered fork takes from the earlier forks of its benchmark, and from a plan.

use super::length;
use crate::config::Policy;
use crate::judge::{ForkJudgement, Judgement, ReasonCode, judge_fork, level, speed};
use crate::stats::trend::{Series, trend};
use crate::stats::{mean, median};
use crate::timeline::event::{Attempted, Lesson, Rule};
use crate::timeline::{Benchmark, Ending, Fork, Settings, Stage};

/// The most forks of one benchmark that are run again.
const MOST_DISCARDED: usize = 4;
/// An iteration that is this much slower than the usual one held a pause.
const PAUSE: f64 = 0.25;
/// A measurement spans this many of the pauses that recur.
const PAUSES_SPANNED: f64 = 3.0;
/// Where forks disagree, the next measures for this many seconds, in which the host may show that it was the cause.
/// A comparison has the other side's forks for that.
const SPAN_OF_WANDER: f64 = 4.0;
/// The chance that noise may have of passing for a leak.
const CHANCE: f64 = 0.001;

/// The rule for the next fork, apart from its limits. `judged` is of the benchmark's forks so far.
pub fn rule(
    benchmark: &Benchmark,
    judged: &Judgement,
    planned: Option<Settings>,
    comparing: bool,
    policy: &Policy,
) -> Rule {
    let own = benchmark.declared.unwrap_or_default();
    let of_discarded: Vec<_> = benchmark.discarded.iter().map(|fork| judge_fork(benchmark, fork, policy)).collect();
    let kept = || benchmark.forks.iter().zip(&judged.forks).filter(|(fork, _)| fork.steered);
    let discarded = || benchmark.discarded.iter().zip(&of_discarded);
    let scaling = level::scaling(&kept().chain(discarded()).map(|(_, judged)| &judged.levels).collect::<Vec<_>>());
    let warm =
        kept().chain(discarded()).filter_map(|(fork, it)| Warm::of(fork, it, &speed::levels(benchmark, fork, scaling)));
    let warm: Vec<Warm> = warm.collect();

    // Quiet is less convincing where another fork took longer, and not at all before a change that one has seen.
    let seconds = |stage: Stage| f64::from(stage.iterations) * stage.seconds;
    let usual = kept().filter_map(|(_, judged)| judged.settled).chain(planned.map(|it| seconds(it.warmup)));
    let surprises = discarded().filter(|(fork, _)| matches!(fork.ending, Ending::Discarded(Lesson::WarmLonger(_))));
    let surprises = surprises.map(|(fork, _)| fork.windows.iter().map(|window| window.seconds()).sum::<f64>());
    let spans = warm.iter().filter_map(|warm| warm.span_of_pauses(policy.tolerance));
    let spans = spans.chain(span_of_leak(&warm, policy.tolerance)).chain(planned.map(|it| seconds(it.measurement)));
    let spans = spans.chain((judged.has(ReasonCode::ForksDisagree) && !comparing).then_some(SPAN_OF_WANDER));
    Rule {
        comparing,
        known_warmup: usual.map(|seconds| seconds / 2.0).chain(surprises).fold(0.0, f64::max),
        known_measurement: spans.fold(0.0, f64::max),
        between_forks: judged.precision.map(|precision| precision.deviation()),
        test: length::test(benchmark, own),
        may_discard: own.forks > 0 && benchmark.discarded.len() < MOST_DISCARDED,
        ..Rule::default()
    }
}

/// The callers that discarded forks found climbing.
pub fn hastened(benchmark: &Benchmark) -> &[Attempted] {
    let lessons = benchmark.discarded.iter().rev().find_map(|fork| match &fork.ending {
        Ending::Discarded(Lesson::Hasten(attempted)) => Some(attempted.as_slice()),
        _ => None,
    });
    lessons.unwrap_or_default()
}

/// A fork's iterations after the JIT was done: when each began, and the logarithm of its cost.
struct Warm {
    points: Vec<(f64, f64)>,
    seconds: f64,
}

impl Warm {
    fn of(fork: &Fork, judged: &ForkJudgement, levels: &[f64]) -> Option<Self> {
        let (settled, mut elapsed, mut points) = (judged.settled?, 0.0, Vec::new());
        for (index, window) in fork.windows.iter().enumerate() {
            if elapsed >= settled && !fork.tests.contains(&index) {
                points.push((elapsed, levels[index]));
            }
            elapsed += window.seconds();
        }
        Some(Self { seconds: elapsed - points.first()?.0, points })
    }

    /// How long to measure for, if pauses recur and are a noticeable part of the score.
    fn span_of_pauses(&self, tolerance: f64) -> Option<f64> {
        let levels: Vec<f64> = self.points.iter().map(|&(_, level)| level).collect();
        let usual = median(&levels);
        let is_slow = |level: f64| level - usual > PAUSE.ln_1p();
        let pauses = levels.windows(3).filter(|near| is_slow(near[1]) && !is_slow(near[0]) && !is_slow(near[2]));
        let (count, weight) =
            (pauses.count(), mean(&levels.iter().map(|it| (it - usual).exp_m1()).collect::<Vec<_>>()));
        (count >= 2 && weight > tolerance / 2.0).then(|| PAUSES_SPANNED * self.seconds / count as f64)
    }
}

/// How long it takes for a slowdown that several forks share to reach twice the tolerance.
fn span_of_leak(forks: &[Warm], tolerance: f64) -> Option<f64> {
    let series = |warm: &Warm| Series::new(&warm.points.iter().map(|it| it.1).enumerate().collect::<Vec<_>>());
    let found = trend(&forks.iter().map(series).collect::<Vec<_>>())?;
    let seconds = mean(&forks.iter().map(|warm| warm.seconds).collect::<Vec<_>>());
    (forks.len() >= 2 && found.chance < CHANCE && found.change > tolerance / 5.0)
        .then(|| seconds * 2.0 * tolerance / found.change)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warm(level: impl Fn(usize) -> f64) -> Warm {
        let points = (0..40).map(|at| (0.2 * at as f64, level(at) + 0.001 * (at % 2) as f64)).collect();
        Warm { points, seconds: 8.0 }
    }

    #[test]
    fn a_pause_that_recurs_is_spanned_and_a_single_one_is_not() {
        assert_eq!(warm(|at| f64::from(at % 10 == 5)).span_of_pauses(0.05), Some(6.0));
        assert_eq!(warm(|at| f64::from(at == 5)).span_of_pauses(0.05), None);
    }

    #[test]
    fn a_leak_that_two_forks_share_is_measured_until_it_shows() {
        let leaking = || warm(|at| 0.04 * at as f64 / 39.0);
        assert!((19.0..21.0).contains(&span_of_leak(&[leaking(), leaking()], 0.05).unwrap()));
        assert_eq!(span_of_leak(&[leaking()], 0.05), None);
        assert_eq!(span_of_leak(&[leaking(), warm(|_| 0.0)], 0.05), None);
    }
}
