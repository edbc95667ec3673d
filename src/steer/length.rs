//! Whether a benchmark's score depends on the length of its iterations. One fork runs some long iterations
//! among its short ones, since two forks would differ by more than the tolerance anyway.

use crate::judge::activity::Activity;
use crate::judge::speed::{self, Scaling};
use crate::judge::{Disturbances, level};
use crate::stats::median;
use crate::timeline::{Benchmark, LengthTest, Mode, Settings};

/// The length of a short iteration, in seconds.
const SHORT: f64 = 0.2;
/// The longest iteration that is tested, and the same where something is reset before each iteration.
const LONGEST_TEST: f64 = 1.0;
const LONGEST_TEST_WITH_RESET: f64 = 3.0;
/// This many long iterations must all differ in one direction, since the host's wandering does not keep step with
/// them. Fewer do where something is reset, which is the usual cause.
const REPEATS: usize = 5;
const REPEATS_WITH_RESET: usize = 3;
/// Each is set against this many short ones on either side.
pub const BESIDE: usize = 3;

#[derive(Debug, PartialEq)]
pub enum Reading {
    Harmless,
    /// It takes another long iteration to tell.
    Undecided,
    /// With the relative change of the time per operation, from short iterations to long ones.
    Matters(f64),
}

/// The seconds of a steered iteration.
pub fn seconds(benchmark: &Benchmark, own: Settings) -> f64 {
    // Without forks there is no starting again, should the test fail.
    let is_untestable = own.forks == 0 && benchmark.setup.resets_iterations();
    let is_kept = is_untestable || benchmark.length_test() == LengthTest::Matters;
    let declared = own.measurement.seconds;
    if benchmark.id.mode != Mode::SingleShot && !is_kept && declared > 2.0 * SHORT { SHORT } else { declared }
}

/// The seconds of the long iterations, where the next fork is to run some.
pub fn test(benchmark: &Benchmark, own: Settings) -> Option<f64> {
    let longest = if benchmark.setup.resets_iterations() { LONGEST_TEST_WITH_RESET } else { LONGEST_TEST };
    let is_shortened = seconds(benchmark, own) < own.measurement.seconds;
    (is_shortened && own.forks > 0 && benchmark.length_test() == LengthTest::Untested)
        .then(|| own.measurement.seconds.min(longest))
}

pub fn read(activity: &Activity, disturbances: &Disturbances, tolerance: f64) -> Reading {
    let fork = activity.fork;
    let readings = speed::Reading::all(activity, &level::calm_in_final_code(activity, disturbances));
    let levels = speed::levels(activity.benchmark, fork, Scaling::fit(&[&readings]));
    let same_code = |index: &usize| disturbances.change_of_code(*index).is_none();
    let is_short = |index: &usize| !fork.tests.contains(index);
    let difference = |&test: &usize| {
        let before = (0..test).rev().take_while(same_code).filter(is_short).take(BESIDE);
        let after = (test + 1..fork.windows.len()).take_while(same_code).filter(is_short).take(BESIDE);
        let beside: Vec<f64> = before.chain(after).map(|index| levels[index]).collect();
        (same_code(&test) && beside.len() >= 2).then(|| levels[test] - median(&beside))
    };
    let differences: Vec<f64> = fork.tests.iter().filter_map(difference).collect();
    let all_pass = |sign: f64| differences.iter().all(|difference| sign * difference > tolerance.ln_1p());
    let repeats = if activity.benchmark.setup.resets_iterations() { REPEATS_WITH_RESET } else { REPEATS };
    if !all_pass(1.0) && !all_pass(-1.0) {
        Reading::Harmless
    } else if differences.len() >= repeats {
        Reading::Matters(median(&differences).exp_m1())
    } else {
        Reading::Undecided
    }
}
