//! The check that every fork is accounted for, and ended normally.

use super::finding::{Check, Finding};
use super::verdict::ReasonCode;
use crate::timeline::event::Skip;
use crate::timeline::{Benchmark, Ending, Fork};

const EVIDENCE: &str = "Every fork is accounted for, and ended normally.";

pub fn check_fork(fork: &Fork, measured: &[usize]) -> Finding {
    let ending = match &fork.ending {
        Ending::Failed(failure) => {
            Some(ReasonCode::Failure.because(format!("It failed with {}.", failure.trim_end_matches('.'))))
        }
        Ending::Unsettled(cause) => Some(ReasonCode::NeverSettled.because(format!("It never settled. {cause}"))),
        Ending::OutOfTime(cause) => Some(ReasonCode::Incomplete.because(cause).mended_by("Raise that limit.")),
        Ending::Cut => {
            Some(ReasonCode::Incomplete.because("A fork was cut short or lost its link, so its scores are left out."))
        }
        Ending::Complete | Ending::Discarded(_) => None,
    };
    let has_nan = measured.iter().any(|&index| !fork.scores[index].is_finite());
    let nan = has_nan
        .then(|| ReasonCode::NanScore.because("An iteration's score is not a number that a benchmark can have."));
    Check::Complete.holds(EVIDENCE).with(ending.into_iter().chain(nan))
}

/// What is missing from a benchmark as a whole.
pub fn check_benchmark(benchmark: &Benchmark) -> Finding {
    let stopped = if benchmark.skipped == Some(Skip::Budget) {
        let reason = ReasonCode::NotMeasured.because("It was not measured, because the time budget ran out.");
        Some(reason.mended_by("Raise --budget, or continue with --resume."))
    } else {
        let reason = ReasonCode::Incomplete.because("The run stopped before this benchmark was finished.");
        (!benchmark.done).then(|| reason.mended_by("Continue with --resume."))
    };
    let untuned = benchmark.tuning.as_ref().filter(|tuning| tuning.settings.is_none());
    let has_nan = benchmark.summary.is_some_and(|summary| !summary.score.is_finite());
    let reasons = [
        has_nan.then(|| ReasonCode::NanScore.because("The score is not a number that a benchmark can have.")),
        stopped,
        benchmark.shortfall.as_ref().map(|what| ReasonCode::Incomplete.because(what)),
        untuned.map(|tuning| ReasonCode::NotTuned.because(&tuning.note)),
    ];
    Check::Complete.holds(EVIDENCE).with(reasons.into_iter().flatten())
}
