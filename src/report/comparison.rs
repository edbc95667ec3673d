//! A comparison with the gate's answer, as a summary and as JSON.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::assessment::tally;
use super::explanation::{describe_differences, describe_estimate, explain_pair};
use super::json::FORMAT_VERSION;
use super::summary::{Row, Summary, Tone};
use crate::compare::metrics::ALLOCATION;
use crate::compare::why::Cause;
use crate::compare::{Outcome, Pair, Side, TestResult, compare};
use crate::config::Layers;
use crate::gate::{self, Gate, Rules};
use crate::judge::{Reason, ReasonCode, Verdict};
use crate::stats::mean;
use crate::timeline::{Fingerprint, Identity, Role, Run};
use crate::tune::plan::Plan;
use crate::words::{change, score};

/// The scores of this many forks a side fit in a row.
const MOST_LISTED: usize = 10;

/// A pair with what every format says of it.
pub struct ComparisonRow<'a> {
    pub pair: Pair<'a>,
    fails_gate: bool,
    causes: Vec<Cause>,
    touched_method: Option<&'a str>,
    explanation: String,
}

impl<'a> ComparisonRow<'a> {
    fn new(pair: Pair<'a>, fails_gate: bool) -> Self {
        let is_suspected = |time: &TestResult| time.looks_slower() && gate::leaves_slowdown_open(time, pair.is_live());
        let needs_causes = pair.time.as_ref().is_some_and(|time| time.confirms_change() || is_suspected(time));
        let causes = if needs_causes { pair.find_causes() } else { Vec::new() };
        let touched_method = pair.find_touched_method();
        let explanation = explain_pair(&pair, touched_method.filter(|_| causes.is_empty()));
        Self { pair, fails_gate, causes, touched_method, explanation }
    }

    fn summarize(&self) -> Row {
        let pair = &self.pair;
        let modes = pair.time.as_ref().and_then(|time| time.estimate.modes.as_ref());
        let format_score = |side: &Option<Side>, side_index: usize| {
            let side = side.as_ref()?;
            let unit = side.benchmark.unit;
            let mode_scores = modes.map(|modes| {
                modes[side_index]
                    .each_ref()
                    .map(|mode| score(unit.score(mode.compute_log_mean_cost().exp())))
                    .join(" / ")
            });
            let mean_score = side.score().or(side.judgement.jmh_score).map(score);
            Some(format!("{} {unit}", mode_scores.or(mean_score)?))
        };
        let (slowdown, interval) = pair.time.as_ref().map(describe_estimate).unzip();
        let causes = self.causes.iter().map(|cause| cause.message.clone());
        let forks = fork_scores(pair, MOST_LISTED).filter(|_| !self.causes.is_empty());
        let advice =
            [self.explanation.clone()].into_iter().chain(causes).chain(forks).chain(describe_differences(pair));
        Row {
            id: pair.id.clone(),
            status: pair.outcome().label(),
            tone: match pair.outcome() {
                _ if self.fails_gate => Tone::Bad,
                Outcome::Regressed | Outcome::Incomparable | Outcome::Inconclusive => Tone::Doubtful,
                Outcome::Improved => Tone::Notable,
                _ => Tone::Good,
            },
            name: pair.id.short(),
            figures: [format_score(&pair.base, 0), format_score(&pair.head, 1), slowdown, interval.flatten()]
                .map(|figure| figure.unwrap_or_else(|| "-".to_owned()))
                .to_vec(),
            advice: advice.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" "),
            fails_gate: self.fails_gate,
        }
    }
}

pub struct Comparison<'a> {
    /// Those that fail the gate come first.
    pub rows: Vec<ComparisonRow<'a>>,
    pub gate: Gate,
    title: String,
    notes: Vec<String>,
    geometric_mean: Option<f64>,
    expected_false_alarms: f64,
}

impl<'a> Comparison<'a> {
    pub fn new(base: &'a Run, head: &'a Run, layers: &Layers, plan: Option<&Plan>) -> Self {
        let rules = Rules::for_comparison(layers.fail_on());
        let pairs = compare(base, head, layers, plan);
        let summary = tally(pairs.iter().map(|pair| pair.outcome().label()));
        let warm_tests = || pairs.iter().filter_map(|pair| pair.time.as_ref()).filter(|time| time.estimate.is_warm());
        let log_ratios: Vec<f64> = warm_tests().map(|time| time.estimate.log_ratio).collect();
        let geometric_mean = Some(mean(&log_ratios).exp_m1()).filter(|mean| mean.is_finite());
        let expected_false_alarms = warm_tests().map(|time| time.false_alarm_probability).sum::<f64>().abs();

        let mut notes = Vec::new();
        notes.extend(geometric_mean.map(|mean| {
            let alarms =
                format!(" The same code would give {expected_false_alarms:.1} false alarms in this suite, on average.");
            let alarms = if expected_false_alarms >= 0.05 { &alarms } else { "" };
            format!("The geometric mean of the time per operation changes by {}.{alarms}", change(mean))
        }));
        for (role, run) in [(Role::Base, base), (Role::Head, head)] {
            notes.extend(run.all_notes().into_iter().map(|note| format!("The {role}: {note}")));
            let mut sides = pairs.iter().flat_map(Pair::sides).filter(|(side_role, _)| *side_role == role);
            if sides.any(|(_, side)| side.judgement.has(ReasonCode::NoJitEvidence)) {
                notes.push(format!("The {role} has timings only, so it is not known to be warm."));
            }
            if run.benchmarks.is_empty() {
                notes.push(format!("The {role} has no results."));
            }
        }
        let of_pairs: Vec<_> = pairs.iter().map(|pair| gate::objection_to_pair(pair, rules)).collect();
        let objections = gate::objections_to_sides(base, head, &pairs, layers).into_iter();
        let gate = rules.decide(objections.chain(of_pairs.iter().flatten().cloned()), summary);
        let mut rows: Vec<_> = (pairs.into_par_iter().zip(&of_pairs))
            .map(|(pair, objection)| ComparisonRow::new(pair, rules.fails(objection.as_ref())))
            .collect();
        rows.sort_by_key(|row| !row.fails_gate);
        let title = format!("{} against {}", head.title(), base.title());
        Self { rows, gate, title, notes, geometric_mean, expected_false_alarms }
    }

    pub fn summary(&self) -> Summary {
        Summary::new(
            self.title.clone(),
            vec!["outcome", "benchmark", "base", "head", "slowdown", "95% interval"],
            self.rows.iter().map(ComparisonRow::summarize).collect(),
            self.gate.clone(),
            self.notes.clone(),
        )
    }

    pub fn json(&self) -> ComparisonReport<'_> {
        ComparisonReport {
            format_version: FORMAT_VERSION,
            gate: &self.gate,
            notes: &self.notes,
            geometric_mean_slowdown: self.geometric_mean,
            expected_false_alarms: self.expected_false_alarms,
            comparisons: self.rows.iter().map(PairReport::new).collect(),
        }
    }
}

/// Each fork's score, where neither side has more than `most`.
pub(super) fn fork_scores(pair: &Pair, most: usize) -> Option<String> {
    let listed = |side: &Option<Side>| {
        let scores = Some(&side.as_ref()?.scores).filter(|scores| scores.len() <= most)?;
        Some(scores.iter().map(|&it| score(it)).collect::<Vec<_>>().join(", "))
    };
    let label = if pair.normalization.is_some() { "Normalized fork scores" } else { "Fork scores" };
    Some(format!("{label}: base {}; head {}.", listed(&pair.base)?, listed(&pair.head)?))
}

#[derive(Serialize, JsonSchema)]
pub struct ComparisonReport<'a> {
    format_version: u32,
    gate: &'a Gate,
    notes: &'a [String],
    /// Over the benchmarks whose two sides are warm.
    geometric_mean_slowdown: Option<f64>,
    /// How many `regressed` outcomes the same code on both sides would give.
    expected_false_alarms: f64,
    comparisons: Vec<PairReport<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct PairReport<'a> {
    #[serde(flatten)]
    id: &'a Identity,
    outcome: Outcome,
    /// The change of the time per operation, so positive is worse in every mode.
    slowdown: Option<f64>,
    /// At 95% or more, over all looks of a live comparison. Null where missing warmup leaves it unbounded.
    interval: Option<[f64; 2]>,
    threshold: f64,
    /// Whether `slowdown`, and each side's `score` and `fork_scores`, are normalized for CPU speed.
    normalized: bool,
    /// The forks a side that would settle an inconclusive outcome.
    forks_needed: Option<u32>,
    explanation: &'a str,
    /// What accounts for a regression or an improvement, the likeliest first.
    causes: &'a [Cause],
    /// In a live comparison, a method that the benchmark runs and whose bytecode has changed in size.
    touched: Option<&'a str>,
    /// Allocation, the time to warm up, and JMH's secondary results.
    metrics: Vec<MetricReport<'a>>,
    differences: Vec<&'a str>,
    fails_gate: bool,
    base: Option<SideReport<'a>>,
    head: Option<SideReport<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct MetricReport<'a> {
    name: &'a str,
    unit: &'a str,
    base: f64,
    head: f64,
    outcome: Outcome,
    /// Whether `gate-on` names it.
    gated: bool,
}

#[derive(Serialize, JsonSchema)]
struct SideReport<'a> {
    verdict: Verdict,
    reasons: &'a [Reason],
    /// The mean of `fork_scores`. Those of an unstable side are JMH's, with nothing rejected.
    score: Option<f64>,
    unit: String,
    fork_scores: &'a [f64],
    /// `score` and `fork_scores` without CPU speed normalization.
    measured_score: Option<f64>,
    measured_fork_scores: &'a [f64],
    /// The forks that a live comparison left out as not warm, and replaced with adaptive ones.
    replaced_forks: usize,
    allocated_bytes_per_operation: Option<f64>,
    fingerprint: &'a Fingerprint,
}

impl<'a> PairReport<'a> {
    fn new(row: &'a ComparisonRow) -> Self {
        let (pair, time) = (&row.pair, row.pair.time.as_ref());
        let side = |side: &'a Side| SideReport {
            verdict: side.judgement.verdict,
            reasons: &side.judgement.reasons,
            score: side.score(),
            unit: side.benchmark.unit.to_string(),
            fork_scores: &side.scores,
            measured_score: side.measured_score(),
            measured_fork_scores: &side.measured_scores,
            replaced_forks: side.replaced_fork_count,
            allocated_bytes_per_operation: side.metrics.get(ALLOCATION).map(|bytes| mean(&bytes.forks)),
            fingerprint: &side.fingerprint,
        };
        Self {
            id: pair.id,
            outcome: pair.outcome(),
            slowdown: time.map(|time| time.estimate.slowdown()),
            interval: time.and_then(TestResult::interval),
            threshold: pair.policy.threshold,
            normalized: pair.normalization.is_some(),
            forks_needed: time.and_then(|time| time.required_forks),
            explanation: &row.explanation,
            causes: &row.causes,
            touched: row.touched_method,
            metrics: (pair.metrics.iter())
                .map(|it| MetricReport {
                    name: &it.name,
                    unit: &it.unit,
                    base: it.base,
                    head: it.head,
                    outcome: it.outcome(),
                    gated: it.is_gated,
                })
                .collect(),
            differences: pair.differences.iter().map(|difference| difference.text.as_str()).collect(),
            fails_gate: row.fails_gate,
            base: pair.base.as_ref().map(side),
            head: pair.head.as_ref().map(side),
        }
    }
}
