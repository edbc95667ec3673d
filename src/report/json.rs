//! The JSON report of a run. Its names are a contract: they may be added to, and never changed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::events::{CauseGroup, weightiest};
use super::{Assessed, Assessment, advice};
use crate::compare::why::Cause;
use crate::gate::Gate;
use crate::judge::{Finding, ForkJudgement, Judgement, Reason, Verdict};
use crate::timeline::{
    Evidence, Fingerprint, Fork, Host, Identity, Nanos, Phase, Purpose, Settings, Tier, Tuning, Window,
};
use crate::tune::Recommendation;

pub const FORMAT_VERSION: u32 = 1;
/// A fork from a JMH file with more iterations than this lists none: the list would only repeat the file, at ten times its size.
const MOST_PLAIN_ITERATIONS: usize = 1000;
const MOST_CAUSES: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct RunReport<'a> {
    format_version: u32,
    gate: &'a Gate,
    notes: &'a [String],
    /// The time of the benchmarks that have a recommendation, with their own settings and with the recommended ones.
    present_seconds: Option<f64>,
    recommended_seconds: Option<f64>,
    benchmarks: Vec<BenchmarkReport<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct BenchmarkReport<'a> {
    #[serde(flatten)]
    id: &'a Identity,
    unit: String,
    #[serde(flatten)]
    result: AttemptReport<'a>,
    /// The cause and the remedy together.
    advice: String,
    cause: Option<String>,
    remedy: String,
    /// Where forks disagree, what differs between the fastest and the slowest.
    causes: &'a [Cause],
    fails_gate: bool,
    recommendation: Option<RecommendationReport<'a>>,
    /// Why there is no recommendation.
    no_recommendation: Option<&'a str>,
    tuning: Option<&'a Tuning>,
    /// The benchmark's own settings.
    declared: Option<Settings>,
    fingerprint: Fingerprint,
    host: Option<&'a Host>,
    /// Calibration, and attempts that were retried or interrupted.
    earlier_attempts: Vec<AttemptReport<'a>>,
    /// The time that extra forks took to try pending tier-ups.
    probe_seconds: f64,
}

#[derive(Serialize, JsonSchema)]
struct AttemptReport<'a> {
    purpose: Purpose,
    verdict: Verdict,
    /// It is `stable` only if each of these holds.
    checks: &'a [Finding],
    reasons: &'a [Reason],
    /// From the accepted iterations; null where nothing can be trusted.
    score: Option<f64>,
    /// At 95%.
    interval: Option<[f64; 2]>,
    jmh_score: Option<f64>,
    accepted_iterations: usize,
    measured_iterations: usize,
    /// Without JMH's warmup forks.
    forks: Vec<ForkReport>,
}

#[derive(Serialize, JsonSchema)]
struct RecommendationReport<'a> {
    #[serde(flatten)]
    recommendation: &'a Recommendation,
    annotations: String,
    flags: String,
}

#[derive(Serialize, JsonSchema)]
struct ForkReport {
    evidence: Evidence,
    settings: Option<Settings>,
    score: Option<f64>,
    iterations: Vec<IterationReport>,
    iterations_omitted: usize,
    compilations: usize,
    gc_pauses: usize,
    /// The material events during measurement, the weightiest first.
    causes: Vec<CauseGroup>,
    causes_omitted: usize,
}

#[derive(Serialize, JsonSchema)]
struct IterationReport {
    phase: Phase,
    /// Since the command was started; null where the input has no times.
    start_ns: Option<Nanos>,
    end_ns: Option<Nanos>,
    score: Option<f64>,
    /// False in warmup.
    accepted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejection: Option<Rejection>,
    /// The share of the sampled CPU time in each tier; absent without samples.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tiers: BTreeMap<Tier, f64>,
}

#[derive(Serialize, JsonSchema)]
struct Rejection {
    code: &'static str,
    message: String,
}

pub fn run_report<'a>(assessment: &'a Assessment) -> RunReport<'a> {
    let seconds = assessment.seconds();
    RunReport {
        format_version: FORMAT_VERSION,
        gate: &assessment.gate,
        notes: &assessment.notes,
        present_seconds: seconds.map(|seconds| seconds.0),
        recommended_seconds: seconds.map(|seconds| seconds.1),
        benchmarks: assessment.rows.iter().map(|row| benchmark(assessment, row)).collect(),
    }
}

fn benchmark<'a>(assessment: &'a Assessment, row: &'a Assessed) -> BenchmarkReport<'a> {
    let benchmark = row.benchmark;
    let host = assessment.run.session_of(benchmark).map(|session| &session.host);
    let recommendation = row.recommendation.as_ref().ok().map(|recommendation| RecommendationReport {
        recommendation,
        annotations: advice::annotations(recommendation.settings, benchmark.id.mode),
        flags: advice::flags(recommendation.settings, benchmark.id.mode),
    });
    BenchmarkReport {
        id: &benchmark.id,
        unit: benchmark.unit.to_string(),
        result: attempt(benchmark.purpose, &benchmark.forks, &row.judgement),
        advice: row.advice(),
        cause: row.cause(),
        remedy: row.remedy(),
        causes: &row.causes,
        fails_gate: row.fails_gate,
        recommendation,
        no_recommendation: row.recommendation.as_ref().err().map(String::as_str),
        tuning: benchmark.tuning.as_ref(),
        declared: benchmark.declared,
        fingerprint: Fingerprint::new(assessment.run, benchmark),
        host,
        probe_seconds: benchmark.probe_seconds,
        earlier_attempts: benchmark
            .earlier
            .iter()
            .zip(&row.earlier)
            .map(|(earlier, judged)| attempt(earlier.purpose, &earlier.forks, judged))
            .collect(),
    }
}

fn attempt<'a>(purpose: Purpose, forks: &[Fork], judgement: &'a Judgement) -> AttemptReport<'a> {
    AttemptReport {
        purpose,
        verdict: judgement.verdict,
        checks: &judgement.checks,
        reasons: &judgement.reasons,
        score: judgement.score,
        interval: judgement.interval(),
        jmh_score: judgement.jmh_score,
        accepted_iterations: judgement.accepted,
        measured_iterations: judgement.measured,
        forks: forks
            .iter()
            .zip(&judgement.forks)
            .filter(|(fork, _)| !fork.is_warmup)
            .map(|(own, judged)| fork(own, judged))
            .collect(),
    }
}

fn fork(fork: &Fork, judged: &ForkJudgement) -> ForkReport {
    let listed =
        if fork.windows.is_empty() && fork.scores.len() > MOST_PLAIN_ITERATIONS { 0 } else { fork.scores.len() };
    let iteration = |index: usize| {
        let (window, cause) = (fork.windows.get(index).filter(|_| fork.is_timed()), judged.cause(index));
        IterationReport {
            phase: fork.phases[index],
            start_ns: window.map(|window| window.start),
            end_ns: window.map(|window| window.end),
            score: Some(fork.scores[index]).filter(|score| score.is_finite()),
            accepted: fork.phases[index] == Phase::Measurement && cause.is_none(),
            rejection: cause.map(|cause| Rejection { code: cause.code(), message: cause.describe(fork) }),
            tiers: window.map(Window::tiers).unwrap_or_default(),
        }
    };
    let (causes, causes_omitted) = weightiest([(fork, judged)], MOST_CAUSES);
    ForkReport {
        evidence: fork.evidence,
        settings: fork.settings,
        score: judged.score,
        iterations: (0..listed).map(iteration).collect(),
        iterations_omitted: fork.scores.len() - listed,
        compilations: fork.jit.iter().filter(|event| !event.is_loss()).count(),
        gc_pauses: fork.pauses.len(),
        causes,
        causes_omitted,
    }
}
