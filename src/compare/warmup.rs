//! How far further warmup could move the ratio of two sides.

use std::f64::consts::LN_2;

use super::side::Side;
use crate::judge::{ForkJudgement, ReasonCode};
use crate::stats::{mean, median};
use crate::timeline::{Fork, Phase};

/// The remaining decline of a cost, as a multiple of its decline during the measurement.
const REMAINING_DECLINE_FACTOR: f64 = 4.0;
/// The log ratio by which any side that is not warm may differ from its warm cost, in either direction. One such run
/// has been seen to differ by 78% from an adaptive run of the same commit.
const MIN_WARMUP_ERROR: f64 = LN_2;

/// How far further warmup could lower the log ratio of `head` to `base`, and how far it could raise it.
pub fn bound_warmup_error(base: &Side, head: &Side) -> [f64; 2] {
    let [[base_decline, base_increase], [head_decline, head_increase]] =
        [base, head].map(|side| if side.is_warm() { [0.0; 2] } else { [bound_decline(side), MIN_WARMUP_ERROR] });
    [head_decline + base_increase, head_increase + base_decline]
}

/// How much lower the log cost may be once `side` is warm; infinite where the code that it will run is unknown.
fn bound_decline(side: &Side) -> f64 {
    // Warmup does not bring such code into the top tier.
    if side.judgement.has(ReasonCode::CompilationGivenUp) || side.judgement.has(ReasonCode::DeoptimizationLoop) {
        return MIN_WARMUP_ERROR;
    }
    let has_final_code_pending = side
        .list_warmup_reasons()
        .any(|it| matches!(it.code, ReasonCode::LowerTier | ReasonCode::NoWarmup | ReasonCode::TierUpUntried));
    if has_final_code_pending {
        return f64::INFINITY;
    }
    let measure_decline = |(fork, _): &(&Fork, &ForkJudgement)| {
        let log_costs: Vec<f64> =
            fork.indices(Phase::Measurement).map(|index| side.benchmark.cost(fork, index).ln()).collect();
        let third = log_costs.len().div_ceil(3);
        let (first, last) = (median(&log_costs[..third]), median(&log_costs[log_costs.len() - third..]));
        (log_costs.len() > 1).then(|| (first - last).max(0.0))
    };
    let declines: Option<Vec<f64>> = side.usable().iter().map(measure_decline).collect();
    let Some(declines) = declines else { return f64::INFINITY };
    let extrapolated = REMAINING_DECLINE_FACTOR * mean(&declines);
    // The effect of a compilation that was still running adds to the decline that has been seen.
    let is_compiling = side.list_warmup_reasons().any(|reason| reason.code.shows_compiling());
    if is_compiling { extrapolated + MIN_WARMUP_ERROR } else { extrapolated.max(MIN_WARMUP_ERROR) }
}
