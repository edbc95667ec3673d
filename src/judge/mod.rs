//! From a timeline to accepted iterations, a score and a verdict. Nothing here reads a file or a clock.
//!
//! `stable` means that each of six [`Check`]s holds. Each has a module: [`complete`], [`compiled`], [`undisturbed`],
//! [`callers`], [`level`] and [`quiet`]. They read an [`activity::Activity`], and [`rejection`] says which iterations count.

pub mod activity;
pub mod callers;
mod chronic;
mod clock;
mod compiled;
mod complete;
mod finding;
mod fork;
pub mod level;
pub mod load;
pub mod precision;
pub mod probe;
mod quiet;
mod recording;
mod rejection;
pub mod speed;
#[cfg(test)]
pub mod tests;
mod traced;
mod undisturbed;
mod verdict;

pub use finding::{Check, Finding, State};
pub use fork::{ForkJudgement, jmh_mean, judge_fork, judge_iterations};
pub use rejection::{Cause, Disturbances};
pub use verdict::{Reason, ReasonCode, Verdict, WARM_UP};

use crate::config::Policy;
use crate::stats::forks::Precision;
use crate::stats::mean;
use crate::timeline::{Benchmark, Fork, Phase};

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// One for each of [`Check::ALL`].
    pub checks: Vec<Finding>,
    /// The worst first.
    pub reasons: Vec<Reason>,
    /// From the accepted iterations; none where nothing can be trusted.
    pub score: Option<f64>,
    pub precision: Option<Precision>,
    /// The relative variance of a fork's score that shows within the fork.
    pub within: f64,
    /// What JMH reports.
    pub jmh_score: Option<f64>,
    /// The score of each fork that counts.
    pub fork_scores: Vec<f64>,
    pub accepted: usize,
    pub measured: usize,
    /// One for each fork given, JMH's warmup forks included.
    pub forks: Vec<ForkJudgement>,
}

impl Judgement {
    pub fn interval(&self) -> Option<[f64; 2]> {
        let (score, margin) = (self.score?, self.precision?.margin());
        Some([score / margin.exp(), score * margin.exp()])
    }

    pub fn has(&self, code: ReasonCode) -> bool {
        self.reasons.iter().any(|reason| reason.code == code)
    }

    pub fn remove_precision_remark(&mut self) {
        self.reasons.retain(|reason| reason.code != ReasonCode::Imprecise);
    }

    /// Of the forks that it judged, those to set against another judgement's. One that shared its core with other work
    /// would look like a change.
    pub fn usable<'a>(&'a self, forks: &'a [Fork]) -> Vec<(&'a Fork, &'a ForkJudgement)> {
        forks.iter().zip(&self.forks).filter(|(fork, judged)| fork.counts() && !judged.is_overloaded()).collect()
    }

    /// What those forks show of the core's speed.
    pub fn readings<'a>(&'a self, forks: &'a [Fork]) -> Vec<&'a [speed::Reading]> {
        self.usable(forks).iter().map(|(_, judged)| &judged.levels.readings[..]).collect()
    }

    /// The forks that its interval takes, where that is wider than the tolerance.
    pub fn forks_needed(&self, tolerance: f64) -> Option<u32> {
        let imprecise = self.precision.filter(|_| self.has(ReasonCode::Imprecise));
        imprecise.map(|precision| precision.forks_for(tolerance).unwrap_or(u32::MAX))
    }
}

/// Judges a benchmark as it stands, with what is missing from it.
pub fn judge(benchmark: &Benchmark, policy: &Policy) -> Judgement {
    let recorded = benchmark.recordings.iter().map(recording::recorded);
    conclude(benchmark, &benchmark.forks, policy, recorded.chain([complete::check_benchmark(benchmark)]).collect())
}

/// Judges some forks of a benchmark, such as an earlier attempt.
pub fn judge_forks(benchmark: &Benchmark, forks: &[Fork], policy: &Policy) -> Judgement {
    conclude(benchmark, forks, policy, Vec::new())
}

fn conclude(benchmark: &Benchmark, forks: &[Fork], policy: &Policy, mut findings: Vec<Finding>) -> Judgement {
    let judged: Vec<_> = forks.iter().map(|fork| judge_fork(benchmark, fork, policy)).collect();
    let counted: Vec<_> = forks.iter().zip(&judged).filter(|(fork, _)| fork.counts()).collect();
    let fork_scores: Vec<f64> = counted.iter().filter_map(|(_, judged)| judged.score).collect();
    let measured: usize = counted.iter().map(|(_, judged)| judged.measured).sum();
    let accepted = measured - counted.iter().map(|(_, judged)| judged.rejections.len()).sum::<usize>();

    let is_dry_run = measured == 1 && forks.iter().all(|fork| fork.scores.len() == 1 && fork.runs_in_host());
    if is_dry_run {
        let message = "It was not measured: one iteration with no fork and no warmup is a dry run.";
        findings.push(Check::Complete.stops_at(ReasonCode::NotMeasured.because(message)));
    }
    for (number, (fork, judged)) in (1..).zip(forks.iter().zip(&judged)) {
        // A fork whose scores do not count must still be accounted for.
        let counts = |finding: &&Finding| (fork.counts() && !is_dry_run) || finding.check == Check::Complete;
        for mut finding in judged.findings.iter().filter(counts).cloned() {
            finding.reasons.iter_mut().for_each(|reason| reason.forks.push(number));
            findings.push(finding);
        }
    }
    if !counted.is_empty() {
        findings.push(across_forks(benchmark, &counted, policy));
    }
    let checks: Vec<_> = Check::ALL.into_iter().map(|check| merge(check, &findings, benchmark)).collect();
    let mut reasons = gather(&checks);
    let verdict = reasons.iter().map(|reason| reason.code.verdict()).min().unwrap_or(Verdict::Stable);

    // An unstable benchmark gets no cleaned score: the iterations that survive would flatter it.
    let untrusted = [ReasonCode::InterpreterOnly, ReasonCode::NotMeasured];
    let is_trusted = verdict > Verdict::Unstable && !reasons.iter().any(|reason| untrusted.contains(&reason.code));
    let all = counted.iter().flat_map(|&(fork, _)| fork.indices(Phase::Measurement).map(move |index| (fork, index)));
    let summary = benchmark.summary.map(|summary| summary.score).filter(|score| score.is_finite());
    let score = Some(mean(&fork_scores)).filter(|score| score.is_finite()).or(summary).filter(|_| is_trusted);
    let jmh_score = summary.or_else(|| jmh_mean(benchmark.id.mode, all));
    let within = precision::within(benchmark, &counted, jmh_score);
    let precision = score.or(fork_scores.first().copied()).and_then(|_| precision::of_scores(&fork_scores, within));
    if verdict == Verdict::Stable {
        reasons.extend(precision.and_then(|precision| precision::remark(precision, policy.tolerance)));
        reasons.sort_by_key(Reason::rank);
    }
    Judgement {
        verdict,
        checks,
        reasons,
        score,
        precision,
        within,
        jmh_score,
        fork_scores,
        accepted,
        measured,
        forks: judged,
    }
}

/// A check over all that was found of it. One that nothing speaks to is unknown.
fn merge(check: Check, findings: &[Finding], benchmark: &Benchmark) -> Finding {
    let own = || findings.iter().filter(|finding| finding.check == check);
    let Some(worst) = own().min_by_key(|finding| finding.state) else {
        return check.stops_at(match benchmark.summary {
            Some(_) => ReasonCode::NoJitEvidence
                .because("There is no proof that the JIT was done: the input has JMH's summary only."),
            None => {
                ReasonCode::TooFewIterations.because("No fork has a measurement to judge.").mended_by("Run it again.")
            }
        });
    };
    Finding { reasons: own().flat_map(|finding| finding.reasons.clone()).collect(), ..worst.clone() }
}

/// Each code once, with all the forks that have it.
fn gather(checks: &[Finding]) -> Vec<Reason> {
    let mut reasons: Vec<Reason> = checks.iter().flat_map(|check| check.reasons.clone()).collect();
    // What is said of the whole benchmark says more than what is said of one fork.
    reasons.sort_by_key(|reason| (reason.rank(), !reason.forks.is_empty()));
    reasons.dedup_by(|later, first| {
        let is_same = later.code == first.code;
        if is_same && !first.forks.is_empty() {
            first.forks.extend(&later.forks);
        }
        is_same
    });
    for reason in &mut reasons {
        let first = reason.forks.first().copied();
        // The message is about the first, which stays in front.
        reason.forks.sort_by_key(|&fork| (Some(fork) != first, fork));
        reason.forks.dedup();
    }
    reasons
}

fn across_forks(benchmark: &Benchmark, forks: &[(&Fork, &ForkJudgement)], policy: &Policy) -> Finding {
    let remark = match forks {
        [(fork, _)] if fork.runs_in_host() => Some(
            ReasonCode::InProcess.because("It ran without a fork, so earlier code in that JVM shaped its compilation."),
        ),
        [_] => {
            Some(ReasonCode::OneFork.because(
                "With one fork, variation between forks is unmeasured, and the interval takes it to be usual.",
            ))
        }
        _ => None,
    };
    let found = level::check(&forks.iter().map(|(_, judged)| &judged.levels).collect::<Vec<_>>(), policy);
    // While the JIT is known to be at work it may be all there is to a slowdown, and more warmup may cure that.
    let is_compiling = forks.iter().all(|(_, judged)| judged.reasons().any(|reason| reason.code.shows_compiling()))
        || benchmark.recordings.iter().any(|recording| recording::recorded(recording).state == State::Fails);
    // A heap that is still growing slows some iterations and some forks, and stops by itself too.
    let is_paging = forks.iter().any(|(_, judged)| judged.reasons().any(|it| it.code == ReasonCode::HeapGrowing));
    let reasons = found.reasons.iter().filter(|reason| match reason.code {
        ReasonCode::Drift => !is_compiling && !is_paging,
        ReasonCode::ForksDisagree => !is_paging,
        _ => true,
    });
    Finding { reasons: reasons.cloned().chain(remark).collect(), ..found.clone() }
}
