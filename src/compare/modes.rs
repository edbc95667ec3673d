//! Detects bimodal forks, as when a race decides what is inlined.

use super::samples::ForkSamples;
use crate::stats::{VarianceEstimate, mean};

/// The minimum distance between two modes, in standard deviations of the forks within them.
const MIN_SEPARATION: f64 = 6.0;
/// Fewer forks than this fall into two clusters by chance.
const MIN_FORK_COUNT: usize = 5;

/// Splits `samples` at their widest gap into the fast mode and the slow mode, if they are bimodal.
pub fn split_modes(samples: &ForkSamples, prior: VarianceEstimate) -> Option<[ForkSamples; 2]> {
    let mut sorted = samples.log_costs.clone();
    sorted.sort_by(f64::total_cmp);
    let gap = |index: &usize| sorted[*index] - sorted[index - 1];
    let (fast, slow) = sorted.split_at((1..sorted.len()).max_by(|a, b| gap(a).total_cmp(&gap(b)))?);
    let within_modes = VarianceEstimate::of(fast).pool(VarianceEstimate::of(slow)).moderated(prior);
    let is_separated = mean(slow) - mean(fast) > MIN_SEPARATION * within_modes.variance.sqrt();
    (sorted.len() >= MIN_FORK_COUNT && is_separated)
        .then(|| [fast, slow].map(|mode| ForkSamples { log_costs: mode.to_vec(), is_rate: samples.is_rate }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::forks::PRIOR;

    #[test]
    fn only_five_or_more_forks_with_a_wide_gap_are_bimodal() {
        let split = |log_costs: &[f64]| {
            let samples = ForkSamples { log_costs: log_costs.to_vec(), is_rate: false };
            split_modes(&samples, PRIOR).map(|modes| modes.map(|mode| mode.log_costs))
        };
        assert_eq!(split(&[0.3, 0.0, 0.31, 0.01, 0.0]), Some([vec![0.0, 0.0, 0.01], vec![0.3, 0.31]]));
        assert_eq!(split(&[0.0, 0.1, 0.2, 0.31, 0.4]), None);
        assert_eq!(split(&[0.0, 0.0, 0.3]), None);
    }
}
