//! One side of a comparison: a benchmark's forks, as far as they can be compared.

use std::borrow::Cow;

use super::metrics::{self, Metrics};
use super::samples::ForkSamples;
use crate::config::Policy;
use crate::judge::speed::{Scaling, scaled};
use crate::judge::{ForkJudgement, Judgement, Reason, ReasonCode, Verdict, jmh_mean, judge, judge_forks};
use crate::stats::mean;
use crate::timeline::{Benchmark, Ending, Fingerprint, Fork, Phase, Run};

pub struct Side<'a> {
    pub benchmark: &'a Benchmark,
    /// The forks that `judgement` is of.
    pub forks: Cow<'a, [Fork]>,
    pub judgement: Judgement,
    pub fingerprint: Fingerprint,
    /// The score of each fork that is compared. Those of an unstable side are JMH's, with nothing rejected.
    pub measured_scores: Vec<f64>,
    /// The same, normalized for CPU speed where the pair is.
    pub scores: Vec<f64>,
    pub samples: ForkSamples,
    pub metrics: Metrics,
    /// The finished forks that a live comparison has left out as not warm.
    pub replaced_fork_count: usize,
    is_live: bool,
}

impl<'a> Side<'a> {
    /// Of a stored run, whose forks all count.
    pub fn from_judgement(run: &'a Run, benchmark: &'a Benchmark, judgement: Judgement) -> Self {
        Self::from_forks(run, benchmark, Cow::Borrowed(&benchmark.forks), judgement)
    }

    /// Of a live comparison: its finished, warm forks, whatever became of the others. Without any, it has all forks.
    pub(super) fn from_live_run(run: &'a Run, benchmark: &'a Benchmark, policy: &Policy) -> Self {
        let whole = Self { is_live: true, ..Self::from_judgement(run, benchmark, judge(benchmark, policy)) };
        let select_forks = |is_selected: &dyn Fn(&Fork, &ForkJudgement) -> bool| {
            let judged_forks = benchmark.forks.iter().zip(&whole.judgement.forks);
            let forks: Vec<Fork> = judged_forks
                .filter(|(fork, judged)| fork.counts() && is_selected(fork, judged))
                .map(|it| it.0.clone())
                .collect();
            let replaced_fork_count = benchmark.forks.iter().filter(|fork| fork.counts()).count() - forks.len();
            (!forks.is_empty()).then(|| {
                let judgement = judge_forks(benchmark, &forks, policy);
                Self { replaced_fork_count, is_live: true, ..Self::from_forks(run, benchmark, forks.into(), judgement) }
            })
        };
        if benchmark.done && whole.is_warm() && benchmark.measured_forks().all(Fork::counts) {
            return whole;
        }
        match select_forks(&|_, judged| !needs_replacement(judged)) {
            // Fixed-length forks that are warm one by one can still show a decline together.
            Some(side) if !side.is_warm() => {
                select_forks(&|fork, judged| fork.steered && !needs_replacement(judged)).unwrap_or(side)
            }
            side => side.unwrap_or(whole),
        }
    }

    fn from_forks(run: &'a Run, benchmark: &'a Benchmark, forks: Cow<'a, [Fork]>, mut judgement: Judgement) -> Self {
        // A pair has one interval, that of its slowdown.
        judgement.remove_precision_remark();
        let mut side = Self {
            benchmark,
            metrics: metrics::of_forks(benchmark, &judgement.usable(&forks)),
            forks,
            judgement,
            fingerprint: Fingerprint::new(run, benchmark),
            measured_scores: Vec::new(),
            scores: Vec::new(),
            samples: ForkSamples::default(),
            replaced_fork_count: 0,
            is_live: false,
        };
        side.collect_scores(None);
        side
    }

    /// Fills `measured_scores`, and `scores` and `samples` with `scaling` applied.
    pub(super) fn collect_scores(&mut self, scaling: Option<Scaling>) {
        let unit = self.benchmark.unit;
        let forks: Vec<(f64, f64)> = match self.benchmark.forks[..] {
            [] => self.judgement.score.map(|score| (score, score)).into_iter().collect(),
            _ => self.usable().iter().filter_map(|(fork, judged)| self.compute_score(fork, judged, scaling)).collect(),
        };
        (self.measured_scores, self.scores) =
            forks.into_iter().filter(|&(_, score)| unit.cost(score).ln().is_finite()).unzip();
        let costs = self.scores.iter().map(|&score| unit.cost(score));
        self.samples = ForkSamples { is_rate: unit.is_rate, ..ForkSamples::from_costs(costs) };
    }

    /// A fork's score as it was measured, and with `scaling` applied.
    fn compute_score(&self, fork: &Fork, judged: &ForkJudgement, scaling: Option<Scaling>) -> Option<(f64, f64)> {
        let average_iterations = |indices: Vec<usize>| {
            let score = jmh_mean(self.benchmark.id.mode, indices.iter().map(|&index| (fork, index)))?;
            Some((score, score * scaling.map_or(1.0, |scaling| scaled(self.benchmark, fork, &indices, scaling).1)))
        };
        // A fork that never settled has no measurement, and its later half says most.
        (self.judgement.verdict > Verdict::Unstable)
            .then(|| average_iterations(judged.accepted(fork)))
            .flatten()
            .or_else(|| average_iterations(fork.indices(Phase::Measurement).collect()))
            .or_else(|| average_iterations((fork.scores.len() / 2..fork.scores.len()).collect()))
    }

    pub fn score(&self) -> Option<f64> {
        Some(mean(&self.scores)).filter(|score| score.is_finite())
    }

    pub fn measured_score(&self) -> Option<f64> {
        Some(mean(&self.measured_scores)).filter(|score| score.is_finite())
    }

    pub fn usable(&self) -> Vec<(&Fork, &ForkJudgement)> {
        self.judgement.usable(&self.forks)
    }

    /// The reasons that show it not to be warm. A live comparison can force a tier-up, so it accepts none as untried.
    pub fn list_warmup_reasons(&self) -> impl Iterator<Item = &Reason> {
        let is_untried = |code| self.is_live && code == ReasonCode::TierUpUntried;
        self.judgement.reasons.iter().filter(move |it| it.code.verdict() == Verdict::Unwarmed || is_untried(it.code))
    }

    pub fn is_warm(&self) -> bool {
        self.list_warmup_reasons().next().is_none()
    }

    /// The usable forks that a live comparison would not replace.
    pub fn count_warm_forks(&self) -> usize {
        self.usable().iter().filter(|(_, judged)| !needs_replacement(judged)).count()
    }

    pub fn has_failed(&self) -> bool {
        self.judgement.verdict == Verdict::Failed
    }

    /// Why it has no score to compare, although it has not failed.
    pub fn explain_missing_score(&self) -> Option<&str> {
        let (benchmark, reasons) = (self.benchmark, &self.judgement.reasons);
        let is_truncated =
            !benchmark.done || benchmark.shortfall.is_some() || self.forks.iter().any(|it| it.ending == Ending::Cut);
        let invalidates_score = |code| {
            matches!(code, ReasonCode::NotMeasured | ReasonCode::InterpreterOnly)
                || (is_truncated && code == ReasonCode::Incomplete)
        };
        let reason = reasons.iter().find(|reason| invalidates_score(reason.code)).map(|reason| reason.message.as_str());
        let why_empty = reasons.iter().find(|reason| reason.code == ReasonCode::HostOverloaded).or(reasons.first());
        reason.or_else(|| self.scores.is_empty().then(|| why_empty.map_or("", |reason| &reason.message)))
    }
}

/// Whether a fork is not known to be warm, and shows no failure or instability that the report must keep.
fn needs_replacement(judged: &ForkJudgement) -> bool {
    let has_untried_tier_up = judged.reasons().any(|reason| reason.code == ReasonCode::TierUpUntried);
    let is_unstable = judged.reasons().any(|reason| reason.code.verdict() <= Verdict::Unstable);
    (judged.is_unwarmed() || has_untried_tier_up) && !is_unstable
}
