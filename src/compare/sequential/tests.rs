//! The bounds on error rates are the test's stated ones, plus the sampling error of the simulation.

use proptest::prelude::{prop, prop_assert, prop_assert_eq, proptest};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};

use super::simulation::{THRESHOLD, simulate_comparison};
use super::*;
use crate::compare::ForkSamples;
use crate::stats::forks::{PRIOR, SEQUENTIAL_PRIOR, prior};
use crate::stats::mean;
use crate::testing::{Forks, assert_rate_at_most};

/// The nanoseconds of the two modes of JCTools' `SetOps.sum`.
const MODES: [f64; 2] = [1030.0, 1352.0];
const TRIAL_COUNT: usize = 2000;

fn is_regressed(result: &TestResult) -> bool {
    result.decision.outcome() == Outcome::Regressed
}

fn passes(result: &TestResult) -> bool {
    !is_regressed(result) && result.rules_out_slowdown()
}

/// Counts the simulated comparisons for which `is_counted` holds. `draw_benchmark` gives a generator of fork costs.
fn count_results<Generator: Fn(&mut StdRng) -> [f64; 2]>(
    suite_size: usize,
    draw_benchmark: impl Fn(&mut StdRng) -> Generator,
    is_counted: fn(&TestResult) -> bool,
) -> usize {
    let (test, mut random) = (SequentialTest::new(DEFAULT_MAX_FORKS, suite_size), StdRng::seed_from_u64(1));
    let counted_trials = (0..TRIAL_COUNT).filter(|_| {
        let draw_costs = draw_benchmark(&mut random);
        is_counted(&simulate_comparison(&test, || draw_costs(&mut random)))
    });
    counted_trials.count()
}

/// A benchmark with normal log costs and a variance from the prior, which is the model of the test.
fn draw_from_prior(random: &mut StdRng, slowdown: f64) -> impl Fn(&mut StdRng) -> [f64; 2] + use<> {
    let VarianceEstimate { variance, degrees_of_freedom } = SEQUENTIAL_PRIOR;
    let deviation =
        (variance * degrees_of_freedom / random.sample(ChiSquared::new(degrees_of_freedom).unwrap())).sqrt();
    move |random| [1.0, 1.0 + slowdown].map(|cost| cost * (deviation * random.sample::<f64, _>(StandardNormal)).exp())
}

/// Each fork takes either mode of its side with equal probability.
fn draw_bimodal(sides: [[f64; 2]; 2]) -> impl Fn(&mut StdRng) -> [f64; 2] {
    move |random| sides.map(|modes| modes[random.random_range(0..2)] * Forks::USUAL.level(random).exp())
}

fn evaluate_stored(base: &[f64], head: &[f64], prior: VarianceEstimate) -> TestResult {
    let sides = [base, head].map(|costs| ForkSamples::from_costs(costs.iter().copied()));
    SequentialTest::with_single_look().evaluate(Estimate::new(sides.each_ref(), prior, THRESHOLD), THRESHOLD)
}

#[test]
fn both_error_rates_hold_over_all_looks() {
    assert_rate_at_most(count_results(1, |it| draw_from_prior(it, 0.0), is_regressed), TRIAL_COUNT, ONE_SIDED_ALPHA);
    assert_rate_at_most(count_results(1, |it| draw_from_prior(it, 0.1), passes), TRIAL_COUNT, ONE_SIDED_ALPHA);
}

#[test]
fn the_false_alarm_rate_is_divided_among_the_benchmarks_of_a_suite() {
    let false_alarm_count = count_results(30, |random| draw_from_prior(random, 0.0), is_regressed);
    assert_rate_at_most(false_alarm_count, TRIAL_COUNT, ONE_SIDED_ALPHA / 30.0);
}

#[test]
fn forks_with_heavy_tails_hide_twice_the_threshold_no_more_often() {
    let draw_benchmark = |random: &mut StdRng| {
        let forks = Forks::new(random);
        move |random: &mut StdRng| [1.0, 1.1].map(|cost| cost * forks.level(random).exp())
    };
    assert_rate_at_most(count_results(30, draw_benchmark, passes), TRIAL_COUNT, ONE_SIDED_ALPHA);
}

#[test]
fn bimodal_forks_keep_both_error_rates() {
    assert_rate_at_most(
        count_results(2, |_| draw_bimodal([MODES; 2]), is_regressed),
        TRIAL_COUNT,
        ONE_SIDED_ALPHA / 2.0,
    );
    let slower_modes = MODES.map(|cost| 1.1 * cost);
    assert_rate_at_most(
        count_results(2, |_| draw_bimodal([MODES, slower_modes]), passes),
        TRIAL_COUNT,
        ONE_SIDED_ALPHA,
    );
}

#[test]
fn a_slowdown_between_two_modes_passes_only_where_the_base_has_missed_a_mode() {
    let between_modes = [1.1 * mean(&MODES); 2];
    let pass_count = count_results(2, |_| draw_bimodal([MODES, between_modes]), passes);
    println!("{pass_count} of {TRIAL_COUNT} passed");
    assert_rate_at_most(pass_count, TRIAL_COUNT, ONE_SIDED_ALPHA + 0.5_f64.powi(MIN_FORKS_TO_PASS as i32));
}

#[test]
fn larger_effects_are_decided_with_fewer_forks() {
    let test = SequentialTest::new(DEFAULT_MAX_FORKS, 1);
    let decide_ratio = |ratio: f64| {
        let result = simulate_comparison(&test, || [1.0, ratio]);
        (result.decision.outcome(), result.estimate.fork_count)
    };
    assert_eq!(decide_ratio(6.0), (Outcome::Regressed, 1));
    assert_eq!(decide_ratio(1.7), (Outcome::Regressed, 2));
    assert_eq!(decide_ratio(1.2), (Outcome::Regressed, MIN_FORKS_TO_FAIL));
    assert_eq!(decide_ratio(1.0), (Outcome::Unchanged, MIN_FORKS_TO_PASS));
    assert_eq!(decide_ratio(0.8), (Outcome::Improved, MIN_FORKS_TO_PASS));
}

#[test]
fn a_benchmark_that_is_too_noisy_for_max_forks_stops_early_and_does_not_pass() {
    let mut costs = [0.6, 1.4, 0.8, 1.2, 1.0].into_iter().cycle();
    let result = simulate_comparison(&SequentialTest::new(DEFAULT_MAX_FORKS, 30), || [costs.next().unwrap(); 2]);
    assert_eq!(result.decision, Decision::Decided(Reason::Futility));
    assert!(result.estimate.fork_count < DEFAULT_MAX_FORKS as usize && !passes(&result));
}

#[test]
fn estimates_on_either_side_of_the_threshold_need_similar_numbers_of_forks() {
    let base = [0.93, 1.0, 1.07];
    let [below, above] = [1.048, 1.053]
        .map(|ratio| evaluate_stored(&base, &base.map(|cost| ratio * cost), PRIOR).required_forks.unwrap());
    assert!(below.abs_diff(above) <= 3, "{below} and {above}");
}

#[test]
fn a_plan_narrows_the_interval_of_single_forks() {
    let decide = |planned| evaluate_stored(&[1.0], &[1.105], prior(PRIOR, 0.0, planned)).decision.outcome();
    assert_eq!([decide(None), decide(Some(0.005))], [Outcome::Inconclusive, Outcome::Regressed]);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn swapping_stored_sides_turns_a_regression_into_an_improvement(
        base in prop::collection::vec(1.0..1.1, 1..5), head in prop::collection::vec(1.0..1.5, 1..5),
    ) {
        let is_improved = evaluate_stored(&head, &base, PRIOR).decision.outcome() == Outcome::Improved;
        prop_assert_eq!(is_regressed(&evaluate_stored(&base, &head, PRIOR)), is_improved);
    }

    #[test]
    fn the_outcome_agrees_with_the_interval(base in prop::collection::vec(1.0..1.2, 1..12), head in prop::collection::vec(0.8..1.4, 1..12)) {
        let result = evaluate_stored(&base, &head, PRIOR);
        let ([lower, upper], slowdown) = (result.bounds, result.estimate.slowdown());
        prop_assert!(lower < slowdown && slowdown < upper);
        prop_assert_eq!(is_regressed(&result), lower > 0.0 && slowdown > THRESHOLD);
        prop_assert!(result.decision.outcome() != Outcome::Unchanged || upper < 2.0 * THRESHOLD);
    }
}
