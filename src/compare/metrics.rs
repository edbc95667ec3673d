//! What is compared beside the time: allocation, the time to warm up, and JMH's secondary results.

use std::collections::BTreeMap;

use super::estimate::Estimate;
use super::outcome::Outcome;
use super::samples::ForkSamples;
use super::sequential::TestResult;
use crate::judge::ForkJudgement;
use crate::stats::forks::PRIOR;
use crate::stats::{VarianceEstimate, mean};
use crate::timeline::{Benchmark, Fork, Joined, Secondary, is_allocation};

pub const ALLOCATION: &str = "allocation";
pub const WARMUP: &str = "warmup";
/// The time to warm up differs from fork to fork by about this much.
const WARMUP_PRIOR: VarianceEstimate = VarianceEstimate { variance: 0.15 * 0.15, ..PRIOR };

/// Each metric of one side, by name.
pub type Metrics = BTreeMap<String, Secondary>;

pub struct MetricComparison {
    pub name: String,
    pub unit: String,
    pub base: f64,
    pub head: f64,
    pub result: TestResult,
    pub is_gated: bool,
}

impl MetricComparison {
    pub fn outcome(&self) -> Outcome {
        self.result.decision.outcome()
    }
}

/// Applies `evaluate`, the test of the time per operation, to each metric that both sides have in the same unit.
pub fn compare_metrics(
    [base, head]: [&Metrics; 2],
    gate_on: &[String],
    threshold: f64,
    evaluate: impl Fn(Estimate) -> TestResult,
) -> Vec<MetricComparison> {
    let compare_metric = |(name, base): (&String, &Secondary)| {
        let head = head.get(name).filter(|head| head.unit == base.unit)?;
        let samples = [base, head].map(|side| ForkSamples { log_costs: levels(name, side), is_rate: is_rate(side) });
        Some(MetricComparison {
            name: name.clone(),
            unit: head.unit.clone(),
            base: mean(&base.forks),
            head: mean(&head.forks),
            result: evaluate(Estimate::new(samples.each_ref(), prior(name), threshold)),
            is_gated: gate_on.contains(name),
        })
    };
    base.iter().filter_map(compare_metric).collect()
}

fn is_rate(metric: &Secondary) -> bool {
    metric.unit.starts_with("ops/")
}

pub fn of_forks(benchmark: &Benchmark, forks: &[(&Fork, &ForkJudgement)]) -> Metrics {
    let named = |label: &str| if is_allocation(label) { ALLOCATION } else { label }.to_owned();
    let mut metrics: Metrics = benchmark.secondary.iter().map(|(label, it)| (named(label), it.clone())).collect();
    let mut add = |name: String, unit: String, value: f64| {
        metrics.entry(name).or_insert(Secondary { unit, forks: Vec::new() }).forks.push(value);
    };
    for (fork, judged) in forks {
        let windows: Vec<_> = judged.accepted(fork).into_iter().filter_map(|index| fork.windows.get(index)).collect();
        let operations: u64 = windows.iter().map(|window| window.operations).sum();
        let labels: BTreeMap<_, _> = windows.iter().flat_map(|window| &window.secondary).collect();
        for (label, metric) in labels {
            let values: Vec<f64> = windows.iter().filter_map(|window| window.secondary.get(label)?.score).collect();
            // A sum grows with the time that was measured, so it is taken for each operation.
            match metric.joined {
                Joined::Sum => {
                    add(named(label), format!("{}/op", metric.unit), values.iter().sum::<f64>() / operations as f64)
                }
                _ => add(named(label), metric.unit.clone(), mean(&values)),
            }
        }
        // As the fork ran. When a tier-up would have been due only follows the score, and jumps where it ceases to be tried.
        if let Some(seconds) = judged.jit_done.filter(|_| !judged.is_unwarmed()) {
            add(WARMUP.to_owned(), "s".to_owned(), seconds);
        }
    }
    metrics.retain(|_, metric| {
        !metric.forks.is_empty() && metric.forks.iter().all(|value| (0.0..f64::MAX).contains(value))
    });
    metrics
}

/// Levels of which higher is worse. A small amount is added first, so that a
/// byte an operation or a tenth of a second of warmup is no change however near zero the base is.
pub fn levels(name: &str, metric: &Secondary) -> Vec<f64> {
    let sign = if is_rate(metric) { -1.0 } else { 1.0 };
    metric.forks.iter().map(|value| sign * (value + small(name)).ln()).collect()
}

/// The allocation, or the time to warm up, at a level.
pub fn value(name: &str, level: f64) -> f64 {
    (level.exp() - small(name)).max(0.0)
}

fn small(name: &str) -> f64 {
    match name {
        ALLOCATION => 16.0,
        WARMUP => 2.0,
        _ => 1e-12,
    }
}

/// How a metric's levels differ between forks.
pub fn prior(name: &str) -> VarianceEstimate {
    if name == WARMUP { WARMUP_PRIOR } else { PRIOR }
}
