//! A run with every benchmark judged, and the gate's answer: what all formats show.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::compare::why::{self, Cause};
use crate::config::{Layers, Policy};
use crate::gate::{self, Gate, Objection, Rules};
use crate::history::digest::Digest;
use crate::judge::{ForkJudgement, Judgement, ReasonCode, Verdict, judge, judge_fork, judge_forks};
use crate::timeline::{Benchmark, Ending, Fork, Joined, Purpose, Run};
use crate::tune::{Pace, Recommendation, recommend};
use crate::words::{and_others, count, duration};

pub struct Assessed<'a> {
    pub benchmark: &'a Benchmark,
    pub policy: Policy,
    pub judgement: Judgement,
    /// One for each of the benchmark's earlier attempts.
    pub earlier: Vec<Judgement>,
    /// One for each of its discarded forks, and then for each of its probes.
    extra: Vec<ForkJudgement>,
    /// Or why there is none.
    pub recommendation: Result<Recommendation, String>,
    /// Where forks disagree, what differs between the fastest and the slowest.
    pub causes: Vec<Cause>,
    objection: Option<Objection>,
    pub fails_gate: bool,
}

pub struct Assessment<'a> {
    pub run: &'a Run,
    /// The worst first.
    pub rows: Vec<Assessed<'a>>,
    pub gate: Gate,
    pub notes: Vec<String>,
}

impl<'a> Assessed<'a> {
    fn new(benchmark: &'a Benchmark, layers: &Layers) -> Self {
        let policy = layers.policy(&benchmark.id);
        let judgement = judge(benchmark, &policy);
        let earlier: Vec<_> =
            benchmark.earlier.iter().map(|attempt| judge_forks(benchmark, &attempt.forks, &policy)).collect();
        // Calibration says more than the confirmation that followed it, and what was confirmed stands.
        let calibration = benchmark
            .earlier
            .iter()
            .zip(&earlier)
            .rfind(|(attempt, _)| attempt.purpose == Purpose::Calibrate && benchmark.purpose == Purpose::Confirm);
        let (forks, judged) =
            calibration.map_or((&benchmark.forks, &judgement), |(attempt, judged)| (&attempt.forks, judged));
        let mut recommendation = recommend(benchmark, forks, judged, &policy);
        if let Some(tuning) = &benchmark.tuning {
            recommendation = recommendation.and_then(|advice| {
                let settings = tuning.settings.ok_or_else(|| tuning.note.clone())?;
                let pace = judgement.jmh_score.map_or(Pace::even(1.0), |score| Pace::of(benchmark, score));
                let note = advice.note.map(|note| format!("From calibration: {note}"));
                Ok(Recommendation { settings, total_seconds: pace.cost(settings), note, ..advice })
            });
        }
        let rules = Rules::for_run(layers.fail_on());
        let objection = gate::objection_to_verdict(&benchmark.id, judgement.verdict, &policy, rules);
        let fails_gate = rules.fails(objection.as_ref());
        let disagreeing = benchmark
            .forks
            .iter()
            .zip(&judgement.forks)
            .filter(|(fork, it)| judgement.has(ReasonCode::ForksDisagree) && fork.counts() && !it.is_unwarmed());
        let causes = why::explain_forks((benchmark, &disagreeing.collect::<Vec<_>>()));
        let extra = benchmark
            .discarded
            .iter()
            .chain(&benchmark.probes)
            .map(|fork| judge_fork(benchmark, fork, &policy))
            .collect();
        Self { benchmark, policy, judgement, earlier, extra, recommendation, causes, objection, fails_gate }
    }

    /// Every fork with a title, those of earlier attempts first and extra ones last.
    pub fn forks(&self) -> impl Iterator<Item = (String, &Fork, &ForkJudgement)> {
        let earlier = self
            .benchmark
            .earlier
            .iter()
            .zip(&self.earlier)
            .map(|(attempt, judged)| (attempt.purpose, true, &attempt.forks, judged));
        let attempts = earlier.chain([(self.benchmark.purpose, false, &self.benchmark.forks, &self.judgement)]);
        let extra =
            self.benchmark.discarded.iter().chain(&self.benchmark.probes).zip(&self.extra).map(|(fork, judged)| {
                let title = match &fork.ending {
                    Ending::Discarded(lesson) => format!("A fork that was run again. {lesson}"),
                    _ => "The extra fork that tried a tier-up".to_owned(),
                };
                (title, fork, judged)
            });
        let own = attempts.flat_map(|(purpose, is_earlier, forks, judgement)| {
            (1..).zip(forks.iter().zip(&judgement.forks)).map(move |(number, (fork, judged))| {
                let role = match (purpose, is_earlier) {
                    _ if fork.is_warmup => ", a warmup fork",
                    (Purpose::Calibrate, _) => " of calibration",
                    (Purpose::Confirm, false) => " of confirmation",
                    (_, true) => " of an earlier attempt",
                    (Purpose::Measure, false) => "",
                };
                (format!("Fork {number}{role}"), fork, judged)
            })
        });
        own.chain(extra)
    }
}

impl<'a> Assessment<'a> {
    pub fn new(run: &'a Run, layers: &Layers) -> Self {
        let wanted = run.benchmarks.par_iter().filter(|benchmark| benchmark.is_wanted());
        let mut rows: Vec<_> = wanted.map(|benchmark| Assessed::new(benchmark, layers)).collect();
        rows.sort_by_key(|row| (row.judgement.verdict, &row.benchmark.id, row.benchmark.occurrence));

        let has_failure = rows.iter().any(|row| row.judgement.verdict == Verdict::Failed);
        let objections = gate::objections_to_run(run, has_failure).into_iter();
        let objections = objections.chain(rows.iter().filter_map(|row| row.objection.clone()));
        let summary = tally(rows.iter().map(|row| row.judgement.verdict.label()));
        let notes = run.all_notes().into_iter().chain(sums_differ(run)).collect();
        Self { run, gate: Rules::for_run(layers.fail_on()).decide(objections, summary), rows, notes }
    }

    pub fn digest(&self) -> Digest {
        digest(self.run, self.rows.iter().map(|row| (row.benchmark, row.judgement.clone())).collect())
    }

    /// The seconds of each benchmark with its own settings and with the recommended ones, where both are known.
    fn times(&self) -> impl Iterator<Item = (f64, f64)> {
        let advised = self.rows.iter().filter_map(|row| row.recommendation.as_ref().ok());
        advised.filter_map(|advice| Some((advice.present_seconds?, advice.total_seconds)))
    }

    pub fn seconds(&self) -> Option<(f64, f64)> {
        self.times().reduce(|sum, next| (sum.0 + next.0, sum.1 + next.1))
    }

    pub fn saving(&self) -> Option<String> {
        let (present, recommended) = self.seconds().map(|(own, advised)| (duration(own), duration(advised)))?;
        let part = match self.times().count() {
            all if all == self.rows.len() => "the suite takes".to_owned(),
            1 => "the one benchmark that has any takes".to_owned(),
            some => format!("the {some} benchmarks that have any take"),
        };
        (present != recommended)
            .then(|| format!("With the recommended settings {part} {recommended} instead of {present}; `warmgate recommend` shows them."))
    }
}

/// What a history needs of a run.
pub fn digest(run: &Run, judged: Vec<(&Benchmark, Judgement)>) -> Digest {
    let has_failure = judged.iter().any(|(_, judgement)| judgement.verdict == Verdict::Failed);
    Digest::new(run, judged, gate::objections_to_run(run, has_failure).into_iter().next().map(Objection::into_text))
}

/// JMH adds some counters up over the measurement, so they change with its length.
fn sums_differ(run: &Run) -> Option<String> {
    let changed = run.benchmarks.iter().filter(|it| !it.ran_as_declared());
    let metrics = changed.flat_map(|it| &it.forks).flat_map(|fork| &fork.windows).flat_map(|window| &window.secondary);
    let sums: BTreeSet<&str> =
        metrics.filter(|(_, it)| it.joined == Joined::Sum).map(|(label, _)| label.as_str()).collect();
    let named: Vec<&str> = sums.iter().copied().take(5).collect();
    (!sums.is_empty()).then(|| {
        let labels = named.join(", ") + &and_others(sums.len() - named.len());
        format!("JMH's totals of {labels} grow with the time measured, so they differ from those of a run as declared.")
    })
}

/// "3 benchmarks: 1 unwarmed, 2 stable", from labels that are in order.
pub(super) fn tally<'a>(labels: impl Iterator<Item = &'a str>) -> String {
    let labels: Vec<_> = labels.collect();
    let groups: Vec<_> = labels.chunk_by(|a, b| a == b).map(|group| format!("{} {}", group.len(), group[0])).collect();
    format!("{}{}{}", count(labels.len(), "benchmark"), if groups.is_empty() { "" } else { ": " }, groups.join(", "))
}
