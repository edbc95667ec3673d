//! The interval of a score, which always includes the variation between forks.

use super::fork::ForkJudgement;
use super::verdict::{Reason, ReasonCode};
use crate::stats::forks::{MOST_NEEDED, PRIOR, Precision, prior};
use crate::stats::{mean, variance};
use crate::timeline::{Benchmark, Fork};
use crate::words::{count, percent};

/// JMH's error is for 99.9%, which is at least this many standard errors.
const JMH_ERRORS: f64 = 3.3;

/// The relative variance of a fork's score that shows within the fork, and that printing has rounded away.
pub fn within(benchmark: &Benchmark, forks: &[(&Fork, &ForkJudgement)], score: Option<f64>) -> f64 {
    let of_forks: Vec<f64> =
        (forks.iter()).filter_map(|(fork, judged)| Some(of_batches(&judged.batches(fork), judged.score?))).collect();
    let of_summary = benchmark.summary.and_then(|summary| Some((summary.error? / summary.score / JMH_ERRORS).powi(2)));
    let rounded = score.map_or(0.0, |score| (benchmark.rounding / score).powi(2) / 4.0);
    rounded + if of_forks.is_empty() { of_summary.unwrap_or(0.0) } else { mean(&of_forks) }
}

/// The relative variance of a score that is the mean of these batches.
pub fn of_batches(batches: &[f64], score: f64) -> f64 {
    variance(batches) / batches.len() as f64 / score.powi(2)
}

/// A summary without forks counts as one.
pub fn of_scores(scores: &[f64], within: f64) -> Option<Precision> {
    let levels: Vec<f64> = if scores.is_empty() { vec![0.0] } else { scores.iter().map(|it| it.ln()).collect() };
    Some(Precision::new(&levels, prior(PRIOR, within, None))).filter(|precision| precision.margin().exp().is_finite())
}

pub fn remark(precision: Precision, tolerance: f64) -> Option<Reason> {
    let needed = match precision.forks_for(tolerance) {
        Some(forks) if forks <= precision.forks => return None,
        Some(forks) => format!("about {}", count(forks as usize, "fork")),
        None => format!("over {MOST_NEEDED} forks"),
    };
    let (margin, have) = (percent(precision.margin().exp_m1()), count(precision.forks as usize, "fork"));
    Some(
        ReasonCode::Imprecise
            .because(format!("With {have} it is known to ±{margin}; {} takes {needed}.", percent(tolerance))),
    )
}
