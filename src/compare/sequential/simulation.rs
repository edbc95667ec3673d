//! Runs the sequential test on forks from a generator. The unit tests and `tests/measure/simulate.rs` share it.

use crate::compare::sequential::SequentialTest;
use crate::compare::{Estimate, ForkSamples, TestResult};
use crate::stats::forks::SEQUENTIAL_PRIOR;

pub const THRESHOLD: f64 = 0.05;

/// Adds a fork to each side for as long as a live comparison would. `draw_costs` gives the base's and the head's.
pub fn simulate_comparison(test: &SequentialTest, mut draw_costs: impl FnMut() -> [f64; 2]) -> TestResult {
    let mut sides: [ForkSamples; 2] = Default::default();
    loop {
        sides.iter_mut().zip(draw_costs()).for_each(|(side, cost)| side.log_costs.push(cost.ln()));
        let result = test.evaluate(Estimate::new(sides.each_ref(), SEQUENTIAL_PRIOR, THRESHOLD), THRESHOLD);
        if !result.is_slowdown_undecided() {
            return result;
        }
    }
}
