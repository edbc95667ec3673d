//! The third stage of a comparison: one group-sequential test of "no change" against "twice the threshold slower".
//!
//! Each look gives a repeated confidence interval (Jennison and Turnbull, "Interim analyses: the repeated confidence
//! interval approach", JRSS B 51, 1989): Student's interval at that look's nominal levels, which come from
//! [`compute_nominal_levels`]. The intervals of all looks hold together, so the decision needs only the latest one,
//! whatever ended the sampling. A live comparison has a look for each fork per side, and a stored one has one look.

use super::estimate::Estimate;
use super::outcome::{Decision, Outcome, Reason};
use crate::stats::forks::{MOST_NEEDED, count_required_forks};
use crate::stats::spending::compute_nominal_levels;
use crate::stats::{CONFIDENCE, VarianceEstimate, t_cdf};

/// The default of `--max-forks` in a live comparison.
pub const DEFAULT_MAX_FORKS: u32 = 30;
/// The error rate of each bound over all looks. A live comparison divides the lower bound's among its hypotheses.
const ONE_SIDED_ALPHA: f64 = (1.0 - CONFIDENCE) / 2.0;
/// The forks per side that it takes to rule out a second mode which half of all forks have. With 6, a side misses it
/// with probability 1/64, which could give a false pass.
pub const MIN_FORKS_TO_PASS: usize = 6;
/// A false alarm needs each side to miss a different mode, which has probability 1/256 with 4 forks.
const MIN_FORKS_TO_FAIL: usize = 4;
/// Below those counts a bound lies at least this factor from the estimate. It is twice the default `--fork-spread`.
const UNSEEN_MODE_RATIO: f64 = 1.5;
/// The test stops for futility where the predictive probability of a decision at the last look is below this.
const MIN_PREDICTIVE_POWER: f64 = 0.1;

pub struct SequentialTest {
    /// The error rate of the lower bound for one hypothesis.
    alpha: f64,
    /// For each look, the nominal levels of the lower and the upper bound.
    nominal_levels: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub struct TestResult {
    pub estimate: Estimate,
    pub decision: Decision,
    pub threshold: f64,
    /// The lower and the upper bound of the slowdown. They are -1 and infinite where warmup has no bound.
    pub bounds: [f64; 2],
    /// The probability that the same code on both sides would be `regressed`.
    pub false_alarm_probability: f64,
    /// The forks per side that would decide an inconclusive result, if the estimate stayed as it is.
    pub required_forks: Option<u32>,
}

impl SequentialTest {
    /// For up to `max_forks` looks, with a Bonferroni correction of false alarms over `hypothesis_count` tests.
    pub fn new(max_forks: u32, hypothesis_count: usize) -> Self {
        let alpha = ONE_SIDED_ALPHA / hypothesis_count.max(1) as f64;
        let look_count = max_forks.min(MOST_NEEDED) as usize;
        let [lower, upper] = [alpha, ONE_SIDED_ALPHA].map(|alpha| compute_nominal_levels(alpha, look_count));
        Self { alpha, nominal_levels: lower.into_iter().zip(upper).map(Into::into).collect() }
    }

    /// For stored results, where it is Student's fixed-sample test.
    pub fn with_single_look() -> Self {
        Self::new(1, 1)
    }

    pub fn look_count(&self) -> usize {
        self.nominal_levels.len()
    }

    pub fn evaluate(&self, estimate: Estimate, threshold: f64) -> TestResult {
        let [lower_margin, upper_margin] = self.compute_margins(&estimate);
        let bounds = [estimate.log_ratio - lower_margin, estimate.log_ratio + upper_margin].map(f64::exp_m1);
        let decision = self.decide(&estimate, bounds, threshold);
        let threshold_statistic = threshold.ln_1p() / estimate.standard_error();
        let is_undecided = decision.outcome() == Outcome::Inconclusive && estimate.is_warm();
        TestResult {
            false_alarm_probability: t_cdf(-threshold_statistic, estimate.fork_variance.degrees_of_freedom)
                .min(self.alpha),
            required_forks: is_undecided.then(|| self.predict_required_forks(&estimate, threshold)).flatten(),
            estimate,
            decision,
            threshold,
            bounds,
        }
    }

    fn decide(&self, estimate: &Estimate, [lower, upper]: [f64; 2], threshold: f64) -> Decision {
        let exceeds_threshold = estimate.log_ratio.abs() > threshold.ln_1p();
        Decision::Decided(if exceeds_threshold && lower > 0.0 {
            Reason::SlowdownConfirmed
        } else if exceeds_threshold && upper < 0.0 {
            Reason::SpeedupConfirmed
        } else if !estimate.is_warm() {
            Reason::NotWarm
        } else if !exceeds_threshold && upper < 2.0 * threshold {
            Reason::SlowdownRuledOut
        } else if estimate.fork_count >= self.look_count() {
            Reason::ForkLimit
        } else if estimate.fork_count >= MIN_FORKS_TO_PASS
            && self.compute_predictive_power(estimate, threshold) < MIN_PREDICTIVE_POWER
        {
            Reason::Futility
        } else {
            return Decision::Continue;
        })
    }

    /// The distances from the log ratio to its lower and its upper bound.
    fn compute_margins(&self, estimate: &Estimate) -> [f64; 2] {
        let levels = self.nominal_levels[estimate.fork_count.min(self.look_count()) - 1];
        let [lower_warmup_error, upper_warmup_error] = estimate.warmup_error;
        let systematic_errors = [lower_warmup_error, upper_warmup_error + estimate.normalization_error];
        [0, 1].map(|bound| {
            let min_forks = [MIN_FORKS_TO_FAIL, MIN_FORKS_TO_PASS][bound].min(self.look_count());
            let min_margin = if estimate.fork_count < min_forks { UNSEEN_MODE_RATIO.ln() } else { 0.0 };
            estimate.compute_margin(levels[bound]).max(min_margin) + systematic_errors[bound]
        })
    }

    /// The probability that the last look excludes zero from below or twice the threshold from above, under a flat
    /// prior on the log ratio.
    fn compute_predictive_power(&self, estimate: &Estimate, threshold: f64) -> f64 {
        let last = estimate.extrapolate(self.look_count());
        let [lower_margin, upper_margin] = self.compute_margins(&last);
        let deviation = (estimate.standard_error().powi(2) - last.standard_error().powi(2)).sqrt();
        let slack = [estimate.log_ratio - lower_margin, (2.0 * threshold).ln_1p() - estimate.log_ratio - upper_margin];
        slack.iter().map(|slack| t_cdf(slack / deviation, last.fork_variance.degrees_of_freedom)).sum()
    }

    fn predict_required_forks(&self, estimate: &Estimate, threshold: f64) -> Option<u32> {
        let (log_ratio, fork_count) = (estimate.log_ratio, estimate.fork_count);
        let [lower_level, upper_level] = self.nominal_levels[self.look_count() - 1];
        let (level, max_margin) = match log_ratio.abs() > threshold.ln_1p() {
            true => (if log_ratio > 0.0 { lower_level } else { upper_level }, log_ratio.abs()),
            false => (upper_level, (2.0 * threshold).ln_1p() - log_ratio),
        };
        let variance = VarianceEstimate {
            variance: estimate.standard_error().powi(2) * fork_count as f64,
            ..estimate.fork_variance
        };
        let required = count_required_forks(variance, fork_count as u32, 1.0 - level, max_margin)?;
        Some(required.max((fork_count + 1).max(MIN_FORKS_TO_PASS.min(self.look_count())) as u32))
    }
}

impl TestResult {
    /// `bounds`, where both are finite.
    pub fn interval(&self) -> Option<[f64; 2]> {
        Some(self.bounds).filter(|&[lower, upper]| lower > -1.0 && upper.is_finite())
    }

    pub fn confirms_change(&self) -> bool {
        matches!(self.decision.outcome(), Outcome::Regressed | Outcome::Improved)
    }

    /// Whether the estimate is a slowdown beyond the threshold.
    pub fn looks_slower(&self) -> bool {
        self.estimate.slowdown() > self.threshold
    }

    /// Whether the interval excludes a slowdown of twice the threshold.
    pub fn rules_out_slowdown(&self) -> bool {
        self.bounds[1] < 2.0 * self.threshold
    }

    /// Whether further forks could still confirm a slowdown, or are needed to rule one out.
    pub fn is_slowdown_undecided(&self) -> bool {
        self.decision == Decision::Continue && (self.estimate.log_ratio > 0.0 || !self.rules_out_slowdown())
    }
}

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
