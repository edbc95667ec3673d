//! Simulates live comparisons on recorded forks, for `tests/measure sequential`.
//!
//! Standard input is a JSON array with, for each benchmark, an array of its forks' costs. Both sides draw from it with
//! replacement. Standard output is a Markdown table.

#[path = "../../src/compare/sequential/simulation.rs"]
mod simulation;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use warmgate::compare::sequential::{DEFAULT_MAX_FORKS, SequentialTest};
use warmgate::compare::{Outcome, TestResult};
use warmgate::gate::leaves_slowdown_open;
use warmgate::{compare, stats};

const SEED_COUNT: u64 = 10;
const SUITES_PER_SEED: usize = 500;
const SUITE_SIZE: usize = 30;

fn simulate_seed(benchmarks: &[Vec<f64>], slowdown: f64, seed: u64) -> Vec<TestResult> {
    let (test, mut random) = (SequentialTest::new(DEFAULT_MAX_FORKS, SUITE_SIZE), StdRng::seed_from_u64(seed));
    let mut results = Vec::new();
    for _ in 0..SUITES_PER_SEED {
        for costs in benchmarks.sample(&mut random, SUITE_SIZE).collect::<Vec<_>>() {
            let draw_costs = || [1.0, 1.0 + slowdown].map(|factor| factor * costs[random.random_range(0..costs.len())]);
            results.push(simulation::simulate_comparison(&test, draw_costs));
        }
    }
    results
}

fn main() -> anyhow::Result<()> {
    let benchmarks: Vec<Vec<f64>> = serde_json::from_reader(std::io::stdin().lock())?;
    println!(
        "| slowdown | regressed | improved | fails as inconclusive | passes | forks per side | suites with a regressed row |"
    );
    println!("|---|---|---|---|---|---|---|");
    for slowdown in [0.0, 0.1, 0.2, 0.7] {
        let results: Vec<TestResult> =
            (0..SEED_COUNT).into_par_iter().flat_map(|seed| simulate_seed(&benchmarks, slowdown, seed)).collect();
        let compute_percentage = |is_counted: &dyn Fn(&TestResult) -> bool| {
            100.0 * results.iter().filter(|result| is_counted(result)).count() as f64 / results.len() as f64
        };
        let is_regressed = |result: &TestResult| result.decision.outcome() == Outcome::Regressed;
        let regressed = compute_percentage(&is_regressed);
        let improved = compute_percentage(&|result| result.decision.outcome() == Outcome::Improved);
        let inconclusive = compute_percentage(&|result| leaves_slowdown_open(result, true));
        let passed = 100.0 - regressed - inconclusive;
        let forks = stats::mean(&results.iter().map(|result| result.estimate.fork_count as f64).collect::<Vec<_>>());
        let suites: Vec<f64> = results.chunks(SUITE_SIZE).map(|suite| suite.iter().any(is_regressed).into()).collect();
        let failed_suites = 100.0 * stats::mean(&suites);
        println!(
            "| {slowdown} | {regressed:.2}% | {improved:.2}% | {inconclusive:.1}% | {passed:.1}% | {forks:.2} | {failed_suites:.1}% |"
        );
    }
    Ok(())
}
