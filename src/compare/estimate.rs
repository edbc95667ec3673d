//! The second stage of a comparison: the log ratio of the head's cost to the base's, with its errors.
//! Arrays of two hold the base and then the head.

use super::modes::split_modes;
use super::samples::ForkSamples;
use crate::stats::{VarianceEstimate, t_quantile};

#[derive(Clone, Debug)]
pub struct Estimate {
    /// Positive is worse.
    pub log_ratio: f64,
    /// The variance of one fork's log cost.
    pub fork_variance: VarianceEstimate,
    /// The variance of `log_ratio`, in units of `fork_variance`.
    variance_factor: f64,
    /// That of the side with fewer forks.
    pub fork_count: usize,
    /// The slowdown that CPU speed normalization may have hidden, as a log ratio.
    pub normalization_error: f64,
    /// How far further warmup could lower `log_ratio`, and how far it could raise it. Zero where both sides are warm.
    pub warmup_error: [f64; 2],
    /// Each side's fast and slow mode, where the estimate is stratified by mode.
    pub modes: Option<[[ForkSamples; 2]; 2]>,
}

impl Estimate {
    /// The ratio of the mean scores. Where both sides are bimodal it is stratified by mode, unless that could hide a
    /// slowdown of over `threshold`, as when the head takes the slow mode more often.
    pub fn new(sides: [&ForkSamples; 2], prior: VarianceEstimate, threshold: f64) -> Self {
        let overall = Self::compare_means(sides, prior);
        let [Some(base_modes), Some(head_modes)] = sides.map(|side| split_modes(side, prior)) else { return overall };
        let stratified = overall.stratify([base_modes, head_modes], prior);
        if overall.log_ratio - stratified.log_ratio <= threshold.ln_1p() { stratified } else { overall }
    }

    /// Student's two-sample estimate, with the moderated variance of Smyth (2004).
    fn compare_means([base, head]: [&ForkSamples; 2], prior: VarianceEstimate) -> Self {
        Self {
            log_ratio: head.compute_log_mean_cost() - base.compute_log_mean_cost(),
            fork_variance: base.estimate_variance().pool(head.estimate_variance()).pool(prior),
            variance_factor: 1.0 / base.fork_count() as f64 + 1.0 / head.fork_count() as f64,
            fork_count: base.fork_count().min(head.fork_count()),
            normalization_error: 0.0,
            warmup_error: [0.0; 2],
            modes: None,
        }
    }

    /// The inverse-variance mean of the log ratios of the two modes.
    fn stratify(&self, modes: [[ForkSamples; 2]; 2], prior: VarianceEstimate) -> Self {
        let [fast, slow] = [0, 1].map(|mode| Self::compare_means([&modes[0][mode], &modes[1][mode]], prior));
        let residual =
            modes.iter().flatten().map(ForkSamples::estimate_variance).reduce(VarianceEstimate::pool).unwrap_or(prior);
        // Modes whose ratios differ are not the same two on both sides, so that difference bounds the error from below.
        let interaction = (fast.log_ratio - slow.log_ratio).powi(2) / (fast.variance_factor + slow.variance_factor);
        let variance_factor = 1.0 / (1.0 / fast.variance_factor + 1.0 / slow.variance_factor);
        Self {
            log_ratio: variance_factor
                * (fast.log_ratio / fast.variance_factor + slow.log_ratio / slow.variance_factor),
            // Choosing the split from the data has lowered the residual, so the prior adds no degrees of freedom.
            fork_variance: VarianceEstimate {
                variance: residual.moderated(prior).variance.max(interaction),
                ..residual
            },
            variance_factor,
            modes: Some(modes),
            ..*self
        }
    }

    /// The estimate at `fork_count` forks per side, if the ratio and the variance stayed as they are.
    pub fn extrapolate(&self, fork_count: usize) -> Self {
        let information_fraction = self.fork_count as f64 / fork_count as f64;
        let degrees_of_freedom = self.fork_variance.degrees_of_freedom + 2.0 * (fork_count - self.fork_count) as f64;
        Self {
            fork_variance: VarianceEstimate { degrees_of_freedom, ..self.fork_variance },
            variance_factor: self.variance_factor * information_fraction,
            fork_count,
            normalization_error: self.normalization_error * information_fraction.sqrt(),
            modes: None,
            ..*self
        }
    }

    /// The relative change of the cost.
    pub fn slowdown(&self) -> f64 {
        self.log_ratio.exp_m1()
    }

    pub fn is_warm(&self) -> bool {
        self.warmup_error == [0.0; 2]
    }

    pub fn standard_error(&self) -> f64 {
        (self.fork_variance.variance * self.variance_factor).sqrt()
    }

    /// The distance from `log_ratio` to Student's one-sided bound at `significance_level`.
    pub fn compute_margin(&self, significance_level: f64) -> f64 {
        t_quantile(1.0 - significance_level, self.fork_variance.degrees_of_freedom) * self.standard_error()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::forks::PRIOR;

    fn estimate_costs(base: &[f64], head: &[f64], prior: VarianceEstimate) -> Estimate {
        let [base, head] = [base, head].map(|costs| ForkSamples::from_costs(costs.iter().copied()));
        Estimate::new([&base, &head], prior, 0.05)
    }

    #[test]
    fn without_a_prior_the_margin_is_that_of_students_two_sample_test() {
        let [base, head] = [[0.0, 0.1, 0.2], [1.0, 1.1, 1.2]].map(|log_costs| log_costs.map(f64::exp));
        let estimate = estimate_costs(&base, &head, VarianceEstimate { variance: 0.0, degrees_of_freedom: 0.0 });
        assert!((estimate.log_ratio - 1.0).abs() < 1e-12);
        // t(0.975, 4) = 2.776, and the standard error is 0.1 × sqrt(2 / 3).
        assert!((estimate.compute_margin(0.025) - 0.2776 * (2.0_f64 / 3.0).sqrt()).abs() < 1e-4);
    }

    #[test]
    fn bimodal_sides_are_stratified_unless_the_head_takes_the_slow_mode_more_often() {
        let base = [10.0, 10.0, 10.0, 14.0, 14.0];
        let slower_modes = estimate_costs(&base, &[11.0, 11.0, 11.0, 11.0, 15.4], PRIOR);
        assert!(slower_modes.modes.is_some() && (slower_modes.slowdown() - 0.1).abs() < 1e-9);
        let shifted_share = estimate_costs(&base, &[10.0, 14.0, 14.0, 14.0, 14.0], PRIOR);
        assert!(shifted_share.modes.is_none() && (shifted_share.slowdown() - (13.2 / 11.6 - 1.0)).abs() < 1e-9);
    }
}
