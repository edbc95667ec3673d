//! The first stage of a comparison: one value for each fork of a side.

use crate::stats::{VarianceEstimate, mean};

#[derive(Clone, Debug, Default)]
pub struct ForkSamples {
    /// The logarithm of each fork's cost, so that higher is worse in every mode.
    pub log_costs: Vec<f64>,
    /// Whether the scores are rates, of which the cost is the reciprocal.
    pub is_rate: bool,
}

impl ForkSamples {
    pub fn from_costs(costs: impl IntoIterator<Item = f64>) -> Self {
        Self { log_costs: costs.into_iter().map(f64::ln).collect(), is_rate: false }
    }

    pub fn fork_count(&self) -> usize {
        self.log_costs.len()
    }

    /// The logarithm of the cost at the mean score, so that the scores in a report give the slowdown beside them.
    pub fn compute_log_mean_cost(&self) -> f64 {
        let sign = if self.is_rate { -1.0 } else { 1.0 };
        sign * mean(&self.log_costs.iter().map(|log_cost| (sign * log_cost).exp()).collect::<Vec<_>>()).ln()
    }

    pub fn estimate_variance(&self) -> VarianceEstimate {
        VarianceEstimate::of(&self.log_costs)
    }

    /// The log ratio of the slowest fork to the fastest.
    pub fn compute_range(&self) -> f64 {
        let log_costs = || self.log_costs.iter().copied();
        log_costs().fold(f64::MIN, f64::max) - log_costs().fold(f64::MAX, f64::min)
    }
}
